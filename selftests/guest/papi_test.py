# SPDX-License-Identifier: GPL-2.0-only
"""Programs built for Debian's PAPI, counting through ours on emulated PMUs."""

import json
import re
import unittest

from support import main, papi_suite
from vm.papi import LIBRARIES, PapiGuest
from vm.pmu import CPU_FLAGS

UNITS = 500000
BASIC = "PAPI_TOT_INS PAPI_TOT_CYC"
# An instruction takes 8 ns, so the tests that work for a fixed time have less to emulate.
SLOW_CLOCK = ("-icount", "shift=3,sleep=off")


class Scenarios:
    def counts(self, scenario, events=BASIC, whose="ours", units=UNITS):
        done = self.guest.run_with(whose, f"SPIN=1 counts {scenario} {units} {events}")
        return {name: list(map(int, values))
                for name, *values in map(str.split, done.stdout.splitlines())}

    def assert_near(self, value, wanted, share=0.02):
        self.assertAlmostEqual(value, wanted, delta=wanted * share)


class BesideDebians(Scenarios):
    CPUS = 2
    UNFAIR = ()

    @classmethod
    def setUpClass(cls):
        cls.guest = cls.enterClassContext(PapiGuest(cls.ARCHITECTURE, suite=True, cpus=cls.CPUS,
                                                    qemu=SLOW_CLOCK))
        for program in "contract", "counts":
            cls.guest.compile_for_papi(f"papi/{program}.c")

    def test_calls_return_the_same_and_write_the_same_regions(self):
        def outcome(whose):
            done = self.guest.run_with(whose, "PAPI_EVENTS=PAPI_TOT_INS,perf::TASK-CLOCK=instant "
                                       "contract && echo @ && cat papi_hl_output/*")
            calls, regions = done.stdout.split("@\n")
            # Of each value, only the form can be the same.
            regions = re.sub(r'("(?!parent)[^"]*":)"\d+"', r'\1"N"', regions)
            file = json.loads(regions)
            threads = list(file["threads"].values())
            return calls.splitlines(), file | {"cpu_info": "", "threads": threads}

        self.maxDiff = None
        ours, debians = map(outcome, LIBRARIES)
        self.assertGreater(len(ours[0]), 90)
        self.assertEqual(ours[0], debians[0])
        self.assertEqual(ours[1], debians[1])

    def test_instructions_are_the_same(self):
        for scenario in "plain", "threads", "attach":
            ours, debians = (self.counts(scenario, whose=whose) for whose in LIBRARIES)
            self.assertEqual(ours.keys(), debians.keys())
            for name in ours:
                self.assert_near(ours[name][0], debians[name][0])

    def test_the_kernel_is_counted_only_on_request(self):
        self.assertIn(self.counts("kernel")["kernel"][0], range(1, UNITS))
        refused = self.guest.run_with("ours", f"counts kernel 1 {BASIC}", user=True, status=1)
        self.assertIn("Permission denied: counting the kernel needs", refused.stderr)

    def assert_as_often_as_debians(self, scenario, line):
        """QEMU's Arm PMU may notice an overflow only at the next tick, so the count is no guide."""
        ours, debians = (self.counts(scenario, "PAPI_TOT_INS", whose, 4 * UNITS)[line][0]
                         for whose in LIBRARIES)
        self.assertGreater(debians, 10)
        self.assertAlmostEqual(ours, debians, delta=6)

    def test_overflows_in_hardware_and_software(self):
        self.assert_as_often_as_debians("overflow", "overflows")
        counts = self.counts("overflow_in_software", "PAPI_TOT_INS", units=4 * UNITS)
        self.assertIn(counts["overflows"][0], range(2, counts["counts"][0] // 100000 + 1))
        self.assertGreater(counts["seen"][0], 0.8 * counts["counts"][0])

    def test_a_histogram_finds_the_function(self):
        self.assert_as_often_as_debians("profile", "samples")

    def test_we_pass_each_of_its_tests_that_it_passes(self):
        names = [name for name in papi_suite.tests(self.guest.suite, self.USUAL)
                 if name not in self.UNFAIR]
        papi_suite.compare(self, lambda command: self.guest.run(command, status=None, timeout=3600),
                           f"/data/{self.guest.suite.name}", names, *LIBRARIES.values())


class Skylake(BesideDebians, unittest.TestCase):
    ARCHITECTURE = "amd64"
    USUAL = """ctests/(attach2|attach_cpu|derived|first|inherit|johnmay2|low-level|multiattach2
                       |overflow_(index|one_and_read)|remove_events|reset_multiplex|zero_fork)
               |ftests/(first|zero)"""


class CortexA57(BesideDebians, unittest.TestCase):
    ARCHITECTURE = "arm64"
    # Here one CPU's instructions add to another's count, but some of PAPI's tests need two.
    CPUS = 2 if papi_suite.WHOLE else 1
    # QEMU does not count these presets, and Debian's PAPI passes on counts of 0. We lack them.
    UNFAIR = "ctests/branches", "validation_tests/papi_l2_dcr", "validation_tests/papi_l2_dcw"
    USUAL = "ctests/(inherit|johnmay2|overflow2|remove_events|zero_fork)"


class Zen5(Scenarios, unittest.TestCase):
    """A CPU on which Debian's PAPI turns itself off."""

    @classmethod
    def setUpClass(cls):
        cpu = f"EPYC-Milan,family=26,model=2,xlevel=0x80000022,{CPU_FLAGS}"
        cls.guest = cls.enterClassContext(PapiGuest("amd64", pmu="zen4", cpu=cpu))
        cls.guest.compile_for_papi("papi/counts.c")
        for tool in "avail", "native_avail", "command_line":
            cls.guest.put(cls.guest.root / f"usr/bin/papi_{tool}")
        # Branches, taken branches, conditional branches, and double-precision operations.
        cls.guest.pmu.plant({"cycles": 4, "rc2": 0.3, "rc4": 0.2, "rd1": 0.25, "r8f03": 1,
                             "raf03": 0.5})

    def test_debians_tools_find_presets_only_with_ours(self):
        self.assertIn(" 0 are available", self.guest.run_with("Debian's", "papi_avail").stdout)
        listed = self.guest.run_with("ours", "papi_avail -a").stdout
        self.assertGreater(int(re.search(r"Of (\d+) available", listed)[1]), 30)
        self.assertRegex(listed, r"Number Hardware Counters *: [56]\n")
        self.assertRegex(self.guest.run_with("ours", "papi_avail -e PAPI_BR_NTK").stdout,
                         r"(?s)DERIVED_SUB.*\|ex_ret_brn\|.*\|ex_ret_brn_tkn\|")
        self.assertRegex(self.guest.run_with("ours", "papi_avail -e PAPI_DP_OPS").stdout,
                         r"(?s)Native Events: +2\n.*DERIVED_ADD.*\|fp_ret\S+/umask=0x8f/\|")
        self.assertIn(":LOAD_NOT_COMPLETE",
                      self.guest.run_with("ours", "papi_native_avail -e EX_NO_RETIRE").stdout)

    def test_presets_and_native_names(self):
        events = "PAPI_TOT_INS PAPI_BR_NTK PAPI_BR_TKN RETIRED_BRANCH_INSTRUCTIONS ex_ret_cond:u"
        instructions, *others = self.counts("plain", events)["accumulated"]
        for count, rate in zip(others, (0.1, 0.15, 0.3, 0.25), strict=True):
            self.assert_near(count, rate * instructions)

    def test_too_many_events_are_refused_unless_they_may_take_turns(self):
        codes = [f"r{code:x}" for code in range(0xc2, 0xcc)]
        refused = self.guest.run_with("ours", f"counts plain 1 {' '.join(codes)}", status=1)
        self.assertIn("do not fit on the counters", refused.stderr)
        instructions, *others = self.counts("multiplex", f"PAPI_TOT_INS {' '.join(codes)}",
                                            units=30 * UNITS)["multiplexed"]
        for count, code in zip(others, codes, strict=True):
            self.assert_near(count, self.guest.pmu.rate(code) * instructions, 0.05)

    def test_an_event_that_never_had_its_turn_brings_a_warning(self):
        codes = " ".join(f"r{code:x}" for code in range(0xb0, 0xd0))
        done = self.guest.run_with("ours", f"SPIN=1 counts multiplex 1 {codes}")
        self.assertIn("0", done.stdout.split())
        self.assertRegex(done.stderr, r"\APAPI warning: a count is missing, and given as 0: .*\n\Z")

    def test_counts_that_others_cut_short_bring_a_warning(self):
        hog = "pmutab stat -o /dev/null -e '{rc2,rc3,rc4,rc5,rc6}'"
        done = self.guest.run_with("ours", f"SPIN=1 {hog} counts plain {10 * UNITS} rc7 rc8 rc9")
        self.assertRegex(done.stderr, r"\APAPI warning: a count is an estimate: rc7: .*\n\Z")

    def test_each_overflow_is_delivered(self):
        counts = self.counts("overflow", "PAPI_TOT_INS")
        self.assertAlmostEqual(counts["overflows"][0], counts["counts"][0] / 1e5, delta=1)

    def test_a_derived_preset_overflows_only_in_software(self):
        refused = self.guest.run_with("ours", "counts overflow 1 PAPI_BR_NTK", status=1)
        self.assertIn("no counter to overflow", refused.stderr)
        counts = self.counts("overflow_in_software", "PAPI_BR_NTK", units=10 * UNITS)
        self.assertGreater(counts["overflows"][0], 2)

    def test_rates(self):
        counts = self.counts("rates", "")
        self.assertEqual(counts["ipc"][1], 250)
        self.assert_near(counts["flops"][0], 1.5 * counts["ipc"][0], 0.05)
        self.assert_near(counts["flops"][1], counts["flops"][0])


class AlderLake(Scenarios, unittest.TestCase):
    """CPU 0 is a big core. CPU 1 is a small one, which cannot count floating point."""
    BIG_ONLY = ["PAPI_DP_OPS", "fp_arith_inst_retired.scalar_double"]

    @classmethod
    def setUpClass(cls):
        cls.guest = cls.enterClassContext(PapiGuest("amd64", name="x86_64-6.12", pmu="adl"))
        cls.guest.compile_for_papi("papi/counts.c")
        cls.guest.pmu.plant({"fp_arith_inst_retired.scalar_double": 3}, others=False)

    def run_on(self, cpu, scenario, events="", **options):
        return self.guest.run_with(
            "ours", f"SPIN=1 taskset -c {cpu} counts {scenario} {UNITS} {events}", **options)

    def test_an_event_of_both_kinds_of_core_follows_the_thread(self):
        once = self.counts("plain", "PAPI_TOT_INS")["first"][0]
        done = self.run_on(0, "migrate", "PAPI_TOT_INS INST_RETIRED:ANY_P")
        for count in done.stdout.split()[1:]:
            self.assert_near(int(count), 2 * once)
        self.assertEqual(done.stderr, "")

    def test_an_event_of_the_big_cores_is_never_short_in_silence(self):
        for event in self.BIG_ONLY:
            with self.subTest(event):
                self.assertEqual(self.run_on(0, "plain", event).stderr, "")
                self.assertRegex(self.run_on(0, "migrate", event).stderr,
                                 "a count is suspect: .* kind of core")
                for scenario in "plain", "multiplex":
                    self.assertRegex(self.run_on(1, scenario, event, status=1).stderr,
                                     "a count is missing.* kind of core")

    def test_a_cache_alone_is_not_taken_for_perfs_generic_event(self):
        for event in "L1D", "L1D:u":
            self.assertIn("needs a unit mask", self.run_on(0, "plain", event, status=1).stderr)

    def test_the_default_regions_work_on_a_small_core(self):
        done = self.run_on(1, "regions", "&& cat papi_hl_output/*")
        self.assertRegex(done.stdout, r'(?s)"name":"outer".*"PAPI_TOT_INS":{\s*"region_value"')
        self.assertNotIn("warning", done.stderr)


if __name__ == "__main__":
    main()
