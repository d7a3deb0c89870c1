# SPDX-License-Identifier: GPL-2.0-only
"""The build's check of the *.metrics files, on a tree with one made-up CPU."""

import shutil
import sys
import unittest

from support import ROOT, main, run, scratch

CLEAN = "for toys\nPAPI_BR_INS = a\nPAPI_BR_CN = a - b ~ nearly\n"
TOOLS = ("Makefile scripts/gen_formulas.py scripts/event_list.py lib/compat.mk "
         "lib/pmutab/formulas.mk lib/pmutab/plan/preset_names.txt "
         "lib/pmutab/plan/metric_names.txt").split()


def tree(text, families="toys = toy\n"):
    root = scratch()
    for name in TOOLS:
        (root / "tools" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "tools" / name, root / "tools" / name)
    (root / "tools/lib/pmutab/plan/generic.metrics").write_text(
        "for generic\nl2_mpki = 1000 * PAPI_L2_TCM / instructions\n")
    for name, content in {"events/toy.h": 'EVENT("a", 0x1)\nEVENT("b", 0x2)\n',
                          "metrics/toy.metrics": text, "metrics/families.txt": families}.items():
        (root / "arch/x86" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "arch/x86" / name).write_bytes(content.encode())
    return root


def generate(*files, status=0):
    return run(sys.executable, "-B", tree(*files) / "tools/scripts/gen_formulas.py", status=status)


class Build(unittest.TestCase):
    def test_make_fails_on_a_missing_event(self):
        root = tree(CLEAN)
        header = root / "build/generated/formula_data.h"
        run("make", "-C", root / "tools", header, env={"MAKEFLAGS": ""})
        (root / "arch/x86/events/toy.h").write_text('EVENT("a", 0x1)\n')
        header.unlink()
        done = run("make", "-C", root / "tools", header, env={"MAKEFLAGS": ""}, status=2)
        self.assertIn("toy.metrics:3: PAPI_BR_CN names b, which toy does not have", done.stderr)
        self.assertFalse(header.exists())

    def test_other_mistakes_name_their_line(self):
        for line, message in {"PAPI_NOPE = a": "not a preset name",
                              "PAPI_BR_CN = b": "has PAPI_BR_CN already",
                              "PAPI_LD_INS = a + (b": "malformed",
                              "PAPI_LD_INS = max(a, b)": "a preset takes only",
                              "PAPI_LD_INS = PAPI_LD_INS": "defined by itself",
                              "PAPI_LD_INS = PAPI_SR_INS": "names PAPI_SR_INS",
                              "PAPI_LD_INS = none": "say after ~ why",
                              "tma_retirng = a / b": "tma_retirng is not in metric_names.txt",
                              "tma_retiring = a / c": "names c",
                              "tma_retiring = a if b": "malformed",
                              "sample tma_retiring = c\ntma_retiring = a": "names c",
                              "set stall.SQ = a c": "names c",
                              "set stall.XX = a": "'set' does not take stall.xx",
                              "for nobody": "no list or family named nobody"}.items():
            self.assertRegex(generate(CLEAN + line, status=1).stderr,
                             rf"toy.metrics:4: .*{message}")

    def test_a_mistake_in_the_families_names_its_line(self):
        for line, message in {"more = tyo": "no list or family named tyo",
                              "toy = toys": "named toy already", "more toy": "expected"}.items():
            self.assertRegex(generate(CLEAN, f"toys = toy\n{line}", status=1).stderr,
                             rf"families.txt:2: .*{message}")

    def test_files_as_typed_give_the_same(self):
        typed = "\ufeffFOR Toys\r\n\r\npapi_br_ins=A\r\nPAPI_BR_CN = a\r\n  -  B~nearly # so\r\n"
        self.assertEqual(generate(typed, "\ufeff#Mine\r\nTOYS=\r\n\tToy").stdout,
                         generate(CLEAN).stdout)


if __name__ == "__main__":
    main()
