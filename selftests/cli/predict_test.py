# SPDX-License-Identifier: GPL-2.0-only
"""pmutab predict, without running any region."""

import csv
import io
import json
import platform
import shlex
import unittest

from support import FIXTURES, PMUTAB, main, make_sysroot, pmutab, require, rows, run, scratch

STORES = FIXTURES / "predict/stores.s"
MULTIPLY = "imulq %rax, %rax\n"
# Cycles, micro-operations, reciprocal throughput, and the SQ and SCHEDQ stalls, as LLVM's own
# test of its Piledriver model has them.
PILEDRIVER = [(403, 400, 4, 371, 0)] * 4 + [
    (803, 400, 6, 748, 0), (602, 400, 6, 559, 0), (7170, 1600, 72, 561, 5777)]
ENV = {}


def setUpModule():
    ENV["LLVM_MCA"] = require("llvm-mca")


def predict(*arguments, cpu="bdver2", **options):
    choice = ["--mcpu", cpu] if cpu else []
    return pmutab("predict", "--format", "json", *choice, *arguments, **{"env": ENV, **options})


def figures(result):
    return [(row["cycles"], row["uops"], row["rthroughput"],
             *(result.row("stall", region=row["region"], name=name)["cycles"]
               for name in ("SQ", "SCHEDQ")))
            for row in result.rows("region")]


def script(text):
    path = scratch() / "llvm-mca"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return {"LLVM_MCA": path}


class Piledriver(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.log = scratch() / "log"
        logger = script(f'echo "$1" >>{cls.log}; exec {ENV["LLVM_MCA"]} "$@"')
        cls.result = predict("--may-alias", STORES, env=logger)

    def test_every_figure(self):
        self.assertEqual(figures(self.result), PILEDRIVER)

    def test_one_run_serves_all_regions(self):
        self.assertEqual(self.log.read_text().split(), ["--version", "-mtriple"])

    def test_region_row(self):
        row = self.result.row("region", region=6)
        self.assertEqual((row["name"], row["cpu"], row["cycles_per_iteration"]),
                         ("ymm", "bdver2", 71.7))
        self.assertAlmostEqual(row["ipc"], 400 / 7170)
        self.assertEqual((row["measured_cycles_per_iteration"], row["state"]), (None, None))

    def test_queue_use(self):
        row = self.result.row("queue", region=0, name="PdStore")
        self.assertEqual((row["average"], row["peak"], row["size"]), (22, 23, 24))

    def test_pressure_agrees_with_llvms_json(self):
        theirs = json.loads(run(ENV["LLVM_MCA"], "-mtriple=x86_64", "-mcpu=bdver2", "-json",
                                "-noalias=false", STORES).stdout)
        for index, region in enumerate(theirs["CodeRegions"]):
            ours = [row for row in self.result.rows("pressure") if row["region"] == index]
            expected = [0] * len(theirs["TargetInfo"]["Resources"])
            for use in region["ResourcePressureView"]["ResourcePressureInfo"]:
                if use["InstructionIndex"] == len(region["Instructions"]):
                    expected[use["ResourceIndex"]] = round(use["ResourceUsage"], 2)
            self.assertEqual([row["cycles_per_iteration"] for row in ours], expected)

    def test_stall_names_the_events_that_confirm_it(self):
        row = self.result.row("stall", region=0, name="SQ")
        self.assertEqual(row["command"],
                         "pmutab stat -e cycles,dispatch_stall_for_stq_full PROGRAM")
        self.assertEqual((row["events"], row["specific"]), (["dispatch_stall_for_stq_full"], True))
        row = self.result.row("stall", region=0, name="RAT")
        self.assertEqual((row["events"], row["specific"]), (["dispatch_stalls"], False))

    def test_the_command_to_copy_runs(self):
        _, stat, *arguments, _ = shlex.split(self.result.row("stall", region=6,
                                                             name="SCHEDQ")["command"])
        counts = rows(stat, "--model", "amdfam15h", *arguments, "true", kind="count")
        self.assertIn("dispatch_stall_for_fpu_full", [row["name"].split(":")[0] for row in counts])

    def test_bottlenecks(self):
        self.assertEqual(self.result.row("region", region=0)["bottleneck"],
                         "Limited by the throughput of PdStore (busy in 99% of cycles); "
                         "dispatch waits for the store queue in 92% of cycles.")
        self.assertIn("memory dependencies", self.result.row("region", region=4)["bottleneck"])


class Prediction(unittest.TestCase):
    def test_latency_and_dispatch_bottlenecks(self):
        source = (f"# LLVM-MCA-BEGIN\n{MULTIPLY}# LLVM-MCA-END\n"
                  "# LLVM-MCA-BEGIN\n" + "xorl %eax, %eax\n" * 12 + "# LLVM-MCA-END\n")
        chain, wide = predict("--iterations", "300", cpu="skylake", input=source).rows("region")
        self.assertIn("register dependencies through 'imulq %rax, %rax'", chain["bottleneck"])
        self.assertEqual((chain["iterations"], chain["cycles"]), (300, 903))
        self.assertIn("dispatch width", wide["bottleneck"])

    def test_a_sum_of_products_waits_for_its_additions(self):
        source = ("movss (%rdi,%rax,4), %xmm0; mulss (%rsi,%rax,4), %xmm0; addq $1, %rax;"
                  "addss %xmm0, %xmm1\n")
        row = predict(cpu="skylake", input=source).row("region")
        self.assertIn("dependencies that reaches 'addss %xmm0, %xmm1'", row["bottleneck"])

    def test_text_has_the_model_and_a_timeline(self):
        text = predict("--format", "text", "--timeline", cpu="Skylake", input=MULTIPLY).stdout
        self.assertRegex(text, r"\ACPU skylake, as LLVM \d+\.")
        self.assertRegex(text, r"0  DeeeER +imulq %rax, %rax\n +1  D===eeeER +imulq")

    def test_names_stay_text(self):
        name = 'a,"b\x1b[2J'
        source = f"# LLVM-MCA-BEGIN {name}\n{MULTIPLY}# LLVM-MCA-END\n"
        self.assertNotIn("\x1b", predict("--format", "text", input=source).stdout)
        table = csv.DictReader(io.StringIO(predict("--format", "csv", input=source).stdout))
        self.assertEqual(next(table)["name"], name)

    def test_the_cpu_implies_the_architecture(self):
        result = predict(cpu="neoverse-n1", input="mul x0, x0, x0\n")
        self.assertEqual(result.row("stall", name="RCU")["events"], ["stall_backend"])
        self.assertEqual(predict(cpu="pwr9", input="mulld 3, 3, 3\n").row("region")["cpu"], "pwr9")

    def test_a_table_implies_the_cpu(self):
        result = predict("--cpuid", "AuthenticAMD-23-31-0", cpu=None, input=MULTIPLY)
        self.assertEqual(result.row("region")["cpu"], "znver2")
        self.assertEqual(predict(cpu="amdzen1", input=MULTIPLY).row("region")["cpu"], "znver1")

    @unittest.skipUnless(platform.machine() == "x86_64", "the machines here are x86-64")
    def test_warns_if_the_model_is_not_this_cpu(self):
        # LLVM takes a CPU that is newer than itself for an older one.
        old = script(f'{ENV["LLVM_MCA"]} "$@" | sed "s/Host CPU: .*/Host CPU: znver3/"')
        for model, warns in ((1, False), (17, True)):
            root = make_sysroot("proc/cpuinfo =\n processor : 0\n vendor_id : AuthenticAMD\n"
                                f" cpu family : 25\n model : {model}\n stepping : 1\n")
            result = predict("--sysroot", root, cpu=None, input=MULTIPLY, env=old)
            self.assertEqual(result.row("region")["cpu"], "znver3")
            self.assertRegex(result.row("region")["llvm"], r"^\d+\.\d+")
            self.assertEqual("not this machine's CPU (amdzen4)" in result.stderr, warns)

    def test_a_file_as_an_editor_saves_it(self):
        saved = "\ufeff" + STORES.read_text().lower().replace("\n", " \r\n\r\n")
        self.assertEqual(figures(predict("--may-alias", "-", input=saved)), PILEDRIVER)

    def test_a_nul_in_one_of_clangs_comments(self):
        source = f"{MULTIPLY}.data\n.byte 0 # \0\n.byte 0 // \0\n.text\n{MULTIPLY}"
        self.assertEqual(predict(input=source).row("region")["instructions"], 200)
        self.assertIn("UTF-16", predict(input="\0".join(MULTIPLY), status=1).stderr)

    def test_warns_of_calls_and_empty_regions(self):
        source = "# LLVM-MCA-BEGIN\n# LLVM-MCA-END\n# LLVM-MCA-BEGIN\ncall f\n# LLVM-MCA-END\n"
        messages = predict(input=source).stderr
        self.assertIn("call instructions are not correctly modeled", messages)
        self.assertIn("1 of the 2 regions", messages)


class Failure(unittest.TestCase):
    def refused(self, message, *arguments, status=1, **options):
        result = predict(*arguments, status=status, **{"input": MULTIPLY, **options})
        self.assertIn(message, result.stderr)
        self.assertEqual(result.stdout, "")

    def test_a_bad_line_is_named(self):
        path = scratch() / "loop.s"
        path.write_text(f'{MULTIPLY}# 70 "loop.c" 1\n\tbogus %rax\n{MULTIPLY}')
        self.refused(f"{path}:3:2: error: invalid instruction mnemonic 'bogus': bogus %rax", path)

    def test_an_earlier_result_survives(self):
        path = scratch() / "result"
        path.write_text("earlier")
        self.refused("standard input", "-o", path, input="")
        self.assertEqual(path.read_text(), "earlier")

    def test_an_instruction_that_the_model_lacks(self):
        self.refused("model of bdver2 lacks this instruction: vaddps %zmm0",
                     input="vaddps %zmm0, %zmm1, %zmm2\n")

    def test_unknown_cpu(self):
        self.refused("has no CPU 'pentium9'", cpu="pentium9")

    def test_without_llvm_mca_the_package_is_named(self):
        self.refused("install the package llvm", env={"LLVM_MCA": "", "PATH": scratch()})

    def test_llvm_mca_too_old_or_crashing(self):
        self.refused("14 or later", env=script("echo LLVM version 13.0.1"))
        self.refused("died on standard input", env=script(
            'test "$1" = --version || kill -KILL $$; echo LLVM version 14.0.0'))

    def test_usage(self):
        self.refused("--iterations takes", "--iterations", "0", status=2)
        self.refused("go together", "--binary", PMUTAB, status=2)
        self.refused("one file", STORES, STORES, status=2)

    def test_lost_output(self):
        self.refused("No space left", "-o", "/dev/full")


if __name__ == "__main__":
    main()
