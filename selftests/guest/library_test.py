# SPDX-License-Identifier: GPL-2.0-only
"""Sets and regions on emulated PMUs: user-space reads against read()."""

from support import main
from vm import GuestCase

# Two sets of these need more counters than the guest's six.
CROWD = "r8:u,r8:u,r8:u,r8:u"


class Arm64(GuestCase):
    NAME = "arm64-6.1"
    OPTIONS = {"module": False}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.guest.run("echo 2 > /proc/sys/kernel/perf_event_paranoid")
        cls.reads = cls.guest.compile("library/user_reads.c", libpmutab=True)
        cls.regions = cls.guest.compile("library/regions.c", libpmutab=True)

    def allow(self, allowed=1):
        self.guest.run(f"echo {allowed} > /proc/sys/kernel/perf_user_access")

    def compare(self, arguments, **options):
        done = self.guest.run(f"{self.reads} {arguments}", **options)
        order = done.row("order")
        self.assertEqual((order["backwards"], order["kernel_in_user"]), (0, 0))
        return done.row("user"), done.row("kernel"), order["user_reads"]

    def region(self, events, script):
        done = self.guest.run(f"PMUTAB_EVENTS={events} PMUTAB_OUTPUT=/dev/stdout "
                              f"{self.regions} {script}")
        return [row for row in done.rows("count") if row["scope"] == "all"]

    def test_both_ways_agree_across_migration(self):
        self.allow()
        user, kernel, user_reads = self.compare("instructions:u,cycles:u 20 migrate", user=True)
        self.assertGreater(user_reads, 35)
        self.assertEqual((user["state"], kernel["state"]), ("exact", "exact"))
        self.assertGreater(user["value"], 2e7)
        self.assertAlmostEqual(user["value"], kernel["value"], delta=2000)

    def test_both_ways_agree_under_multiplexing(self):
        self.allow()
        user, kernel, user_reads = self.compare(f"{CROWD} 100")
        self.assertIn(user_reads, range(40, 160))
        self.assertEqual((user["state"], kernel["state"]), ("scaled", "scaled"))
        self.assertAlmostEqual(user["value"] / kernel["value"], 1, delta=0.02)
        self.assertAlmostEqual((user["running"] + kernel["running"]) / user["enabled"], 1,
                               delta=0.02)

    def test_without_permission_read_is_used(self):
        self.allow(0)
        user, kernel, user_reads = self.compare("instructions:u 2")
        self.assertEqual(user_reads, 0)
        self.assertAlmostEqual(user["value"], kernel["value"], delta=2000)

    def test_regions_count_a_loop_the_same_both_ways(self):
        script = ("+a cpu 0 spin 1000000 cpu 1 -a +b cpu 0 spin 2000000 cpu 1 -b "
                  "+c cpu 0 spin 3000000 cpu 1 -c")
        for allowed in 0, 1:
            self.allow(allowed)
            _, first, second = self.region("PAPI_TOT_INS:u", script)
            self.assertEqual(second["state"], "exact")
            turn = round((second["value"] - first["value"]) / 1e6)
            self.assertIn(turn, (2, 3))
            self.assertAlmostEqual(second["value"], 3e6 * turn, delta=2000)
            self.assertAlmostEqual(second["elapsed"] / second["enabled"], 1, delta=0.2)

    def test_multiplexed_regions_are_scaled(self):
        self.allow()
        script = "repeat 200 +a spin 300000 -a"
        [exact] = self.region("r8:u", script)
        for row in self.region(",".join(["r8:u"] * 10), script):
            self.assertEqual(row["state"], "scaled")
            self.assertAlmostEqual(row["value"] / exact["value"], 1, delta=0.02)

    def test_a_child_survives_without_the_mapped_pages(self):
        self.allow()
        self.guest.run(f"PMUTAB_EVENTS=cycles {self.regions} +a fork -a +b join -a")


class Arm64Newest(Arm64):
    NAME = "arm64-7.3"


if __name__ == "__main__":
    main()
