# SPDX-License-Identifier: GPL-2.0-only
"""report on what the installed perf prints and records."""

import os
import re
import unittest

from support import PMUTAB, main, pmutab, require, run, scratch

EVENTS = ["-e", "cpu-clock,page-faults,{context-switches,minor-faults}:u,software/config=99/"]
WORK = ["dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=2", "status=none"]
MODES = ([], ["-a"], ["-a", "-A"], ["-a", "--per-core"], ["-a", "--per-socket"],
         ["-a", "-I", "20"], ["-a", "-A", "-I", "20"])


def counts(*arguments, **options):
    """Clocks are rounded as perf's text rounds them."""
    rows = pmutab("report", "--format", "json", *arguments, **options).rows("count")
    return sorted((row["time"] or 0, row["scope"], row["name"], f"{row['value']:.2f}")
                  for row in rows if row["value"] is not None)


class Perf(unittest.TestCase):
    def setUp(self):
        require("perf")
        if os.geteuid():
            self.skipTest("counting whole CPUs needs root")

    def test_a_recording_gives_the_counts_that_perf_printed(self):
        for mode in MODES:
            with self.subTest(mode):
                path = scratch() / "perf.data"
                text = run("perf", "stat", "record", "-o", path, *EVENTS, *mode, *WORK,
                           env={"LC_ALL": "C"}).stderr
                group = [option for option in mode if option.startswith("--per")]
                self.assertGreaterEqual(len(counts("-", input=text)), 4)
                self.assertEqual(counts(*group, path), counts("-", input=text))

    def test_a_pipe(self):
        done = run("sh", "-c", 'perf stat record -e task-clock -o - true | "$0" stat report -i -',
                   PMUTAB)
        self.assertRegex(done.stdout, r"stats for 'pipe':\s+[\d.,]+ msec task-clock")

    def test_text_in_the_locales_that_group_digits(self):
        folder = scratch()
        for name in "en_US", "de_DE", "fr_FR", "de_CH", "en_IN":
            with self.subTest(name):
                if run(require("localedef"), "-i", name, "-f", "UTF-8", folder / name,
                       status=None).status:
                    self.skipTest("the sources of locales are not installed")
                path = folder / "perf.data"
                text = run("perf", "stat", "record", "-o", path, "-e", "task-clock,duration_time",
                           *WORK, env={"LOCPATH": folder, "LC_ALL": name}).stderr
                self.assertFalse(re.search(r"\d{4} ns", text), text)
                self.assertEqual(counts("-", input=text), counts(path))


if __name__ == "__main__":
    main()
