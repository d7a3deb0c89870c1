# SPDX-License-Identifier: GPL-2.0-only
"""pmutab list, on captured machines and on this one."""

import csv
import io
import os
import unittest

from support import has_core_pmu, main, make_sysroot, on_terminal, pmutab, rows, scratch

DEVICES = "sys/bus/event_source/devices"
CPUS = "sys/devices/system/cpu"


def listing(machine, *arguments, edits=()):
    return pmutab("list", "--format", "json", "--sysroot", make_sysroot(machine, *edits),
                  *arguments)


def models(result):
    return {(row["pmu"], row["model"]) for row in result.rows() if row["source"] == "table"}


def cpuinfo(*lines):
    return "proc/cpuinfo =\n" + "".join(f"    {line}\n" for line in lines)


class Sources(unittest.TestCase):
    def test_a_table_event_has_every_field(self):
        row = listing("tables/icelakex.txt").row("event", name="frontend_retired.l2_miss")
        self.assertEqual(
            [row[field] for field in ("pmu", "model", "config", "config1", "source", "available")],
            ["cpu", "icelakex", "0x1c6", "0x13", "table", None])

    def test_sysfs_wins_over_the_table(self):
        edit = f"{DEVICES}/cpu/events/BACLEARS.ANY = event=0x12,umask=0x34\n"
        [row] = listing("tables/icelakex.txt", "baclears.any", edits=[edit]).rows()
        self.assertEqual((row["config"], row["source"], row["model"]), ("0x3412", "sysfs", None))

    def test_a_published_table_event_keeps_its_model(self):
        edit = f"{DEVICES}/cpu/events/baclears.any = event=0xe6,umask=0x1\n"
        [row] = listing("tables/icelakex.txt", "baclears.any", edits=[edit]).rows()
        self.assertEqual((row["source"], row["model"]), ("sysfs", "icelakex"))

    def test_a_split_field_is_joined_and_a_value_too_wide_is_refused(self):
        result = listing("tables/zen3-laptop.txt", edits=[
            f"{DEVICES}/cpu/events/fits = event=0x1c7\n{DEVICES}/cpu/events/wide = event=0x1000"])
        self.assertEqual(result.row("event", name="fits")["config"], "0x1000000c7")
        wide = result.row("event", name="wide")
        self.assertEqual((wide["config"], wide["available"]), (None, False))
        self.assertIn("out of range", wide["reason"])

    def test_a_term_that_the_kernel_lacks_is_named(self):
        root = make_sysroot("tables/icelakex.txt")
        (root / DEVICES / "cpu/format/offcore_rsp").unlink()
        [row] = rows("list", "--sysroot", root, "ocr.demand_data_rd.dram")
        self.assertEqual((row["available"], row["config1"]), (False, "0x73c000001"))
        self.assertIn("offcore_rsp", row["reason"])

    def test_the_instances_of_a_pmu_are_listed_once(self):
        [row] = listing("tables/icelakex.txt", "--pmu", "imc", "clockticks").rows()
        self.assertEqual((row["name"], row["pmu"]), ("clockticks", "uncore_imc"))

    def test_tracepoints_come_on_request(self):
        edits = ["sys/kernel/tracing/events/sched/sched_switch/id = 300\n"]
        self.assertNotIn("sched_switch", listing("tables/icelakex.txt", edits=edits).stdout)
        for request in (["sched:*"], ["--tracepoints", "switch*", "*_switch"],
                        ["--pmu=tracepoint"]):
            result = listing("tables/icelakex.txt", *request, edits=edits)
            row = result.row("event", pmu="tracepoint")
            self.assertEqual((row["name"], row["config"]), ("sched:sched_switch", "0x12c"))


class Identity(unittest.TestCase):
    def test_a_laptop_part_matches_by_range(self):
        self.assertEqual(models(listing("tables/zen3-laptop.txt")), {("cpu", "amdzen3")})

    def test_each_hybrid_pmu_gets_its_own_codes(self):
        found = listing("tables/alderlake.txt", "baclears.any").rows()
        self.assertEqual([(row["pmu"], row["config"]) for row in found],
                         [("cpu_core", "0x160"), ("cpu_atom", "0x1e6")])

    def test_each_arm_pmu_gets_the_model_of_its_cpus(self):
        self.assertEqual(models(listing("tables/big-little.txt")),
                         {("armv8_pmuv3_0", "cortex-a55"), ("armv8_pmuv3_1", "neoverse-n1")})

    def test_an_offline_cpu_lends_its_pmu_no_other_cores_table(self):
        for online, offline, big in (("0-1,3", [2], {("armv8_pmuv3_1", "neoverse-n1")}),
                                     ("0-1", [2, 3], set())):
            root = make_sysroot("tables/big-little.txt", f"{CPUS}/online = {online}\n", cpuinfo(
                "processor : 0", "CPU implementer : 0x41", "CPU variant : 0x2", "CPU part : 0xd05",
                "CPU revision : 0"))
            for cpu in offline:
                (root / CPUS / f"cpu{cpu}/regs/identification/midr_el1").unlink()
            self.assertEqual(models(pmutab("list", "--format", "json", "--sysroot", root)),
                             {("armv8_pmuv3_0", "cortex-a55")} | big)

    def test_one_pmu_over_unlike_cores_gets_a_warning(self):
        self.assertNotIn("unlike", listing("tables/big-little.txt").stderr)
        edit = f"{DEVICES}/armv8_pmuv3_0/cpus = 0-3\n"
        self.assertIn("unlike cores", listing("tables/big-little.txt", edits=[edit]).stderr)

    def test_every_architecture_is_identified_from_cpuinfo(self):
        def power(name, pvr):
            return ["processor : 0", f"cpu : {name}, altivec supported",
                    f"revision : 2.0 (pvr {pvr})", ".", "model : IBM pSeries"]

        for model, lines in (
            ("power7", power("POWER7 (architected)", "004a 0201")),
            ("power9", power("POWER9 (architected)", "004e 1202")),
            ("power10", power("POWER10 (raw)", "0080 0200")),
            ("power10", power("Power11 (architected)", "0082 0200")),
            ("compat", power("POWER9 (architected)", "0080 0200")),
            ("compat", power("POWER10 (architected)", "0082 0200")),
            ("neoverse-v1", ["processor : 0", "CPU implementer : 0x41", "CPU architecture: 8",
                             "CPU variant : 0x1", "CPU part : 0xd40", "CPU revision : 1"]),
            ("bullet-07", ["processor : 0", "hart : 1", "mvendorid : 0x489",
                           "marchid : 0x8000000000000207", "mimpid : 0x7220000"]),
        ):
            with self.subTest(lines[1]):
                self.assertEqual(models(listing(cpuinfo(*lines))), {("cpu", model)})

    def test_an_unknown_cpu_is_named_and_borrows_nothing(self):
        result = listing("tables/zen3-laptop.txt", edits=[cpuinfo(
            "processor : 0", "vendor_id : AuthenticAMD", "cpu family : 27", "model : 17",
            "stepping : 1")])
        self.assertEqual({row["source"] for row in result.rows()}, {"generic"})
        self.assertIn("AuthenticAMD-27-11-1 is in no table", result.stderr)

    def test_cpuid_and_model_pick_a_table_of_any_architecture(self):
        for option in (["--cpuid", "0x00000000410fd0c0"], ["--model", "Neoverse-N1"]):
            found = rows("list", *option, "l1d_cache_rd")
            self.assertEqual([(row["model"], row["config"]) for row in found][:1],
                             [("neoverse-n1", "0x40")])

    def test_a_hybrid_model_is_listed_whole_on_any_machine(self):
        self.assertEqual({pmu for pmu, _ in models(listing("tables/icelakex.txt", "--model",
                                                           "arrowlake"))},
                         {"cpu", "cpu_atom", "cpu_lowpower", "uncore_imc"})

    def test_a_bad_model_or_identity_is_an_error(self):
        self.assertIn("--models", pmutab("list", "--model", "zen", status=1).stderr)
        self.assertIn("not a CPU identity", pmutab("list", "--cpuid", "zen", status=1).stderr)

    def test_a_model_under_another_spelling_is_suggested(self):
        for typed, model in (("a72", "cortex-a57-a72"), ("Zen 4", "amdzen4"),
                             ("icelake-x", "icelakex")):
            self.assertIn(f"mean {model}?", pmutab("list", "--model", typed, status=1).stderr)

    def test_models(self):
        found = {row["name"]: row for row in rows("list", "--models", kind="model")}
        self.assertGreaterEqual(len(found), 91)
        self.assertEqual((found["power7"]["arch"], found["power7"]["events"]), ("powerpc", 547))
        self.assertEqual((found["coreduo"]["arch"], found["coreduo"]["events"]), ("x86", 132))


class Availability(unittest.TestCase):
    def test_in_the_table_is_not_opens_here(self):
        root = make_sysroot("tables/zen3-laptop.txt")
        (root / DEVICES / "cpu").rename(root / "hidden")
        [row] = rows("list", "--sysroot", root, "ex_ret_instr")
        self.assertEqual((row["model"], row["available"]), ("amdzen3", False))
        self.assertIn("no hardware PMU", row["reason"])
        self.assertIn("no hardware PMU", pmutab("list", "--sysroot", root).stderr)

    def test_only_an_arm_event_that_the_kernel_would_name_can_be_missed(self):
        found = listing("tables/big-little.txt", "--pmu", "armv8_pmuv3_1")
        self.assertIn("PMCEID", found.row("event", name="l1d_cache")["reason"])
        self.assertIn("PMCEID", found.row("event", name="sample_pop")["reason"])
        self.assertIsNone(found.row("event", name="sw_incr")["reason"])

    def test_this_machine_is_asked(self):
        [faults] = rows("list", "page-faults")
        if not faults["available"]:
            self.skipTest(faults["reason"])
        self.assertIsNone(faults["reason"])
        if not has_core_pmu():
            self.assertIs(rows("list", "cycles")[0]["available"], False)

    def test_another_architectures_codes_are_never_opened(self):
        model = "power9" if os.uname().machine.startswith("riscv") else "bullet"
        found = [row for row in rows("list", "--model", model) if row["model"]]
        self.assertEqual({row["available"] for row in found}, {False})


class Output(unittest.TestCase):
    def names(self, *patterns):
        return [row["name"] for row in rows("list", "--model", "power7", *patterns)]

    def test_patterns(self):
        self.assertEqual(self.names("PM_CYC"), ["pm_cyc"])
        self.assertEqual(self.names("pm_1plus*", "pm_cyc"),
                         ["pm_1plus_ppc_cmpl", "pm_1plus_ppc_disp", "pm_cyc"])
        self.assertEqual(self.names("1plus"), ["pm_1plus_ppc_cmpl", "pm_1plus_ppc_disp"])
        self.assertIn("nothing matches", pmutab("list", "walrus").stderr)

    def test_an_alias_finds_its_event(self):
        self.assertEqual(self.names("cs", "CPU-cycles"), ["cycles", "context-switches"])
        self.assertIn("pm_l2_ld", self.names("l2"))

    def test_names_alone(self):
        result = pmutab("list", "--names", "--model", "power7", "pm_1plus*")
        self.assertEqual((result.stdout, result.stderr),
                         ("pm_1plus_ppc_cmpl\npm_1plus_ppc_disp\n", ""))

    def test_csv_has_the_same_columns_in_every_mode(self):
        texts = (pmutab("list", "--format=csv", *mode).stdout for mode in ([], ["--models"]))
        events, tables = (list(csv.reader(io.StringIO(text))) for text in texts)
        self.assertEqual(events[0], tables[0])
        self.assertEqual({len(row) for row in events + tables}, {len(events[0])})

    def test_lost_output_is_a_failure(self):
        for form in ("text", "json"):
            result = pmutab("list", "--format", form, "-o", "/dev/full", status=1)
            self.assertIn("No space left", result.stderr)

    def test_wrong_usage(self):
        self.assertIn("--walrus", pmutab("list", "--walrus", status=2).stderr)
        self.assertIn("--names", pmutab("list", "--names", "--format", "json", status=2).stderr)
        self.assertIn("only to events", pmutab("list", "--models", "--pmu=cpu", status=2).stderr)

    def paged(self, *arguments, **options):
        """What the pager was given on a terminal of 24 lines, or None if it was not run."""
        kept = scratch() / "paged"
        on_terminal("list", *arguments, env={"PAGER": f"cat > '{kept}'"}, **options)
        return kept.read_text() if kept.exists() else None

    def test_only_what_overflows_a_terminal_is_paged(self):
        self.assertEqual(self.paged("--models"), pmutab("list", "--models").stdout)
        self.assertIsNone(self.paged("--models", "power*"))
        self.assertIsNone(self.paged("--models", "power*", size=(0, 0)))
        self.assertIsNone(self.paged("--models", "*lake*", "cortex*", "--no-pager"))


if __name__ == "__main__":
    main()
