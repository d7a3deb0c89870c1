# SPDX-License-Identifier: GPL-2.0-only
"""The forms of saved output that report and compare read. The counts here are made up."""

import csv
import io
import itertools
import json
import random
import struct
import unittest

from support import main, pmutab, scratch
from support.counts import perf_lines, report

TITLE = "\n Performance counter stats for './a.out':\n\n"
FOOTER = "\n       2.000000000 seconds time elapsed\n\n       0.900000000 seconds user\n" \
         "       0.100000000 seconds sys\n\n"
COUNTS = """\
          1,000.00 msec task-clock                #    0.500 CPUs utilized
             4,200      page-faults               #    4.200 K/sec
     3,000,000,000      cycles                    #    3.000 GHz                      (83.33%)
       600,000,000      stalled-cycles-frontend   #   20.00% frontend cycles idle     (66.67%)
   <not supported>      stalled-cycles-backend
     6,000,000,000      instructions              #    2.00  insn per cycle
                                                  #    0.10  stalled cycles per insn  (85.00%)
     <not counted>      branches                                                      (0.00%)
"""
TEXT = TITLE + COUNTS + FOOTER
EXPECTED = [("task-clock", 1000, "exact"), ("page-faults", 4200, "exact"),
            ("cycles", 3 * 10**9, "scaled"), ("stalled-cycles-frontend", 6 * 10**8, "scaled"),
            ("stalled-cycles-backend", None, "unsupported"), ("instructions", 6 * 10**9, "scaled"),
            ("branches", None, "not_counted")]
# The mark between groups of digits, the decimal mark, and the size of the groups after the last.
LOCALES = [("", ".", 3), (",", ".", 3), (".", ",", 3), (" ", ",", 3), ("\u202f", ",", 3),
           ("\u00a0", ",", 3), ("'", ".", 3), ("\u2019", ".", 3), (",", ".", 2), ("", ",", 3)]


def spell(number, locale, decimals=0):
    whole, _, fraction = f"{number:.{decimals}f}".partition(".")
    groups, size = [], 3
    while whole:
        whole, groups, size = whole[:-size], [whole[-size:], *groups], locale[2]
    return locale[0].join(groups) + (locale[1] + fraction if decimals else "")


def counts(text, *fields, options=()):
    return [tuple(row.get(field) for field in fields or ("name", "value", "state"))
            for row in report(text, *options).rows("count")]


class Text(unittest.TestCase):
    def test_the_default_layout(self):
        result = report(TEXT)
        self.assertEqual(counts(TEXT), EXPECTED)
        self.assertEqual(result.stderr, "")
        self.assertEqual(result.row("count", name="cycles")["elapsed"], 2 * 10**9)
        self.assertEqual(result.row("metric", name="insn_per_cycle")["coverage"], 0.8333)

    def test_as_people_paste_it(self):
        def each(change):
            return "".join(change(line) + "\n" for line in TEXT.splitlines())

        for text in (COUNTS, COUNTS + FOOTER, TITLE + COUNTS, TEXT.replace("\n", "\r\n"),
                     "$ perf stat ./a.out\n12 files.txt\n3 of 4 done" + TEXT + "$ ls\n5 a.out\n",
                     "```\n" + TEXT + "```\n", "\ufeff" + COUNTS, TEXT.replace("\n", "\n\n"),
                     each(lambda line: "> > " + line), each(lambda line: "# " + line),
                     each(lambda line: " * " + line), each(lambda line: " ".join(line.split())),
                     each(lambda line: "2026-03-01T10:00:01.1234567Z " + line),
                     each(lambda line: "[2026-03-01T10:00:01.123Z] " + line),
                     TEXT.replace("  ", "\u00a0 "), TEXT.replace("        ", "\t"),
                     TEXT.replace("20.00%", "\033[31m20.00%\033[m"),
                     TEXT.replace("cycles per insn", "cycles\nper insn"), TEXT.replace("#", ""),
                     TEXT.replace("(83.33%)", "\n(83.33%)")):
            self.assertEqual(counts(text), EXPECTED, text)

    def test_older_versions(self):
        for clock in ("task-clock (msec)", "task-clock", "task-clock-msecs"):
            text = (f"{TITLE}   1000.250000 {clock}   #  0.500 CPUs utilized\n"
                    "  3,000 cycles   #  0.000 GHz   ( +-  1.50% ) [83.33%]\n"
                    "  6000  instructions   #  2.000 IPC    (scaled from 50.00%)\n"
                    "  77 raw 0x1a8\n")
            self.assertEqual(counts(text, "name", "value", "unit", "state", "spread"),
                             [("task-clock", 1000.25, "msec", "exact", None),
                              ("cycles", 3000, "", "scaled", 1.5),
                              ("instructions", 6000, "", "scaled", None),
                              ("raw 0x1a8", 77, "", "exact", None)])

    def test_a_clock_in_nanoseconds(self):
        self.assertEqual(counts("  1,500,000   cpu-clock   #  16.0 CPUs  CPUs_utilized\n",
                                "value", "unit"), [(1.5, "msec")])

    def test_random_outputs_of_every_shape(self):
        chance = random.Random(7)
        for _ in range(150):
            locale = chance.choice(LOCALES)
            time = chance.choice([None, 2.5])
            start, scope = chance.choice([
                ("", "all"), ("CPU12   ", "cpu12"), ("S1   16 ", "S1"), ("N1  128 ", "N1"),
                ("S0-D0-C3   2 ", "S0-D0-C3"), ("  Web Content-4242  ", "Web Content-4242"),
                ("  7z-1-77 ", "7z-1-77"), ("  #hash-5 ", "#hash-5")])
            cgroup = chance.choice([None, "/", "system.slice/a", "web"])
            text, expected = chance.choice(["", TITLE]) if time is None else "", []
            for name in ("cycles:u", "cpu/event=0x3c,cmask=2/k", "r1a", "power/energy-pkg/"):
                unit, decimals = ("Joules", 2) if "energy" in name else ("", 0)
                value = round(chance.random() * 10**chance.randrange(14), decimals)
                spread, share = chance.choice([None, 4.98]), chance.choice([None, 50.25])
                text += (f"{'' if time is None else f'{time:16.9f} '}{start}"
                         f"{spell(value, locale, decimals):>18} {unit:6} {name:32} {cgroup or ''}" +
                         chance.choice(["", f" # {spell(1.234, locale, 3)} M/sec"]) +
                         (f"  ( +-  {spell(spread, locale, 2)}% )" if spread else "") +
                         (f"  ({spell(share, locale, 2)}%)" if share else "") + "\n")
                expected.append((time, scope, name, value, unit, cgroup, spread,
                                 "scaled" if share else "exact"))
            self.assertEqual(counts(text, "time", "scope", "name", "value", "unit", "cgroup",
                                    "spread", "state"), expected, text)

    def test_another_line_shows_what_a_mark_means(self):
        for line, ratio, value in (("1,234 msec task-clock", "0.5", 1234),
                                   ("1,234 msec task-clock", "0,5", 1.234),
                                   ("1.234      page-faults", "0,5", 1234)):
            self.assertEqual(counts(f"{line}\n  5  cs  # {ratio} K/sec\n", "value")[0], (value,))
        for text in ("1,234 msec task-clock\n", "1.234  cycles\n1,234,567  instructions\n"):
            self.assertRegex(report(text, status=1).stderr, ":1: the count '1.234' is ambiguous")

    def test_intervals_and_their_summary(self):
        text = ("#           time             counts unit events\n"
                "     1.000000000                100      cs\n7 things.done\n"
                "     2.000000000                300      cs\n" +
                TITLE + "               400      cs\n" + FOOTER)
        self.assertEqual(counts(text, "time", "value"), [(1, 100), (2, 300), (None, 400)])
        self.assertEqual(counts(text, "value", options=["--sum"]), [(400,)])

    def test_an_excerpt_from_the_middle_of_a_run(self):
        def rates(line, *times, options=()):
            text = "".join(line.format(time) for time in times)
            rows = report(text, "--metric", "rate=cs/duration_time", *options).rows("metric")
            return [(round(row["value"]), row["state"]) for row in rows if row["name"] == "rate"]

        for line in "{:.9f}  800  cs\n", "{:.9f},800,,cs,1000,100.00\n":
            self.assertEqual(rates(line, 120, 122, 124),
                             [(400, "scaled"), (400, "exact"), (400, "exact")])
            self.assertEqual(rates(line, 120, 122, 124, options=["--sum"]), [(400, "scaled")])
            self.assertEqual(rates(line, 2, 4, 6), [(400, "exact")] * 3)
            # The command ended soon after the first interval.
            self.assertEqual(rates(line, 2, 2.1), [(400, "exact"), (8000, "exact")])
        line = "{0:.9f}  800  cs\n{0:.9f}  8000.00 msec cpu-clock  # 4.000 CPUs utilized\n"
        self.assertEqual(rates(line, 120), [(400, "scaled")])
        self.assertEqual(rates(line, 2), [(400, "exact")])

    def test_shares_with_a_modifier_or_a_remark(self):
        table = "   retiring:k   bad speculation:k\nS0-C0   2   70.0%   30.0%\n"
        lines = "  TopdownL1  #  70.0 %  tma_retiring\n  #  30.0 %  tma_bad_speculation  <== here\n"
        for text in table, lines:
            rows = report(TITLE + text).rows("metric")
            self.assertEqual([(row["name"], row["value"]) for row in rows],
                             [("tma_retiring", 70), ("tma_bad_speculation", 30)])

    def test_appended_outputs_are_runs(self):
        for text in (TEXT * 2, (COUNTS + FOOTER) * 2):
            self.assertEqual(counts(text, "run"), [(1,)] * 7 + [(2,)] * 7)

    def test_a_hybrid_cpu(self):
        text = ("  1,000  cpu_core/cycles/   (98.00%)\n    500  cpu_atom/cycles/   (2.00%)\n")
        self.assertEqual(counts(TITLE + text), [("cycles", 990, "exact")])

    def test_the_share_of_a_hidden_event_is_not_the_counts(self):
        for heading in ("     TopdownL1     #", " #"):
            text = ("     1,000      branch-misses      #  1.00% of all branches\n"
                    f"{heading}  30.0 %  tma_backend_bound\n"
                    "                               #  70.0 %  tma_retiring   (50.00%)\n")
            self.assertEqual(counts(text), [("branch-misses", 1000, "exact")])

    def test_a_line_that_is_cut_in_its_share(self):
        self.assertEqual(counts("  1,000  cycles  #  3.0 GHz   (8", "state"), [("suspect",)])

    def test_our_own_text_keeps_its_states(self):
        saved = "".join(json.dumps({"kind": "count", "name": name, "value": 5, **more}) + "\n"
                        for name, more in (("cs", {"state": "suspect", "reason": "why"}),
                                           ("faults", {"note": "so"})))
        text = pmutab("report", "-", input=saved).stdout
        self.assertEqual(counts(text, "state", "reason", "note"),
                         [("suspect", "why", None), ("exact", None, "so")])

    def test_compare_reads_appended_runs(self):
        paths = [scratch() / name for name in "ab"]
        for path, factor in zip(paths, (1, 2)):
            path.write_text("".join(f"{TITLE}  {factor * (1000 + run):,}  cycles\n\n"
                                    f"  {factor}.00{run}000000 seconds time elapsed\n"
                                    for run in range(6)))
        rows = pmutab("compare", "--format", "json", "--files", *paths).rows()
        self.assertEqual([(row["name"], round(row["ratio"], 2), row["runs"]) for row in rows],
                         [("duration_time", 2, 6), ("cycles", 2, 6)])


class Csv(unittest.TestCase):
    def test_old_perf(self):
        for line, expected in (
                ("1.354075473,0,cpu-migrations",
                 (1.354075473, "all", "cpu-migrations", 0, "exact")),
                ("1,354075473;7;cs", (1.354075473, "all", "cs", 7, "exact")),
                ('"1,234,567",cycles', (None, "all", "cycles", 1234567, "scaled")),
                ("12\tcycles", (None, "all", "cycles", 12, "scaled")),
                ("12,page-faults", (None, "all", "page-faults", 12, "exact")),
                ("CPU1;1,500000;task-clock", (None, "cpu1", "task-clock", 1.5, "exact")),
                ("S0,4,77,,cycles,0.50%", (None, "S0", "cycles", 77, "scaled")),
                ("9,,cpu/event=1,umask=2/", (None, "all", "cpu/event=1,umask=2/", 9, "scaled")),
                ("<not supported>,cycles", (None, "all", "cycles", None, "unsupported"))):
            self.assertEqual(counts(line + "\n", "time", "scope", "name", "value", "state"),
                             [expected], line)

    def test_a_workloads_line_is_not_an_old_perfs(self):
        self.assertEqual(counts("12,a.txt\n" + perf_lines({"cs": 5})), [("cs", 5, "exact")])

    def test_rows_that_hold_only_a_metric_are_no_cause_for_a_warning(self):
        only = ",,,,,2.0,%  tma_backend_bound\n"
        for text in (only + perf_lines({"cs": 5}), perf_lines({"cs": 5}) + only,
                     ",1000,100.00,,,,TopdownL1\n" + only + perf_lines({"cs": 5})):
            self.assertEqual(report(text).stderr, "")

    def test_no_cut_gives_a_wrong_count(self):
        perf = "123456,,cs,1000,100.00,,\n654321,,cycles,1000,100.00,,\n"
        own = report(perf, "--format", "csv").stdout
        for text in (perf, own, report(perf).stdout):
            whole = counts(text)
            for end in range(text.rindex("\n", 0, -1), len(text))[:90]:
                result = report(text[:end], status=None)
                found = [(row["name"], row["value"], row["state"]) for row in result.rows("count")]
                self.assertEqual(found, whole[:len(found)], text[:end])

    def test_a_thread_whose_name_starts_like_something_else(self):
        for name in "#hash-12", "{a}-12", "sep=-12":
            text = perf_lines({"cs": 1}, f"{name},") + perf_lines({"cs": 2}, f"{name}3,")
            self.assertEqual(counts("# 7,,cs,1,100.00,,\n" + text, "scope", "value"),
                             [(name, 1), (name + "3", 2)])

    def test_our_rows_after_a_spreadsheet_has_sorted_them(self):
        def row(name, value, **more):
            return json.dumps({"kind": "count", "name": name, "value": value, **more}) + "\n"

        for more in (lambda i: {"time": i, "elapsed": 10**9}, lambda i: {"run": i, "elapsed": i},
                     lambda i: {"region": f"r{i}", "calls": 1, "elapsed": 7}):
            saved = "".join(row(name, i * factor, **more(i)) for i in (1, 2, 3)
                            for name, factor in (("cycles", 10), ("instructions", 7)))
            text = report(saved, "--format", "csv").stdout
            header, *lines = csv.reader(io.StringIO(text))
            for column in "name", "value", "time":
                for reverse in False, True:
                    out = io.StringIO()
                    csv.writer(out).writerows([header, *sorted(
                        lines, key=lambda line: line[header.index(column)], reverse=reverse)])
                    for options in [], ["--sum"]:
                        self.assertCountEqual(report(out.getvalue(), *options).rows(),
                                              report(text, *options).rows())


class TornLines(unittest.TestCase):
    """perf writes an interval's line in these pieces, and the workload may write between them."""

    TEXT = ("{time:16.9f} ", "CPU{cpu}   ", "  {count} ", "     ", "page-faults   ",
            "#    1.000 K/sec   (50.00%)\n")
    CSV = ("{time:16.9f},", "CPU{cpu},", "{count},", ",", "page-faults", ",1000,50.00,,\n")
    FIELDS = ("time", "scope", "name", "value", "state")

    def test_neither_half_is_a_count(self):
        for form in self.TEXT, self.CSV:
            lines = [[piece.format(time=time, cpu=cpu, count=10 * time + cpu) for piece in form]
                     for time in (1, 2) for cpu in (0, 1)]
            whole = ["".join(line) for line in lines]
            for nr, cut in itertools.product(range(len(lines)), range(1, len(form))):
                torn = "".join([*lines[nr][:cut], "2+0 records in\n", *lines[nr][cut:]])
                with self.subTest(torn):
                    text = "".join([*whole[:nr], torn, *whole[nr + 1:]])
                    self.assertEqual(counts(text, *self.FIELDS),
                                     counts("".join(whole[:nr] + whole[nr + 1:]), *self.FIELDS))
                    self.assertIn(f":{nr + 1}: skipped ", report(text).stderr)

    def test_a_log_with_times_costs_no_count(self):
        self.assertEqual(counts("     1.000000000 starting up\n" + TEXT), EXPECTED)
        self.assertEqual(counts("1700000000.123456789 starting up\n" + perf_lines({"cs": 5})),
                         [("cs", 5, "exact")])


class Json(unittest.TestCase):
    def test_perf_escapes_nothing(self):
        for name in 'a"b-12', 'c:\\x-12', '"-12':
            text = (f'{{"thread" : "{name}", "counter-value" : "5.000000", "unit" : "", '
                    '"event" : "cs", "pcnt-running" : 100.00, "metric-unit" : "/sec"}\n')
            self.assertEqual(counts(text, "scope", "value"), [(name, 5)])

    def test_random_names_come_through_any_escaping(self):
        chance = random.Random(3)
        names = ["x" + "".join(chance.choices('a"\\/\n\t{},:é€\U0001f600\x01', k=8)) + str(i)
                 for i in range(100)]
        for ascii_only in False, True:
            text = "".join(json.dumps({"kind": "count", "scope": name, "name": "cs", "value": 1,
                                       "more": ["]", 1]}, ensure_ascii=ascii_only) + "\n"
                           for name in names)
            self.assertEqual(counts(text, "scope"), [(name,) for name in names])

    def test_a_row_after_an_unfinished_line(self):
        for form in "json", "csv":
            text = report({"cs": 5}, "--format", form).stdout
            for unfinished in "50% done", '{"a": ':
                self.assertEqual(counts(unfinished + text), [("cs", 5, "exact")])


def recording(rounds, order="<", aggregation=1):
    """A pipe from `perf stat record`. Each round is its type, its time and its readings."""
    def record(kind, layout, *fields):
        body = struct.pack(order + layout, *fields)
        return struct.pack(order + "IHH", kind, 0, 8 + len(body)) + body

    data = struct.pack(order + "QQ", 0x32454c4946524550, 16)
    for number, name in enumerate((b"task-clock", b"cycles", b"branches"), 1):
        data += record(64, "II56xQ", 0, 64, number) + record(78, "QQ16s", 2, number, name)
    data += record(78, "QQ8s", 0, 1, b"msec") + record(78, "QQd", 1, 1, 1e-6)
    data += record(75, "QQQ", 1, 0, aggregation)
    for kind, time, readings in rounds:
        data += b"".join(record(76, "QiIQQQ", event, cpu, 0, *reading)
                         for event, cpu, *reading in readings) + record(77, "QQ", kind, time)
    return data


class Recording(unittest.TestCase):
    RUN = [(1, 10**9, [(1, 0, 2500000, 9, 9), (2, 0, 100, 100, 25), (2, 1, 50, 100, 100)])]

    def test_counts_in_either_byte_order(self):
        for order in "<>":
            self.assertEqual(counts(recording(self.RUN, order), "name", "value", "state", "raw"),
                             [("task-clock", 2.5, "exact", 2500000), ("cycles", 450, "scaled", 150),
                              ("branches", None, "unsupported", None)])

    def test_cpus_that_perf_summed_can_be_had_apart(self):
        for saved, options in ((recording(self.RUN), ["-A"]),
                               (recording(self.RUN, aggregation=0), [])):
            self.assertEqual([row[1:] for row in counts(saved, "name", "scope", "value",
                                                        options=options) if row[0] == "cycles"],
                             [("cpu0", 400), ("cpu1", 50)])

    def test_readings_are_totals_since_the_start(self):
        saved = recording([(0, 10**9, [(2, -1, 100, 10, 10)]),
                           (0, 3 * 10**9, [(2, -1, 130, 20, 20)]),
                           (1, 3 * 10**9, [(2, -1, 131, 21, 21)])])
        self.assertEqual([row[1:] for row in counts(saved, "name", "time", "value", "elapsed")
                          if row[0] == "cycles"], [(1, 100, 10**9), (3, 30, 2 * 10**9)])

    def test_no_cut_gives_a_count(self):
        whole = recording(self.RUN)
        for end in range(8, len(whole), 23):
            self.assertEqual(report(whole[:end], status=1).rows(), [])

    def test_a_pipe_is_titled_as_perf_titles_it(self):
        self.assertIn("Performance counter stats for 'pipe':",
                      pmutab("stat", "report", "-i", "-", input=recording(self.RUN)).stdout)


class KeepsWhatWasSaved(unittest.TestCase):
    def test_a_command_that_fails_to_start(self):
        path = scratch() / "earlier"
        for form in "text", "csv", "json":
            for command, rest in (("stat", ["./nosuch"]), ("stat", ["--pre", "false", "true"]),
                                  ("stat record", ["./nosuch"]), ("stat", ["-e", "nosuch", "true"]),
                                  ("stat", ["-p", "4194303"]), ("report", ["./nosuch"]),
                                  ("report", ["/dev/null"]), ("compare", ["./nosuch", "true"]),
                                  ("list", ["--model", "nosuch"]), ("import", ["./nosuch"]),
                                  ("predict", ["./nosuch"]), ("c2c report", ["-i", "./nosuch"]),
                                  ("profile", ["./nosuch"]), ("explain", ["./nosuch"]),
                                  ("doctor", ["--sysroot", "./nosuch"])):
                path.write_text("earlier results\n")
                done = pmutab(*command.split(), "--format", form, "-o", path, *rest, status=None)
                self.assertNotEqual(done.status, 0, done)
                self.assertEqual(path.read_text(), "earlier results\n", done)

    def test_a_recording_of_samples(self):
        path = scratch() / "earlier"
        for command in ["c2c", "record", "-o"], ["profile", "--save"]:
            path.write_text("earlier results\n")
            self.assertNotEqual(pmutab(*command, path, "./nosuch", status=None).status, 0)
            self.assertEqual(path.read_text(), "earlier results\n")

    def test_a_command_that_succeeds_leaves_none_of_it(self):
        path = scratch() / "earlier"
        for options, rows in ([], 1), (["--metric-only"], 0):
            path.write_text("earlier results\n" * 1000)
            report({"cs": 5}, "-o", path, *options)
            self.assertEqual(len(path.read_text().splitlines()), rows)


if __name__ == "__main__":
    main()
