# SPDX-License-Identifier: GPL-2.0-only
"""Programs written for a release keep working, and the files that it saved open whole."""

import re
import unittest

from support import (BUILD, FIXTURES, PMUTAB, ROOT, compile_c, main, make_sysroot, parse_rows,
                     released, require, run, scratch)
from support.perfdata import planted

HEADERS = "tools/lib/pmutab/include"
EVENTS = "task-clock:u,page-faults:u,cycles:u"
COMMANDS = ("list", "stat", "report", "compare", "c2c record", "c2c report", "predict", "import",
            "export", "doctor")
# One of these suits each option. The first is harmless after an option that takes no value.
VALUES = "--help", "1", "100", "json", "x=1", "tot", "pid", "fd:0", "/", PMUTAB


def pick(rows, *keys):
    """The rows' values of these fields, in an order that does not depend on the rows'."""
    return sorted((tuple(row.get(key) for key in keys) for row in rows), key=repr)


class Promises:
    """The tests, for the release that a subclass names in VERSION."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.tree = released.build(cls.VERSION)
        cls.old = cls.tree / "build/bin/pmutab"
        cls.regions = cls.link("selftests/fixtures/library/regions.c")

    @classmethod
    def link(cls, source):
        """Build one of the release's own programs, against its headers and its library."""
        return compile_c(cls.tree / source, "-I", cls.tree / HEADERS,
                         "-L", cls.tree / "build/lib", "-lpmutab")

    def on_library(self, build, *argv, **env):
        return run(*argv, env={"LD_LIBRARY_PATH": build / "lib", **env})

    def test_every_symbol_keeps_its_version_and_no_old_version_grows(self):
        def symbols(build):
            return set(run("nm", "-D", "--defined-only", "--format=just-symbols",
                           build / "lib/libpmutab.so.1").stdout.replace("@@", "@").split())

        old, new = symbols(self.tree / "build"), symbols(BUILD)
        self.assertIn("pmutab_set_open@PMUTAB_1.0", old)
        self.assertEqual({name for name in new if name.split("@")[-1] in old}, old)

    def test_prototypes_members_and_constants_are_unchanged(self):
        headers = sorted((self.tree / HEADERS).glob("pmutab/*.h"))
        text = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in headers), flags=re.S)
        facts = re.findall(r"^\t(PMUTAB_\w+)", text, re.M)
        for struct, body in re.findall(r"(struct \w+) \{(.*?)\};", text, re.S):
            for member in re.findall(r"(\w+)(?:\[\d+\])?[,;]", body):
                facts += [f"offsetof({struct}, {member})", f"sizeof((({struct} *)0)->{member})"]
        self.assertGreater(len(facts), 50)
        source = "\n".join([
            "#include <stdio.h>", *(f"#include <pmutab/{path.name}>" for path in headers),
            # The compiler refuses a second declaration of another type.
            *re.findall(r"^PMUTAB_API ([^;]*;)", text, re.M),
            "int main(void) {", *(f'printf("{fact} %ld\\n", (long){fact});' for fact in facts),
            "}"])
        old, new = (run(compile_c(source, "-I", top / HEADERS)).stdout for top in (self.tree, ROOT))
        self.assertEqual(new, old)

    def test_a_built_program_counts_its_regions_on_todays_library(self):
        self.assertIn(str(BUILD), self.on_library(BUILD, "ldd", self.regions).stdout)
        done = self.on_library(BUILD, self.regions, *"+a touch 100 +b touch 200 -b -a".split(),
                               PMUTAB_EVENTS="page-faults:u", PMUTAB_FORMAT="json")
        for region, pages in ("a", 300), ("b", 200):
            row = done.row("count", region=region)
            self.assertEqual((row["state"], row["calls"]), ("exact", 1))
            self.assertIn(row["value"], range(pages, pages + 30))

    def test_stat_reads_the_regions_of_a_program_with_the_static_library(self):
        program = compile_c(self.tree / "selftests/fixtures/library/regions.c",
                            "-I", self.tree / HEADERS, self.tree / "build/lib/libpmutab.a")
        row = run(PMUTAB, "stat", "--regions", "--format", "json", "-e", "page-faults:u", program,
                  *"+a touch 100 -a".split()).row("count", region="a")
        self.assertEqual((row["value"] // 100, row["state"]), (1, "exact"))

    def test_built_programs_use_sets_on_todays_library(self):
        done = self.on_library(BUILD, self.link("tools/lib/examples/set.c"))
        self.assertRegex(done.stdout, r"page-faults\S* +[1-9]\d*\.00 exact")
        done = self.on_library(BUILD, self.link("selftests/fixtures/library/threads.c"),
                               PMUTAB_FORMAT="json")
        self.assertEqual({row["calls"] for row in done.rows("count")
                          if (row["region"], row["scope"]) == ("work", "all")}, {800})

    def test_a_built_program_looks_names_up_on_todays_library(self):
        program = compile_c(r"""
            #include <stdio.h>
            #include <pmutab/pmutab.h>
            int main(void)
            {
                struct pmutab_catalog_opts opts = { sizeof(opts), .model = "icelakex" };
                struct { struct pmutab_event event; long after; } out = { { sizeof(out.event) } };
                struct pmutab_catalog *catalog;

                if (pmutab_catalog_open(&opts, &catalog))
                    return 1;
                printf("%d", pmutab_lookup(catalog, "assists.fp", 0, &out.event));
                printf(" %#llx %ld", (unsigned long long)out.event.config, out.after);
            }
            """, "-I", self.tree / HEADERS, "-L", self.tree / "build/lib", "-lpmutab")
        self.assertEqual(self.on_library(BUILD, program).stdout, "1 0x2c1 0")

    def test_every_option_is_still_taken(self):
        folder = scratch()

        def takes(tool, command, option, value):
            done = run(tool, *command.split(), option, value, "--help", status=None, cwd=folder)
            return done.status == 0 and done.stdout.startswith("Usage")

        tried = 0
        for command in COMMANDS:
            usage = run(self.old, *command.split(), "--help").stdout
            for line in re.findall(r"^ +(-.*?)(?:  |$)", usage, re.M):
                for option in re.findall(r"(?:^| )(--?[\w-]+)", line):
                    value = next((value for value in VALUES
                                  if takes(self.old, command, option, value)), None)
                    tried += 1
                    with self.subTest(f"{command} {option} {value}"):
                        self.assertTrue(value and takes(PMUTAB, command, option, value))
        self.assertGreater(tried, 200)

    def assert_fields_remain(self, rows_of):
        """rows_of(build, format) gives some output of the tools or the library in `build`."""
        def fields(build):
            return {(row["kind"], key) for row in parse_rows(rows_of(build, "json")) for key in row}

        old = fields(self.tree / "build")
        self.assertTrue(old)
        self.assertEqual(old - fields(BUILD), set())
        old, new = (re.search(r"^kind,[\w,]+", rows_of(build, "csv"), re.M)[0].split(",")
                    for build in (self.tree / "build", BUILD))
        self.assertEqual(new[:len(old)], old)

    def check_fields(self, command, *arguments):
        def rows_of(build, format):
            done = run(build / "bin/pmutab", *command.split(), "--format", format, *arguments,
                       env={"XDG_DATA_HOME": scratch()}, status=None)
            return done.stdout + done.stderr

        with self.subTest(f"{command} {arguments}"):
            self.assert_fields_remain(rows_of)

    def test_rows_keep_their_fields_and_csv_its_columns(self):
        machine = "--sysroot", make_sysroot("tables/icelakex.txt")
        for what in "assists.fp", "--presets", "--metrics", "--models":
            self.check_fields("list", *machine, what)
        self.check_fields("stat", "-e", EVENTS, "-r", "2", "true")
        self.check_fields("report", self.tree / "selftests/fixtures/saved/every-ratio.csv")
        self.check_fields("report", self.saved_regions("json"))
        self.check_fields("compare", "-r", "3", "-N", "true", "true")
        self.check_fields("c2c report", "-i", planted("--samples", "2000", "--lines", "500")[0])
        self.check_fields("import", FIXTURES / "pmu-events")
        self.check_fields("doctor")
        self.assert_fields_remain(lambda build, format: self.on_library(
            build, self.regions, "threads", "2", "+a", "-a", PMUTAB_FORMAT=format).stderr)

    def test_predictions_keep_their_fields(self):
        require("llvm-mca")
        self.check_fields("predict", "--mcpu", "bdver2",
                          self.tree / "selftests/fixtures/predict/stores.s")

    def test_the_module_keeps_its_parameters_and_sysfs_files(self):
        """The module's own tests check what the documented files hold."""
        def names(top, files, pattern):
            return {name for path in top.glob(files)
                    for name in re.findall(pattern, path.read_text())}

        for files, pattern in (("drivers/**/*.c", r"module_param\w*\((\w+),.*?(\w+, \d+)\)"),
                               ("Documentation/ABI/*/*", r"What:\s+(\S+)")):
            old = names(self.tree, files, pattern)
            self.assertGreaterEqual(len(old), 2)
            self.assertEqual(old - names(ROOT, files, pattern), set())

    def assert_opens_whole(self, path, *options):
        keys = "name", "scope", "time", "region", "calls", "value", "unit", "state", "raw"
        old, new = (run(tool, "report", "--format", "json", *options, path)
                    for tool in (self.old, PMUTAB))
        self.assertTrue(old.rows("count"))
        self.assertEqual(pick(new.rows("count"), *keys), pick(old.rows("count"), *keys))
        keys = "name", "scope", "time", "region"
        self.assertLessEqual(set(pick(old.rows("metric"), *keys)),
                             set(pick(new.rows("metric"), *keys)))

    def test_saved_counts_open_whole(self):
        for how in ["--format", "json"], ["--format", "csv"], ["record"]:
            for mode in [], ["-r", "2"], ["-I", "20"], ["--regions"]:
                with self.subTest(f"{how} {mode}"):
                    path = scratch() / "saved"
                    self.on_library(self.tree / "build", self.old, "stat", *how, *mode, "-o", path,
                                    "-e", EVENTS, "sh", "-c",
                                    f"{self.regions} +a touch 100 -a; sleep 0.05")
                    self.assert_opens_whole(path)

    def saved_regions(self, format):
        path = scratch() / "regions"
        self.on_library(self.tree / "build", self.regions, "+a,\"b", "-a,\"b",
                        *"threads 3 +c touch 100 -c".split(), PMUTAB_EVENTS=EVENTS,
                        PMUTAB_OUTPUT=path, PMUTAB_FORMAT=format)
        return path

    def test_saved_regions_open_whole(self):
        for format in "json", "csv":
            for options in [], ["--per-thread"]:
                self.assert_opens_whole(self.saved_regions(format), *options)

    def test_saved_runs_can_be_compared(self):
        files = [scratch() / "runs" for _ in range(2)]
        for path, pages in zip(files, ("1000", "3000")):
            self.on_library(self.tree / "build", self.old, "stat", "record", "-r", "5", "-o", path,
                            "-e", "page-faults:u", self.regions, "touch", pages)
        done = run(PMUTAB, "compare", "--format", "json", "--files", *files)
        row = done.row("comparison", name="page-faults:u")
        self.assertEqual(row["verdict"], "higher")
        self.assertAlmostEqual(row["ratio"], 2.8, delta=0.3)

    def test_an_import_opens_whole(self):
        env = {"XDG_DATA_HOME": scratch()}
        run(self.old, "import", self.tree / "selftests/fixtures/pmu-events", env=env)
        for keys, *what in ((("name", "description"), "--search", "sample"),
                            (("name", "description", "terms"), "--uncore", "unc_m_cas_count.rd"),
                            (("name", "terms"), "--uncore", "unc_cha_wide"),
                            (("name", "formula", "groups"), "--metrics", "sample_ratio")):
            old, new = (pick(run(tool, "list", "--format", "json", "--model", "icelakex", *what,
                                 env=env).rows(), *keys) for tool in (self.old, PMUTAB))
            self.assertTrue(old)
            self.assertEqual([row for row in old if row not in new], [])

    def test_a_c2c_recording_opens_whole(self):
        path = scratch() / "perf.data"
        program = compile_c(self.tree / "selftests/fixtures/c2c/counters.c")
        run(self.old, "c2c", "record", "-o", path, "--", program, "adjacent", "200")
        old, new = (run(tool, "c2c", "report", "--format", "json", "--show-all", "-i", path)
                    for tool in (self.old, PMUTAB))
        self.assertGreater(old.row("summary")["samples"], 0)
        self.assertEqual(*(pick(done.rows("summary"), "samples", "loads", "stores")
                           for done in (new, old)))


for version in released.COMMITS:
    name = "Release_" + version.replace(".", "_")
    globals()[name] = type(name, (Promises, unittest.TestCase), {"VERSION": version})


if __name__ == "__main__":
    main()
