# SPDX-License-Identifier: GPL-2.0-only
"""pmutab report on 1,024 CPUs: ten times the intervals take ten times as long, in equal memory."""

from support import PMUTAB, Benchmark, main, measure, peak_memory, pmutab, scratch
from support.counts import perf_lines

CPUS = 1024
INTERVALS = 5
COUNTS = {"cpu-clock": 1000, "cycles": 3000000000, "instructions": 4500000000,
          "branches": 800000000, "branch-misses": 12000000, "page-faults": 321}


def save(intervals):
    """The same counts as perf's CSV and as pmutab's JSON."""
    perf, own = scratch() / "perf.csv", scratch() / "own.jsonl"
    with perf.open("w") as file:
        for time in range(1, intervals + 1):
            file.writelines(perf_lines(COUNTS, f"{time:16.9f},CPU{cpu},") for cpu in range(CPUS))
    pmutab("report", "--format", "json", "-o", own, perf)
    return {"perf -x": perf, "JSON rows": own}


class Report(Benchmark):
    def test_ten_times_the_intervals(self):
        few, many = save(INTERVALS), save(10 * INTERVALS)
        for kind in few:
            commands = [[PMUTAB, "report", "--format", "json", "-o", "/dev/null", files[kind]]
                        for files in (few, many)]
            short, long = measure(*commands, runs=3)
            self.report(f"CPU time for {kind}", long.cpu, "a tenth of the intervals", short.cpu,
                        "s", at_most=12)
            short, long = (peak_memory(*command) for command in commands)
            self.report(f"peak memory for {kind}", long, "a tenth of the intervals", short, "KiB",
                        at_most=1.1)


if __name__ == "__main__":
    main()
