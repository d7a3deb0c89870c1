# SPDX-License-Identifier: GPL-2.0-only
"""stat's trust in its counts, on an emulated PMU with six counters and one for cycles."""

from support import main, parse_rows
from vm import GuestCase

TURNS = 20_000_000
HOTPLUG = "/sys/devices/system/cpu/cpu1/online"


def instructions(count):
    """Distinct events that all count instructions, and so have the same right answer."""
    return [f"cpu/inst_retired,name=i{index}/u" for index in range(count)]


class Counting:
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.guest.compile("stat/work.c", path="/data/work")

    def stat(self, arguments, **options):
        return self.guest.run(f"pmutab stat --format json {arguments}", **options)


class OneCpu(Counting):
    """With no other CPU to take turns with, a count repeats to within tens of instructions."""

    OPTIONS = {"cpus": 1}

    def with_pinned(self, count, command):
        """Run it while another user pins that many general counters on every CPU."""
        return self.guest.run(f"pmutab stat --quiet -a -e {','.join(['r08:D'] * count)} {command}")

    def test_a_ratios_operands_share_their_time(self):
        others = ",".join(["r3c:u"] * 9)
        done = self.stat(f"-e {others},cycles:u,instructions:u work spin={TURNS}")
        cycles, retired = (done.row("count", name=name) for name in ("cycles:u", "instructions:u"))
        self.assertEqual(cycles["state"], "scaled")
        self.assertEqual(cycles["running"], retired["running"])
        ratio = done.row("metric", name="insn_per_cycle")
        self.assertEqual(ratio["state"], "scaled")
        self.assertAlmostEqual(ratio["value"], 1, 3)
        self.assertAlmostEqual(ratio["coverage"], cycles["running"] / cycles["enabled"], 6)

    def test_a_preset_shares_the_counter_of_an_event_that_is_shown(self):
        # A seventh counter for instructions would be one too many.
        others = ",".join(["r3c:u"] * 5)
        for name in "instructions:u", "inst_retired:u":
            for events in f"PAPI_TOT_INS:u,{name}", f"{name},PAPI_TOT_INS:u":
                first, second, *_ = self.stat(f"-e {events},{others} work spin={TURNS // 4}") \
                    .rows("count")
                self.assertEqual((first["state"], second["state"], first["value"]),
                                 ("exact", "exact", second["value"]))

    def test_a_preset_is_not_misled_by_a_name(self):
        done = self.stat("-e cpu/r3c,name=instructions/,PAPI_TOT_INS work spin=1000000")
        self.assertGreater(done.row("count", name="PAPI_TOT_INS")["value"], 3e6)

    def test_text_explains_and_scripts_see_nothing(self):
        arguments = f"-e cycles:u,{','.join(['r3c:u'] * 9)},instructions:u work spin={TURNS}"
        text = self.guest.run(f"pmutab stat {arguments}").stderr
        self.assertRegex(text, r"insn per cycle +\(\d+\.\d\d%\) \[1\] ratio covers \d+% \[\d\]")
        self.assertIn("# [1] scaled: ", text)
        lines = self.guest.run(f"pmutab stat -x, {arguments}").stderr.splitlines()
        self.assertEqual({line.count(",") for line in lines}, {6})

    def test_no_scale_keeps_the_raw_count(self):
        for row in self.stat(f"--no-scale -e {','.join(instructions(9))} work spin={TURNS}") \
                .rows("count"):
            self.assertEqual((row["value"], row["state"]), (row["raw"], "scaled"))

    def test_a_refused_group_is_split(self):
        done = self.stat(f"-e '{{{','.join(instructions(9))}}}' work spin={TURNS}")
        for row in done.rows("count"):
            self.assertIn("does not fit", row["note"])
            self.assertAlmostEqual(row["value"] / (3 * TURNS), 1, delta=0.05)

    def test_a_group_that_never_runs_is_split_and_keeps_its_ratios(self):
        events = f"'{{cycles:u,{','.join(instructions(6))}}}'"
        for target in ("", "-a"):
            done = self.with_pinned(1, f"pmutab stat --format json {target} -e {events} "
                                       f"work spin={TURNS}")
            for row in done.rows("count"):
                self.assertIn("never ran", row["note"])
                self.assertGreater(row["value"], TURNS)
            ratios = [row["value"] for row in done.rows("metric")]
            self.assertEqual([round(ratio, 3) for ratio in ratios], [1] * 6)

    def test_with_no_counter_free_nothing_is_zero(self):
        done = self.with_pinned(6, "pmutab stat --format json -e r08:u,r08:uD work spin=1000")
        self.assertEqual([(row["value"], row["state"]) for row in done.rows("count")],
                         [(None, "not_counted")] * 2)

    def test_passes_give_the_exact_answer_for_two_phases(self):
        # The first phase is in the kernel, so a sample of the time misjudges user instructions.
        command = f"work touch=10000 spin={TURNS // 10}"
        truth = self.stat(f"-e instructions:u {command}").row("count")["value"]
        arguments = f"-e {','.join(instructions(12))} {command}"
        estimates = [row["value"] or 0 for row in self.stat(arguments).rows("count")]
        self.assertGreater(max(abs(value / truth - 1) for value in estimates), 0.05)
        for row in self.stat(f"--passes {arguments}").rows("count"):
            self.assertEqual((row["state"], row.get("note")), ("exact", None))
            self.assertAlmostEqual(row["value"], truth, delta=truth / 1000)

    def test_passes_that_differ_are_reported(self):
        script = "echo >>/tmp/runs; work spin=$(wc -l </tmp/runs)000000"
        text = self.guest.run(f"pmutab stat --passes -e {','.join(instructions(8))} "
                              f"sh -c '{script}'").stderr
        self.assertRegex(text, r"the passes differed by \d+% in instructions")
        self.assertIn("counted in 2 passes", text)

    def test_a_cgroups_time_is_that_of_the_run(self):
        # Not on the host: any task with counters of its own can put a cgroup's clock forward.
        self.guest.run("grep -q cgroup2 /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup")
        command = f"pmutab stat --format json -C 0 -e faults,cs -G /, work spin={TURNS}"
        row = self.guest.run(f"{command} 2>/dev/null; sleep 1; {command}").rows("count")[0]
        self.assertAlmostEqual(row["enabled"] / row["elapsed"], 1, delta=0.1)

    def test_an_ordinary_user_counts_user_space_and_is_told(self):
        self.guest.run("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        done = self.stat("-e cycles,instructions,cycles:k work spin=1000000", user=True)
        row = done.row("count", name="instructions:u")
        self.assertAlmostEqual(row["value"], 3e6, delta=2e5)
        self.assertIn("only user space", row["note"])
        self.assertEqual(done.row("metric", name="insn_per_cycle")["state"], "exact")
        self.assertIn("paranoid", done.row("count", name="cycles:k")["reason"])
        self.assertIn("whole CPUs", self.stat("-a true", user=True, status=125).stderr)
        roots = self.guest.run("sleep 600 >/dev/null 2>&1 & echo $!").stdout.strip()
        self.addCleanup(self.guest.run, f"kill {roots}")
        self.assertIn("another user", self.stat(f"-p {roots} true", user=True, status=125).stderr)


class TwoCpus(Counting):
    """A count here may include turns that QEMU gave the other CPU, so it has only a lower bound."""

    def assert_unscaled(self, row, at_least):
        self.assertEqual(row["value"], row["raw"])
        self.assertGreaterEqual(row["value"], at_least)

    def test_a_task_that_moves_is_not_scaled_up(self):
        done = self.stat(f"-A -e instructions:u work cpu=0 spin={TURNS} cpu=1 spin=1000000")
        first, second = done.rows("count")
        self.assertEqual((first["state"], second["state"]), ("exact", "exact"))
        self.assert_unscaled(first, 3 * TURNS)
        self.assert_unscaled(second, 3e6)
        self.assertLess(second["value"], 3 * TURNS)

    def test_a_cpu_that_goes_offline_keeps_its_count(self):
        self.addCleanup(self.guest.run, f"echo 1 >{HOTPLUG}")
        done = self.stat("-a -A -e instructions:u,cycles:u,faults sh -c "
                         f"'work cpu=1 spin=1000000; echo 0 >{HOTPLUG}; work spin={TURNS}'")
        for name in ("instructions:u", "cycles:u"):
            row = done.row("count", name=name, scope="cpu1")
            self.assertEqual(row["state"], "exact")
            self.assert_unscaled(row, 3e6)
            self.assertLess(row["value"], 3 * TURNS)

    def test_a_cpu_that_comes_back_is_counted_again(self):
        self.addCleanup(self.guest.run, f"echo 1 >{HOTPLUG}")
        script = ('await() { until grep -q "$1" /tmp/rows; do sleep 0.05; done; };'
                  f'echo 0 >{HOTPLUG}; await "was offline"; echo 1 >{HOTPLUG}; await "came back";'
                  f"work cpu=1 spin={TURNS}")
        self.stat(f"-a -A -I 50 --summary -o /tmp/rows -e instructions:u sh -c '{script}'",
                  timeout=300)
        [total] = [row for row in parse_rows(self.guest.run("cat /tmp/rows").stdout, "count")
                   if (row["scope"], row["time"]) == ("cpu1", None)]
        self.assertEqual(total["state"], "scaled")
        self.assertIn("came back", total["reason"])
        self.assert_unscaled(total, 3 * TURNS)

    def test_a_pinned_event_that_loses_its_counter_is_not_exact(self):
        command = f"pmutab stat --format json -e r08:uD work spin={TURNS} cpu=1 spin={TURNS}"
        self.assertEqual(self.guest.run(command).row("count")["state"], "exact")
        done = self.guest.run(f"pmutab stat --quiet -C 1 -e {','.join(['r08:D'] * 6)} "
                              f"taskset -c 0 {command}")
        self.assertEqual(done.row("count")["state"], "scaled")

    def test_reading_while_children_come_and_go(self):
        done = self.stat("-I 1 -e cycles,instructions,faults,cs sh -c "
                         "'for i in $(seq 40); do true | true; done'")
        self.assertGreater(len(done.rows("count")), 8)


class OneCpuLinux61(OneCpu, GuestCase):
    NAME = "arm64-6.1"


class OneCpuLinux73(OneCpu, GuestCase):
    NAME = "arm64-7.3"


class TwoCpusLinux61(TwoCpus, GuestCase):
    NAME = "arm64-6.1"


class TwoCpusLinux73(TwoCpus, GuestCase):
    NAME = "arm64-7.3"


if __name__ == "__main__":
    main()
