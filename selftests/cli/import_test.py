# SPDX-License-Identifier: GPL-2.0-only
"""pmutab import, on a small pmu-events folder, and what list then shows."""

import hashlib
import resource
import shutil
import struct
import tarfile
import unittest

from support import FIXTURES, SELFTESTS, main, make_sysroot, pmutab, require, run, scratch

SAMPLE = FIXTURES / "pmu-events"
DEVICES = "sys/bus/event_source/devices"
FP_FILE = "arch/x86/icelakex/floating-point.json"


class Import(unittest.TestCase):
    def setUp(self):
        self.home = scratch()
        self.file = self.home / "pmutab" / "imported.bin"
        self.summary = self.tool("import", "--format", "json", SAMPLE)
        self.first = self.file.read_bytes()

    def tool(self, *arguments, **options):
        return pmutab(*arguments, env={"XDG_DATA_HOME": self.home}, **options)

    def listed(self, *arguments):
        return self.tool("list", "--format", "json", *arguments).rows()

    def copy(self):
        return shutil.copytree(SAMPLE, scratch() / "pmu-events")

    def tarball(self, folder):
        path = scratch() / "linux.tar.xz"
        with tarfile.open(path, "w:xz", preset=0) as tar:
            tar.add(folder, "linux-9.9/tools/perf/pmu-events")
        return path

    def package(self, name="linux-source-9.9", sample=SAMPLE):
        """As Debian builds it, with a patch beside the tarball."""
        root, path = scratch() / "root", scratch() / f"{name}_1_all.deb"
        (root / "DEBIAN").mkdir(parents=True, mode=0o755)
        (root / "DEBIAN/control").write_text(
            f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n")
        (root / "usr/src").mkdir(parents=True)
        (root / "usr/src/linux-patch-9.9-rt.patch.xz").write_text("a patch")
        if sample:
            shutil.copy(self.tarball(sample), root / f"usr/src/{name}.tar.xz")
        run(require("dpkg-deb"), "-z0", "-Zxz", "--build", root, path)
        return path

    def apt_with(self, *packages):
        """The environment of an apt whose only archive is a local folder of these packages."""
        state, index = scratch(), ""
        for folder in ("archive", "lists/partial", "none"):
            (state / folder).mkdir(parents=True)
        for path in packages:
            shutil.copy(path, state / "archive")
            index += (run("dpkg-deb", "--field", path).stdout + f"Filename: {path.name}\n"
                      f"Size: {path.stat().st_size}\n"
                      f"SHA256: {hashlib.sha256(path.read_bytes()).hexdigest()}\n\n")
        (state / "archive/Packages").write_text(index)
        (state / "sources.list").write_text(f"deb [trusted=yes] copy:{state}/archive ./\n")
        (state / "status").touch()
        (state / "apt.conf").write_text("".join(f'Dir::{key} "{state}/{path}";\n' for key, path in {
            "Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "Etc::Parts": "none",
            "State::Lists": "lists", "State::status": "status", "Cache": "none"}.items()))
        env = {"APT_CONFIG": state / "apt.conf", "XDG_DATA_HOME": self.home, "TMPDIR": scratch()}
        run(require("apt-get"), "update", env=env)
        return env

    def test_fetch_takes_the_newest_package_and_leaves_nothing_behind(self):
        env = self.apt_with(self.package("linux-source-9.10"), self.package(sample=None))
        self.file.unlink()
        self.assertIn("fetching linux-source-9.10", pmutab("import", "--fetch", env=env).stderr)
        for package, cause in (("linux-source-9.9", "linux-source-9.9: it holds no pmu-events"),
                               ("linux-source-1", "'apt-get download linux-source-1' failed")):
            self.assertIn(cause, pmutab("import", "--fetch", package, env=env, status=1).stderr)
        self.assertEqual(self.file.read_bytes(), self.first)
        self.assertEqual(list(env["TMPDIR"].iterdir()), [])

    def test_fetch_says_what_it_lacks(self):
        env = self.apt_with()
        self.assertIn("apt-get update", pmutab("import", "--fetch", env=env, status=1).stderr)
        self.assertIn("needs apt", pmutab("import", "--fetch", env=env | {"PATH": scratch()},
                                          status=1).stderr)
        pmutab("import", "--fetch", "bash", env=env, status=2)

    def test_a_package_that_is_cut_short_or_empty_is_refused(self):
        cut = self.package()
        cut.write_bytes(cut.read_bytes()[:-900])
        self.assert_refused(cut, str(cut))
        self.assert_refused(self.package("linux-source", None), "only depends on")

    def test_a_bad_row_of_the_mapfile_is_named(self):
        for row, cause in (("GenuineIntel-6-6A,,v1,icelakex,core", "has 5 fields"),
                           ("a;v1;icelakex;core", "has 1 fields"),
                           ("a,v1,core,icelakex", "should end in core")):
            folder = self.copy()
            with open(folder / "arch/x86/mapfile.csv", "a") as mapfile:
                mapfile.write(f"\n,,,\n# one, two\n{row}\n")
            self.assert_refused(folder, f"x86/mapfile.csv:7: the row {cause}")

    def test_it_says_what_it_read(self):
        row = self.summary.row("import", arch="x86")
        self.assertEqual(row, {"kind": "import", "arch": "x86", "models": 2, "core_events": 3,
                               "uncore_events": 2, "metrics": 1})

    def test_descriptions_show_with_verbose(self):
        arguments = ("list", "--model", "icelakex", "assists.fp")
        self.assertNotIn("helping", self.tool(*arguments).stdout)
        self.assertIn("\n    [floating point] A sample about helping.\n"
                      "    A longer sample on walruses.\n", self.tool(*arguments, "-v").stdout)

    def test_search_needs_every_word(self):
        for words, names in (("WALRUS helping", ["assists.fp"]), ("walrus reads", []),
                             ("sample reads", ["unc_m_cas_count.rd"])):
            found = self.listed("--model", "icelakex", "--search", words)
            self.assertEqual([row["name"] for row in found], names)

    def test_each_kind_of_core_has_its_own_words(self):
        found = self.listed("--sysroot", make_sysroot("tables/alderlake.txt"), "baclears.any")
        self.assertEqual([row["description"] for row in found],
                         ["On the big core.", "On the small core."])
        found = self.listed("--sysroot", make_sysroot("tables/big-little.txt"), "l1d_cache_rd")
        self.assertEqual([row["description"] for row in found],
                         ["The words of the little core.", "The standard words."])

    def test_a_renamed_folder_is_found_and_a_pattern_lends_nothing(self):
        self.assertEqual(self.listed("--model", "neoverse-n1", "l1d_cache_wr")[0]["description"],
                         "The model's own words.")
        self.assertIn("nothing for alderlaken",
                      self.tool("list", "-v", "--model=alderlaken").stderr)

    def test_it_adds_the_uncore_events_that_are_not_built_in_and_describes_the_others(self):
        found = self.listed("--sysroot", make_sysroot("tables/icelakex.txt"), "--uncore")
        self.assertEqual([(row["name"], row["pmu"], row["config"], row["terms"]) for row in found
                          if row["source"] == "imported"],
                         [("unc_cha_wide", "uncore_cha", None, "event=0x35,umask=0xc817fe01")])
        self.assertEqual([row["description"] for row in found
                          if row["name"] == "unc_m_cas_count.rd"], ["A sample about reads."])

    def test_an_uncore_event_counts_on_every_instance(self):
        """Each stand-in instance is the software PMU, and the code is that of its CPU clock."""
        folder = self.copy()
        (folder / FP_FILE).write_text('[{"EventName": "UNC_TICKS", "Unit": "iMC"}]')
        self.tool("import", folder)
        root = make_sysroot("tables/icelakex.txt", f"{DEVICES}/uncore_imc_{{0..1}}/type = 1\n"
                            "sys/devices/system/cpu/online = 0\n")
        done = self.tool("stat", "--format", "json", "--sysroot", root, "-a", "--no-merge",
                         "-e", "unc_ticks", "true", status=None)
        if "perf_event_paranoid" in done.stderr:
            self.skipTest("counting whole CPUs is not allowed")
        self.assertEqual([row["value"] > 0 for row in done.rows("count")], [True, True])

    def test_soc_events_need_a_matching_identifier(self):
        root = make_sysroot(
            f"{DEVICES}/arm_cmn_0/type = 30\n{DEVICES}/arm_cmn_0/identifier = 43602\n"
            f"{DEVICES}/arm_cmn_0/format/type = config:0-15\n"
            f"{DEVICES}/arm_cmn_0/format/eventid = config:16-26\n"
            f"{DEVICES}/hisi_sccl3_ddrc1/type = 31\n")
        found = self.listed("--sysroot", root, "--model", "neoverse-n1", "mesh*", "flux*")
        self.assertEqual([(row["name"], row["config"]) for row in found],
                         [("flux_rd", "0x1"), ("mesh_old", "0x10005")])

    def test_every_form_of_the_source_gives_the_same_file(self):
        tree, linked, windows = scratch(), self.copy(), self.copy()
        shutil.copytree(SAMPLE, tree / "tools/perf/pmu-events")
        (tree / "arch/x86").mkdir(parents=True)
        (linked / FP_FILE).rename(linked / "arch/x86/shared.json")
        (linked / FP_FILE).symlink_to("../shared.json")
        for path in (*windows.rglob("*.json"), *windows.rglob("*.csv")):
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        for source in (tree, f"{SAMPLE}/arch/", linked, self.tarball(linked), windows,
                       self.package()):
            with self.subTest(source):
                self.file.unlink()
                self.tool("import", source)
                self.assertEqual(self.file.read_bytes(), self.first)

    def assert_refused(self, source, cause, **options):
        self.assertIn(cause, self.tool("import", source, status=1, **options).stderr)
        self.assertEqual(list(self.file.parent.iterdir()), [self.file])
        self.assertEqual(self.file.read_bytes(), self.first)

    def test_bad_json_is_named_and_the_earlier_import_stays(self):
        for text, cause in (('[\n{"EventName": }]', "floating-point.json:2: "),
                            ("{}", "expected an array"), ("[1]", "item 1"),
                            ('[{"ArchStdEvent": "walrus"}]', "walrus is not defined"),
                            ('[{"MetricName": "m"}]', "m: the metric has no MetricExpr"),
                            ('[{"EventName": "E", "Unit": "x", "UMask": "z"}]', 'E: UMask "z"')):
            with self.subTest(text):
                folder = self.copy()
                (folder / FP_FILE).write_text(text)
                self.assert_refused(folder, cause)

    def test_a_source_that_is_not_one_leaves_the_earlier_import(self):
        cut = self.tarball(SAMPLE)
        cut.write_bytes(cut.read_bytes()[:-200])
        for source, cause in ((scratch(), "not a pmu-events folder"), (cut, str(cut)),
                              (scratch() / "absent", "No such file"), (__file__, "tarball"),
                              (self.tarball(scratch()), "no pmu-events")):
            self.assert_refused(source, cause)

    def test_a_failed_write_leaves_the_earlier_import(self):
        self.assert_refused(SAMPLE, "File too large",
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)))

    def test_a_damaged_or_newer_file_costs_only_the_descriptions(self):
        for content, cause in ((b"", "damaged"), (self.first[:-9], "damaged"),
                               (self.first[:8] + b"\2" + self.first[9:], "format 2")):
            self.file.write_bytes(content)
            result = self.tool("list", "--model", "icelakex", "assists.fp")
            self.assertIn("assists.fp", result.stdout)
            self.assertIn(cause, result.stderr)

    def test_a_file_of_format_1_stays_readable(self):
        shutil.copy(SELFTESTS / "fuzz/seeds/imported/format-1", self.file)
        self.assertEqual(self.listed("--model", "icelakex", "assists.fp")[0]["description"],
                         "A sample about helping.")

    def resized(self, sizes, new_section=b""):
        """The file with its models, events and metrics cut or padded to other record sizes."""
        extents = list(struct.iter_unpack("<3I", self.first[12:60]))
        sections = [(count, size, b"".join(
            self.first[at:at + old].ljust(size, b"\xff")[:size]
            for at in range(offset, offset + count * old, old)))
            for (offset, count, old), size in zip(extents, [*sizes, 1])]
        sections += [(1, len(new_section), new_section)] if new_section else []
        header, body = self.first[:12], b""
        for count, size, content in sections:
            header += struct.pack("<3I", 12 + 12 * len(sections) + len(body), count, size)
            body += content
        return header + body

    def test_the_format_can_gain_fields_and_sections(self):
        def shown():
            return [self.listed("--model", "icelakex", mode) for mode in ("--uncore", "--metrics")]

        before = shown()
        self.file.write_bytes(self.resized([128] * 3, new_section=b"from a later release"))
        self.assertEqual(shown(), before)

    def test_a_field_that_an_older_file_lacks_is_empty(self):
        self.file.write_bytes(self.resized([20, 20, 16]))
        [row] = self.listed("--model", "icelakex", "unc_cha_wide")
        self.assertEqual((row["terms"], row["topic"]), ("event=0x35,umask=0xc817fe01", None))

    def test_a_description_cannot_drive_the_terminal(self):
        folder = self.copy()
        (folder / FP_FILE).write_text(
            r'[{"EventName": "assists.fp", "BriefDescription":"\u001b[2J"}]')
        self.tool("import", folder)
        self.assertIn(r"\x1b[2J", self.tool("list", "-v", "--model=icelakex", "assists.fp").stdout)

    def test_the_default_data_folder_is_under_home(self):
        pmutab("import", SAMPLE, env={"XDG_DATA_HOME": "", "HOME": self.home})
        self.assertEqual((self.home / ".local/share/pmutab/imported.bin").read_bytes(), self.first)


if __name__ == "__main__":
    main()
