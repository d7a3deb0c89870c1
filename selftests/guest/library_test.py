# SPDX-License-Identifier: GPL-2.0-only
"""Sets and regions on emulated PMUs: user-space reads against read()."""

from support import main
from vm import GuestCase

# Two sets of these need more counters than the guest's six.
CROWD = "r8:u,r8:u,r8:u,r8:u"
# The instructions in a turn of the fixture's loop, which is written in assembly.
TURN = 2
CPU1 = "/sys/devices/system/cpu/cpu1/online"


class Arm64(GuestCase):
    NAME = "arm64-6.1"
    OPTIONS = {"module": False}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.guest.run("echo 2 > /proc/sys/kernel/perf_event_paranoid")
        cls.reads = cls.guest.compile("library/user_reads.c", libpmutab=True)
        cls.regions = cls.guest.compile("library/regions.c", libpmutab=True)

    def allow(self, allowed=1, cpus=1):
        """QEMU adds what one CPU runs to the other's counters, so most tests have only one."""
        self.guest.run(f"echo {allowed} > /proc/sys/kernel/perf_user_access; "
                       f"echo {cpus - 1} > {CPU1}")

    def compare(self, arguments, **options):
        done = self.guest.run(f"PMUTAB_EVENTS=instructions:u PMUTAB_OUTPUT=/dev/stdout "
                              f"{self.reads} {arguments}", **options)
        order = done.row("order")
        self.assertEqual((order["backwards"], order["kernel_in_user"]), (0, 0))
        return done, order

    def region(self, events, script):
        """At a real-time priority, so that no other thread comes between."""
        done = self.guest.run(f"PMUTAB_EVENTS={events} PMUTAB_OUTPUT=/dev/stdout "
                              f"{self.regions} fifo 1 {script}")
        return [row for row in done.rows("count") if row["scope"] == "all"]

    def assert_bracketed(self, row, order):
        self.assertEqual(row["state"], "exact")
        self.assertIn(row["value"], range(order["inner"], order["outer"] + 1))

    def test_both_ways_agree_across_migration(self):
        self.allow(cpus=2)
        done, order = self.compare("instructions:u,cycles:u 20 migrate")
        self.assertGreater(order["user_reads"], 35)
        self.assertGreater(order["inner"], 2e7)
        self.assert_bracketed(done.row("kernel"), order)
        self.assert_bracketed(done.row("count", region="loops"), order)

    def test_both_ways_agree_under_multiplexing(self):
        self.allow()
        done, order = self.compare(f"{CROWD} 100")
        user, kernel = done.row("user"), done.row("kernel")
        self.assertIn(order["user_reads"], range(40, 160))
        self.assertEqual((user["state"], kernel["state"]), ("scaled", "scaled"))
        self.assertAlmostEqual(user["value"] / kernel["value"], 1, delta=0.02)
        self.assertAlmostEqual((user["running"] + kernel["running"]) / user["enabled"], 1,
                               delta=0.02)

    def test_an_ordinary_user_reads_in_user_space_only_with_permission(self):
        for allowed in 0, 1:
            self.allow(allowed)
            done, order = self.compare("instructions:u 5", user=True)
            self.assertEqual(order["user_reads"] > 0, allowed)
            self.assert_bracketed(done.row("kernel"), order)
            self.assertLess(order["outer"] - order["inner"], 4000)

    def test_regions_count_a_loop_the_same_both_ways(self):
        for allowed in 0, 1:
            self.allow(allowed)
            _, first, second = self.region("PAPI_TOT_INS:u", "+a spin 1000000 -a "
                                           "+b spin 2000000 -b +c spin 3000000 -c")
            self.assertEqual(second["state"], "exact")
            self.assertAlmostEqual(first["value"], 2e6 * TURN, delta=2000)
            self.assertAlmostEqual(second["value"], 3e6 * TURN, delta=2000)
            self.assertAlmostEqual(second["elapsed"] / second["enabled"], 1, delta=0.01)

    def test_regions_read_in_user_space_stay_out_of_the_kernel(self):
        each = []
        for allowed in 0, 1:
            self.allow(allowed)
            [row] = self.region("instructions:k", "repeat 1000 +a -a")
            each.append(row["value"] / row["calls"])
        self.assertGreater(each[0], 1000)
        self.assertLess(each[1], 500)

    def test_multiplexed_regions_are_scaled(self):
        self.allow()
        script = "repeat 200 +a spin 300000 -a"
        [exact] = self.region("r8:u", script)
        for row in self.region(",".join(["r8:u"] * 10), script):
            self.assertEqual(row["state"], "scaled")
            self.assertAlmostEqual(row["value"] / exact["value"], 1, delta=0.02)

    def test_a_child_counts_without_its_parents_pages(self):
        """The parent writes the results of the child, which ends by _exit()."""
        self.allow()
        rows = self.region("instructions:u", "+first -first +a spin 1000000 "
                           "fork +first spin 3000000 -first _exit join spin 1000000 -a")
        _, parent, child = rows
        self.assertEqual([(row["region"], row["state"]) for row in (parent, child)],
                         [("a", "exact"), ("first", "exact")])
        self.assertNotEqual(parent["pid"], child["pid"])
        self.assertAlmostEqual(parent["value"], 2e6 * TURN, delta=1e5)
        self.assertAlmostEqual(child["value"], 3e6 * TURN, delta=2000)

    def test_a_team_region_counts_every_threads_instructions(self):
        self.allow()
        [row] = self.region("instructions:u", "'*a' threads 3 spin 1000000 join -a")
        self.assertEqual(row["state"], "exact")
        self.assertAlmostEqual(row["value"], 3e6 * TURN, delta=1e5)


class Arm64Newest(Arm64):
    NAME = "arm64-7.3"


if __name__ == "__main__":
    main()
