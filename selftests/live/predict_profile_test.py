# SPDX-License-Identifier: GPL-2.0-only
"""predict on the loops of a profile, on stripped files, and the spread of what it measures."""

import platform
import unittest

from support import compile_c, main, pmutab, require, run
from support.profile import Profile

TWO_LOOPS = r"""
asm(".text; .globl work; .type work, @function; work:"
    "first: imul %rax, %rax; after_multiply: dec %rdi; jnz first;"
    "second: div %rcx; after_divide: dec %rsi; jnz second; ret; .size work, . - work");
int main(void) { return 0; }
"""


def predict(*arguments, **options):
    return pmutab("predict", "--mcpu", "znver2", "--format", "json", *arguments,
                  env={"LLVM_MCA": require("llvm-mca")}, **options)


@unittest.skipUnless(platform.machine() == "x86_64", "the loops are x86-64's")
class Loops(unittest.TestCase):
    def recording(self, program):
        recording = Profile(program)
        for count, label in (20, "after_multiply"), (70, "after_divide"), (10, "main"):
            recording.add(count, recording.address(label))
        return recording.save()

    def test_the_hottest_comes_first(self):
        program = compile_c(TWO_LOOPS)
        for choice in (), ("--binary", program), ("--binary", program, "--symbol", "work"):
            hot, warm = predict("--profile", self.recording(program), *choice).rows("region")
            self.assertEqual((hot["share"], hot["hottest"], hot["function"]),
                             (70, "divq %rcx", "work"))
            self.assertEqual((warm["share"], warm["hottest"]), (20, "imulq %rax, %rax"))
            self.assertTrue(hot["low"] < 70 < hot["high"])
            self.assertGreater(hot["cycles_per_iteration"], warm["cycles_per_iteration"])

    def test_another_program_has_no_hot_loop(self):
        done = predict("--profile", self.recording(compile_c(TWO_LOOPS)), "--binary",
                       compile_c("profile/shares.c"), status=1)
        self.assertIn("no hot loop in", done.stderr)

    def test_a_missing_program_is_named(self):
        done = predict("--profile", self.recording(compile_c(TWO_LOOPS)), "--binary", "/no/such",
                       status=1)
        self.assertIn("/no/such: No such file", done.stderr)

    def test_a_stripped_file_takes_its_debug_files_symbols(self):
        program = compile_c(TWO_LOOPS)
        debug = program.parent / "elsewhere" / "program.debug"
        debug.parent.mkdir()
        run("objcopy", "--only-keep-debug", program, debug)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
        words = "--binary", program, "--symbol", "work"
        self.assertIn("stripped", predict(*words, status=1).stderr)
        self.assertEqual(len(predict(*words, "--debug-dir", debug.parent).rows("region")), 2)

    def test_a_measurement_lies_within_its_spread(self):
        row = predict("--measure", input="imul %rax, %rax\n").row("region")
        self.assertLessEqual(row["measured_low"], row["measured_cycles_per_iteration"])
        self.assertLessEqual(row["measured_cycles_per_iteration"], row["measured_high"])
        self.assertLess(row["measured_low"], row["measured_high"] + (row["state"] == "exact"))
        predict("--measure", input="ud2\n").row("region", measured_low=None, measured_high=None)


if __name__ == "__main__":
    main()
