# SPDX-License-Identifier: GPL-2.0-only
"""profile and explain with counters: planted profiles on x86, and arm64's unwinder.

An emulated event has one rate for each instruction, so these test which event is sampled and what
is concluded, but not that an event tells two functions apart.
"""

from support import main
from vm import GuestCase

PROGRAMS = {"programs": ["profile", "explain", "predict"], "module": False}


class Shares(GuestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.guest.compile("profile/shares.c", "-O2", "-g", "-fno-omit-frame-pointer")

    def pmutab(self, words, *arguments):
        return self.guest.run(f"pmutab {words} -- {self.program} 60 {' '.join(arguments)}")

    def assert_finding(self, cause, value, event, options=""):
        done = self.pmutab(f"explain --format json {options}")
        row = done.rows("finding")[0]
        self.assertEqual((row["name"], row["function"]), (cause, "heavy"), done)
        self.assertAlmostEqual(row["value"], value, delta=8)
        self.assertIn(event, row["evidence"])
        return done


class SapphireRapids(Shares):
    NAME = "x86_64"
    OPTIONS = PROGRAMS | {"pmu": "spr"}

    def plant(self, shares, **events):
        slots = {"retiring": 0, "bad-spec": 0, "fe-bound": 0, "be-bound": 0, "heavy-ops": 0,
                 "br-mispredict": 0, "fetch-lat": 0, "mem-bound": 0} | shares
        self.guest.pmu.plant({f"topdown-{name}": share * 0.12 for name, share in slots.items()}
                             | {name.replace("__", "."): rate for name, rate in events.items()},
                             others=False)

    def test_dram(self):
        self.plant({"retiring": 20, "be-bound": 80, "mem-bound": 70},
                   exe_activity__bound_on_loads=1.3, memory_activity__stalls_l1d_miss=1.3,
                   memory_activity__stalls_l2_miss=1.3, memory_activity__stalls_l3_miss=1.2,
                   mem_load_retired__l3_miss=0.01)
        done = self.assert_finding("memory_bound", 70, "mem_load_retired.l3_miss")
        self.assertIn("DRAM Bound", done.rows("finding")[0]["evidence"])
        self.assertEqual(done.row("summary")["runs"], 2)
        self.assert_finding("memory_bound", 70, "no event was sampled", "--once")

    def test_branches(self):
        self.plant({"retiring": 30, "bad-spec": 55, "br-mispredict": 50, "fe-bound": 15})
        self.assert_finding("branch_mispredicts", 50, "br_misp_retired.all_branches")

    def test_a_second_run_that_does_little_names_no_function(self):
        self.plant({"retiring": 30, "bad-spec": 55, "br-mispredict": 50, "fe-bound": 15})
        done = self.guest.run("echo 200 | pmutab explain --format json "
                              f"sh -c 'read n; exec {self.program} ${{n:-0}}'")
        self.assertIn("no event was sampled", done.rows("finding")[0]["evidence"])
        self.assertIn("far less work", done.stdout)

    def test_the_divider(self):
        self.plant({"retiring": 25, "be-bound": 75, "mem-bound": 5}, arith__div_active=1.4)
        self.assert_finding("division", 70, "arith.div_active")

    def test_a_healthy_program_gets_no_alarm(self):
        self.plant({"retiring": 65, "bad-spec": 3, "fe-bound": 5, "be-bound": 27, "mem-bound": 26})
        done = self.pmutab("explain --format json")
        self.assertEqual((done.rows("finding"), done.row("summary")["runs"]), ([], 1))

    def test_presets_and_ratios_for_each_function(self):
        self.guest.pmu.plant({"cycles": 4})
        done = self.pmutab("profile --format json -e PAPI_TOT_CYC,instructions")
        self.assertAlmostEqual(done.row("function", name="PAPI_TOT_CYC", function="heavy")["share"],
                               75, delta=10)
        self.assertAlmostEqual(done.row("metric", name="insn_per_cycle", function="heavy")["value"],
                               0.25, delta=0.05)


class AlderLake(Shares):
    NAME = "x86_64"
    OPTIONS = PROGRAMS | {"pmu": "adl"}

    def test_only_the_cores_that_ran_count(self):
        self.guest.pmu.plant({"cpu_atom/r71": 7, "cpu_atom/r74": 1, "cpu_atom/r73": 0,
                              "cpu_atom/rc2": 2}, others=False)
        done = self.guest.run(f"taskset -c 1 pmutab explain --format json {self.program} 60")
        [row] = done.rows("finding")
        self.assertEqual((row["name"], row["function"]), ("frontend_bound", "heavy"), done)
        done = self.guest.run(f"taskset -c 1 pmutab profile --format json {self.program} 30")
        self.assertEqual(done.row("summary", name="cpu_core/cycles/")["samples"], 0)
        done.row("function", name="cpu_atom/cycles/", function="heavy")


class Zen3(Shares):
    NAME = "x86_64"
    OPTIONS = PROGRAMS | {"pmu": "zen3"}

    def test_the_stall_breakdown(self):
        event = "de_dis_dispatch_token_stalls1.load_queue_rsrc_stall"
        self.guest.pmu.plant({event: 1.2}, others=False)
        self.assert_finding("memory_bound", 60, event)

    def test_mispredictions_by_rule_of_thumb(self):
        self.guest.pmu.plant({"branch-misses": 0.06}, others=False)
        self.assert_finding("branch_mispredicts", 45, "branch-misses")


class Arm64(Shares):
    NAME = "arm64-7.3"
    OPTIONS = PROGRAMS

    def test_stacks_by_cycles(self):
        lines = self.pmutab("profile -g --folded", "39").stdout.splitlines()
        stack = max(lines, key=lambda line: int(line.split()[-1])).rpartition(" ")[0]
        self.assertRegex(stack, "_start;.*;main;step;(descend;){40}heavy;mix$")

    def test_a_sleep_is_traced_to_its_function(self):
        program = self.guest.compile("profile/planted.c", "-O2", "-g", "-pthread")
        row = self.guest.run(f"pmutab explain --format json {program} sleeping").rows("finding")[0]
        self.assertEqual((row["name"], row["function"]), ("sleeping", "poll_for_work"))


if __name__ == "__main__":
    main()
