# SPDX-License-Identifier: GPL-2.0-only
"""What the module's files add to stock perf's start, in instructions of an emulated machine."""

from support import ROOT, Benchmark, main
from vm import Guest

IMC = ("pmu0=uncore_imc;cpumask=0;format/event=config:0-7;format/umask=config:8-15;"
       "format/edge=config:18;format/inv=config:23;format/thresh=config:24-31")
COMMANDS = ("perf stat true", "perf stat -e {} true")


class PerfsStart(Benchmark):
    def compare(self, pmu, event, channels=0):
        with Guest("x86_64-6.12", pmu=pmu, cpus=1) as guest:
            def instructions(parameters):
                if parameters is not None:
                    guest.run(f"insmod /pmutab.ko {parameters}")
                counts = [guest.run(f"for turn in 1 2; do pmutab stat -o /tmp/count --format json "
                                    f"-e instructions {command.format(event)} 2>/dev/null; done; "
                                    "cat /tmp/count").row("count")["value"] / 1e6
                          for command in COMMANDS]
                guest.run("[ ! -d /sys/module/pmutab ] || rmmod pmutab")
                return counts

            if channels:
                standin = guest.kernel.build_module(source=ROOT / "selftests/module/standin").path
                guest.run(f"insmod {guest.put(standin)} '{IMC}' instances={channels}")
            counts = map(instructions, (None, "uncore=none", ""))
            for command, bare, core, default in zip(COMMANDS, *counts):
                what = f"{pmu}, {command.format('NAME')}"
                self.report(f"{what}, core names", core, "no module", bare, "million")
                self.report(f"{what}, both", default, "no module", bare, "million")
                self.report(f"{what}, default uncore names alone", bare + default - core,
                            "no module", bare, "million", at_most=2)

    def test_skylake_server_with_6_memory_channels(self):
        self.compare("skx", "inst_retired.any", 6)

    def test_sapphire_rapids_with_8_memory_channels(self):
        self.compare("spr", "inst_retired.any", 8)

    def test_zen_4(self):
        self.compare("zen4", "ex_ret_instr")


if __name__ == "__main__":
    main()
