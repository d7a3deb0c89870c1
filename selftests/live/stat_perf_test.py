# SPDX-License-Identifier: GPL-2.0-only
"""stat beside the installed perf: its options, its layouts and its counts."""

import functools
import json
import os
import re
import subprocess
import time
import unittest
from pathlib import Path

from support import PMUTAB, compile_c, main, make_sysroot, pmutab, require, run, scratch
from support.linux import linux_tree

EVENTS = "cpu-clock,page-faults,{context-switches,minor-faults}:k,software/config=99/"
AGGREGATIONS = ([], ["-a"], ["-a", "-A"], ["-C", "0"], ["-a", "--per-core"], ["-a", "--per-die"],
                ["-a", "--per-socket"], ["-a", "--per-node"])
REFUSED = {"iostat", "bpf-prog", "bpf-counters", "bpf-attr-map", "record-tpebs", "tpebs-mode"}

TSX_AND_SMI = """
sys/bus/event_source/devices/cpu/events/cycles-t = event=0x01
sys/bus/event_source/devices/cpu/events/tx-start = event=0x02
sys/bus/event_source/devices/msr/type = 1
sys/bus/event_source/devices/msr/events/aperf = config=0x01
sys/bus/event_source/devices/msr/events/smi = config=0x03
"""


@functools.cache
def work():
    return compile_c("stat/work.c", "-no-pie")


def shape(text, layout):
    """What a script relies on: everything but the figures themselves."""
    # perf prints a null pointer where an event has no ratio.
    text = re.sub(r"[KMG]/sec", "/sec", text).replace('"(null)"', '""')
    if layout:
        return re.sub(r" *\d+(\.\d+)?(?![\w/])", lambda m: "N" + "." * len(m[1] or ""),
                      text).splitlines()
    # A spread is left out if it is 0, and a share of the time unless two clocks happen to differ.
    text = re.sub(r"(?m)^# \[.*\n| \[\d+\].*|  \( \+-.*|  \([\d.]+%\).*", "", text)
    # In text a figure stands for the column in which it ends, and a word for that of its start.
    return [[word.end() if re.fullmatch(r"[\d.]+", word[0]) else (word.start(), word[0])
             for word in re.finditer(r"\S+", line)] if " +- " not in line else "mean"
            for line in text.splitlines()]


class RootCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        require("perf")
        if os.geteuid():
            raise unittest.SkipTest("counting whole CPUs needs root")
        if run("perf", "stat", "-a", "-e", "cs", "true", status=None).status:
            raise unittest.SkipTest("perf may not count here")

    def require_tracepoints(self):
        if run("perf", "stat", "-e", "syscalls:sys_enter_getppid", "true", status=None).status:
            self.skipTest("perf finds no tracepoints of system calls")

    def cgroups(self, *names):
        mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
        roots = [mount[1] for mount in mounts if mount[2] == "cgroup" and "perf_event" in mount[3]]
        roots += [mount[1] for mount in mounts if mount[2] == "cgroup2"]
        paths = [Path(root) / f"pmutab-{os.getpid()}-{name}"
                 for root in roots[:1] for name in names]
        if not paths or not os.access(roots[0], os.W_OK):
            self.skipTest("no cgroup can be made")
        for path in paths:
            path.mkdir()
            self.addCleanup(path.rmdir)
        return paths


class Layouts(RootCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        if " 6.1." not in run("perf", "--version").stdout:
            raise unittest.SkipTest("the layouts are those of perf 6.1, and this is another")

    def assert_same(self, *arguments):
        for layout in ([], ["-x", ";"], ["-j"]):
            with self.subTest(layout + list(arguments)):
                ours, theirs = (run(tool, "stat", *layout, *arguments, env={"LC_ALL": "C"}).stderr
                                for tool in (PMUTAB, "perf"))
                self.assertEqual(shape(ours, layout), shape(theirs, layout), ours + theirs)
                for line in ours.splitlines() if layout == ["-j"] else []:
                    json.loads(line)

    def test_every_aggregation(self):
        for aggregation in AGGREGATIONS:
            self.assert_same(*aggregation, "-e", EVENTS, "sleep", "0.01")

    def test_events_with_no_clock_and_short_units(self):
        self.assert_same("-e", "faults,cs", "true")
        self.assert_same("-a", "-A", "-e", "duration_time,cs", "true")

    def test_intervals(self):
        for aggregation in AGGREGATIONS[1:]:
            self.assert_same(*aggregation, "-e", EVENTS, "-I", "100", "--interval-count", "1")

    def test_summaries(self):
        for options in (["-A"], ["--no-csv-summary"]):
            self.assert_same("-a", "-e", EVENTS, "-I", "100", "--interval-count", "1", "--summary",
                             *options)

    def test_repeats(self):
        self.assert_same("-r", "2", "-e", EVENTS, "true")

    def test_the_default_events(self):
        # A line with no event is a second ratio, which depends on what got a counter.
        ours, theirs = ({line.split(",")[2] for line in
                         run(tool, "stat", "-x,", "-ddd", "true").stderr.splitlines()} - {""}
                        for tool in (PMUTAB, "perf"))
        self.assertEqual(ours, {name for name in theirs if not re.search("slots|topdown", name)})

    def test_threads(self):
        with subprocess.Popen([work(), "ready", "spin=1000000000000"],
                              stdout=subprocess.PIPE) as target:
            self.addCleanup(target.kill)
            target.stdout.readline()
            used = f"$(cut -d' ' -f14 /proc/{target.pid}/stat)"
            until_it_has_run = f"before={used}; while [ {used} = $before ]; do sleep 0.01; done"
            self.assert_same("--per-thread", "-p", str(target.pid), "-e", "task-clock,faults",
                             "sh", "-c", until_it_has_run)
            target.kill()

    def test_cgroups(self):
        self.cgroups("a")
        self.assert_same("-a", "-e", "cpu-clock,faults", "-G", "/", "sleep", "0.01")


class Options(RootCase):
    def test_every_option_of_perf_works_or_is_refused_by_name(self):
        folder = scratch()
        os.mkfifo(folder / "ctl")
        self.require_tracepoints()
        self.cgroups("a")
        me = str(os.getpid())
        values = {
            "cpu": "0", "delay": "1", "event": "cs", "cgroup": "/", "interval-print": "100",
            "metrics": "CPUs_utilized", "output": folder / "out", "pid": me, "tid": me,
            "repeat": "2", "field-separator": ",", "control": f"fifo:{folder}/ctl",
            "cputype": "core", "filter": "prev_pid > 0", "for-each-cgroup": "/", "log-fd": "2",
            "interval-count": "1", "pre": "true", "post": "true", "td-level": "1",
            "timeout": "1000", "bpf-prog": "1", "bpf-attr-map": "x",
            "pmu-filter": "cpu", "pfm-events": "cs", "tpebs-mode": "mean",
        }
        # A stand-in for the hardware that perf, too, needs for these options.
        intel = ["--sysroot", make_sysroot("stat/software-core.txt", TSX_AND_SMI)]
        before = {
            "transaction": intel, "smi-cost": intel,
            "cgroup": ["-a", "-e", "cs"], "for-each-cgroup": ["-a"], "table": ["-r", "2"],
            "filter": ["-e", "sched:sched_switch"], "interval-count": ["-I", "10"],
            "topdown": ["--model", "icelakex"], "td-level": ["--model", "icelakex", "--topdown"],
        }
        options = re.findall(r"(?m)^ +(?:(-\w), )?--([\w-]+)",
                             run("perf", "stat", "-h", status=None).stderr)
        self.assertGreater(len(options), 50)
        if " 6.1." not in run("perf", "--version").stdout:
            self.skipTest("the options are those of perf 6.1, and this is another")
        # perf 7.3 is not built here, so its options are read from its source.
        source = (linux_tree("7.3") / "tools" / "perf" / "builtin-stat.c").read_text()
        newer = re.findall(r'OPT_\w+\((?:\'(\w)\'|0), "([\w-]+)"',
                           source[source.rindex("struct option stat_options[]"):])
        self.assertGreater(len(newer), 65)
        options = dict.fromkeys(options + [(short and "-" + short, name) for short, name in newer])
        manual = pmutab("stat", "--help").stdout
        for short, name in options:
            for spelling in filter(None, (short, "--" + name)):
                with self.subTest(spelling):
                    done = pmutab("stat", *before.get(name, []), spelling,
                                  *([values[name]] if name in values else []), "true",
                                  status=125 if name in REFUSED else 0)
                    if name in REFUSED:
                        self.assertRegex(done.stderr, f"--{name}.* is not supported")
                    elif name not in ("scale", "affinity"):
                        self.assertIn("--" + name, manual)


class Counts(RootCase):
    def both(self, *arguments):
        """Each line's event and count, which must be the same as perf's."""
        self.require_tracepoints()
        ours, theirs = ([(line.split(";")[2], line.split(";")[0]) for line in
                         run(tool, "stat", "-x;", *arguments).stderr.splitlines()]
                        for tool in (PMUTAB, "perf"))
        self.assertEqual(sorted(ours), sorted(theirs))
        return dict(ours)

    def test_tracepoints_with_globs(self):
        counts = self.both("-e", "syscalls:sys_*_getppid", work(), "call=77")
        self.assertEqual(list(counts.values()), ["77", "77"])

    def test_a_filter(self):
        arguments = ["-e", "syscalls:sys_exit_getppid", "--filter"]
        for condition, count in (("ret > 0", "5"), ("ret < 0", "0")):
            self.assertEqual(list(self.both(*arguments, condition, work(), "call=5").values()),
                             [count])
        self.assertIn("rejects the filter",
                      pmutab("stat", *arguments, "no such", "true", status=125).stderr)

    def test_a_breakpoint(self):
        event = f"mem:{run(work(), 'address').stdout.strip()}/4:w:u"
        done = pmutab("stat", "--format", "json", "-e", event, work(), "write=123").row("count")
        if done["state"] == "unsupported":
            self.skipTest(done["reason"])
        self.assertEqual(done["value"], 123)
        self.assertRegex(run("perf", "stat", "-x,", "-e", event, work(), "write=123").stderr,
                         "^123,")

    def test_counting_starts_at_the_exec(self):
        self.assertEqual(self.both("-e", "syscalls:sys_enter_execve", "true"),
                         {"syscalls:sys_enter_execve": "0"})

    def test_each_cgroup_has_its_own(self):
        self.require_tracepoints()
        busy, idle = self.cgroups("busy", "idle")
        done = pmutab("stat", "--format", "json", "-a", "-e", "syscalls:sys_enter_getppid",
                      "--for-each-cgroup", f"^pmutab-{os.getpid()}-", "sh", "-c",
                      f"echo $$ >{busy}/cgroup.procs; exec {work()} call=42")
        self.assertEqual(done.row("count", cgroup=busy.name)["value"], 42)
        self.assertEqual(done.row("count", cgroup=idle.name)["state"], "not_counted")

    def test_uncore_instances_are_summed_unless_told_otherwise(self):
        arguments = ["stat", "--format", "json", "--sysroot",
                     make_sysroot("stat/software-core.txt"), "-e", "ticks,faults"]
        start = time.monotonic_ns()
        row = pmutab(*arguments, "sleep", "0.2").row("count", name="ticks")
        # Each of the two is a clock. It is not the monotonic one, hence the 1%.
        self.assertTrue(0.99 * 0.2e9 < row["value"] / 2 < 1.01 * (time.monotonic_ns() - start), row)
        self.assertEqual([row["name"] for row in
                          pmutab(*arguments, "--no-merge", "true").rows("count")],
                         ["ticks [uncore_imc_0]", "ticks [uncore_imc_1]", "faults"])

    def test_a_metric_does_not_mix_a_cgroup_with_the_machine(self):
        idle, = self.cgroups("idle")
        done = pmutab("stat", "--format", "json", "-a", "-e", "faults", "-G", idle.name,
                      "--metric", "x=faults/cpu\\-clock", "-M", "x", "true")
        self.assertGreater(done.row("metric", name="x")["value"], 0)

    def test_an_uncore_count_is_not_passed_off_as_a_cgroups(self):
        row = pmutab("stat", "--format", "json", "--sysroot",
                     make_sysroot("stat/software-core.txt"), "-a", "-e", "ticks", "-G", "/",
                     "true", status=None).row("count", state="unsupported")
        self.assertIn("whole machine", row["reason"])

    def test_224_cpus_beyond_the_hard_limit(self):
        machine = make_sysroot("sys/devices/system/cpu/online = 0-223\n")
        done = run("prlimit", "--nofile=1024", PMUTAB, "stat", "--sysroot", machine, "-a", "-e",
                   "cs,faults,migrations,cpu-clock,minor-faults,major-faults", "echo", "ran",
                   status=125)
        self.assertRegex(done.stderr, r"needs 13[4-7]\d file descriptors")
        self.assertEqual(done.stdout, "")

    def test_a_recording_can_be_reported_in_another_aggregation(self):
        folder = scratch()
        live = pmutab("stat", "record", "--format", "json", "-a", "-e", "cpu-clock,faults", "true",
                      cwd=folder).row("count", name="faults")
        for options in ([], ["--per-socket"]):
            saved = pmutab("stat", "report", "--format", "json", *options, cwd=folder)
            self.assertEqual(sum(row["value"] for row in saved.rows("count")
                                 if row["name"] == "faults"), live["value"])

    def test_a_tick_writes_once_and_allocates_nothing(self):
        for style in ([], ["--format", "json"]):
            command = [PMUTAB, "stat", "-a", "-A", *style, "-e", ",".join(["cs"] * 80), "-I", "5",
                       "--interval-count", "7"]
            log = scratch() / "log"
            run(require("strace"), "-o", log, "-e", "trace=write", *command)
            self.assertEqual(log.read_text().count("write("), 7)
            trace = run(require("valgrind"), "-q", "--trace-malloc=yes", *command).stderr
            rows = list(re.finditer(r"CPU\d|cpu\d", trace))
            self.assertIn("alloc(", trace[:rows[0].start()])
            self.assertNotIn("alloc(", trace[rows[0].start():rows[-1].start()])


class Locale(unittest.TestCase):
    def test_only_text_follows_a_decimal_comma(self):
        folder = scratch()
        run(require("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE")
        arguments = ["--sysroot", make_sysroot("stat/software-core.txt"), "-e",
                     "quarters:u,faults:u", work(), "touch=2000"]

        def stat(*style):
            return pmutab("stat", *style, *arguments, env={"LOCPATH": folder, "LC_ALL": "de_DE"})

        row = stat("--format", "json").row("count", name="quarters:u")
        self.assertEqual(row["value"], row["raw"] / 4)
        self.assertRegex(stat("-x;").stderr, r"^\d+\.\d\d;Joules;")
        self.assertRegex(stat().stderr, r"\d+,\d\d Joules .*\n +2\.\d\d\d +faults")
        self.assertRegex(stat("--no-big-num").stderr, r" 2\d\d\d +faults")


if __name__ == "__main__":
    main()
