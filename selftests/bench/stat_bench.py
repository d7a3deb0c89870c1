# SPDX-License-Identifier: GPL-2.0-only
"""stat beside stock perf, and beside a floor that makes only the system calls needed."""

import os
import tempfile

from support import (PMUTAB, SELFTESTS, Benchmark, compile_c, main, measure, peak_memory, require,
                     scratch)

ONE_SHOT = ["stat", "-e", "task-clock,page-faults,context-switches", "true"]
EIGHTY = ",".join(["task-clock,page-faults,context-switches,cpu-migrations"] * 20)
PERIOD, FEW, MANY = "2", 10, 160


def tick_costs(commands, runs):
    """Microseconds of CPU time. A long run less a short one leaves the ticks alone."""
    costs = measure(*(command(ticks) for command in commands.values() for ticks in (FEW, MANY)),
                    runs=runs)
    return {name: (long.cpu - short.cpu) / (MANY - FEW) * 1e6
            for name, short, long in zip(commands, costs[::2], costs[1::2])}


class Stat(Benchmark):
    @classmethod
    def setUpClass(cls):
        cls.floor = compile_c(SELFTESTS / "bench" / "stat_floor.c")

    def setUp(self):
        if os.geteuid():
            self.skipTest("the floor counts the kernel and whole CPUs, which needs root")

    def test_one_command(self):
        # perf runs apart, since whatever follows it finds the caches cold.
        ours, floor = measure([PMUTAB, *ONE_SHOT], [self.floor, "true"], runs=1000)
        [perf] = measure([require("perf"), *ONE_SHOT], runs=200)
        self.report("stat true", ours.wall * 1e3, "the floor", floor.wall * 1e3, "ms", at_most=1.05)
        self.report("stat true", ours.wall * 1e3, "perf", perf.wall * 1e3, "ms")

    def test_peak_memory(self):
        ours = peak_memory(PMUTAB, *ONE_SHOT) / 1024
        self.report("peak memory", ours, "the limit", 3, "MiB", at_most=1)
        self.report("peak memory", ours, "perf", peak_memory(require("perf"), *ONE_SHOT) / 1024,
                    "MiB")

    def test_a_tick(self):
        folder = scratch()

        def fresh():
            """Each has its own file, so that none pays for truncating another's."""
            return tempfile.mkstemp(dir=folder)[1]

        def tool(program, *style):
            return lambda ticks: [program, "stat", "-a", "-A", *style, "-e", EIGHTY, "-I", PERIOD,
                                  "--interval-count", str(ticks), "-o", fresh()]

        commands = {
            "one row": lambda ticks: [self.floor, "-I", PERIOD, str(ticks), "1", fresh()],
            "two rows": lambda ticks: [self.floor, "-I", PERIOD, str(ticks), "2", fresh()],
            "-x": tool(PMUTAB, "-x,"),
            "text": tool(PMUTAB),
            "--format csv": tool(PMUTAB, "--format", "csv"),
            "--format json": tool(PMUTAB, "--format", "json"),
        }
        tick = tick_costs(commands, runs=21)
        tick |= tick_costs({"perf": tool(require("perf"), "-x,")}, runs=3)
        self.report("a tick, -x", tick["-x"], "perf", tick["perf"], "us")
        # Under --format each count's ratio is a row of its own.
        for style, rows in (("-x", "one row"), ("text", "one row"), ("--format csv", "two rows"),
                            ("--format json", "two rows")):
            self.report(f"a tick, {style}", tick[style], f"the floor at {rows} a count", tick[rows],
                        "us", at_most=1.3)


if __name__ == "__main__":
    main()
