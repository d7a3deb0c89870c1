# SPDX-License-Identifier: GPL-2.0-only
"""c2c record and report on real programs, and beside stock perf."""

import functools
import os
import platform
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import (FIXTURES, PMUTAB, compile_c, corpus, environment, main, make_sysroot, pmutab,
                     require, run, scratch)
from support.perfdata import planted

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
IS_ROOT = os.geteuid() == 0
# hot() always leaves for its cold part, which comes back just after the store, to a page fault.
COLD_PART = r"""
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
void hot(char *page);
asm(".text; .type hot, @function; hot: test %rdi, %rdi; jnz cold; movb $1, (%rdi);"
    "back: movb (%rdi), %al; ret; .size hot, . - hot;"
    ".type cold, @function; cold: jmp back; .size cold, . - cold");
int main(int argc, char **argv)
{
    char *map = mmap(0, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    while (clock() / (CLOCKS_PER_SEC / 1000) < atoi(argv[1])) {
        for (int at = 0; at < 1 << 20; at += 4096)
            hot(map + at);
        madvise(map, 1 << 20, MADV_DONTNEED);
    }
}
"""


@functools.cache
def counters(*flags):
    return compile_c("c2c/counters.c", *flags)


def record(*arguments, **options):
    path = scratch() / "perf.data"
    return path, pmutab("c2c", "record", "-o", path, *arguments, **options)


def report(path, *options):
    return pmutab("c2c", "report", "-i", path, "--format", "json", *options)


def sample_rate():
    """The kernel lowers its limit on a machine whose PMU interrupts are slow."""
    return min(10000, int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text()))


def sample(*arguments, ticks=1000, **options):
    """Record a program whose last argument is its CPU time in milliseconds, for so many ticks."""
    rate = sample_rate()
    return record("--timer", "-F", str(rate), *arguments, str(ticks * 1000 // rate), **options)


def observe(mode, *flags):
    return report(corpus.record_enough(counters(*flags), mode, "600000"))


def script(path, fields):
    return run(require("perf"), "script", "-F", fields, "-i", path).stdout.splitlines()


def perf_totals(path):
    text = run(require("perf"), "c2c", "report", "--stats", "-i", path).stdout
    overall = text.split("Global Shared")[0]
    return {name: int(count) for name, count in re.findall(r"^  (\S.*?) +: +(\d+)$", overall, re.M)}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("timed out")
        time.sleep(0.01)


@unittest.skipUnless(platform.machine() in ("x86_64", "aarch64"), "no timer decoding here")
@unittest.skipUnless(IS_ROOT or PARANOID <= 2, "perf events are not allowed")
class Timer(unittest.TestCase):
    def start(self, *argv, **options):
        process = subprocess.Popen(argv, env=environment(), **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def check_adjacent(self, done, pid=None):
        """The verdict may be unknown, as the threads need not have run at once."""
        line = done.row("line", symbol="stats", **{"pid": pid} if pid else {})
        self.assertIn(line["sharing"], ("false", "unknown"))
        self.assertEqual({row["member"] for row in done.rows("access")
                          if row["line"] == line["line"]}, {"stats.hits", "stats.misses"})

    def check_heap(self, done):
        source = (FIXTURES / "c2c/counters.c").read_text().splitlines()
        number = next(n for n, line in enumerate(source, 1) if "the heap's update" in line)
        done.row("line", sharing="false", symbol=None, type="pair")
        self.assertEqual({(row["member"], row["source"]) for row in done.rows("access")
                          if row["function"] == "heap"},
                         {(f"pair.{name}", f"counters.c:{number}") for name in ("hits", "misses")})

    def test_code_at_a_fixed_address(self):
        """c2c_corpus_test.py has the verdicts on programs as people write them."""
        for level in "-O0", "-O2":
            with self.subTest(level):
                done = observe("adjacent", level, "-fno-PIE", "-no-pie")
                self.check_adjacent(done)
                self.assertRegex(done.row("line", sharing="false")["evidence"], "^weak: timer")
                self.check_heap(observe("heap", level, "-fno-PIE", "-no-pie"))

    def test_one_cpu_gives_no_verdict(self):
        cpu = str(min(os.sched_getaffinity(0)))
        path = scratch() / "perf.data"
        run("taskset", "-c", cpu, PMUTAB, "c2c", "record", "--timer", "-o", path, counters(),
            "adjacent", "100")
        report(path).row("line", symbol="stats", sharing="unknown", fix=None)
        summary = report(path).row("summary", sharing="unknown", state="undefined")
        self.assertIn("one CPU", summary["reason"])
        self.assertNotRegex(pmutab("c2c", "report", "-i", path).stdout, "Fix:|Shared lines")

    def test_a_store_before_a_loops_test(self):
        program = compile_c("c2c/loop.c", "-O0", "-no-pie")
        written = re.search(r"(\w+) b written", run("nm", program).stdout)[1].lstrip("0")
        for mode in "taken", "untaken":
            path, _ = sample("--", program, mode, ticks=10000)
            addresses = [line.split()[1] for line in script(path, "comm,addr") if "walk" in line]
            self.assertTrue(set(addresses) - {"0"})
            # Hardly any sample lands on the store itself, which does not fault in the walk.
            stores = addresses.count(written)
            self.assertTrue(stores >= 10 if mode == "taken" else not stores, (mode, stores))

    @unittest.skipUnless(platform.machine() == "x86_64", "the program is x86-64 assembly")
    def test_a_jump_back_from_a_cold_part_skips_the_store_before_it(self):
        path, _ = sample("--", compile_c(COLD_PART), ticks=5000)
        samples = [line for line in script(path, "data_src,ip,sym") if line.endswith(" hot")]
        self.assertTrue(samples)
        self.assertEqual([line for line in samples if "OP STORE" in line], [])

    def test_stripped_program(self):
        done = observe("adjacent", "-s")
        done.row("line", sharing="false", symbol=None)
        self.assertEqual({row["offset"] for row in done.rows("access")}, {0, 8})

    def test_call_chains(self):
        path, _ = sample("-g", "--", counters("-O0"), "adjacent")
        chains = report(path).rows("chain")
        self.assertEqual({row["frames"][0] for row in chains}, {"adjacent"})
        self.assertGreater(len(chains[0]["frames"]), 1)

    def test_stock_perf_reads_it(self):
        path, _ = sample("-g", "--", counters(), "adjacent")
        ours, theirs = report(path).row("summary"), perf_totals(path)
        self.assertEqual((ours["samples"], ours["loads"], ours["stores"]),
                         (theirs["Total records"], theirs["Load Operations"],
                          theirs["Store Operations"]))
        self.assertRegex(run("perf", "script", "-G", "-F", "ip,sym", "-i", path).stdout, "adjacent")

    def running_counters(self):
        workload = self.start(counters(), "adjacent", "600000")
        wait_until(lambda: len(os.listdir(f"/proc/{workload.pid}/task")) == 3)
        return workload

    def test_running_process(self):
        workload = self.running_counters()
        path, _ = sample("-p", str(workload.pid), "--", counters(), "padded")
        done = report(path, "--show-all")
        self.check_adjacent(done)
        self.assertEqual({row["thread"] for row in done.rows("access")}, {"counters"})
        self.assertIsNone(workload.poll())

    @unittest.skipUnless(IS_ROOT or PARANOID <= 0, "needs privilege")
    def test_whole_machine(self):
        workload = self.running_counters()
        path, _ = sample("-a", "--", counters(), "padded")
        self.check_adjacent(report(path, "--show-all"), workload.pid)

    def start_recorder(self, *arguments):
        path = scratch() / "perf.data"
        recorder = self.start(PMUTAB, "c2c", "record", "--timer", "-o", path, *arguments,
                              stderr=subprocess.PIPE, text=True)
        self.addCleanup(recorder.stderr.close)
        maps = Path(f"/proc/{recorder.pid}/maps")
        wait_until(lambda: maps.read_text().count("[perf_event]") >= os.cpu_count())
        return path, recorder

    def test_ends_with_the_process(self):
        workload = self.running_counters()
        path, recorder = self.start_recorder("-p", str(workload.pid))
        workload.kill()
        self.assertEqual(recorder.wait(120), 0)
        report(path).row("summary", truncated=False)

    def test_interrupt_keeps_the_recording(self):
        path, recorder = self.start_recorder("--", counters(), "adjacent", "600000")
        recorder.send_signal(signal.SIGTERM)
        self.assertEqual(recorder.wait(120), 128 + signal.SIGTERM)
        report(path).row("summary", truncated=False)

    def test_lost_samples_are_reported(self):
        # While the recorder is stopped, the CPU's buffer of 512 KiB fills. The kernel says so
        # only with the next record, and the recorder stays stopped until there can be none.
        path, cpu = scratch() / "perf.data", min(os.sched_getaffinity(0))
        rate = sample_rate()
        recorder = self.start(
            "taskset", "-c", str(cpu), PMUTAB, "c2c", "record", "--timer", "-F", str(rate), "-o",
            path, "sh", "-c", 'kill -STOP $PPID; echo $$; exec "$0" padded "$1"', counters(),
            str(3000 * 1000 // rate), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        status = Path(f"/proc/{int(recorder.stdout.readline())}/status")
        wait_until(lambda: "zombie" in status.read_text())
        recorder.send_signal(signal.SIGCONT)
        lost = re.search(r"(\d+) samples were lost", recorder.communicate()[1])
        if not lost and int(platform.release().split(".")[0]) < 6:
            self.skipTest("before Linux 6.0 an event does not count its lost samples")
        self.assertEqual(report(path).row("summary")["lost"], int(lost[1]))
        self.assertIn("lost", run(require("perf"), "script", "-i", path).stderr)

    def test_a_frequency_above_the_kernels_limit_is_lowered(self):
        self.assertIn("lowering the sampling rate",
                      record("--timer", "-F", "2000000000", "true")[1].stderr)

    def test_statuses_and_the_old_file(self):
        path, _ = record("--timer", "sh", "-c", "exit 7", status=7)
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)
        first = path.read_bytes()
        for status, *command in ((127, "no-such-program"), (126, "/"), (125, "-p", "2147483647")):
            pmutab("c2c", "record", "--timer", "-o", path, *command, status=status)
        self.assertEqual(os.listdir(path.parent), ["perf.data"])
        pmutab("c2c", "record", "--timer", "-o", path, "true")
        self.assertEqual(path.with_suffix(".data.old").read_bytes(), first)

    def test_unwritable_output(self):
        marker = scratch() / "ran"
        pmutab("c2c", "record", "-o", scratch() / "no/file", "touch", marker, status=125)
        self.assertFalse(marker.exists())
        pmutab("c2c", "record", "--timer", "-o", "/dev/full", "true", status=125)

    def test_refused_precise_events_fall_back(self):
        _, done = record("--sysroot", stand_in_pmu(event=0xFF), "true")
        self.assertRegex(done.stderr, "cannot open cpu/mem-loads.*timer")
        record("--precise", "--sysroot", stand_in_pmu(event=0xFF), "true", status=125)


def stand_in_pmu(event):
    """A core PMU whose memory events are the kernel's software ones; event 2 is a page fault."""
    cpu = "sys/bus/event_source/devices/cpu"
    return make_sysroot(f"sys/devices/system/cpu/online = 0\n{cpu}/type = 1\n"
                        f"{cpu}/format/event = config:0-7\n{cpu}/events/mem-loads = event={event}\n"
                        f"{cpu}/events/mem-loads-aux = event=9\n")


class StockPerf(unittest.TestCase):
    @unittest.skipUnless(IS_ROOT or PARANOID <= 2, "perf events are not allowed")
    def test_it_reads_what_the_precise_path_writes(self):
        path, done = record("--precise", "--sysroot", stand_in_pmu(event=2), "--", "ls", "/")
        lines = script(path, "event,addr")
        self.assertIn(f"wrote {len(lines)} samples", done.stderr)
        self.assertRegex(lines[0], r"cpu/mem-loads/: +[0-9a-f]{4}")
        self.assertEqual(perf_totals(path)["Total records"], len(lines))

    @unittest.skipUnless(IS_ROOT or PARANOID <= 2, "perf events are not allowed")
    def test_we_read_what_it_writes(self):
        for options in ["-z"], ["--threads"], ["--call-graph", "dwarf", "-I", "-R", "-W", "-s"]:
            path = scratch() / "perf.data"
            run(require("perf"), "record", "-N", "-e", "page-faults:u", "-c", "1", "-d", *options,
                "-o", path, "ls", "/")
            theirs = run("perf", "script", "-G", "-F", "addr", "-i", path).stdout.splitlines()
            pmutab("c2c", "report", "-i", path, "--format", "json", status=1).row(
                "summary", samples=len(theirs), truncated=False)

    def test_totals(self):
        names = {"samples": "Total records", "locked": "Locked Load/Store Operations",
                 "loads": "Load Operations", "load_fill_buffer": "Load Fill Buffer Hit",
                 "load_l1": "Load L1D hit", "load_l2": "Load L2D hit",
                 "local_hitm": "Load Local HITM", "remote_hitm": "Load Remote HITM",
                 "remote_hit": "Load Remote HIT", "local_dram": "Load Local DRAM",
                 "local_peer": "Load HIT Local Peer", "remote_peer": "Load HIT Remote Peer",
                 "stores": "Store Operations", "store_l1_hit": "Store L1D Hit",
                 "store_l1_miss": "Store L1D Miss",
                 "store_unknown": "Store No available memory level"}
        for options in [], ["--peer"]:
            path, _ = planted("--samples", "30000", *options)
            ours, theirs = report(path).row("summary"), perf_totals(path)
            self.assertEqual({name: ours[name] for name in names},
                             {name: theirs[label] for name, label in names.items()})
            self.assertEqual(ours["load_llc"] + ours["local_hitm"], theirs["Load LLC hit"])
            self.assertEqual(ours["remote_dram"] + ours["remote_hitm"], theirs["Load Remote DRAM"])


if __name__ == "__main__":
    main()
