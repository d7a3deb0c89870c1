# SPDX-License-Identifier: GPL-2.0-only
"""pmutab compare. Verdicts rest on memory and saved rows, never on timing."""

import csv
import io
import json
import shutil
import unittest

from support import PMUTAB, compile_c, main, on_terminal, pmutab, run, scratch

TOUCH = """
#include <stdlib.h>
int main(int argc, char **argv)
{
    size_t size = (size_t)atoi(argv[1]) << 20;
    volatile char *memory = malloc(size);

    for (size_t i = 0; i < size; i += 4096)
        memory[i] = 1;
    return 0;
}
"""
STEADY = [100, 101, 102, 103, 104, 105, 106, 107, 108, 109]


def compare(*arguments, **options):
    return pmutab("compare", "--format", "json", *arguments, **options)


def saved(**series):
    """A file of rows as `stat -r` writes them. None is a count that never ran."""
    rows = [{"kind": "count", "name": name, "scope": "all", "time": None, "value": value,
             "unit": "", "state": "not_counted" if value is None else "exact",
             "reason": "never ran" if value is None else None, "run": number}
            for name, values in series.items() for number, value in enumerate(values, 1)]
    rows.sort(key=lambda row: row["run"])
    rows += [{**rows[0], "name": name, "value": 1e9, "run": None} for name in series]
    path = scratch() / "rows.json"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def times(factor):
    return [value * factor for value in STEADY]


class Commands(unittest.TestCase):
    def test_more_memory_is_found(self):
        touch = compile_c(TOUCH)
        result = compare("-N", "-r", "5", f"{touch} 8", f"{touch} 32", f"'{touch}' 1")
        more, less = (result.row("comparison", name="peak_memory", index=i) for i in (1, 2))
        self.assertEqual((more["verdict"], less["verdict"]), ("higher", "lower"))
        self.assertEqual((more["command"], more["runs"]), (f"{touch} 32", 5))
        self.assertAlmostEqual(more["median"] - more["base_median"], 24 << 20, delta=3 << 20)
        self.assertTrue(more["low"] <= more["ratio"] <= more["high"])
        names = {row["name"].split(":")[0] for row in result.rows()}
        self.assertLessEqual({"duration_time", "task-clock", "page-faults", "CPUs_utilized"}, names)
        self.assertNotIn("unsupported", [row["state"] for row in result.rows()])

    def order(self, *options):
        log = scratch() / "log"
        compare("-r", "12", "-w", "2", "-e", "page-faults", "--prepare", f"printf p >>{log}",
                *options, *(f"printf {letter} >>{log}" for letter in "abc"))
        return log.read_text()

    def test_runs_are_prepared_interleaved_and_shuffled(self):
        log = self.order("--seed", "1")
        self.assertEqual(log[::2], "p" * 42)
        rounds = [log[start + 1:start + 6:2] for start in range(0, len(log), 6)]
        self.assertEqual({"".join(sorted(each)) for each in rounds}, {"abc"})
        self.assertGreater(len(set(rounds)), 3)
        self.assertEqual(self.order("--seed", "1"), log)
        self.assertNotEqual(self.order(), log)

    def test_children_are_counted_and_events_only_once(self):
        result = compare("-r", "4", "-e", "page-faults", "-e", "page-faults,duration_time",
                         "-e", "user_time", ":", "env true; env true; :")
        [faults] = [row for row in result.rows() if row["name"].startswith("page-faults")]
        self.assertEqual((faults["verdict"], faults["runs"]), ("higher", 4))
        self.assertGreater(faults["ratio"], 2)
        self.assertEqual(result.row(name="duration_time")["runs"], 4)
        self.assertEqual(result.row(name="user_time")["runs"], 4)

    def test_a_missing_program_is_no_regression(self):
        folder = scratch() / "bin"
        folder.mkdir()
        alone = shutil.copy(PMUTAB, folder)
        self.assertIn("pmutab-compare", run(alone, "compare", "true", "true", status=125).stderr)
        self.assertIn("pmutab-c2c", run(alone, "c2c", "record", "true", status=125).stderr)

    def test_metrics(self):
        result = compare("-r", "4", "-M", "page_faults_per_second", ":", ":")
        [rate] = [row for row in result.rows() if row["name"].startswith("page_faults_per")]
        self.assertEqual((rate["runs"], rate["unit"]), (4, "/sec"))

    def test_output_of_commands_stays_out_of_the_results(self):
        arguments = ["-r", "2", "-w", "0", "echo $((6 * 7))x", "cat"]
        self.assertNotIn("42x", str(compare(*arguments, input="42x")))
        shown = compare("--show-output", *arguments, input="42x")
        self.assertEqual((shown.stdout.count("42x"), shown.stderr.count("42x")), (0, 2))

    def test_progress_is_drawn_only_on_a_terminal(self):
        arguments = ["compare", "-r", "2", "true", "true"]
        self.assertIn("] 0/6 runs", on_terminal(*arguments))
        self.assertNotIn("\r", pmutab(*arguments).stderr)

    def test_failures_stop_it(self):
        for arguments, message in [
                (["true", "exit 3"], "command 'exit 3' failed with exit status 3"),
                (["true", "kill -KILL $$"], "killed by signal 9"),
                (["true", "kill -INT $PPID; exec sleep 60"], "interrupted"),
                (["-p", "false", "true", "true"], "--prepare 'false' failed"),
                (["-N", "true", "/no/such"], "cannot run /no/such"),
                (["-N", "true", "true | true"], "needs a shell"),
                (["-e", "bogus", "true", "true"], "bogus"),
                (["-M", "bogus", "true", "true"], "bogus"),
                (["--fail-above", "wall=5", "true", "true"], "not among duration_time, peak"),
                (["--fail-above", "cycles=1,5", "true", "true"], "NAME=PERCENT"),
                (["-o", "/no/such", "true", "false"], "cannot write /no/such"),
                (["-o", "/dev/full", "true", "true"], "No space left"),
                (["true"], "from 2 to 64 commands")]:
            result = compare("-r", "2", *arguments, status=125)
            self.assertIn(message, result.stderr)
            self.assertEqual(result.stdout, "")


class Gate(unittest.TestCase):
    def gate(self, other, *options, **more):
        """The gate on the peak memory of a command, against one that takes 16 MiB."""
        touch = compile_c(TOUCH)
        result = compare("-w", "0", "-e", "page-faults", "--fail-above", "peak_memory=20", *options,
                         f"{touch} 16", f"{touch} {other}", **more)
        self.assertIsNone(result.row(name="duration_time")["gate"])
        row = result.row(name="peak_memory")
        self.assertTrue(row["interleaved"])
        return row["gate"], row["runs"], result.stderr

    def test_rounds_are_added_until_the_limit_is_decided(self):
        self.assertEqual(self.gate(16, "-r", "2", "--max-runs", "50"), ("pass", 9, ""))
        self.assertEqual(self.gate(16, "--max-runs", "50"), ("pass", 10, ""))
        self.assertEqual(self.gate(32, "-r", "2", "--max-runs", "50", status=1)[:2], ("fail", 9))

    def test_a_command_that_is_as_often_above_as_within_is_inconclusive(self):
        flag = scratch() / "flag"
        gate, runs, message = self.gate(f"$(rmdir {flag} && echo 32 || (mkdir {flag}; echo 8))",
                                        "--max-runs", "14")
        self.assertEqual((gate, runs), ("inconclusive", 14))
        self.assertIn("14 runs cannot tell", message)

    def test_usage(self):
        for options, words in ((["--max-runs", "9"], "needs a --fail-above"),
                               (["--max-runs", "5", "-r", "6", "--fail-above", "a=1"], "more than"),
                               (["--max-runs", "8", "--fail-above", "a=1"], "must be 9 or more"),
                               (["--format", "html"], "json or markdown")):
            self.assertIn(words, compare(*options, "true", "true", status=125).stderr)

    def test_saved_runs_are_flagged(self):
        files = ["--files", saved(x=STEADY), saved(x=STEADY)]
        self.assertIs(compare(*files).row()["interleaved"], False)
        self.assertIn("not interleaved", compare("--fail-above", "x=50", *files).stderr)
        for form in "text", "markdown":
            self.assertIn("not interleaved", pmutab("compare", "--format", form, *files).stdout)

    def test_markdown_keeps_names_as_text(self):
        name = "a|`b`<i>@c\n"
        lines = pmutab("compare", "--format", "markdown", "--fail-above", "x=5", "--files",
                       saved(x=[100] * 9, **{name: [1] * 9}), saved(x=[150] * 9, **{name: [1] * 9}),
                       status=1).stdout.splitlines()
        self.assertEqual(lines[4:6], [
            "| `x` | 100 | 150 |  | +50.0% | +50.0% to +50.0% | higher | **fail** (limit +5%) |",
            r"| `` a\|`b`<i>@c\x0a `` | 1 | 1 |  | +0.0% | +0.0% to +0.0% | unresolved | |"])


class Files(unittest.TestCase):
    def test_verdicts(self):
        base = saved(up=STEADY, down=STEADY, same=STEADY, woken=[0] * 10, idle=[0] * 10,
                     gone=STEADY, lost=STEADY, negative=STEADY)
        other = saved(up=times(2), down=times(0.5), same=STEADY, woken=STEADY, idle=[0] * 10,
                      lost=[None] * 10, negative=times(-1))
        found = {row["name"]: (row["ratio"], row["verdict"], row["state"])
                 for row in compare("--files", base, other).rows("comparison")}
        self.assertEqual(found, {
            "up": (2, "higher", "exact"), "down": (0.5, "lower", "exact"),
            "same": (1, "unresolved", "exact"), "woken": (None, "higher", "undefined"),
            "idle": (1, "unresolved", "exact"), "gone": (None, "unresolved", "undefined"),
            "lost": (None, "unresolved", "not_counted"),
            "negative": (None, "unresolved", "undefined")})

    def test_a_narrow_verdict_is_not_firm_among_many(self):
        near, others = [value + 4.5 for value in STEADY], {f"n{i}": STEADY for i in range(20)}
        alone = compare("--files", saved(x=STEADY), saved(x=near)).row(name="x")
        self.assertEqual((alone["verdict"], alone["firm"]), ("higher", True))
        files = ["--files", saved(x=STEADY, **others), saved(x=near, **others)]
        among = compare(*files).row(name="x")
        self.assertEqual((among["verdict"], among["firm"]), ("higher", False))
        self.assertRegex(pmutab("compare", *files).stdout, r"higher\?(.|\n)*among 21 comparisons")

    def test_text_draws_the_intervals(self):
        text = pmutab("compare", "--files", saved(up=STEADY, same=STEADY),
                      saved(up=range(150, 250, 10), same=STEADY)).stdout
        self.assertRegex(text, r"up .* higher +\| +\[-*\*-*\]\n")
        self.assertRegex(text, r"same .* unresolved +\[\*\]\n")

    def test_fail_above_needs_the_whole_interval(self):
        files = ["--files", saved(cycles=STEADY), saved(cycles=times(1.1))]
        row = compare(*files).row()
        self.assertTrue(1.05 < row["low"] < 1.08 < row["ratio"])
        self.assertEqual([compare("--fail-above", f"cycles={limit}", *files).row()["gate"]
                          for limit in (8, 20)], ["inconclusive", "pass"])
        self.assertIsNone(row["gate"])
        broken = compare("--fail-above", "Cycles=5%", *files, status=1)
        self.assertIn("the limit is +5%", broken.stderr)
        self.assertEqual(broken.row(), {**row, "gate": "fail", "limit": 5})
        compare("--fail-above", "x=15", "--files", saved(x=[100] * 5), saved(x=[115] * 5))

    def test_a_limit_that_cannot_be_judged_does_not_pass(self):
        result = compare("--fail-above", "x=5", "--files", saved(x=STEADY), saved(x=[None] * 10),
                         status=125)
        self.assertIn("cannot judge x", result.stderr)

    def test_suspect_counts_neither_pass_nor_fail(self):
        stopped = saved(x=times(0.5))
        stopped.write_text(stopped.read_text().replace(
            '"exact", "reason": null', '"suspect", "reason": "it stopped early"'))
        for files in (saved(x=STEADY), stopped), (stopped, saved(x=STEADY)):
            result = compare("--fail-above", "x=5", "--files", *files, status=125)
            self.assertEqual(result.row()["gate"], "inconclusive")
            self.assertRegex(result.stderr, "cannot judge x.*it stopped early")

    def test_what_stat_saves(self):
        touch, folder = compile_c(TOUCH), scratch()
        for form, size in (("json", "4"), ("csv", "24")):
            pmutab("stat", "-r", "5", "--format", form, "-o", folder / form, touch, size)
        text = pmutab("compare", "--format", "csv", "--files", folder / "json", folder / "csv")
        rows = {row["name"]: row for row in csv.DictReader(io.StringIO(text.stdout))}
        self.assertEqual((rows["peak_memory"]["verdict"], rows["peak_memory"]["runs"]),
                         ("higher", "5"))
        self.assertEqual(rows["duration_time"]["base_runs"], "5")

    def test_one_run_is_refused(self):
        path = scratch() / "once"
        pmutab("stat", "--format", "json", "-o", path, "true")
        self.assertIn("stat -r", compare("--files", path, path, status=125).stderr)


if __name__ == "__main__":
    main()
