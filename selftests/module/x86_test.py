# SPDX-License-Identifier: GPL-2.0-only
"""The module on x86. QEMU has no PMU there, so stand-ins show what reaches the kernel."""

import errno

from machine import HERE, MEMORY_LIMIT, Machine, event_list, standin_pmu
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
GENERIC = {"instructions": "event=0xc0"}


class X86(Machine):
    NAME = "x86_64"

    def records(self):
        """The (PMU, config, config1) of every event so far, by the count that it gives."""
        lines = map(str.split, self.sh("cat /proc/pmutab_standin").splitlines())
        return {number: (pmu, int(config, 16), int(config1, 16))
                for number, (pmu, config, config1) in enumerate(lines, 1)}

    def assert_reach_the_kernel(self, counts, wanted):
        records = self.records()
        self.assertEqual({name: records.get(count) for name, count in zip(wanted, counts)}, wanted)

    def assert_pmutab_opens(self, wanted):
        rows = self.stat(f"-e {','.join(wanted)} true").rows("count")
        raw = {row["name"]: row["raw"] for row in rows}
        self.assert_reach_the_kernel([raw[name] for name in wanted], wanted)

    def assert_perf_opens(self, wanted):
        lines = self.guest.run(f"perf stat -x, -e {','.join(wanted)} true").stderr.splitlines()
        self.assert_reach_the_kernel([int(line.split(",")[0]) for line in lines], wanted)


class Model:
    """PMUS is {PMU: (list, format)}."""

    def publish(self):
        """Return what each published event should open, by the name that selects it alone."""
        hybrid = len(self.PMUS) > 1
        self.load_standin(*(
            standin_pmu(pmu, formats, events=GENERIC, **({"cpus": cpu} if hybrid else {}))
            for cpu, (pmu, (_, formats)) in enumerate(self.PMUS.items())))
        wanted = {}
        for pmu, added in zip(self.PMUS, self.added_by_loading(*self.PMUS)):
            name = self.PMUS[pmu][0]
            codes = event_list("x86", name)
            self.assertEqual(self.codes(pmu, added), codes)
            self.assertEqual(self.status()[f"{pmu}/model"], name.split(".")[0])
            wanted |= {f"{pmu}/{event}/" if hybrid else event: (pmu, *code)
                       for event, code in codes.items()}
        return wanted

    def test_every_name_reaches_the_kernel(self):
        wanted = self.publish()
        self.assert_pmutab_opens(wanted)
        wide = [name for name, (_, config, config1) in wanted.items() if config >> 32 or config1]
        self.assert_perf_opens({name: wanted[name] for name in [*wanted][::20] + wide[::5]})


class Zen(Model, X86):
    OPTIONS = {"cpu": "EPYC-Milan"}
    PMUS = {"cpu": ("amdzen3", AMD)}

    def test_with_no_pmu_loading_fails_with_one_line_that_names_the_cpu(self):
        self.assertEqual(self.load(error=errno.ENODEV),
                         ["no core PMU takes raw events (CPU AuthenticAMD-25-1-1)"])
        output = self.sh(f"PMUTAB_KO=/pmutab.ko {self.guest.put(HERE / 'sysfs.sh')}", status=4)
        self.assertIn("SKIP no core PMU", output)

    def test_the_event_field_is_split(self):
        self.load_standin(standin_pmu("cpu", AMD))
        [added] = self.added_by_loading("cpu")
        self.assertEqual(added["ex_ret_msprd_brnch_instr_dir_msmtch"], "event=0x1c7")


class IceLake(Model, X86):
    # QEMU gives its Ice Lake the model number of an Atom.
    OPTIONS = {"cpu": "Icelake-Server,model=0x6a"}
    PMUS = {"cpu": ("icelakex", CORE)}

    def test_terms_are_spelt_out(self):
        self.load_standin(standin_pmu("cpu", CORE))
        [added] = self.added_by_loading("cpu")
        self.assertEqual(added["mem_trans_retired.load_latency_gt_4"],
                         "event=0xcd,umask=0x1,ldlat=0x4")
        self.assertEqual(added["uops_retired.stall_cycles"],
                         "event=0xc2,umask=0x2,inv=0x1,cmask=0x1")
        self.assertEqual(added["topdown.slots"], "event=0x0,umask=0x4")

    def test_an_event_whose_term_is_missing_is_left_out_and_counted(self):
        self.load_standin(standin_pmu("cpu", INTEL))
        need_terms = {name for name, code in event_list("x86", "icelakex").items() if code[1]}
        self.assert_whole_list("cpu", "icelakex", need_terms)
        self.assertIn(f" {len(need_terms)} lack a format term", self.log[0])

    def test_an_extended_umask_needs_the_kernels_support(self):
        codes = event_list("x86", "clearwaterforest")
        extended = {name for name, (config, _) in codes.items() if config >> 32}
        self.assertTrue(extended)
        for formats, left_out in ((CORE, extended), (CORE | EXTENDED, ())):
            self.load_standin(standin_pmu("cpu", formats))
            self.assert_whole_list("cpu", "clearwaterforest", left_out, "model=clearwaterforest")
            self.sh("rmmod pmutab && rmmod pmutab_standin")

    def test_own_memory_with_a_typical_list_and_with_the_largest(self):
        self.load_standin(standin_pmu("cpu", SKYLAKE))
        self.assertLess(self.own_memory(), MEMORY_LIMIT // 2)
        self.unload()
        self.assertLess(self.own_memory("model=cascadelakex"), MEMORY_LIMIT)
        self.assertEqual(self.status()["cpu/events"], str(len(event_list("x86", "cascadelakex"))))

    def test_selftest(self):
        self.load_standin(standin_pmu("cpu", CORE, events=GENERIC))
        self.assert_selftest_passes()


class AlderLake(Model, X86):
    OPTIONS = {"cpu": "Skylake-Client,model=0x97"}
    PMUS = {"cpu_core": ("alderlake.cpu_core", CORE), "cpu_atom": ("alderlake.cpu_atom", ATOM)}

    def test_a_bare_name_opens_each_pmus_own_code(self):
        wanted = self.publish()
        name = "br_inst_retired.cond"
        both = {wanted[f"{pmu}/{name}/"] for pmu in self.PMUS}
        self.assertEqual(len({config for _, config, _ in both}), 2)
        self.stat(f"-e {name} true")
        self.assertEqual(set(self.records().values()), both)

    def test_a_part_with_big_cores_only_gets_their_list(self):
        self.load_standin(standin_pmu("cpu", CORE))
        [added] = self.added_by_loading("cpu")
        self.assertEqual(self.codes("cpu", added), event_list("x86", "alderlake.cpu_core"))

    def test_a_third_kind_of_core_borrows_no_list_unless_told(self):
        self.load_standin(standin_pmu("cpu_lowpower", ATOM, cpus=1))
        [line] = self.load(error=errno.ENODEV)
        self.assertRegex(line, r"^cpu_lowpower: the model is hybrid.* \(CPU GenuineIntel-6-97-3\)$")
        [added] = self.added_by_loading("cpu_lowpower", parameters="model=alderlake.cpu_atom")
        self.assertEqual(self.codes("cpu_lowpower", added), event_list("x86", "alderlake.cpu_atom"))


class ZenLinux73(Model, X86):
    NAME, OPTIONS, PMUS = "x86_64-7.3", Zen.OPTIONS, Zen.PMUS


class IceLakeLinux73(Model, X86):
    NAME, OPTIONS, PMUS = "x86_64-7.3", IceLake.OPTIONS, IceLake.PMUS


class AlderLakeLinux73(Model, X86):
    NAME, OPTIONS, PMUS = "x86_64-7.3", AlderLake.OPTIONS, AlderLake.PMUS


class CoreDuo(Model, X86):
    NAME = "i386"
    PMUS = {"cpu": ("coreduo", INTEL)}

    def test_64_bit_codes_survive_a_32_bit_module_and_tool(self):
        for model, formats in (("amdzen4", AMD), ("icelakex", CORE)):
            self.load_standin(standin_pmu("cpu", formats))
            self.assert_whole_list("cpu", model, parameters=f"model={model}")
            wide = {name: ("cpu", *code) for name, code in event_list("x86", model).items()
                    if max(code) >> 32}
            self.assertTrue(wide)
            self.assert_pmutab_opens(wide)
            self.sh("rmmod pmutab && rmmod pmutab_standin")


if __name__ == "__main__":
    main()
