# SPDX-License-Identifier: GPL-2.0-only
"""Debian's llvm-exegesis, counting through our libpfm.so.4 on a CPU that Debian's does not know."""

import re
import unittest
from pathlib import Path

from support import main, require
from support.debian import host_architecture, host_suite
from support.process import call
from vm import Guest
from vm.pmu import CPU_FLAGS

ZEN5 = f"EPYC-Milan,family=26,model=2,xlevel=0x80000022,{CPU_FLAGS}"
MEASURE = "llvm-exegesis -mcpu=znver3 -mode=latency -opcode-name=ADD64rr"


class Exegesis(unittest.TestCase):
    def test_it_measures_on_zen_5(self):
        if (host_suite(), host_architecture()) != ("bookworm", "amd64"):
            self.skipTest("the guest runs this machine's llvm-exegesis, so it must be alike")
        program = Path(require("llvm-exegesis"))
        needed = re.findall(r"=> (\S+)", call("ldd", program))
        with Guest("x86_64", pmu="zen4", cpu=ZEN5, module=False, programs=["pfm"],
                   copy=[program, *(path for path in needed if not re.search("/lib[cm].so", path))]
                   ) as guest:
            built = guest.userland.build / "lib"
            guest.run("mkdir /ours")
            for name in "libpmutab.so.1", "pmutab/compat/libpfm.so.4":
                guest.put(built / name, f"/ours/{Path(name).name}")
            guest.pmu.plant({"cycles": 3})

            debians = guest.run(f"LD_LIBRARY_PATH=/data {MEASURE}", status=None)
            self.assertIn("event not found", debians.stderr)
            self.assertNotIn("key: latency", debians.stdout)

            ours = guest.run(f"LD_LIBRARY_PATH=/ours:/data {MEASURE}")
            latency = re.search(r"key: latency, value: ([\d.]+)", ours.stdout)
            self.assertAlmostEqual(float(latency[1]), 3, delta=0.1)


if __name__ == "__main__":
    main()
