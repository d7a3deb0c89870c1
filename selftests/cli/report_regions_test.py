# SPDX-License-Identifier: GPL-2.0-only
"""How report merges the saved regions of ranks, processes and threads."""

import json
import re
import unittest

from support import main, parse_rows, pmutab, scratch


def saved(rank, region, instructions, cycles, elapsed, scope="all"):
    """A rank's rows. It did not count the events whose value is None."""
    return "".join(json.dumps({
        "kind": "count", "name": name, "scope": scope, "time": None, "value": value, "unit": "",
        "state": "exact", "reason": None, "raw": value, "enabled": elapsed, "running": elapsed,
        "elapsed": elapsed, "region": region, "calls": 2, "rank": rank, "host": "h", "pid": 1,
    }) + "\n" for name, value in (("instructions", instructions), ("cycles", cycles)) if value)


class Report(unittest.TestCase):
    RANKS = [saved(0, "solve", 100, 100, 10**9) + saved(0, "write", 5, 5, 1000),
             saved(1, "solve", 600, 200, 4 * 10**9) + saved(1, "solve", 1, 1, 1, scope="t-7"),
             saved(2, "solve", 200, 100, 10**9)]

    def report(self, texts, *options, format="json"):
        folder = scratch()
        for number, text in enumerate(texts):
            (folder / str(number)).write_text(text)
        return pmutab("report", "--format", format, *options, *sorted(folder.iterdir()))

    def test_ranks_are_merged_from_one_file_or_many(self):
        keys = "value", "minimum", "mean", "maximum", "ranks", "calls", "slowest_rank"
        for texts in self.RANKS, ["".join(self.RANKS)]:
            done = self.report(texts)
            for kind, name, expected in (("count", "instructions", [900, 100, 300, 600]),
                                         ("metric", "insn_per_cycle", [2.25, 1, 2, 3]),
                                         ("region", "elapsed", [6, 1, 2, 4])):
                row = done.row(kind, name=name, region="solve")
                self.assertEqual([row[key] for key in keys], expected + [3, 6, 1])
            row = done.row("count", name="cycles", region="write")
            self.assertEqual([row[key] for key in keys], [5, 5, 5, 5, 1, 2, 0])

    def test_rates_are_by_wall_time(self):
        def wall(*times, hosts="hhh", calls=1):
            """Each process has a start, an end and the time that it spent in the region."""
            texts = [json.dumps({**json.loads(saved(None, "a", 100, None, busy)), "pid": start,
                                 "start": start, "end": end, "host": host, "calls": calls})
                     for (start, end, busy), host in zip(times, hosts)]
            row = self.report(texts).row("count")
            return row["elapsed"], "assumes" in row.get("note", "")

        self.assertEqual(wall((100, 200, 100), (150, 300, 150), (160, 170, 10)), (200, False))
        self.assertEqual(wall((100, 200, 50), (300, 400, 20), calls=2), (70, False))
        self.assertEqual(wall((100, 900, 400), (101, 900, 420), calls=9), (420, True))
        self.assertEqual(wall((100, 200, 100), (5000, 5150, 150), hosts="ab"), (150, True))

    def test_its_own_csv_is_read_again_without_a_warning(self):
        again = self.report([self.report(self.RANKS, format="csv").stdout])
        self.assertEqual(again.stderr, "")
        self.assertEqual(again.row("count", name="instructions", region="solve")["value"], 900)

    def test_values_that_rest_on_an_assumed_overlap_are_not_exact(self):
        def states(*texts):
            done = self.report(texts, "--metric", "x=instructions/duration_time")
            names = "instructions", "insn_per_cycle", "x"
            return done.stdout, [done.row(name=name)["state"] for name in names]

        def process(start, end, busy):
            return "".join(
                json.dumps({**row, "pid": start, "start": start, "end": end, "threads": 1}) + "\n"
                for row in parse_rows(saved(None, "a", 100, 50, busy)))

        self.assertEqual(states(process(100, 200, 100), process(150, 300, 150))[1], ["exact"] * 3)
        merged, first = states(process(100, 900, 400), process(101, 900, 420))
        self.assertEqual(first, ["exact", "exact", "scaled"])
        self.assertEqual(states(merged)[1], first)

    def test_the_table_shows_the_same(self):
        table = self.report(self.RANKS, format="text").stdout
        self.assertRegex(table, r"solve +6 +3 +1 +elapsed +6000.000 +1000.000 +2000.000 +4000.000")
        self.assertRegex(table, r"instructions +900 +100 +300 +600 +exact")

    def test_new_metrics_apply_to_each_rank(self):
        row = self.report(self.RANKS, "--metric", "x=instructions-cycles").row(
            "metric", name="x", region="solve")
        self.assertEqual((row["value"], row["minimum"], row["maximum"]), (500, 0, 400))

    def test_an_event_that_a_rank_lacks_is_suspect(self):
        done = self.report([saved(0, "a", 100, 100, 10), saved(1, "a", 100, None, 10)])
        self.assertEqual([row["state"] for row in done.rows() if "state" in row],
                         ["exact", "suspect", "suspect"])

    def test_a_rank_that_comes_twice_is_pointed_out(self):
        done = self.report(self.RANKS + self.RANKS[:1], format="text")
        self.assertIn("a rank occurs twice", done.stdout + done.stderr)

    def test_perfs_layouts_keep_the_regions_names_and_can_be_read_again(self):
        for style, line_end in ("-x,", "\n"), ("-x;", ";;\r\n"), ("-j", "\n"):
            lines = self.report(self.RANKS, style, format="text").stdout
            again = self.report([lines.replace("\n", line_end)]).rows("metric")
            self.assertEqual([(row["region"], row["value"]) for row in again],
                             [("solve", 2.25), ("write", 1)])

    def test_whole_numbers_may_have_a_point(self):
        texts = [re.sub(r'("rank": \d+|"pid": \d+)', r'\1.0', text) for text in self.RANKS]
        self.assertEqual(self.report(texts).rows(), self.report(self.RANKS).rows())

    def test_rows_of_threads_alone_are_not_passed_over_in_silence(self):
        done = pmutab("report", "-", input=saved(0, "a", 1, 1, 1, scope="t-7"), status=1)
        self.assertIn("--per-thread", done.stderr)

    def test_sorted_rows_give_the_same(self):
        lines = sorted("".join(self.RANKS).splitlines(True))
        self.assertCountEqual(self.report(["".join(lines)]).rows(), self.report(self.RANKS).rows())

    def test_threads_can_be_kept_apart(self):
        done = self.report(self.RANKS, "--per-thread")
        self.assertEqual(done.row("count", name="cycles", scope="t-7")["rank"], 1)
        self.assertEqual(done.row("count", name="cycles", scope="all", rank=1)["value"], 200)


if __name__ == "__main__":
    main()
