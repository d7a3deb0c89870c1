# SPDX-License-Identifier: GPL-2.0-only
"""explain on programs with a planted bottleneck. A PMU's findings are tested in a guest."""

import functools
import os
import platform
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import (FIXTURES, PMUTAB, compile_c, environment, has_core_pmu, main, pmutab, require,
                     run, scratch)

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
IS_ROOT = os.geteuid() == 0
LINES = (FIXTURES / "profile/planted.c").read_text().splitlines()
PLANTED = {
    "sleeping": "poll_for_work", "waiting_for_io": "read_device", "page_faults": "map_afresh",
    "system_calls": "write_bytewise", "allocation": "churn_heap", "copying": "copy_frames",
    "formatting": "format_numbers", "lock_contention": "update_under_lock",
    "false_sharing": "count_side_by_side", "true_sharing": "count_together", "division": "divide",
    "dependency_chain": "multiply_in_turn", "memory_bound": "chase_pointers",
}
# It switches far too often for each switch to be sampled, and then sleeps once.
BURST = r"""
#include <sched.h>
#include <unistd.h>
int main(void)
{
    int there[2], back[2];
    char byte = 0;

    if (pipe(there) || pipe(back))
        return 1;
    if (!fork()) {
        close(there[1]);
        while (read(there[0], &byte, 1) > 0 && write(back[1], &byte, 1) > 0)
            ;
        return 0;
    }
    for (int i = 0; i < 3000 && write(there[1], &byte, 1) > 0 && read(back[0], &byte, 1); i++)
        ;
    return usleep(1500000);
}
"""
# Its functions have names like the C library's. Of its two lines, the second has more in all.
OWN_NAMES = r"""
#include <time.h>
#include <unistd.h>
#define WORK(name) __attribute__((noinline)) void name(void) \
    { for (int i = 0; i < 500000; i++) asm volatile(""); }
WORK(accept_move) WORK(__update) WORK(validate_printf) WORK(poll)
int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        accept_move(), __update(), validate_printf(), poll();
    usleep(200000);
    usleep(120000), usleep(120000), usleep(120000), usleep(120000);
}
"""
# The program waits for a timer, while a thread that nobody waits for wakes far more often.
HEARTBEAT = r"""
#include <poll.h>
#include <pthread.h>
#include <unistd.h>
static void *beat(void *unused) { while (!usleep(130000)); return unused; }
int main(void)
{
    pthread_t thread;

    pthread_create(&thread, 0, beat, 0);
    return poll(0, 0, 600) + 1 != 1;
}
"""
RARE_DIVISION = r"""
#include <time.h>
volatile double sum, divisor = 7;
int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 5) {
        double x = sum, by = divisor;

        for (long i = 0; i < 1000000; i++) {
            x += 1.5;
            if (__builtin_expect(!(i & 0xfffff), LIKELY))
                x /= by;
        }
        sum = x;
    }
}
"""


@functools.cache
def planted(*flags):
    return compile_c("profile/planted.c", *flags)


def explain(*arguments, **options):
    return pmutab("explain", "--format", "json", *arguments, **options)


def first(done):
    return next(((row["name"], row["function"]) for row in done.rows("finding")), None)


@unittest.skipUnless(IS_ROOT or PARANOID < 2, "the kernel cannot be sampled")
@unittest.skipUnless(platform.machine() in ("x86_64", "aarch64"), "no unwinder")
@unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "threads cannot run side by side")
@unittest.skipIf(has_core_pmu(), "counters would find more, in a way that depends on the CPU")
class Planted(unittest.TestCase):
    def test_the_first_finding_names_the_cause_and_the_function(self):
        for cause, function in PLANTED.items():
            with self.subTest(cause):
                done = explain(planted(), cause)
                self.assertEqual(first(done), (cause, function), done)
                values = [row["value"] for row in done.rows("finding")]
                self.assertEqual(values, sorted(values, reverse=True))
                row = done.rows("finding")[0]
                self.assertTrue(row["evidence"] and row["advice"] and row["reason"], row)
                self.assertEqual(row["state"] == "suspect", cause == "memory_bound", row)
                for number, line in enumerate(LINES, 1):
                    if f"/* {cause} */" in line:
                        self.assertEqual(row["source"], f"planted.c:{number}")

    def test_a_healthy_program_gets_no_alarm(self):
        for name in "healthy", "healthy_threads", "healthy_counters":
            with self.subTest(name):
                done = explain(planted(), name)
                self.assertEqual(done.rows("finding"), [])
                self.assertGreater(done.row("time", name="computing")["share"], 80)
                self.assertIn("could not be seen", " ".join(r["reason"] for r in done.rows("note")))

    def test_a_static_program(self):
        for cause in "sleeping", "allocation":
            self.assertEqual(first(explain(planted("-static"), cause)), (cause, PLANTED[cause]))

    def test_the_programs_own_functions_and_its_heaviest_line(self):
        done = explain(compile_c(OWN_NAMES))
        self.assertLess(done.row("time", name="libraries")["share"], 3)
        done.row("finding", name="sleeping", source="program.c:12")

    def test_two_waits_at_once_are_not_told_apart(self):
        row = explain("--once", compile_c(HEARTBEAT)).rows("finding")[0]
        self.assertEqual(row["state"], "suspect")
        self.assertIn("main (program.c:11)", row["reason"])

    def test_a_division_that_hardly_runs_is_not_blamed(self):
        for layout in "-DLIKELY=0", "-DLIKELY=1":
            done = explain(compile_c(RARE_DIVISION, layout))
            self.assertNotIn("division", [row["name"] for row in done.rows("finding")])

    def test_a_build_without_optimisation(self):
        self.assertEqual(first(explain(planted("-O0"), "healthy")), ("unoptimised", "checksum"))

    def test_many_short_processes(self):
        done = explain("--once", "sh", "-c", "for n in $(seq 300); do /bin/true; done")
        self.assertIn("short_tasks", [row["name"] for row in done.rows("finding")])
        self.assertLess(done.row("time", name="computing")["share"], 50)

    def test_once_still_finds_sharing(self):
        done = explain("--once", planted(), "false_sharing")
        self.assertEqual(first(done), ("false_sharing", "count_side_by_side"))

    def test_threads_on_one_cpu_give_no_verdict_on_sharing(self):
        done = run("taskset", "-c", str(min(os.sched_getaffinity(0))), PMUTAB, "explain", planted(),
                   "false_sharing")
        self.assertRegex(" ".join(done.stdout.split()), "No bottleneck.*could not tell.*one CPU")

    def test_a_long_wait_is_not_blamed_on_the_short_ones_before_it(self):
        self.assertIn(first(explain("--once", compile_c(BURST))),
                      [("sleeping", "main"), ("waiting", None)])

    @unittest.skipUnless(IS_ROOT and PARANOID == 2, "it needs an ordinary user's limits")
    def test_an_ordinary_user(self):
        for cause, expected in (("page_faults", ("page_faults", "map_afresh")),
                                ("system_calls", ("system_calls", "write_bytewise")),
                                ("sleeping", ("waiting", None))):
            done = run(require("setpriv"), "--bounding-set=-all", "--inh-caps=-all", PMUTAB,
                       "explain", "--format", "json", planted(), cause)
            self.assertEqual(first(done), expected)
            self.assertIn("perf_event_paranoid", done.stdout)
        done = run(require("setpriv"), "--bounding-set=-all", "--inh-caps=-all", PMUTAB, "explain",
                   "--format", "json", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M",
                   "count=150")
        self.assertEqual(first(done), ("system_calls", None))


@unittest.skipIf(PARANOID > 2 and not IS_ROOT, "perf_event_open() is forbidden")
class Runs(unittest.TestCase):
    def count_runs(self, *options, ending="", status=0):
        log, temporary = scratch() / "log", scratch()
        done = explain(*options, "sh", "-c", f"echo >>{log}; {planted()} healthy_threads; {ending}",
                       status=status, env={"TMPDIR": temporary})
        self.assertEqual(list(temporary.iterdir()), [])
        self.assertEqual(done.row("summary")["runs"], len(log.read_text()))
        return done.row("summary")["runs"], done.stderr

    def test_it_says_how_often_it_runs_the_command(self):
        runs, said = self.count_runs()
        self.assertIn(runs, (2, 3))
        self.assertIn("up to 3 times", said)
        self.assertEqual(said.count("running it again"), runs - 1)

    def test_once_or_a_failure_never_runs_it_again(self):
        self.assertEqual(self.count_runs("--once")[0], 1)
        self.assertEqual(self.count_runs(ending="exit 3", status=3)[0], 1)

    def test_a_short_or_missing_command(self):
        said = pmutab("explain", "true").stdout
        self.assertRegex(said, "too\\s+few")
        self.assertNotRegex(said, "No bottleneck|On a CPU:|its own code|libraries")
        self.assertEqual(explain("/no/such/program", status=127).stdout, "")
        self.assertEqual(explain("--once", "/no/such/program", status=127).stdout, "")

    def test_an_interrupt_still_gives_findings(self):
        started = scratch() / "started"
        with subprocess.Popen([PMUTAB, "explain", "sh", "-c", f": >{started}; exec sleep 100"],
                              env=environment(), text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as process:
            while not started.exists() and process.poll() is None:
                time.sleep(0.02)
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            self.assertRegex(process.communicate(timeout=60)[0], r"1\. (Sleeping|Waiting)")
        self.assertEqual(process.returncode, 128 + signal.SIGINT)


if __name__ == "__main__":
    main()
