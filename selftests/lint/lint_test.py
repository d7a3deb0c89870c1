# SPDX-License-Identifier: GPL-2.0-only
"""Every linter is clean on the checkout, and objects to a file with a fault of its kind."""

import unittest
from pathlib import Path

from lint import linters
from lint.files import all_files
from support import BUILD, ROOT, main

FAULTS = {
    linters.clang_format: ("a.c", "int  x;\n"),
    linters.checkpatch: ("a.c", "int no_licence_line;\n"),
    linters.warnings: ("a.c", "static int unused;\n"),
    linters.sparse: ("a.c", "char *pointer = 0;\n"),
    linters.clang_tidy: ("a.c", "int f(void) { int *p = 0; return *p; }\n"),
    linters.shellcheck: ("a.sh", "#!/bin/sh\nrm $1\n"),
    linters.flake8: ("a.py", "import os\n"),
    linters.mypy: ("a.py", "x: int = 'text'\n"),
}


class Lint(unittest.TestCase):
    def test_faults_are_found(self):
        (BUILD / "faults").mkdir(parents=True, exist_ok=True)
        for linter, (name, text) in FAULTS.items():
            with self.subTest(linter.__name__):
                path = Path("build/faults") / f"{linter.__name__}_{name}"
                (ROOT / path).write_text(text)
                self.assertIn(path.name, "".join(linter([path])))


def case(linter):
    def test(self):
        if complaints := linter(all_files()):
            self.fail("\n" + "\n".join(complaints))
    return test


for each in linters.LINTERS:
    setattr(Lint, f"test_{each.__name__}", case(each))

if __name__ == "__main__":
    main()
