# SPDX-License-Identifier: GPL-2.0-only
"""Our PAPI on this machine: its headers, counts of page faults, regions, and PAPI's own tests."""

import json
import re
import sys
import unittest

from support import BUILD, ROOT, compile_c, main, papi_suite, run, scratch
from support.compat import LIBRARIES, OURS, Header, exported, headers, system_library
from support.debian import host_architecture, host_suite

FAULTS = "perf::PAGE-FAULTS"
UNITS = 2000
# The first touches of code, stack and heap are faults too.
SLACK = 150
# Without a core PMU the other tests skip themselves. With one, they need an idle machine.
USUAL = """
    ctests/(all_native_events|case.|cmpinfo|code2name|disable_component|eventname|exec2?
           |failed_events|fork2?|forkexec.?|get_event_component|hwinfo|max_multiplex|omp_hl
           |pthread_hl|pthrtough|serial_hl|version)
    |ftests/(avail|eventname|fdmemtest|strtest)
"""


def debians_papi():
    if host_suite() != "bookworm":
        raise unittest.SkipTest("only Debian 12 has PAPI 7.0")
    return papi_suite.unpacked(host_suite(), host_architecture())


class Headers(unittest.TestCase):
    ours = Header("papi.h", "PAPIF?_|USER_EVENT", "-I", headers("papi"))
    debians = Header("papi.h", ours.names)

    def setUp(self):
        debians_papi()

    def test_constants(self):
        self.assertEqual(self.ours.constants()["PAPI_TOT_INS"], 0x80000032 - 2**32)
        self.assertEqual(self.ours.constants(), self.debians.constants())

    def test_layouts(self):
        self.assertGreater(len(self.ours.layouts()), 20)
        self.assertEqual(self.ours.layouts(), self.debians.layouts())

    def test_functions(self):
        self.assertEqual(self.ours.functions(), self.debians.functions())
        # The two that libsde calls belong to a component that we lack.
        # No Fortran compiler can call the three that PAPI spells in mixed case.
        self.assertEqual(exported(LIBRARIES / "libpapi.so.7.0"),
                         {name.upper() if name.startswith("PAPIF") else name
                          for name in exported(system_library("libpapi.so.7.0"))
                          if not name.startswith("papi_sde_")})

    def test_fortran_constants(self):
        def constants(path):
            found = re.findall(r"(PAPIF?_\w+)[ =]+([-\d( )]+)$", path.read_text(), re.M)
            return {name: re.sub("[() ]", "", value) for name, value in found}

        for name in "fpapi.h", "f77papi.h", "f90papi.h":
            debians = constants(debians_papi() / "usr/include" / name)
            self.assertGreater(len(debians), 300)
            self.assertEqual(debians.items() - constants(BUILD / "generated/papi" / name).items(),
                             set())

    def test_fortran_and_cpp_build_by_pkg_config(self):
        flags = run("pkg-config", "--cflags", "--libs", "pmutab-papi",
                    env={"PKG_CONFIG_PATH": BUILD / "lib/pkgconfig"}).stdout.split()
        fortran = """\
      program p
      implicit none
      include '{}'
      integer check
      character(20) name
      check = PAPI_VER_CURRENT
      call PAPIF_library_init(check)
      call PAPIF_event_code_to_name(PAPI_TOT_INS, name, check)
      print '(a)', trim(name)
      end
"""
        cpp = """#include <papi.h>
#include <cstdio>
int main() { char name[128]; PAPI_event_code_to_name(PAPI_TOT_INS, name); puts(name); }"""
        for compiler, name, text in (("gfortran", "a.f", fortran.format("f77papi.h")),
                                     ("gfortran", "a.f90", fortran.format("f90papi.h")),
                                     ("g++", "a.cpp", cpp)):
            folder = scratch()
            (folder / name).write_text(text)
            run(compiler, "-Werror", name, *flags, cwd=folder)
            self.assertEqual(run(folder / "a.out").stdout, "PAPI_TOT_INS\n")


class Program(unittest.TestCase):
    """fixtures/papi/counts.c, built against Debian's PAPI."""

    @classmethod
    def setUpClass(cls):
        debians_papi()
        cls.program = compile_c("papi/counts.c", "-lpapi")

    def run_scenario(self, scenario, *events, env={}, **options):
        return run(self.program, scenario, str(UNITS), *events, env=OURS | env, **options)

    def counts(self, scenario, *events):
        lines = self.run_scenario(scenario, *events or [FAULTS]).stdout.splitlines()
        return {name: list(map(int, values)) for name, *values in map(str.split, lines)}

    def assert_units(self, counts, **units):
        for name, wanted in units.items():
            self.assertIn(counts[name][0] - wanted * UNITS, range(SLACK), (name, counts))


class Counts(Program):
    def test_start_read_accumulate_reset_and_stop(self):
        counts = self.counts("plain", FAULTS, "task-clock")
        self.assert_units(counts, first=1, read=1, accumulated=3, reset=1)
        self.assertEqual(counts["stopped"], counts["reset"])
        self.assertEqual(counts["changed"], counts["reset"])
        # In nanoseconds, as in PAPI, and not perf's milliseconds.
        self.assertGreater(counts["first"][1], 20 * UNITS)

    def test_each_thread_counts_itself(self):
        self.assert_units(self.counts("threads"), t1=1, t2=2, t3=3, t4=4)

    def test_a_forked_child_counts_itself_and_disturbs_nothing(self):
        counts = self.counts("with_child")
        self.assert_units(counts, parent=1, child=2)
        self.assertEqual(counts["child_reads"], [-9])

    def test_inherit_and_attach(self):
        inherited = self.counts("inherit")
        self.assertIn(inherited["parent"][0] - 3 * UNITS, range(3 * SLACK))
        self.assert_units(self.counts("attach"), attached=1)

    def test_each_event_overflows_at_its_own_threshold(self):
        counts = self.counts("overflow", FAULTS, "minor-faults")
        faults, minor = counts["counts"]
        self.assertEqual(counts["overflows"], [faults // 100, minor // 200])
        self.assertIn(faults - counts["seen"][0], range(110))

    def test_a_histogram_finds_the_function(self):
        self.assertIn(self.counts("profile")["samples"], ([20, 0], [19, 1], [20, 1], [21, 0]))

    def test_errors_say_why(self):
        for event, reason in (("page-fault", "did you mean page-faults"),
                              ("rapl:::PACKAGE_ENERGY", "only the component perf_event"),
                              ("cs:e", "as e=1"),
                              ("cs,faults", "names 2 events")):
            self.assertIn(reason, self.run_scenario("plain", event, status=1).stderr)

    def test_under_the_sanitizers(self):
        program = compile_c("papi/counts.c", *sorted((ROOT / "tools/lib/papi").glob("*.c")), "-O0",
                            "-D_GNU_SOURCE", '-DPMUTAB_VERSION="0"', "-fsanitize=address,undefined",
                            "-fno-sanitize-recover=all", libpmutab=True)
        for scenario in ("plain", "multiplex", "threads", "attach", "overflow",
                         "overflow_in_software", "profile"):
            run(program, scenario, "300", FAULTS, "cs")
        run(program, "regions", "1", "x" * 5000, cwd=scratch(),
            env={"PAPI_EVENTS": f",, =instant,/,{'y' * 5000},cs", "ASAN_OPTIONS": "detect_leaks=0"})


class Regions(Program):
    def regions(self, *names, events=FAULTS, folder=None, **env):
        """The results of the parent and of its child, and what was printed."""
        folder = folder or scratch()
        done = self.run_scenario("regions", *names, cwd=folder, env={"PAPI_EVENTS": events} | env)
        files = [json.loads(path.read_text()) for path in folder.glob("papi_hl_output/*")]
        return *sorted(files, key=lambda file: -len(file["threads"]["0"]["regions"])), done

    def test_nested_regions_reads_threads_and_children(self):
        name = 'a "name"\\\n\x1b é'
        parent, child, done = self.regions(name, "\udcff")
        outer, inner = parent["threads"]["0"]["regions"].values()
        [in_thread] = parent["threads"]["1"]["regions"].values()
        [in_child] = child["threads"]["0"]["regions"].values()
        self.assertEqual([(region["name"], region["parent_region_id"])
                          for region in (outer, inner, in_thread, in_child)],
                         [("outer", "-1"), ("inner", "0"), (name, "-1"), ("child", "-1")])
        values = {"outer": outer[FAULTS]["region_value"], "read": outer[FAULTS]["read_1"],
                  "inner": inner[FAULTS], "thread": in_thread[FAULTS], "child": in_child[FAULTS]}
        self.assert_units({key: [int(value)] for key, value in values.items()},
                          outer=2, read=1, inner=1, thread=1, child=1)
        self.assertEqual(done.stdout, "wrong_end -1\n")
        self.assertEqual(done.stderr, "PAPI regions leave out 1 that never ended or lost a count\n")

    def test_events_as_typed(self):
        parent, _, done = self.regions(events=" faults =Instant,,no\x1bthing, cs=delta ,CS,\r\n")
        definitions = parent["event_definitions"]
        self.assertEqual({name: about["type"] for name, about in definitions.items()},
                         {"faults": "instant", "cs": "delta"})
        self.assertIn(int(parent["threads"]["0"]["regions"]["1"]["faults"]) - 2 * UNITS,
                      range(SLACK))
        self.assertIn("leave out no?thing", done.stderr)

    def test_none_writes_nothing(self):
        [done] = self.regions(events="NONE")
        self.assertEqual(done.stderr, "")

    def test_an_earlier_run_is_kept_and_a_child_does_not_take_its_parents_rank(self):
        folder = scratch()
        for _ in range(2):
            self.assertEqual(len(self.regions(folder=folder, PMI_RANK="7")), 3)
            run("touch", "-d", "-1 minute", folder / "papi_hl_output")
        self.assertEqual(len(list(folder.glob("papi_hl_output*/rank_000007.json"))), 2)

    def test_results_that_cannot_be_written_are_printed(self):
        [done] = self.regions(PAPI_OUTPUT_DIRECTORY="/dev/null")
        self.assertRegex(done.stderr, r'(?s)cannot write .*"name":"outer"')

    def test_papis_own_script_reads_the_files(self):
        folder = scratch()
        self.regions("inner", events=f"perf::TASK-CLOCK,{FAULTS}", folder=folder)
        done = run(sys.executable, debians_papi() / "usr/bin/papi_hl_output_writer",
                   "--type=summary", cwd=folder)
        self.assertEqual(json.loads(done.stdout)["inner"]["Region count"], 2)


class PapisOwn(unittest.TestCase):
    def test_its_tools(self):
        def tool(name, *arguments):
            return run(debians_papi() / f"usr/bin/papi_{name}", *arguments, env=OURS).stdout

        self.assertIn("through pmutab", tool("component_avail"))
        self.assertEqual(len(re.findall(r"(?m)^PAPI_\w+ +0x8", tool("avail"))), 108)
        self.assertIn("| perf::TASK-CLOCK ", tool("native_avail"))
        self.assertRegex(tool("command_line", FAULTS), rf"{FAULTS} :\s+[1-9]")

    def test_we_pass_each_of_its_tests_that_it_passes(self):
        root = debians_papi()
        [debians] = root.glob("usr/lib/*-linux-gnu")
        folder = papi_suite.built(root, debians.name, our_headers=True)
        papi_suite.compare(self, lambda command: run("sh", "-c", command, status=None), folder,
                           papi_suite.tests(folder, USUAL), [LIBRARIES], [debians])


if __name__ == "__main__":
    main()
