# SPDX-License-Identifier: GPL-2.0-only
"""Topdown and the built-in groups, against profiles planted in the emulated x86 PMUs.

A planted rate is in events for each instruction, and an instruction takes a nanosecond. So a rate
of 3 operations is 3,000 MFLOP/s.
"""

from support import main
from support.exporter import values
from vm import GuestCase

TURNS = 10_000_000
REGION = r"""
#include <pmutab/region.h>
int main(void)
{
    unsigned long turns = 10000000;

    pmutab_region_begin("spin");
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
    pmutab_region_end("spin");
}
"""


class Planted(GuestCase):
    NAME = "x86_64"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.spin = cls.guest.compile("x86/spin.c", "-nostdlib", "-static")
        cls.guest.run("echo 0 > /proc/sys/kernel/nmi_watchdog")

    def stat(self, options, cpu=0, turns=TURNS):
        return self.guest.run(f"taskset -c {cpu} pmutab stat {options} {self.spin} {turns} 2>&1")

    def metrics(self, options, **more):
        done = self.stat(f"--format json {options}", **more)
        return {row["name"]: row for row in done.rows("metric")}

    def assert_values(self, found, expected, states=("exact",), delta=0.03):
        for name, value in expected.items():
            self.assertIn(found[name]["state"], states, found[name])
            self.assertAlmostEqual(found[name]["value"], value, delta=delta * value, msg=name)

    def check_level_1(self, found, prefix="", end=""):
        self.assert_values(found, {f"{prefix}tma_{name}{end}": share for name, share in (
            ("retiring", 20), ("bad_speculation", 10.2), ("frontend_bound", 29.8),
            ("backend_bound", 40))})

    def check_intel_groups(self):
        self.guest.pmu.plant({
            "fp_arith_inst_retired.scalar_double": 0.2,
            "fp_arith_inst_retired.128b_packed_double": 0.1,
            "fp_arith_inst_retired.256b_packed_double": 0.25,
            "fp_arith_inst_retired.512b_packed_double": 0.2,
            "fp_arith_inst_retired.scalar_single": 0.1,
            "fp_arith_inst_retired.512b_packed_single": 0.1,
            "l1d.replacement": 1 / 32, "l2_lines_in.all": 1 / 64, "l2_trans.l2_wb": 1 / 128,
            "rff24": 0.04, "r3f24": 0.01,
            "longest_lat_cache.reference": 0.01, "longest_lat_cache.miss": 0.002,
            "dtlb_load_misses.walk_completed": 0.002, "dtlb_store_misses.walk_completed": 0.001,
            "dtlb_load_misses.walk_active": 0.3, "itlb_misses.walk_completed": 0.0005,
            "power/energy-pkg": 80}, others=False)
        for group, expected in {
            "FLOPS_DP": {"dp_mflops": 3000, "dp_vectorized": 73.3},
            "FLOPS_SP": {"sp_mflops": 1700, "sp_vectorized": 50},
            "L2": {"l2_load_bandwidth": 2000, "l2_miss_rate": 25, "l2_mpki": 10},
            "L3": {"l3_load_bandwidth": 1000, "l3_evict_bandwidth": 500, "l3_miss_rate": 20,
                   "l3_mpki": 2},
            "TLB": {"dtlb_mpki": 3, "itlb_mpki": 0.5, "dtlb_walk_cycles": 15},
            "BRANCH": {"insn_per_branch": 5, "branch_mpki": 4, "branch_miss_rate": 2},
            "ENERGY": {"package_power": 80},
        }.items():
            with self.subTest(group):
                self.assert_values(self.metrics(f"-M {group}"), expected, ("exact", "scaled"))


class Skylake(Planted):
    OPTIONS = {"pmu": "skx", "module": False, "programs": []}

    def test_groups(self):
        self.check_intel_groups()

    def test_level_2(self):
        # Memory has 0.9 of the 1.2 cycles that ran too little, and so 3/4 of the back end.
        self.guest.pmu.plant({"cycle_activity.stalls_mem_any": 0.8,
                              "cycle_activity.stalls_total": 1,
                              "exe_activity.bound_on_stores": 0.1, "exe_activity.1_ports_util": 0.1,
                              "idq_uops_not_delivered.cycles_0_uops_deliv.core": 0.4,
                              "uops_retired.macro_fused": 0.2}, others=False)
        self.assert_values(self.metrics("--td-level 2", turns=8 * TURNS), {
            "tma_memory_bound": 30, "tma_core_bound": 10, "tma_fetch_latency": 20,
            "tma_branch_mispredicts": 10.2, "tma_heavy_operations": 10}, ("scaled",), 0.1)


class IceLake(Planted):
    OPTIONS = {"pmu": "icx", "module": False, "programs": []}

    def test_groups(self):
        self.check_intel_groups()

    def test_default_events_show_level_1(self):
        self.guest.pmu.plant({})
        self.check_level_1(self.metrics(""))


class SapphireRapids(Planted):
    OPTIONS = {"pmu": "spr", "module": False, "programs": ["export"]}

    def test_groups(self):
        self.check_intel_groups()

    def test_default_events_show_level_1_and_stay_exact(self):
        self.guest.pmu.plant({})
        found = self.metrics("")
        self.check_level_1(found)
        self.assert_values(found, {"insn_per_cycle": 0.5, "branch_miss_rate": 2})
        self.assertNotIn("tma_memory_bound", found)

    def test_level_3_finds_dram(self):
        self.guest.pmu.plant({
            "exe_activity.bound_on_loads": 0.7, "memory_activity.stalls_l1d_miss": 0.6,
            "memory_activity.stalls_l2_miss": 0.56, "memory_activity.stalls_l3_miss": 0.5,
            "uops_issued.any": 3, "uops_retired.slots": 2.4}, others=False)
        expected = {"tma_memory_bound": 25.1, "tma_dram_bound": 25, "tma_l3_bound": 3,
                    "tma_l2_bound": 2, "tma_l1_bound": 5}
        self.assert_values(self.metrics("--td-level 3 --passes"), expected, ("exact", "scaled"))
        self.assertRegex(self.stat("--td-level 3", turns=4 * TURNS).stdout,
                         r"DRAM Bound +2[45]\.\d% .* <== bottleneck")

    def test_groups_in_a_region(self):
        self.guest.pmu.plant({"fp_arith_inst_retired.scalar_double": 3}, others=False)
        program = self.guest.compile(REGION, libpmutab=True)
        done = self.guest.run(f"PMUTAB_METRICS=FLOPS_DP,BRANCH,ENERGY PMUTAB_OUTPUT=/dev/stdout "
                              f"{program}")
        found = {row["name"]: row for row in done.rows("metric") if row["scope"] == "all"}
        self.assert_values(found, {"dp_mflops": 3000, "branch_mpki": 4, "package_power": 50})

    def test_groups_in_export(self):
        self.guest.pmu.plant({"power/energy-pkg": 80})
        scrape = "wget -qO- http://127.0.0.1:9867/metrics"
        page = self.guest.run(
            "ip link set lo up; pmutab export --user 65534 -M BRANCH,ENERGY > /tmp/log 2>&1 & "
            "while ! grep -q serving /tmp/log; do kill -0 $! || { cat /tmp/log; exit 1; }; "
            "sleep 0.01; done; "
            f"{scrape} > /dev/null; {self.spin} {8 * TURNS}; {scrape}; kill $!").stdout
        for name, value in ("package_power", 80), ("branch_mpki", 4):
            found = max(values(page, "pmutab_metric", metric=name))
            self.assertAlmostEqual(found, value, delta=0.03 * value)


class AlderLake(Planted):
    OPTIONS = {"pmu": "adl", "module": False, "programs": []}

    def test_each_kind_of_core_has_its_tree(self):
        self.guest.pmu.plant({})
        for cpu, (ran, idle) in enumerate((("core", "atom"), ("atom", "core"))):
            self.check_level_1(self.metrics("", cpu=cpu), f"cpu_{ran}/", "/")
            self.assertRegex(self.stat("--topdown", cpu=cpu).stdout,
                             rf"slots on cpu_{idle}:\n +<undefined> .*did not run.*\n\n")

    def test_a_preset_of_the_big_cores_alone(self):
        self.guest.pmu.plant({"fp_arith_inst_retired.scalar_double": 3}, others=False)
        big, small = (self.stat("--format json -e PAPI_DP_OPS:u", cpu=cpu).row("count")
                      for cpu in (0, 1))
        self.assertEqual((big["state"], round(big["value"] / TURNS, 2)), ("exact", 6))
        self.assertNotIn(small["state"], ("exact", "scaled"))
        found = self.stat("--format json -a -A -e PAPI_DP_OPS").rows("count")
        self.assertEqual([row["state"] for row in found], ["exact", "unsupported"])

    def test_it_has_as_many_presets_as_a_server(self):
        found = self.guest.run("pmutab list --presets --format json").rows("preset")
        self.assertGreaterEqual(sum(row["available"] for row in found), 77)


class Zen3(Planted):
    OPTIONS = {"pmu": "zen3", "module": False, "programs": []}

    def test_stalls(self):
        self.guest.pmu.plant({"de_dis_uop_queue_empty_di0": 0.2,
                              "de_dis_dispatch_token_stalls1.load_queue_rsrc_stall": 0.8,
                              "de_dis_dispatch_token_stalls2.retire_token_stall": 0.3},
                             others=False)
        self.assert_values(self.metrics("--topdown"), {
            "stalled_frontend": 10, "stalled_load_queue": 40, "stalled_retire_queue": 15,
            "stalled_store_queue": 0}, ("exact", "scaled"))
        self.assertRegex(self.stat("--topdown").stdout,
                         r"(?s)Stalls, as shares of the cycles.*Load Queue Full[^\n]*bottleneck")

    def test_memory(self):
        self.guest.run("modprobe amd_uncore", status=None)
        self.guest.pmu.plant({f"amd_df/dram_channel_data_controller_{channel}": 1 / 64
                              for channel in (0, 5)}, others=False)
        self.assert_values(self.metrics("-M MEM", turns=4 * TURNS), {"mem_bandwidth": 2000},
                           ("exact", "scaled"))


class Zen4(Planted):
    NAME = "x86_64-6.12"
    OPTIONS = {"pmu": "zen4", "module": False, "programs": []}

    def test_groups(self):
        self.guest.pmu.plant({"fp_ret_sse_avx_ops.all": 3, "amd_umc/umc_cas_cmd.rd": 1 / 64,
                              "l2_request_g1.all_dc": 1 / 32, "l2_cache_req_stat.all": 0.04,
                              "l2_cache_req_stat.ic_dc_miss_in_l2": 0.01,
                              "ls_l1_d_tlb_miss.all_l2_miss": 0.003}, others=False)
        channels = int(self.guest.run("ls /sys/bus/event_source/devices | grep -c umc").stdout)
        for group, expected in {
            "FLOPS_DP": {"any_precision_mflops": 3000},
            "MEM": {"mem_read_bandwidth": 1000 * channels, "mem_write_bandwidth": 0},
            "L2": {"l2_load_bandwidth": 2000, "l2_miss_rate": 25},
            "L3": {"l3_load_bandwidth": 640}, "TLB": {"dtlb_mpki": 3},
            "ENERGY": {"package_power": 50},
        }.items():
            with self.subTest(group):
                self.assert_values(self.metrics(f"-M {group}"), expected)

    def test_level_2(self):
        self.guest.pmu.plant({"ex_no_retire.load_not_complete": 0.6,
                              "ex_no_retire.not_complete": 0.8,
                              "ex_ret_ucode_ops": 0.6, "r1060001a0": 0.4}, others=False)
        self.assert_values(self.metrics("--td-level 2", turns=4 * TURNS), {
            "tma_memory_bound": 30, "tma_core_bound": 10, "tma_fetch_latency": 20,
            "tma_heavy_operations": 5}, ("scaled",), 0.1)

    def test_shares_that_do_not_add_up_are_suspect(self):
        self.guest.pmu.plant({})
        self.check_level_1(self.metrics("--topdown"))
        self.guest.pmu.plant({"de_no_dispatch_per_slot.backend_stalls": 0.1})
        self.assertEqual({row["state"] for name, row in self.metrics("--topdown").items()
                          if name.startswith("tma_")}, {"suspect"})


if __name__ == "__main__":
    main()
