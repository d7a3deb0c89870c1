# SPDX-License-Identifier: GPL-2.0-only
"""A synthetic Arm SPE trace, decoded by c2c report and by stock perf."""

import random
import re
import struct
import unittest
from collections import Counter

from support import main, pmutab, require, run, scratch
from support.perfdata import Recording

SPE_TYPE, NEOVERSE_N1, OTHER_MAKER = 4, "0x00000000410fd0c0", "0x00000000430f0af0"
LINE, CODE, TICKS = 0xAAAA00007000, 0xAAAA00001000, 10**8
L1, L2, PEER_CORE, CLUSTER, SYSTEM_CACHE, PEER_CLUSTER, REMOTE, DRAM = 0, *range(8, 15)
NAMES = {"samples": "Total records", "loads": "Load Operations", "stores": "Store Operations",
         "load_l1": "Load L1D hit", "load_l2": "Load L2D hit", "load_llc": "Load LLC hit",
         "local_dram": "Load Local DRAM", "local_peer": "Load HIT Local Peer",
         "remote_peer": "Load HIT Remote Peer", "store_unknown": "Store No available memory level"}


def operation(ticks, address, store, source, events, context=None):
    packets = struct.pack("<BQ", 0xB0, 1 << 63 | CODE + 4 * store)
    if context:
        packets += struct.pack("<BI", 0x64, context)
    packets += struct.pack("<BBBH", 0x49, store, 0x52, events)
    packets += struct.pack("<BHBH", 0x99, 7, 0x98, 100 + source)
    # The top byte is a tag. A counter with a two-byte header follows, which is of no interest.
    packets += struct.pack("<BQ", 0xB2, 0x5 << 56 | address) + struct.pack("<BBH", 0x21, 0x98, 9)
    return packets + struct.pack("<BBxxBQ", 0x43, source, 0x71, ticks)


def traced(cpuid, with_context):
    """Each of two CPUs runs one thread, and then another. Each thread has a word of its own."""
    rng, r = random.Random(1), Recording(arch="aarch64")
    r.features[9] = r.string(cpuid)
    r.features[7] = r.pack("II", 8, 8)
    r.features[14] = r.pack("IIQQ", 1, 0, 1, 1) + r.string("0-7")
    r.records.append(r.frame(79, r.pack("5Q8x", 1, 20, 0, 0, 0)))  # 10 ns a tick
    r.records.append(r.frame(70, r.pack("IIQQ", 4, 0, SPE_TYPE, 1)))
    r.time, truth = 0, Counter()
    for tid in 101, 102, 109, 110:
        r.comm(100, tid, "worker")
    for turn, tids in enumerate([(101, 102), (109, 110)]):
        start = TICKS + turn * 10**6
        for tid in tids:
            cpu, trace = tid % 8, b""
            r.records.append(r.frame(14, r.pack("IIQIIQ", 100, tid, start * 10, cpu, 0, 1)))
            for n in range(1, 500):
                address, store = LINE + 8 * (tid % 4 + 4 * turn), rng.random() < 0.3
                source = rng.choice([L1, L2, PEER_CORE, CLUSTER, SYSTEM_CACHE, PEER_CLUSTER, REMOTE,
                                     DRAM])
                trace += operation(start + n * 100, address, store, source,
                                   rng.choice([0x6, 0xE, 0x10E, 0x30E]), with_context and tid)
                truth[tid, address] += 1
            # A branch, which is no access.
            trace += struct.pack("<BQBBBQ", 0xB0, 1 << 63 | CODE, 0x4A, 0, 0x71, start + 60000)
            trace += bytes(-len(trace) % 8)
            r.records.append(r.frame(71, r.pack("QQQIiII", len(trace), turn << 20, 0, cpu, -1, cpu,
                                                0)) + trace)
    r.records.append(r.frame(14, r.pack("IIQIIQ", 100, 101, TICKS * 20, 5, 0, 1)))
    return r, truth


def report(path):
    return pmutab("c2c", "report", "-i", path, "--format", "json")


class Spe(unittest.TestCase):
    def test_threads_and_addresses(self):
        for with_context in False, True:
            recording, truth = traced(NEOVERSE_N1, with_context)
            done, found = report(recording.save()), Counter()
            for row in done.rows("access"):
                found[row["tid"], LINE + row["offset"]] += row["samples"]
                self.assertEqual((row["pid"], row["cpu_list"]), (100, str(row["tid"] % 8)))
            self.assertEqual(found, truth)
            self.assertIn("peer snoops", done.row("line", sharing="false")["evidence"])

    def test_stock_perf_decodes_the_same(self):
        for cpuid in NEOVERSE_N1, OTHER_MAKER:
            recording, truth = traced(cpuid, with_context=True)
            path = recording.save()
            lines = run(require("perf"), "script", "--itrace=M", "-F", "tid,addr", "-i",
                        path).stdout.splitlines()
            self.assertEqual(Counter((int(tid), int(address, 16))
                                     for tid, address in map(str.split, lines)), truth)
            text = run("perf", "c2c", "report", "--stats", "-i", path).stdout
            overall = text.split("Global Shared")[0]
            theirs = dict(re.findall(r"^  (\S.*?) +: +(\d+)$", overall, re.M))
            ours = report(path).row("summary")
            self.assertEqual({name: ours[name] for name in NAMES},
                             {name: int(theirs[label]) for name, label in NAMES.items()})

    def test_a_trace_that_is_cut_or_garbled_is_read_as_far_as_it_goes(self):
        rng, data = random.Random(2), traced(NEOVERSE_N1, False)[0].as_pipe()
        path = scratch() / "perf.data"
        for _ in range(20):
            garbled = bytearray(data[:rng.randrange(2000, len(data))])
            for _ in range(30):
                garbled[rng.randrange(1500, len(garbled))] = rng.randrange(256)
            path.write_bytes(garbled)
            done = pmutab("c2c", "report", "-i", path, "--format", "json", status=None)
            self.assertIn(done.status, (0, 1))


if __name__ == "__main__":
    main()
