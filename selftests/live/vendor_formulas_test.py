# SPDX-License-Identifier: GPL-2.0-only
"""Presets, topdown and groups against the metrics that the vendors wrote for the same CPUs."""

import functools
import json
import random
import re
import unittest

from support import FIXTURES, main, pmu_events, rows

TERMS = {"umask": (8, 0xff), "edge": (18, 1), "inv": (23, 1), "cmask": (24, 0xff)}
SHARES = ("topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound")
# Intel corrects the shares that a core keeps by these, and we do not.
CORRECTIONS = ("int_misc.uop_dropping", "int_misc.clears_count", "icache_tag.stalls_isb",
               "icache_tag.stalls_inuse", "mem_load_misc_retired.uc")
WHOLES = "clk_unhalted|not_delivered.core|no_ops_from_frontend|ifetch_stall"
GENERIC = {"instructions": ("inst_retired.any", "inst_retired", "ex_ret_instr"),
           "branches": ("br_inst_retired.all_branches",)}


@functools.cache
def listed(what, model):
    return rows("list", *what.split(), "--sysroot", FIXTURES / "saved", "--model", model)


@functools.cache
def vendor_metrics(model, pmu):
    folder = next(path for pattern in ("*/", "*/*/")
                  for path in (pmu_events() / "arch").glob(pattern + model))
    return {entry["MetricName"].lower(): entry["MetricExpr"]
            for path in folder.glob("*.json") for entry in json.loads(path.read_text())
            if isinstance(entry, dict) and {"MetricName", "MetricExpr"} <= set(entry)
            and (not pmu or entry.get("Unit") == pmu)}


class Machine:
    """Made-up counts, which depend on an event's whole encoding and not on its spelling."""

    def __init__(self, name, seed):
        model, _, self.pmu = name.partition(".")
        self.seed = seed
        self.constants = {"smt_on": seed % 2, "core_wide": 1, "has_pmem": 0}
        self.codes = {row["name"]: (int(row["config"], 16), row["config1"])
                      for row in listed("", model)
                      if row["source"] == "table" and self.pmu in ("", row["pmu"])}
        self.ours = {row["name"].lower(): row["formula"]
                     for row in listed("--metrics", model) + listed("--presets", model)
                     if row["formula"] and row.get("pmu") in (None, self.pmu)}
        self.theirs = vendor_metrics(model, self.pmu)

    def count(self, text):
        name, *terms = (word for word in re.split("[@,]", text)
                        if word not in ("", "cpu", "cpu_core", "cpu_atom"))
        name = next((own for own in GENERIC.get(name, ()) if own in self.codes), name)
        if name == "duration_time":
            return 2
        if name in CORRECTIONS:
            return 0
        if name in ("topdown.slots", "slots"):
            return sum(map(self.count, SHARES))
        config, extra = self.codes.get(name, (name, None))
        for term, _, value in (term.partition("=") for term in terms):
            shift, mask = TERMS[term]
            config = config & ~(mask << shift) | int(value or "1", 0) << shift
        # Wholes are larger than their parts, so that few remainders fall below zero.
        size = 30 if name in SHARES or (re.search(WHOLES, name) and not terms) else 1
        return size * random.Random(f"{self.seed} {config} {extra}").uniform(500, 1000)

    def evaluate(self, formulas, formula):
        def operand(name):
            if name[0] == "#":
                return self.constants[name[1:]]
            return self.evaluate(formulas, formulas[name]) if name in formulas else self.count(name)

        def call(found):
            name = found[0].replace("\\", "")
            return name if name in ("if", "else", "min", "max", "d_ratio") else f"op({name!r})"

        text = re.sub(r"(?<![\w.])#?[a-z](?:[\w.@]|\\.)*", call, formula.lower())
        return eval(text, {"op": operand, "d_ratio": lambda a, b: a / b if b else 0})


class Vendors(unittest.TestCase):
    def assert_same(self, name, pairs):
        """Each pair is a formula over our metrics, and one over the vendor's."""
        machines = [Machine(name, seed) for seed in range(12)]
        for ours, theirs in pairs.items():
            with self.subTest(model=name, metric=ours):
                # The vendors raise some remainders to 0, and we do so when we print them.
                found = [[max(one.evaluate(one.ours, ours), 0),
                          max(one.evaluate(one.theirs, theirs), 0)] for one in machines]
                for value, expected in found:
                    self.assertAlmostEqual(value, expected, delta=expected * 1e-9 + 1e-12)
                self.assertGreater(max(map(max, found)), 0)

    def test_intels_topdown_to_level_3(self):
        spellings = {"tma_dram_bound": "tma_l3_miss_bound",
                     "tma_fetch_latency": "tma_ifetch_latency",
                     "tma_fetch_bandwidth": "tma_ifetch_bandwidth",
                     "tma_branch_resteers": "tma_branch_resteer"}
        # These two have an older estimate of the cycles in which no port was busy.
        older = {("sapphirerapids", "tma_ports_utilization"),
                 ("alderlake.cpu_core", "tma_ports_utilization")}
        for name, least in {"sandybridge": 22, "jaketown": 22, "ivytown": 27, "haswellx": 27,
                            "broadwellx": 27, "skylakex": 30, "icelakex": 30, "tigerlake": 30,
                            "sapphirerapids": 29, "graniterapids": 30, "alderlake.cpu_core": 29,
                            "lunarlake.cpu_core": 28, "alderlake.cpu_atom": 24,
                            "sierraforest": 24, "lunarlake.cpu_atom": 24}.items():
            machine = Machine(name, 0)
            pairs = {node: node if node in machine.theirs else spellings[node]
                     for node in machine.ours if node.startswith("tma_") and
                     (name, node) not in older}
            self.assertGreaterEqual(len(pairs), least, name)
            self.assert_same(name, pairs)

    def test_amds_level_2(self):
        ours = ("fetch_latency fetch_bandwidth branch_mispredicts machine_clears memory_bound "
                "core_bound light_operations heavy_operations").split()
        theirs = ("frontend_bound_by_latency frontend_bound_by_bandwidth "
                  "bad_speculation_from_mispredicts bad_speculation_from_pipeline_restarts "
                  "backend_bound_by_memory backend_bound_by_cpu retiring_from_fastpath "
                  "retiring_from_microcode").split()
        for model in "amdzen4", "amdzen5", "amdzen6":
            self.assert_same(model, {
                f"tma_{node}": re.sub("_by|_from", "", name) if model == "amdzen4" else name
                for node, name in zip(ours, theirs)})

    def test_arms_level_2_and_stalls(self):
        for model in "neoverse-n3", "neoverse-v3":
            self.assert_same(model, {"100 * tma_memory_bound / tma_backend_bound":
                                     "backend_mem_bound"})
        self.assert_same("neoverse-n1", {f"100 * stalled_{end}": f"{end}_stalled_cycles"
                                         for end in ("frontend", "backend")})

    def test_ibms_cpi_stack(self):
        for model, pairs in {
            "power8": {"frontend": "gct_empty", "backend": "stall", "load_store": "lsu_stall",
                       "other_thread": "thread_block_stall", "icache_miss": "gct_empty_ic_miss"},
            "power9": {"frontend": "nothing_dispatched", "backend": "stall",
                       "load_store": "lsu_stall", "arithmetic": "exec_unit_stall",
                       "branch_unit": "bru_stall", "other_thread": "thread_block_stall",
                       "icache_miss": "ict_noslot_ic_miss",
                       "branch_mispredict": "ict_noslot_br_mpred"},
            "power10": {"frontend": "dispatch_stall", "issue": "issue_stall",
                        "backend": "execution_stall", "completion": "completion_stall",
                        "load_store": "lsu_stall", "branch_unit": "bru_stall"},
        }.items():
            self.assert_same(model, {f"stalled_{ours} * pm_run_cyc / pm_run_inst_cmpl":
                                     f"{theirs}_cpi" for ours, theirs in pairs.items()})

    def test_presets_and_groups(self):
        for model in "skylakex", "icelakex", "sapphirerapids", "sierraforest":
            self.assert_same(model, {"PAPI_FP_OPS / 2e9": "tma_info_system_gflops"})
        for model in "broadwellx", "skylakex", "tigerlake", "sapphirerapids":
            self.assert_same(model, {
                "l2_mpki": "tma_info_memory_l2mpki_all",
                "l2_load_bandwidth / 1e9": "tma_info_memory_l1d_cache_fill_bw",
                "l3_load_bandwidth / 1e9": "tma_info_memory_l2_cache_fill_bw",
                "insn_per_branch": "tma_info_inst_mix_ipbranch"})
        for model in "amdzen2", "amdzen3", "amdzen4":
            self.assert_same(model, {"l3_load_bandwidth * 2 / 64": "all_l2_cache_misses"})
        self.assert_same("amdzen4", {"PAPI_TLB_DM": "l2_dtlb_misses",
                                     "PAPI_TLB_IM": "l2_itlb_misses"})
        for model in "neoverse-n1", "neoverse-v1", "neoverse-v3":
            self.assert_same(model, {
                "dtlb_mpki": "dtlb_mpki", "itlb_mpki": "itlb_mpki", "l2_mpki": "l2_cache_mpki",
                "l2_miss_rate": "l2_cache_miss_ratio", "l3_miss_rate": "ll_cache_read_miss_ratio",
                "PAPI_L1_DCM / PAPI_L1_DCA": "l1d_cache_miss_ratio",
                "PAPI_L1_ICM / PAPI_L1_ICA": "l1i_cache_miss_ratio",
                "PAPI_BR_MSP / PAPI_BR_INS": "branch_misprediction_ratio"})


if __name__ == "__main__":
    main()
