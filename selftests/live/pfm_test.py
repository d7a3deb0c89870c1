# SPDX-License-Identifier: GPL-2.0-only
"""Our libpfm.so.4 and its headers, beside Debian's."""

import platform
import random
import re
import unittest

from support import BUILD, ROOT, compile_c, main, run, scratch
from support.cache import cached
from support.compat import LIBRARIES, OURS, Header, exported, headers, system_library
from support.debian import Archive, host_architecture, host_suite
from support.process import call

GENERIC = """cycles perf::CYCLES PERF_COUNT_HW_INSTRUCTIONS:k task-clock:u:k cs:k=1:u=0
    perf::L1-DCACHE-LOAD-MISSES cycles:h cycles:mg cycles:mg:mh cycles:u=y cycles:u=0
    cycles:period=1000 cycles:freq=99:precise=2 cycles:excl:pinned cycles:cpu=1
    cycles:period=1:freq=1 cycles:u=1:u=0 cycles:u=2 cycles:precise=4 cycles:period cycles:nothing
    nothing nobody::cycles cycles,instructions""".split()
X86 = {
    "icx": """INST_RETIRED:ANY_P icx::inst_retired.any_p:k UOPS_ISSUED:ANY:c=1:i=1:u:k
        L2_RQSTS:ALL_DEMAND_DATA_RD:e:c=2 UNHALTED_CORE_CYCLES OCR:DEMAND_DATA_RD_L3_MISS
        BR_INST_RETIRED BR_INST_RETIRED:NOTHING INST_RETIRED:ANY_P:c=999
        OFFCORE_RESPONSE_0:DEMAND_DATA_RD_L3_MISS L1D:REPLACEMENT""".split(),
    "amd64_fam19h_zen4": """RETIRED_INSTRUCTIONS CYCLES_NOT_IN_HALT:k RETIRED_OPS:c=2:i
        RETIRED_SSE_AVX_FLOPS:MAC_FLOPS RETIRED_OPS:e RETIRED_OPS:k:e RETIRED_OPS:I""".split(),
}


class Headers(unittest.TestCase):
    ours = Header("perfmon/pfmlib_perf_event.h", "(LIB)?PFM_|pfm_", "-I", headers("pfm"))
    debians = Header("perfmon/pfmlib_perf_event.h", ours.names)

    @unittest.skipUnless(host_suite() == "bookworm", "later versions of libpfm4 add PMUs")
    def test_constants(self):
        ours, debians = self.ours.constants(), self.debians.constants()
        self.assertGreater(len(ours), 130)
        self.assertLessEqual(ours.items(), debians.items())
        # Those of uncore PMUs and of other architectures are left out.
        self.assertEqual([name for name in debians.keys() - ours.keys()
                          if not name.startswith("PFM_PMU_")], [])

    def test_layouts(self):
        self.assertIn("| [sizeof=64, align=8]", self.ours.layouts()["pfm_event_info_t"])
        self.assertEqual(self.ours.layouts(), self.debians.layouts())

    def test_functions(self):
        self.assertEqual(self.ours.functions(), self.debians.functions())
        self.assertEqual(exported(LIBRARIES / "libpfm.so.4"),
                         exported(system_library("libpfm.so.4")))


class Encodings(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = compile_c("pfm/encode.c", "-lpfm")

    def encode(self, names, env, program=None):
        done = run(program or self.program, input="".join(f"{name}\n" for name in names), env=env)
        return dict(zip(names, (dict(word.split("=", 1) for word in line.split())
                                for line in done.stdout.splitlines()), strict=True))

    def assert_as_debian(self, names, env, *ignored):
        ours, debians = self.encode(names, env | OURS), self.encode(names, env)
        # libpfm4 spells full names its own way, and cannot find a name that has a period.
        unlike = dict.fromkeys(("name", "found", *ignored))
        for name in names:
            with self.subTest(name):
                self.assertEqual(ours[name] | unlike, debians[name] | unlike)

    def test_generic_events_and_modifiers(self):
        self.assert_as_debian(GENERIC, {})

    @unittest.skipUnless(platform.machine() == "x86_64", "libpfm4 has only its own machine's PMUs")
    def test_core_events(self):
        for model, names in X86.items():
            # x86 drivers ignore exclude_hv, which libpfm4 sets for AMD and not for Intel.
            self.assert_as_debian(names, {"LIBPFM_FORCE_PMU": model}, "hv")

    def test_a_cache_alone_is_not_taken_for_perfs_generic_event(self):
        found = self.encode(["L1D", "ITLB:u", "skx::L1D"], OURS | {"LIBPFM_FORCE_PMU": "skx"})
        self.assertEqual(list(found.values()), [{"error": "-6"}] * 3)

    def test_each_listed_name_encodes_and_its_full_name_gives_the_same(self):
        for model in "amdzen5", "alderlake", "neoverse-v3":
            env = OURS | {"LIBPFM_FORCE_PMU": model}
            names = run(self.program, "list", env=env).stdout.split()[::3]
            self.assertGreater(len(names), 200)
            first = self.encode(names, env)
            self.assertEqual([name for name in names if first[name].get("found") != "1"], [])
            again = self.encode([first[name]["name"] for name in names], env)
            for before, after in zip(first.values(), again.values(), strict=True):
                self.assertEqual(after | {"register": ""}, before | {"register": ""})

    @unittest.skipUnless(platform.machine() == "x86_64", "unit masks are x86's")
    def test_codes_of_events_and_unit_masks(self):
        listed = run(self.program, "list", env=OURS | {"LIBPFM_FORCE_PMU": "zen4"}).stdout
        self.assertIn(f"amdzen4::OP_CACHE_HIT_MISS:OP_CACHE_MISS {0x28f} 4\n", listed)

    def test_damaged_names_under_the_sanitizers(self):
        sources = sorted((ROOT / "tools/lib/pfm").glob("*.c"))
        program = compile_c("pfm/encode.c", *sources, "-D_GNU_SOURCE", "-O0", "-I", headers("pfm"),
                            "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                            libpmutab=True)
        dice = random.Random(1)
        parts = re.split("(:)", "".join(GENERIC + X86["icx"])) + list(":=./,") + ["x" * 500]
        names = list({"".join(dice.choices(parts, k=dice.randrange(7))): 0 for _ in range(500)})
        done = run(program, input="\n".join(names) + "\n", env={"LIBPFM_FORCE_PMU": "icx"})
        self.assertEqual(len(done.stdout.splitlines()), len(names))

    def test_libpfm4s_own_examples_build_by_pkg_config(self):
        archive = Archive(host_suite(), host_architecture())
        root = cached("libpfm4-examples", lambda folder: archive.extract(["libpfm4-dev"], folder),
                      archive)
        flags = run("pkg-config", "--cflags", "--libs", "pmutab-pfm",
                    env={"PKG_CONFIG_PATH": BUILD / "lib/pkgconfig"}).stdout.split()
        folder = scratch()
        # They include this header, which Debian leaves out.
        (folder / "perfmon").mkdir()
        (folder / "perfmon/err.h").write_text("#include <err.h>\n")
        for name in "showevtinfo", "check_events":
            call("gcc", "-o", folder / name, next(root.rglob(f"{name}.c")), "-I", folder, *flags)
        env = {"LIBPFM_FORCE_PMU": "zen5"}
        self.assertIn("[ALL]", run(folder / "showevtinfo", "EX_NO_RETIRE", env=env).stdout)
        self.assertRegex(run(folder / "check_events", "ex_ret_brn", env=env).stdout,
                         r"Codes *: 0x\w*c2\n")


if __name__ == "__main__":
    main()
