# SPDX-License-Identifier: GPL-2.0-only
"""The module builds cleanly for every architecture and kernel, and holds what it should."""

import re
import unittest

from machine import HERE, event_list
from support import ROOT, main, run
from vm import Kernel

KERNELS = ("arm64-6.1", "arm64-6.12", "arm64-7.3", "ppc64el", "ppc64el-6.12", "ppc64el-7.3",
           "power7", "riscv64", "riscv64-7.3", "x86_64", "x86_64-6.12", "x86_64-7.3", "i386")
# Linux 7.3 runs sparse only after a script approves it, and Debian's headers lack the script.
STRICT = ("W=1", "C=1", "KBUILD_CHECKSRC=1", f"CHECK={HERE / 'sparse'}")
WITNESSES = {"arm64": ("neoverse-n1", "ldrex_spec"), "powerpc": ("power9", "pm_inst_cmpl"),
             "riscv": ("bullet", "fw_set_timer"), "x86": ("icelakex", "uops_issued.any")}


class Build(unittest.TestCase):
    def check_kernel(self, name):
        kernel = Kernel(name)
        module = kernel.build_module(*STRICT)
        compiled = re.findall(r"CC \[M\] +(\S+)(?<!\.mod)(?<!-common)\.o$", module.log, re.M)
        checked = re.findall(r"CHECK +(\S+)\.c$", module.log, re.M)
        self.assertTrue(compiled, module.log)
        self.assertLessEqual(set(compiled), set(checked), "sparse has passed over a file")
        self.assertEqual(re.findall(r"^.*(?:\d: (?:warning|error)|WARNING|objtool:).*", module.log,
                                    re.M), [])

        image = module.path.read_bytes()
        for arch, (model, event) in WITNESSES.items():
            self.assertIn(event, event_list(arch, model))
            self.assertEqual(f"{event}\0".encode() in image, arch == kernel.spec.arch, arch)

    def test_version_tests_are_in_one_header(self):
        found = run("grep", "-rlE", "--include=*.[ch]", "LINUX_VERSION|KERNEL_VERSION", "arch",
                    "drivers", "include", cwd=ROOT)
        self.assertEqual(found.stdout, "drivers/perf/pmutab/compat.h\n")


for kernel_name in KERNELS:
    setattr(Build, f"test_{kernel_name}", lambda self, name=kernel_name: self.check_kernel(name))

if __name__ == "__main__":
    main()
