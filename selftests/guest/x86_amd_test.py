# SPDX-License-Identifier: GPL-2.0-only
"""pmutab on Linux's AMD drivers."""

from support import main
from x86 import X86, Counting, EveryName, Topdown


class Uncore:
    def test_the_l3_and_the_fabric_count_what_is_planted(self):
        self.plant({"amd_l3/r104": 0.25, "amd_df/r3807": 1 / 32})
        events = "amd_l3/event=4,umask=1/,amd_df/event=7,umask=0x38/"
        ours = [row["value"] for row in self.counts(f"-a -e {events} sleep 1").values()]
        theirs = [int(line[0]) for line in self.perf(f"-a -e {events} sleep 1")]
        for values in ours, theirs:
            for value, expected in zip(values, (250e6, 31.25e6), strict=True):
                self.assertAlmostEqual(value / expected, 1, delta=0.02)


class Zen3(Counting, Uncore, X86):
    PMU, GENERAL = "zen3", 6


class Zen4(Counting, Topdown, Uncore, X86):
    PMU, GENERAL = "zen4", 6


class Zen4Linux73(EveryName, Uncore, X86):
    NAME, PMU = "x86_64-7.3", "zen4"


if __name__ == "__main__":
    main()
