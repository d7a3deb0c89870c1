# SPDX-License-Identifier: GPL-2.0-only
"""pmutab list on kernels that have a PMU."""

from support import SELFTESTS, main
from vm import GuestCase

LIST = "pmutab list --format json"


class CortexA72(GuestCase):
    NAME = "arm64-6.1"
    OPTIONS = {"cpu": "cortex-a72", "module": False}

    def test_events_are_opened_for_root_and_for_a_user(self):
        self.guest.run("echo 2 > /proc/sys/kernel/perf_event_paranoid")
        for user in (False, True):
            found = self.guest.run(LIST, user=user)
            self.assertEqual([(found.row("event", name=name)["source"],
                               found.row("event", name=name)["available"])
                              for name in ("l1d_cache_rd", "inst_retired", "cycles", "node-loads")],
                             [("table", True), ("sysfs", True), ("generic", True),
                              ("generic", False)])

    def test_a_user_who_may_count_nothing_still_gets_the_list(self):
        self.guest.run("echo 3 > /proc/sys/kernel/perf_event_paranoid")
        found = self.guest.run(LIST, user=True)
        for name in ("l1d_cache_rd", "page-faults"):
            self.assertIs(found.row("event", name=name)["available"], False)
            self.assertIn("perf_event_paranoid", found.row("event", name=name)["reason"])

    def test_a_table_name_counts(self):
        self.guest.run("echo 'EVENT(mine, 0x8)' > /tmp/mine.h")
        for options, name in (("", "inst_retired"), ("--event-list /tmp/mine.h", "mine")):
            done = self.guest.run(f"pmutab stat --format json {options} -e {name} true")
            self.assertGreater(done.row("count", name=name)["value"], 1000)


class BigEndian(GuestCase):
    NAME = "power7"
    OPTIONS = {"module": False, "copy": [SELFTESTS / "fuzz/seeds/imported/format-1"]}

    def test_the_cpu_and_its_cpuinfo_give_the_same_table(self):
        for option in ("", "--sysroot /"):
            found = self.guest.run(f"{LIST} {option} 'pm_*'").rows()
            self.assertEqual([(row["model"], row["source"]) for row in found],
                             [("power7", "sysfs")] * 547)

    def test_a_little_endian_machines_import_is_read(self):
        self.guest.run("mkdir /data/pmutab && cp /data/format-1 /data/pmutab/imported.bin")
        [row] = self.guest.run(f"XDG_DATA_HOME=/data {LIST} --model icelakex assists.fp").rows()
        self.assertEqual((row["config"], row["description"]), ("0x2c1", "A sample about helping."))


if __name__ == "__main__":
    main()
