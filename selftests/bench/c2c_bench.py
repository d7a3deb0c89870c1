# SPDX-License-Identifier: GPL-2.0-only
"""c2c report beside perf c2c report and beside reading the file, and the cost of the shim."""

import re
import statistics
import struct

from support import (PMUTAB, Benchmark, compile_c, main, measure, peak_memory, pmutab, require, run,
                     scratch)
from support.perfdata import STORE, Recording, planted

SAMPLES = 2_000_000
DATA_SECTION_AT, FEATURES_AT = 40, 72


def repeated(path, times):
    """The same recording with its records several times over, so with the same lines."""
    data = path.read_bytes()
    start, size = struct.unpack_from("<QQ", data, DATA_SECTION_AT)
    head, tail = bytearray(data[:start]), bytearray(data[start + size:])
    struct.pack_into("<QQ", head, DATA_SECTION_AT, start, size * times)
    for n in range(struct.unpack_from("<Q", head, FEATURES_AT)[0].bit_count()):
        offset, = struct.unpack_from("<Q", tail, 16 * n)
        struct.pack_into("<Q", tail, 16 * n, offset + size * (times - 1))
    longer = path.with_name("longer.data")
    with open(longer, "wb") as out:
        out.writelines([head, *[memoryview(data)[start:start + size]] * times, tail])
    return longer


def with_files(count):
    """Each file has code, and a shared line just above it."""
    recording = Recording()
    for n in range(count):
        start = 0x7F0000000000 - (n << 16)
        recording.mmap(100, start, 0x1000, f"/missing/lib{n}.so", inode=n + 1, code=True)
        for tid in 1, 2:
            recording.sample(tid, start + 0x2000 + 8 * tid, STORE, ip=start)
    return recording.save()


def report(program, path):
    return [program, "c2c", "report", "--stdio", "-i", path]


class Report(Benchmark):
    @classmethod
    def setUpClass(cls):
        cls.path, _ = planted("--samples", str(SAMPLES))

    def test_against_perf(self):
        ours, figures = report(PMUTAB, self.path), scratch() / "figures"
        [cost], memory = measure(ours, runs=10), peak_memory(*ours) / 1024
        # perf takes long enough for one run to do, and the file is in the cache by now.
        run("time", "-f", "%e %U %S %M", "-o", figures, *report(require("perf"), self.path),
            timeout=3600)
        wall, user, system, kib = map(float, figures.read_text().split())
        self.report("c2c report", cost.wall, "perf c2c report", wall, "s", at_most=1 / 50)
        self.report("c2c report, CPU time", cost.cpu, "perf c2c report", user + system, "s")
        self.report("c2c report", memory, "perf c2c report", kib / 1024, "MiB")
        self.report("c2c report", memory, "the limit", 32, "MiB", at_most=1)

    def test_against_reading_the_file(self):
        ours, read = measure(report(PMUTAB, self.path), ["cat", self.path], runs=20)
        self.report("c2c report", ours.wall * 1e3, "cat", read.wall * 1e3, "ms", at_most=8)

    def test_four_times_the_mapped_files(self):
        many, few = measure(*([*report(PMUTAB, with_files(count)), "--show-all"]
                              for count in (40_000, 10_000)), runs=3)
        self.report("--show-all, 40,000 files", many.cpu, "10,000", few.cpu, "s", at_most=5)

    def test_ten_times_the_samples(self):
        longer = repeated(self.path, 10)
        pmutab(*report(PMUTAB, longer)[1:], "--format", "json").row("summary", samples=10 * SAMPLES)
        commands = report(PMUTAB, longer), report(PMUTAB, self.path)
        long, short = measure(*commands, runs=3)
        self.report("20 million samples", long.cpu, "2 million", short.cpu, "s", at_most=11)
        self.report("20 million samples", peak_memory(*commands[0]) / 1024,
                    "2 million", peak_memory(*commands[1]) / 1024, "MiB", at_most=1.1)


class Shim(Benchmark):
    def test_a_program_that_does_little_but_allocate(self):
        program, times, path = compile_c("c2c/churn.c"), {}, scratch() / "perf.data"
        for _ in range(15):
            for options in (), ("--no-allocations",):
                done = pmutab("c2c", "record", "-F", "10", "-o", path, *options, "time", "-f",
                              "%U %S", program, "30")
                [seconds] = re.findall(r"^([\d.]+) ([\d.]+)$", done.stderr, re.M)
                times.setdefault(options, []).append(sum(map(float, seconds)))
        ours, plain = map(statistics.median, times.values())
        self.report("30 million allocations", ours, "--no-allocations", plain, "s", at_most=1.05)


if __name__ == "__main__":
    main()
