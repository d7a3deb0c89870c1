# SPDX-License-Identifier: GPL-2.0-only
"""What a scrape costs, beside node_exporter's perf collector, and that nothing piles up."""

from support import Benchmark, has_core_pmu, main
from support.exporter import (Daemon, debian_program, eventually, exporter, fetch, free_port,
                              require_cpu_counting, values)

# The software events that node_exporter has.
EVENTS = "page-faults,context-switches,cpu-migrations,minor-faults,major-faults"


def cpu_seconds(daemon):
    return sum(int(path.read_text().split()[0])
               for path in daemon.proc.glob("task/*/schedstat")) / 1e9


def scrape(daemon, times):
    """The CPU time of one."""
    start = cpu_seconds(daemon)
    for _ in range(times):
        fetch(daemon.port)
    return (cpu_seconds(daemon) - start) / times


class Export(Benchmark):
    def setUp(self):
        require_cpu_counting()

    def test_memory_and_descriptors_are_flat(self):
        with exporter(*["-M", "insn_per_cycle"] * has_core_pmu(), "-e", EVENTS) as ours:
            descriptors = ours.descriptors()
            scrape(ours, 100)
            memory = int(ours.status("RssAnon")[0])
            scrape(ours, 10000)
            # The heap settles a page or three higher, at 2% each. Losing the smallest block
            # at every scrape would add 150%.
            self.report("memory after 10,000 scrapes", int(ours.status("RssAnon")[0]),
                        "100 scrapes", memory, "KiB", at_most=1.1)
            eventually(lambda: ours.descriptors() <= descriptors, "connections to close", 5)
            self.report("descriptors after them", ours.descriptors(), "the start", descriptors,
                        at_most=1)

    def test_cost_of_a_scrape(self):
        # Debian 12's version cannot do without hardware events.
        program = debian_program("trixie", "prometheus-node-exporter", "prometheus-node-exporter")
        port = free_port()
        with exporter("-e", EVENTS) as ours, Daemon(
                program, f"--web.listen-address=127.0.0.1:{port}", "--web.disable-exporter-metrics",
                "--collector.disable-defaults", "--collector.perf",
                "--collector.perf.disable-hardware-profilers",
                "--collector.perf.disable-cache-profilers") as peer:
            peer.port = port
            page = eventually(lambda: fetch(port), "node_exporter")
            self.assertEqual(len(values(page, "node_perf_page_faults_total")),
                             len(values(fetch(ours.port), event="page-faults")))
            self.report("CPU time of a scrape", scrape(ours, 1000) * 1e6, "node_exporter",
                        scrape(peer, 1000) * 1e6, "us")
            self.report("resident memory", int(ours.status("VmRSS")[0]), "node_exporter",
                        int(peer.status("VmRSS")[0]), "KiB")


if __name__ == "__main__":
    main()
