# SPDX-License-Identifier: GPL-2.0-only
"""libpmutab as programs meet it: compilers, linkers, locales, sanitizers and MPI."""

import re
import resource
import unittest

from support import BUILD, ROOT, compile_c, main, parse_rows, pmutab, require, rows, run, scratch
from support.process import make

EXAMPLES = ROOT / "tools/lib/examples"
HEADERS = ROOT / "tools/lib/pmutab/include/pmutab"
MODULE = ROOT / "tools/lib/fortran/pmutab.f90"
STRICT = ["-O2", "-Wall", "-Wextra", "-Werror", "-pedantic"]


def build(compiler, source, *flags, static=False, package="pmutab"):
    found = run("pkg-config", "--cflags", "--libs", *["--static"] * static, package,
                env={"PKG_CONFIG_PATH": BUILD / "lib/pkgconfig"})
    program = scratch() / "program"
    run(require(compiler), *STRICT, *flags, *["-static"] * static, "-o", program, source,
        *found.stdout.split())
    return program


def measure(*command, env=None, **options):
    output = scratch() / "regions.json"
    done = run(*command, env={"PMUTAB_OUTPUT": output, **(env or {})}, **options)
    assert not done.stderr, done.stderr
    return parse_rows(output.read_text())


def calls(found):
    return {row["region"]: row["calls"] for row in found if row["scope"] == "all"}


class Examples(unittest.TestCase):
    def test_c99_shared_and_static(self):
        for static in False, True:
            program = build("gcc", EXAMPLES / "regions.c", "-std=c99", static=static)
            self.assertEqual(calls(measure(program)), {"fill": 1, "solve": 1, "column": 1024})

    def test_cplusplus(self):
        program = build("g++", EXAMPLES / "regions.cpp", "-std=c++11", "-pthread")
        self.assertEqual(calls(measure(program)), {"work": 2, "sort": 2})

    def test_fortran(self):
        program = build("gfortran", EXAMPLES / "regions.f90", "-std=f2008",
                        package="pmutab-fortran")
        self.assertEqual(calls(measure(program)), {"multiply": 3})

    def test_fortran_drops_padding_and_gives_a_status(self):
        (source := scratch() / "padded.f90").write_text("""
            use pmutab
            character(20) :: name = "a b"
            integer :: good, bad
            call pmutab_region_begin_team(name)
            call pmutab_region_end("a b", good)
            call pmutab_region_end(name, bad)
            call pmutab_region_flush()
            if (good /= 0 .or. bad /= -22) error stop
            end
            """)
        self.assertEqual(calls(measure(build("gfortran", source, package="pmutab-fortran"))),
                         {"a b": 1})

    def test_openmp(self):
        program = build("gcc", EXAMPLES / "team.c", "-std=c99", "-fopenmp")
        found = {row["region"]: row for row in measure(program, env={
            "PMUTAB_EVENTS": "page-faults:u", "OMP_NUM_THREADS": "4"}) if row["scope"] == "all"}
        self.assertEqual([found[name]["threads"] for name in ("team", "each", "master")], [0, 4, 1])
        self.assertAlmostEqual(found["team"]["value"] / found["each"]["value"], 1, delta=0.05)
        self.assertAlmostEqual(found["master"]["value"] / found["each"]["value"], 0.25, delta=0.05)
        self.assertIn("only one thread", found["master"]["note"])

    def test_set(self):
        done = run(build("gcc", EXAMPLES / "set.c", "-std=c99"))
        self.assertRegex(done.stdout, r"page-faults\S* +[1-9]\d*\.00 exact")
        self.assertRegex(done.stdout, r"PAPI_TOT_INS\S* +(nan unsupported \w|[1-9])")

    def test_session_gives_the_rows_of_stat(self):
        if pmutab("stat", "-a", "true", status=None).status:
            self.skipTest("whole CPUs may not be counted here")
        done = run(build("gcc", EXAMPLES / "session.c", "-std=gnu99"), "CPUs_utilized")
        ours = [line.split() for line in done.stdout.splitlines()]
        stat = rows("stat", "-a", "-A", "-M", "CPUs_utilized", "true")
        self.assertEqual([(second, scope, name) for second, scope, name, *_ in ours],
                         [(second, row["scope"], row["name"]) for second in "123" for row in stat])
        for _, _, name, value, *_, state in ours:
            self.assertEqual(state, "exact")
            if name == "CPUs_utilized":
                self.assertAlmostEqual(float(value), 1, delta=0.25)


class Symbols(unittest.TestCase):
    def symbols(self, *arguments):
        listing = run("nm", "--format=just-symbols", *arguments).stdout
        return {name.split("@")[0] for name in listing.split() if not name.endswith(":")}

    def test_both_libraries_export_the_headers_and_no_more(self):
        declared = {name for header in HEADERS.iterdir()
                    for name in re.findall(r"PMUTAB_API [^(]*?(pmutab_\w+)\(", header.read_text())}
        declared |= {f"{name}_" for name in re.findall(r"subroutine (\w+)\(", MODULE.read_text())}
        self.assertEqual(self.symbols("-D", "--defined-only", BUILD / "lib/libpmutab.so"),
                         declared | {"PMUTAB_1.0", "PMUTAB_1.1"})
        self.assertEqual(self.symbols("-g", "--defined-only", BUILD / "lib/libpmutab.a"), declared)

    def test_it_neither_exits_nor_takes_signals_nor_sets_the_locale(self):
        used = self.symbols("-D", "--undefined-only", BUILD / "lib/libpmutab.so")
        self.assertIn("syscall", used)
        self.assertEqual(used & {"exit", "_exit", "abort", "__assert_fail", "signal", "sigaction",
                                 "setlocale", "setrlimit", "setrlimit64", "stdout"}, set())


class Settings(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = compile_c("library/regions.c", libpmutab=True)

    def test_a_decimal_comma_changes_nothing(self):
        folder = scratch()
        run(require("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE")
        env = {"LOCPATH": folder, "LC_ALL": "de_DE", "PMUTAB_EVENTS": "task-clock"}
        script = "locale +a touch 100 -a".split()
        clock = measure(self.program, *script, env=env)[0]
        self.assertAlmostEqual(clock["value"], clock["raw"] / 1e6)
        self.assertRegex(run(self.program, *script, env=env).stderr, r" \d+\.\d{3} +msec +task-c")

    def test_thousands_of_short_threads_share_a_table_and_free_their_descriptors(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

        total, *each = measure(self.program, *"+b -b serial 4200 +a touch 1 -a".split(),
                               env={"PMUTAB_EVENTS": "page-faults"}, preexec_fn=limit)[1:]
        self.assertEqual((total["calls"], total["state"]), (4200, "exact"))
        self.assertEqual(sum(row["value"] for row in each), total["value"])
        self.assertEqual([row["calls"] for row in each if row["scope"] == "other-threads"], [105])

    def test_four_ranks_are_merged(self):
        folder = scratch()
        script = (f"exec {self.program} +solve touch $((100 + 100 * OMPI_COMM_WORLD_RANK)) -solve")
        # Open MPI 4 stays on loopback and needs no ssh with these. Version 5 passes over them.
        local = {"OMPI_MCA_plm_rsh_agent": "false", "OMPI_MCA_oob_tcp_if_include": "lo"}
        run(require("mpirun.openmpi"), "--allow-run-as-root", "--oversubscribe", "-np", "4",
            "sh", "-c", script,
            env=local | {"PMUTAB_OUTPUT": folder / "rank%r.json", "PMUTAB_EVENTS": "page-faults:u"})
        files = sorted(folder.iterdir())
        self.assertEqual([path.name for path in files], [f"rank{n}.json" for n in range(4)])
        each = [parse_rows(path.read_text())[0]["value"] for path in files]
        merged = {row["region"]: row for row in rows("report", *files, kind="count")
                  if row["name"] == "page-faults:u"}
        self.assertEqual([value // 100 for value in each], [1, 2, 3, 4])
        self.assertEqual([merged["solve"][key] for key in ("minimum", "mean", "maximum", "value")],
                         [each[0], sum(each) / 4, each[3], sum(each)])
        self.assertEqual((merged["solve"]["ranks"], merged["solve"]["calls"]), (4, 4))
        times = [parse_rows(path.read_text())[0]["elapsed"] for path in files]
        self.assertEqual(merged["solve"]["slowest_rank"], times.index(max(times)))


class ThreadSanitizer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if run("setarch", "-R", "true", status=None).status:
            raise unittest.SkipTest("address randomisation cannot be turned off here")
        make("-C", ROOT / "tools", f"O={BUILD}/tsan", "CFLAGS=-O1 -g -fsanitize=thread", "internal")

    def check(self, source, *arguments):
        program = compile_c(source, "-fsanitize=thread", "-I", HEADERS.parent,
                            BUILD / "tsan/lib/libpmutab-internal.a")
        # Its shadow memory does not fit beside the widest address randomisation.
        return calls(measure("setarch", "-R", program, *arguments,
                             env={"TSAN_OPTIONS": "atexit_sleep_ms=0"}))

    def test_sets_and_regions_in_many_threads(self):
        self.assertEqual(self.check("library/threads.c"), {"work": 800, "other": 0})

    def test_flushes_while_threads_count(self):
        script = "threads 4 repeat 20 +a -a *team -team flush"
        self.assertEqual(self.check("library/regions.c", *script.split()), {"a": 80, "team": 80})

    def test_exit_while_threads_count(self):
        self.assertEqual(self.check("library/regions.c", "detach", "4", "+a", "-a")["a"], 4)


if __name__ == "__main__":
    main()
