# SPDX-License-Identifier: GPL-2.0-only
"""pmutab report: its speed on 1,024 CPUs, and how its time and memory grow."""

from support import PMUTAB, Benchmark, main, measure, peak_memory, pmutab, released, scratch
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
    def test_against_the_release(self):
        earlier = released.build() / "build" / "bin" / "pmutab"
        for kind, path in save(10 * INTERVALS).items():
            ours, theirs = measure(*([tool, "report", "--format", "json", "-o", "/dev/null", path]
                                     for tool in (PMUTAB, earlier)), runs=5)
            self.report(f"CPU time for 50 intervals of {kind}", ours.cpu, "the release", theirs.cpu,
                        "s", at_most=0.2 if kind == "JSON rows" else 0.25)

    def test_cgroups_that_keep_changing(self):
        paths = [scratch() / name for name in ("few", "many")]
        for path, lines in zip(paths, (8000, 80000)):
            path.write_text("".join(f"{time}.0,1,,cs,pod{time}/c0,1,100.00,,\n"
                                    for time in range(1, lines + 1)))
        for options in [], ["--sum"]:
            few, many = measure(*([PMUTAB, "report", *options, "-o", "/dev/null", path]
                                  for path in paths), runs=3)
            self.report(" ".join(["CPU time for 80,000 cgroups", *options]), many.cpu,
                        "8,000", few.cpu, "s", at_most=13)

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
