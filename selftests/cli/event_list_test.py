# SPDX-License-Identifier: GPL-2.0-only
"""Lists of EVENT(name, code) rows: a user's own, and the build's check of ours."""

import unittest

from support import ROOT, main, make_sysroot, pmutab, rows, run, scratch

CLEAN = 'EVENT("a.one", 0x1c7)\nEVENT_CONFIG1("b.two", 0x1b7, "offcore_rsp", 0x10001)\n'
EXPECTED = [("a.one", "0x1c7", "0x0"), ("b.two", "0x1b7", "0x10001")]


def saved(text, name="mine.h", encoding="utf-8"):
    path = scratch() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def codes(*arguments):
    return [(row["name"], row["config"], row["config1"]) for row in rows("list", *arguments)
            if row["model"]]


class UsersList(unittest.TestCase):
    def test_a_list_as_people_save_it_reads_like_the_clean_one(self):
        for text in (CLEAN, "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"), CLEAN.upper(),
                     CLEAN.lower().replace('"', ""), CLEAN.replace(", ", " \t, "),
                     CLEAN.replace(",", ";").replace("\n", "\r"), "Events of my CPU\n" + CLEAN,
                     CLEAN + CLEAN.strip(), "".join(reversed(CLEAN.splitlines(True)))):
            with self.subTest(text):
                self.assertEqual(codes("--event-list", saved(text)), EXPECTED)

    def test_it_takes_the_place_of_the_built_in_table(self):
        found = rows("list", "--sysroot", make_sysroot("tables/icelakex.txt"),
                     "--event-list", saved(CLEAN))
        self.assertEqual({(row["pmu"], row["model"]) for row in found if row["source"] == "table"},
                         {("cpu", "mine")})

    def test_a_built_in_list_is_a_valid_one(self):
        root, path = scratch(), ROOT / "arch/x86/events/skylake.h"
        self.assertEqual(codes("--sysroot", root, "--event-list", path),
                         codes("--sysroot", root, "--model", "skylake"))

    def test_an_error_gives_file_line_and_cause(self):
        for row, cause in (("EVENT(c 1)", "expected a comma"), ("EVENT(c, 1c7)", "not a code"),
                           ("EVENT(c, 0x10000000000000000)", "64 bits"), ("EVENT(c, 010)", "octal"),
                           ('EVENT("c d", 1)', "not a legal name"), ("c, 0x1", "expected EVENT("),
                           ("EVENT(c.scale, 1)", "not a legal name"), ('EVENT("c, 1)', "quotes"),
                           ("EVENT(c, 1\nEVENT(d, 2)", "expected ')'"), ("/* c", "no end"),
                           ("EVENT(A.ONE, 2)", "another code on line 1")):
            with self.subTest(row):
                path = saved(CLEAN + row)
                message = pmutab("list", "--event-list", path, status=1).stderr
                self.assertIn(f"{path}:3: ", message)
                self.assertIn(cause, message)

    def test_a_file_with_no_rows_is_refused(self):
        for path, cause in ((saved(""), "no EVENT"), (saved("a, 0x1\n"), ":1: expected EVENT"),
                            (saved(CLEAN, encoding="utf-16"), "UTF-16"), ("/dev/zero", "limit")):
            self.assertIn(cause, pmutab("list", "--event-list", path, status=1).stderr)


class BuildCheck(unittest.TestCase):
    def pack(self, text, *more, status=1):
        return run("awk", "-f", ROOT / "tools/scripts/read_lists.awk",
                   "-f", ROOT / "tools/scripts/pack_tables.awk",
                   saved(text, "arch/x86/events/new.h"), *more, env={"LC_ALL": "C"}, status=status)

    def test_a_clean_list_passes(self):
        self.assertIn('"b.two\\0"', self.pack(CLEAN, status=0).stdout)

    def test_a_list_that_breaks_a_rule_fails_the_build(self):
        for row, cause in (('EVENT("b.one", 0x1)', "not sorted"), ('EVENT("b.two", 0x1)', "twice"),
                           ('EVENT("cD", 0x1)', "not a legal name"), ("EVENT(c, 0x1)", "expected"),
                           ('EVENT("c.unit", 0x1)', "suffix"), ('EVENT("c,d", 0x1)', "legal"),
                           ('EVENT("c", 0x10000000000000000)', "64 bits")):
            with self.subTest(row):
                self.assertRegex(self.pack(CLEAN + row).stderr, f"new.h:3: .*{cause}")

    def test_a_model_row_needs_its_list(self):
        models = saved('X86_CPU("old", "GenuineIntel", 6, 1, 1, 0, 15)\n', "arch/x86/models.h")
        self.assertIn('no list for the model "old"', self.pack(CLEAN, models).stderr)


if __name__ == "__main__":
    main()
