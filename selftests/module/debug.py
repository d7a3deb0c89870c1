# SPDX-License-Identifier: GPL-2.0-only
"""`make check-debug`: the module on a kernel with KASAN, lockdep, kmemleak and fault injection."""

import errno
import re

from machine import DEVICES, Machine, standin_pmu
from support import diagnostic, main

CYCLES = 200
DEBUGFS = "/sys/kernel/debug"
# It has no events/, so that the module also creates and removes the directory.
SECOND = standin_pmu("second", {"event": "config:0-15"}, cpus="0-1")
TIMEOUT = 2000

# Each job runs until told to stop, and adds a line to its file whenever it has met the module.
READ = (f"cat {DEVICES}/*/events/* /sys/module/pmutab/pmus/*/* 2>/dev/null | "
        "grep -m1 -x event=0x6c")
COUNT = ("pmutab stat --format json -e ld_spec,cpu_cycles loop 1000000 2>&1 | "
         "grep '\"ld_spec\".*\"exact\"'")
HOTPLUG = ("echo 0 >/sys/devices/system/cpu/cpu1/online && sleep 0.2 && "
           "echo 1 >/sys/devices/system/cpu/cpu1/online && sleep 0.2 && echo done")
# The number of allocations varies a little, so this ends after five loads that had too few.
FAIL_IN_TURN = f"""
cd {DEVICES}
look() {{ set -- */events */events/* /sys/module/pmutab/*; files=$*; }}
look; before=$files nth=0 misses=0
while [ $misses -lt 5 ]; do
    nth=$((nth + 1)) misses=$((misses + 1))
    said=$(load /pmutab.ko 'events=l2d_tlb_*' $nth); status=$?
    [ $status != 0 ] || rmmod pmutab || exit
    [ -z "$said" ] || {{ misses=0; echo "$said $status"; }}
    look; [ "$files" = "$before" ] || {{ echo "allocation $nth left $files"; exit 1; }}
done
exit $status
"""


class Debug(Machine):
    NAME = "arm64-debug"
    OPTIONS = {"memory": 1024}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.sh(f"mount -t debugfs debugfs {DEBUGFS} && echo scan=off >{DEBUGFS}/kmemleak && "
               "dmesg | grep 'KernelAddressSanitizer initialized'")

    def tearDown(self):
        super().tearDown()
        self.assertNotRegex(self.guest.console, "BUG:|WARNING:|INFO:")
        # lockdep turns itself off after a report, or when it runs out of room.
        self.assertRegex(self.sh("cat /proc/lockdep_stats"), r"debug_locks: +1")
        # kmemleak reports an object that is five seconds old and unchanged between two scans.
        self.assertEqual(self.sh(f"cd {DEBUGFS} && sleep 6 && echo scan >kmemleak && "
                                 "echo scan >kmemleak && cat kmemleak"), "")

    def cycle_beside(self, cycles, *jobs):
        script = "rm -f /tmp/stop\n"
        for index, job in enumerate(jobs):
            script += f"while [ ! -e /tmp/stop ]; do {job}; done >/tmp/job{index} &\n"
        script += (f"done=0; while [ $done -lt {cycles} ] && load /pmutab.ko '' && sleep 0.1 && "
                   "rmmod pmutab; do done=$((done + 1)); done\n"
                   "touch /tmp/stop; wait; echo $done")
        self.assertEqual(int(self.sh(script, timeout=TIMEOUT)), cycles)
        for index, job in enumerate(jobs):
            rounds = int(self.sh(f"wc -l </tmp/job{index}"))
            diagnostic(f"{rounds} times in {cycles} cycles: {job[:50]}")
            self.assertGreater(rounds, 0, job)

    def test_load_and_unload_with_readers_and_counters(self):
        self.load_standin(SECOND)
        self.cycle_beside(CYCLES, READ, READ, COUNT)

    def test_load_and_unload_while_pmus_and_cpus_come_and_go(self):
        plug = f"{self.standin_command(SECOND)} && sleep 0.2 && rmmod pmutab_standin && echo done"
        self.cycle_beside(CYCLES // 4, READ, plug, HOTPLUG)

    def test_each_allocation_of_loading_fails_in_turn(self):
        self.load_standin(SECOND)
        self.sh(f"cd {DEBUGFS} && echo 0 | tee failslab/verbose failslab/ignore-gfp-wait "
                "fail_page_alloc/verbose fail_page_alloc/ignore-gfp-wait "
                "fail_page_alloc/ignore-gfp-highmem fail_page_alloc/min-order")
        output = self.sh(FAIL_IN_TURN, timeout=TIMEOUT)
        statuses = [int(status) for status in re.findall(r"^injected (\d+)$", output, re.M)]
        diagnostic(f"{len(statuses)} allocations failed in turn, "
                   f"and {sum(map(bool, statuses))} loads with them")
        # The kernel's loader turns some of its own failures into other errors.
        self.assertLessEqual(set(statuses), {0, errno.ENOMEM, errno.EINVAL, errno.ENOENT})
        self.assertEqual(set(re.findall(r"pmutab: (\w+): cannot add events", self.sh("dmesg"))),
                         {"armv8_pmuv3", "second"})


if __name__ == "__main__":
    main()
