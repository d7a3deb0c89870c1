# SPDX-License-Identifier: GPL-2.0-only
"""pmutab list against perf list, as each comes and on one large stand-in machine."""

from support import (PMUTAB, Benchmark, main, make_sysroot, measure, pmu_events, pmutab, require,
                     scratch)

CASCADE_LAKE = "GenuineIntel-6-55-7"


class List(Benchmark):
    def compare(self, what, ours, theirs, env=None, at_most=0.1):
        us, perf = measure([PMUTAB, "list", *ours], [require("perf"), "list", *theirs], env=env)
        self.report(what, us.wall * 1e3, " ".join(["perf list", *theirs]), perf.wall * 1e3, "ms",
                    at_most=at_most)

    def test_this_machine(self):
        self.compare("list", [], [])

    def test_the_largest_table(self):
        root = make_sysroot("tables/icelakex.txt")
        env = {"SYSFS_PATH": root / "sys", "PERF_CPUID": CASCADE_LAKE, "XDG_DATA_HOME": scratch()}
        ours = ["--sysroot", root, "--cpuid", CASCADE_LAKE]
        self.compare("list, Cascade Lake stand-in", ours, ["--no-desc"], env)
        pmutab("import", pmu_events(), env=env)
        self.compare("list -v, Cascade Lake stand-in", [*ours, "-v"], ["-v"], env, at_most=None)


if __name__ == "__main__":
    main()
