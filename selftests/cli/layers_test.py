# SPDX-License-Identifier: GPL-2.0-only
"""The build keeps commands out of the library's private headers, and the layers point one way."""

import re
import shutil
import unittest

from support import ROOT, main, run, scratch

LIBRARY = ROOT / "tools/lib/pmutab"
LAYERS = ["base", "catalog", "plan", "rows", "session", "api"]


def build_command(header, status):
    root = scratch()
    for folder in "tools/lib", "include":
        shutil.copytree(ROOT / folder, root / folder)
    shutil.copy(ROOT / "tools/Makefile", root / "tools")
    (root / "tools/pmutab").mkdir()
    (root / "tools/pmutab/new.h").write_text(f"#include {header}\n")
    (root / "tools/pmutab/new.c").write_text('#include "new.h"\n')
    built = root / "build/obj/pmutab/new.o"
    done = run("make", "-C", root / "tools", built, env={"MAKEFLAGS": ""}, status=status)
    return done.stderr, built.exists()


class Layers(unittest.TestCase):
    def test_a_command_may_include_public_headers_and_base(self):
        for header in "<pmutab/session.h>", '"base/hash.h"':
            self.assertEqual(build_command(header, 0), ("", True))

    def test_a_private_header_fails_the_build_even_through_another(self):
        message, exists = build_command('"catalog/pmu.h"', 2)
        self.assertIn("includes lib/pmutab/catalog/pmu.h, which is private", message)
        self.assertFalse(exists)

    def test_no_layer_includes_a_later_one(self):
        for position, layer in enumerate(LAYERS):
            for path in (LIBRARY / layer).iterdir():
                used = set(re.findall(r'#include "(\w+)/', path.read_text()))
                self.assertEqual(used & set(LAYERS[position + 1:]), set(), path)


if __name__ == "__main__":
    main()
