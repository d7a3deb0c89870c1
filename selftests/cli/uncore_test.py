# SPDX-License-Identifier: GPL-2.0-only
"""The built-in uncore events, with nothing imported."""

import unittest

from support import main, make_sysroot, pmutab, rows, scratch

DEVICES = "sys/bus/event_source/devices"
ICE_LAKE = "tables/icelakex.txt"


def pmu(name, number, **files):
    files = {"type": number, "cpumask": 0, "format/event": "config:0-7"} | files
    return "".join(f"{DEVICES}/{name}/{file} = {text}\n" for file, text in files.items())


def listed(root, *arguments):
    return [(row["pmu"], row["name"], row["config"], row["source"])
            for row in rows("list", "--sysroot", root, *arguments)]


class Uncore(unittest.TestCase):
    def test_events_show_where_their_pmu_is_or_on_request(self):
        root = make_sysroot(ICE_LAKE)
        here = ("uncore_imc", "unc_m_cas_count.rd", "0xf04", "table")
        absent = ("uncore_cha", "unc_cha_clockticks", None, "table")
        self.assertEqual({here, absent} & set(listed(root)), {here})
        self.assertLessEqual({here, absent}, set(listed(root, "--uncore")))

    def test_a_file_in_sysfs_wins_and_is_listed_once(self):
        root = make_sysroot(ICE_LAKE, f"{DEVICES}/uncore_imc_{{0..1}}/events/unc_m_cas_count.rd"
                            " = event=0x7\n")
        self.assertEqual(listed(root, "unc_m_cas_count.rd"),
                         [("uncore_imc", "unc_m_cas_count.rd", "0x7", "sysfs")])

    def test_a_unit_mask_that_the_format_cannot_hold_is_refused(self):
        for bits, config in (("8-15", None), ("8-15,32-57", "0xc817fe00000135")):
            root = make_sysroot(ICE_LAKE, pmu("uncore_cha_0", 30,
                                              **{"format/umask": f"config:{bits}"}))
            [row] = listed(root, "unc_cha_tor_inserts.ia_miss_drd")
            self.assertEqual(row[2], config)

    def test_a_family_takes_in_its_instances_and_no_other_pmu(self):
        """The stand-ins are the software PMU, and the code is that of its CPU clock."""
        root = make_sysroot(ICE_LAKE, "sys/devices/system/cpu/online = 0\n",
                            *(pmu(name, 1) for name in ("uncore_cha_0", "uncore_cha_11",
                                                        "uncore_chacms_0", "uncore_cha_free_0")))
        done = pmutab("stat", "--format", "json", "--sysroot", root, "-a", "--no-merge",
                      "-e", "UNC_CHA_CLOCKTICKS", "true", status=None)
        if "perf_event_paranoid" in done.stderr:
            self.skipTest("counting whole CPUs is not allowed")
        self.assertEqual([row["value"] > 0 for row in done.rows("count")], [True, True])

    def test_a_scaled_event_has_its_unit_even_where_its_pmu_is_missing(self):
        row = pmutab("stat", "--format", "json", "--sysroot", scratch(), "--model=skylakex",
                     "-e", "llc_misses.mem_read,cs", "true").row("count",
                                                                 name="llc_misses.mem_read")
        self.assertEqual((row["unit"], row["state"]), ("Bytes", "unsupported"))
        self.assertIn("no uncore_imc PMU", row["reason"])

    def test_an_socs_events_need_its_identifier(self):
        formats = {"format/eventid": "config:16-26", "format/type": "config:0-15"}
        for identifier, wanted in (("43c01", ["0x10005"]), ("43901", [])):
            root = make_sysroot(pmu("arm_cmn_0", 30, identifier=identifier) + "".join(
                f"{DEVICES}/arm_cmn_0/{file} = {text}\n" for file, text in formats.items()))
            self.assertEqual([row[2] for row in listed(root, "hnf_cache_miss")], wanted)

    def test_hisilicon_numbers_both_parts_of_a_name(self):
        root = make_sysroot(pmu("hisi_sccl3_ddrc1", 30), pmu("hisi_sccl3_hha1", 31))
        self.assertEqual(listed(root, "--model=hip08", "act_cmd"),
                         [("hisi_sccl,ddrc", "act_cmd", "0x5", "table")])

    def test_a_misspelt_name_gets_a_suggestion(self):
        result = pmutab("stat", "--model=icelakex", "-e", "unc_m_cas_cuont.rd", "true", status=125)
        self.assertIn("did you mean unc_m_cas_count.rd", result.stderr)


if __name__ == "__main__":
    main()
