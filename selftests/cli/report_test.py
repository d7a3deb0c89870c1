# SPDX-License-Identifier: GPL-2.0-only
"""pmutab report: reading saved counts, and summing them anew."""

import json
import random
import re
import unittest

from support import FIXTURES, main, make_sysroot, parse_rows, pmutab, scratch
from support.counts import perf_lines, report, values

CLEAN = (FIXTURES / "saved" / "every-ratio.csv").read_text()


def own(name, raw, enabled=100, running=100, **fields):
    row = {"kind": "count", "name": name, "raw": raw, "enabled": enabled, "running": running}
    return json.dumps({**row, **fields}) + "\n"


def cells(result, kind, *fields):
    return [tuple(row.get(field) for field in fields) for row in result.rows(kind)]


def short_threads(intervals):
    """Each interval has one lasting thread, and one that lasts for two."""
    return "".join(own(name, count, scope=scope, time=interval + 1)
                   for interval in range(intervals)
                   for scope in ("main-1", f"short-{2 + interval // 2}")
                   for name, count in (("instructions", 6), ("cycles", 3)))


class ShortThreads(unittest.TestCase):
    def test_an_interval_shows_only_its_own(self):
        lines = pmutab("report", "--metric-only", "-x,", "-", input=short_threads(9)).stdout
        self.assertEqual([line.split(",")[1:3] for line in lines.splitlines()[1:]],
                         [[scope, "2.00"] for interval in range(9)
                          for scope in ("main-1", f"short-{2 + interval // 2}")])

    def test_the_totals_keep_those_that_have_ended(self):
        for option in "--sum", "--summary":
            totals = {row["scope"]: row["value"] for row in report(short_threads(9), option).rows()
                      if row["name"] == "cycles" and row["time"] is None}
            self.assertEqual(totals, {"main-1": 27, "short-2": 6, "short-3": 6, "short-4": 6,
                                      "short-5": 6, "short-6": 3})


class Sums(unittest.TestCase):
    def test_peaks_do_not_add_up(self):
        text = "".join(own("peak_memory", peak, run=run) + own("cs", peak, run=run)
                       for run, peak in enumerate((5, 9, 7), 1))
        self.assertEqual(values(report(text, "--sum"), "count"), {"peak_memory": 9, "cs": 21})

    def test_an_event_that_some_runs_lack_is_suspect(self):
        for times in ([""], ["1.0,", "2.0,"]):
            text = "".join("# started on Mon\n" +
                           "".join(perf_lines({"cycles": 100, **more}, time) for time in times)
                           for more in ({"instructions": 200}, {"branches": 50}))
            self.assertEqual({row["name"]: row["state"] for row in report(text, "--sum").rows()},
                             {"cycles": "exact", "instructions": "suspect", "branches": "suspect",
                              "insn_per_cycle": "suspect"})

    def test_a_sum_of_means_claims_no_spread(self):
        text = "CPU0,10,,cs,5.00%,9,100.00,,\nCPU1,20,,cs,7.00%,9,100.00,,\n"
        self.assertIn(",cs,7.00%,", pmutab("report", "-x,", "-", input=text).stdout)
        self.assertEqual(pmutab("report", "-x,", "--global", "-", input=text).stdout,
                         "30,,cs,18,100.00,,\n")

    def test_an_interval_may_leave_out_its_zeros(self):
        text = perf_lines({"cs": 1}, "1.0,a-1,") + perf_lines({"cs": 2, "faults": 3}, "2.0,a-1,")
        self.assertEqual(cells(report(text, "--sum"), "count", "value", "state"),
                         [(3, "exact"), (3, "exact")])

    def test_a_whole_and_parts_are_not_printed_as_alike(self):
        text = own("cs", 1, run=1) + own("cs", 2, run=2, scope="cpu0")
        self.assertIn("--global", report(text, "--sum", status=1).stderr)
        self.assertEqual(values(report(text, "--sum", "--global"), "count"), {"cs": 3})


class Counts(unittest.TestCase):
    def test_scaling_keeps_the_raw_count_and_does_not_overflow(self):
        text = own("a", 1000, 300, 100) + own("b", 2**50, 2**41, 2**40) + own("c", 0, 10**6, 0)
        self.assertEqual(cells(report(text), "count", "value", "state", "raw"),
                         [(3000, "scaled", 1000), (2**51, "scaled", 2**50),
                          (None, "not_counted", 0)])

    def test_no_bit_of_a_count_is_lost(self):
        big = 2**63 - 3
        for text in (own("a", big), perf_lines({"a": big}),
                     f'{{"counter-value" : "{big}.000000", "unit" : "", "event" : "a"}}\n'):
            self.assertEqual(cells(report(text), "count", "value"), [(big,)])

    def test_a_ratio_of_a_scaled_count_is_scaled(self):
        result = report(own("instructions", 100) + own("cycles", 100, 100, 25))
        self.assertEqual(cells(result, "metric", "value", "state", "coverage"),
                         [(0.25, "scaled", 0.25)])

    def test_a_ratio_of_a_missing_count_is_undefined(self):
        for missing in (own("cycles", 0, 10**6, 0), "<not supported>,,cycles,0,100.00,,\n"):
            [row] = report(perf_lines({"instructions": 5}) + missing).rows("metric")
            self.assertEqual((row["value"], row["state"]), (None, "undefined"))
            self.assertRegex(row["reason"], "^cycles: .")

    def test_more_misses_than_accesses_is_suspect_and_not_clamped(self):
        [row] = report({"LLC-loads": 300000, "LLC-load-misses": 4000000}).rows("metric")
        self.assertEqual((round(row["value"]), row["state"]), (1333, "suspect"))

    def test_a_short_last_interval_is_divided_by_its_own_length(self):
        text = ("     1.000000000,500.00,msec,task-clock,500000000,100.00,0.500,CPUs utilized\n"
                "     1.012000000,1.60,msec,task-clock,1600000,100.00,0.002,CPUs utilized\n")
        found = [round(row["value"], 2) for row in report(text).rows("metric")]
        self.assertEqual(found, [0.5, 0.13])


class Hybrid(unittest.TestCase):
    PERF = "1000,,cpu_core/cycles/,98000,98.00,,\n500,,cpu_atom/cycles/,2000,2.00,,\n"

    def test_time_on_the_other_kind_of_core_is_not_multiplexing(self):
        for text in (self.PERF,
                     own("cpu_core/cycles/", 980, 100, 98) + own("cpu_atom/cycles/", 10, 100, 2)):
            self.assertEqual(cells(report(text), "count", "name", "value", "state"),
                             [("cycles", 990, "exact")])
            self.assertEqual(values(report(text, "--no-merge"), "count"),
                             {"cpu_core/cycles/": 980, "cpu_atom/cycles/": 10})

    def test_a_pmu_in_brackets_after_the_name(self):
        text = self.PERF.replace("cpu_core/cycles/", "cycles [cpu_core]")
        text = text.replace("cpu_atom/cycles/", "cycles [cpu_atom]")
        self.assertEqual(cells(report(text), "count", "name", "value"), [("cycles", 990)])
        plain = {"task-clock:u": 20, "page-faults:u": 64, "cycles": 900, "instructions": 450}
        pmus = ("software", "software", "cpu", "cpu")
        named = {f"{name} [{pmu}]": value for (name, value), pmu in zip(plain.items(), pmus)}
        self.assertEqual(values(report(named)), values(report(plain)))
        self.assertEqual(values(report(named))["insn_per_cycle"], 0.5)

    def test_percentages_that_perf_rounded_down(self):
        text = "1000,,cpu_core/cycles:u/,99500,99.00,,\n2000,,cpu_atom/cycles:u/,500,0.00,,\n"
        self.assertEqual(cells(report(text), "count", "name", "value", "state"),
                         [("cycles:u", 1005, "exact")])

    def test_real_multiplexing_is_still_scaled(self):
        text = own("cpu_core/cycles/", 480, 100, 48) + own("cpu_atom/cycles/", 10, 100, 2)
        self.assertEqual(cells(report(text), "count", "value", "state"), [(980, "scaled")])

    def test_whole_cpus_just_add_up(self):
        self.assertEqual(values(report(self.PERF, "-a"), "count"), {"cycles": 1500})

    def test_each_pmu_has_its_own_ratio(self):
        result = report({"cpu_core/cycles/": 100, "cpu_atom/cycles/": 100,
                         "cpu_core/instructions/": 300, "cpu_atom/instructions/": 100})
        self.assertEqual(values(result), {"cpu_core/insn_per_cycle/": 3, "insn_per_cycle": 2,
                                          "cpu_atom/insn_per_cycle/": 1})


class Reading(unittest.TestCase):
    def test_perf_output_as_people_save_it(self):
        commas = re.sub(r"(\d)\.(\d)", r"\1,\2", CLEAN.replace(",", ";"))
        expected = report(CLEAN).rows()
        for text in (
            "# started on Mon Jan  5 10:00:00 2026\n\n" + commas.replace("\n", "\n\n"),
            commas.replace(";", ","),
            "\ufeff" + CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            CLEAN.rstrip("\n"),
            "Run 7, with the new allocator\n" + CLEAN + ",,,,,0.5,stalled cycles per insn\n",
            *(CLEAN.replace(",", separator) for separator in ("\t", " ", "|", ":", ", ", "<>")),
            re.sub(r"([^,\n]+)", r'"\1"', CLEAN),
        ):
            self.assertEqual(report(text).rows(), expected, text[:120])

    def test_random_lines_of_every_shape(self):
        chance = random.Random(1)
        for _ in range(40):
            separator, point = chance.choice(",;\t|"), chance.choice(".,")
            time = chance.choice([[], ["     2.500000000"], ["         summary"]])
            scope = chance.choice([[], ["CPU12"], ["S1", "16"], ["S0-D0-C3", "2"], ["N1", "48"],
                                   ["Web Content,x-4242"]])
            name = chance.choice(["cycles:u", "cpu/event=0x3c,cmask=2/k", "mem:0x1000/8:w", "r1a"])
            cgroup = chance.choice([[], ["/"], ["system.slice/a"]])
            spread = chance.choice([[], [f"4{point}98%"]])
            value, unit = chance.choice([("77", ""), ("123456", ""), (f"12{point}34", "Joules")])
            line = separator.join([*time, *scope, value, unit, name, *cgroup, *spread, "5000",
                                   f"50{point}00", f"1{point}234", "K/sec"])
            self.assertEqual(
                cells(report(line), "count", "time", "scope", "value", "unit", "name", "cgroup",
                      "spread", "enabled"),
                [(2.5 if "2.5" in "".join(time) else None,
                  [*scope, "all"][0].replace("CPU", "cpu"), float(value.replace(",", ".")), unit,
                  name, [*cgroup, None][0], 4.98 if spread else None, 10000)], line)

    def test_a_spreadsheets_quotes_and_exponents(self):
        text = '"     1.500000000","CPU0","2.00000E+03","msec","task-clock","7","100.00"\n'
        for saved in (text, text.split(",", 2)[2]):
            self.assertEqual(values(report(saved), "count"), {"task-clock": 2000})
        self.assertEqual(cells(report(text), "count", "time", "scope"), [(1.5, "cpu0")])
        self.assertEqual(values(report("4.000000000E+09,ns,duration_time,4,100.00\n"), "count"),
                         {"duration_time": 4e9})

    def test_a_raw_count_is_not_taken_for_a_value_with_a_unit(self):
        self.assertEqual(values(report(own("task-clock", 1500000, unit="msec")), "count"),
                         {"task-clock": 1.5})
        self.assertIn("Joules", report(own("energy", 5, unit="Joules"), status=1).stderr)

    def test_perf_json_with_decimal_commas(self):
        text = ('{"interval" : 1.000000000, "cpu" : "3", "counter-value" : "250,500000", '
                '"unit" : "msec", "event" : "task-clock", "event-runtime" : 250500000, '
                '"pcnt-running" : 100,00, "metric-value" : -nan, "metric-unit" : ""}\n')
        self.assertEqual(cells(report(text.replace("-nan", "nan")), "metric", "scope", "value"),
                         cells(report(text), "metric", "scope", "value"))
        self.assertEqual(cells(report(text), "metric", "scope", "value"), [("cpu3", 0.2505)])

    def test_a_clock_with_no_unit(self):
        for clock in ("2000000000", "2000.000000"):
            for text in (f"{clock},,task-clock:u,2000000000,100.00,0.500,CPUs utilized\n",
                         json.dumps({"counter-value": clock, "unit": "", "event": "task-clock:u",
                                     "event-runtime": 2000000000, "metric-value": 0.5,
                                     "metric-unit": "CPUs utilized"}) + "\n"):
                result = report(text + perf_lines({"cycles": 6 * 10**9}))
                self.assertEqual(cells(result, "count", "value", "unit", "elapsed")[0],
                                 (2000, "msec", 4 * 10**9), text)
                self.assertEqual(values(result), {"CPUs_utilized": 0.5, "cycles_frequency": 3})

    def test_only_a_clock_gives_the_elapsed_time(self):
        for text in ("5000,,cpu_clk_unhalted.ref_tsc,9,100.00,1.5,tma_info_system_cpus_utilized\n",
                     json.dumps({"counter-value": "5000", "unit": "", "event": "a",
                                 "metric-value": 1.5, "metric-unit": "%  tma_ports_utilized_0"})):
            self.assertEqual(cells(report(text), "count", "elapsed"), [(None,)], text)

    def test_own_rows_come_back_unchanged(self):
        text = CLEAN + own('=a,"b"\nc', 5, 100, 50, note="n") + own("d", 0, 9, 0, cgroup="/x")
        first = report(text)
        as_csv = report(first.stdout, "--format", "csv").stdout
        self.assertEqual(report(first.stdout).rows(), first.rows())
        self.assertEqual(report(as_csv).rows(), first.rows())

    def test_what_stat_saved_comes_back_unchanged(self):
        path = scratch() / "rows"
        pmutab("stat", "--format", "json", "-o", path, "-e", "task-clock,faults,cycles", "true")
        saved = parse_rows(path.read_text())
        again = pmutab("report", "--format", "json", path).rows()
        self.assertEqual([(row["name"], row["state"], row["value"]) for row in again],
                         [(row["name"], row["state"], row["value"]) for row in saved])

    def test_appended_runs_are_kept_apart(self):
        runs = [perf_lines({"cycles": 100, "instructions": count}) for count in (100, 300)]
        for between in ("", "# started on Mon\n"):
            self.assertEqual(cells(report(between.join(runs)), "metric", "run", "value"),
                             [(1, 1), (2, 3)])

    def test_appended_rows_with_other_events_are_kept_apart(self):
        text = (own("cycles", 100, elapsed=10) + own("instructions", 200, elapsed=10) +
                own("cycles", 900, elapsed=70) + own("branches", 5, elapsed=70))
        self.assertEqual(cells(report(text), "metric", "run", "value"), [(1, 2)])
        self.assertEqual(cells(report(text), "count", "run", "elapsed"),
                         [(1, 10), (1, 10), (2, 70), (2, 70)])

    def test_an_event_that_is_counted_twice_is_not_a_second_run(self):
        text = own("a:b", 1, elapsed=10) + own("a:b", 7, elapsed=10)
        self.assertEqual(cells(report(text, "--sum"), "count", "value", "elapsed"),
                         [(1, 10), (7, 10)])

    def test_a_run_that_is_appended_to_repeats_is_not_one_of_their_means(self):
        text = (own("cs", 2, run=1, elapsed=10) + own("cs", 4, run=2, elapsed=30) +
                own("cs", 3, elapsed=20) + own("cs", 50, elapsed=70))
        self.assertEqual(values(report(text, "--sum"), "count"), {"cs": 56})

    def test_a_run_that_is_appended_to_intervals_is_not_their_summary(self):
        first = own("cs", 2, time=1, elapsed=10**9)
        second = own("cs", 4, time=2.5, elapsed=10**9)
        for elapsed, total in (2 * 10**9, 6), (25 * 10**8, 6), (777, 12):
            text = first + second + own("cs", 6, elapsed=elapsed)
            self.assertEqual(values(report(text, "--sum"), "count"), {"cs": total})

    def test_a_workloads_own_output_is_skipped_with_a_warning(self):
        result = report("hello\n" + CLEAN + "12,apples\n")
        self.assertEqual(result.rows(), report(CLEAN).rows())
        self.assertIn(":1: skipped 2 lines", result.stderr)

    def test_bad_input_names_its_cause(self):
        for text, words in (
            ("", "empty"),
            ("name,scope,value,state\ncs,all,1,exact\n", ":1: .*no kind column"),
            ("kind,scope,value,state\ncount,all,1,exact\n", ":1: .*no name column"),
            ("kind,name,scope\ncount,cs,all\n", ":1: .*no value column"),
            ('{"cpu" : "0", {"metric-value" : "1.5"}\n', "--metric-only"),
            (b"PERFILE2h\0\0", "truncated"),
            (CLEAN.encode("utf-16"), "UTF-16"),
            (own("a", 1) + own("b", 1)[:30], ":2: .*cut short"),
            (own("a", 1, state="great"), ":1: the state 'great'"),
            (own("a", -1), "negative"),
            ("1,234;;cycles;5;100,00;;\n", "'1,234' is ambiguous"),
            ("x" * (2 << 20), "longer than"),
        ):
            self.assertRegex(report(text, status=1).stderr, words)

    def test_usage_and_lost_output(self):
        path = scratch() / "counts"
        path.write_text(CLEAN)
        pmutab("report", status=2)
        pmutab("report", "-A", "--per-core", path, status=2)
        pmutab("report", "-o", "/dev/full", path, status=1)
        pmutab("report", "-o", path, path, status=1)
        self.assertEqual(path.read_text(), CLEAN)


class Summing(unittest.TestCase):
    PER_CPU = "".join(own(name, factor * (cpu + 1), scope=f"cpu{cpu}", core=cpu // 2, die=0,
                          socket=cpu // 4, node=0)
                      for cpu in range(8) for name, factor in (("cycles", 1), ("instructions", 2)))

    def cycles(self, text, *options):
        return {row["scope"]: row["value"] for row in report(text, *options).rows("count")
                if row["name"] == "cycles"}

    def test_a_regions_threads_are_not_added_to_their_own_sum(self):
        saved = "kind,name,scope,value,region\n" + "".join(
            f"count,faults,{part},r\n" for part in ("all,30", "a-1,10", "a-2,20"))
        for options in ([], ["--global"]):
            lines = pmutab("report", "-x,", *options, "-", input=saved).stdout.splitlines()
            self.assertEqual([line.split(",")[0] for line in lines], ["30"])

    def test_own_rows_carry_their_topology(self):
        self.assertEqual(self.cycles(self.PER_CPU, "--per-core"),
                         {"S0-D0-C0": 3, "S0-D0-C1": 7, "S1-D0-C2": 11, "S1-D0-C3": 15})
        self.assertEqual(self.cycles(self.PER_CPU, "--per-die"), {"S0-D0": 10, "S1-D0": 26})
        self.assertEqual(self.cycles(self.PER_CPU, "--per-socket"), {"S0": 10, "S1": 26})
        self.assertEqual(self.cycles(self.PER_CPU, "--per-node"), {"N0": 36})
        self.assertEqual(self.cycles(self.PER_CPU, "--global"), {"all": 36})
        self.assertEqual(len(self.cycles(self.PER_CPU, "-A")), 8)

    def test_perfs_cpus_are_placed_by_the_sysroot(self):
        text = perf_lines({"cycles": 5}, "CPU0,") + perf_lines({"cycles": 7}, "CPU9,")
        root = make_sysroot("sys/devices/system/cpu/cpu0/topology/physical_package_id = 0\n"
                            "sys/devices/system/cpu/cpu9/topology/physical_package_id = 1\n")
        self.assertEqual(self.cycles(text, "--per-socket", "--sysroot", root), {"S0": 5, "S1": 7})
        self.assertIn("--sysroot", report(text, "--per-socket", status=1).stderr)

    def test_counts_cannot_be_split_finer(self):
        self.assertIn("'S0'", report(perf_lines({"cs": 5}, "S0,2,"), "-A", status=1).stderr)

    def test_a_ratio_of_sums_is_not_a_mean_of_ratios(self):
        text = (perf_lines({"task-clock": 1000, "cycles": 100, "instructions": 100}, "1.0,") +
                perf_lines({"task-clock": 1000, "cycles": 300, "instructions": 900}, "4.0,"))
        summary = perf_lines({"task-clock": 2000, "cycles": 400, "instructions": 1000}, "summary,")
        for saved in (text, text + summary):
            found = values(report(saved, "--sum"))
            self.assertEqual((found["insn_per_cycle"], found["CPUs_utilized"]), (2.5, 0.5))
            self.assertEqual([(row["time"], row["value"]) for row in
                              report(saved, "--summary").rows("count") if row["name"] == "cycles"],
                             [(1, 100), (4, 300), (None, 400)])

    def test_an_event_may_first_come_in_a_later_interval(self):
        text = (perf_lines({"cycles": 1}, "1.0,a-1,") +
                perf_lines({"cycles": 2, "instructions": 8}, "2.0,b-2,"))
        self.assertEqual(cells(report(text), "metric", "time", "scope", "value"), [(2, "b-2", 4)])


if __name__ == "__main__":
    main()
