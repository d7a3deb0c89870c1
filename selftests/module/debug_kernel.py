# SPDX-License-Identifier: GPL-2.0-only
"""A guest whose kernel has KASAN, lockdep, kmemleak and fault injection."""

from machine import DEVICES, HERE, Machine, standin_pmu
from support import diagnostic

DEBUGFS = "/sys/kernel/debug"
TIMEOUT = 6000
MAX_ROUNDS = 20
# Each file is slow to make on this kernel, and all are made alike.
FEW = "events=ld_spec,l2d_tlb_*"
# It has no events/, so that the module also creates and removes the directory.
SECOND = standin_pmu("second", {"event": "config:0-15"}, cpus="0-1")

# A job is repeated beside the loading. It prints a line whenever it has done its part.
READ = (f"for file in {DEVICES}/*/events/l* /sys/module/pmutab/pmus/*/*; do "
        "read -r text <$file && echo $text; done 2>/dev/null")
COUNT = ("pmutab stat --format json -e ld_spec,cpu_cycles loop 10000000 2>&1 | "
         "grep '\"ld_spec\".*\"exact\"'")
HOTPLUG = ("echo 0 >/sys/devices/system/cpu/cpu1/online && usleep 200000 && "
           "echo 1 >/sys/devices/system/cpu/cpu1/online && echo plugged")


class DebugKernel(Machine):
    NAME = "arm64-debug"
    # kmemleak's scan takes longer with more.
    OPTIONS = {"memory": 384}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.guest.compile(HERE / "reload.c")
        cls.sh(f"mount -t debugfs debugfs {DEBUGFS} && echo scan=off >{DEBUGFS}/kmemleak && "
               "dmesg | grep 'KernelAddressSanitizer initialized'")

    def tearDown(self):
        super().tearDown()
        # kmemleak reports an object that is five seconds old and unchanged between two scans.
        self.assertEqual(self.sh(f"cd {DEBUGFS} && sleep 6 && echo scan >kmemleak && "
                                 "echo scan >kmemleak && cat kmemleak", timeout=TIMEOUT), "")
        self.assertNotRegex(self.guest.console, "BUG:|WARNING:|INFO:|kmemleak:")
        # lockdep turns itself off after a report, or when it runs out of room.
        self.assertRegex(self.sh("cat /proc/lockdep_stats"), r"debug_locks: +1")

    def cycle_beside(self, cycles, **jobs):
        """A job meets a loaded module only by chance, so the cycles repeat until each has."""
        script = "rm -f " + " ".join(f"/tmp/{name}" for name in ["stop", *jobs]) + "\n"
        for name, job in jobs.items():
            script += f"while [ ! -e /tmp/stop ]; do {job}; done >/tmp/{name} &\n"
        all_met = " && ".join(f"[ -s /tmp/{name} ]" for name in jobs)
        rounds = self.sh(f"""{script}for round in $(seq {MAX_ROUNDS}); do
            reload '{FEW}' {cycles}; status=$?
            if [ $status != 0 ] || {{ {all_met}; }}; then break; fi
        done; touch /tmp/stop; wait; echo $round; exit $status""", timeout=TIMEOUT).split()[-1]
        for name in jobs:
            times = int(self.sh(f"wc -l </tmp/{name}"))
            diagnostic(f"{times} {name} in {int(rounds) * cycles} cycles")
            self.assertGreater(times, 0, name)
