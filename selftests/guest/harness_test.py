# SPDX-License-Identifier: GPL-2.0-only
"""Guests report what really happened, and the demo does the main job."""

import unittest

from support import SELFTESTS, main, run, scratch
from vm import GuestCase, GuestError

RUN = SELFTESTS / "vm" / "run"


class Agent(GuestCase):
    OPTIONS = {"module": False, "tools": False}

    def test_streams_and_status_stay_apart(self):
        done = self.guest.run("cat; echo err >&2; echo noise >/dev/console; exit 3",
                              input="in", status=3)
        self.assertEqual((done.stdout, done.stderr), ("in", "err\n"))
        self.guest.run("kill -9 $$", status=137)

    def test_files_travel_whole(self):
        original = scratch() / "every byte"
        original.write_bytes(bytes(range(256)) * 2000)
        self.assertEqual(self.guest.get(self.guest.put(original)).read_bytes(),
                         original.read_bytes())

    def test_a_user_is_not_root(self):
        self.assertEqual(self.guest.run("id -u", user=True).stdout, "1000\n")

    def test_a_background_job_outlives_its_command(self):
        job = self.guest.run("while echo; do sleep 1; done & echo $!").stdout.strip()
        self.guest.run(f"sleep 3; kill {job}")

    def test_zz_a_hang_is_no_verdict(self):
        with self.assertRaisesRegex(GuestError, "gave no verdict"):
            self.guest.run("while :; do :; done", timeout=0.5)


class CommandLine(unittest.TestCase):
    def test_output_status_and_copies(self):
        done = run(RUN, "power7", "--copy", RUN, "--",
                   "ls /data/* /pmutab.ko; pmutab --version >&2; exit 7", status=7, timeout=2000)
        self.assertEqual(done.stdout, "/data/run\n/pmutab.ko\n")
        self.assertRegex(done.stderr, r"pmutab \d")

    def test_a_guest_that_dies_has_failed(self):
        done = run(RUN, "power7", "--", "poweroff -f", status=125, timeout=2000)
        self.assertIn("gave no verdict", done.stderr)

    def test_the_demo_counts_names_that_the_module_added(self):
        done = run(SELFTESTS / "vm" / "demo", timeout=2000)
        _, *tours = done.stdout.split("\n== ")
        self.assertEqual([tour.partition(" ==")[0] for tour in tours], ["Sapphire Rapids", "Zen 4"])
        for tour in tours:
            before, after = tour.split("$ insmod")
            self.assertIn("event syntax error", before)
            self.assertRegex(after, r"\n +\d+ +fp_\w+\.\w+")
            for cpu in ("CPU0", "CPU1"):
                self.assertRegex(after, rf"{cpu} .* 0\.50 +insn per cycle")
            self.assertRegex(after, r"Backend Bound +40\.0%")


if __name__ == "__main__":
    main()
