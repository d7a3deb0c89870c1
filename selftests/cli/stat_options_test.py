# SPDX-License-Identifier: GPL-2.0-only
"""stat: the options of perf 7.3, negations, pinning, and signals between runs."""

import json
import os
import re
import unittest

from support import FIXTURES, compile_c, main, make_sysroot, pmutab, rows, scratch

CPU = "sys/devices/system/cpu/cpu"
# Two CPUs that share a last-level cache, and nothing else.
MACHINE = f"""
sys/devices/system/cpu/online = 0-1
{CPU}{{0..1}}/topology/cluster_id = {{}}
{CPU}{{0..1}}/cache/index0/level = 2
{CPU}{{0..1}}/cache/index0/shared_cpu_list = {{}}
{CPU}{{0..1}}/cache/index1/level = 3
{CPU}{{0..1}}/cache/index1/shared_cpu_list = 0-1
"""


def affinity(*flags):
    return compile_c("stat/affinity.c", "-D_GNU_SOURCE", "-pthread", *flags)


class NeedsTwoCpus(unittest.TestCase):
    def setUp(self):
        if not {0, 1} <= os.sched_getaffinity(0):
            self.skipTest("CPUs 0 and 1 are needed")


class Groups(NeedsTwoCpus):
    def test_clusters_and_caches(self):
        machine = ["--sysroot", make_sysroot(MACHINE), "-e", "faults"]
        for option, scopes in (("--per-cluster", ["S0-D0-CLS0", "S0-D0-CLS1"]),
                               ("--per-cache", ["S0-D0-L3-ID0"]),
                               ("--per-cache=l2", ["S0-D0-L2-ID0", "S0-D0-L2-ID1"])):
            self.assertEqual([row["scope"] for row in rows("stat", *machine, option, "true")],
                             scopes)
            for layout in [], ["-x,"], ["-j"], ["-I", "60000"]:
                saved = pmutab("stat", *machine, option, *layout, "true").stderr
                self.assertEqual([row["scope"] for row in rows("report", "-", input=saved)], scopes)
        self.assertIn("no such cache",
                      pmutab("stat", *machine, "--per-cache=L4", "true", status=125).stderr)
        self.assertIn("L1 to L4", pmutab("stat", "--per-cache=3", "true", status=125).stderr)


class Options(unittest.TestCase):
    def names(self, *options):
        lines = pmutab("stat", "-x;", *options, "true").stderr.splitlines()
        return [line.split(";")[2].split(":")[0] for line in lines]

    def test_zeros_are_hidden_but_not_what_is_unsupported(self):
        events = ["-e", "faults,alignment-faults,software/config=99/"]
        self.assertEqual(len(self.names(*events)), 3)
        self.assertEqual([name[:8] for name in self.names(*events, "--hide-zero-events")],
                         ["faults", "software"])

    def test_libpfm4s_names(self):
        [row] = rows("stat", "--pfm-events", "perf::PERF_COUNT_SW_PAGE_FAULTS", "true")
        self.assertGreater(row["value"], 10)

    def test_a_filter_chooses_among_an_events_pmus(self):
        def pmus(*options):
            return re.findall(r"(?m)^pmutab stat: \S+: (\S+) type", pmutab(
                "stat", "-v", "--sysroot", FIXTURES / "stat" / "hybrid", "-e", "cycles,faults",
                *options, "true").stderr)

        self.assertCountEqual(pmus(), ["cpu_core", "cpu_atom", "software"])
        self.assertCountEqual(pmus("--pmu-filter", "*atom"), ["cpu_atom", "software"])

    def test_a_threshold_can_go_without_its_events(self):
        env, folder = {"XDG_DATA_HOME": scratch()}, scratch() / "pmu-events"
        (folder / "arch/x86/skylake").mkdir(parents=True)
        (folder / "arch/x86/mapfile.csv").write_text("")
        (folder / "arch/x86/skylake/metrics.json").write_text(json.dumps(
            [{"MetricName": "mine", "MetricExpr": "faults", "MetricThreshold": "migrations > 1"}]))
        pmutab("import", folder, env=env)
        for options, counted in ([], True), (["--metric-no-threshold"], False):
            said = pmutab("stat", "-v", "--model", "skylake", "-M", "mine", *options, "true",
                          env=env)
            self.assertEqual("migrations" in said.stderr, counted)

    def test_a_negation_undoes_its_option(self):
        plain = self.names("-e", "faults")
        for options in (["-d", "--no-detailed"], ["--per-core", "--no-per-core"], ["-A", "--aggr"],
                        ["--per-cache", "--no-per-cache"], ["-a", "--no-all-cpus"],
                        ["-r", "0", "--no-repeat"], ["--pre", "false", "--no-pre"],
                        ["-o", "/no/such", "--no-output"], ["--quiet", "--no-qui"],
                        ["--metric-only", "--no-metric-only"], ["--no-affinity", "--affinity"],
                        ["--no-bpf-counters"], ["--no-scale", "--scale"]):
            self.assertEqual(self.names("-e", "faults", *options), plain, options)
        for word in "--no-event", "--no-such", "--no-per", "--no-":
            self.assertIn(word, pmutab("stat", word, "true", status=125).stderr)
        self.assertEqual(self.names("-e", "faults", "--pre", "echo --no-event"), plain)


class Hooks(unittest.TestCase):
    STOP = "kill -TERM $PPID; exec sleep 60"

    def test_a_signal_before_the_command_keeps_the_earlier_results(self):
        path = scratch() / "earlier"
        for options in [], ["--format", "csv"], ["record"], ["-r", "3"]:
            path.write_text("earlier\n")
            done = pmutab("stat", *options, "-o", path, "--pre", self.STOP, "echo", "ran",
                          status=143)
            self.assertEqual((done.stdout, path.read_text()), ("", "earlier\n"))

    def test_a_signal_after_the_command_keeps_its_counts(self):
        [row] = rows("stat", "-e", "faults", "--post", self.STOP, "true", status=143)
        self.assertGreater(row["value"], 10)


class Pin(NeedsTwoCpus):
    def pinned(self, cpus, *command, **options):
        done = pmutab("stat", "-e", "faults", "--pin", cpus, *command, **options)
        return done.stdout.splitlines()

    def test_threads_are_dealt_out_in_the_order_given(self):
        for flags in [], ["-static"]:
            program = affinity(*flags)
            self.assertEqual(self.pinned("1,0", program, "3"), ["1 ", "0 ", "1 ", "0 "])
        self.assertEqual(self.pinned("1", program, "1"), ["1 ", "1 "])
        self.assertEqual(self.pinned("0-1", "-r", "2", program, "0"), ["0 ", "0 "])

    def test_a_process_that_ends_makes_room(self):
        program = affinity()
        self.assertEqual(self.pinned("0-1", "sh", "-c", f"{program} 0; {program} 0; :"),
                         ["1 ", "1 "])

    def test_signals_and_statuses_pass_through(self):
        self.assertEqual(self.pinned("0-1", "sh", "-c", "trap 'echo $OMP_NUM_THREADS' USR1; "
                                     "kill -USR1 $$; exit 7", status=7), ["2"])
        self.pinned("0", "sh", "-c", "kill -TERM $$", status=143)
        self.pinned("0", "./nosuch", status=127)

    def test_threads_that_are_left_behind_are_ended(self):
        program = affinity()
        self.pinned("0-1", "--timeout", "200", "sh", "-c", f"{program} 3 stay; :", timeout=60)

    def test_bad_lists(self):
        for cpus, words in ("0,x", "such as"), ("", "such as"), ("9999", "CPU 9999 is offline"):
            self.assertIn(words, pmutab("stat", "--pin", cpus, "true", status=125).stderr)


if __name__ == "__main__":
    main()
