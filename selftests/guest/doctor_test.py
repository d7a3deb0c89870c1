#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""pmutab doctor and the presets on emulated PMUs, where some events count and others do not."""

from support import ROOT, main
from vm import GuestCase

DOCTOR = "pmutab doctor --format json"
# Ties the emulated counters and timer to instructions, and not to the host's load.
EXACT = ["-icount", "shift=0,sleep=off"]


class Checks:
    """What every guest with a PMU does. Each counts instructions, and none counts loads."""

    def doctor(self, command=DOCTOR, **options):
        done = self.guest.run(command, status=None, **options)
        found = {row["name"]: row for row in done.rows("check")}
        done.expect(0 if all(row["ok"] for row in found.values()) else 1)
        return found

    def expect(self, row, status, detail=""):
        self.assertEqual(row["status"], status, row)
        self.assertIn(detail, row["detail"])

    def test_the_pmu_counts(self):
        found = self.doctor()
        for name in "pmu", "hypervisor", "syscall", "counters", "counting":
            self.expect(found[name], "ok")

    def test_validation_tells_counting_from_silent_events(self):
        found = self.doctor(f"{DOCTOR} --validate")
        self.expect(found["instructions"], "ok", "right to within")
        self.expect(found["PAPI_TOT_INS"], "ok", "right to within")
        self.expect(found["PAPI_LD_INS"], *self.LOADS)
        self.assertEqual(found["validation"]["ok"], self.LOADS[0] == "skip")

    def test_stat_counts_presets(self):
        # In two runs, as QEMU's RISC-V PMU counts an event on only one counter at a time.
        done, plain = (self.guest.run(f"pmutab stat --format json -e {events} seq 9999 >/dev/null")
                       for events in ("PAPI_TOT_INS,PAPI_L1_DCM", "instructions"))
        preset = done.row("count", name="PAPI_TOT_INS")
        self.assertGreater(preset["value"], 10000)
        self.assertAlmostEqual(preset["value"] / plain.row("count")["value"], 1, delta=0.1)
        misses = done.row("count", name="PAPI_L1_DCM")
        self.assertIn((misses["state"], misses["value"]), self.MISSES)

    def test_a_capture_comes_back(self):
        self.guest.run("pmutab doctor --capture /tmp/saved")
        here, there = self.doctor(), self.doctor(f"{DOCTOR} --sysroot /tmp/saved")
        for name in "cpu pmu hypervisor nmi_watchdog precise module".split():
            self.assertEqual(there[name], here[name])
        live, saved = ([(row["name"], row["pmu"], row["config"], row["source"])
                        for row in self.guest.run(f"pmutab list --format json {option}").rows()]
                       for option in ("", "--sysroot /tmp/saved"))
        self.assertEqual(saved, live)


class Arm64(Checks, GuestCase):
    NAME = "arm64-6.1"
    # QEMU adds what one CPU runs to the other's counters.
    OPTIONS = {"cpus": 1}
    LOADS = "fail", "stays at zero"
    MISSES = [("unsupported", None)]

    def test_list_says_which_presets_open(self):
        done = self.guest.run("pmutab list --presets --format json")
        self.assertIs(done.row(name="PAPI_TOT_INS")["available"], True)
        self.assertIs(done.row(name="PAPI_L1_DCM")["available"], False)

    def test_counters_that_others_pin_are_not_free(self):
        self.expect(self.doctor()["counters"], "ok", "6 of 6")
        for pinned, status in (2, "note"), (6, "fail"):
            events = ",".join(["instructions:D"] * pinned)
            done = self.guest.run(f"perf stat -a -o /dev/null -e {events} {DOCTOR}", status=None)
            self.expect(done.row(name="counters"), status, f"{6 - pinned} of 6")
        self.expect(done.row(name="counting"), "fail", "never runs")

    def test_a_counter_that_barely_moves_is_implausible(self):
        stuck = self.guest.compile("doctor/stuck.c", "-shared", "-fPIC")
        self.expect(self.doctor(f"LD_PRELOAD={stuck} {DOCTOR}")["counting"], "fail",
                    "cycles: implausible: 2700 in")
        found = self.doctor(f"LD_PRELOAD={stuck} {DOCTOR} --validate")
        self.expect(found["instructions"], "fail", "implausible")

    def test_the_fixes_work(self):
        for name, user in ("paranoid", True), ("user_reads", False):
            row = self.doctor(user=user)[name]
            self.assertNotEqual(row["status"], "ok")
            self.guest.run(row["fix"].removeprefix("sudo ").replace("sysctl", "sysctl -w"))
        self.expect(self.doctor()["user_reads"], "ok", "no system call")
        found = self.doctor(user=True)
        self.expect(found["paranoid"], "note", "user space only")
        self.expect(found["counting"], "ok")

    def test_the_module_is_seen(self):
        self.expect(self.doctor()["module"], "note", "not loaded")
        found = self.doctor(f"insmod /pmutab.ko && {DOCTOR}; s=$?; rmmod pmutab; exit $s")
        self.expect(found["module"], "ok", "neoverse-n1 events on armv8_pmuv3")


class Power9(Checks, GuestCase):
    NAME = "ppc64el"
    OPTIONS = {"qemu": EXACT, "cpus": 1, "module": False}
    LOADS = "fail", "stays at zero"
    MISSES = [("exact", 0)]


class Power7(Power9):
    NAME = "power7"


class RiscV(Checks, GuestCase):
    NAME = "riscv64"
    OPTIONS = {"qemu": EXACT, "cpus": 1, "module": False}
    LOADS = "skip", "in no table"
    MISSES = [("unsupported", None)]


class I386(GuestCase):
    NAME = "i386"
    OPTIONS = {"cpus": 1, "module": False}

    def test_the_missing_pmu_is_explained(self):
        done = self.guest.run(DOCTOR, status=1)
        self.assertIn("coreduo", done.row(name="cpu")["detail"])
        self.assertIn("hides the PMU", done.row(name="hypervisor")["detail"])

    def test_the_loops_are_as_long_as_they_say(self):
        program = self.guest.compile("doctor/steps.c", ROOT / "tools/pmutab/doctor/kernels.c")
        lines = [line.split() for line in self.guest.run(program).stdout.splitlines()]
        self.assertEqual(len(lines), 4)
        for name, declared, found in lines:
            self.assertEqual(declared, found, name)


if __name__ == "__main__":
    main()
