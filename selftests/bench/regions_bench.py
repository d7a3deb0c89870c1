# SPDX-License-Identifier: GPL-2.0-only
"""What a region costs, beside bare system calls and PAPI."""

import resource
import statistics
import sys

from support import BUILD, ROOT, Benchmark, compile_c, main, run, scratch
from vm import Guest

SOURCE = "library/region_cost.c"
HEADERS = ROOT / "tools/lib/pmutab/include"
# Software events, so that both libraries use read() on every machine.
EVENTS = {"PMUTAB_EVENTS": "task-clock,page-faults",
          "PAPI_EVENTS": "perf::TASK-CLOCK,perf::PAGE-FAULTS"}
NAME_LENGTHS = 16, 32, 64
PYTHON_PAIR = """
import statistics, time, pmutab

def batch():
    start = time.thread_time_ns()
    for _ in range(500):
        with pmutab.region("step"):
            pass
    return (time.thread_time_ns() - start) / 500

print(statistics.median(batch() for _ in range(201)))
"""
WHY_PAPI_IS_OFF = """
#include <papi.h>
#include <stdio.h>
int main(void)
{
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
        return 1;
    if (PAPI_get_component_info(0)->disabled)
        puts(PAPI_get_component_info(0)->disabled_reason);
}
"""


def figures(program, *arguments, runs=5):
    env = dict(EVENTS, PAPI_OUTPUT_DIRECTORY=scratch(), PYTHONPATH=BUILD / "python")
    lines = [run(program, *arguments, env=env).stdout.splitlines()[-1] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*(map(float, x.split()) for x in lines))]


class Regions(Benchmark):
    @classmethod
    def setUpClass(cls):
        library = BUILD / "lib"
        cls.ours = compile_c(SOURCE, "-I", HEADERS, "-L", library, f"-Wl,-rpath,{library}",
                             "-lpmutab")
        cls.papi = compile_c(SOURCE, "-DPAPI", "-lpapi")
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))

    def require_papi(self):
        """On a CPU that its libpfm4 does not know, PAPI counts not even software events."""
        if reason := run(compile_c(WHY_PAPI_IS_OFF, "-lpapi")).stdout.strip():
            self.skipTest(f"PAPI cannot count here: {reason}")

    def test_pair_by_read(self):
        pair, reads = figures(self.ours, "time", "1", "1")
        self.report("region pair", pair, "two bare reads", reads, "ns", at_most=1.15)

    def test_pair_in_python(self):
        pair, _ = figures(self.ours, "time", "1", "1")
        [python] = figures(sys.executable, "-B", "-c", PYTHON_PAIR)
        self.report("Python region pair", python, "the C pair and 2 us", pair + 2000, "ns",
                    at_most=1)
        self.report("Python region pair", python, "the C pair", pair, "ns")

    def test_pair_beside_papi(self):
        self.require_papi()
        pair, _ = figures(self.ours, "time", "1", "1")
        papi, _ = figures(self.papi, "time", "1", "1", runs=1)
        self.report("region pair", pair, "PAPI's", papi, "ns")

    def test_first_count(self):
        self.require_papi()
        [ours], [papi] = (figures(program, "first", runs=31) for program in (self.ours, self.papi))
        self.report("first count", ours / 1e3, "PAPI", papi / 1e3, "us", at_most=0.2)

    def test_cost_is_flat(self):
        """In bare reads of the same run, since the kernel's own cost varies with the threads."""
        def cost(regions, threads, runs):
            pair, reads = figures(self.ours, "time", str(regions), str(threads), runs=runs)
            return pair / reads

        base = cost(1, 1, runs=5)
        for regions, threads, runs in (10000, 1, 5), (1, 256, 1), (10000, 256, 1):
            self.report(f"pair with {regions} regions and {threads} threads",
                        cost(regions, threads, runs), "one of each", base, "x bare", at_most=1.1)

    def test_pair_by_user_reads(self):
        with Guest("arm64-6.1", module=False) as guest:
            library = guest.userland.build / "lib"
            guest.put(library / "libpmutab.so.1", "/lib/libpmutab.so.1")
            programs = {
                "static": guest.compile(SOURCE, libpmutab=True),
                "shared": guest.compile(SOURCE, "-I", HEADERS, "-L", library, "-lpmutab",
                                        "-Wl,--allow-shlib-undefined", path="/data/shared")}
            guest.run("echo 1 > /proc/sys/kernel/perf_user_access")
            for linking, program in programs.items():
                done = guest.run(f"PMUTAB_EVENTS=cycles,instructions {program} instructions "
                                 + " ".join("x" * length for length in NAME_LENGTHS))
                read, literal, *buffered = map(float, done.stdout.split())
                work = f"pair in user space, {linking} library"
                self.report(work, literal, "two bare reads", 2 * read, "instructions")
                self.report(f"{work}, a literal", literal, "the budget", 330, "instructions",
                            at_most=1)
                for length, cost in zip(NAME_LENGTHS, buffered, strict=True):
                    self.report(f"{work}, {length} bytes in a buffer", cost, "the budget", 330,
                                "instructions", at_most=1)


if __name__ == "__main__":
    main()
