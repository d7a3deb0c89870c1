# SPDX-License-Identifier: GPL-2.0-only
"""The module on RISC-V, whose PMU has no events/ directory of its own."""

from machine import DEVICES, MEMORY_LIMIT, Machine, event_list, standin_pmu
from support import main

SIFIVE_U74 = "mvendorid=0x489,marchid=0x8000000000000007,mimpid=0x20181004"


class SiFiveU74(Machine):
    NAME = "riscv64"
    OPTIONS = {"cpu": f"rv64,sscofpmf=true,{SIFIVE_U74}"}

    def test_the_directory_comes_and_goes(self):
        self.sh(f"[ ! -e {DEVICES}/cpu/events ]")
        self.assert_whole_list("cpu", "bullet")
        self.unload()
        self.sh(f"[ ! -e {DEVICES}/cpu/events ]")

    def test_the_firmware_term_follows_the_kernels_format(self):
        self.load_standin(*(
            standin_pmu(name, {"event": "config:0-47", "firmware": bits}, cpus="0-1")
            for name, bits in (("old", "config:63"), ("new", "config:62-63"))))
        old, new = self.added_by_loading("old", "new")
        self.assertEqual(old["fw_access_load"], "event=0x2,firmware=0x1")
        self.assertEqual(new["fw_access_load"], "event=0x2,firmware=0x2")

    def test_it_has_an_alias_only_on_request(self):
        self.assert_alias_matches("/sys/bus/platform/devices/riscv-pmu-sbi/modalias")

    def test_a_firmware_event_counts(self):
        self.load()
        self.assertEqual(self.listed("fw_set_timer").row("event")["source"], "sysfs")
        row = self.stat("-a -e fw_ipi_sent taskset 1 taskset 2 true").row("count")
        self.assertEqual(row["state"], "exact")
        self.assertGreater(row["value"], 0)

    def test_stock_perf_learns_and_forgets_a_name(self):
        name = "lsu_spec_fail"
        self.assert_perf_learns(name, event_list("riscv", "c900-legacy")[name], "model=c900-legacy")

    def test_selftest(self):
        self.assert_selftest_passes()

    def test_own_memory(self):
        self.assertLess(self.own_memory(), MEMORY_LIMIT)


if __name__ == "__main__":
    main()
