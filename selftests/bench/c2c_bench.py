# SPDX-License-Identifier: GPL-2.0-only
"""c2c report beside perf c2c report, on two million samples and on ten times as many."""

import struct

from support import PMUTAB, Benchmark, main, measure, peak_memory, pmutab, require, run, scratch
from support.perfdata import planted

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
        self.report("c2c report", memory, "the limit", 100, "MiB", at_most=1)

    def test_ten_times_the_samples(self):
        longer = repeated(self.path, 10)
        pmutab(*report(PMUTAB, longer)[1:], "--format", "json").row("summary", samples=10 * SAMPLES)
        commands = report(PMUTAB, longer), report(PMUTAB, self.path)
        long, short = measure(*commands, runs=3)
        self.report("20 million samples", long.cpu, "2 million", short.cpu, "s", at_most=11)
        self.report("20 million samples", peak_memory(*commands[0]) / 1024,
                    "2 million", peak_memory(*commands[1]) / 1024, "MiB", at_most=1.1)


if __name__ == "__main__":
    main()
