# SPDX-License-Identifier: GPL-2.0-only
"""profile on real programs, and beside stock perf."""

import collections
import functools
import os
import platform
import re
import subprocess
import unittest
from pathlib import Path

from support import (FIXTURES, PMUTAB, compile_c, has_core_pmu, main, pmutab, require, run,
                     scratch)

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
IS_ROOT = os.geteuid() == 0
LINES = (FIXTURES / "profile/shares.c").read_text().splitlines()
BY_FUNCTION = "shares", "[kernel.kallsyms]"
# It copies a loop into memory of its own, and names it as a JIT compiler does.
GENERATOR = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
extern char __start_loop[], __stop_loop[];
__attribute__((section("loop"), used)) void spin(void)
{
    for (long i = 0; i < 1000000; i++)
        asm volatile("");
}
int main(void)
{
    char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[64];
    FILE *map;

    memcpy(code, __start_loop, __stop_loop - __start_loop);
    __builtin___clear_cache(code, code + 4096);
    sprintf(path, "/tmp/perf-%d.map", getpid());
    map = fopen(path, "w");
    fprintf(map, "%lx 100 stale\n\n%p 100 JS:*hot loop.js:1\r\n", (long)code, code);
    fclose(map);
    while (clock() < CLOCKS_PER_SEC / 10)
        ((void (*)(void))code)();
}
"""
# main() has a fifth of the time, and threads that each end before their first sample have the rest.
BRIEF_THREADS = r"""
#include <pthread.h>
#include <time.h>
static inline __attribute__((always_inline)) void spin(long nsec)
{
    struct timespec used = {};

    for (; used.tv_nsec < nsec; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))
        for (int i = 0; i < 50000; i++)
            asm volatile("");
}
static void *task(void *unused) { spin(2000000); return unused; }
int main(void)
{
    pthread_t thread;

    spin(60000000);
    for (int i = 0; i < 120; i++)
        pthread_create(&thread, 0, task, 0), pthread_join(thread, 0);
}
"""
# Of each millisecond, first() has a tenth.
PERIODIC = r"""
#include <time.h>
static long phase(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_nsec % 1000000;
}
#define WORK(name) __attribute__((noipa)) void name(void) \
    { for (int i = 0; i < 3000; i++) asm volatile(""); }
WORK(first) WORK(second)
int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 3)
        for (int i = 0; i < 5000; i++)
            phase() / 100000 == 5 ? first() : second();
}
"""


@functools.cache
def shares(*flags):
    return compile_c("profile/shares.c", *flags)


def line_of(mark):
    return "shares.c:%d" % next(n for n, text in enumerate(LINES, 1) if f"/* {mark} */" in text)


def profile(*arguments, **options):
    return pmutab("profile", "--format", "json", *arguments, **options)


def heaviest_stack(*arguments):
    lines = pmutab("profile", "--folded", *arguments).stdout.splitlines()
    return max(lines, key=lambda line: int(line.split()[-1])).rpartition(" ")[0].split(";")


@unittest.skipIf(PARANOID > 2 and not IS_ROOT, "perf_event_open() is forbidden")
class Recording(unittest.TestCase):
    def test_functions_and_inlined_lines(self):
        for flags in (), ("-gsplit-dwarf",), ("-gdwarf-4", "-no-pie"):
            with self.subTest(flags):
                done = profile(shares(*flags), "250")
                self.assertAlmostEqual(done.row("function", function="heavy")["share"], 75, delta=9)
                top = done.rows("line")[0]
                self.assertEqual((top["function"], top["inlined"], top["source"], top["frames"]),
                                 ("heavy", "mix", line_of("MIX"),
                                  [f"mix {line_of('MIX')}", f"heavy {line_of('HEAVY')}"]))

    def test_stacks_need_no_frame_pointers(self):
        stack = heaviest_stack("-g", shares("-fomit-frame-pointer"), "100", "3")
        self.assertEqual(stack[:2], ["shares", "_start"])
        self.assertEqual(stack[-8:], ["main", "step", *["descend"] * 4, "heavy", "mix"])

    def test_frame_pointers_go_on_where_the_copy_of_the_stack_ends(self):
        stack = heaviest_stack("-g", shares("-fno-omit-frame-pointer"), "100", "59")
        self.assertEqual(stack[-64:], ["main", "step", *["descend"] * 60, "heavy", "mix"])

    def test_frame_pointers_alone(self):
        done = profile("--call-graph", "fp", shares("-O0"), "100")
        done.row("caller", function="light", caller="step", source=line_of("CALL"))

    def test_a_period_of_one_is_exact(self):
        for period, state in (1, "exact"), (10, "scaled"):
            done = profile("-e", "page-faults", "-c", str(period), shares(), "0", "0", "2000")
            row = done.row("function", function="touch", state=state)
            self.assertAlmostEqual(row["samples"], 2000 / period, delta=3)

    def test_ratios_from_two_events(self):
        done = profile("-e", "page-faults,minor-faults/period=20/", "-c", "10", "--metric",
                       "minor=minor\\-faults/page\\-faults", shares(), "0", "0", "4000")
        self.assertAlmostEqual(done.row("metric", name="minor", function="touch")["value"], 1,
                               delta=0.05)

    def test_threads_too_brief_to_be_sampled_make_the_shares_suspect(self):
        row = profile("-F", "200", compile_c(BRIEF_THREADS)).row("function", function="main")
        self.assertEqual(row["state"], "suspect")
        self.assertLess(row["low"], 20)

    def test_samples_do_not_keep_step_with_a_round_period(self):
        row = profile(compile_c(PERIODIC)).row("function", function="first")
        self.assertAlmostEqual(row["share"], 10, delta=5)

    def test_the_kernels_time_is_not_given_to_user_code(self):
        for period, msec in (500000, 0.5), (100, 0.01):
            row = profile("-u", "-e", "cpu-clock", "-c", str(period), "dd", "if=/dev/zero",
                          "of=/dev/null", "bs=1M", "count=500").row("summary")
            self.assertAlmostEqual(row["value"], row["samples"] * msec)

    def test_generated_code_is_named(self):
        row = profile(compile_c(GENERATOR)).rows("function")[0]
        os.unlink(row["object"])
        self.assertEqual(row["function"], "JS:*hot loop.js:1")

    def test_a_running_process_and_the_whole_machine(self):
        with subprocess.Popen([shares(), "100000"]) as process:
            try:
                targets = [("-p", str(process.pid))] + [("-a",)] * (IS_ROOT or PARANOID < 1)
                for target in targets:
                    profile(*target, shares("-O0"), "150").row(
                        "function", function="heavy", object=str(shares()))
            finally:
                process.kill()

    def test_the_status_is_the_commands(self):
        profile("sh", "-c", "exit 7", status=7)
        self.assertEqual(profile("/no/such/program", status=127).stdout, "")

    @unittest.skipIf(has_core_pmu(), "this machine has counters")
    def test_without_a_pmu_only_cycles_become_the_timer(self):
        done = profile("-e", "cycles", shares(), "10")
        self.assertIn("timer", done.stderr)
        done.row("summary", name="cpu-clock")
        self.assertIn("PMU", profile("-e", "branch-misses", "true", status=125).stderr)

    @unittest.skipUnless(IS_ROOT and PARANOID == 2, "it needs an ordinary user's limits")
    def test_an_ordinary_user_is_told_what_is_missing(self):
        done = run(require("setpriv"), "--bounding-set=-all", "--inh-caps=-all",
                   PMUTAB, "profile", "-g", shares(), "100")
        self.assertRegex(done.stdout, "(?s)heavy.*step.*Only user code")


@unittest.skipIf(PARANOID > 2 and not IS_ROOT, "perf_event_open() is forbidden")
class BesidePerf(unittest.TestCase):
    def setUp(self):
        self.path = scratch() / "perf.data"

    def perf(self, *arguments):
        return run(require("perf"), *arguments, env={"HOME": self.path.parent}).stdout

    def assert_agreement(self):
        report = self.perf("report", "-i", self.path, "--stdio", "--no-children", "--no-group",
                           "--no-inline", "-g", "none", "--sort", "dso,sym", "-t", "|")
        done = profile("-i", self.path)
        self.assertIn("heavy", report)
        parts = report.split("# Samples:")[1:]
        for summary, part in zip(done.rows("summary"), parts, strict=True):
            theirs, ours = collections.Counter(), collections.Counter()
            for share, path, name in re.findall(r"(?m)^ *([\d.]+)% *\|(\S+) *\|\[.\] (.*\S)", part):
                theirs[name if path in BY_FUNCTION else path] += float(share)
            for row in done.rows("function"):
                if row["name"] == summary["name"]:
                    path = os.path.basename(row["object"])
                    ours[row["function"] if path in BY_FUNCTION else path] += row["share"]
            self.assertGreater(sum(theirs.values()), 99)
            for name in "heavy", "light", "touch", "libc.so.6", "do_user_addr_fault":
                self.assertAlmostEqual(ours[name], theirs[name], delta=0.1, msg=name)

    def test_perf_reads_ours(self):
        for options in (), ("-g", "-e", "cpu-clock,page-faults"):
            with self.subTest(options):
                profile(*options, "--save", self.path, shares(), "150", "2", "3000")
                self.assert_agreement()
        self.assertRegex(self.perf("script", "-i", self.path, "-F", "ip,sym", "--no-inline"),
                         r"heavy\n.* descend\n.* descend\n.* descend\n.* step\n.* main\n")

    def test_we_read_perfs(self):
        for options in (("-e", "cpu-clock,page-faults", "-g"), ("-z", "-c", "100000"),
                        ("-e", "{cpu-clock,page-faults}:S", "--no-inherit")):
            with self.subTest(options):
                self.perf("record", "-o", self.path, *options, shares(), "150", "2", "9000")
                self.assert_agreement()

    @unittest.skipUnless(platform.machine() in ("x86_64", "aarch64"), "no unwinder")
    def test_we_unwind_perfs_copies_of_the_stack(self):
        self.perf("record", "-o", self.path, "-F", "500", "--call-graph", "dwarf", shares(), "100")
        self.assertEqual(heaviest_stack("-i", self.path)[-4:], ["main", "step", "heavy", "mix"])


if __name__ == "__main__":
    main()
