# SPDX-License-Identifier: GPL-2.0-only
"""c2c record on arm64's timer, and on Intel's driver.

QEMU runs the CPUs in turn, so a verdict may be unknown.
"""

from support import main
from vm import GuestCase


class Arm64(GuestCase):
    NAME = "arm64-6.1"
    OPTIONS = {"programs": ["c2c"], "module": False}

    def observe(self, mode, level):
        program = self.guest.compile("c2c/counters.c", level)
        return self.guest.run(f"cd /tmp && pmutab c2c record -F 10000 -- {program} {mode} 30 && "
                              "pmutab c2c report --format json")

    def test_adjacent_counters_are_false_sharing(self):
        for level in "-O0", "-O2":
            done = self.observe("adjacent", level)
            self.assertIn(done.row("line")["sharing"], ("false", "unknown"))
            self.assertEqual([len(row["writers"]) for row in done.rows("member")], [1, 1])
            self.assertEqual({row["member"] for row in done.rows("access")},
                             {"stats.hits", "stats.misses"})

    def test_an_atomic_counter_is_true_sharing(self):
        done = self.observe("atomic", "-O2")
        self.assertIn(done.row("line", symbol="total")["sharing"], ("true", "unknown"))
        self.assertEqual(len(done.row("member", member="count")["writers"]), 2)

    def test_the_heap_has_types_and_sites(self):
        for level in "-O0", "-O2":
            done = self.observe("heap", level)
            self.assertRegex(done.row("line", type="pair")["allocation"], r"^counters\.c:\d+$")
            self.assertEqual({row["member"] for row in done.rows("access")},
                             {"pair.hits", "pair.misses"})

    def test_padded_counters_are_not_reported(self):
        done = self.observe("padded", "-O2")
        self.assertGreater(done.row("summary")["stores"], 0)
        self.assertEqual(done.rows("line"), [])


class OrdinaryUser(GuestCase):
    NAME = "arm64-7.3"
    OPTIONS = {"programs": ["c2c"], "module": False}

    def test_call_chains_need_no_privilege(self):
        self.guest.run("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        done = self.guest.run("cd /tmp && pmutab c2c record -g -- true", user=True)
        self.assertIn("wrote", done.stderr)


class Intel:
    """The emulated PEBS gives no addresses, so this shows only that the driver takes the events."""

    NAME = "x86_64-6.12"

    def test_the_driver_takes_the_events_and_samples(self):
        program = self.guest.compile("x86/spin.c", "-nostdlib", "-static")
        planned = self.guest.run("pmutab c2c record --precise --dry-run --format json")
        self.assertEqual([row["name"] for row in planned.rows("event")], [*self.EVENTS, "dummy"])
        self.guest.run("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        for user in False, True:
            done = self.guest.run(f"cd /tmp && pmutab c2c record --precise -o {user}.data "
                                  f"{program} 20000000 && "
                                  f"pmutab c2c report -i {user}.data --format json; :", user=user)
            summary = done.row("summary", method="hardware", truncated=False)
            self.assertGreater(summary["loads"], 0)
            self.assertGreater(summary["stores"], 0)


class Skylake(Intel, GuestCase):
    OPTIONS = {"programs": ["c2c"], "module": False, "pmu": "skx"}
    EVENTS = "cpu/mem-loads,ldlat=30/", "cpu/mem-stores/"


class SapphireRapids(Intel, GuestCase):
    OPTIONS = {"programs": ["c2c"], "module": False, "pmu": "spr"}
    EVENTS = "cpu/mem-loads-aux/", *Skylake.EVENTS


class AlderLake(Intel, GuestCase):
    OPTIONS = {"programs": ["c2c"], "module": False, "pmu": "adl"}
    EVENTS = (*(name.replace("cpu", "cpu_atom") for name in Skylake.EVENTS),
              *(name.replace("cpu", "cpu_core") for name in SapphireRapids.EVENTS))


if __name__ == "__main__":
    main()
