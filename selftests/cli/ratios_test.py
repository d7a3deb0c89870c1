# SPDX-License-Identifier: GPL-2.0-only
"""Ratios, topdown and metrics, against values worked out from the formulas' definitions."""

import json
import re
import unittest

from support import FIXTURES, main, make_sysroot, on_terminal, pmutab, rows, scratch
from support.counts import perf_lines, report, values

EVERY_RATIO = FIXTURES / "saved" / "every-ratio.csv"
SHARES = {"topdown-retiring": 300, "topdown-bad-spec": 50, "topdown-fe-bound": 150,
          "topdown-be-bound": 500}
LEVEL_2 = {"topdown-heavy-ops": 100, "topdown-br-mispredict": 40, "topdown-fetch-lat": 90,
           "topdown-mem-bound": 350}


def level_1(retiring, bad_speculation, frontend, backend):
    return {"tma_retiring": retiring, "tma_bad_speculation": bad_speculation,
            "tma_frontend_bound": frontend, "tma_backend_bound": backend}


def topdown(counts, *options):
    found = values(report(counts, "--topdown", *options))
    return {name: value for name, value in found.items() if "tma_" in name}


class ShadowRatios(unittest.TestCase):
    def test_every_ratio(self):
        expected = {
            "CPUs_utilized": 0.5, "cs_per_second": 2500, "page_faults_per_second": 1.5e6,
            "cycles_frequency": 3, "insn_per_cycle": 1.5,
            "stalled_cycles_per_instruction": 0.533333, "frontend_cycles_idle": 35,
            "backend_cycles_idle": 80, "branch_frequency": 2e9, "branch_miss_rate": 6,
            "cache_miss_rate": 12.345, "l1d_miss_rate": 5, "l1i_miss_rate": 11,
            "dtlb_miss_rate": 25, "itlb_miss_rate": 1.25, "llc_miss_rate": 15,
            "tsx_transactional_cycles": 25, "tsx_aborted_cycles": 5,
            "tsx_cycles_per_transaction": 500, "tsx_cycles_per_elision": 3000,
            "LLC-loads_per_second": 2500,
        }
        found = values(report(EVERY_RATIO.read_text()))
        self.assertEqual({name: found.get(name) for name in expected}, expected)

    def test_colours_start_strictly_above_their_figures(self):
        path = scratch() / "counts"
        path.write_text("".join(EVERY_RATIO.read_text().splitlines(True)[4:16]))
        coloured = re.findall(r"\x1b\[(\d+)m *([\d.]+)", on_terminal("report", path))
        self.assertEqual(coloured, [("35", "35.00"), ("31", "80.00"), ("33", "6.00"),
                                    ("35", "11.00")])
        self.assertNotIn("\x1b", on_terminal("report", path, env={"NO_COLOR": "1"}))

    def test_smi_cost(self):
        counts = {"msr/aperf/": 1000, "msr/smi/": 3, "cycles": 850}
        self.assertEqual(values(report(counts)), {"smi_cycles": 15, "smi_num": 3})
        self.assertEqual(values(report({**counts, "msr/smi/": 0}))["smi_cycles"], 0)

    def test_options_count_the_events_of_their_ratios(self):
        pmus = "sys/bus/event_source/devices"
        root = make_sysroot(
            f"{pmus}/cpu/type = 4\n{pmus}/msr/type = 99\n" +
            "".join(f"{pmus}/{pmu}/format/event = config:0-7\n" for pmu in ("cpu", "msr")) +
            "".join(f"{pmus}/{name.replace('/', '/events/')} = event={code}\n" for code, name in
                    enumerate(("cpu/cycles-t", "cpu/cycles-ct", "cpu/tx-start", "cpu/el-start",
                               "msr/aperf", "msr/smi"), 1)))
        for option, names in (("-T", {"tsx_aborted_cycles", "tsx_cycles_per_elision"}),
                              ("--smi-cost", {"smi_cycles", "smi_num"})):
            found = rows("stat", "--sysroot", root, option, "true", kind="metric")
            self.assertLessEqual(names, {row["name"] for row in found})

    def test_older_topdown(self):
        counts = {"topdown-total-slots": 1000, "topdown-slots-issued": 450,
                  "topdown-slots-retired": 400, "topdown-fetch-bubbles": 250,
                  "topdown-recovery-bubbles": 30}
        self.assertEqual(values(report(counts)), level_1(40, 8, 25, 27))
        self.assertEqual(topdown(counts), level_1(40, 8, 25, 27))
        for bubbles, backend, state in ((530, 0, "exact"), (600, -8, "suspect")):
            for options in ([], ["--topdown"]):
                row = report({**counts, "topdown-fetch-bubbles": bubbles}, *options).row(
                    "metric", name="tma_backend_bound")
                self.assertEqual((round(row["value"]), row["state"]), (backend, state))

    def test_newer_topdown(self):
        expected = {**level_1(30, 5, 15, 50), "tma_heavy_operations": 10,
                    "tma_light_operations": 20, "tma_branch_mispredicts": 4,
                    "tma_machine_clears": 1, "tma_fetch_latency": 9, "tma_fetch_bandwidth": 6,
                    "tma_memory_bound": 35, "tma_core_bound": 15}
        self.assertEqual(values(report({**SHARES, **LEVEL_2})), expected)
        self.assertEqual(topdown({**SHARES, **LEVEL_2}), expected)
        self.assertEqual(topdown(SHARES), level_1(30, 5, 15, 50))
        self.assertIn("level 1", report(SHARES, "--td-level", "2", status=1).stderr)

    def test_shares_of_part_of_the_slots_are_suspect(self):
        self.assertEqual(values(report({"topdown-retiring": 3})), {})
        row = report({"topdown-retiring": 3, "topdown-be-bound": 1}).rows("metric")[0]
        self.assertEqual((row["value"], row["state"]), (75, "suspect"))

    def test_any_spelling_gives_the_ratio(self):
        for model, cycles, instructions in (
            ("skylake", "CPU_CLK_UNHALTED.THREAD", "inst_retired.any"),
            ("skylake", "r3c", "cpu/event=0xc0,umask=0x0/"),
            ("skylake", "PAPI_TOT_CYC", "PAPI_TOT_INS"),
            ("skylake", "ls_not_halted_cyc", "ex_ret_instr"),
            ("amdzen4", "r76", "cpu/instructions/"),
            ("neoverse-n1", "armv8_pmuv3_0/cpu_cycles/", "r8"),
            ("power9", "pm_run_cyc", "PM_INST_CMPL"),
        ):
            found = values(report({cycles: 400, instructions: 100}, "--model", model))
            self.assertEqual(found, {"insn_per_cycle": 0.25}, cycles)

    def test_a_lookalike_gives_none(self):
        for cycles in ("r76", "cpu/event=0x3c,cmask=1/", "cpu/cycles,cmask=1/"):
            found = values(report({cycles: 400, "instructions": 100}, "--model", "skylake"))
            self.assertEqual(found, {}, cycles)

    def test_live_events_are_known_by_code_whatever_their_name(self):
        root = make_sysroot("sys/bus/event_source/devices/cpu/type = 4\n"
                            "sys/bus/event_source/devices/cpu/format/event = config:0-7\n"
                            "sys/bus/event_source/devices/cpu/events/cpu-cycles = event=0x5a\n")
        found = values(report({"cpu/event=0x5a/": 8, "instructions": 4}, "--sysroot", root))
        self.assertEqual(found, {"insn_per_cycle": 0.5})
        found = rows("stat", "--model", "skylake", "-e",
                     "cpu/cpu_clk_unhalted.thread,name=a/,PAPI_TOT_INS", "true", kind="metric")
        self.assertEqual([row["name"] for row in found], ["insn_per_cycle"])

    def test_operands_pair_within_a_context(self):
        counts = {"cycles:u": 100, "cycles:k": 50, "instructions:u": 300, "instructions:k": 25,
                  "instructions": 7, "task-clock:k": 1}
        found = values(report(counts))
        self.assertEqual((found["insn_per_cycle:u"], found["insn_per_cycle:k"]), (3, 0.5))
        self.assertNotIn("insn_per_cycle", found)
        self.assertEqual(found["cycles_frequency:u"], 0.0001)

    def test_operands_pair_within_a_cgroup_and_a_cpu(self):
        text = "".join(f"CPU{cpu},{value},,{name},{cgroup},9,100.00,,\n"
                       for cgroup, factor in (("/a", 1), ("/b", 5)) for cpu in (0, 1)
                       for name, value in (("cycles", 10), ("instructions", 10 * factor + cpu)))
        result = report(text, "--metric", "own=instructions/cycles")
        for name in ("insn_per_cycle", "own"):
            found = {(row["cgroup"], row["scope"]): row["value"] for row in result.rows("metric")
                     if row["name"] == name}
            self.assertEqual(found, {("/a", "cpu0"): 1, ("/a", "cpu1"): 1.1,
                                     ("/b", "cpu0"): 5, ("/b", "cpu1"): 5.1})

    def test_a_denominator_that_is_there_twice_is_averaged(self):
        text = perf_lines({"cycles": 100, "instructions": 600}) + perf_lines({"cycles": 300})
        self.assertEqual(values(report(text)), {"insn_per_cycle": 3})

    def test_one_kind_of_stall_is_enough(self):
        text = perf_lines({"instructions": 10, "stalled-cycles-frontend": 5})
        text += "<not supported>,,stalled-cycles-backend,0,100.00,,\n"
        self.assertEqual(values(report(text)), {"stalled_cycles_per_instruction": 0.5})


class Topdown(unittest.TestCase):
    def test_skylake_with_and_without_smt(self):
        counts = {"cpu_clk_unhalted.thread": 1000, "idq_uops_not_delivered.core": 400,
                  "uops_issued.any": 1300, "uops_retired.retire_slots": 1200,
                  "int_misc.recovery_cycles": 25, "int_misc.recovery_cycles_any": 50,
                  "cpu_clk_unhalted.thread_any": 1000}
        smt = ["--model", "skylake", "-a", "--metric"]
        self.assertEqual(topdown(counts, *smt, "#smt_on=0"), level_1(30, 5, 10, 55))
        self.assertEqual(topdown(counts, *smt, "#smt_on=1"), level_1(60, 10, 20, 10))

    def test_zen_4(self):
        counts = {"ls_not_halted_cyc": 1000, "ex_ret_ops": 1500, "de_src_op_disp.all": 1800,
                  "de_no_dispatch_per_slot.no_ops_from_frontend": 1200,
                  "de_no_dispatch_per_slot.backend_stalls": 2400,
                  "de_no_dispatch_per_slot.smt_contention": 600}
        self.assertEqual(topdown(counts, "--model", "amdzen4"),
                         {**level_1(25, 5, 20, 40), "tma_smt_contention": 10})

    def test_shares_that_do_not_add_up_are_all_suspect(self):
        counts = {"ls_not_halted_cyc": 1000, "ex_ret_ops": 1500, "de_src_op_disp.all": 1800,
                  "de_no_dispatch_per_slot.no_ops_from_frontend": 1200,
                  "de_no_dispatch_per_slot.smt_contention": 600}
        for backend, state in ((2400, "exact"), (2200, "exact"),
                               (2000, "suspect"), (2800, "suspect")):
            for options in ["--topdown"], ["-M", "TopdownL1"]:
                found = report({**counts, "de_no_dispatch_per_slot.backend_stalls": backend},
                               "--model", "amdzen4", *options).rows("metric")
                self.assertEqual([row["state"] for row in found], [state] * 5, backend)
        self.assertIn("do not add up to 100%", found[0]["reason"])

    def test_saved_counts_go_as_deep_as_their_events(self):
        counts = {**SHARES, **LEVEL_2, "cpu_clk_unhalted.thread": 200,
                  "memory_activity.stalls_l3_miss": 60}
        found = topdown(counts, "--model", "sapphirerapids")
        self.assertEqual((len(found), found["tma_dram_bound"]), (13, 30))
        self.assertEqual(len(topdown(SHARES, "--model", "sapphirerapids")), 4)
        asked = topdown(counts, "--model", "sapphirerapids", "--td-level", "3")
        self.assertIsNone(asked["tma_l2_bound"])
        text = pmutab("report", "--topdown", "--model", "sapphirerapids", "-",
                      input=perf_lines(counts)).stdout
        self.assertRegex(text, r"\|- Memory Bound .* <==\n +\|   `- DRAM Bound +30.0% .* <== bottl")

    def test_a_core_without_slots_gets_its_stalls(self):
        for model, counts, shares in (
            ("neoverse-n1", {"cpu_cycles": 1000, "stall_frontend": 100, "stall_backend": 450},
             {"stalled_frontend": 10, "stalled_backend": 45}),
            ("power9", {"pm_run_cyc": 1000, "pm_ict_noslot_cyc": 100, "pm_cmplu_stall": 450,
                        "pm_cmplu_stall_lsu": 400, "pm_cmplu_stall_thrd": 50},
             {"stalled_frontend": 10, "stalled_backend": 45, "stalled_load_store": 40,
              "stalled_other_thread": 5}),
        ):
            found = values(report(counts, "--topdown", "--model", model))
            self.assertEqual({name: found[name] for name in found if "stalled_" in name}, shares)
            text = pmutab("report", "--topdown", "--model", model, "--sysroot", FIXTURES / "saved",
                          "-", input=perf_lines(counts)).stdout
            self.assertIn("Stalls, as shares of the cycles", text)
            self.assertNotIn("Topdown", text)

    def test_neoverse_n2_and_its_erratum(self):
        counts = {"cpu_cycles": 1000, "stall_slot": 3500, "stall_slot_frontend": 2000,
                  "stall_slot_backend": 1500, "op_spec": 1000, "op_retired": 900,
                  "br_mis_pred": 10}
        self.assertEqual(topdown(counts, "--cpuid", "0x00000000410fd493"), level_1(27, 7, 39, 27))
        self.assertEqual(topdown(counts, "--cpuid", "0x00000000410fd490"), level_1(45, 9, 19, 27))

    def test_each_kind_of_core_has_its_own(self):
        counts = {f"cpu_core/{name}/": value for name, value in SHARES.items()}
        counts.update({"cpu_atom/cpu_clk_unhalted.core/": 100, "cpu_atom/topdown_retiring.all/": 50,
                       "cpu_atom/topdown_fe_bound.all/": 100,
                       "cpu_atom/topdown_be_bound.all/": 300})
        found = topdown(counts, "--model", "alderlake")
        self.assertEqual((found["cpu_core/tma_retiring/"], found["cpu_atom/tma_retiring/"],
                          found["cpu_atom/tma_bad_speculation/"]), (30, 10, 10))

    def test_the_tree_marks_the_bottleneck(self):
        text = pmutab("report", "--topdown", "-", input=perf_lines({**SHARES, **LEVEL_2})).stdout
        self.assertRegex(text, r"Backend Bound +50\.0% \[#{15} {15}\] <==\n"
                               r" +\|- Memory Bound +35\.0% .* <== bottleneck\n +`- Core Bound")
        self.assertEqual(text.count("bottleneck"), 1)

    def test_a_saved_reason_stays_text_in_the_tree(self):
        saved = "".join(json.dumps({"kind": "count", "name": name, "value": value,
                                    "state": "suspect", "reason": "\x1b[2J"}) + "\n"
                        for name, value in SHARES.items())
        text = pmutab("report", "--topdown", "-", input=saved).stdout
        self.assertRegex(text, r"\(suspect: .*\\x1b\[2J\)")
        self.assertNotIn("\x1b", text)

    def test_counts_without_its_events_are_refused(self):
        self.assertIn("--model", report({"cycles": 1}, "--topdown", status=1).stderr)


class Times(unittest.TestCase):
    EVENTS = ("-e", "task-clock,duration_time,user_time,system_time")
    SAVED = {"task-clock": 2, "user_time": 1000}

    def test_rows_give_them_no_rate(self):
        for found in (rows("stat", *self.EVENTS, "true"), report(self.SAVED).rows(),
                      rows("compare", "-r", "2", *self.EVENTS, "true", "true")):
            names = [row["name"] for row in found]
            self.assertTrue(any(name.startswith("user_time") for name in names))
            self.assertEqual([name for name in names if name.endswith("_per_second")], [])

    def test_perfs_layouts_do(self):
        self.assertRegex(pmutab("stat", "-x,", *self.EVENTS, "true").stderr,
                         r"duration_time.*/sec\n")
        self.assertRegex(pmutab("report", "-", input=perf_lines(self.SAVED)).stdout,
                         r"user_time +# +500\.000 K/sec")


class UserMetrics(unittest.TestCase):
    COUNTS = {"cycles:u": 200, "instructions:u": 100, "my-event": 5}

    def from_file(self, text, **options):
        path = scratch() / "own.metrics"
        path.write_bytes(text.encode())
        return report(self.COUNTS, "--metrics-file", path, **options)

    def test_a_file_as_people_type_it(self):
        clean = self.from_file("half [100%] = cpi / 4\ncpi = max(cycles,1) / instructions\n"
                               "own = my-event * 2\n")
        self.assertEqual(values(clean), {"half": 50, "cpi": 2, "own": 10, "insn_per_cycle": 0.5})
        typed = self.from_file("\ufeffMy metrics\r\n\r\n# a = b\r\n half[ 100% ]=CPI/4 # why\r\n"
                               "cpi\t= max( CYCLES , 1 ) / Instructions\r\nown\xa0=\xa0MY-EVENT*2")
        self.assertEqual(typed.rows(), clean.rows())

    def test_an_error_gives_the_file_the_line_and_the_name(self):
        for text, words in (("a = 1\n\nb = cylces / 2\n", r":3: b: .*cylces"),
                            ("a = 1\nb 2\n", ":2: expected NAME = FORMULA"),
                            ("a = b\nb = a\n", ":1: a: .*itself"),
                            ("a = 1\na = 2\n", ":2: a already"),
                            ('[{"MetricName": "a"}]', " is JSON.*pmutab import")):
            self.assertRegex(self.from_file(text, status=1).stderr, r"own\.metrics" + words)

    def test_an_event_that_was_not_saved_is_undefined(self):
        row = report(self.COUNTS, "--metric", "m=page-faults / cycles").row("metric", name="m")
        self.assertEqual((row["state"], row["value"]), ("undefined", None))
        self.assertIn("page-faults", row["reason"])

    def test_terms_and_modifiers_tell_saved_events_apart(self):
        counts = {"uops_issued.any": 1, "cycles:u": 2, "cycles:k": 3, "sched:sched_switch": 4}
        formulas = {"terms": "cpu@uops_issued.any,cmask=1@", "either": "cycles",
                    "kernel": "cpu_clk_unhalted.thread:k", "tracepoint": "sched:sched_switch"}
        options = [f"--metric={name}={formula}" for name, formula in formulas.items()]
        self.assertEqual(values(report(counts, "--model", "skylake", *options)),
                         {"terms": None, "either": None, "kernel": 3, "tracepoint": 4})

    def test_machine_constants_come_from_the_sysroot(self):
        cpu = "sys/devices/system/cpu"
        root = make_sysroot(f"{cpu}/online = 0-3\n{cpu}/present = 0-7\n"
                            f"{cpu}/cpu{{0..3}}/topology/core_id = 0\n"
                            f"{cpu}/cpu{{2..3}}/topology/physical_package_id = 1\n"
                            "proc/cpuinfo = model name : CPU @ 2.40GHz\n")
        expected = {"smt_on": 1, "num_cpus": 8, "num_cpus_online": 4, "num_cores": 2,
                    "num_dies": 2, "num_packages": 2, "has_pmem": 0, "core_wide": 0,
                    "system_tsc_freq": 2.4e9, "slots": None}
        options = [f"--metric={name}=#{name}" for name in expected]
        self.assertEqual(values(report({"cs": 1}, "--sysroot", root, *options)), expected)


class VendorMetrics(unittest.TestCase):
    METRICS = {
        "skylake": [
            {"MetricName": "IPC", "MetricExpr": "INST_RETIRED.ANY / CLKS", "MetricGroup": "A;Sum"},
            {"MetricName": "CLKS", "MetricExpr": "CPU_CLK_UNHALTED.THREAD"},
            {"MetricName": "busy", "MetricExpr": "ipc / 4", "MetricGroup": "Sum",
             "ScaleUnit": "100%", "MetricThreshold": "busy > 0.2 & IPC > 1"},
            {"MetricName": "watts", "MetricExpr": "nopmu@energy@ / duration_time",
             "MetricGroup": "Sum"},
            {"MetricName": "chip", "MetricExpr": "hv@x\\,chip\\=?@", "AggregationMode": "PerChip"},
            {"EventName": "L1D.REPLACEMENT", "EventCode": "0x51", "RetirementLatencyMean": 2.51},
            {"MetricName": "known", "MetricExpr": "CLKS * L1D.REPLACEMENT:R", "MetricGroup": "R"},
            {"MetricName": "unknown", "MetricExpr": "CLKS * INST_RETIRED.ANY:R",
             "MetricGroup": "R"},
            {"MetricName": "judged", "MetricExpr": "CLKS", "MetricThreshold": "known > 1",
             "MetricGroup": "R"},
        ],
        "alderlake": [
            {"MetricName": "clks", "MetricExpr": "cpu_core@CPU_CLK_UNHALTED.THREAD@",
             "Unit": "cpu_core"},
            {"MetricName": "clks", "MetricExpr": "CPU_CLK_UNHALTED.CORE", "Unit": "cpu_atom"},
        ],
    }

    @classmethod
    def setUpClass(cls):
        cls.env = {"XDG_DATA_HOME": scratch()}
        folder = scratch() / "pmu-events"
        for model, metrics in cls.METRICS.items():
            (folder / "arch/x86" / model).mkdir(parents=True)
            (folder / "arch/x86" / model / "metrics.json").write_text(json.dumps(metrics))
        (folder / "arch/x86/mapfile.csv").write_text("")
        pmutab("import", folder, env=cls.env)

    def test_a_group_with_references_scales_and_a_missing_pmu(self):
        result = report({"instructions": 300, "r3c": 200}, "--model", "skylake", "-M", "sum,IPC",
                        env=self.env)
        self.assertEqual(values(result), {"IPC": 1.5, "busy": 37.5, "watts": None,
                                          "insn_per_cycle": 1.5})
        self.assertEqual(result.row("metric", name="busy")["unit"], "%")
        self.assertIn("nopmu/energy/", result.row("metric", name="watts")["reason"])

    def test_a_typical_retirement_latency_gives_only_an_estimate(self):
        result = report({"r3c": 200}, "--model", "skylake", "-M", "R", env=self.env)
        self.assertEqual(values(result), {"known": 502, "unknown": None, "judged": 200})
        self.assertEqual({row["name"]: row["state"] for row in result.rows("metric")},
                         {"known": "scaled", "unknown": "undefined", "judged": "exact"})
        self.assertIn("vendor's typical", result.row("metric", name="known")["reason"])

    def test_thresholds_colour_the_unscaled_value(self):
        for instructions, colour in ((300, "31"), (100, "32")):
            path = scratch() / "counts"
            path.write_text(perf_lines({"inst_retired.any": instructions, "r3c": 200}))
            text = on_terminal("report", "--model", "skylake", "-M", "busy", path, env=self.env)
            self.assertEqual(re.findall(r"\x1b\[(\d+)m", text), [colour])

    def test_a_question_mark_gives_a_metric_for_each_chip(self):
        root = make_sysroot("sys/devices/hv_24x7/interface/sockets = 2\n")
        result = report({"hv/x,chip=0/": 5, "hv/x,chip=1/": 7}, "--sysroot", root, "--model",
                        "skylake", "-M", "chip", env=self.env)
        self.assertEqual(values(result), {"chip_0": 5, "chip_1": 7})

    def test_hybrid_metrics_keep_to_their_own_cores(self):
        counts = {"cpu_core/cpu_clk_unhalted.thread/": 9, "cpu_atom/cpu_clk_unhalted.core/": 4}
        result = report(counts, "--model", "alderlake", "--metric", "twice=2*clks", "-M", "clks",
                        env=self.env)
        self.assertEqual(values(result), {"cpu_core/clks/": 9, "cpu_atom/clks/": 4,
                                          "cpu_core/twice/": 18, "cpu_atom/twice/": 8})

    def test_list_finds_metrics_by_group(self):
        found = rows("list", "--metrics", "--model", "skylake", "sum", env=self.env)
        self.assertEqual({row["name"]: row["groups"] for row in found},
                         {"IPC": ["A", "Sum"], "busy": ["Sum"], "watts": ["Sum"]})

    def test_an_unknown_name_points_to_import(self):
        self.assertIn("pmutab import", report({"cs": 1}, "-M", "Nothing", status=1).stderr)

    def test_a_built_in_metric_is_not_repeated_as_a_ratio(self):
        found = rows("stat", "-M", "page_faults_per_second,CPUs_utilized", "true", kind="metric")
        self.assertEqual([(row["name"], row["state"]) for row in found],
                         [("page_faults_per_second", "exact"), ("CPUs_utilized", "exact")])


if __name__ == "__main__":
    main()
