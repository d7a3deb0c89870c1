#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""PAPI's presets: their coverage and formulas. live/papi_table_test.py checks their meaning."""

import functools
import re
import unittest
from pathlib import Path

from support import ROOT, main, make_sysroot, pmutab, rows, scratch

COVERAGE = {"coreduo": 48, "power7": 35, "power9": 43, "amdzen3": 27, "sapphirerapids": 42,
            "neoverse-n1": 28}
SERVERS = """haswellx broadwellx broadwellde skylakex cascadelakex icelakex emeraldrapids
    graniterapids sierraforest clearwaterforest amdfam15h amdzen1 amdzen2 amdzen4 amdzen5 amdzen6
    power8 power10 neoverse-v1 neoverse-n2-v2 neoverse-n3 neoverse-v3""".split()

ZEN3 = """
proc/cpuinfo =
    processor : 0
    vendor_id : AuthenticAMD
    cpu family : 25
    model : 1
    stepping : 1
sys/bus/event_source/devices/cpu/type = 4
sys/bus/event_source/devices/cpu/format/event = config:0-7,32-35
sys/bus/event_source/devices/cpu/format/umask = config:8-15
"""
BIG_LITTLE = """
sys/devices/system/cpu/cpu0/regs/identification/midr_el1 = 0x00000000410fd050
sys/devices/system/cpu/cpu1/regs/identification/midr_el1 = 0x00000000410fd8e0
sys/bus/event_source/devices/armv8_pmuv3_{0..1}/type = 1{}
sys/bus/event_source/devices/armv8_pmuv3_{0..1}/cpus = {}
sys/bus/event_source/devices/armv8_pmuv3_{0..1}/format/event = config:0-15
sys/bus/event_source/devices/armv8_pmuv3_1/events/l1d_cache_lmiss_rd = event=0x39
"""


@functools.cache
def presets(*options):
    return {row["name"]: row for row in rows("list", "--presets", *options, kind="preset")}


def own(model):
    """Presets left to generic events are not counted, as the driver may lack those."""
    return {name for name, row in presets("--model", model).items() if row["source"] == "table"}


def papi_file(pattern):
    found = sorted(Path("/usr").glob(pattern))
    if not found:
        raise unittest.SkipTest("PAPI is not installed")
    return found[-1].read_text()


class Coverage(unittest.TestCase):
    def test_the_names_are_papis(self):
        header = papi_file("include/papiStdEventDefs.h")
        names = set(re.findall(r"(PAPI_\w+)_idx", header)) - {"PAPI_END"}
        self.assertEqual(set(presets()), names)

    def test_figures(self):
        self.assertEqual(len(presets()), 108)
        for model, figure in (dict.fromkeys(SERVERS, 40) | COVERAGE).items():
            with self.subTest(model):
                self.assertGreaterEqual(len(own(model)), figure)

    def test_a_cpu_in_no_table_gets_the_generic_ones(self):
        found = presets("--cpuid", "GenuineIntel-99-1-1")
        self.assertEqual(found["PAPI_TOT_INS"]["formula"], "instructions")
        self.assertEqual(found["PAPI_L1_DCM"]["source"], "generic")
        self.assertIsNone(found["PAPI_FP_OPS"]["formula"])
        self.assertIs(found["PAPI_FP_OPS"]["available"], False)


class Formulas(unittest.TestCase):
    def test_operations_are_weighted_by_vector_width(self):
        for model in "broadwellx", "skylakex", "sapphirerapids":
            for name, kind, bits in ("PAPI_SP_OPS", "single", 32), ("PAPI_DP_OPS", "double", 64):
                formula = presets("--model", model)[name]["formula"]
                terms = re.findall(rf"(\d+) \* \w+\.(\d+)b_packed_{kind}", formula)
                self.assertEqual(len(terms), 2 if model == "broadwellx" else 3)
                for weight, width in terms:
                    self.assertEqual(int(weight) * bits, int(width))

    def test_meanings_that_a_similar_name_hides(self):
        for model, name, formula in (
            ("amdzen3", "TLB_IM", "bp_l1_tlb_miss_l2_tlb_miss"),
            ("sapphirerapids", "L2_TCM", "l2_rqsts.miss"),
            ("icelake", "L2_DCM", "l2_rqsts.miss - l2_rqsts.code_rd_miss"),
            ("power9", "L1_DCM", "pm_ld_miss_l1_fin + pm_st_miss_l1"),
            ("power10", "L1_LDM", "pm_ld_demand_miss_l1_fin"),
            ("power10", "BR_TKN", "pm_br_taken_cmpl - pm_br_tkn_uncond_fin"),
            ("neoverse-n1", "L2_TCH", "l2d_cache_rd - l2d_cache_refill_rd"),
            ("neoverse-n2-v2", "FP_INS", "fp_hp_spec + fp_sp_spec + fp_dp_spec"),
        ):
            self.assertEqual(presets("--model", model)[f"PAPI_{name}"]["formula"], formula)
        self.assertIn("operations", presets("--model", "neoverse-n1")["PAPI_TOT_IIS"]["details"])

    def test_the_list_says_how_papi_differs(self):
        text = pmutab("list", "--presets", "--model", "amdzen4", "PAPI_TLB_DM").stdout
        self.assertIn("\n    differs: PAPI counts every miss in the first TLB", text)

    def test_an_approximation_says_so_and_passes_it_on(self):
        found = presets("--model", "neoverse-n1")
        self.assertEqual((found["PAPI_L1_DCM"]["approximate"], found["PAPI_L1_DCM"]["details"]),
                         (False, None))
        self.assertEqual(found["PAPI_LST_INS"]["details"], "approximate: includes wrong paths")

    def test_what_a_cpu_cannot_count_is_absent_with_the_reason(self):
        row = presets("--model", "haswellx")["PAPI_FP_OPS"]
        self.assertIsNone(row["formula"])
        self.assertIn("no events for floating-point", row["details"])

    def test_level_2_events_of_power9_are_on_the_counter_that_opens_alone(self):
        events = re.findall(r"pm_\w+", presets("--model", "power9")["PAPI_L2_STM"]["formula"])
        found = rows("list", "--model", "power9", *events, kind="event")
        self.assertEqual([int(row["config"], 16) >> 16 & 0xf for row in found
                          if row["name"] in events], [4, 4])

    def test_a_term_replaces_the_lists_unit_mask(self):
        done = pmutab("stat", "-v", "--sysroot", make_sysroot(ZEN3), "--model", "coreduo",
                      "-e", "PAPI_L2_LDM", "true")
        self.assertIn("config=0x4129 ", done.stderr)

    def test_a_precision_on_zen_5_counts_every_operation(self):
        done = pmutab("stat", "-v", "--sysroot", make_sysroot(ZEN3), "--model", "amdzen5",
                      "-e", "PAPI_SP_OPS,PAPI_DP_OPS", "true")
        self.assertEqual(set(re.findall(r"config=(0x\w+) ", done.stderr)),
                         {"0x4f03", "0x6f03", "0x8f03", "0xaf03"})

    def test_a_hybrid_cpu_sums_its_cores(self):
        found = presets("--sysroot", make_sysroot("doctor/alderlake.txt"))
        self.assertEqual(found["PAPI_L1_DCM"]["formula"],
                         "cpu_core@l1d.replacement@ + cpu_atom@mem_load_uops_retired.l1_miss@")
        self.assertEqual(found["PAPI_BR_CN"]["formula"], "br_inst_retired.cond")
        self.assertRegex(found["PAPI_FP_OPS"]["formula"], r"^((\d+ \* )?cpu_core@\S+@( \+ )?)+$")
        self.assertIn("cpu_atom: this core has no events", found["PAPI_FP_OPS"]["details"])
        self.assertGreaterEqual(sum(bool(row["formula"]) for row in found.values()),
                                len(own("sapphirerapids")))
        self.assertEqual([name for name, row in found.items()
                          if row["formula"] and row["available"] is False], [])

    def test_so_does_big_little(self):
        row = presets("--sysroot", make_sysroot(BIG_LITTLE))["PAPI_L1_LDM"]
        self.assertEqual(row["formula"], "armv8_pmuv3_0@l1d_cache_refill_rd@ + "
                         "armv8_pmuv3_1@l1d_cache_lmiss_rd@")
        self.assertIsNone(row["reason"])

    def test_a_list_without_an_event_loses_only_its_presets(self):
        root, path = make_sysroot(ZEN3), scratch() / "mine.h"
        lines = (ROOT / "arch/x86/events/amdzen3.h").read_text().splitlines(keepends=True)
        path.write_text("".join(line for line in lines if '"ex_ret_brn_tkn"' not in line))
        before, after = presets("--sysroot", root), presets("--sysroot", root, "--event-list", path)
        lost = {name for name in before if before[name]["formula"] != after[name]["formula"]}
        self.assertEqual(lost, {"PAPI_BR_NTK", "PAPI_BR_TKN"})
        self.assertIn("ex_ret_brn_tkn", after["PAPI_BR_NTK"]["details"])

    def test_stat_gives_an_absent_preset_a_state(self):
        done = pmutab("stat", "--format", "json", "--model", "haswellx",
                      "-e", "papi_fp_ops,page-faults", "true")
        absent, faults = done.rows("count")
        self.assertEqual((absent["state"], absent["value"]), ("unsupported", None))
        self.assertIn("floating-point", absent["reason"])
        self.assertEqual(faults["state"], "exact")


if __name__ == "__main__":
    main()
