# SPDX-License-Identifier: GPL-2.0-only
"""Programs written for LIKWID's markers: its own examples, from Debian's package."""

import re
import unittest

from support import BUILD, compile_c, main, parse_rows, require, run, scratch
from support.cache import cached
from support.debian import Archive, host_architecture

EVENTS = "page-faults:u,task-clock:u"
# Its regions overlap, and it includes the header that LIKWID 4 had.
OVERLAP = r"""
#include <likwid.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
static void touch(int pages)
{
    while (pages--)
        *(volatile char *)mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}
int main(void)
{
    int nr = 1, calls = -1;
    double events[2] = { -1, -1 }, seconds = -1;

    LIKWID_MARKER_INIT;
    LIKWID_MARKER_REGISTER("never");
    LIKWID_MARKER_START("a"); touch(5000); LIKWID_MARKER_STOP("a");
    LIKWID_MARKER_RESET("a");
    LIKWID_MARKER_START("a"); touch(100);
    LIKWID_MARKER_START("b"); touch(200); usleep(10000);
    LIKWID_MARKER_STOP("a"); touch(400);
    LIKWID_MARKER_STOP("b");
    LIKWID_MARKER_GET("a", &nr, events, &seconds, &calls);
    printf("%d %d %d %.0f %d", nr, calls, (int)events[0] / 100, events[1], seconds >= 0.01);
    fflush(stdout);
    LIKWID_MARKER_CLOSE;
    _exit(0);
}
"""


def our_flags():
    return run("pkg-config", "--cflags", "--libs", "pmutab-likwid",
               env={"PKG_CONFIG_PATH": BUILD / "lib/pkgconfig"}).stdout.split()


def measure(program, **env):
    output = scratch() / "regions.json"
    done = run(program, env={"PMUTAB_OUTPUT": output, "PMUTAB_EVENTS": EVENTS, **env})
    assert not done.stderr, done.stderr
    return done.stdout, {row["region"]: row for row in parse_rows(output.read_text())
                         if (row["name"], row["scope"]) == ("page-faults:u", "all")}


class Markers(unittest.TestCase):
    def test_regions_overlap_and_can_be_read_and_reset(self):
        said, rows = measure(compile_c(OVERLAP, "-DLIKWID_PERFMON", *our_flags()))
        self.assertEqual(said, "1 1 3 -1 1")
        self.assertEqual({name: (row["value"] // 100, row["state"]) for name, row in rows.items()},
                         {"a": (3, "exact"), "b": (6, "exact")})

    def test_without_the_define_the_markers_vanish(self):
        headers = [flag for flag in our_flags() if flag.startswith("-I")]
        self.assertEqual(run(compile_c(OVERLAP, *headers)).stdout, "1 -1 0 -1 0")


class LikwidsExamples(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if host_architecture() != "amd64":
            raise unittest.SkipTest("Debian 12 has LIKWID only for x86")
        cls.root = cached("likwid", lambda folder: Archive("bookworm", "amd64").extract(
            ["likwid"], folder))

    def build(self, compiler, name, *flags):
        """The examples only sleep, so they sleep for no time here."""
        source = scratch() / name
        text = (self.root / "usr/share/likwid/examples" / name).read_text()
        source.write_text(re.sub(r"#define SLEEPTIME \d+", "#define SLEEPTIME 0", text))
        run(require(compiler), "-fopenmp", "-DLIKWID_PERFMON", "-o", source.with_suffix(""), source,
            *flags)
        return source.with_suffix("")

    def check_c(self, program, **env):
        said, rows = measure(program, OMP_NUM_THREADS="3", **env)
        self.assertEqual(said.count("Region example measures 2 events"), 30)
        self.assertEqual(said.count("The region was called 10 times"), 3)
        self.assertEqual([rows["example"][key] for key in ("calls", "threads", "state")],
                         [30, 3, "exact"])

    def test_the_c_example_builds_with_our_header(self):
        self.check_c(self.build("gcc", "C-markerAPI.c", *our_flags()))

    def theirs(self):
        [library] = self.root.glob("usr/lib/*/liblikwid.so.5.2")
        return "-I", self.root / "usr/include", library, "-Wl,--allow-shlib-undefined"

    def test_a_c_program_built_for_likwid_runs(self):
        self.check_c(self.build("gcc", "C-markerAPI.c", *self.theirs()),
                     LD_LIBRARY_PATH=BUILD / "lib/pmutab/compat")

    def test_a_fortran_program_built_for_likwid_runs(self):
        said, rows = measure(self.build("gfortran", "F-markerAPI.F90", *self.theirs()),
                             LD_LIBRARY_PATH=BUILD / "lib/pmutab/compat", OMP_NUM_THREADS="1")
        self.assertIn("measures 2 events", said)
        self.assertIn("called 1 times", said)
        self.assertEqual(rows["example"]["calls"], 1)


if __name__ == "__main__":
    main()
