# SPDX-License-Identifier: GPL-2.0-only
"""A broken test program must never pass."""

import os
import sys
import unittest

from support import SELFTESTS, main, make_sysroot, run, scratch
from support.ktap import judge

PROGRAM = """
import unittest
from support import main

class Cases(unittest.TestCase):
    def test_passes(self):
        print("plain output")
    def test_fails(self):
        self.fail("first line\\nok 9 not a result")
    def test_fails_in_part(self):
        for number in range(3):
            with self.subTest(number):
                self.assertEqual(number, 2)
    def test_skips(self):
        self.skipTest("no\\nsuch thing")

class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError
    def test_never_runs(self):
        pass

main()
"""

SIGNALLED = """
import unittest
from support import main, run

class Cases(unittest.TestCase):
    def test_each_ends_a_command(self):
        for name in "INT", "HUP", "QUIT":
            done = run("sh", "-c", f"ulimit -c 0; kill -{name} $$", status=None)
            self.assertNotEqual(done.status, 0, name)

main()
"""


class Verdicts(unittest.TestCase):
    def test_unittest_outcomes_are_counted(self):
        done = run(sys.executable, "-c", PROGRAM, env={"PYTHONPATH": SELFTESTS}, status=1)
        tally = judge(done.stdout, done.status)
        self.assertEqual(str(tally), "1 passed, 3 failed, 1 skipped")
        self.assertEqual(tally.skipped, ["Cases.test_skips # SKIP no such thing"])

    def test_ignored_signals_do_not_reach_the_tests(self):
        done = run("sh", "-c", 'trap "" INT HUP QUIT; exec "$@"', "sh", sys.executable, "-c",
                   SIGNALLED, env={"PYTHONPATH": SELFTESTS})
        self.assertEqual(str(judge(done.stdout, done.status)), "1 passed, 0 failed, 0 skipped")

    def test_a_whole_plan_passes(self):
        self.assertEqual(str(judge("1..2\nok 1 a\nok 2 b # SKIP why\n", 0)),
                         "1 passed, 0 failed, 1 skipped")

    def test_a_missing_short_or_empty_plan_fails(self):
        for output in ("", "ok 1 a\n", "1..2\nok 1 a\n", "1..0\n"):
            self.assertEqual(len(judge(output, 0).failed), 1, output)

    def test_a_crash_hang_or_bad_status_fails(self):
        for status in (-11, None, 1, 4):
            self.assertEqual(len(judge("1..1\nok 1 a\n", status).failed), 1, status)


class Sysroots(unittest.TestCase):
    def test_every_kind_of_line(self):
        base = scratch() / "base.txt"
        base.write_text("# comment\na/b = old\ncpu{2..3}/id = n={}\n")
        root = make_sysroot(f"include {base}\na/b = new\nl -> a/b\nd/\nm =\n  x : 1\n  .\n  y\n")
        self.assertEqual(sorted(os.listdir(root)), ["a", "cpu2", "cpu3", "d", "l", "m"])
        self.assertEqual([(root / name).read_text() for name in ("l", "cpu3/id", "m")],
                         ["new\n", "n=3\n", "x : 1\n\ny\n"])


if __name__ == "__main__":
    main()
