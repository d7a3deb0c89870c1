# SPDX-License-Identifier: GPL-2.0-only
"""profile -i on recordings whose samples are known one by one."""

import csv
import functools
import io
import random
import unittest

from support import compile_c, main, pmutab, run, scratch, shared_data
from support.profile import BASE, PID, Profile

ASSEMBLY = r"""
int before(int x) { return x * 3 + 1; }
asm(".text\n bare: nop; nop; nop\n"
    ".type sized, %function; .type asized, %function\n"
    "sized: asized: nop\n inner: nop; nop\n .size sized, . - sized; .size asized, . - sized");
int main(void) { return 0; }
"""


@functools.cache
def shares():
    return compile_c("profile/shares.c")


def named(*names):
    """A program whose functions have these symbols."""
    return compile_c("".join(f'int f{n}(int x) asm("\\"{name}\\"");\n'
                             f"int f{n}(int x) {{ return x * {n + 3} + 1; }}\n"
                             for n, name in enumerate(names)) + "int main(void) { return 0; }\n")


class Shares(unittest.TestCase):
    def test_the_interval_is_wilsons(self):
        for order in "<>":
            done = Profile(shares(), order=order).add(81, "heavy").add(182, "light").json()
            row = done.row("function", function="heavy")
            # Newcombe's worked example of 81 in 263.
            self.assertEqual((round(row["low"], 2), round(row["high"], 2)), (25.53, 36.62))
            self.assertEqual((row["samples"], row["name"], row["state"], row["object"]),
                             (81, "cycles", "scaled", str(shares())))
            self.assertEqual(done.rows("function")[0]["function"], "light")

    def test_samples_weigh_by_their_period(self):
        row = Profile(shares()).add(10, "heavy", period=9000).add(90, "light", period=100) \
            .json().row("function", function="heavy")
        self.assertAlmostEqual(row["share"], 100 * 90 / 99, places=5)
        # Ten heavy samples are worth little, and 100 equal ones would give 84.
        self.assertLess(row["low"], 65)

    def test_the_interval_covers_the_truth(self):
        chance, covered = random.Random(1), 0
        for _ in range(4):
            recording = Profile(shares(), *[f"r{n}" for n in range(50)])
            for event in range(50):
                for _ in range(100):
                    recording.add(1, "heavy" if chance.random() < 0.3 else "light", event=event,
                                  period=chance.choice((100, 1000, 3000)))
            covered += sum(row["low"] <= 30 <= row["high"] for row in
                           recording.json().rows("function") if row["function"] == "heavy")
        self.assertTrue(180 <= covered <= 198, covered)

    def test_lost_samples_widen_the_interval(self):
        recording = Profile(shares()).add(400, "heavy").add(400, "light")
        recording.other(2, recording.pack("QQ", 1, 200))
        done = recording.json()
        row = done.row("function", function="heavy")
        self.assertEqual((done.row("summary")["lost"], row["state"]), (200, "suspect"))
        self.assertTrue(row["low"] < 40 and row["high"] > 60, row)
        self.assertIn("lost 20% of the samples", recording.report().stdout)

    def test_throttling_and_skid_are_told(self):
        recording = Profile(shares()).add(100, "heavy")
        for _ in range(5):
            recording.other(5, recording.pack("QQQ", 0, 1, 1))
        recording.json().row("summary", throttled=5, skid=True, state="suspect")
        self.assertRegex(recording.report().stdout, "(?s)throttled sampling 5 times.*skid")

    def test_unknown_code_is_told(self):
        recording = Profile(shares()).add(50, "heavy").add(20, 0x1000)
        recording.mmap(PID, 0x100000, 4096, "/no/such/library.so", code=True)
        done = recording.add(30, 0x100010).json()
        self.assertEqual(done.row("summary")["unknown"], 50)
        done.row("function", function="[unknown]", object="/no/such/library.so", share=30)
        done.row("note", reason="/no/such/library.so was not found.")

    def test_an_address_means_what_was_mapped_at_the_time(self):
        recording = Profile(shares()).add(3, "heavy")
        recording.mmap(PID, BASE, 1 << 20, "/other.so", code=True)
        done = recording.add(1, "heavy").json()
        done.row("function", function="heavy", share=75)
        done.row("function", object="/other.so", share=25)


class Stacks(unittest.TestCase):
    def recording(self):
        return (Profile(shares()).add(6, "heavy", "descend", "descend", "step", "main")
                .add(2, "heavy", "step", "main").add(2, "light", "step", "main", 0x1234))

    def test_totals_count_recursion_once(self):
        done = self.recording().json()
        self.assertEqual({row["function"]: row["total"] for row in done.rows("function")},
                         {"heavy": 80, "light": 20, "descend": 60, "step": 100, "main": 100})
        self.assertEqual([(row["function"], row["caller"], row["share"])
                          for row in done.rows("caller")],
                         [("heavy", "descend", 60), ("heavy", "step", 20), ("light", "step", 20)])

    def test_each_calling_line_has_only_its_own_samples(self):
        program = compile_c('int work(int x) { return x + 1; }\nint main(void) {\n'
                            'asm("one: nop; nop");\nasm("two: nop; nop");\n}\n')
        done = Profile(program).add(3, "work", "one").add(1, "work", "two").json()
        self.assertEqual([(row["caller"], row["source"], row["share"])
                          for row in done.rows("caller")],
                         [("main", "program.c:3", 75), ("main", "program.c:4", 25)])

    def test_folded(self):
        self.assertEqual(self.recording().report("--folded", "--no-source").stdout.splitlines(),
                         ["demo;main;step;descend;descend;heavy 6", "demo;main;step;heavy 2",
                          "demo;main;step;light 2"])


class Ratios(unittest.TestCase):
    def recording(self):
        return (Profile(shares(), "cycles", "instructions").add(300, "heavy").add(100, "light")
                .add(4, "step").add(150, "heavy", event=1).add(100, "light", event=1, period=3000))

    def test_each_function_has_stats_ratios(self):
        done = self.recording().json()
        done.row("metric", name="insn_per_cycle", function="heavy", value=0.5, state="scaled")
        done.row("metric", name="insn_per_cycle", function="light", value=3)
        self.assertIn("only", done.row("metric", function="step", state="suspect")["reason"])

    def test_a_formula_of_the_users(self):
        done = self.recording().json("--metric", "cpi=cycles/instructions")
        done.row("metric", name="cpi", function="heavy", value=2)
        done.row("metric", name="cpi", function="step", value=None, state="undefined")


class Names(unittest.TestCase):
    def test_cxx_and_rust(self):
        names = {"_ZN2ns5solveEPKdm": "ns::solve(double const*, unsigned long)",
                 "_ZN4demo5parse17h0123456789abcdefE": "demo::parse",
                 "_RNvCs1234_7mycrate3foo": "mycrate::foo"}
        recording = Profile(named(*names))
        for name in names:
            recording.add(1, name)
        self.assertCountEqual([row["function"] for row in recording.json().rows("function")],
                              names.values())

    def test_stripped_code_takes_no_other_functions_name(self):
        stripped = compile_c("profile/shares.c")
        recording = Profile(shares()).add(2, "heavy")
        run("strip", stripped)
        recording.mmap(PID, BASE, 1 << 20, str(stripped), code=True)
        done = recording.add(1, "light").json()
        self.assertEqual([row["function"] for row in done.rows("function")],
                         ["heavy", f"[unknown at {recording.address('light') - BASE:#x}]"])

    def test_assembly_without_a_size_is_not_the_function_before_it(self):
        program = compile_c(ASSEMBLY, "-fno-toplevel-reorder")
        recording = Profile(program).add(1, "before").add(2, "bare").add(3, "inner")
        self.assertEqual([row["function"] for row in recording.json().rows("function")],
                         ["sized", "bare", "before"])
        run("strip", program)
        self.assertEqual([row["function"] for row in recording.json().rows("function")],
                         ["[unknown]", f"[unknown at {recording.address('before') - BASE:#x}]"])

    def test_the_plainest_alias_is_taken(self):
        Profile(compile_c(ASSEMBLY)).add(1, "asized").json().row("function", function="sized")

    def test_names_stay_text(self):
        name = "=a;b,c\x1b[2J"
        recording = Profile(named(name)).add(1, name)
        self.assertNotIn("\x1b", recording.report().stdout)
        self.assertEqual(recording.report("--folded").stdout, "demo;=a:b,c\\x1b[2J 1\n")
        table = csv.DictReader(io.StringIO(recording.report("--format", "csv").stdout))
        self.assertIn("'" + name, [row["function"] for row in table])

    def test_a_debug_file_without_a_build_id(self):
        program = compile_c("profile/shares.c", "-Wl,--build-id=none")
        recording = Profile(program).add(1, "heavy")
        debug = program.with_suffix(".debug")
        run("objcopy", "--only-keep-debug", program, debug)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
        self.assertIn("shares.c:", recording.json().row("line", function="heavy")["source"])
        debug.write_bytes(debug.read_bytes() + b"\0")
        self.assertIn("[unknown at ", recording.json().row("function")["function"])


class Refusals(unittest.TestCase):
    def test_usage(self):
        path = Profile(shares()).add(1, "heavy").save()
        for words, status, complaint in (
                ((), 125, "name a command"),
                (("-i", path, "true"), 2, "takes no command"),
                (("-i", path, "--folded", "--format", "csv"), 2, "--folded"),
                (("-i", path, "-o", path), 2, "also an input"),
                (("-i", path, "--html", path), 2, "also an input"),
                (("-F", "9", "-c", "9", "true"), 125, "-F and -c"),
                (("--call-graph", "lbr", "true"), 125, "fp, dwarf"),
                (("-e", "no-such-event", "true"), 125, "no-such-event"),
                (("--html", "/no/such/page.html", "true"), 125, "cannot write"),
                (("-i", __file__), 1, "not a perf.data file"),
                (("-i", Profile(shares()).save()), 1, "no samples")):
            self.assertIn(complaint, pmutab("profile", *words, status=status).stderr)

    def test_a_truncated_recording_is_suspect_and_fails(self):
        path = scratch() / "cut.data"
        path.write_bytes(Profile(shares()).add(1000, "heavy").as_file()[:-9000])
        done = pmutab("profile", "-i", path, "--format", "json", status=1)
        done.row("function", function="heavy", state="suspect")

    def test_public_recordings_have_their_listed_samples(self):
        folder = shared_data("perfdata")
        for name in ("lpd-sleep.compressed.data", "quipper-group_desc-4.14.data",
                     "quipper-i686-3.4.data", "quipper-hybrid_topology.data",
                     "quipper-piped.lost_samples-4.4.data"):
            with self.subTest(name):
                [listed] = [line.split("\t") for line in
                            (folder / "SOURCES.tsv").read_text().splitlines() if name in line]
                done = pmutab("profile", "-i", folder / name, "--format", "json")
                self.assertIn(str(sum(row["samples"] for row in done.rows("function"))), listed)


if __name__ == "__main__":
    main()
