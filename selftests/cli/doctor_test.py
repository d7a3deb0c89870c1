#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""pmutab doctor, on described machines and on this one."""

import csv
import io
import os
import shutil
import unittest

from support import (PMUTAB, ROOT, compile_c, has_core_pmu, main, make_sysroot, pmutab, run,
                     scratch)

CHECKS = """cpu pmu hypervisor paranoid capabilities syscall descriptors nmi_watchdog counters
    counting user_reads precise module headers lockdown""".split()
HEALTHY = "doctor/alderlake.txt"
USER = "proc/self/status = CapEff: 0000000000000000\n"
GUEST = """
proc/cpuinfo =
    processor : 0
    vendor_id : AuthenticAMD
    cpu family : 99
    model : 1
    stepping : 1
    flags : fpu hypervisor
sys/bus/event_source/devices/software/type = 1
"""


def checks(done):
    """The rows by name. The exit status and the fixes must agree with them."""
    found = {row["name"]: row for row in done.rows("check")}
    done.expect(0 if all(row["ok"] for row in found.values()) else 1)
    for row in found.values():
        assert row["ok"] == (row["status"] != "fail"), row
        assert bool(row["fix"]) == (row["status"] in ("fail", "note")), row
    return found


def doctor(*arguments, before=(PMUTAB,), **options):
    return checks(run(*before, "doctor", "--format", "json", *arguments, status=None, **options))


def described(*parts):
    return doctor("--sysroot", make_sysroot(*parts))


class Case(unittest.TestCase):
    def expect(self, row, status, detail="", fix=""):
        self.assertEqual(row["status"], status, row)
        self.assertIn(detail, row["detail"])
        self.assertIn(fix, row["fix"] or "")


class Described(Case):
    def test_a_healthy_machine(self):
        found = described(HEALTHY)
        self.assertEqual(list(found), CHECKS)
        self.assertEqual([name for name in found if found[name]["fix"]], ["module"])
        self.expect(found["cpu"], "ok", "GenuineIntel-6-97-2: alderlake")
        self.expect(found["pmu"], "ok", "cpu_core, cpu_atom")
        self.expect(found["precise"], "ok", "PEBS")
        self.expect(found["counters"], "skip")

    def test_a_guest_in_no_table(self):
        found = described(GUEST)
        self.expect(found["cpu"], "note", "AuthenticAMD-99-1-1: in no table")
        self.expect(found["pmu"], "fail", "no core PMU")
        self.expect(found["hypervisor"], "fail", "a hypervisor hides")
        self.expect(found["precise"], "note", fix="bare-metal")
        vmware = described(GUEST, "sys/class/dmi/id/sys_vendor = VMware, Inc.")
        self.expect(vmware["hypervisor"], "fail", "VMware", "vpmc.enable")

    def test_an_empty_folder(self):
        self.expect(doctor("--sysroot", scratch())["pmu"], "fail", fix="mount -t sysfs")

    def test_paranoid_levels(self):
        for level, status, detail in ((-1, "ok", "anyone"), (0, "ok", "anyone"),
                                      (1, "note", "no whole CPUs"), (2, "note", "user space only"),
                                      (3, "fail", "nothing"), (4, "fail", "nothing")):
            found = described(HEALTHY, USER, f"proc/sys/kernel/perf_event_paranoid = {level}")
            self.expect(found["paranoid"], status, detail)

    def test_capabilities(self):
        perfmon = described(HEALTHY, "proc/self/status = CapEff: 0000004000000000")
        self.expect(perfmon["paranoid"], "ok", "count everything")
        rootless = described(HEALTHY, "proc/self/uid_map = 0 1000 1")
        self.expect(rootless["capabilities"], "note", "user namespace")
        self.expect(rootless["paranoid"], "note", "user space only")

    def test_each_finding_has_its_fix(self):
        for line, name, status, fix in (
                ("proc/sys/kernel/nmi_watchdog = 1", "nmi_watchdog", "note", "nmi_watchdog=0"),
                ("sys/bus/event_source/devices/cpu_core/rdpmc = 0", "user_reads", "note",
                 "cpu_core/rdpmc"),
                ("sys/bus/event_source/devices/cpu_core/caps/max_precise = 0", "precise", "note",
                 "dmesg"),
                ("sys/kernel/security/lockdown = none [integrity] confidentiality", "lockdown",
                 "note", "mokutil"),
                ("sys/module/module/parameters/sig_enforce = Y", "lockdown", "note", "mokutil"),
                ("proc/sys/kernel/modules_disabled = 1", "lockdown", "note", "modules-load.d"),
                ("sys/devices/system/cpu/online = 0-223\nproc/self/limits = Max open files 64 1024",
                 "descriptors", "fail", "prlimit")):
            self.expect(described(HEALTHY, line)[name], status, fix=fix)

    def test_text_fits_a_screen_and_is_escaped(self):
        root = make_sysroot(GUEST, USER, "proc/sys/kernel/osrelease = 6\x1b[2J",
                            "proc/sys/kernel/perf_event_paranoid = 2")
        text = pmutab("doctor", "--sysroot", root, status=1).stdout
        self.assertLessEqual(len(text.splitlines()), 24)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)
        self.assertIn("fix: sudo sysctl kernel.perf_event_paranoid=0", text)
        self.assertNotIn("\x1b", text)

    def test_csv_has_the_same_rows(self):
        root = make_sysroot(HEALTHY)
        table = csv.DictReader(io.StringIO(pmutab("doctor", "--format=csv", "--sysroot",
                                                  root).stdout))
        self.assertEqual({row["name"]: row["detail"] for row in table},
                         {name: row["detail"] for name, row in doctor("--sysroot", root).items()})


class Live(Case):
    def test_this_machine(self):
        found = doctor()
        self.assertEqual(found["pmu"]["ok"], has_core_pmu())

    def test_an_ordinary_user(self):
        tool = shutil.copy(PMUTAB, scratch())
        identity = {"user": 65534, "group": 65534, "extra_groups": []} if not os.geteuid() else {}
        found = doctor(before=[tool], **identity)
        self.assertRegex(found["capabilities"]["detail"], "^you lack")
        with open("/proc/sys/kernel/perf_event_paranoid") as file:
            level = int(file.read())
        self.assertRegex(found["paranoid"]["detail"], f"^{level}: ")
        self.assertEqual(found["paranoid"]["status"] == "ok", level <= 0)

    def test_a_seccomp_filter_is_named_however_it_answers(self):
        program = compile_c("doctor/filter.c")
        for answer, word in ("eperm", "blocks"), ("enosys", "blocks"), ("kill", "kills"):
            found = doctor(before=[program, answer, PMUTAB])
            self.expect(found["syscall"], "fail", "seccomp filter", "PERFMON")
            self.expect(found["syscall"], "fail", word)
            self.expect(found["counting"], "skip")

    def test_the_hard_descriptor_limit(self):
        found = doctor(before=["sh", "-c", 'ulimit -n 20 && exec "$@"', "sh", PMUTAB])
        self.expect(found["descriptors"], "fail", "the hard limit is 20;")

    @unittest.skipIf(has_core_pmu(), "this machine has a PMU")
    def test_nothing_is_validated_without_a_pmu(self):
        self.expect(doctor("--validate")["validation"], "fail", "core PMU")

    def test_the_loops_are_as_long_as_they_say(self):
        lines = run(compile_c("doctor/steps.c", ROOT / "tools/pmutab/doctor/kernels.c")).stdout
        self.assertEqual(len(lines.splitlines()), 4)
        for name, declared, found in map(str.split, lines.splitlines()):
            self.assertEqual(declared, found, name)

    def test_usage_and_lost_output(self):
        pmutab("doctor", "--validate", "--sysroot", "/", status=2)
        pmutab("doctor", "extra", status=2)
        self.assertIn("--capture", pmutab("doctor", "--help").stdout)
        self.assertIn("cannot write", pmutab("doctor", "--sysroot", make_sysroot(HEALTHY),
                                             "-o", "/dev/full", status=1).stderr)


class Capture(Case):
    def capture(self, *options):
        folder = scratch() / "saved"
        pmutab("doctor", "--capture", folder, *options)
        return folder

    def test_a_described_machine_comes_back_whole(self):
        root = make_sysroot(HEALTHY, "sys/module/pmutab/pmus/cpu_core/model = alderlake",
                            "sys/module/pmutab/pmus/cpu_core/events = 319")
        saved = self.capture("--sysroot", root)
        for command in ["doctor"], ["list"], ["list", "--presets"]:
            self.assertEqual(pmutab(*command, "--format=json", "--sysroot", saved).stdout,
                             pmutab(*command, "--format=json", "--sysroot", root).stdout)
        self.expect(doctor("--sysroot", saved)["module"], "ok", "319 alderlake events on cpu_core")
        self.assertTrue((saved / "sys/devices/system/cpu/cpu3/node0").is_dir())

    def test_this_machine_comes_back(self):
        saved = self.capture()
        there, here = doctor("--sysroot", saved), doctor()
        for name in "cpu pmu hypervisor capabilities descriptors precise module lockdown".split():
            self.assertEqual(there[name], here[name])
        self.assertEqual(pmutab("list", "--names", "--sysroot", saved).stdout,
                         pmutab("list", "--names").stdout)

    def test_no_names_are_saved(self):
        saved = self.capture("--sysroot", make_sysroot(HEALTHY, """
proc/cpuinfo =
    processor : 0
    Serial : secret
    machine : secret
proc/self/status =
    Name: secret
    CapEff: 0
proc/mounts = secret:/home /home/secret nfs rw 0 0
proc/version = Linux version 6.12 (secret@secret)
proc/sys/kernel/hostname = secret
sys/class/dmi/id/product_serial = secret
"""))
        files = [path for path in saved.rglob("*") if path.is_file()]
        self.assertIn(saved / "proc/cpuinfo", files)
        self.assertEqual([path for path in files if "secret" in path.read_text()], [])

    def test_it_overwrites_nothing(self):
        folder = scratch()
        (folder / "mine").write_text("kept")
        self.assertIn("not empty", pmutab("doctor", "--capture", folder, status=1).stderr)
        self.assertEqual(list(folder.iterdir()), [folder / "mine"])
        self.assertIn("cannot make", pmutab("doctor", "--capture", folder / "mine/x",
                                            status=1).stderr)


if __name__ == "__main__":
    main()
