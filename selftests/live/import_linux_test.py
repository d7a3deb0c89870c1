# SPDX-License-Identifier: GPL-2.0-only
"""pmutab import on Linux's real data."""

import os
import shutil
import struct
import unittest

from support import PMUTAB, linux_tarball, main, pmu_events, rows, run, scratch


def totals(found, *fields):
    return [sum(row[field] for row in found) for field in fields]


class Linux(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.env = {"XDG_DATA_HOME": scratch()}
        cls.summary = rows("import", pmu_events("7.3"), env=cls.env)

    def listed(self, *arguments):
        return rows("list", "--sysroot", scratch(), *arguments, env=self.env)

    def test_the_capability_that_doctor_advises_keeps_the_import(self):
        tool, perfmon = shutil.copy(PMUTAB, scratch()), 1 << (38 - 32)
        try:
            os.setxattr(tool, "security.capability",
                        struct.pack("<5I", 0x2000001, 0, 0, perfmon, 0))
            result = run(tool, "list", "--names", "--metrics", "--model", "icelakex",
                         env=self.env, user=65534)
        except OSError as error:
            self.skipTest(f"cannot run a program with CAP_PERFMON: {error}")
        self.assertIn("tma_l1_bound", result.stdout)

    def test_all_of_7_3(self):
        self.assertEqual(totals(self.summary, "models", "core_events", "uncore_events", "metrics"),
                         [88, 27610, 27229, 7669])

    def test_all_of_6_1_from_debians_tarball(self):
        env = {"XDG_DATA_HOME": scratch()}
        found = rows("import", linux_tarball("6.1"), env=env)
        self.assertEqual(totals(found, "models", "core_events", "uncore_events", "metrics"),
                         [57, 18105, 18704, 3795])
        for model, described in (("neoverse-n1", True), ("amdzen3", True), ("amdzen4", False)):
            events = rows("list", "--model", model, env=env)
            self.assertEqual(any(row["description"] for row in events), described, model)

    def test_table_events_get_their_descriptions(self):
        for model in ("arrowlake", "icelakex", "neoverse-v3", "power10", "bullet-0d"):
            self.assertEqual([row["name"] for row in self.listed("--model", model)
                              if row["source"] == "table" and not row["description"]], [], model)

    def test_the_import_has_no_uncore_event_that_is_not_built_in(self):
        for model in ("ivytown", "knightslanding", "graniterapids", "meteorlake", "amdzen5"):
            found = [row for row in self.listed("--model", model, "--uncore") if row["terms"]]
            self.assertEqual({row["source"] for row in found}, {"table"}, model)


if __name__ == "__main__":
    main()
