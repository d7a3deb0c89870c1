# SPDX-License-Identifier: GPL-2.0-only
"""The built-in uncore lists against perf's own generator and libpfm4."""

import ctypes.util
import fnmatch
import functools
import importlib
import json
import multiprocessing
import sys
import unittest

from support import FIXTURES, ROOT, diagnostic, main, pmu_events, rows, run, scratch

sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "tools" / "scripts"))
event_list = importlib.import_module("event_list")
libpfm = importlib.import_module("libpfm")
models_page = importlib.import_module("gen_models_page")

# perf looks for PMUs of these names, and the kernel gives them the others.
KERNELS_NAMES = {"uncore_hac_cbo": "uncore_hac_cbox", "uncore_imc_dclk": "uncore_imc"}


def terms_of(text):
    pairs = (term.partition("=") for term in text.split(","))
    return {key: int(value, 0) for key, _, value in pairs}


@functools.cache
def built_in(model):
    """What the tool holds: terms by PMU and name."""
    return {(row["pmu"], row["name"]): terms_of(row["terms"])
            for row in rows("list", "--sysroot", scratch(), "--model", model, "--uncore")
            if row["terms"]}


class AgainstPerf(unittest.TestCase):
    def test_every_event_has_the_pmu_terms_and_scale_that_perf_gives_it(self):
        sys.path.insert(0, str(pmu_events()))
        jevents = importlib.import_module("jevents")
        theirs = {}
        for path in [*pmu_events().glob("arch/x86/*/*.json"),
                     *pmu_events().glob("arch/arm64/*/**/*.json")]:
            for entry in json.loads(path.read_text()):
                if "EventName" in entry and not entry.get("Unit", "cpu_").startswith("cpu_"):
                    event = jevents.JsonEvent({key: entry[key] for key in entry
                                               if key != "MetricExpr"})
                    stem = path.parts[-3 if path.parent.name == "sys" else -2]
                    theirs[stem, KERNELS_NAMES.get(event.pmu, event.pmu), event.name] = (
                        terms_of(event.event), (event.unit or "").lower())
        ours = {(path.stem, row.pmu, row.name):
                (terms_of(row.terms), (row.scale + row.unit).lower())
                for path in event_list.list_files(folder="uncore")
                for row in event_list.read_uncore(path)}
        self.assertEqual([key for key in ours | theirs if ours.get(key) != theirs.get(key)], [])
        diagnostic(f"{len(ours)} events agree with perf")

    def test_the_tool_holds_every_row(self):
        for path in event_list.list_files(folder="uncore"):
            wanted = {(row.pmu, row.name): terms_of(row.terms)
                      for row in event_list.read_uncore(path) if not row.identifiers}
            self.assertTrue(not wanted or built_in(path.stem) == wanted, path)


class AgainstLibpfm4(unittest.TestCase):
    KNOWN = models_page.read_tsv(FIXTURES / "tables/libpfm4-uncore-differences.tsv")
    XEON = "cbo0 ha0 imc0 irp pcu qpi0 r2pcie r3qpi0 ubo"
    PMUS = {"jaketown": ("snbep", "cbo0 ha imc0 pcu qpi0 r2pcie r3qpi0 ubo"),
            "ivytown": ("ivbep", XEON), "haswellx": ("hswep", f"{XEON} sbo0"),
            "broadwellx": ("bdx", f"{XEON} sbo0"),
            "knightslanding": ("knl", "cha0 imc0 imc_uclk0 edc_eclk0 edc_uclk0 m2pcie"),
            "skylakex": ("skx", "cha0 iio0 imc0 irp m2m0 m3upi0 pcu ubo upi0"),
            "sandybridge": ("snb", "cbo0"), "ivybridge": ("ivb", "cbo0")}

    @staticmethod
    def select(terms):
        """The event and unit mask, which every box has in the same bits."""
        return terms["event"] & 0xff | (terms.get("umask", 0) & 0xff) << 8 | \
            terms.get("occ_sel", 0) << 14

    def excuse(self, model, name, ours, theirs):
        for index, known in enumerate(self.KNOWN):
            if (model in known["models"].split()
                    and any(fnmatch.fnmatch(name, glob) for glob in known["names"].split())):
                return index
        return f"{model} {name}: ours is {ours:#x}, libpfm4's {theirs:#x}"

    def test_events_and_unit_masks(self):
        if not ctypes.util.find_library("pfm") or run("uname", "-m").stdout != "x86_64\n":
            self.skipTest("needs libpfm4's x86 tables")
        boxes = [(model, f"{prefix}_unc_{box}") for model, (prefix, names) in self.PMUS.items()
                 for box in names.split()]
        with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
            lists = pool.map(libpfm.events, [pmu for _, pmu in boxes], chunksize=1)
        shared, excused = 0, []
        for (model, _), events in zip(boxes, lists):
            ours = {name: self.select(terms) for (_, name), terms in built_in(model).items()}
            pairs = [(event.name, ours[event.name], event.config & 0xffff) for event in events
                     if event.name in ours]
            shared += len(pairs)
            excused += [self.excuse(model, *pair) for pair in pairs if pair[1] != pair[2]]
        diagnostic(f"{shared} shared names, of which {len(excused)} differ for a known reason")
        self.assertGreater(shared, 4000)
        self.assertEqual(set(excused), set(range(len(self.KNOWN))))


if __name__ == "__main__":
    main()
