# SPDX-License-Identifier: GPL-2.0-only
"""Python, Fortran and LIKWID's markers, as `make install` leaves them."""

import sys
import unittest

from support import ROOT, compile_c, main, require, run, scratch
from support.process import make

EXAMPLES = ROOT / "tools/lib/examples"
MARKED = """
#include <likwid-marker.h>
int main(void) { LIKWID_MARKER_START("marked"); LIKWID_MARKER_STOP("marked"); }
"""


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = scratch()
        # With a DESTDIR, root's linker cache is left alone.
        make("-C", ROOT, "install", f"PREFIX={cls.prefix}", "DESTDIR=/")

    def flags(self, package):
        return run("pkg-config", "--cflags", "--libs", package,
                   env={"PKG_CONFIG_LIBDIR": self.prefix / "lib/pkgconfig"}).stdout.split()

    def regions(self, *command, **env):
        return {row["region"] for row in run(*command, env={"PMUTAB_FORMAT": "json", **env}).rows()}

    def test_python_finds_the_library_under_any_prefix(self):
        [site] = self.prefix.glob("lib/python3*/site-packages")
        self.assertEqual(self.regions(sys.executable, EXAMPLES / "regions.py", PYTHONPATH=site),
                         {"fill", "sort"})

    def test_fortran_has_the_compiled_module_and_its_source(self):
        for source, package in (([], "pmutab-fortran"),
                                ([self.prefix / "include/pmutab/pmutab.f90"], "pmutab")):
            folder = scratch()
            run(require("gfortran"), *source, EXAMPLES / "regions.f90", *self.flags(package),
                cwd=folder)
            self.assertEqual(self.regions(folder / "a.out", LD_LIBRARY_PATH=self.prefix / "lib"),
                             {"multiply"})

    def test_likwids_markers(self):
        program = compile_c(MARKED, "-DLIKWID_PERFMON", *self.flags("pmutab-likwid"))
        self.assertEqual(self.regions(program), {"marked"})


if __name__ == "__main__":
    main()
