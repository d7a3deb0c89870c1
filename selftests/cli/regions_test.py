# SPDX-License-Identifier: GPL-2.0-only
"""Regions, through a program that acts out its arguments."""

import csv
import json
import os
import resource
import socket
import unittest

from support import compile_c, main, make_sysroot, parse_rows, pmutab, require, run, scratch

# The program's own first use of a stack page or a function may fault too.
SLACK = 30


class RegionCase(unittest.TestCase):
    program = None

    @classmethod
    def setUpClass(cls):
        RegionCase.program = cls.program or compile_c("library/regions.c", libpmutab=True)

    def act(self, script, env=None, warning="^$", **options):
        """Return what the program printed, and its rows."""
        output = scratch() / "regions.json"
        words = script.split() if isinstance(script, str) else script
        settings = {"PMUTAB_EVENTS": "page-faults:u", "PMUTAB_OUTPUT": output, **(env or {})}
        done = run(self.program, *words, env=settings, **options)
        self.assertRegex(done.stderr, warning)
        self.assertEqual(list(output.parent.iterdir()), [output])
        return done.stdout, parse_rows(output.read_text())

    def faults(self, rows, region, scope="all"):
        [row] = [row for row in rows if (row["name"], row["region"], row["scope"])
                 == ("page-faults:u", region, scope)]
        return row

    def check(self, rows, region, pages, calls, state="exact"):
        row = self.faults(rows, region)
        self.assertEqual((row["calls"], row["state"]), (calls, state))
        self.assertIn(row["value"], range(pages, pages + SLACK))


class Counting(RegionCase):
    def test_an_outer_region_includes_the_inner(self):
        said, rows = self.act("repeat 3 touch 500 +a touch 100 +b touch 200 -b -a")
        self.assertEqual(said, "")
        self.check(rows, "a", 900, calls=3)
        self.check(rows, "b", 600, calls=3)

    def test_a_region_may_begin_before_main_and_end_after_it(self):
        _, rows = self.act("touch 100", {"AROUND_MAIN": "1"})
        self.check(rows, "around", 100, calls=1)

    def test_recursion_is_counted_once(self):
        _, rows = self.act("+a touch 100 +b +a touch 100 -a -b -a")
        self.check(rows, "a", 200, calls=2)

    def test_many_regions_stay_apart_and_allocate_only_at_first(self):
        script = " ".join(f"+r{n} {'touch 50 ' * (n == 777)}-r{n}" for n in range(1000))
        said, rows = self.act(f"repeat 3 {script}")
        self.assertEqual(said, "")
        self.assertEqual([row["region"] for row in rows], [f"r{n}" for n in range(1000)])
        self.check(rows, "r777", 150, calls=3)
        self.check(rows, "r778", 0, calls=3)

    def test_each_region_has_its_ratios(self):
        _, rows = self.act("+a touch 100 -a", {"PMUTAB_EVENTS": "task-clock:u,page-faults:u"})
        named = {row["name"]: row for row in rows}
        rate = named["page-faults:u"]["value"] / named["task-clock:u"]["value"] * 1e3
        self.assertAlmostEqual(named["page_faults_per_second"]["value"] / rate, 1, places=5)
        self.assertEqual({(row["region"], row["calls"]) for row in rows}, {("a", 1)})

    def test_threads_that_ended_keep_their_results(self):
        _, rows = self.act("threads 3 +a touch 100 -a")
        self.check(rows, "a", 300, calls=3)
        each = [row for row in rows if row["scope"] != "all"]
        self.assertEqual(len({row["thread"] for row in each}), 3)
        self.assertEqual(sum(row["value"] for row in each), self.faults(rows, "a")["value"])

    def test_the_program_may_exit_while_threads_count(self):
        _, rows = self.act("detach 4 +a touch 100 -a")
        self.check(rows, "a", 400, calls=4)

    def test_regions_are_reported_in_the_order_of_their_first_begins(self):
        _, rows = self.act("?last +z -z serial 1 +m -m join +a +z -z -a +last -last")
        self.assertEqual([row["region"] for row in rows], ["z", "m", "a", "last"])

    def test_regions_may_overlap_if_they_ask_to(self):
        said, rows = self.act("+a touch 100 +b touch 200 ~a touch 400 ~b")
        self.assertEqual(said, "")
        self.check(rows, "a", 300, calls=1)
        self.check(rows, "b", 600, calls=1)

    def test_a_thread_reads_and_resets_its_totals(self):
        said, rows = self.act("?unused +a touch 100 -a +a touch 100 -a ?a 0a ?a +a touch 300 -a")
        unused, before, after = (tuple(map(int, line.split())) for line in said.splitlines())
        self.assertEqual((unused, before[0], before[1] // 100, after), ((0, 0), 2, 2, (0, 0)))
        self.assertEqual(len(rows), 1)
        self.check(rows, "a", 300, calls=1)


class WallTime(RegionCase):
    EVENTS = {"PMUTAB_EVENTS": "task-clock:u,page-faults:u"}

    def times(self, script):
        _, rows = self.act(script, self.EVENTS)
        total, *each = (row for row in rows if row["name"] == "page-faults:u")
        [rate] = (row["value"] for row in rows
                  if (row["name"], row["scope"]) == ("page_faults_per_second", "all"))
        self.assertAlmostEqual(rate * total["elapsed"] / 1e9 / total["value"], 1, places=5)
        self.assertEqual(total["threads"], len(each))
        return total, each

    def test_threads_that_run_at_once_give_the_total_rate(self):
        total, each = self.times("threads 8 +a touch 100 sleep 100 -a")
        covered = reached = 0
        for start, end in sorted((row["start"], row["end"]) for row in each):
            covered += max(0, end - max(start, reached))
            reached = max(reached, end)
        self.assertAlmostEqual(total["elapsed"], covered, delta=100)
        self.assertLess(total["elapsed"], sum(row["elapsed"] for row in each))
        self.assertNotIn("note", total)

    def test_threads_that_follow_each_other_add_their_times_up(self):
        total, each = self.times("serial 4 +a touch 100 sleep 5 -a sleep 5")
        self.assertAlmostEqual(total["elapsed"], sum(row["elapsed"] for row in each), delta=100)


class Reading(RegionCase):
    def test_report_gives_the_metrics_that_the_program_gave(self):
        def metrics(rows):
            return {(row["region"], row["name"]): (float(row["value"]), row["state"])
                    for row in rows if (row["kind"], row["scope"]) == ("metric", "all")}

        script = "+a touch 100 -a threads 3 repeat 2 +b touch 100 -b sleep 5"
        for form in "json", "csv":
            path = scratch() / "regions"
            run(self.program, *script.split(), env={
                "PMUTAB_EVENTS": "task-clock:u,page-faults:u", "PMUTAB_OUTPUT": path,
                "PMUTAB_FORMAT": form})
            lines = path.read_text().splitlines()
            given = metrics(csv.DictReader(lines) if form == "csv" else map(json.loads, lines))
            read = metrics(pmutab("report", "--format", "json", path).rows())
            self.assertEqual((len(given), set(read)), (4, set(given)))
            for key, (value, state) in given.items():
                self.assertAlmostEqual(read[key][0] / value, 1, places=3, msg=key)
                self.assertEqual(read[key][1], state, key)


class Team(RegionCase):
    def test_threads_are_counted_whether_they_start_before_or_inside(self):
        for script in "start 3 *a touch 100 go -a", "*a touch 100 threads 3 touch 100 join -a":
            said, rows = self.act(script)
            row = self.faults(rows, "a")
            self.assertEqual((said, row["state"], row["threads"]), ("", "exact", 0))
            self.assertIn(row["value"], range(400, 400 + 3 * SLACK))

    def test_the_environment_names_team_regions(self):
        _, rows = self.act("start 3 +own +solve1 go -solve1 -own", {"PMUTAB_TEAM": "x, solve*"})
        self.assertGreaterEqual(self.faults(rows, "solve1")["value"], 300)
        self.assertLess(self.faults(rows, "own")["value"], 100)

    def test_a_region_that_counted_one_thread_of_several_says_so(self):
        _, rows = self.act("+a threads 3 spin 50000000 join -a")
        self.assertIn("only one thread", self.faults(rows, "a")["note"])
        _, rows = self.act("+a spin 50000000 -a")
        self.assertNotIn("note", self.faults(rows, "a"))

    def test_a_team_region_that_each_thread_begins_is_suspect(self):
        _, rows = self.act("threads 2 *a touch 100 -a")
        self.assertEqual(self.faults(rows, "a")["state"], "suspect")


def limit_descriptors(limit):
    def apply():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    return apply


class Guest(RegionCase):
    def test_the_programs_files_are_not_read_after_it_has_closed_our_descriptors(self):
        for script in ("+early -early +a closefrom 3 files 900 -a",
                       "+early -early closefrom 3 files 1 +a -a",
                       "*early -early *a closefrom 3 files 900 -a"):
            said, rows = self.act(script, preexec_fn=limit_descriptors(1024))
            self.assertNotIn("a file", said)
            self.check(rows, "early", 0, calls=1)
            row = self.faults(rows, "a")
            self.assertEqual((row["value"], row["state"]), (None, "not_counted"))
            self.assertIn("closed", row["reason"])

    def test_a_child_does_not_close_files_that_took_our_numbers(self):
        folder = scratch()
        done = run(self.program, *"+a -a fork closefrom 3 files 1000 +b -b checkfiles join".split(),
                   env={"PMUTAB_OUTPUT": folder / "out"}, preexec_fn=limit_descriptors(1024))
        self.assertNotIn("a file", done.stdout)

    def test_many_threads_leave_the_program_its_descriptors(self):
        said, rows = self.act("detach 600 +a touch 1 -a join files 50",
                              {"PMUTAB_EVENTS": "page-faults:u,task-clock:u"},
                              preexec_fn=limit_descriptors(1024))
        self.assertNotIn("a file", said)
        total = self.faults(rows, "a")
        self.assertEqual((total["state"], total["calls"]), ("suspect", 600))
        missing = [row for row in rows if row["state"] == "not_counted" and row["region"] == "a"]
        self.assertTrue(missing)
        self.assertIn("ulimit -n", missing[0]["reason"])

    def test_the_host_outlives_a_plugin_with_the_static_library(self):
        plugin = compile_c("library/plugin.c", "-shared", "-fPIC", "-DPLUGIN", libpmutab=True)
        done = run(compile_c("library/plugin.c"), plugin, env={"PMUTAB_FORMAT": "json"})
        self.assertEqual(done.stdout, "")
        self.assertEqual([row["calls"] for row in done.rows("count")
                          if row["name"].startswith("page-faults") and row["scope"] == "all"],
                         [2, 2])


class Workers(RegionCase):
    def files(self, script, **env):
        folder = scratch()
        done = run(self.program, *script.split(), cwd=folder,
                   env={"PMUTAB_OUTPUT": "out", "PMUTAB_EVENTS": "page-faults:u", **env})
        return done, sorted(folder.iterdir())

    def test_workers_are_reported_however_they_end(self):
        for before in "", "+parent -parent":
            done, files = self.files(f"{before} fork +a touch 100 -a join "
                                     "fork +a touch 200 -a _exit join "
                                     "fork +a touch 100 -a flush +a touch 300 -a kill join")
            self.assertEqual((done.stdout, done.stderr, len(files)), ("", "", 3 + bool(before)))
            row = pmutab("report", "--format", "json", *files).row("count", region="a")
            self.assertEqual((row["calls"], row["ranks"], row["state"]), (4, 3, "exact"))
            self.assertIn(row["value"], range(700, 700 + 4 * SLACK))

    def test_a_worker_that_dies_inside_a_region_is_suspect(self):
        _, [path] = self.files("fork +a touch 100 -a +a kill join")
        self.check(parse_rows(path.read_text()), "a", 100, calls=1, state="suspect")

    def test_a_region_that_is_open_at_the_fork_stays_the_parents(self):
        done, files = self.files("+a touch 100 fork touch 500 -a +b touch 300 -b join touch 100 -a")
        self.assertEqual(done.stdout.count("ECHILD"), 1)
        merged = pmutab("report", "--format", "json", *files).rows("count")
        self.assertEqual([(row["region"], row["value"] // 100, row["calls"], row["state"])
                          for row in merged], [("a", 2, 1, "exact"), ("b", 3, 1, "exact")])

    def test_a_worker_whose_results_do_not_fit_is_pointed_out(self):
        names = " ".join(f"+{n:04000} ~{n:04000}" for n in range(100))
        done, _ = self.files(f"fork serial 100 {names} join _exit join", PMUTAB_OUTPUT="/dev/null")
        self.assertIn("1 forked workers are missing", done.stderr)


class Flush(RegionCase):
    def test_a_program_that_never_exits_leaves_its_last_flush(self):
        _, rows = self.act("+all repeat 3 +a touch 100 -a flush join +a touch 100 -a _exit")
        self.check(rows, "a", 300, calls=3)
        self.assertIn("not ended yet", self.faults(rows, "all")["reason"])

    def test_the_exit_replaces_a_flush_and_does_not_repeat_it(self):
        _, rows = self.act("+a touch 100 -a flush +a touch 100 -a")
        self.check(rows, "a", 200, calls=2)
        self.assertEqual(run(self.program, "+a", "-a", "flush").stderr.count("REGION"), 1)

    def test_report_takes_the_last_flush_on_a_stream(self):
        done = run(self.program, *"+b -b repeat 3 +a touch 100 -a flush".split(),
                   env={"PMUTAB_FORMAT": "json", "PMUTAB_EVENTS": "page-faults:u"})
        rows = pmutab("report", "--format", "json", "-", input=done.stderr).rows("count")
        self.check(rows, "a", 300, calls=3)
        self.check(rows, "b", 0, calls=1)

    def test_other_threads_lose_no_call(self):
        _, rows = self.act("threads 4 repeat 50 +a -a +a -a +a -a flush")
        self.assertEqual([self.faults(rows, "a")[key] for key in ("calls", "state")],
                         [600, "exact"])


class Misuse(RegionCase):
    def test_an_end_without_a_begin_has_no_number(self):
        said, rows = self.act("-a")
        self.assertIn("EINVAL: cannot end region 'a'", said)
        self.assertEqual((rows[0]["value"], rows[0]["state"]), (None, "not_counted"))

    def test_crossed_regions_are_refused(self):
        said, rows = self.act("+a +b touch 100 -a -b")
        self.assertIn("the innermost is 'b'", said)
        self.check(rows, "b", 100, calls=1)
        self.assertIsNone(self.faults(rows, "a")["value"])
        self.assertIn("never ended", self.faults(rows, "a")["reason"])
        self.assertIn("refused", self.faults(rows, "a")["note"])

    def test_a_missing_end_makes_the_rest_suspect(self):
        _, rows = self.act("+a touch 100 -a +a touch 100 +a -a")
        self.check(rows, "a", 100, calls=1, state="suspect")

    def test_too_deep_a_nest_leaves_the_outer_regions_right(self):
        said, rows = self.act("+a " + "+b " * 4100 + "-b " * 4100 + "touch 100 -a",
                              warning="10 calls were not counted, because .* 4096 deep")
        self.assertEqual(said.count("EOVERFLOW"), 10)
        self.assertEqual(self.faults(rows, "a")["state"], "exact")
        self.assertEqual(self.faults(rows, "b")["calls"], 4095)

    def test_names_have_limits(self):
        said, rows = self.act(["+", "+" + "x" * 4097, "+a", "-a"],
                              warning="2 calls were not counted, because .* 4096 bytes")
        self.assertEqual(said.count("1 to 4096 bytes"), 2)
        self.assertEqual(len(rows), 1)

    def test_a_misspelt_event_is_unsupported_and_the_others_count(self):
        _, rows = self.act("+a touch 100 -a", {"PMUTAB_EVENTS": "task-clok,page-faults:u"})
        self.check(rows, "a", 100, calls=1)
        self.assertEqual((rows[0]["name"], rows[0]["state"]), ("task-clok", "unsupported"))
        self.assertIn("task-clock", rows[0]["reason"])

    def test_other_mistakes_in_an_event_cost_only_that_event(self):
        for wrong in "cs:zz", "software/confg=1/", "r1ffffffffffffffff", "{cs:u,,}x":
            _, rows = self.act("+a touch 100 -a", {"PMUTAB_EVENTS": f"{wrong},,page-faults:u"})
            self.check(rows, "a", 100, calls=1)
            self.assertEqual([(row["name"], row["state"]) for row in rows[:2]],
                             [(wrong, "unsupported"), ("page-faults:u", "exact")])

    def test_other_bad_settings_are_named_and_cost_no_count(self):
        for name, value, message in (("METRICS", "no_such,insn_per_cycle", "no_such"),
                                     ("METRICS_FILE", scratch() / "none", "METRICS_FILE"),
                                     ("FORMAT", "xml", "PMUTAB_FORMAT"),
                                     ("OUTPUT", "out.%x", "PMUTAB_OUTPUT")):
            done = run(self.program, *"+a touch 100 -a".split(), env={
                "PMUTAB_EVENTS": "page-faults:u", "PMUTAB_OUTPUT": "/dev/stderr",
                f"PMUTAB_{name}": value})
            self.assertIn(message, done.stderr.splitlines()[0])
            self.check(done.rows(), "a", 100, calls=1)
            self.assertEqual("insn_per_cycle" in done.stderr, name == "METRICS")

    def test_an_unknown_machine_is_named_once(self):
        done = run(self.program, "+a", "-a", env={"PMUTAB_MODEL": "no_such"})
        self.assertEqual((done.stdout.count("no_such"), done.stderr.count("no_such")), (2, 1))


class Output(RegionCase):
    def files(self, pattern, script="+a -a", **env):
        folder = scratch()
        run(self.program, *script.split(), env={"PMUTAB_OUTPUT": pattern, **env}, cwd=folder)
        return {path.name: parse_rows(path.read_text())[0] for path in folder.iterdir()}

    def test_the_table_goes_to_standard_error(self):
        done = run(self.program, "+a\x1b[2J", "-a\x1b[2J")
        self.assertRegex(done.stderr, r"(?m)^a\\x1b\[2J +1 +1 ")
        self.assertRegex(done.stderr, r"(?m)\d  +page-faults(:u)? +exact")

    def test_the_table_gives_an_events_note_once(self):
        powerless = [] if os.geteuid() else [require("setpriv"), "--bounding-set=-all"]
        done = run(*powerless, self.program, "+a", "-a", "+b", "-b", env={"PMUTAB_EVENTS": "cs"})
        if "cs:u" not in done.stderr:
            self.skipTest("anyone may count in this kernel, so the event has no note")
        self.assertEqual(done.stderr.count("always gives 0"), 1)

    def test_no_region_means_no_output(self):
        self.assertEqual(run(self.program).stderr, "")

    def test_names_stay_text(self):
        name = 'a,"b"\n\\é'
        _, rows = self.act([f"+{name}", f"-{name}"])
        self.assertEqual(rows[0]["region"], name)
        done = run(self.program, f"+{name}", f"-{name}", env={"PMUTAB_FORMAT": "csv"})
        self.assertEqual(next(csv.DictReader(done.stderr.splitlines(True)))["region"], name)

    def test_similar_names_stay_apart_through_a_file(self):
        names = ["sp", " sp ", "sp ", "\tsp", "SP", "'=sp", "=sp", "caf\udce9", "caf\udce8"]
        for format in "csv", "json":
            path = scratch() / "out"
            run(self.program, *(sign + name for name in names for sign in "+-"),
                env={"PMUTAB_FORMAT": format, "PMUTAB_OUTPUT": path})
            found = pmutab("report", "--format", "json", path).rows("region")
            self.assertEqual([row["region"] for row in found],
                             [*names[:-2], "caf\\xe9", "caf\\xe8"])

    def test_two_processes_with_one_output_are_both_kept(self):
        folder = scratch()
        done = run(self.program, "+first", "-first", "sh", f"{self.program} +second -second",
                   env={"PMUTAB_OUTPUT": folder / "out"})
        kept, moved = sorted(folder.iterdir())
        self.assertIn(f"the results are in {moved}", done.stderr)
        self.assertEqual([parse_rows(path.read_text())[0]["region"] for path in (kept, moved)],
                         ["second", "first"])

    def test_replacing_an_earlier_run_is_pointed_out(self):
        (path := scratch() / "out").write_text("earlier\n" * 10000)
        os.utime(path, (1, 1))
        done = run(self.program, "+a", "-a", env={"PMUTAB_OUTPUT": path})
        self.assertIn(f"replacing the earlier results in {path}", done.stderr)
        self.assertNotIn("earlier", path.read_text())

    def test_the_path_takes_rank_host_and_process(self):
        [(name, row)] = self.files("%r.%h.%p.%%", PMI_RANK="7").items()
        self.assertEqual(name, f"7.{socket.gethostname()}.{row['pid']}.%")
        self.assertEqual(row["rank"], 7)

    def test_ranks_get_their_own_files_unasked(self):
        self.assertEqual(list(self.files("out", SLURM_PROCID="0")), ["out"])
        self.assertEqual(list(self.files("out", SLURM_PROCID="0", PMIX_RANK="3")), ["out.3"])

    def test_a_child_forked_before_the_first_region_has_its_own_file(self):
        files = self.files("out", "fork +child -child join +parent -parent")
        self.assertEqual(files.pop("out")["region"], "parent")
        [(name, row)] = files.items()
        self.assertEqual((name, row["region"]), (f"out.{row['pid']}", "child"))

    def test_the_path_survives_a_change_of_folder(self):
        self.assertEqual(list(self.files("out", f"+a -a cd {scratch()}")), ["out"])

    def test_results_that_cannot_be_saved_go_to_standard_error(self):
        for path in scratch() / "missing" / "out", "/dev/full":
            done = run(self.program, "+a", "-a", env={"PMUTAB_OUTPUT": path})
            message, results = done.stderr.split("\n", 1)
            self.assertIn(str(path), message)
            self.assertEqual(parse_rows(results)[0]["region"], "a")


class Stat(RegionCase):
    def stat(self, *arguments, status=0):
        folder = scratch() / "100%"
        folder.mkdir()
        done = pmutab("stat", "--regions", "-e", "page-faults:u", *arguments, status=status,
                      env={"TMPDIR": folder})
        self.assertEqual(list(folder.iterdir()), [])
        return done.stderr

    def test_regions_follow_the_totals_in_each_format(self):
        script = [self.program, *"touch 300 +a touch 100 -a".split()]
        total, region = parse_rows(self.stat("--format", "json", *script))
        self.check([region], "a", 100, calls=1)
        self.assertGreater(total["value"], 400)
        table = list(csv.DictReader(self.stat("--format", "csv", *script).splitlines()))
        self.assertEqual([(row["kind"], row["region"]) for row in table],
                         [("count", ""), ("count", "a")])
        self.assertRegex(self.stat(*script), r"(?s)time elapsed.*\na +1 +1 .* 1\d\d +page-faults")

    def test_every_process_is_heard_and_the_status_kept(self):
        script = f"{self.program} +a -a; {self.program} +b -b; exit 7"
        rows = parse_rows(self.stat("--format", "json", "sh", "-c", script, status=7))
        self.assertEqual({row.get("region") for row in rows}, {None, "a", "b"})

    def test_the_table_merges_the_processes(self):
        text = self.stat(self.program, *"fork +a touch 100 -a _exit join +a touch 300 -a".split())
        self.assertRegex(text, r"(?s)\na +2 +2 .*page-faults:u +4\d\d +1\d\d +2\d\d +3\d\d ")

    def test_rows_keep_each_process_and_thread(self):
        rows = parse_rows(self.stat("--format", "json", self.program, "threads", "2", "+a", "-a"))
        self.assertEqual([(bool(row["thread"]), row["host"]) for row in rows if "region" in row],
                         [(known, socket.gethostname()) for known in (False, True, True)])

    def test_a_command_without_regions_is_pointed_out(self):
        self.assertIn("reported no regions", self.stat("true"))

    def regions(self, *arguments, kind="count"):
        return {row["name"]: row for row in
                parse_rows(self.stat("--format", "json", *arguments), kind) if "region" in row}

    def test_options_that_regions_would_not_follow_are_refused(self):
        self.assertIn("--passes", self.stat("--passes", "true", status=125))

    def test_repeats_give_the_mean_and_the_range_of_the_runs(self):
        runs = scratch() / "runs"
        script = f"echo >>{runs}; {self.program} +a touch $(wc -l <{runs})000 -a"
        row = self.regions("-r", "3", "sh", "-c", script)["page-faults:u"]
        for key, pages in ("minimum", 1000), ("value", 2000), ("maximum", 3000):
            self.assertAlmostEqual(row[key], pages, delta=SLACK)
        self.assertEqual((row["calls"], row["ranks"]), (1, 1))
        self.assertRegex(self.stat("-r", "2", "sh", "-c", script),
                         r"(?s)\(2 runs\).*page-faults:u +45\d\d +40\d\d +45\d\d +50\d\d ")

    def test_perfs_layouts_name_the_region_last(self):
        script = [self.program, "+a,b", "touch", "100", "-a,b"]
        total, region = self.stat("-x,", *script).splitlines()
        self.assertEqual(total.count(","), 6)
        self.assertRegex(region, r"^1\d\d,,page-faults:u,\d+,100.00,,,region=a,b$")
        total, region = map(json.loads, self.stat("-j", *script).splitlines())
        self.assertEqual((list(region), region["region"]), ([*total, "region"], "a,b"))

    def test_spaces_keep_regions_apart_in_perfs_csv(self):
        text = self.stat("-x,", self.program, "+a", "-a", "+a ", "-a ", "+ a", "- a")
        rows = pmutab("report", "--format", "json", "-", input=text).rows("region")
        self.assertEqual([row["region"] for row in rows], ["a", "a\\x20", " a"])

    def test_a_recording_keeps_each_run(self):
        path = scratch() / "rows"
        self.assertRegex(self.stat("record", "-r", "2", "-o", path, self.program, "+a", "-a"),
                         r"\na +1 +1 ")
        self.assertEqual([row["run"] for row in parse_rows(path.read_text()) if "region" in row],
                         [1, 2])
        apart = pmutab("report", "--format", "json", "--per-thread", path).rows("region")
        self.assertEqual([row["run"] for row in apart], [1, 2])

    def test_the_side_is_passed_on(self):
        script = ["-e", "minor-faults", self.program, *"+a touch 100 -a".split()]
        self.assertGreaterEqual(self.regions("--all-user", *script)["minor-faults"]["value"], 100)
        row = self.regions("--all-kernel", *script)["minor-faults"]
        self.assertLess(row["value"] or 0, SLACK)

    def test_the_machine_is_passed_on_wherever_the_command_goes(self):
        (path := scratch() / "list.h").write_text("EVENT(mine, 0x2)\n")
        machine = os.path.relpath(make_sysroot("stat/software-core.txt"))
        script = ["sh", "-c", f"cd /proc; {self.program} +a touch 100 -a"]
        for name, *options in (("mine:u", "--event-list", path),
                               ("l1i_tlb_refill:u", "--model", "neoverse-n1")):
            row = self.regions("--sysroot", machine, *options, "-e", name, *script)[name]
            self.assertAlmostEqual(row["value"], 100, delta=SLACK)

    def test_the_users_metrics_are_passed_on(self):
        (path := scratch() / "metrics").write_text("Mine\r\nhalf [100%] = twice / 4\r\n")
        for runs in "1", "2":
            found = self.regions("-r", runs, "--metric", "twice = page-faults:u\n* 2",
                                 "--metrics-file", path, "-M", "half", self.program,
                                 *"+a touch 100 -a".split(), kind="metric")
            self.assertAlmostEqual(found["twice"]["value"], 200, delta=2 * SLACK)
            self.assertEqual((found["half"]["value"], found["half"]["unit"]),
                             (found["twice"]["value"] * 25, "%"))

    def test_names_and_states_pass_through_whole(self):
        name = ' "a",\r\n=b '
        rows = parse_rows(self.stat("--format", "json", "-e", "task-clock:u,duration_time",
                                    self.program, f"+{name}", f"-{name}", f"+{name}"), "count")
        faults, clock, duration = (row for row in rows if "region" in row)
        self.assertEqual((faults["region"], faults["state"]), (name, "suspect"))
        self.assertAlmostEqual(clock["value"], clock["raw"] / 1e6)
        self.assertEqual(duration["value"], duration["elapsed"])

    def test_hooks_are_not_the_command(self):
        self.assertIn("reported no regions",
                      self.stat("--pre", f"{self.program} +b -b 2>/dev/null", "true"))


if __name__ == "__main__":
    main()
