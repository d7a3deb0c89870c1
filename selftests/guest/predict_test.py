# SPDX-License-Identifier: GPL-2.0-only
"""predict --measure and compare on arm64, where QEMU takes exactly a cycle an instruction."""

from support import FIXTURES, main
from vm import GuestCase

PREDICT = "pmutab predict --format json --mcpu neoverse-n1 --measure"
RUNNABLE = {
    "multiply": ["mul x0, x0, x0"] * 4,
    "stream": ["1: ldr q0, [x1, x2]", "str q0, [x3], #16", "add x2, x2, 16", "cmp x2, x4",
               "b.ne 1b"],
    "chase": ["ldr x30, [x30]"],
    "branches": ["cbz x0, 1f", "tbnz x1, 3, 1f", "b 1f", "1: cbnz x0, 1b"],
    "globals": ["adrp x0, total", "ldr x1, [x0, :lo12:total]", "str x1, [x0, :lo12:total]"],
    "stack": ["stp x29, x30, [sp, -16]!", "mov x19, 0", "mov x16, 0"],
}
BROKEN = {
    "null": (["mov x0, 0", "ldr x0, [x0]"], "SIGSEGV"),
    "privileged": (["mrs x0, sctlr_el1"], "SIGILL"),
    # ppoll() with nothing to wait for and no time limit
    "sleeps": ([f"mov x{n}, 0" for n in range(4)] + ["mov x8, 73", "svc 0"], "hangs"),
    "returns": (["ret"], "leaves the region"),
}
SPIN = """
int main(int argc, char **argv)
{
    long turns = (argv[1][0] - '0') * 10000000L;

    asm volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns));
    return 0;
}
"""


def source(bodies):
    return "".join("\n".join([f"// LLVM-MCA-BEGIN {name}", *body, "// LLVM-MCA-END\n"])
                   for name, body in bodies.items())


class Arm64(GuestCase):
    # QEMU has one count of instructions, into which a second CPU's work would leak.
    OPTIONS = {"programs": ["predict", "compare"], "packages": ["llvm-14"], "module": False,
               "cpus": 1}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        broken = {name: body for name, (body, _) in BROKEN.items()}
        cls.measured = cls.guest.run(PREDICT, input=source(broken | RUNNABLE))

    def test_cycles_are_counted(self):
        for name, body in RUNNABLE.items():
            row = self.measured.row("region", name=name)
            self.assertEqual(row["state"], "exact", row)
            self.assertAlmostEqual(row["measured_cycles_per_iteration"], len(body), delta=0.01)
        self.assertNotIn("not this machine's CPU", self.measured.stderr)

    def test_broken_regions_are_reported(self):
        for name, (_, reason) in BROKEN.items():
            row = self.measured.row("region", name=name)
            self.assertIsNone(row["measured_cycles_per_iteration"])
            self.assertIn(reason, row["reason"])

    def test_without_the_right_to_count_it_calibrates(self):
        self.guest.run("echo 3 >/proc/sys/kernel/perf_event_paranoid")
        row = self.guest.run(PREDICT, input="mul x0, x0, x0\n" * 4, user=True).row("region")
        self.assertEqual(row["state"], "scaled")
        self.assertAlmostEqual(row["measured_cycles_per_iteration"], 4, delta=0.05)

    def test_a_compiled_loop(self):
        library = self.guest.compile(FIXTURES / "predict/loops.c", "-shared", "-fPIC")
        row = self.guest.run(f"{PREDICT} --binary {library} --symbol lookup").row("region")
        self.assertAlmostEqual(row["measured_cycles_per_iteration"],
                               row["instructions"] / row["iterations"], delta=0.01)

    def test_compare_finds_twice_the_instructions(self):
        spin = self.guest.compile(SPIN, "-static")
        result = self.guest.run("pmutab compare --format json -N -r 4 -e instructions:u,cycles:u "
                                f"--fail-above instructions=90 '{spin} 1' '{spin} 2'", status=1)
        row = result.row("comparison", name="instructions:u")
        self.assertEqual(row["verdict"], "higher")
        self.assertAlmostEqual(row["ratio"], 2, delta=0.01)
        [ipc] = [row for row in result.rows() if row["name"].startswith("insn_per_cycle")]
        self.assertAlmostEqual(ipc["ratio"], 1, delta=0.01)


if __name__ == "__main__":
    main()
