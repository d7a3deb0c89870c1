# SPDX-License-Identifier: GPL-2.0-only
"""The built-in groups, on made-up counts, and the listing of metrics."""

import json
import unittest

from support import FIXTURES, main, make_sysroot, on_terminal, pmutab, rows, scratch
from support.counts import perf_lines, report, values

GROUPS = "FLOPS_DP FLOPS_SP MEM L2 L3 TLB BRANCH ENERGY".split()
TWO_SECONDS = "2000000000,ns,duration_time,2000000000,100.00,,\n"
NO_PMU = ("--sysroot", FIXTURES / "saved")


def group(model, name, saved, **more):
    text = saved if isinstance(saved, str) else perf_lines(saved)
    result = report(text + TWO_SECONDS, "--model", model, "-M", name, **more)
    return {name: value for name, value in values(result).items() if value is not None}


class Groups(unittest.TestCase):
    def test_flops_weigh_each_width(self):
        counts = {f"fp_arith_inst_retired.{name}_double": 1_000_000 for name in
                  ("scalar", "128b_packed", "256b_packed", "512b_packed")}
        self.assertEqual(group("skylakex", "FLOPS_DP", counts),
                         {"dp_mflops": 7.5, "dp_vectorized": 75})

    def test_events_with_a_scale_keep_it(self):
        saved = ("1000.00,MiB,uncore_imc/cas_count_read/,9,100.00,,\n"
                 "500.00,MiB,uncore_imc/cas_count_write/,9,100.00,,\n"
                 "90.50,Joules,power/energy-pkg/,9,100.00,,\n")
        self.assertEqual(group("icelakex", "MEM,ENERGY", saved), {
            "mem_read_bandwidth": 524.288, "mem_write_bandwidth": 262.144,
            "mem_bandwidth": 786.432, "mem_volume": 1572.864, "package_energy": 90.5,
            "package_power": 45.25})

    def test_memory_is_summed_over_the_kernels_controllers(self):
        pmus = "sys/bus/event_source/devices"
        for model, pmu, events in (
            ("skylakex", "uncore_imc", ("cas_count_read", "cas_count_write")),
            ("alderlake", "uncore_imc_free_running", ("data_read", "data_write")),
        ):
            folder = f"{pmus}/{pmu}_{{0..1}}"
            root = make_sysroot("sys/devices/system/cpu/online = 0\n"
                                f"{folder}/type = 9{{}}\n{folder}/cpumask = 0\n"
                                f"{folder}/format/event = config:0-7\n" +
                                "".join(f"{folder}/events/{name} = event={code}\n"
                                        for code, name in enumerate(events, 4)))
            done = pmutab("stat", "-v", "--sysroot", root, "--model", model, "-M", "MEM", "true")
            for instance in "01":
                for code in "45":
                    self.assertRegex(done.stderr, rf"type=9{instance} config=0x{code} ")

    def test_a_users_formula_may_name_a_built_in_one(self):
        result = report("90.50,Joules,power/energy-pkg/,9,100.00,,\n" + TWO_SECONDS,
                        "--metric", "twice = 2 * package_power")
        self.assertEqual(values(result)["twice"], 90.5)

    def test_a_cpu_that_cannot_tell_precisions_apart_does_not_pretend_to(self):
        result = report(perf_lines({"fp_ret_sse_avx_ops.all": 6_000_000}) + TWO_SECONDS,
                        "--model", "amdzen4", "-M", "FLOPS_DP")
        self.assertEqual(values(result), {"any_precision_mflops": 3})
        self.assertIn("dp_mflops cannot be counted on amdzen4: the events do not tell",
                      result.stderr)

    def test_every_cpu_has_each_group_or_says_why(self):
        having = dict.fromkeys(GROUPS, 0)
        for model in (row["name"] for row in rows("list", "--models")):
            listed = {name for row in rows("list", "--metrics", *NO_PMU, "--model", model)
                      for name in row["groups"] or ()}
            for name in GROUPS:
                having[name] += name in listed
                if name not in listed:
                    done = report({"cs": 1}, "--model", model, "-M", name, status=1)
                    self.assertRegex(done.stderr, rf"{name} cannot be counted on \S+: \w+ \w+")
        self.assertGreaterEqual(min(having.values()), 35, having)

    def test_capitals_mean_the_built_in_group_after_an_import(self):
        env, folder = {"XDG_DATA_HOME": scratch()}, scratch() / "pmu-events"
        (folder / "arch/x86/skylake").mkdir(parents=True)
        (folder / "arch/x86/mapfile.csv").write_text("")
        (folder / "arch/x86/skylake/metrics.json").write_text(json.dumps(
            [{"MetricName": "theirs", "MetricExpr": "7", "MetricGroup": "Branch"}]))
        pmutab("import", folder, env=env)
        counts = {"instructions": 1000, "branches": 200, "branch-misses": 10}
        self.assertEqual(group("skylake", "BRANCH", counts, env=env),
                         {"insn_per_branch": 5, "branch_mpki": 10, "branch_miss_rate": 5})
        self.assertEqual(group("skylake", "Branch", counts, env=env)["theirs"], 7)


class Listing(unittest.TestCase):
    def test_lines_fit_the_terminal(self):
        for what in "--metrics", "--presets":
            for columns in 80, 60:
                text = on_terminal("list", what, "-v", "--no-pager", *NO_PMU, "--model",
                                   "alderlake", size=(24, columns))
                lines = [line for line in text.splitlines() if not line.startswith("pmutab list:")]
                self.assertGreater(len(lines), 300)
                self.assertLessEqual(max(map(len, lines)), columns)


if __name__ == "__main__":
    main()
