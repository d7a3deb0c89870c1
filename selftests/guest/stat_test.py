# SPDX-License-Identifier: GPL-2.0-only
"""stat's trust in its counts, on an emulated PMU with six counters and one for cycles."""

from support import main
from vm import GuestCase

TURNS = 20_000_000
HOTPLUG = "/sys/devices/system/cpu/cpu1/online"


def instructions(count):
    """Distinct events that all count instructions, and so have the same right answer."""
    return [f"cpu/inst_retired,name=i{index}/u" for index in range(count)]


class EveryKernel:
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.guest.compile("stat/work.c", path="/data/work")

    def stat(self, arguments, **options):
        return self.guest.run(f"pmutab stat --format json {arguments}", **options)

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

    def test_a_group_that_never_runs_is_split_ratio_by_ratio(self):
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

    def test_a_pinned_event_that_loses_its_counter_is_not_exact(self):
        command = f"pmutab stat --format json -e r08:uD work spin={TURNS} cpu=1 spin={TURNS}"
        self.assertEqual(self.guest.run(command).row("count")["state"], "exact")
        done = self.guest.run(f"pmutab stat --quiet -C 1 -e {','.join(['r08:D'] * 6)} "
                              f"taskset -c 0 {command}")
        self.assertEqual(done.row("count")["state"], "scaled")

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

    def test_a_task_that_moves_is_not_scaled_up(self):
        done = self.stat("-A -e instructions:u work cpu=0 spin=3000000 cpu=1 spin=1000000")
        for scope, expected in (("cpu0", 9e6), ("cpu1", 3e6)):
            row = done.row("count", scope=scope)
            self.assertEqual(row["state"], "exact")
            self.assertAlmostEqual(row["value"], expected, delta=2e5)

    def test_a_cpu_that_goes_offline_keeps_its_count(self):
        self.addCleanup(self.guest.run, f"echo 1 >{HOTPLUG}")
        done = self.stat("-a -A -e instructions:u,cycles:u,faults sh -c "
                         f"'work cpu=1 spin=1000000; echo 0 >{HOTPLUG}; work spin={TURNS}'")
        for name in ("instructions:u", "cycles:u"):
            row = done.row("count", name=name, scope="cpu1")
            self.assertEqual(row["state"], "exact")
            self.assertAlmostEqual(row["value"], 3e6, delta=1e6)

    def test_a_cpu_that_comes_back_is_counted_again(self):
        done = self.stat("-a -A -I 50 --summary -e instructions:u sh -c "
                         f"'echo 0 >{HOTPLUG}; sleep 0.2; echo 1 >{HOTPLUG}; sleep 0.2;"
                         "work cpu=1 spin=1000000'")
        rows = [row for row in done.rows("count") if row["scope"] == "cpu1"]
        self.assertIn("the CPU was offline", [row["reason"] for row in rows])
        self.assertEqual(rows[-1]["state"], "scaled")
        self.assertIn("came back", rows[-1]["reason"])
        self.assertAlmostEqual(rows[-1]["value"], 3e6, delta=1e6)

    def test_an_ordinary_user_counts_user_space_and_is_told(self):
        self.guest.run("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        done = self.stat("-e cycles,instructions,cycles:k work spin=1000000", user=True)
        row = done.row("count", name="instructions:u")
        self.assertAlmostEqual(row["value"], 3e6, delta=2e5)
        self.assertIn("only user space", row["note"])
        self.assertEqual(done.row("metric", name="insn_per_cycle")["state"], "exact")
        self.assertIn("paranoid", done.row("count", name="cycles:k")["reason"])
        self.assertIn("whole CPUs", self.stat("-a true", user=True, status=125).stderr)
        self.assertIn("another user", self.stat("-p 1 true", user=True, status=125).stderr)

    def test_reading_while_children_come_and_go(self):
        done = self.stat("-I 1 -e cycles,instructions,faults,cs sh -c "
                         "'for i in $(seq 40); do true | true; done'")
        self.assertGreater(len(done.rows("count")), 8)


class Linux61(EveryKernel, GuestCase):
    NAME = "arm64-6.1"


class Linux73(EveryKernel, GuestCase):
    NAME = "arm64-7.3"


if __name__ == "__main__":
    main()
