# SPDX-License-Identifier: GPL-2.0-only
"""The module on x86: on Linux's own drivers, and on stand-ins for what no guest has."""

import errno
import re

from machine import HERE, MEMORY_LIMIT, Machine, event_list, standin_pmu, uncore_list
from support import main

# The format/ files of Linux's drivers.
BASE = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "inv": "config:23",
        "cmask": "config:24-31"}
AMD = BASE | {"event": "config:0-7,32-35"}
INTEL = BASE | {"pc": "config:19"}
ATOM = INTEL | {"offcore_rsp": "config1:0-63", "ldlat": "config1:0-15"}
CORE = ATOM | {"frontend": "config1:0-23"}
SKYLAKE = CORE | {"any": "config:21", "in_tx": "config:32", "in_tx_cp": "config:33"}
EXTENDED = {"umask": "config:8-15,40-47", "eq": "config:36"}
BOX = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "inv": "config:23",
       "thresh": "config:24-31"}
CHA = BOX | {"umask": "config:8-15,32-57"}


class X86(Machine):
    NAME = "x86_64"

    def records(self):
        """The (PMU, config, config1) of every event so far, by the count that it gives."""
        lines = map(str.split, self.sh("cat /proc/pmutab_standin").splitlines())
        return {number: (pmu, int(config, 16), int(config1, 16))
                for number, (pmu, config, config1) in enumerate(lines, 1)}


class RealDriver:
    """CORES is {PMU: list}, UNCORE is {PMU: family}, and REFUSED what the driver does not take."""

    UNCORE, REFUSED = {}, set()

    def test_exactly_the_events_that_the_driver_takes_are_published(self):
        closed = {(row["pmu"], row["name"]) for row in self.listed("*").rows()
                  if row["source"] == "table" and row["pmu"] in self.CORES and not row["available"]}
        self.assertEqual(closed, self.REFUSED)
        added = dict(zip([*self.CORES, *self.UNCORE],
                         self.added_by_loading(*self.CORES, *self.UNCORE)))
        model = self.status()[f"{next(iter(self.CORES))}/model"]
        for pmu, name in self.CORES.items():
            self.assertEqual(model, name.split(".")[0])
            self.assertEqual(self.codes(pmu, added[pmu]),
                             {event: code for event, code in event_list("x86", name).items()
                              if (pmu, event) not in closed})
        for pmu, family in self.UNCORE.items():
            self.assertEqual(added[pmu], uncore_list("x86", model, family))
        self.assertEqual([row["name"] for row in self.listed("*").rows()
                          if row["source"] == "sysfs" and row["model"] and not row["available"]],
                         [])


class Zen3(RealDriver, X86):
    OPTIONS = {"pmu": "zen3"}
    CORES, UNCORE = {"cpu": "amdzen3"}, {"amd_l3": "amd_l3", "amd_df": "amd_df"}

    def test_the_event_field_is_split(self):
        [added] = self.added_by_loading("cpu")
        self.assertEqual(added["ex_ret_msprd_brnch_instr_dir_msmtch"], "event=0x1c7")

    def test_it_has_an_alias_only_on_request(self):
        self.assert_alias_matches()

    def test_selftest(self):
        self.assert_selftest_passes()


class Zen4Linux73(RealDriver, X86):
    NAME, OPTIONS = "x86_64-7.3", {"pmu": "zen4"}
    CORES, UNCORE = {"cpu": "amdzen4"}, Zen3.UNCORE | {"amd_umc_1": "amd_umc"}

    def test_stock_perf_learns_the_uncore_names_and_counts_what_was_planted(self):
        rates = {"amd_umc/umc_cas_cmd.rd": 0.25, "amd_l3/l3_lookup_state.l3_miss": 0.5,
                 "amd_df/local_processor_read_data_beats_cs11": 0.125}
        self.guest.pmu.plant(rates, others=False)
        self.addCleanup(self.guest.pmu.plant, {})
        names = [event.split("/")[1] for event in rates]
        self.assertIsNone(self.perf_attr("umc_cas_cmd.rd"))
        self.load()
        lines = self.guest.run(f"perf stat -a -x, -e {','.join(names)} sleep 1").stderr.splitlines()
        ours = self.stat(f"-a -e {','.join(names)} sleep 1")
        for line, name, rate, boxes in zip(lines, names, rates.values(), (2, 1, 1), strict=True):
            for count in (int(line.split(",")[0]), ours.row("count", name=name)["value"]):
                self.assertAlmostEqual(count / (boxes * rate * 1e9), 1, delta=0.05, msg=name)


class AlderLake(RealDriver, X86):
    OPTIONS = {"pmu": "adl"}
    CORES = {"cpu_core": "alderlake.cpu_core", "cpu_atom": "alderlake.cpu_atom"}
    REFUSED = {("cpu_atom", f"ocr.{kind}_streaming_wr.any_response")
               for kind in ("full", "partial")}

    def test_the_small_cores_get_their_list_when_they_come_online(self):
        with self.guest.on_one_cpu():
            self.assertEqual(self.added_by_loading("cpu_atom"), [{}])
        self.wait_for_pmu("cpu_atom")
        self.assertEqual(self.events("cpu_atom")["br_inst_retired.cond"], "event=0xc4,umask=0x7e")


class AlderLakeLinux73(AlderLake):
    """This driver takes the two bits that Linux 6.1's refuses."""

    NAME, REFUSED = "x86_64-7.3", set()


class IceLake(RealDriver, X86):
    """No guest has Intel's uncore, so its boxes are stand-ins."""

    OPTIONS = {"pmu": "icx"}
    CORES = {"cpu": "icelakex"}

    def test_terms_are_spelt_out(self):
        [added] = self.added_by_loading("cpu")
        self.assertEqual(added["mem_trans_retired.load_latency_gt_4"],
                         "event=0xcd,umask=0x1,ldlat=0x4")
        self.assertEqual(added["uops_retired.stall_cycles"],
                         "event=0xc2,umask=0x2,inv=0x1,cmask=0x1")
        self.assertEqual(added["topdown.slots"], "event=0x0,umask=0x4")

    def load_boxes(self, cha=CHA):
        self.load_standin(standin_pmu("uncore_cha_0", cha, cpumask=0),
                          *(standin_pmu(f"uncore_imc_{number}", BOX, cpumask=0)
                            for number in (0, 1)))

    def test_the_uncore_parameter_picks_pmus(self):
        imc, cha = (uncore_list("x86", "icelakex", f"uncore_{box}") for box in ("imc", "cha"))
        self.load_boxes()
        for parameter, wanted in (("uncore=uncore_imc*", [imc, imc, {}]),
                                  ("uncore=none", [{}, {}, {}]),
                                  ("uncore=*_0/*_cas_count.wr",
                                   [{"unc_m_cas_count.wr": "event=0x4,umask=0x30"}, {}, {}]),
                                  ("uncore=*_1,UNCORE_CHA_?", [{}, imc, cha])):
            self.assertEqual(self.added_by_loading("uncore_imc_0", "uncore_imc_1", "uncore_cha_0",
                                                   parameters=parameter), wanted)
            self.unload()

    def test_the_default_is_the_memory_controllers_traffic(self):
        self.load_boxes()
        imc, cha = self.added_by_loading("uncore_imc_0", "uncore_cha_0")
        self.assertLessEqual({"unc_m_cas_count.rd", "unc_m_rpq_inserts.pch0"}, set(imc))
        self.assertLess(len(imc), 30)
        self.assertEqual(cha, {})

    def test_an_uncore_name_reaches_every_instance(self):
        self.load_boxes()
        self.load()
        self.assertEqual(self.status()["uncore_imc_1/model"], "icelakex")
        self.assertEqual(self.listed("unc_m_cas_count.wr").row("event")["source"], "sysfs")
        self.stat("-a -e unc_m_cas_count.wr true")
        self.assertEqual(set(self.records().values()),
                         {("uncore_imc_0", 0x3004, 0), ("uncore_imc_1", 0x3004, 0)})

    def test_a_unit_mask_that_the_box_cannot_hold_is_left_out(self):
        self.load_boxes(cha=BOX)
        [added] = self.added_by_loading("uncore_cha_0", parameters="uncore=*cha*")
        self.assertEqual(added, {name: terms for name, terms
                                 in uncore_list("x86", "icelakex", "uncore_cha").items()
                                 if not re.search(r"umask=0x\w{3}", terms)})

    def test_stock_perf_takes_the_scale_and_unit(self):
        self.load_boxes()
        [added] = self.added_by_loading("uncore_imc_0", parameters="model=skylakex events=llc_*")
        self.assertEqual((added["llc_misses.mem_read.scale"], added["llc_misses.mem_read.unit"]),
                         ("64", "Bytes"))
        line = self.guest.run("perf stat -a -x, -e uncore_imc_0/llc_misses.mem_read/ true").stderr
        value, unit = line.split(",")[:2]
        self.assertEqual((self.records()[float(value) / 64], unit),
                         (("uncore_imc_0", 0x304, 0), "Bytes"))

    def test_boxes_that_register_later_get_their_names(self):
        self.load("uncore=uncore_imc_?")
        self.load_boxes()
        self.wait_for_pmu("uncore_imc_1")
        self.assertEqual(self.events("uncore_imc_1"), uncore_list("x86", "icelakex", "uncore_imc"))

    def test_own_memory(self):
        self.assertLess(self.own_memory(), MEMORY_LIMIT // 2)


class NoPmu(X86):
    """Stand-ins give the formats of other CPUs and kernels."""

    OPTIONS = {"cpu": "EPYC-Milan", "cpus": 1}

    def test_with_no_pmu_loading_fails_with_one_line_that_names_the_cpu(self):
        self.assertEqual(self.load(error=errno.ENODEV),
                         ["no core PMU takes raw events (CPU AuthenticAMD-25-1-1)"])
        output = self.sh(f"PMUTAB_KO=/pmutab.ko {self.guest.put(HERE / 'sysfs.sh')}", status=4)
        self.assertIn("SKIP no core PMU", output)

    def test_an_event_whose_term_is_missing_is_left_out_and_counted(self):
        self.load_standin(standin_pmu("cpu", INTEL))
        need_terms = {name for name, code in event_list("x86", "icelakex").items() if code[1]}
        self.assert_whole_list("cpu", "icelakex", need_terms, "model=icelakex")
        self.assertIn(f" {len(need_terms)} lack a format term", self.log[0])

    def test_an_extended_umask_needs_the_kernels_support(self):
        codes = event_list("x86", "clearwaterforest")
        extended = {name for name, (config, _) in codes.items() if config >> 32}
        self.assertTrue(extended)
        for formats, left_out in ((CORE, extended), (CORE | EXTENDED, ())):
            self.load_standin(standin_pmu("cpu", formats))
            self.assert_whole_list("cpu", "clearwaterforest", left_out, "model=clearwaterforest")
            self.sh("rmmod pmutab && rmmod pmutab_standin")

    def test_own_memory_with_the_longest_list(self):
        self.load_standin(standin_pmu("cpu", SKYLAKE))
        self.assertLess(self.own_memory("model=cascadelakex"), MEMORY_LIMIT)
        self.assertEqual(self.status()["cpu/events"], str(len(event_list("x86", "cascadelakex"))))

    def test_a_hybrid_model_with_big_cores_only_gets_their_list(self):
        self.load_standin(standin_pmu("cpu", CORE))
        [added] = self.added_by_loading("cpu", parameters="model=alderlake")
        self.assertEqual(self.codes("cpu", added), event_list("x86", "alderlake.cpu_core"))

    def test_a_third_kind_of_core_borrows_no_list_unless_told(self):
        self.load_standin(standin_pmu("cpu_lowpower", ATOM, cpus=0))
        [line] = self.load("model=alderlake", error=errno.ENODEV)
        self.assertRegex(line, r"^cpu_lowpower: the model is hybrid.* \(CPU AuthenticAMD-25-1-1\)$")
        [added] = self.added_by_loading("cpu_lowpower", parameters="model=alderlake.cpu_atom")
        self.assertEqual(self.codes("cpu_lowpower", added), event_list("x86", "alderlake.cpu_atom"))


class CoreDuo(X86):
    NAME = "i386"

    def test_every_name_reaches_the_kernel_from_a_32_bit_module_and_tool(self):
        for model, formats, parameters in (("coreduo", INTEL, ""),
                                           ("amdzen4", AMD, "model=amdzen4"),
                                           ("icelakex", CORE, "model=icelakex")):
            self.load_standin(standin_pmu("cpu", formats))
            self.assert_whole_list("cpu", model, parameters=parameters)
            wanted = {name: ("cpu", *code) for name, code in event_list("x86", model).items()
                      if not parameters or max(code) >> 32}
            rows = self.stat(f"-e {','.join(wanted)} true").rows("count")
            records = self.records()
            self.assertEqual({row["name"]: records.get(row["raw"]) for row in rows
                              if row["name"] in wanted}, wanted)
            self.sh("rmmod pmutab && rmmod pmutab_standin")


if __name__ == "__main__":
    main()
