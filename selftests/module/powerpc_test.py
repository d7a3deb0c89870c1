# SPDX-License-Identifier: GPL-2.0-only
"""The module on POWER, where events that only it names do count."""

from machine import HERE, Machine, event_list
from support import diagnostic, main

TURNS = 5_000_000
PAGE = 64 * 1024
# QEMU's cycles are the host's nanoseconds. At this many it stops all of a CPU's counters, and sends
# the kernel no interrupt. On a busy host, any count of cycles may last that long.
QEMU_CYCLE_LIMIT = 1 << 31


class Power(Machine):
    def assert_counts_a_loop(self, name):
        """QEMU counts interrupts too, and a busy host brings more. So the least count is truest."""
        def least(turns):
            rows = self.guest.run(f"for run in 1 2 3 4 5; do pmutab stat --format json -e {name} "
                                  f"loop {turns}; done").rows("count")
            self.assertEqual([row["state"] for row in rows], ["exact"] * 5)
            return min(row["value"] for row in rows)

        self.assertAlmostEqual((least(1 + TURNS) - least(1)) / TURNS, 3, delta=0.3)


class Counting:
    """EVENTS are instructions and cycles, under names that can be counted together."""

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
        result = self.stat(f"-a -A -e {','.join(self.EVENTS)} "
                           f"sh -c 'taskset 1 loop {TURNS}; taskset 2 loop {TURNS}'")
        for cpu in ("cpu0", "cpu1"):
            instructions, cycles = (result.row("count", name=name, scope=cpu)
                                    for name in self.EVENTS)
            self.assertEqual((instructions["state"], cycles["state"]), ("exact", "exact"))
            stopped = cycles["enabled"] >= QEMU_CYCLE_LIMIT
            self.assertGreater(instructions["value"], 0 if stopped else 3 * TURNS)
            ipc = result.row("metric", name="insn_per_cycle", scope=cpu)["value"]
            self.assertAlmostEqual(ipc / (instructions["value"] / cycles["value"]), 1, delta=0.01)


class Power9(Counting, Power):
    MODEL, EVENTS = "power9", ("pm_inst_cmpl", "pm_cyc")

    def test_a_name_from_the_module_counts_a_loop(self):
        self.load()
        self.assert_counts_a_loop("pm_inst_cmpl")

    def test_it_has_an_alias_only_on_request(self):
        self.assert_alias_matches()

    def test_selftest(self):
        self.assert_selftest_passes()

    def test_own_memory_is_an_empty_modules_and_one_page(self):
        """Any module takes four pages here, which is all of other machines' limit."""
        empty = self.guest.put(self.guest.kernel.build_module(source=HERE / "empty").path)
        floor = int(self.sh(f"load {empty} '' && cat /sys/module/empty/coresize && rmmod empty"))
        diagnostic(f"{self.NAME}: an empty module's image {floor // 1024} KiB")
        self.assertLessEqual(self.own_memory(), floor + PAGE)

    def test_an_event_that_opens_only_in_a_group_keeps_its_name(self):
        self.load()
        self.assertFalse(self.listed("pm_l2_ld_miss").row("event", source="sysfs")["available"])
        group = self.guest.run("perf stat -x, -e '{r46080,cpu/pm_l2_ld_miss/}' true").stderr
        self.assertRegex(group, r"(?m)^\d+,.*pm_l2_ld_miss")


class Power10(Counting, Power):
    OPTIONS, MODEL = {"cpu": "power10"}, "power10"
    # Here pm_inst_cmpl and pm_cyc both need the first counter, and would take turns.
    EVENTS = ("pm_run_inst_cmpl", "pm_cyc")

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


class Power7(Power):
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
        self.assert_counts_a_loop("PM_INST_CMPL")


if __name__ == "__main__":
    main()
