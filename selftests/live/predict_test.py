# SPDX-License-Identifier: GPL-2.0-only
"""pmutab predict on compilers' output and binaries, with every LLVM, and measuring."""

import glob
import os
import platform
import re
import unittest
from pathlib import Path

from support import FIXTURES, diagnostic, has_core_pmu, main, pmutab, require, run, scratch

LOOPS = FIXTURES / "predict/loops.c"
TARGETS = [("x86_64-linux-gnu", "znver2", "imul"), ("aarch64-linux-gnu", "neoverse-n1", "mul")]


def setUpModule():
    require("llvm-mca")


def predict(*arguments, **options):
    return pmutab("predict", "--format", "json", *arguments, **options)


def regions(**bodies):
    return "".join(f"# LLVM-MCA-BEGIN {name}\n{body}\n# LLVM-MCA-END\n"
                   for name, body in bodies.items())


def build(target, *flags, source=LOOPS):
    path = scratch() / "built"
    run(require(f"{target}-gcc"), "-O2", "-fno-tree-vectorize", *flags, "-o", path, source)
    return path


def listings(result):
    """The instructions of each region."""
    return [[row["instruction"] for row in result.rows("timeline")
             if (row["region"], row["iteration"]) == (region["region"], 0)]
            for region in result.rows("region")]


class Versions(unittest.TestCase):
    def test_every_installed_llvm_agrees(self):
        programs = sorted(glob.glob("/usr/bin/llvm-mca-[0-9][0-9]"))
        diagnostic(f"trying {programs}")
        for program in programs or [require("llvm-mca")]:
            with self.subTest(program):
                env = {"LLVM_MCA": program}
                result = predict("--mcpu", "bdver2", "--may-alias", "--timeline",
                                 FIXTURES / "predict/stores.s", env=env)
                self.assertEqual([row["cycles"] for row in result.rows("region")],
                                 [403, 403, 403, 403, 803, 602, 7170])
                self.assertEqual(result.row("stall", region=6, name="SCHEDQ")["cycles"], 5777)
                self.assertEqual(result.row("queue", region=0, name="PdStore")["size"], 24)
                self.assertEqual(listings(result)[0][3], "movb %r11b, (%r15)")
                failed = predict("--mcpu", "bdver2", input="nop\nbogus\n", env=env, status=1)
                self.assertIn("standard input:2:", failed.stderr)
                in_order = predict("--mcpu", "cortex-a55", input="mul x0, x0, x0\n", env=env)
                self.assertEqual(in_order.stderr, "")


class CompilerOutput(unittest.TestCase):
    def check(self, assembly, cpu, multiply):
        result = predict("--mcpu", cpu, "--timeline", input=assembly.read_text())
        self.assertEqual(result.row("region")["name"], "square")
        self.assertRegex("\n".join(listings(result)[0]), f"(?m)^{multiply}")

    def test_gcc_with_debug_information(self):
        for target, cpu, multiply in TARGETS:
            with self.subTest(target):
                self.check(build(target, "-S", "-g3", "-fverbose-asm"), cpu, multiply)

    def test_gcc_with_intel_syntax(self):
        self.check(build(TARGETS[0][0], "-S", "-masm=intel", "-fno-pie"), *TARGETS[0][1:])

    def test_clang(self):
        for target, cpu, multiply in TARGETS:
            path = scratch() / "loops.s"
            run(require("clang"), f"--target={target}", "-O2", "-g", "-fno-unroll-loops", "-S",
                "-o", path, LOOPS)
            self.check(path, cpu, multiply)


class Binary(unittest.TestCase):
    def loops(self, path, symbol, cpu="znver2", **options):
        return predict("--mcpu", cpu, "--timeline", "--binary", path, "--symbol", symbol, **options)

    def test_only_innermost_loops(self):
        for target, cpu, multiply in TARGETS:
            for flags in (["-c"], ["-shared", "-fPIC", "-s"]):
                with self.subTest(target=target, flags=flags):
                    result = self.loops(build(target, *flags), "nested", cpu)
                    products, shifts = (" ".join(loop) for loop in listings(result))
                    self.assertIn(multiply, products)
                    self.assertNotIn(multiply, shifts)
                    self.assertRegex(shifts, "sar|asr")
                    self.assertRegex(result.row("region", region=1)["name"], r"^nested\+0x")

    def assemble(self, body):
        path = scratch() / "f.s"
        path.write_text(f".type f, @function\nf: {body}\n.size f, .-f\n")
        return build(TARGETS[0][0], "-c", source=path)

    def test_a_loop_is_what_leads_back_to_its_head(self):
        # An exit lies inside the loop's addresses, and an arm outside them.
        path = self.assemble("1: dec %rdi; jns 2f; xor %eax, %eax; ret; 2: js 4f; 3: inc %rsi;"
                             "jne 1b; ret; 4: neg %rdx; jmp 3b")
        [loop] = listings(self.loops(path, "f"))
        self.assertEqual([text.split()[0] for text in loop],
                         ["decq", "jns", "js", "incq", "jne", "negq", "jmp"])

    def test_a_backward_jump_need_not_be_a_loop(self):
        path = self.assemble("js 2f; 1: ret; 2: neg %rax; jmp 1b")
        self.assertIn("'f' has no loop", self.loops(path, "f", status=1).stderr)

    def test_an_objects_addresses_are_filled_in(self):
        path = self.assemble("1: incq x(%rip); incq y(%rip); decq x(%rip); incq a+8(%rax);"
                             "incq a(%rax); jns 2f; jmp away; 2: jne 1b; ret; .lcomm x, 8")
        [loop] = listings(self.loops(path, "f"))
        x, y, x_again, second, first = (re.split("[ (]", text)[1] for text in loop[:5])
        self.assertEqual(x, x_again)
        self.assertNotEqual(x, y)
        self.assertEqual(int(second) - int(first), 8)
        self.assertEqual([text.split()[0] for text in loop[5:]], ["jns", "jne"])

    def test_refusals(self):
        path = build(TARGETS[0][0], "-c")
        for file, symbol, message in [
                (path, "straight", "has no loop"), (path, "sax", "did you mean 'saxpy'"),
                (path, "table", "no function 'table'"), (LOOPS, "saxpy", "not an ELF"),
                (self.assemble("nop; .byte 0x06"), "f", "cannot decode the instruction at f+0x1")]:
            self.assertIn(message, self.loops(file, symbol, status=1).stderr)

    def test_foreign_code_needs_a_cpu(self):
        target = TARGETS[platform.machine() == "x86_64"][0]
        result = predict("--binary", build(target, "-c"), "--symbol", "saxpy", status=1)
        self.assertIn("name its CPU with --mcpu", result.stderr)


@unittest.skipUnless(platform.machine() == "x86_64", "the regions are x86-64 code")
class Measure(unittest.TestCase):
    RUNNABLE = {
        "stream": "1: movups (%rsi,%rax,4), %xmm0; movaps %xmm0, (%rdi); add $16, %rdi; inc %rax;"
                  "cmp %rax, %rdx; jne 1b",
        "either_order": "mov (%rax,%rdi), %ecx; mov (%rdi), %edx",
        "chase": "mov (%rax), %rax",
        "gather": "movslq (%rsi), %rax; add (%rdi,%rax,8), %rdx",
        "stride": "add (%rsi), %rdx; add %rcx, %rsi",
        "globals": "movaps constant(%rip), %xmm0; movl $5, counter(%rip); incq 8(%rip)",
        "table": "movzbl %al, %edx; xor table(,%rdx,4), %eax; cmpl $5, 4210752(,%rdx,8)",
        "array": "movaps table(%rax), %xmm0; add $16, %rax; movaps %xmm0, 4210752(%rax)",
        "stack": "push %rbx; push %rbp",
        "divide": "div %rcx",
        "every_register": "mov (%rsp), %r15; mov %r15, %rsp; xor %ebx, %ebx; xor %ebp, %ebp; std",
    }
    BROKEN = {
        "null": ("movq 0, %rax", "not_counted", "SIGSEGV"),
        "illegal": ("ud2", "not_counted", "SIGILL"),
        "sleeps": ("mov $34, %eax; syscall", "not_counted", "hangs: stopped after 2 s"),
        "spins": ("1: jmp 1b", "not_counted", "hangs"),
        "exits": ("mov $231, %eax; xor %edi, %edi; syscall", "not_counted", "exited"),
        "calls": ("call f", "unsupported", "leaves the region"),
    }

    @classmethod
    def setUpClass(cls):
        broken = {name: case[0] for name, case in cls.BROKEN.items()}
        # The small cores of a hybrid CPU multiply more slowly.
        big = Path("/sys/bus/event_source/devices/cpu_core/cpus")
        if big.exists():
            ranges = re.findall(r"(\d+)-?(\d*)", big.read_text())
            cpus = {cpu for low, high in ranges for cpu in range(int(low), int(high or low) + 1)}
            os.sched_setaffinity(0, cpus & os.sched_getaffinity(0) or os.sched_getaffinity(0))
        cls.result = predict("--measure", "--mcpu", "haswell", input=regions(
            **broken, **cls.RUNNABLE, multiply="imul %rax, %rax\n" * 4))

    def test_a_multiply_takes_three_cycles(self):
        cpu = predict(input="nop\n").row("region")["cpu"]
        if re.search("^b[dt]ver|mont|forest|grandridge|^kn[lm]$", cpu):
            self.skipTest(f"a 64-bit multiply takes longer on {cpu}")
        row = self.result.row("region", name="multiply")
        diagnostic(f"{row['measured_cycles_per_iteration'] / 4:.3f} cycles, {row['state']}")
        self.assertAlmostEqual(row["measured_cycles_per_iteration"] / 4, 3, delta=0.45)

    def test_without_a_counter_the_value_is_scaled(self):
        if has_core_pmu():
            self.skipTest("this machine has a cycle counter")
        row = self.result.row("region", name="multiply")
        self.assertEqual(row["state"], "scaled")
        self.assertIn("additions", row["reason"])

    def test_address_registers_find_memory(self):
        for name in self.RUNNABLE:
            row = self.result.row("region", name=name)
            self.assertIsNotNone(row["measured_cycles_per_iteration"], row)

    def test_broken_regions_are_reported(self):
        for name, (_, state, reason) in self.BROKEN.items():
            row = self.result.row("region", name=name)
            self.assertEqual((row["state"], row["measured_cycles_per_iteration"]), (state, None))
            self.assertIn(reason, row["reason"])

    def test_compiled_loops(self):
        path = build(TARGETS[0][0], "-shared", "-fPIC")
        for symbol in ("saxpy", "nested", "lookup"):
            for row in predict("--measure", "--binary", path, "--symbol", symbol).rows("region"):
                self.assertIsNotNone(row["measured_cycles_per_iteration"], row)

    def test_foreign_code_is_not_run(self):
        result = predict("--measure", "--mcpu", "neoverse-n1", input="mul x0, x0, x0\n")
        self.assertEqual(result.row("region")["state"], "unsupported")
        self.assertIn("not this machine's CPU", result.stderr)

    def test_nothing_runs_unless_asked(self):
        folder = scratch()
        make_folder = "movq $0x78, (%rsp); mov %rsp, %rdi; mov $83, %eax; syscall\n"
        predict("--mcpu", "haswell", input=make_folder, cwd=folder)
        self.assertFalse((folder / "x").exists())
        predict("--mcpu", "haswell", "--measure", input=make_folder, cwd=folder)
        self.assertTrue((folder / "x").exists())


if __name__ == "__main__":
    main()
