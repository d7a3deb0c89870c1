# SPDX-License-Identifier: GPL-2.0-only
"""The allocation sites that c2c record's shim logs, and the programs that must survive it."""

import glob
import os
import platform
import unittest
from pathlib import Path

from support import compile_c, main, pmutab, require, scratch

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
# SETUP leaves a pair of counters in p. No verdict is looked at, as the machine may be busy.
PROGRAM = r"""
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static pthread_barrier_t in_step;
static void *count(void *counter)
{
    for (int round = 0; round < 20; round++, pthread_barrier_wait(&in_step))
        for (int i = 0; i < 250000; i++)
            __sync_fetch_and_add((long *)counter, 1);
    return 0;
}
static void *xmalloc(size_t size) { return malloc(size); }
int main(void)
{
    pthread_t threads[2];
    long *p;
    SETUP
    pthread_barrier_init(&in_step, 0, 2);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], 0, count, p + i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], 0);
    AFTER
}
"""
SETUP_LINE = 20


def record(*arguments, **options):
    path = scratch() / "perf.data"
    return path, pmutab("c2c", "record", "--timer", "-o", path, *arguments, **options)


def site(setup, *options, after="", cc="gcc", flags=(), env=None):
    source = PROGRAM.replace("SETUP", setup).replace("AFTER", after)
    program = compile_c(source, "-O0", "-w", *flags, cc=require(cc))
    path, _ = record(*options, program, env=env)
    rows = pmutab("c2c", "report", "-i", path, "--format", "json", "--show-all").rows("line")
    return max(rows, key=lambda row: row["samples"])["allocation"]


def line(n=0):
    return f"program.c:{SETUP_LINE + n}"


@unittest.skipUnless(platform.machine() in ("x86_64", "aarch64"), "no timer decoding here")
@unittest.skipUnless(os.geteuid() == 0 or PARANOID <= 2, "perf events are not allowed")
class Sites(unittest.TestCase):
    def test_each_allocator(self):
        for setup in ("p = calloc(2, 8);", "p = memalign(64, 64);",
                      "posix_memalign((void **)&p, 64, 16);", "p = (long *)malloc(1 << 20) + 512;"):
            with self.subTest(setup):
                self.assertEqual(site(setup), line())
        self.assertEqual(site("p = malloc(8);\np = realloc(p, 16);"), line(1))

    def test_memory_that_is_used_again(self):
        self.assertEqual(site("free(malloc(16));\np = malloc(16);", after="free(p); malloc(16);"),
                         line(1))

    def test_past_its_allowance_a_site_is_not_mistaken_for_another(self):
        busy = "free(malloc(16));\nfor (int i = 0; i < 500000; i++) free(xmalloc(16));\n"
        self.assertIn(site(busy + "p = xmalloc(16);"), (None, "program.c:15"))
        self.assertEqual(site(busy + "p = malloc(16);"), line(2))

    def test_a_child_frees_only_its_own_copy(self):
        self.assertEqual(site("p = malloc(16); if (!fork()) { free(p); _exit(0); } wait(0);"),
                         line())

    def test_jemalloc(self):
        found = glob.glob("/usr/lib/*/libjemalloc.so.2")
        if not found:
            self.skipTest("jemalloc is not installed")
        # Unlike the C library's, its 16 bytes are no more than that.
        setup = "p = (long *)malloc(16); if (malloc_usable_size(p) != 16) abort();"
        self.assertEqual(site(setup, env={"LD_PRELOAD": found[0]}), line())
        self.assertEqual(site("p = new long[2]; if (malloc_usable_size(p) != 16) abort();",
                              after="delete[] p;", cc="g++", flags=found), line())

    def test_it_can_be_turned_off(self):
        self.assertIsNone(site("p = malloc(16);", "--no-allocations"))
        self.assertEqual(record("--no-allocations", "sh", "-c", "echo $LD_PRELOAD")[1].stdout, "\n")

    def test_the_heaps_layout_is_the_same_with_it(self):
        program = compile_c("#include <stdio.h>\n#include <stdlib.h>\n"
                            'int main(void) { printf("%lx", (long)malloc(8) & 0xfff); }\n')
        self.assertEqual(record(program)[1].stdout, record("--no-allocations", program)[1].stdout)

    def test_programs_that_it_might_upset(self):
        source = ('#include <new>\nextern "C" int go() {\ndelete new int;\n'
                  "try { return !new char[1UL << 62]; }\n"
                  "catch (std::bad_alloc &) { return 7; }\n}\n")
        host = compile_c("#include <dlfcn.h>\nint main(int argc, char **argv) {\n"
                         'return ((int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "go"))(); }\n')
        for flags in [], ["-static-libstdc++"]:
            plugin = compile_c(source, "-O0", "-shared", "-fPIC", *flags, cc=require("g++"))
            record("timeout", "60", host, plugin, status=7)
        plain = "#include <stdlib.h>\nint main(void) { free(malloc(1)); return 7; }\n"
        for flag in "-static", "-fsanitize=address":
            record(compile_c(plain, "-O0", flag), status=7, env={"ASAN_OPTIONS": "detect_leaks=0"})


if __name__ == "__main__":
    main()
