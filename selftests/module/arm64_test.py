# SPDX-License-Identifier: GPL-2.0-only
"""The module on arm64, where the emulated PMU counts instructions exactly."""

import errno
import re

from machine import MEMORY_LIMIT, Machine, event_list, standin_pmu, uncore_list
from support import main

PMU = "armv8_pmuv3"
FORMAT = {"event": "config:0-15"}
MILLION = 1_000_000
# QEMU's PMCEID: sw_incr, cpu_cycles, the three stall events of PMUv3.1 and 3.4, and with
# instruction counting, inst_retired.
IMPLEMENTED = {0x00, 0x08, 0x11, 0x23, 0x24, 0x3c}


def unimplemented(model):
    return {name for name, (config, _) in event_list("arm64", model).items()
            if config & ~0x4000 < 0x40 and config not in IMPLEMENTED}


class Counting:
    def instructions(self, turns):
        row = self.stat(f"-e inst_retired:u loop {turns}").row("count")
        self.assertEqual(row["state"], "exact")
        return row["value"]

    def test_a_million_more_turns_are_three_million_more_instructions(self):
        self.load()
        with self.guest.on_one_cpu():
            more = self.instructions(2 * MILLION) - self.instructions(MILLION)
        self.assertAlmostEqual(more, 3 * MILLION, delta=3 * MILLION / 1000)


class EveryKernel(Counting):
    def test_every_implemented_name_is_published(self):
        added = self.assert_whole_list(PMU, "neoverse-n1", unimplemented("neoverse-n1"))
        self.assertEqual(added["ldrex_spec"], "event=0x6c")
        self.assertEqual(self.log, [
            f"{PMU}: neoverse-n1: {len(added)} events added, 4 named already, "
            f"{len(unimplemented('neoverse-n1'))} not implemented, 0 lack a format term, "
            "0 filtered out, 0 refused by the driver"])

    def test_selftest(self):
        self.assert_selftest_passes()

    def test_own_memory(self):
        self.assertLess(self.own_memory(), MEMORY_LIMIT)

    def test_failing_half_way_leaves_nothing(self):
        # The real PMU and a second get their files before the third turns out to be unfit.
        self.load_standin(standin_pmu("second", FORMAT, cpus="1"),
                          standin_pmu("third", FORMAT, cpus="1", events="a-file"))
        before = self.snapshot()
        log = self.load(error=errno.ENOTDIR)
        self.assertEqual([line.split(":")[0] for line in log], [PMU, "second", "third"])
        self.assertIn("cannot add events", log[2])
        self.assertEqual(self.snapshot(), before)
        self.sh("[ ! -e /sys/module/pmutab ]")

    def test_a_pmu_may_go_away_and_another_arrive(self):
        second = standin_pmu("second", FORMAT, cpus="1")
        self.load_standin(second)
        self.load()
        self.assertEqual(self.status()["second/model"], "neoverse-n1")
        self.sh("rmmod pmutab_standin")
        self.assertEqual(set(self.status()), {f"{PMU}/model", f"{PMU}/events"})
        # Its format/ is still empty when the module first hears of it.
        self.load_standin(second, options="delay=100")
        self.wait_for_pmu("second")
        self.assertEqual(self.events("second")["ld_spec"], "event=0x70")

    def test_an_event_that_the_driver_refuses_is_left_out(self):
        self.load_standin(standin_pmu("second", FORMAT, cpus="1"), options="refuse=0x70")
        [added] = self.added_by_loading("second", parameters="events=?d_spec,st_spec")
        self.assertEqual(set(added), {"st_spec"})
        self.assertIn(", 1 refused by the driver", self.log[1])


class Linux61(EveryKernel, Machine):
    NAME = "arm64-6.1"

    def test_stock_perf_agrees(self):
        self.load()
        with self.guest.on_one_cpu():
            text = self.guest.run(f"perf stat -x, -e inst_retired:u loop {MILLION}").stderr
            ours = self.instructions(MILLION)
        perfs = int(text.split(",")[0])
        self.assertAlmostEqual(ours, perfs, delta=perfs / 1000)

    def test_pinned_instructions_appear_on_their_cpu(self):
        self.load()
        # The tool is pinned too: if QEMU left CPU 0 in user mode, it would count CPU 1's turn.
        result = self.guest.run("taskset 2 pmutab stat --format json -a -A "
                                f"-e inst_retired:u,cpu_cycles:u loop {10 * MILLION}")
        counts = {row["scope"]: row["value"] for row in result.rows("count")
                  if row["name"].startswith("inst_retired")}
        self.assertGreaterEqual(counts["cpu1"], 30 * MILLION)
        self.assertLess(counts["cpu1"], 33 * MILLION)
        self.assertLess(counts["cpu0"], 3 * MILLION)
        ipc = [row for row in result.rows("metric")
               if row["name"].startswith("insn_per_cycle") and row["scope"] == "cpu1"]
        self.assertAlmostEqual(ipc[0]["value"], 1, delta=0.01)

    def test_ten_events_on_seven_counters_are_scaled(self):
        self.load()
        names = ["inst_retired", "ld_spec", "st_spec", "dp_spec", "ase_spec", "vfp_spec",
                 "isb_spec", "dsb_spec", "dmb_spec", "cpu_cycles"]
        with self.guest.on_one_cpu():
            rows = self.stat(f"-e {','.join(names)} loop {100 * MILLION}").rows("count")
        self.assertEqual([row["name"] for row in rows], names)
        # The tenth has the cycle counter, which no other event competes for.
        self.assertEqual([row["state"] for row in rows[:9]], ["scaled"] * 9)
        self.assertLess(rows[0]["raw"], 280 * MILLION)
        self.assertAlmostEqual(rows[0]["value"], 300 * MILLION, delta=15 * MILLION)

    def test_an_unimplemented_common_event_is_unsupported(self):
        for loaded in (False, True):
            if loaded:
                self.load()
            row = self.stat("-e l1d_cache_refill true").row("count")
            self.assertEqual((row["state"], row["value"]), ("unsupported", None))
            self.assertIn("implement", row["reason"])

    def test_stock_perf_learns_and_forgets_a_name(self):
        # perf 6.1 has every N1 name built in, and no list for AmpereOne.
        name = "bpu_hit_btb"
        self.assert_perf_learns(name, event_list("arm64", "ampereone")[name], "model=ampereone")

    def test_unloading_in_the_middle_of_a_count(self):
        self.load()
        result = self.stat("-e ld_spec,inst_retired:u "
                           f"sh -c 'loop {MILLION}; rmmod pmutab; loop {MILLION}'")
        self.assertEqual([row["state"] for row in result.rows("count")], ["exact", "exact"])
        self.assertGreater(result.rows("count")[1]["value"], 6 * MILLION)
        self.assertNotIn("ld_spec", self.events(PMU))

    def test_an_open_file_outlives_the_module(self):
        self.load()
        result = self.guest.run(f"exec 3</sys/bus/event_source/devices/{PMU}/events/ld_spec; "
                                "rmmod pmutab && cat <&3", status=1)
        self.assertIn("No such device", result.stderr)

    def test_a_name_in_either_case_is_left_alone(self):
        theirs = {"LD_SPEC": "event=0x1", "st_spec": "event=0x2"}
        self.load_standin(standin_pmu("second", FORMAT, cpus="0-1", events=theirs))
        [added] = self.added_by_loading("second")
        self.assertIn("dp_spec", added)
        self.assertNotIn("ld_spec", added)
        self.unload()
        self.assertEqual(self.events("second"), theirs)

    def test_a_pmu_with_no_list_gets_no_names(self):
        self.load_standin(standin_pmu("uncore", FORMAT, cpumask="0"))
        self.assertEqual(self.added_by_loading("uncore", parameters="uncore=*"), [{}])

    def test_an_socs_pmu_gets_the_list_of_its_identifier(self):
        formats = {"event": "config:0-7"}
        self.load_standin(standin_pmu("imx8_ddr0", formats, cpumask="0", identifier="i.MX8MP"),
                          standin_pmu("imx8_ddr1", formats, cpumask="0", identifier="i.MX8XX"),
                          standin_pmu("hisi_sccl1_ddrc0", formats, cpumask="0"))
        pmus = ("imx8_ddr0", "imx8_ddr1", "hisi_sccl1_ddrc0")
        soc = uncore_list("arm64", "imx8mp", "imx8_ddr")
        self.assertEqual(self.added_by_loading(*pmus), [soc, {}, {}])
        self.unload()
        self.assertEqual(self.added_by_loading(*pmus, parameters="model=hip08"),
                         [soc, {}, uncore_list("arm64", "hip08", "hisi_sccl,ddrc")])

    def test_a_pmu_gets_its_list_when_its_first_cpu_comes_online(self):
        self.load_standin(standin_pmu("second", FORMAT, cpus="1"))
        with self.guest.on_one_cpu():
            real, second = self.added_by_loading(PMU, "second")
        self.assertIn("ld_spec", real)
        self.assertEqual(second, {})
        self.assertIn("second: all its CPUs are offline", self.log[1])
        self.wait_for_pmu("second")
        self.assertIn("ld_spec", self.events("second"))

    def test_hotplug_leaves_the_files_alone(self):
        self.load()
        before = self.snapshot()
        with self.guest.on_one_cpu():
            pass
        self.load_standin(standin_pmu("second", FORMAT, cpus="1"))
        self.wait_for_pmu("second")
        self.assertEqual(before - self.snapshot(), set())

    def test_it_has_an_alias_only_on_request(self):
        self.assert_alias_matches()

    def test_events_parameter(self):
        for globs in ("l2d_tlb_*,?d_spec", '" L2D_TLB_* , ?D_SPEC,,"'):
            [added] = self.added_by_loading(PMU, parameters=f"events={globs}")
            self.assertEqual(set(added), {"l2d_tlb_rd", "l2d_tlb_wr", "l2d_tlb_refill_rd",
                                          "l2d_tlb_refill_wr", "ld_spec"})
            self.unload()
        self.assertEqual(self.added_by_loading(PMU, parameters="events=nothing"), [{}])
        self.assertRegex(self.log[0], r" 0 events added, .* 109 filtered out")

    def test_model_parameter(self):
        self.assert_whole_list(PMU, "thunderx2", unimplemented("thunderx2"), "model=ThunderX2")

    def test_bad_parameters_are_named(self):
        for parameter in ("model=icelake", "model=neoverse", "events=l[12]d_*", "uncore={a}"):
            [line] = self.load(parameter, error=errno.EINVAL)
            self.assertRegex(line, f"^{re.escape(parameter)}: ")


class Linux612(EveryKernel, Machine):
    NAME = "arm64-6.12"


class Linux73(EveryKernel, Machine):
    NAME = "arm64-7.3"


class OtherCore(Counting):
    def test_the_core_gets_its_own_list(self):
        self.assert_whole_list(PMU, self.MODEL, unimplemented(self.MODEL))


class CortexA53(OtherCore, Machine):
    OPTIONS, MODEL = {"cpu": "cortex-a53"}, "cortex-a53"


class CortexA72(OtherCore, Machine):
    OPTIONS, MODEL = {"cpu": "cortex-a72"}, "cortex-a57-a72"


class A64fx(OtherCore, Machine):
    OPTIONS = {"cpu": "a64fx", "qemu": ["-M", "gic-version=3"]}
    MODEL = "a64fx"


class CortexX925(Counting, Machine):
    OPTIONS = {"cpu": "neoverse-n1,midr=0x410fd850"}

    def test_a_core_with_no_list_gets_the_common_events_that_it_implements(self):
        # QEMU's N1 is of PMUv3.1, which has no STALL.
        added = self.assert_whole_list(PMU, "arm-common", unimplemented("arm-common") | {"stall"})
        self.assertEqual(added, {"sw_incr": "event=0x0"})
        self.assertEqual(self.log[0], f"{PMU}: no event list (CPU 0x00000000410fd850), "
                         "so it gets only the common events")
        row = self.listed("sw_incr").row("event", name="sw_incr")
        self.assertEqual((row["model"], row["available"]), ("arm-common", True))


if __name__ == "__main__":
    main()
