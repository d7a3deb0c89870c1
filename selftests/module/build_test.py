# SPDX-License-Identifier: GPL-2.0-only
"""The module builds cleanly for every architecture and kernel, and holds what it should."""

import re
import shutil
import unittest

from support import ROOT, main, run, scratch
from vm import STRICT, Kernel

KERNELS = ("arm64-6.1", "arm64-6.12", "arm64-7.3", "ppc64el", "ppc64el-6.12", "ppc64el-7.3",
           "power7", "riscv64", "riscv64-7.3", "x86_64", "x86_64-6.12", "x86_64-7.3", "i386")


class Build(unittest.TestCase):
    def check_kernel(self, name):
        kernel = Kernel(name)
        module = kernel.build_module(*STRICT)
        compiled = re.findall(r"CC \[M\] +(\S+)(?<!\.mod)(?<!-common)\.o$", module.log, re.M)
        checked = re.findall(r"CHECK +(\S+)\.c$", module.log, re.M)
        self.assertTrue(compiled, module.log)
        self.assertLessEqual(set(compiled), set(checked), "sparse has passed over a file")
        self.assertEqual(module.warnings, [])

        image = module.path.read_bytes()
        for path in ROOT.glob("arch/*/events/*.h"):
            self.assertEqual(f"\0{path.stem}\0".encode() in image,
                             path.parts[-3] == kernel.spec.arch, path)

    def test_make_modules_checks_and_takes_up_a_new_list_with_no_change_to_c(self):
        tree, kernel = scratch(), Kernel("arm64-7.3")
        for name in ("arch", "drivers", "include", "tools/scripts"):
            shutil.copytree(ROOT / name, tree / name, ignore=shutil.ignore_patterns("*.o", ".*"))
        for name in ("Kbuild", "Makefile"):
            shutil.copy(ROOT / name, tree)

        def build(status=0):
            return run("make", "-C", tree, "modules", f"KDIR={kernel.kdir}", *kernel.make_flags,
                       env={"MAKEFLAGS": ""}, timeout=900, status=status)

        module, new_list = tree / "pmutab.ko", tree / "arch/arm64/events/brand-new.h"
        build()
        self.assertNotIn(b"brand_new_event", module.read_bytes())
        new_list.write_text('EVENT("brand_new_event", 0x99)\n' * 2)
        self.assertRegex(build(status=2).stderr, "brand-new.h:2: .* comes twice")
        new_list.write_text('EVENT("brand_new_event", 0x99)\n')
        build()
        self.assertIn(b"brand_new_event", module.read_bytes())

    def test_missing_headers_are_named(self):
        result = run("make", "-C", ROOT, "modules", "KDIR=/no/such/kernel", status=2)
        self.assertIn("no kernel headers in /no/such/kernel", result.stderr)

    def test_version_tests_are_in_one_header(self):
        found = run("grep", "-rlE", "--include=*.[ch]", "LINUX_VERSION|KERNEL_VERSION", "arch",
                    "drivers", "include", cwd=ROOT)
        self.assertEqual(found.stdout, "drivers/perf/pmutab/compat.h\n")


for kernel_name in KERNELS:
    setattr(Build, f"test_{kernel_name}", lambda self, name=kernel_name: self.check_kernel(name))

if __name__ == "__main__":
    main()
