# SPDX-License-Identifier: GPL-2.0-only
"""The pages of --html, as headless Chromium draws them and as a keyboard works them."""

import json
import os
import unittest
from pathlib import Path

from support import BUILD, compile_c, main, pmutab, run, scratch
from support.browser import Browser
from support.perfdata import planted

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
HOSTILE = "</script><img src=x onerror=alert(1)><!--"
needs_perf = unittest.skipIf(PARANOID > 2 and os.geteuid(), "perf_event_open() is forbidden")


def count(name, value, scope="all", time=None, state="exact", reason=None, kind="count", unit=""):
    return {"kind": kind, "name": name, "scope": scope, "time": time, "value": value, "unit": unit,
            "state": state, "reason": reason}


class Pages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.page = scratch() / "page.html"

    def tearDown(self):
        self.assertEqual(self.browser.problems, [])

    def show(self, command, *arguments, **options):
        done = pmutab(*command.split(), "--html", self.page, *arguments, **options)
        self.browser.open(self.page)
        return done

    def show_rows(self, rows, scheme="light"):
        run(BUILD / "libexec/pmutab/pmutab-html", self.page,
            input="".join(json.dumps(row) + "\n" for row in rows))
        self.browser.open(self.page, scheme)

    def text(self, selector):
        return " ".join(self.browser.texts(selector))

    def cells(self, section):
        return self.browser.evaluate(f"[...document.querySelectorAll('#{section} tbody tr')]"
                                     ".map(row => [...row.cells].map(cell => cell.textContent))")

    def current_width(self):
        return self.browser.evaluate("parseFloat(document.querySelector('.current').style.width)")

    @needs_perf
    def test_profile_has_a_flame_graph_and_source(self):
        done = self.show("profile", "-g", "--format", "json", compile_c("profile/shares.c"), "200")
        heavy = done.row("function", function="heavy")
        self.assertAlmostEqual(float(self.cells("functions")[0][0][:-1]), heavy["share"],
                               delta=0.06)
        self.assertIn("SQUARE(x, turns); /* MIX */", self.text("#source"))

        self.browser.tab_to("#flame input")
        self.browser.press(*"heavy")
        self.assertAlmostEqual(float(self.text("#matched").split("%")[0]), heavy["total"],
                               delta=0.06)
        self.browser.tab_to(".flame")
        for _ in range(10):
            if self.text(".current") != "heavy":
                self.browser.press("ArrowDown")
        self.assertRegex(self.text("#flame .readout"), r"heavy in .*from .*\(scaled: estimated")
        self.assertAlmostEqual(self.current_width(), heavy["total"], delta=0.1)
        self.browser.press("Enter")
        self.assertEqual(self.current_width(), 100)
        self.assertNotIn("light", self.browser.texts(".flame div"))
        self.browser.press("Escape")
        self.assertIn("light", self.browser.texts(".flame div"))

    @needs_perf
    def test_explain_has_its_findings(self):
        done = self.show("explain", "--format", "json", compile_c("profile/planted.c"), "copying")
        self.assertIn(done.rows("finding")[0]["advice"], self.text(".card"))
        self.assertIn("copy_frames", self.browser.texts(".flame div"))
        self.show("explain", "true")
        self.assertRegex(self.text("#findings"), "too short|Waiting")

    @needs_perf
    def test_stat_has_intervals_and_its_usual_output(self):
        done = self.show("stat", "-I", "50", "-e", "page-faults", "--format", "json", "sleep", ".3")
        self.assertIn("page-faults", self.browser.texts("#intervals h3"))
        self.browser.tab_to("#intervals svg")
        self.browser.press("Home")
        first = self.text("#intervals .readout")
        self.browser.press("End")
        self.assertNotEqual(self.text("#intervals .readout"), first)
        self.assertGreater(len(done.rows("count")), 1)

    @needs_perf
    def test_stat_has_its_regions(self):
        program = compile_c('#include <pmutab/region.h>\nint main(void) '
                            '{ pmutab_region_begin("solve"); pmutab_region_end("solve"); }\n',
                            libpmutab=True)
        self.show("stat", "--regions", "-e", "page-faults", program)
        self.assertIn("solve", [row[0] for row in self.cells("counts")])

    @needs_perf
    def test_a_failure_keeps_the_old_page(self):
        self.page.write_text("old")
        for command in "stat", "profile", "explain":
            pmutab(command, "--html", self.page, "/no/such/program", status=127)
        pmutab("report", "--html", self.page, "/no/such/file", status=1)
        self.assertEqual(self.page.read_text(), "old")

    def test_report_has_the_topdown_tree(self):
        saved = scratch() / "counts.csv"
        saved.write_text("".join(f"{value},,{name},1000,100.00,,\n" for name, value in {
            "slots": 1000, "topdown-retiring": 200, "topdown-bad-spec": 100,
            "topdown-fe-bound": 100, "topdown-be-bound": 600, "topdown-heavy-ops": 10,
            "topdown-br-mispredict": 90, "topdown-fetch-lat": 50,
            "topdown-mem-bound": 450}.items()))
        self.show("report", "--model", "sapphirerapids", "--topdown", saved)
        self.assertRegex(self.browser.texts(".tree > details")[-1],
                         "^60.0% Backend Bound.*45.0% Memory Bound.*15.0% Core Bound")

    @needs_perf
    def test_compare_draws_its_ratios(self):
        done = self.show("compare", "-r", "6", "-e", "page-faults", "--format", "json", "true", ":")
        labels = self.browser.texts("#comparison .ratio text")
        self.assertEqual([label.rstrip("?") for label in labels],
                         [f"{row['name']}: {row['verdict']}" for row in done.rows("comparison")
                          if row["ratio"] is not None])

    def test_compare_keeps_its_cautions(self):
        self.show_rows([{"kind": "comparison", "name": "x", "index": 1, "ratio": 2, "low": 1.1,
                         "high": 3, "verdict": "higher", "firm": False, "interleaved": False}])
        self.assertEqual(self.browser.texts("#comparison .ratio text"), ["x: higher?"])
        self.assertRegex(self.text("#comparison"), "could be chance.*not interleaved")

    def test_c2c_draws_a_cache_line(self):
        done = self.show("c2c report", "--format", "json", "-i", planted("--samples", "20000")[0])
        line = done.rows("line")[0]
        self.assertIn(f"{line['sharing']} sharing at {line['address']}", self.text("#sharing h3"))
        written = self.browser.evaluate(
            "[...document.querySelectorAll('.bytes .written')].map(cell => cell.cellIndex - 1)")
        stored = {row["offset"] for row in done.rows("access") if not row["line"] and row["stores"]}
        self.assertTrue(stored and stored <= set(written), (stored, written))

    def test_a_thousand_cpus_need_few_elements(self):
        self.show_rows(count(name, 1000 * cpu + tick, f"cpu{cpu}", tick)
                       for tick in range(1, 11) for cpu in range(1024) for name in ("a", "b"))
        self.assertLess(self.browser.evaluate("document.querySelectorAll('*').length"), 1000)
        self.browser.tab_to("#heat canvas")
        self.browser.press("End", "ArrowUp", "ArrowLeft")
        self.assertEqual(self.text("#heat .readout"), "cpu1022 at 9 s: 1,022,009")

    def test_states_show_and_a_missing_value_is_not_zero(self):
        self.show_rows([count("cycles", 5, "cpu0", state="scaled", reason="it ran half the time"),
                        count("cycles", None, "cpu1", state="not_counted", reason="no counter")])
        self.assertEqual(self.cells("counts"),
                         [["cpu0", "cycles", "5", "scaled", "it ran half the time"],
                          ["cpu1", "cycles", "", "not counted", "no counter"]])
        self.browser.tab_to("#heat canvas")
        self.browser.press("ArrowRight")
        self.assertEqual(self.text("#heat .readout"), "cpu1: no value (not counted: no counter)")

    def test_the_roofline(self):
        self.show_rows([count("dp_mflops", 8000, kind="metric"),
                        count("mem_bandwidth", 32000, kind="metric")])
        self.assertEqual(self.cells("roofline"), [["all", "dp_mflops", "8", "32", "0.25", "exact"]])
        self.browser.tab_to("#roofline input")
        self.browser.press(*"90", "Tab", *"40")
        self.assertEqual(len(self.browser.texts("#roofline path.line")), 2)

    def test_names_stay_text(self):
        share = {"name": HOSTILE, "function": HOSTILE, "object": HOSTILE, "share": 50, "low": 40,
                 "high": 60, "state": "scaled", "reason": HOSTILE}
        self.show_rows([
            {"kind": "title", "text": HOSTILE}, {"kind": "note", "reason": "a\u202eb"},
            {"kind": "frame", "id": 0, "parent": None, **share}, {"kind": "function", **share},
            {"kind": "source", "file": HOSTILE, "line": 1, "text": HOSTILE, **share},
            {"kind": "line", "frames": [HOSTILE], "source": HOSTILE, **share},
            count(HOSTILE, 1, HOSTILE, 1), count(HOSTILE, 2, "__proto__", 1)])
        for section in "h1", "#flame", "#functions", "#lines", "#source", "#intervals", "#heat":
            self.assertIn(HOSTILE, self.text(section))
        self.assertEqual(self.browser.texts("img"), [])
        self.assertEqual(self.browser.texts("#notes li"), ["a\\u{202e}b"])

    def test_light_and_dark(self):
        def background():
            return self.browser.evaluate("getComputedStyle(document.body).backgroundColor")

        self.show_rows([count("cycles", 1)], "dark")
        self.assertEqual(background(), "rgb(20, 23, 27)")
        self.browser.tab_to("#theme")
        self.browser.press("Enter")
        self.assertEqual(background(), "rgb(255, 255, 255)")


if __name__ == "__main__":
    main()
