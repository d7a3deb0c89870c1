# SPDX-License-Identifier: GPL-2.0-only
"""Formulas against what others wrote: Linux's metrics, and perf's own ratios and output."""

import json
import random
import re
import struct
import unittest

from support import (BUILD, FIXTURES, PMUTAB, ROOT, compile_c, diagnostic, main, pmu_events, pmutab,
                     require, rows, run, scratch)
from support.counts import report, values

PERF_RECORD_STAT = 76
CACHES = {"L1-dcache": 0, "L1-icache": 1, "LLC": 2, "dTLB": 3, "iTLB": 4}
HARDWARE = ["cycles", "instructions", "cache-references", "cache-misses", "branches",
            "branch-misses", "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend"]
# (type, config) by name. perf knows any other event by its name alone.
ENCODINGS = {
    **{name: (0, config) for config, name in enumerate(HARDWARE)},
    **{f"{name}-loads": (3, cache) for name, cache in CACHES.items()},
    **{f"{name}-load-misses": (3, cache | 1 << 16) for name, cache in CACHES.items()},
}


def linux_metrics():
    """Every metric of the four architectures, with the standard entries that it refers to."""
    for arch in ("x86", "arm64", "powerpc", "riscv"):
        folder = pmu_events() / "arch" / arch
        standard = {entry["MetricName"].lower(): entry for path in folder.glob("*.json")
                    for entry in json.loads(path.read_text()) if "MetricName" in entry}
        for path in folder.glob("*/**/*.json"):
            for entry in json.loads(path.read_text()):
                if isinstance(entry, dict):
                    entry = {**standard.get(entry.get("ArchStdEvent", "").lower(), {}), **entry}
                    if "MetricExpr" in entry:
                        yield entry


class Linux(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.env = {"XDG_DATA_HOME": scratch()}
        pmutab("import", pmu_events(), env=cls.env)

    def test_every_formula_and_threshold_parses(self):
        library = ROOT / "tools/lib/pmutab"
        parse = compile_c("saved/parse_formulas.c", "-iquote", library, "-I", library / "include",
                          BUILD / "lib/libpmutab-internal.a")
        metrics = list(linux_metrics())
        self.assertEqual(len(metrics), 7669)
        for field in ("MetricExpr", "MetricThreshold"):
            lines = [metric[field] + "\n" for metric in metrics if metric.get(field)]
            self.assertEqual(run(parse, input="".join(lines)).stdout, f"{len(lines)}\n")

    def test_every_metric_binds_or_has_a_known_reason(self):
        census = run(ROOT / "tools/scripts/metric_census.py", "--pmutab", PMUTAB, env=self.env)
        for line in census.stdout.splitlines():
            diagnostic(line)
        self.assertNotIn("another way", census.stdout)
        self.assertGreater(int(re.search(r"(\d+) resolve", census.stdout)[1]), 5000)

    def test_the_listing_fits_80_columns(self):
        for model in "alderlake", "graniterapids", "power10", "neoverse-v3":
            lines = pmutab("list", "--metrics", "-v", "--model", model, env=self.env).stdout
            self.assertGreater(lines.count("\n"), 300)
            self.assertLessEqual(max(map(len, lines.splitlines())), 80, model)

    def test_built_in_topdown_agrees_with_the_vendors_files(self):
        chance = random.Random(1)
        for machine, group, prefix in (
            *((["--model", model], "TopdownL1", "") for model in (
                "sandybridge", "haswellx", "skylake", "alderlaken", "sierraforest")),
            *((["--model", model], "PipelineL1", "tma_") for model in ("amdzen4", "amdzen5")),
            *((["--model", f"neoverse-{core}", f"--metric=#slots={slots}"], "TopdownL1", "tma_")
              for core, slots in (("v1", 8), ("n3", 5), ("v3", 10))),
            *((["--cpuid", f"0x00000000410fd{part}", f"--metric=#slots={slots}"], "TopdownL1",
               "tma_") for part, slots in (("490", 5), ("493", 5), ("4f0", 8))),
        ):
            events = [row["name"] for row in rows("list", "--sysroot", FIXTURES / "saved",
                                                  *machine[:2]) if row["source"] == "table"]
            wanted = "cpu_clk|^idq_uops|uops_(iss|ret)|recovery|topdown|de_|ex_ret_ops|cyc$|" \
                     "cpu_cycles|stall_|^op_|br_mis_pred$"
            counts = {name: chance.randrange(9000, 10000) for name in events
                      if re.search(wanted, name)}
            options = [*machine, "-a", "--metric=#smt_on=1"]
            ours = values(report(counts, *options, "--topdown"))
            theirs = values(report(counts, *options, "-M", group, env=self.env))
            for name in ("retiring", "bad_speculation", "frontend_bound", "backend_bound"):
                vendor = theirs[name if prefix else "tma_" + name]
                self.assertAlmostEqual(ours["tma_" + name], 0 if -2 <= vendor < 0 else vendor, 4,
                                       (machine, name))


class Perf(unittest.TestCase):
    def setUp(self):
        self.perf = require("perf")
        if run(self.perf, "stat", "-e", "cs", "true", status=None).status:
            self.skipTest("perf may not count here")

    def recording(self, counts):
        """A perf.data of real perf's making, with its events and counts replaced by `counts`."""
        path = scratch() / "perf.data"
        events = [f"software/config=9,name='{name.replace('/', '.')}'/u" for name in counts]
        run(self.perf, "stat", "record", "-o", path, "-e", ",".join(events), "true")
        data = bytearray(path.read_bytes())
        attr_size, attrs, _, offset, size = struct.unpack_from("=5Q", data, 16)
        for index, name in enumerate(counts):
            data = data.replace(name.replace("/", ".").encode() + b"\0", name.encode() + b"\0")
            if name in ENCODINGS:
                struct.pack_into("=I", data, attrs + index * attr_size, ENCODINGS[name][0])
                struct.pack_into("=Q", data, attrs + index * attr_size + 8, ENCODINGS[name][1])
        remaining, end = list(counts.values()), offset + size
        while offset < end:
            kind, _, length = struct.unpack_from("=IHH", data, offset)
            if kind == PERF_RECORD_STAT:
                struct.pack_into("=3Q", data, offset + 24, remaining.pop(0), 1000, 1000)
            offset += length
        path.write_bytes(data)
        return path

    def assert_same_ratios(self, counts, at_least):
        if " 6.1." not in run(self.perf, "--version").stdout:
            self.skipTest("the ratios to match are those of perf 6.1")
        theirs = run(self.perf, "stat", "-x,", "report", "-i", self.recording(counts)).stderr
        ours = pmutab("report", "-x,", "-", input=theirs).stdout
        ours, theirs = (re.findall(r",([\d.]+),([A-Za-z][^,\n]*)", text) for text in (ours, theirs))
        self.assertEqual(ours, theirs)
        self.assertGreaterEqual(len(ours), at_least)

    def test_hardware_ratios_are_perfs(self):
        chance = random.Random(1)
        for _ in range(5):
            self.assert_same_ratios({name: chance.randrange(1, 10**9) for name in ENCODINGS}, 11)

    def test_transaction_and_smi_ratios_are_perfs(self):
        self.assert_same_ratios({"cycles": 9000, "cpu/cycles-t/": 4000, "cpu/cycles-ct/": 3500,
                                 "cpu/tx-start/": 70, "cpu/el-start/": 30, "msr/aperf/": 11000,
                                 "msr/smi/": 4}, 6)

    def test_topdown_ratios_are_perfs(self):
        self.assert_same_ratios({"topdown-retiring": 317, "topdown-bad-spec": 59,
                                 "topdown-fe-bound": 151, "topdown-be-bound": 503}, 4)

    def test_every_mode_of_perfs_output_is_read(self):
        modes = [[], ["-r", "2"], ["-I", "10", "--summary"]]
        if not run(self.perf, "stat", "-a", "-e", "cs", "true", status=None).status:
            modes += [["-a", *interval, mode] for interval in ([], ["-I", "10"]) for mode in
                      ("-A", "--per-core", "--per-die", "--per-socket", "--per-node")]
        for mode in modes:
            for style in ("-x,", "-j"):
                path = scratch() / "saved"
                # perf prints no interval for a command that has ended before it first looks.
                until_printed = f"until grep -q page-faults {path}; do sleep 0.01; done"
                run(self.perf, "stat", style, "-o", path, "-e", "task-clock,page-faults", *mode,
                    "sh", "-c", until_printed if "-I" in mode else "true")
                theirs = re.findall(r'([\d.]+)(?:,,|", "unit" : "", "event" : ")page-faults',
                                    path.read_text())
                result = pmutab("report", "--format", "json", path)
                ours = [row["value"] for row in result.rows("count")
                        if row["name"].startswith("page-faults") and row["value"] is not None]
                self.assertEqual(sorted(ours), sorted(map(float, theirs)), result.stdout)
                self.assertIn("page_faults_per_second", values(result))
                self.assertNotIn("skipped", result.stderr)


if __name__ == "__main__":
    main()
