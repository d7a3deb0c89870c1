# SPDX-License-Identifier: GPL-2.0-only
"""c2c's verdicts and names on part of the corpus. bench/c2c_corpus_bench.py runs all of it."""

import os
import platform
import unittest
from pathlib import Path

from support import compile_c, corpus, main

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
# A program, whether it is optimised, and words that its fix must have.
BROKEN = [
    ("heap_members.c", False, "move stats.misses away from stats.hits: declare it alignas("),
    ("two_allocations.c", True, "separate allocations share the line"),
    ("worker_array.c", False, "give each worker its own line"),
    ("lock_and_readers.c", False, "move buffer.setting away from buffer.lock"),
    ("pointer_readers.c", True, "move server.limit away from server.requests"),
    ("hash_buckets.c", True, "give each bucket its own line"),
    ("queue.cc", True, "move Queue.tail away from Queue.head"),
    ("atomic_vector.cc", False, "give each element of counts its own line"),
    ("base_classes.cc", False, "move File.writes away from File.reads"),
    ("two_mutexes.cc", True, "move Pipeline.output away from Pipeline.input"),
    ("arc_members.rs", False, "move Counters.consumed away from Counters.produced"),
    ("scoped_workers.rs", True, "give each Worker its own line: put #[repr(align("),
    ("struct_fields.go", True, "move main.stats.misses away from main.stats.hits: put a field"),
    ("yielding_fields.go", False, "move main.gauges.down away from main.gauges.up"),
]
FIXED = "lock_and_readers.c", "pointer_readers.c", "hash_buckets.c", "struct_fields.go"
SOUND = ("padded_mutexes.c", "guarded_value.c", "shared_counter.c", "thread_pool.c",
         "private_goroutines.go", "polled_counter.go")


def kind(rows, wanted):
    return [row for row in rows if row["kind"] == wanted]


@unittest.skipUnless(platform.machine() == "x86_64", "the corpus has been run only on x86-64")
@unittest.skipUnless(os.geteuid() == 0 or PARANOID <= 2, "perf events are not allowed")
class Corpus(unittest.TestCase):
    def check_broken(self, name, optimised, fix):
        program = corpus.Program(corpus.CORPUS / name)
        rows = corpus.report(corpus.record_enough(program.build(optimised)))
        line = kind(rows, "line")[0]
        self.assertEqual(line["sharing"], "false")
        self.assertIn(fix, line["fix"])
        self.assertTrue(corpus.has_members(program, rows), kind(rows, "access"))
        self.assertIn(program.allocation or "", line["allocation"] or "")
        busiest = max(kind(rows, "access"), key=lambda row: row["samples"])
        self.assertRegex(busiest["source"], f"^{name}:")

    def check_sound(self, name, fixed):
        program = corpus.Program(corpus.CORPUS / name)
        rows = corpus.report(corpus.record_enough(program.build(True, fixed)))
        self.assertEqual(corpus.alarms(rows), [])
        if not fixed:
            self.assertIn(rows[0]["sharing"], program.verdicts)

    def test_threads_that_take_turns_do_not_share(self):
        program = corpus.Program(corpus.CORPUS / "in_turn.c").build(True)
        rows = corpus.report(corpus.record(program, ms=500))
        self.assertLessEqual({row["sharing"] for row in kind(rows, "line")}, {"unknown"})

    def test_code_with_no_file_gives_no_verdict(self):
        program = compile_c(r"""
            #include <string.h>
            #include <sys/mman.h>
            int main(void)
            {
                static long counter;
                char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

                memcpy(code, "\xf0\x48\xff\x07\xeb\xfa", 6); /* lock incq (%rdi), for ever */
                ((void (*)(long *))code)(&counter);
            }""")
        [summary] = corpus.report(corpus.record(program, ms=1000))
        self.assertEqual((summary["sharing"], summary["state"]), ("unknown", "undefined"))
        self.assertIn("code with no file", summary["reason"])


def add_test(prefix, name, check, *arguments):
    setattr(Corpus, f"test_{prefix}{name.replace('.', '_')}",
            lambda self: check(self, name, *arguments))


for name, *rest in BROKEN:
    add_test("", name, Corpus.check_broken, *rest)
for name in FIXED:
    add_test("fixed_", name, Corpus.check_sound, True)
for name in SOUND:
    add_test("", name, Corpus.check_sound, False)

if __name__ == "__main__":
    main()
