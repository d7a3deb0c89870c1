# SPDX-License-Identifier: GPL-2.0-only
"""What report makes of perf's output: its ratios, its shares and its digits. Counts are made up."""

import unittest

from support import main, pmutab
from support.counts import perf_lines, report, values

SHARES = {"tma_retiring": 20.5, "tma_bad_speculation": 9.5, "tma_frontend_bound": 30,
          "tma_backend_bound": 40}
TOPDOWN_EVENTS = {"slots": 1000, "topdown-retiring": 200, "topdown-bad-spec": 100,
                  "topdown-fe-bound": 300, "topdown-be-bound": 400}


def text(saved, *options):
    return pmutab("report", *options, "-", input=saved).stdout


def each_share(line):
    return "".join(line.format(name=name, value=value) + "\n" for name, value in SHARES.items())


class Shares(unittest.TestCase):
    def test_every_way_that_perf_prints_them(self):
        for saved in (
            "   TopdownL1" + each_share("             #  {value:.1f} %  {name}"),
            each_share("             #  {value:.1f} % of slots  {name}").replace("tma_", ""),
            each_share(",,,,,{value:.1f},%  {name}"),
            each_share('{{"metric-value" : "{value:f}", "metric-unit" : "%  {name}"}}'),
            "{" + each_share('"%  {name}" : "{value}", ').replace("\n", "")[:-2] + "}\n",
            "  retiring  bad speculation  frontend bound  backend bound\n"
            "S0-C0  2  20,5%  9,5%  30,0%  40,0%\n",
            "core,cpus,retiring,bad speculation,frontend bound,backend bound\n"
            "S0-C0,1,20.5,9.5,30.0,40.0,\n",
            "#  time  %  tma_backend_bound %  tma_retiring %  tma_frontend_bound"
            " %  tma_bad_speculation\n  1.000000000  40.0  20.5  30.0  9.5\n",
        ):
            for options in [], ["--topdown"], ["--topdown", "--model", "icelakex"]:
                result = report(saved, *options)
                self.assertEqual((values(result), result.rows("count"), result.stderr),
                                 (SHARES, [], ""), saved)
            self.assertRegex(text(saved, "--topdown"), r"Backend Bound +40.0% .*<== bottleneck")

    def test_each_kind_of_core_has_its_own(self):
        saved = "".join(f"  TopdownL1 ({pmu})  #  {share} %  tma_retiring\n"
                        f"                     #  1.0 %  tma_backend_bound  {trailer}\n"
                        for pmu, share, trailer in (("cpu_core", 50.0, ""),
                                                    ("cpu_atom", -2.3, "(25.00%)")))
        self.assertEqual(
            [(row["name"], row["state"], row["coverage"]) for row in report(saved).rows()],
            [("cpu_core/tma_retiring/", "exact", 1), ("cpu_core/tma_backend_bound/", "exact", 1),
             ("cpu_atom/tma_retiring/", "suspect", 0.25),
             ("cpu_atom/tma_backend_bound/", "scaled", 0.25)])

    def test_they_do_not_add_up(self):
        for saved, option in ((each_share("1.0,,,,,,{value},%  {name}") +
                               each_share("2.0,,,,,,{value},%  {name}"), "--sum"),
                              (each_share("CPU0,,,,,,{value},%  {name}") +
                               each_share("CPU1,,,,,,{value},%  {name}"), "--global")):
            self.assertEqual([row["state"] for row in report(saved, option).rows()],
                             ["undefined"] * 4)

    def test_counts_come_before_what_perf_made_of_them(self):
        result = report(perf_lines(TOPDOWN_EVENTS) + each_share(",,,,,{value:.1f},%  {name}"))
        self.assertEqual(values(result), {**SHARES, "tma_retiring": 20, "tma_bad_speculation": 10})
        self.assertIn("perf printed 20.5 for tma_retiring, and the counts give 20.0", result.stderr)
        self.assertNotIn("tma_backend_bound", result.stderr)

    def test_the_events_of_level_2_give_both_levels(self):
        saved = perf_lines({**TOPDOWN_EVENTS, "topdown-heavy-ops": 50, "topdown-br-mispredict": 80,
                            "topdown-fetch-lat": 200, "topdown-mem-bound": 300})
        for options in [], ["--topdown"], ["--topdown", "--model", "sapphirerapids"]:
            self.assertRegex(text(saved, *options),
                             r"Backend Bound +40.0%.*\n.*Memory Bound +30.0%")


class Ratios(unittest.TestCase):
    def test_each_takes_the_count_of_its_own_group(self):
        for running in (500, 700), (1000, 1000):
            saved = "".join(f"{value},,{name},{running[group]},{running[group] / 10:.2f},,\n"
                            for group, name, value in (
                                (0, "cycles", 1000), (0, "instructions", 2000),
                                (1, "cycles", 1200), (1, "stalled-cycles-backend", 600)))
            result = report(saved, "--metric", r"mine = cycles / stalled\-cycles\-backend")
            found = values(result)
            self.assertEqual((found["insn_per_cycle"], found["backend_cycles_idle"], found["mine"]),
                             (2, 50, 2))
            self.assertEqual([row["value"] for row in result.rows("count")],
                             [1000, 2000, 1200, 600])

    def test_a_ratio_agrees_with_perfs_or_says_why_not(self):
        def notes(ratio, line="  3,000  instructions  # {}\n"):
            return report("  0.54 msec task-clock\n  2,000  cycles\n" + line.format(ratio)).stderr

        for ratio in "1.50  insn per cycle", "1.5 instructions  insn_per_cycle", "9.9 other":
            self.assertEqual(notes(ratio), "")
        for ratio in "1.51  insn per cycle", "1.51  insns per cycle":
            self.assertIn("printed 1.51 for insn_per_cycle, and the counts give 1.50", notes(ratio))
        self.assertIn("with -r", notes("1.51  insn per cycle  ( +-  1.00% )"))
        faults = "  54  page-faults  # {}\n"
        self.assertEqual(notes("100.000 K/sec", faults) + notes("0.100 M/sec", faults), "")
        self.assertIn("rounded the clock", notes("100.700 K/sec", faults))
        self.assertIn("printed 102.000", notes("102.000 K/sec", faults))

    def test_presets(self):
        saved = {"cycles": 100, "br_inst_retired.cond": 50, "br_misp_retired.cond": 5}
        found = values(report(saved, "--presets", "--model", "icelakex"), "count")
        self.assertEqual((found["PAPI_BR_CN"], found["PAPI_BR_MSP"], found["PAPI_BR_PRC"]),
                         (50, 5, 45))
        self.assertNotIn("PAPI_L1_DCM", found)
        self.assertIn("--model", report({"cs": 1}, "--presets").stderr)

    def test_branches_under_either_name_on_x86(self):
        def group(model, branches, misses):
            saved = {"instructions": 1000, branches: 200, misses: 4}
            found = values(report(saved, "-M", "BRANCH", "--model", model))
            return found["insn_per_branch"], found["branch_mpki"]

        self.assertEqual(group("amdzen4", "ex_ret_brn", "ex_ret_brn_misp"), (5, 4))
        self.assertEqual(group("icelakex", "br_inst_retired.all_branches", "rc5"), (5, 4))
        self.assertEqual(group("icelakex", "br_inst_retired.cond", "br_misp_retired.cond"),
                         (None, None))
        # Linux counts branch-misses with br_mis_pred there, which includes wrong paths.
        self.assertEqual(group("neoverse-n1", "branches", "br_mis_pred_retired"), (5, None))
        found = values(report({"branches": 200}, "--presets", "--model", "amdzen4"), "count")
        self.assertEqual(found["PAPI_BR_INS"], 200)


class Digits(unittest.TestCase):
    def test_an_elapsed_time_that_is_worked_back(self):
        for utilized, seconds in ("0.5", "2.5"), ("0.500", "2.468"), ("0.001", "1000"):
            saved = f"1234.00,msec,task-clock,1234000000,100.00,{utilized},CPUs utilized\n"
            self.assertRegex(text(saved),
                             rf" {utilized} CPUs utilized(.|\n)* {seconds} seconds time")
            self.assertEqual(report(saved).row("count")["elapsed"], round(float(seconds) * 1e9))
            self.assertEqual(report(saved).row("metric")["state"], "scaled")

    def test_the_mean_of_several_runs(self):
        self.assertIn(" 5.483 seconds time",
                      text("  5  cs\n\n  5.483 +- 0.198 seconds time elapsed  ( +-  3.62% )\n"))

    def test_every_share_of_time_comes_back(self):
        for line in "{},,r{:x},123456789,{}.00,,\n", "  {}  r{:x}  ({}.00%)\n":
            saved = "".join(line.format(5, 0x100 + share, share) for share in range(1, 100))
            self.assertEqual([row.split(",")[4] for row in text(saved, "-x,").splitlines()],
                             [f"{share}.00" for share in range(1, 100)])
        for share in 29, 57, 85:
            self.assertIn(f"covers {share}%",
                          text(f"  9  cycles  ({share}.00%)\n  9  instructions\n"))

    def test_text_has_no_times(self):
        first = report("  1,000  cycles  (25.00%)\n")
        row = first.row()
        self.assertEqual([row[field] for field in ("raw", "enabled", "running", "coverage")],
                         [250, None, None, 0.25])
        self.assertEqual(report(first.stdout).rows(), first.rows())


class Cgroups(unittest.TestCase):
    def test_more_come_and_go_than_an_output_may_have_events(self):
        saved = "".join(f"{time}.0,{time},,cs,pod{time}/c0,1,100.00,,\n"
                        for time in range(1, 20001))
        for options in [], ["--sum"]:
            rows = report(saved, *options).rows()
            self.assertEqual([(row["cgroup"], row["value"]) for row in rows],
                             [(f"pod{time}/c0", time) for time in range(1, 20001)])

    def test_each_has_its_own_ratios_and_sums(self):
        saved = "".join(f"CPU{cpu},{value},,{name},{cgroup},9,100.00,,\n"
                        for cgroup, factor in (("b", 2), ("a", 3))
                        for name, value in (("cycles", 10), ("instructions", 10 * factor))
                        for cpu in (0, 1))
        self.assertEqual([line.split(",")[:5] for line in text(saved, "-x,").splitlines()],
                         [line.split(",")[:5] for line in saved.splitlines()])
        self.assertCountEqual(
            [(row["cgroup"], row["value"]) for row in report(saved, "--global").rows()],
            [("a", 20), ("a", 60), ("a", 3), ("b", 20), ("b", 40), ("b", 2)])


if __name__ == "__main__":
    main()
