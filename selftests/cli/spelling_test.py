# SPDX-License-Identifier: GPL-2.0-only
"""Events and models as libpfm4, LIKWID and older perfs spell them."""

import unittest

from support import compile_c, main, make_sysroot, pmutab, rows, run, scratch

DEVICES = "sys/bus/event_source/devices"
ICE_LAKE = "tables/icelakex.txt"


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = compile_c("tables/encode.c", libpmutab=True)

    def check(self, fixtures, wanted, model=""):
        """Each spelling gives "PMU TYPE CONFIG CONFIG1 LEVELS", or an error with these words."""
        root = make_sysroot(*fixtures) if fixtures else scratch()
        lines = run(self.program, root, model, input="\n".join(wanted) + "\n").stdout.splitlines()
        self.assertEqual(len(lines), len(wanted))
        for (name, text), line in zip(wanted.items(), lines):
            with self.subTest(name):
                if line.startswith("error: "):
                    self.assertIn(text, line)
                else:
                    self.assertEqual(line, text)


class Libpfm4(Case):
    def test_names_masks_and_prefixes(self):
        self.check([ICE_LAKE], {
            "INST_RETIRED:ANY_P": "cpu 4 0xc0 0 ukh",
            "icx::INST_RETIRED:ANY_P": "cpu 4 0xc0 0 ukh",
            "icelakex::inst_retired.any_p": "cpu 4 0xc0 0 ukh",
            "l1d:replacement": "cpu 4 0x151 0 ukh",
            "UNHALTED_CORE_CYCLES": "cpu 4 0x3c 0 ukh",
            "ix86arch::LLC_MISSES": "cpu 4 0x412e 0 ukh",
            "RESOURCE_STALLS:SB": "cpu 4 0x8a2 0 ukh",
            "OCR:DEMAND_DATA_RD_DRAM": "cpu 4 0x1b7 0x73c000001 ukh",
            "perf_raw::r3f24": "cpu 4 0x3f24 0 ukh",
            "icx_unc_imc1::UNC_M_CAS_COUNT:RD": "uncore_imc_1 21 0xf04 0 ukh",
            "skx::INST_RETIRED:ANY_P": "'skx::' names neither this CPU (icelakex)",
            "INST_RETIRED:ANY_Q": "did you mean inst_retired.any",
            "INST_RETIRED::": "neither this CPU",
            "INST_RETIRED:ANY_P:": "missing after a colon",
        })

    def test_settings(self):
        self.check([ICE_LAKE], {
            "UOPS_ISSUED:ANY:c=1:i=1:e=1:u=1": "cpu 4 0x184010e 0 u",
            "UOPS_ISSUED:ANY:k=1:u=0:e=0:i=0:c=0:t=0:intx=0:period=99": "cpu 4 0x10e 0 k",
            "UOPS_ISSUED:STALL_CYCLES:i=0": "cpu 4 0x100010e 0 ukh",
            "uops_issued.any:c=0x10:k=0": "cpu 4 0x1000010e 0 u",
            "UOPS_ISSUED:ANY:u:k": "cpu 4 0x10e 0 uk",
            "MEM_TRANS_RETIRED:LOAD_LATENCY_GT_4:ldlat=9": "cpu 4 0x1cd 0x9 ukh",
            "UOPS_ISSUED:ANY:c=256": "out of range",
            "UOPS_ISSUED:ANY:c=x": "must be a number",
            "UOPS_ISSUED:ANY:t=1": "no 'any' term",
            "UOPS_ISSUED:ANY:z=1": "no setting 'z'",
            "UOPS_ISSUED:ANY:u=0:k=0": "nothing to count",
            "cycles:c=1": "a generic event does not take 'c'",
            "UOPS_ISSUED" + ":u" * 17: "at most 16",
        })

    def test_only_independent_unit_masks_combine(self):
        self.check([ICE_LAKE], {
            "FP_ARITH_INST_RETIRED:SCALAR_DOUBLE:128B_PACKED_DOUBLE:u": "cpu 4 0x5c7 0 u",
            "L2_RQSTS:DEMAND_DATA_RD_HIT:RFO_MISS": "cannot be combined",
            "UOPS_EXECUTED:THREAD:CYCLES_GE_2": "cannot be combined",
        })

    def test_offcore_events_have_whole_names(self):
        self.check([ICE_LAKE], {
            "OFFCORE_RESPONSE_0:DEMAND_DATA_RD_DRAM": "cpu 4 0x1b7 0x73c000001 ukh",
            "icx::OFFCORE_RESPONSE_1:DEMAND_DATA_RD_DRAM:c=1:u": "cpu 4 0x10001b7 0x73c000001 u",
        })
        self.check([ICE_LAKE], {"OFFCORE_RESPONSE_0:DMND_DATA_RD:L3_MISS": "not composed",
                                "OFFCORE_RESPONSE_0:DMND_DATA_RD": "not composed"}, "skx")

    def test_a_cache_alone_is_only_perfs_spelling(self):
        self.check([ICE_LAKE], {"L1D": "cpu 3 0 0 ukh", "icx::L1D": "needs a unit mask",
                                "ITLB:u=1": "needs a unit mask"})

    def test_a_mask_wins_over_the_modifier_with_its_letter(self):
        self.check([ICE_LAKE], {"L2_LINES_IN:S": "cpu 4 0x2f1 0 ukh",
                                "L2_LINES_IN:E": "cpu 4 0x4f1 0 ukh",
                                "L2_LINES_IN:u": "cpu 4 0x7f1 0 u"}, "haswell")

    def test_generic_events(self):
        self.check([ICE_LAKE], {
            "perf::PAGE-FAULTS": "software 1 0x2 0 ukh",
            "perf::PERF_COUNT_SW_PAGE_FAULTS_MAJ:u=1": "software 1 0x6 0 u",
            "PERF_COUNT_HW_CPU_CYCLES": "cpu 0 0 0 ukh",
            "PERF_COUNT_HW_CACHE_MISSES": "cpu 0 0x3 0 ukh",
            "PERF_COUNT_HW_REF_CPU_CYCLES": "cpu 0 0x9 0 ukh",
            "perf::PERF_COUNT_HW_CACHE_LL:WRITE:MISS": "cpu 3 0x10102 0 ukh",
            "PERF_COUNT_HW_CACHE_L1D:READ:ACCESS": "cpu 3 0 0 ukh",
        })

    def test_amds_long_names_also_serve_cpus_that_libpfm4_does_not_know(self):
        for model in ("zen3", "zen5", "zen6"):
            self.check([ICE_LAKE], {"CYCLES_NOT_IN_HALT": "cpu 4 0x76 0 ukh",
                                    "RETIRED_INSTRUCTIONS:u": "cpu 4 0xc0 0 u"}, model)

    def test_a_hybrid_prefix_picks_one_kind_of_core(self):
        root = make_sysroot("tables/alderlake.txt")
        for prefix, pmus in (("adl_grt", ["cpu_atom"]), ("cpu_core", ["cpu_core"]),
                             ("adl", ["cpu_core", "cpu_atom"])):
            line = run(self.program, root, "", input=f"{prefix}::BACLEARS:ANY\n").stdout
            self.assertEqual([part.split()[0] for part in line.split("; ")], pmus)

    def test_settings_have_their_bits_where_there_is_no_pmu(self):
        [row] = rows("list", "--sysroot", scratch(), "--model=icx", "UOPS_ISSUED:ANY:c=1:i=1")
        self.assertEqual(row["name"], "uops_issued.stall_cycles")


class Others(Case):
    def test_likwid(self):
        self.check([ICE_LAKE], {
            "INSTR_RETIRED_ANY:FIXC0": "cpu 0 0x1 0 ukh",
            "CPU_CLK_UNHALTED_REF:FIXC2": "cpu 0 0x9 0 ukh",
            "FP_ARITH_INST_RETIRED_SCALAR_DOUBLE:PMC1": "cpu 4 0x1c7 0 ukh",
            "UOPS_ISSUED_ANY:PMC0:THRESHOLD=0x2:INVERT": "cpu 4 0x280010e 0 ukh",
            "CAS_COUNT_WR:MBOX1C1": "uncore_imc_1 21 0x3004 0 ukh",
        })

    def test_type_and_config(self):
        self.check([ICE_LAKE], {
            "1:2": "software 1 0x2 0 ukh",
            "0:1:u": "cpu 0 0x1 0 u",
            "4:0x3f24": "cpu 4 0x3f24 0 ukh",
            "21:0xf04": "uncore_imc_1 21 0xf04 0 ukh",
            "77:1": "no PMU here has the type 77",
        })

    def test_names_that_linux_has_dropped_resolve_with_a_note_and_are_not_listed(self):
        name = "topdown.br_mispredict_slots"
        self.check([ICE_LAKE], {name: "cpu 4 0x8a4 0 ukh"}, "icelake")
        arguments = ("--sysroot", scratch(), "--model=icelake")
        self.assertEqual(rows("list", *arguments, "topdown.br_*"), [])
        self.assertEqual(rows("list", *arguments, name)[0]["config"], "0x8a4")
        self.check([ICE_LAKE, f"{DEVICES}/uncore_upi_0/type = 30\n"
                    f"{DEVICES}/uncore_upi_0/format/event = config:0-7\n"
                    f"{DEVICES}/uncore_upi_0/format/umask = config:8-15\n"],
                   {"upi_data_bandwidth_tx": "uncore_upi_0 30 0xf02 0 ukh"}, "skx")

    def test_stat_counts_under_the_name_that_was_given(self):
        names = ["perf::PAGE-FAULTS:u=1", "PERF_COUNT_SW_PAGE_FAULTS:u", "1:2:u"]
        found = rows("stat", "-e", ",".join(names), "true", kind="count")[:3]
        self.assertEqual([row["name"] for row in found], names)
        self.assertEqual(len({row["value"] for row in found if row["value"]}), 1)


class Listing(unittest.TestCase):
    def names(self, *arguments):
        found = rows("list", "--sysroot", make_sysroot(ICE_LAKE), *arguments)
        return [row["name"] for row in found]

    def test_a_code_or_another_spelling_finds_the_event(self):
        for pattern in ("r151", "r530151", "cpu/event=0x51,umask=1/", "4:0x151", "L1D:REPLACEMENT",
                        "L1D_REPLACEMENT:PMC0"):
            self.assertEqual(self.names(pattern), ["l1d.replacement"], pattern)
        self.assertEqual(self.names("--model=skx", "r3f24"), ["l2_rqsts.miss"])
        self.assertEqual(self.names("--model=zen4", "CYCLES_NOT_IN_HALT"), ["ls_not_halted_cyc"])
        self.assertEqual(self.names("rfe"), [])

    def test_models_have_short_names(self):
        for short, model in (("zen4", "amdzen4"), ("SPR", "sapphirerapids"),
                             ("neoverse-v2", "neoverse-n2-v2")):
            found = rows("list", "--sysroot", scratch(), "--model", short)
            self.assertEqual({row["model"] for row in found}, {None, model})

    def test_a_pmu_with_no_type_is_left_out_with_a_note(self):
        root = make_sysroot(ICE_LAKE, f"{DEVICES}/half/events/gone = event=1\n")
        result = pmutab("list", "--sysroot", root)
        self.assertIn("the PMU half has no type file", result.stderr)
        self.assertIn("unc_m_cas_count.rd", result.stdout)
        self.assertNotIn("half", result.stdout)

    def test_so_is_one_whose_type_is_no_number(self):
        result = pmutab("list", "--sysroot", make_sysroot(ICE_LAKE, f"{DEVICES}/half/type = x\n"))
        self.assertIn("half/type: 'x' is not a number", result.stderr)
        self.assertIn("unc_m_cas_count.rd", result.stdout)

    def test_an_arm_core_in_no_table_has_the_common_events_that_the_kernel_vouches_for(self):
        pmu = f"{DEVICES}/armv9_cortex_x925"
        root = make_sysroot(f"{pmu}/type = 8\n{pmu}/cpus = 0\n{pmu}/format/event = config:0-15\n"
                            f"{pmu}/events/cpu_cycles = event=0x0011\n"
                            "sys/devices/system/cpu/cpu0/regs/identification/midr_el1"
                            " = 0x00000000410fd851\n")
        result = pmutab("list", "--format=json", "--sysroot", root)
        self.assertIn("0x00000000410fd851 is in no table, so it has only Arm's common events",
                      result.stderr)
        self.assertEqual(result.row("event", name="cpu_cycles")["model"], "arm-common")
        self.assertIn("PMCEID bit is clear", result.row("event", name="l1d_cache")["reason"])
        self.assertIn("only the pmutab module", result.row("event", name="sw_incr")["reason"])


if __name__ == "__main__":
    main()
