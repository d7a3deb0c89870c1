# SPDX-License-Identifier: GPL-2.0-only
"""The built-in tables against Linux's data, perf's encoder and libpfm4."""

import ctypes.util
import fnmatch
import functools
import importlib
import itertools
import json
import multiprocessing
import re
import shutil
import sys
import unittest
from pathlib import Path

from support import (BUILD, FIXTURES, ROOT, compile_c, diagnostic, linux_tree, main, make_sysroot,
                     pmu_events, require, rows, run, scratch, shared_data)

sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "tools" / "scripts"))
event_list = importlib.import_module("event_list")
libpfm = importlib.import_module("libpfm")
models_page = importlib.import_module("gen_models_page")

DEVICES = "sys/bus/event_source/devices"
# perf's codes for these name fixed counters, which only the newest drivers understand.
SMALL_CORE_TOPDOWN = {0x500: 0x73, 0x600: 0x19c, 0x700: 0x2c2}


@functools.cache
def built_in(model):
    """What the tool holds: (config, config1) by PMU and name."""
    return {(row["pmu"], row["name"]): (int(row["config"], 16), int(row["config1"], 16))
            for row in rows("list", "--sysroot", scratch(), "--model", model) if row["model"]}


def mapfile(arch):
    lines = (pmu_events() / "arch" / arch / "mapfile.csv").read_text().splitlines()
    return [tuple(line.split(",")[0:3:2]) for line in lines if line.endswith(",core")]


class Generated(unittest.TestCase):
    def test_the_lists_regenerate_byte_for_byte(self):
        tree, older, checkout = scratch(), scratch(), scratch()
        for folder, version in ((tree, "7.3"), (older, "6.1")):
            (folder / "tools").symlink_to(linux_tree(version) / "tools")
            (folder / "Makefile").write_text("VERSION = {}\nPATCHLEVEL = {}\n".format(
                *version.split(".")))
        shutil.copytree(ROOT / "arch", checkout / "arch")
        generate = (sys.executable, ROOT / "tools/scripts/gen_linux_lists.py", "--root", checkout,
                    "--older", older)
        events = checkout / "arch/x86/events"
        (events / "icelake.h").rename(events / "dropped.h")
        self.assertEqual(run(*generate, "--check", tree, status=1).stdout,
                         "out of date: arch/x86/events/icelake.h\n"
                         "out of date: arch/x86/events/dropped.h\n")
        run(*generate, tree)
        run("diff", "-r", ROOT / "arch", checkout / "arch")

    def test_the_tool_holds_every_row_of_every_list(self):
        for path in event_list.list_files():
            model, pmu = event_list.model_and_pmu(path)
            self.assertEqual({name: codes for (owner, name), codes in built_in(model).items()
                              if owner == (pmu or "cpu")},
                             {row.name: (row.config, row.config1) for row in event_list.read(path)})

    def test_the_page_of_models_is_current(self):
        self.assertTrue(models_page.PAGE.read_text() == models_page.page(),
                        "run tools/scripts/gen_models_page.py")


class Matching(unittest.TestCase):
    """The matcher against each mapfile's own patterns, applied by perf's rules."""

    @classmethod
    def setUpClass(cls):
        library = ROOT / "tools/lib/pmutab"
        cls.program = compile_c("tables/models_of.c", "-iquote", library, "-I", library / "include",
                                BUILD / "lib/libpmutab-internal.a")

    def check(self, arch, ids, matches, own):
        patterns = [(pattern, Path(folder).name) for pattern, folder in mapfile(arch)]
        found = run(self.program, input="\n".join(ids)).stdout.split()
        self.assertEqual(len(found), len(ids))
        for cpuid, model in zip(ids, found):
            expected = (name for pattern, name in own + patterns if matches(pattern, cpuid))
            self.assertEqual(model, next(expected, "-"), cpuid)
        self.assertEqual(set(found), {"-"} | {name for _, name in own + patterns})

    @staticmethod
    @functools.cache
    def regex(pattern):
        return re.compile(pattern.replace("[:xdigit:]", "0-9A-Fa-f"))

    def whole(self, pattern, cpuid):
        return self.regex(pattern).fullmatch(cpuid)

    def test_x86(self):
        def matches(pattern, cpuid):
            return self.whole(pattern, cpuid) or self.whole(pattern, cpuid.rpartition("-")[0])

        families = {"GenuineIntel": (5, 6, 15, 18, 19, 23), "AuthenticAMD": (6, *range(21, 28))}
        self.check("x86", [f"{vendor}-{family}-{model:X}-{stepping:X}" for vendor in families
                           for family in families[vendor] for model in range(256)
                           for stepping in range(16)],
                   matches,
                   [("GenuineIntel-6-E", "coreduo"), ("AuthenticAMD-21-[^-]+", "amdfam15h")])

    def test_arm64(self):
        def matches(pattern, cpuid):
            row, midr, version = int(pattern, 16), int(cpuid, 16), 0xf0000f
            return row & ~version == midr & ~version and midr & version >= row & version

        known = [int(pattern, 16) for pattern, _ in mapfile("arm64")]
        midrs = [implementer << 24 | 0xf0000 | part << 4 for part in range(0x1000)
                 for implementer in {midr >> 24 for midr in known}]
        midrs += [midr | variant << 20 | revision for midr in known for variant in range(16)
                  for revision in range(16)]
        midrs += [midr ^ 1 << bit for midr in known for bit in range(32)]
        self.check("arm64", [f"{midr:#018x}" for midr in midrs], matches, [])

    def test_powerpc(self):
        self.check("powerpc", [f"0x{version:04x}{revision:04x}" for version in range(0x4000)
                               for revision in (0, 0x1202, 0xfffe, 0xffff)],
                   self.whole, [("0x00(3f|4a)....", "power7")])

    def test_riscv(self):
        arches = [0, 3, 4, 0x80000000090c0d00, 0x8000000000008a45, 0x8000000000008a46]
        arches += [1 << 63 | high << 8 | low for high in range(17) for low in range(6, 10)]
        arches += [0x80000000db000000 | digit << 4 for digit in range(16)]
        impls = {0x2047000, 0x2047001, *(digit << shift | tail for digit in range(16)
                                         for shift in (0, 4, 24, 60) for tail in (0, 0xf))}
        ids = itertools.product((0, 0x31e, 0x489, 0x5b7, 0x602, 0x67e), arches, impls)
        self.check("riscv", ["-".join(map(hex, fields)) for fields in ids], self.whole, [])


class AgainstPerf(unittest.TestCase):
    """perf's jevents.py spells each event as terms, and the installed perf encodes those."""

    FORMATS = {"event": "config:0-7,32-35", "umask": "config:8-15,40-47", "edge": "config:18",
               "any": "config:21", "inv": "config:23", "cmask": "config:24-31",
               "offcore_rsp": "config1:0-63", "ldlat": "config1:0-15", "frontend": "config1:0-23"}

    def jevents_terms(self, arch):
        sys.path.insert(0, str(pmu_events()))
        jevents = importlib.import_module("jevents")
        jevents.preprocess_arch_std_files(str(pmu_events() / "arch" / arch))
        for folder in sorted({folder for _, folder in mapfile(arch)}):
            events = [jevents.JsonEvent({key: value for key, value in entry.items()
                                         if key != "MetricExpr"})
                      for path in (pmu_events() / "arch" / arch / folder).glob("*.json")
                      for entry in json.loads(path.read_text()) if isinstance(entry, dict)
                      if entry.get("Unit", "cpu_").startswith("cpu_")]
            yield Path(folder).name, {
                (event.pmu.replace("default_core", "cpu").replace("uncore_", ""), event.name):
                re.sub(r",period=\w+|,\w+=None", "", event.event) for event in events if event.name}

    def perf_codes(self, spellings, formats):
        """On a stand-in PMU of a type that no kernel has, so nothing is counted."""
        root = make_sysroot(f"{DEVICES}/probe/type = 60000\nsys/devices/system/cpu/online = 0\n",
                            *(f"{DEVICES}/probe/format/{term} = {bits}\n"
                              for term, bits in formats.items()))
        codes = {}
        for start in range(0, len(spellings), 500):
            batch = spellings[start:start + 500]
            result = run(require("perf"), "stat", "-vv", "-e",
                         ",".join(f"probe/{terms},config2={index + 1}/"
                                  for index, terms in enumerate(batch)),
                         "true", env={"SYSFS_PATH": root / "sys"}, status=None)
            if "No permission" in result.stderr or "Access to performance" in result.stderr:
                self.skipTest("perf may not open events here")
            for attr in result.stderr.split("perf_event_attr:")[1:]:
                fields = {word: int(value, 0) for word, value in
                          re.findall(r"^  .*\b(config\d?)(?: \})? +(\w+)", attr, re.M)}
                if "config2" in fields:
                    codes[batch[fields["config2"] - 1]] = (fields.get("config", 0),
                                                           fields.get("config1", 0))
        return codes

    def test_every_linux_list_has_perfs_names_and_codes(self):
        total = 0
        for arch in event_list.ARCHES:
            models = dict(self.jevents_terms(arch))
            codes = self.perf_codes(sorted({terms for events in models.values()
                                            for terms in events.values()}),
                                    self.FORMATS if arch == "x86" else {"event": "config:0-63"})
            for model, events in models.items():
                theirs = {key: codes.get(terms) for key, terms in events.items()}
                theirs |= {key: (SMALL_CORE_TOPDOWN[code[0]], 0) for key, code in theirs.items()
                           if key[1].startswith("topdown_") and code[0] in SMALL_CORE_TOPDOWN}
                self.assertEqual(set(built_in(model).items()) ^ set(theirs.items()), set(), model)
                total += len(events)
        diagnostic(f"{total} events agree with perf")


class AgainstLibpfm4(unittest.TestCase):
    KNOWN = models_page.read_tsv(FIXTURES / "tables/libpfm4-differences.tsv")
    PMUS = {row["model"]: row["libpfm4"] for row in models_page.read_tsv(models_page.VERIFIED)
            if row["libpfm4"] != "-"}
    NOT_X86 = ("arm_", "power")

    def excuse(self, model, name, ours, theirs):
        for index, known in enumerate(self.KNOWN):
            bits = known["bits"].split()
            allowed = sum(int(word, 16) for word in bits if word != "config1")
            if (any(fnmatch.fnmatch(model, glob) for glob in known["models"].split())
                    and any(fnmatch.fnmatch(name, glob) for glob in known["names"].split())
                    and not (ours[0] ^ theirs[0]) & ~allowed
                    and (ours[1] == theirs[1] or "config1" in bits)):
                return index
        self.fail(f"{model} {name}: ours is {ours[0]:#x} {ours[1]:#x}, "
                  f"libpfm4's {theirs[0]:#x} {theirs[1]:#x}")

    def compare(self, references, on_x86):
        excused, shared = [], 0
        for model, events in references.items():
            pairs = [(name, built_in(model)["cpu", name], codes) for name, codes in events.items()
                     if ("cpu", name) in built_in(model)]
            self.assertTrue(pairs, f"{model} shares no name with libpfm4")
            shared += len(pairs)
            excused += [self.excuse(model, *pair) for pair in pairs if pair[1] != pair[2]]
        self.assertEqual([known["names"] for index, known in enumerate(self.KNOWN)
                          if known["models"].startswith("power") != on_x86
                          and index not in excused],
                         [], "these differences are gone")
        diagnostic(f"{shared} shared names, of which {len(excused)} differ for a known reason")

    def require_library(self):
        if not ctypes.util.find_library("pfm") or run("uname", "-m").stdout != "x86_64\n":
            self.skipTest("needs libpfm4's x86 tables")

    def test_x86(self):
        self.require_library()
        pmus = {model: pmu for model, pmu in self.PMUS.items() if not pmu.startswith(self.NOT_X86)}
        with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
            lists = pool.map(libpfm.events, pmus.values(), chunksize=1)
        self.compare({model: {event.name: (event.config, event.config1) for event in events}
                      for model, events in zip(pmus, lists)}, True)

    def test_family_15h_regenerates_byte_for_byte(self):
        self.require_library()
        self.assertEqual(run(sys.executable, ROOT / "tools/scripts/gen_libpfm_list.py",
                             self.PMUS["amdfam15h"]).stdout,
                         (ROOT / "arch/x86/events/amdfam15h.h").read_text())

    def test_libpfm4s_names_regenerate_byte_for_byte(self):
        self.require_library()
        checkout = scratch()
        shutil.copytree(ROOT / "arch", checkout / "arch", ignore=shutil.ignore_patterns("libpfm4"))
        run(sys.executable, ROOT / "tools/scripts/gen_libpfm_names.py", "--root", checkout)
        run("diff", "-r", ROOT / "arch", checkout / "arch")

    def reference(self, path):
        return {row["name"].lower(): (int(row["config"], 16), int(row.get("config1", "0"), 16))
                for row in models_page.read_tsv(path)}

    def test_power_and_arm(self):
        self.compare({model: self.reference(shared_data(f"libpfm4/{pmu}.tsv"))
                      for model, pmu in self.PMUS.items() if pmu.startswith(self.NOT_X86)}, False)

    def test_power7_and_core_duo_equal_their_sources(self):
        for model, name in (("power7", "power7.tsv"), ("coreduo", "intel-core-duo.tsv")):
            self.assertEqual({event: codes for (_, event), codes in built_in(model).items()},
                             self.reference(FIXTURES / "tables" / name))


if __name__ == "__main__":
    main()
