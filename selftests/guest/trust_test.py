# SPDX-License-Identifier: GPL-2.0-only
"""Counts are not called exact when a cgroup, a CPU or a PMU left or came during them."""

from support import ROOT, main
from vm import GuestCase

CPU1 = "/sys/devices/system/cpu/cpu1/online"
JOB = "/sys/fs/cgroup/job"
UNCORE = "-e uncore/config=0,name=clock/"


class Leaving(GuestCase):
    GUEST = "arm64-7.3"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.guest.compile("stat/work.c", path="/data/work")
        cls.guest.run("[ -e /sys/fs/cgroup/cgroup.procs ] || mount -t cgroup2 none /sys/fs/cgroup")
        # Until some controller is enabled, the kernel gives new cgroups no perf_event either.
        cls.guest.run("echo +pids > /sys/fs/cgroup/cgroup.subtree_control")

    def setUp(self):
        self.addCleanup(self.guest.run, f"echo 1 > {CPU1}; rmdir {JOB}; rmmod pmutab_uncore; true")

    def counts(self, options, script):
        return self.guest.run(f"pmutab stat --format json {options} sh -c '{script}'").rows("count")

    def load_uncore(self, moves):
        module = self.guest.kernel.build_module(source=ROOT / "selftests/guest/uncore").path
        self.guest.run(f"insmod {self.guest.put(module)} moves={moves}")

    def work_in_job(self, turns):
        return f'sh -c "echo 0 > {JOB}/cgroup.procs; exec work spin={turns}"'

    def test_a_cgroup_that_stays_is_exact(self):
        self.guest.run(f"mkdir {JOB}")
        [row] = self.counts("-a -e instructions:u -G job", self.work_in_job(1000))
        self.assertEqual(row["state"], "exact")

    def test_a_cgroup_that_is_made_again_is_flagged(self):
        self.guest.run(f"mkdir {JOB}")
        work = self.work_in_job(1000)
        [row] = self.counts("-a -e instructions:u -G job",
                            f"{work}; rmdir {JOB}; mkdir {JOB}; {work}")
        self.assertEqual(row["state"], "scaled")
        self.assertIn("removed and made again", row["reason"])

    def test_intervals_go_on_in_the_new_cgroup(self):
        self.guest.run(f"mkdir {JOB}")
        found = self.counts("-a -I 100 -e instructions:u -G job",
                            f"rmdir {JOB}; mkdir {JOB}; sleep 0.5; {self.work_in_job(10_000_000)}")
        self.assertGreater(sum(row["value"] or 0 for row in found), 20_000_000)
        self.assertEqual(found[-1]["reason"] if found[-1]["value"] else None, None)

    def test_a_cpu_that_comes_late_spoils_the_sum_alone(self):
        for options, state in ("-a", "scaled"), ("-a -A", "exact"), ("-C 0", "exact"):
            self.guest.run(f"echo 0 > {CPU1}")
            [row] = self.counts(f"{options} -e cpu-clock", f"echo 1 > {CPU1}")
            self.assertEqual(row["state"], state, options)

    def test_an_uncore_pmu_that_moves_stays_exact(self):
        self.load_uncore(moves=1)
        [row] = self.counts(f"-a {UNCORE}", f"echo 0 > {CPU1}; sleep 5")
        self.assertEqual(row["state"], "exact")

    def test_an_uncore_pmu_that_loses_its_last_cpu_is_flagged(self):
        self.load_uncore(moves=0)
        [row] = self.counts(f"-a {UNCORE}", f"echo 0 > {CPU1}; sleep 1")
        self.assertNotEqual(row["state"], "exact")
        self.assertIn("stopped counting", row["reason"])


if __name__ == "__main__":
    main()
