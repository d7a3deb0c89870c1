# SPDX-License-Identifier: GPL-2.0-only
"""`make check-debug`: the tests on the debug kernel that are too slow for `make check`."""

import errno
import re

from debug_kernel import COUNT, DEBUGFS, HOTPLUG, READ, SECOND, TIMEOUT, DebugKernel
from support import diagnostic, main


class Debug(DebugKernel):
    def test_200_cycles_with_readers_and_counters(self):
        self.load_standin(SECOND)
        self.cycle_beside(200, reads=READ, counts=COUNT)

    def test_cycles_while_pmus_and_cpus_come_and_go(self):
        # The module's trial counters hold the stand-in for a moment.
        plug = (f"{self.standin_command(SECOND)} && usleep 300000 && "
                "until rmmod pmutab_standin 2>/dev/null; do :; done && echo plugged")
        self.cycle_beside(30, reads=READ, pmus=plug, cpus=HOTPLUG)

    def test_each_allocation_of_loading_fails_in_turn(self):
        self.load_standin(SECOND)
        self.sh(f"cd {DEBUGFS} && echo 0 | tee failslab/verbose failslab/ignore-gfp-wait "
                "fail_page_alloc/verbose fail_page_alloc/ignore-gfp-wait "
                "fail_page_alloc/ignore-gfp-highmem fail_page_alloc/min-order")
        output = self.sh("reload events=?d_spec,st_spec", timeout=TIMEOUT)
        errors = [int(error) for error in re.findall(r"^injected (\d+)$", output, re.M)]
        diagnostic(f"{len(errors)} allocations failed in turn, "
                   f"and {sum(map(bool, errors))} loads with them")
        # The kernel's loader turns some of its own failures into other errors.
        self.assertLessEqual(set(errors), {0, errno.ENOMEM, errno.EINVAL, errno.ENOENT})
        self.assertTrue(output.endswith("untouched 0\n"))
        self.assertEqual(set(re.findall(r"pmutab: (\w+): cannot add events", self.guest.console)),
                         {"armv8_pmuv3", "second"})


if __name__ == "__main__":
    main()
