# SPDX-License-Identifier: GPL-2.0-only
"""The module under KASAN, lockdep and kmemleak: loaded and unloaded, and built into the kernel."""

import shutil

from debug_kernel import FEW, HOTPLUG, MAX_ROUNDS, READ, SECOND, DebugKernel
from machine import standin_pmu
from support import ROOT, diagnostic, main, run, scratch
from support.cache import locked
from support.process import make
from vm import Kernel

PMU = "armv8_pmuv3"
DDR = standin_pmu("imx8_ddr0", {"event": "config:0-7"}, cpumask="0", identifier="i.MX8MM")


class Loading(DebugKernel):
    def test_cycles_beside_readers_and_hotplug(self):
        self.load_standin(SECOND, DDR)
        self.cycle_beside(10, reads=READ, cpus=HOTPLUG)

    def test_pmus_are_freed_while_the_module_reads_their_files(self):
        """The stand-in shows its files slowly, and counts the PMUs that leave meanwhile."""
        self.load_standin(SECOND, DDR, options="churn=400 delay=40")
        overlaps = "$(cat /sys/module/pmutab_standin/parameters/overlaps)"
        # So many rounds also meet a PMU that unregisters just as a load begins, which can deadlock.
        self.sh(f"for round in $(seq {10 * MAX_ROUNDS}); do reload '{FEW}' 5 || exit; "
                f"[ {overlaps} -lt 40 ] || exit 0; done; false")
        # The same for the worker, which deals with PMUs that come after loading.
        self.load(FEW)
        self.wait_for(f"[ {overlaps} -ge {int(self.sh(f'echo {overlaps}')) + 5} ]")
        diagnostic(f"{self.sh(f'echo {overlaps}').strip()} PMUs left during a read")


def build_in_tree(product, **options):
    """Add the module to the debug kernel's tree, build with these options, and keep the product."""
    kernel = Kernel(DebugKernel.NAME)
    with locked(kernel.kdir):
        run(ROOT / "tools/scripts/add-to-kernel", kernel.kdir)
        for name, value in options.items():
            run(kernel.kdir / "scripts/config", "--file", kernel.kdir / ".config",
                "--set-val", name, value)
        make("-s", "-C", kernel.kdir, *kernel.make_flags, "olddefconfig")
        make("-s", "-C", kernel.kdir, *kernel.make_flags,
             "modules" if product.endswith(".ko") else "Image")
        return shutil.copy(kernel.kdir / product, scratch())


class InTreeModule(DebugKernel):
    OPTIONS = DebugKernel.OPTIONS | {"module": False, "tools": False}

    def test_it_loads_and_has_the_alias(self):
        module = build_in_tree("drivers/perf/pmutab/pmutab.ko", PMUTAB="m", PMUTAB_AUTOLOAD="y")
        self.guest.put(module, "/pmutab.ko")
        self.assertIn("alias=cpu:type:aarch64:*", self.sh("strings /pmutab.ko"))
        [added] = self.added_by_loading(PMU, parameters="events=ld_spec")
        self.assertEqual(added, {"ld_spec": "event=0x70"})


class LinkedIn(DebugKernel):
    @classmethod
    def setUpClass(cls):
        image = build_in_tree("arch/arm64/boot/Image", PMUTAB="y")
        cls.OPTIONS = DebugKernel.OPTIONS | {"module": False, "tools": False,
                                             "qemu": ["-kernel", image],
                                             "append": f"pmutab.{FEW} maxcpus=1"}
        super().setUpClass()

    def test_names_are_there_at_boot_and_come_with_a_late_pmu_and_cpu(self):
        self.assertEqual(self.sh("cat /proc/modules"), "")
        self.assertEqual(self.status(), {f"{PMU}/model": "neoverse-n1", f"{PMU}/events": "5"})
        self.assertEqual(self.events(PMU)["ld_spec"], "event=0x70")
        self.load_standin(standin_pmu("second", {"event": "config:0-15"}, cpus="1"))
        self.wait_for("dmesg | grep -q 'second: all its CPUs are offline'")
        self.sh("echo 1 >/sys/devices/system/cpu/cpu1/online")
        self.wait_for_pmu("second")
        self.assertEqual(self.events("second")["ld_spec"], "event=0x70")


if __name__ == "__main__":
    main()
