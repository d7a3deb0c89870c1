# SPDX-License-Identifier: GPL-2.0-only
"""The module on POWER, where events that only it names do count."""

from machine import Machine, event_list
from support import main

TURNS = 5_000_000


class Counting:
    """STATE is that of pm_inst_cmpl and pm_cyc, counted together."""

    NAME = "ppc64el"

    def test_every_name_is_published(self):
        added = self.assert_whole_list("cpu", self.MODEL)
        # The terms that overlay "event" are never used.
        self.assertEqual({content.split("=")[0] for content in added.values()}, {"event"})
        self.assertFalse([content for content in added.values() if "," in content])

    def test_loading_moves_names_from_the_table_to_sysfs(self):
        def sources():
            return [self.listed(name).row("event", name=name)["source"]
                    for name in ("pm_inst_cmpl", "pm_cyc")]

        self.assertEqual(sources(), ["table", "table"])
        self.load()
        self.assertEqual(sources(), ["sysfs", "sysfs"])

    def test_each_cpu_has_an_ipc(self):
        self.load()
        result = self.stat("-a -A -e pm_inst_cmpl,pm_cyc "
                           f"sh -c 'taskset 1 loop {TURNS}; taskset 2 loop {TURNS}'")
        for cpu in ("cpu0", "cpu1"):
            instructions = result.row("count", name="pm_inst_cmpl", scope=cpu)
            cycles = result.row("count", name="pm_cyc", scope=cpu)
            self.assertEqual((instructions["state"], cycles["state"]), (self.STATE, self.STATE))
            # QEMU loses instructions in a CPU-wide count, under stock perf too.
            self.assertGreater(instructions["value"], 0)
            ipc = result.row("metric", name="insn_per_cycle", scope=cpu)["value"]
            self.assertAlmostEqual(ipc / (instructions["value"] / cycles["value"]), 1, delta=0.01)


class Power9(Counting, Machine):
    MODEL, STATE = "power9", "exact"

    def test_a_name_from_the_module_counts_a_loop(self):
        self.load()
        row = self.stat(f"-e pm_inst_cmpl loop {TURNS}").row("count")
        self.assertAlmostEqual(row["value"], 3 * TURNS, delta=TURNS)

    def test_selftest(self):
        self.assert_selftest_passes()

    def test_own_memory_is_seven_pages_of_64_kib(self):
        # Above the 256 KiB of other machines: each kind of section takes a page, and ppc64
        # never frees a module's init sections.
        self.assertLessEqual(self.own_memory(), 7 * 64 * 1024)


class Power10(Counting, Machine):
    OPTIONS, MODEL = {"cpu": "power10"}, "power10"
    # Here both codes name the first counter, so they take turns.
    STATE = "scaled"

    def test_stock_perf_learns_and_forgets_a_name_with_a_long_code(self):
        name = "pm_data_from_l3_mepf"
        code = event_list("powerpc", "power10")[name]
        self.assertGreater(code[0], 1 << 32)
        self.assert_perf_learns(name, code)


class CompatibilityMode(Machine):
    NAME = "ppc64el"
    OPTIONS = {"cpu": "power10", "qemu": ["-M", "max-cpu-compat=power9"]}

    def test_module_and_tool_both_take_the_compat_list(self):
        self.assertEqual(self.listed("pm_cyc").row("event", name="pm_cyc")["model"], "compat")
        self.assert_whole_list("cpu", "compat")


class Power7(Machine):
    NAME = "power7"

    def test_all_547_codes_equal_the_kernels(self):
        theirs = {name.lower(): text for name, text in self.events("cpu").items()
                  if name.startswith("PM_")}
        self.assertEqual(len(theirs), 547)
        self.assertEqual(self.codes("cpu", theirs), event_list("powerpc", "power7"))

    def test_the_kernels_upper_case_names_are_left_alone(self):
        self.assertEqual(self.assert_whole_list("cpu", "power7"), {})
        self.assertIn("0 events added, 547 named already", self.log[0])

    def test_a_big_endian_kernel_spells_codes_right(self):
        too_wide = {name for name, (config, _) in event_list("powerpc", "power8").items()
                    if config >> 20}
        self.assertTrue(self.assert_whole_list("cpu", "power8", too_wide, "model=power8"))

    def test_selftest(self):
        self.assert_selftest_passes(skipped=1)

    def test_the_big_endian_tool_counts(self):
        row = self.stat(f"-e PM_INST_CMPL loop {TURNS}").row("count")
        self.assertEqual(row["state"], "exact")
        self.assertAlmostEqual(row["value"], 3 * TURNS, delta=2 * TURNS)


if __name__ == "__main__":
    main()
