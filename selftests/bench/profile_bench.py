# SPDX-License-Identifier: GPL-2.0-only
"""profile beside perf report on two million samples, and beside perf record."""

import struct

from support import (PMUTAB, Benchmark, compile_c, main, measure, peak_memory, pmutab, require, run,
                     scratch)

SAMPLES = 2_000_000
DATA_SECTION_AT, FEATURES_AT = 40, 72
SAMPLE, FINISHED_ROUND = 9, 68
# Some 500 functions in a program, its libraries and the kernel.
WORKLOAD = ["/usr/bin/python3", "-c", """
import json, os, re, zlib
for turn in range(150):
    text = json.dumps([{"key": str(n), "value": n / 7} for n in range(3000)])
    sorted(json.loads(text), key=lambda row: row["key"]), re.findall(r"\\d+", text)
    zlib.compress(text.encode()), os.listdir("/usr/bin")
"""]
# It times itself, so that starting and reporting are left out.
FIXED_WORK = r"""
#include <stdio.h>
#include <time.h>
int main(void)
{
    struct timespec start, end;

    clock_gettime(CLOCK_MONOTONIC, &start);
    for (unsigned long i = 0, x = 3; i < 300000000; i++) {
        x *= x;
        asm volatile("" : "+r"(x));
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
}
"""


def lengthen(path):
    """Repeat a recording's samples at later times, in rounds as perf would have written them."""
    data = path.read_bytes()
    start, size = struct.unpack_from("<QQ", data, DATA_SECTION_AT)
    samples, others, at = [], [], start
    while at < start + size:
        kind, length = struct.unpack_from("<I2xH", data, at)
        if kind == SAMPLE:
            samples.append(data[at:at + length])
        elif kind != 4:  # the process must not exit
            others.append(data[at:at + length])
        at += length
    body = bytearray(b"".join(others))
    time, = struct.unpack_from("<Q", samples[-1], 24)
    for n in range(SAMPLES):
        sample = samples[n % len(samples)]
        body += sample[:24] + struct.pack("<Q", time + 10**9 + 250_000 * n) + sample[32:]
        if n % 6000 == 0:
            body += struct.pack("<IHH", FINISHED_ROUND, 0, 8)
    head, tail = bytearray(data[:start]), bytearray(data[start + size:])
    struct.pack_into("<Q", head, DATA_SECTION_AT + 8, len(body))
    for n in range(struct.unpack_from("<Q", head, FEATURES_AT)[0].bit_count()):
        offset, = struct.unpack_from("<Q", tail, 16 * n)
        struct.pack_into("<Q", tail, 16 * n, offset + len(body) - size)
    path.write_bytes(head + body + tail)


class Profile(Benchmark):
    def compare_reports(self, what, *options):
        path, home = scratch() / "perf.data", {"HOME": scratch()}
        run(require("perf"), "record", "-e", "cpu-clock", *options, "-o", path, *WORKLOAD, env=home)
        lengthen(path)
        ours, perfs = [PMUTAB, "profile", "-i", path], ["perf", "report", "--stdio", "-i", path]
        pmutab(*ours[1:], "--format", "json").row("summary", samples=SAMPLES)
        mine, theirs = measure(ours, perfs, runs=3, env=home)
        self.report(what, mine.wall, "perf report", theirs.wall, "s", at_most=0.1)
        self.report(f"{what}, CPU time", mine.cpu, "perf report", theirs.cpu, "s")
        self.report(what, peak_memory(*ours, env=home) / 1024, "perf report",
                    peak_memory(*perfs, env=home) / 1024, "MiB", at_most=0.1)

    def test_report(self):
        self.compare_reports("profile -i")

    def test_report_with_stacks(self):
        self.compare_reports("profile -i with stacks", "-g")

    def test_recording(self):
        work, path = compile_c(FIXED_WORK), scratch() / "perf.data"
        for options in ["-F", "10000"], ["-F", "2000", "--call-graph", "dwarf"]:
            commands = ([PMUTAB, "profile", "-o", "/dev/null", "--save", path],
                        [require("perf"), "record", "-N", "-B", "-o", path])
            rounds = [[float(run(*command, "-e", "cpu-clock", *options, work).stdout)
                       for command in commands] for _ in range(15)]
            ours, perfs = map(min, zip(*rounds))
            # Other programs only ever add time, so the quickest runs count.
            # Both cost what the kernel's sampling costs, so the margin is for noise.
            self.report(f"a workload under profile {' '.join(options)}", ours, "perf record", perfs,
                        "s", at_most=1.02)


if __name__ == "__main__":
    main()
