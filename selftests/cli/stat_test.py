# SPDX-License-Identifier: GPL-2.0-only
"""stat on software events, which every host has."""

import csv
import functools
import io
import os
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from support import (PMUTAB, compile_c, environment, has_core_pmu, main, make_sysroot, parse_rows,
                     pmutab, run, scratch)

PAGES = 2000


@functools.cache
def work():
    return compile_c("stat/work.c", "-no-pie")


@functools.cache
def machine():
    return make_sysroot("stat/software-core.txt")


def stat(*arguments, **options):
    return pmutab("stat", "--format", "json", *arguments, **options)


def counts(*arguments, **options):
    """By name, less the :u that an ordinary user's events gain."""
    return {row["name"].removesuffix(":u"): row
            for row in stat(*arguments, **options).rows("count")}


def start(*arguments, **options):
    return subprocess.Popen([PMUTAB, "stat", *arguments], env=environment(), text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def is_running(pid):
    return Path(f"/proc/{pid}").exists()


class StatCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        done = stat("-e", "task-clock", "true", status=None)
        if "cannot count" in done.stderr:
            raise unittest.SkipTest(done.stderr.strip())

    def assert_pages(self, value, pages=PAGES):
        self.assertTrue(pages <= value < pages + 500, f"{value} faults for {pages} pages")

    def assert_refused(self, words, *arguments):
        self.assertIn(words, pmutab("stat", *arguments, status=125).stderr)


class Counting(StatCase):
    def test_each_page_touched_is_a_fault(self):
        row = counts("-e", "page-faults:u", work(), f"touch={PAGES}")["page-faults"]
        self.assert_pages(row["value"])
        self.assertEqual((row["state"], row["reason"], row["scope"], row["raw"]),
                         ("exact", None, "all", row["value"]))

    def test_children_count_unless_told_otherwise(self):
        command = ["sh", "-c", f"{work()} touch={PAGES}; true"]
        self.assert_pages(counts("-e", "faults", *command)["faults"]["value"])
        self.assert_pages(counts("-i", "-e", "faults", *command)["faults"]["value"], 0)
        self.assert_pages(counts("-i", "--inherit", "-e", "faults", *command)["faults"]["value"])

    def test_hardware_is_unsupported_without_a_pmu(self):
        if has_core_pmu():
            self.skipTest("this host has a PMU")
        done = stat("-e", "cycles:u,faults:u", "--metric", "per_cycle=faults:u / cycles:u", "true")
        row = done.row("count", name="cycles:u")
        self.assertEqual((row["value"], row["state"]), (None, "unsupported"))
        self.assertIn("no hardware PMU", row["reason"])
        ratio = done.row("metric", name="per_cycle")
        self.assertEqual((ratio["value"], ratio["state"]), (None, "undefined"))
        self.assertIn("cycles", ratio["reason"])
        text = pmutab("stat", "-e", "cycles:u", "true").stderr
        self.assertRegex(text, r"<not supported> +cycles:u +\[1\]\n")
        self.assertIn("# [1] unsupported: this machine has no hardware PMU", text)

    def test_time_on_another_cpu_is_not_scaled_up(self):
        cpus = sorted(os.sched_getaffinity(0))
        if len(cpus) < 2:
            self.skipTest("there is only one CPU")
        done = stat("-A", "-e", "faults:u", work(), f"cpu={cpus[0]}", "touch=3000",
                    f"cpu={cpus[1]}", "touch=1000")
        for cpu, pages in zip(cpus, (3000, 1000)):
            row = done.row("count", scope=f"cpu{cpu}")
            self.assertEqual(row["state"], "exact")
            self.assert_pages(row["value"], pages)

    def test_a_running_process_and_one_of_its_threads(self):
        for option, pages in (("-p", PAGES), ("-t", 0)):
            with self.subTest(option):
                target = subprocess.Popen([work(), "thread", "ready", "wait", f"touch={PAGES}"],
                                          stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                target.stdout.readline()
                read, write = os.pipe()
                tool = start("--format", "json", option, str(target.pid), "-e", "faults:u",
                             "--control", f"fd:0,{write}", stdin=subprocess.PIPE, pass_fds=[write])
                print("ping", file=tool.stdin, flush=True)
                self.assertEqual(os.read(read, 5), b"ack\n\0")
                target.communicate(b"\n")
                [row] = parse_rows(tool.communicate()[1], "count")
                self.assert_pages(row["value"], pages)
                os.close(read)
                os.close(write)

    def test_control_counts_only_the_enabled_part(self):
        folder = scratch()
        os.mkfifo(folder / "ctl")
        os.mkfifo(folder / "ack")
        script = (f"say() {{ echo $1 >ctl; head -c 5 ack >/dev/null; }}; {work()} touch=3000;"
                  f"say enable; {work()} touch={PAGES}; say disable; {work()} touch=3000")
        row = counts("-D", "-1", "--control", "fifo:ctl,ack", "-e", "faults", "sh", "-c", script,
                     cwd=folder)["faults"]
        self.assertTrue(PAGES <= row["value"] < 3000, row)

    def test_control_holds_for_a_child_that_is_being_forked(self):
        folder = scratch()
        os.mkfifo(folder / "ctl")
        os.mkfifo(folder / "ack")
        script = ("say() { echo $1 >ctl; head -c 5 ack >/dev/null; }; for i in $(seq 50); do "
                  f"say enable; {work()} write=1; say disable; {work()} write=2; done")
        event = f"mem:{run(work(), 'address').stdout.strip()}/4:w:u"
        row = stat("-D", "-1", "--control", "fifo:ctl,ack", "-e", event, "sh", "-c", script,
                   cwd=folder).row("count")
        if row["state"] == "unsupported":
            self.skipTest(row["reason"])
        self.assertEqual(row["value"], 50)

    def test_never_enabled_is_not_zero(self):
        row = counts("-D", "-1", "-e", "faults", "true")["faults"]
        self.assertEqual((row["value"], row["state"]), (None, "not_counted"))

    def test_repeats_give_each_run_and_the_mean(self):
        script = f"echo >>runs; {work()} touch=$(($(wc -l <runs) * {PAGES}))"
        done = stat("-r", "3", "-e", "faults:u", "sh", "-c", script, cwd=scratch())
        runs = [done.row("count", name="faults:u", run=run)["value"] for run in (1, 2, 3)]
        mean = done.row("count", name="faults:u", run=None)
        self.assertAlmostEqual(mean["value"], sum(runs) / 3, 3)
        self.assertAlmostEqual(mean["spread"], 100 * PAGES / 3 ** 0.5 / mean["value"], delta=1)

    def test_intervals_add_up_and_the_last_is_short(self):
        with start("--format", "json", "-I", "20", "--summary", "-e", "faults:u", work(),
                   "touch=500", "wait", "touch=500", stdin=subprocess.PIPE) as tool:
            first = tool.stderr.readline()
            tool.stdin.close()
            *parts, total = parse_rows(first + tool.stderr.read(), "count")
        self.assertGreater(len(parts), 1)
        self.assertEqual((total["time"], total["value"]),
                         (None, sum(row["value"] or 0 for row in parts)))
        self.assertAlmostEqual(sum(row["elapsed"] for row in parts) / 1e9, parts[-1]["time"], 6)

    def test_a_partial_interval_is_divided_by_its_own_length(self):
        done = stat("-I", "100000", "-e", "task-clock", "true")
        clock = done.row("count")
        self.assertAlmostEqual(done.row("metric", name="CPUs_utilized")["value"],
                               clock["value"] / 1000 / clock["time"], 5)


class Names(StatCase):
    def count(self, event):
        return stat("--sysroot", machine(), "-e", event, work(), f"touch={PAGES}").row("count")

    def test_every_spelling_reaches_the_same_code(self):
        for event in ("mixed_case:u", "MIXED_CASE:u", "cpu/mixed_case/u", "r2:u", "cpu/r2/u",
                      "cpu/event=2/u", "cpu/event=0x2,umask=0/:u", "cpu/config=2/u", " {r2}:u ",
                      "cpu/needs_value,event=2/u", "mixed_case/umask=0/u", "faults/period=9/u"):
            with self.subTest(event):
                self.assert_pages(self.count(event)["value"])

    def test_sysfs_wins_over_the_table(self):
        self.assert_pages(self.count("EX_RET_BRN:u")["value"])

    def test_a_hybrid_cpu_that_the_kernel_takes_for_plain_is_noted(self):
        for model, noted in (("alderlake", True), ("icelake", False)):
            row = stat("--sysroot", machine(), "--model", model, "-e", "baclears.any:u",
                       "true").row("count")
            self.assertEqual("big cores" in row.get("note", ""), noted)

    def test_scale_and_unit(self):
        row = self.count("quarters:u")
        self.assertEqual((row["value"], row["unit"]), (row["raw"] / 4, "Joules"))

    def test_a_missing_term_is_named_and_never_dropped(self):
        for event in ("offcore:u", "cpu/event=0x2,offcore_rsp=0x1/u"):
            row = self.count(event)
            self.assertEqual(row["state"], "unsupported")
            self.assertIn("offcore_rsp", row["reason"])

    def test_a_split_field(self):
        arguments = ["--sysroot", machine(), "-v", "-e"]
        self.assertIn("config=0x1000000c7 ", pmutab("stat", *arguments, "cpu/event=0x1c7/",
                                                    "true").stderr)
        self.assert_refused("out of range", *arguments, "cpu/event=0x1000/", "true")

    def test_a_ratio_needs_no_generic_name_but_one_context(self):
        def ratios(events):
            return [row["name"] for row in
                    stat("--sysroot", machine(), "-e", events, "true").rows("metric")]

        self.assertIn("insn_per_cycle", ratios("r1:u,cpu/event=2,name=other/u"))
        self.assertNotIn("insn_per_cycle", ratios("r1:u,r2:uI"))

    def test_a_misspelt_name_gets_the_nearest(self):
        for wrong, right in (("cyclse", "cycles"), ("page_faults", "page-faults"),
                             ("ex_ret_instrr", "ex_ret_instr"), ("cpu/quartes/", "quarters")):
            self.assert_refused(f"did you mean {right}", "--sysroot", machine(), "-e", wrong,
                                "true")

    def test_a_colon_is_not_always_meant_for_a_tracepoint(self):
        for event, words in (("LS_DISPATCH:LD_DISPTCH", "did you mean ls_dispatch.ld_dispatch"),
                             ("cycles:user", "no event is named 'cycles.user'"),
                             ("PAPI_TOT_INS:user", "one colon"), ("sched:none", "tracepoint")):
            self.assert_refused(words, "--sysroot", machine(), "-e", event, "true")

    def test_a_small_metric_does_not_read_as_zero(self):
        for formula, shown in ("1 / 30000", "0.000033"), ("0", "0.00"), ("1 / 3", "0.33"):
            self.assertIn(f" {shown} x", pmutab("stat", "--metric", f"x={formula}", "true").stderr)

    def test_bad_syntax_names_its_cause(self):
        for event, words in (("{cs", "closing '}'"), ("cs,", "missing"), ("cs:z", "'z'"),
                             ("{{cs}}", "missing"), ("cpu/event=1", "closing '/'"),
                             ("nopmu/a=1/", "nopmu"), ("cpu/event=1x/", "1x"), ("cs:b", "BPF"),
                             ("mem:zz", "mem:ADDRESS"), ("PAPI_NOPE", "PAPI_NOPE"),
                             ("x" * 5000, "longer than"), ("cs," * 20000 + "cs", "more than")):
            with self.subTest(event[:20]):
                self.assert_refused(words, "-e", event, "true")

    def test_names_stay_text(self):
        name = '=a,"b\x1b[1m'
        event = f"software/config=2,name='{name}'/u"
        self.assertEqual(stat("-e", event, "true").row("count")["name"], name)
        table = pmutab("stat", "--format", "csv", "-e", f"{event},cpu/event=1,umask=2/u", "true")
        self.assertEqual([row["name"] for row in csv.DictReader(io.StringIO(table.stderr))][:2],
                         ["'" + name, "cpu/event=1,umask=2/u"])
        for layout in ([], ["-x;"], ["-j"]):
            self.assertNotIn("\x1b", pmutab("stat", *layout, "-e", event, "true").stderr)


class Running(StatCase):
    def test_exit_statuses(self):
        for status, command in ((7, ["sh", "-c", "exit 7"]), (137, ["sh", "-c", "kill -9 $$"]),
                                (127, ["no-such-command"]), (126, ["/dev/null"])):
            pmutab("stat", "-e", "faults", *command, status=status)

    def test_lost_output_is_a_failure(self):
        for style in ([], ["--format", "csv"], ["-I", "10"]):
            self.assert_refused("No space left", "-o", "/dev/full", *style, "sleep", "0.02")

    def test_a_closed_pipe_ends_the_workload(self):
        tool = start("-I", "10", work(), "ready", "sleep=60000")
        pid = int(tool.stdout.readline())
        tool.stderr.close()
        self.assertEqual(tool.wait(), 125)
        tool.stdout.close()
        self.assertFalse(is_running(pid))

    def test_an_interrupt_prints_the_last_interval_and_leaves_no_child(self):
        tool = start("--format", "json", "-I", "100000", "-e", "faults:u", "sh", "-c",
                     f"{work()} sleep=60000 & echo $!;"
                     f"exec {work()} touch={PAGES} ready sleep=60000")
        grandchild = int(tool.stdout.readline())
        # The shell could lose a signal that came just before its exec.
        tool.stdout.readline()
        tool.send_signal(signal.SIGINT)
        [row] = parse_rows(tool.communicate()[1], "count")
        self.assertEqual(tool.returncode, 130)
        self.assert_pages(row["value"])
        self.assertFalse(is_running(grandchild))

    def test_a_timeout_is_no_failure(self):
        self.assertEqual(counts("--timeout", "20", "-e", "faults", "sleep", "600",
                                timeout=60)["faults"]["state"], "exact")

    def test_zero_leaves_an_option_off_as_in_perf(self):
        for option in "--timeout", "--log-fd", "-I", "-D", "--interval-count":
            self.assertIsNone(counts(option, "0", "-e", "faults", "true")["faults"]["time"])
        self.assert_refused("10 ms or more", "--timeout", "9", "true")

    def test_a_reader_that_the_shell_started_outlives_the_workload(self):
        script = 'exec "$0" stat --timeout 20 -e faults sleep 600 2> >(cat)'
        self.assertIn("faults", run("bash", "-c", script, PMUTAB, timeout=60).stdout)

    def test_the_workload_inherits_nothing_of_the_tools(self):
        command = ["sh", "-c", "ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status"]
        self.assertEqual(stat("-o", scratch() / "rows", *command).stdout, run(*command).stdout)

    def test_the_descriptor_limit(self):
        def limited(hard):
            return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, hard))}

        arguments = ["-e", ",".join(["faults"] * 100), "sh", "-c", "ulimit -n"]
        self.assertEqual(stat(*arguments, **limited(512)).stdout, "64\n")
        done = stat(*arguments, status=125, **limited(64))
        self.assertRegex(done.stderr, r"needs 1\d\d file descriptors, but the hard limit is 64")
        self.assertEqual(done.stdout, "")

    def test_a_container_is_named(self):
        no_perf = compile_c("stat/no_perf.c")
        done = run(no_perf, PMUTAB, "stat", "true", status=125)
        self.assertIn("seccomp", done.stderr)
        self.assertNotIn("paranoid", done.stderr)
        self.assertIn("task-clock", run(no_perf, PMUTAB, "list").stdout)

    def test_a_mistake_truncates_nothing(self):
        path = scratch() / "rows"
        path.write_text("kept")
        self.assert_refused("no event", "-o", path, "-e", "nothing-like-it", "true")
        self.assertEqual(path.read_text(), "kept")

    def test_appended_csv_has_one_header(self):
        path = scratch() / "rows.csv"
        for _ in range(2):
            pmutab("stat", "--format", "csv", "--append", "-o", path, "-e", "faults", "true")
        self.assertEqual([line.split(",")[0] for line in path.read_text().splitlines()],
                         ["kind", "count", "count"])

    def test_hooks_surround_each_run(self):
        done = stat("-r", "2", "--pre", "echo a", "--post", "echo c", "echo", "b")
        self.assertEqual(done.stdout.split(), list("abcabc"))
        self.assert_refused("--pre command ended with status 3", "--pre", "exit 3", "true")

    def test_refusals_name_the_option(self):
        for words, *arguments in (("--iostat", "--iostat"), ("--bpf-counters", "--bpf-counters"),
                                  ("--bpf-prog", "-b", "1"), ("'--nope'", "--nope"),
                                  ("needs -I", "--interval-count", "1"), ("'x'", "-r", "x"),
                                  ("CPU 9999", "-C", "9999"), ("CPU list", "-C", "1-"),
                                  ("no process", "-p", "4194304"), ("-a", "-e", "cs", "-G", "x")):
            with self.subTest(arguments):
                self.assert_refused(words, *arguments, "true")


if __name__ == "__main__":
    main()
