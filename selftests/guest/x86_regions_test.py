# SPDX-License-Identifier: GPL-2.0-only
"""Regions on emulated x86 PMUs, where every event has a known rate for each instruction."""

from support import main
from vm import GuestCase

# A turn of the fixture's loop is two instructions.
SPIN = "spin 1000000"
INSTRUCTIONS = 2e6
WATTS = 50


class RegionCase(GuestCase):
    NAME = "x86_64"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.guest.compile("library/regions.c", libpmutab=True)

    def named(self, command):
        return {row["name"]: row for row in self.guest.run(command).rows()
                if row.get("region") == "a" and row["scope"] == "all"}

    def library(self, events, script, before=""):
        return self.named(f"PMUTAB_EVENTS={events} PMUTAB_FORMAT=json {before} {self.program} "
                          f"{script}")

    def assert_counts(self, row, expected, state="exact"):
        self.assertEqual(row["state"], state)
        self.assertAlmostEqual(row["value"] / expected, 1, delta=0.01)


class SapphireRapids(RegionCase):
    OPTIONS = {"pmu": "spr", "module": False}

    def test_stat_gives_the_regions_the_librarys_own_metrics(self):
        """The region is long enough to get its turns at the one counter of topdown's slots."""
        script = f"taskset -c 0 {self.program} +a spin 30000000 -a"
        for options, setting, name in (("--topdown", "METRICS=TopdownL1", "tma_retiring"),
                                       ("-e PAPI_BR_INS", "EVENTS=PAPI_BR_INS", "PAPI_BR_INS")):
            own = self.named(f"PMUTAB_{setting} PMUTAB_FORMAT=json {script}")
            merged = self.named(f"pmutab stat --regions --format json {options} {script}")
            self.assertAlmostEqual(merged[name]["value"] / own[name]["value"], 1, delta=0.05)

    def test_a_count_of_the_whole_machine_is_not_added_up_over_threads(self):
        for threads, state in (1, "exact"), (3, "suspect"):
            rows = self.library("power/energy-pkg/", f"threads {threads} +a sleep 100 -a")
            self.assertEqual(rows["power/energy-pkg/"]["state"], state)
        row = self.library("power/energy-pkg/", "start 3 '*a' sleep 1000 -a")["power/energy-pkg/"]
        self.assert_counts(row, WATTS * row["elapsed"] / 1e9)


class AlderLake(RegionCase):
    OPTIONS = {"pmu": "adl", "module": False}

    def test_a_team_is_counted_on_both_kinds_of_core(self):
        for cpus in "0", "1", "0-1":
            rows = self.library("instructions:u", f"start 2 '*a' threads 4 {SPIN} join -a",
                                before=f"taskset -c {cpus}")
            self.assert_counts(rows["instructions:u"], 4 * INSTRUCTIONS)


if __name__ == "__main__":
    main()
