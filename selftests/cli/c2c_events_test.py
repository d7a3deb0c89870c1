# SPDX-License-Identifier: GPL-2.0-only
"""The events that c2c record picks on each kind of CPU. The codes are the kernel drivers'."""

import platform
import unittest

from support import main, make_sysroot, pmutab

DEVICES = "sys/bus/event_source/devices"
CPUS = "sys/devices/system/cpu/online = 0-3\n"
ADDR, WEIGHT, DATA_SRC, PHYS_ADDR = 1 << 3, 1 << 14, 1 << 15, 1 << 19
INTEL = {"format/event": "config:0-7", "format/umask": "config:8-15",
         "format/ldlat": "config1:0-15", "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3"}
GOLDEN_COVE = INTEL | {"events/mem-stores": "event=0xcd,umask=0x2",
                       "events/mem-loads-aux": "event=0x03,umask=0x82"}
IBS = {"format/cnt_ctl": "config:19"}
SPE = {"cpumask": "0-3", "format/ts_enable": "config:0", "format/pa_enable": "config:1",
       "format/jitter": "config:16", "format/load_filter": "config:33",
       "format/store_filter": "config:34", "format/min_latency": "config2:0-11"}


def pmu(name, number, files):
    files = {"type": number} | files
    return "".join(f"{DEVICES}/{name}/{path} = {text}\n" for path, text in files.items())


def chosen(machine, *options, status=0):
    return pmutab("c2c", "record", "--dry-run", "--format", "json", "--sysroot",
                  make_sysroot(CPUS + machine), *options, status=status)


def attrs(machine, *options):
    return [(row["type"], row["config"], row["config1"], row["precise"], row["leader"])
            for row in chosen(machine, *options).rows("event") if row["name"] != "dummy"]


class Events(unittest.TestCase):
    def test_skylake(self):
        machine = pmu("cpu", 4, INTEL | {"events/mem-stores": "event=0xd0,umask=0x82"})
        self.assertEqual(attrs(machine),
                         [(4, "0x1cd", "0x1e", 2, None), (4, "0x82d0", "0x0", 2, None)])
        self.assertEqual(attrs(machine, "-l", "64")[0][2], "0x40")
        wanted = ADDR | WEIGHT | DATA_SRC | PHYS_ADDR
        for options, fields in ([], wanted), (["-u"], wanted - PHYS_ADDR):
            for row in chosen(machine, *options).rows():
                self.assertEqual(int(row["sample_type"], 16) & wanted, fields)

    def test_hybrid_with_an_auxiliary_leader(self):
        atom = INTEL | {"cpus": "2-3", "events/mem-loads": "event=0xd0,umask=0x5,ldlat=3",
                        "events/mem-stores": "event=0xd0,umask=0x6"}
        machine = pmu("cpu_core", 4, GOLDEN_COVE | {"cpus": "0-1"}) + pmu("cpu_atom", 10, atom)
        self.assertCountEqual(attrs(machine), [
            (4, "0x8203", "0x0", 2, None), (4, "0x1cd", "0x1e", 2, "cpu_core/mem-loads-aux/"),
            (4, "0x2cd", "0x0", 2, None),
            (10, "0x5d0", "0x1e", 2, None), (10, "0x6d0", "0x0", 2, None)])

    def test_amd_ibs(self):
        core = pmu("cpu", 4, {"format/event": "config:0-7,32-35"})
        self.assertEqual(attrs(core + pmu("ibs_op", 11, IBS)), [(11, "0x0", "0x0", 0, None)])
        self.assertIn("ldlat", chosen(pmu("ibs_op", 11, IBS), "-l", "128", status=125).stderr)
        newer = pmu("ibs_op", 11, IBS | {"format/swfilt": "config2:0",
                                         "format/ldlat": "config1:0-11"})
        chosen(newer, "-u", "-l", "128").row(type=11, config1="0x80", config2="0x1")
        chosen(newer, "-l", "2048").row(type=11, config1="0x800")
        for latency in "30", "127", "2049", "5000":
            self.assertIn("128 to 2048", chosen(newer, "-l", latency, status=125).stderr)

    def test_ibs_says_what_an_older_driver_cannot_do(self):
        self.assertIn("without -u", chosen(pmu("ibs_op", 11, IBS), "-u", status=125).stderr)
        # The breakpoint PMU stands in. It refuses the event as invalid, as that driver does.
        for release, told in ("6.1.0-18-amd64", True), ("6.12.0", False):
            root = make_sysroot(CPUS + pmu("ibs_op", 5, IBS) +
                                f"proc/sys/kernel/osrelease = {release}\n")
            done = pmutab("c2c", "record", "--precise", "-o", "/dev/null", "--sysroot", root,
                          "true", status=125)
            if "Invalid argument" not in done.stderr and "IBS" not in done.stderr:
                self.skipTest("the kernel refuses the event for another reason")
            self.assertEqual("only whole CPUs" in done.stderr, told)

    def test_arm_spe(self):
        machine = pmu("arm_spe_0", 9, SPE)
        self.assertEqual(attrs(machine), [(9, "0x600010003", "0x0", 0, None)])
        chosen(machine, "-u", "-l", "40").row(type=9, config="0x600010001", config2="0x28")
        self.assertIn("4095", chosen(machine, "-l", "5000", status=125).stderr)

    def test_power10(self):
        machine = pmu("cpu", 4, {"format/event": "config:0-59",
                                 "events/mem-loads": "event=0x35340401e0",
                                 "events/mem-stores": "event=0x353c0401e0"})
        self.assertEqual(attrs(machine), [(4, "0x35340401e0", "0x0", 0, None),
                                          (4, "0x353c0401e0", "0x0", 0, None)])

    @unittest.skipUnless(platform.machine() in ("x86_64", "aarch64"), "no timer decoding here")
    def test_timer(self):
        plain = pmu("cpu", 4, {"format/event": "config:0-7"})
        chosen(plain).row(name="cpu-clock:u")
        chosen(pmu("cpu", 4, GOLDEN_COVE), "--timer").row(name="cpu-clock:u")
        self.assertIn("no precise", chosen(plain, "--precise", status=125).stderr)

    def test_usage(self):
        for options in "", "-a -p 1", "-F 0 true", "-p x", "-u -k true":
            pmutab("c2c", "record", *options.split(), status=125)


if __name__ == "__main__":
    main()
