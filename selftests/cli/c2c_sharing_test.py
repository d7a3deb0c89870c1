# SPDX-License-Identifier: GPL-2.0-only
"""Which lines c2c report shows, what it calls them, and what it counts in them."""

import csv
import io
import os
import random
import unittest

from support import PMUTAB, main, pmutab, run
from support.perfdata import (HITM, LOAD, LOCKED, PEER, REMOTE_HITM, STORE, USUAL, Recording,
                              planted, timer_recording)

LINE = 0x7000


def report(path, *options):
    return pmutab("c2c", "report", "-i", path, "--format", "json", *options)


def verdicts(recording, *options):
    rows = report(recording.save(), *options).rows("line")
    return [(int(row["address"], 16), row["sharing"]) for row in rows]


def recorded(*accesses, **options):
    """Each access is (thread, offset from LINE, data source, count)."""
    recording = Recording(**options)
    for tid, offset, source, count in accesses:
        recording.sample(tid, LINE + offset, source, count)
    return recording


class Planted(unittest.TestCase):
    def check(self, local, remote, *options):
        path, truth = planted("--samples", "20000", "--lines", "5000", *options)
        for more in [], ["--show-all"]:
            done = report(path, *more)
            self.assertEqual({row["address"]: row["sharing"] for row in done.rows("line")},
                             {address: kind for kind in ("false", "true")
                              for address in truth["planted"][kind]})
        summary, sources = done.row("summary"), truth["sources"]
        self.assertEqual(summary[local], sources["local_snoop"])
        self.assertEqual(summary[remote], sources["remote_snoop"])
        self.assertEqual(summary["stores"], sources["store_hit"] + sources["store_miss"])
        self.assertEqual(summary["local_dram"] + summary["remote_dram"],
                         sources["local_dram"] + sources["remote_dram"])
        for line in done.rows("line"):
            self.assertEqual((line["cpus"], line["nodes"]), (8, "0-1"))
            self.assertEqual(line["memory_nodes"], str(int(line["address"], 16) >> 12 & 1))

    def test_intel(self):
        self.check("local_hitm", "remote_hitm")

    def test_threads_that_share_the_reading_agree_with_one(self):
        path, _ = planted("--samples", "120000", "--lines", "5000")
        alone = run("taskset", "-c", str(min(os.sched_getaffinity(0))), PMUTAB, "c2c", "report",
                    "-i", path, "--format", "json")
        self.assertEqual(report(path).rows(), alone.rows())

    def test_peer(self):
        self.check("local_peer", "remote_peer", "--peer")


class Verdicts(unittest.TestCase):
    def test_without_hitm_flags(self):
        for offset, expected in (8, [(LINE, "false")]), (0, [(LINE, "true")]), (64, []):
            self.assertEqual(verdicts(recorded((1, 0, STORE, 9), (2, offset, STORE, 9))), expected)
        line = report(recorded((1, 0, STORE, 9), (2, 8, STORE, 9)).save()).row("line")
        self.assertRegex(line["evidence"], "^weak: .*HITM")

    def test_patterns(self):
        for name, expected, *accesses in [
            ("only read", None, (1, 0, LOAD, 9), (2, 8, LOAD, 9)),
            ("clean data from a peer", None, (1, 0, PEER, 9), (2, 8, PEER, 9), (1, 64, STORE, 1)),
            ("private, though it migrated", None, (1, 0, STORE, 9), (1, 8, HITM, 9)),
            ("a constant beside a counter", "false", (1, 0, STORE, 9), (2, 8, HITM, 9)),
            ("producer and consumer", "true", (1, 0, STORE, 500), (2, 0, HITM, 9)),
            ("atomics seen as loads", "true", (1, 0, LOAD | LOCKED, 9), (2, 0, LOAD | LOCKED, 9)),
            ("a lock and its data", "true", (1, 0, STORE, 9), (2, 0, HITM, 9),
             (1, 8, STORE, 9), (2, 8, STORE, 9)),
            ("counters read once", "false", (1, 0, STORE, 200), (2, 8, STORE, 200),
             (3, 0, HITM, 1), (3, 8, HITM, 1)),
            ("a shared counter among private ones", "mixed", (1, 0, STORE, 9), (2, 0, HITM, 9),
             (1, 8, STORE, 9), (2, 16, STORE, 9)),
            ("two pairs", "mixed", (1, 0, STORE, 9), (2, 0, HITM, 9),
             (3, 8, STORE, 9), (4, 8, HITM, 9)),
            ("loads alone", "false", (1, 0, HITM, 9), (2, 8, HITM, 9)),
        ]:
            with self.subTest(name):
                self.assertEqual(verdicts(recorded(*accesses)),
                                 [(LINE, expected)] if expected else [])

    def test_the_fix_covers_every_writer(self):
        for third, fix in (LOAD, "offsets 0 and 8"), (STORE, "each thread's data"):
            recording = recorded((1, 0, STORE, 20), (2, 8, STORE, 20), (3, 16, third, 9))
            self.assertIn(fix, report(recording.save()).row("line")["fix"])

    def test_the_parts_of_a_mutex_are_not_falsely_shared(self):
        libc, program = 0x900000, 0x401000
        for reader, other_lock, expected in ((libc, 0, "true"), (program, 0, "mixed"),
                                             (libc, 24, "false")):
            recording = Recording()
            recording.mmap(100, libc, 0x1000, "/lib/libc.so.6", code=True)
            for tid, lock in (1, LINE), (2, LINE + other_lock):
                recording.sample(tid, lock, LOAD | LOCKED, 9, ip=libc)
                recording.sample(tid, lock + 16, HITM, 9, ip=reader)
            self.assertEqual(verdicts(recording), [(LINE, expected)])

    def test_timer_samples_have_sizes_and_need_several_writes(self):
        for size, stores, expected in (4, 9, "false"), (8, 9, "true"), (8, 1, None):
            recording = timer_recording()
            recording.sample(1, LINE, STORE, stores, size=size)
            recording.sample(2, LINE + 4, LOAD, 9, size=4)
            self.assertEqual(verdicts(recording), [(LINE, expected)] if expected else [])
        self.assertIn("only one write", report(recording.save()).row("summary")["reason"])

    def test_a_lock_that_is_seldom_taken_does_not_hide_the_counters_beside_it(self):
        libc = 0x900000
        for at_lock, expected in (5, "false"), (400, "true"):
            recording = timer_recording()
            recording.mmap(100, libc, 0x1000, "/lib/libc.so.6", code=True)
            for tick in range(400):
                for tid in 1, 2:
                    recording.sample(tid, LINE, STORE, tick < at_lock, ip=libc, size=4)
                for tid in 1, 2:
                    recording.sample(tid, LINE + 32 + 8 * tid, STORE, size=8)
            self.assertEqual(verdicts(recording), [(LINE, expected)])

    def test_a_seqlock_is_truly_shared(self):
        for follows_count in True, False:
            recording = timer_recording()
            recording.sample(1, LINE, STORE, 400, size=4)
            recording.sample(2 if follows_count else 3, LINE, LOAD, 250, size=4)
            recording.sample(1, LINE + 8, STORE, 3, size=8)
            recording.sample(2, LINE + 8, LOAD, 170, size=8)
            found = report(recording.save()).row("line")
            self.assertEqual(found["sharing"] == "true", follows_count)

    def test_a_nil_check_uses_none_of_the_bytes_that_it_reads(self):
        nil_check = 1 | 1 << 26
        for also, sharing, fix in [(None, "false", "^start the struct with a field"),
                                   (8, "false", "^move .* 0 and 8 .*; also start the struct"),
                                   (0, "true", "^None$")]:
            recording = timer_recording()
            recording.sample(1, LINE, STORE, 20, size=8)
            recording.sample(2, LINE, LOAD, 20, size=nil_check)
            if also is not None:
                recording.sample(2, LINE + also, LOAD, 2, size=8)
            self.assertRegex(str(report(recording.save()).row("line", sharing=sharing)["fix"]), fix)

    def test_threads_that_never_overlap_do_not_share(self):
        recording = recorded((1, 0, STORE, 9))
        recording.exit(100, 1)
        recording.sample(2, LINE, STORE, 9)
        recording.sample(3, LINE, STORE, 9, time=5 * 10**9)
        self.assertEqual(verdicts(recording), [])

    def test_generations_of_threads_are_judged_apart(self):
        recording = Recording()
        for first in 1, 3:
            recording.sample(first, LINE, STORE, 9)
            recording.sample(first + 1, LINE + 8, HITM, 9)
            recording.exit(100, first)
            recording.exit(100, first + 1)
        self.assertEqual(verdicts(recording), [(LINE, "false")])


class Timing(unittest.TestCase):
    """Two threads on a timer. A place is an offset from LINE, as a function of tick and thread."""

    def sampled(self, place, ticks=2000, tids=(1, 2), is_running=lambda tick, tid: True,
                code="/program"):
        recording = timer_recording("period")
        recording.mmap(100, 0x401000, 0x1000, code, code=True, time=0)
        for tick in range(ticks):
            for n, tid in enumerate(tids):
                if is_running(tick, n):
                    recording.sample(tid, LINE + place(tick, n), STORE, size=8, period=250_000,
                                     time=10**9 + tick * 250_000 + n * 60_000)
        return report(recording.save())

    def test_threads_at_once(self):
        done = self.sampled(lambda tick, n: 8 * n)
        done.row("summary", sharing="false", state="exact", reason=None)
        done.row("line", sharing="false", share=100)
        self.sampled(lambda tick, n: 0).row("line", sharing="true", fix=None)
        self.sampled(lambda tick, n: 64 * n).row("summary", sharing="none", state="exact")

    def test_tasks_that_swap_threads(self):
        def task(tick, n):
            return (tick // 5 + n) % 2

        private = self.sampled(lambda tick, n: 64 * task(tick, n))
        self.assertEqual(private.rows("line"), [])
        private.row("summary", sharing="none")
        self.sampled(lambda tick, n: 8 * task(tick, n)).row("line", sharing="false")

    def test_thin_evidence_gives_no_verdict(self):
        for reason, options in [("one CPU", {"tids": (1, 9)}), ("one thread", {"tids": (1,)}),
                                ("never ran at once",
                                 {"is_running": lambda tick, n: (tick // 3 + n) % 2}),
                                ("too few samples", {"ticks": 3})]:
            with self.subTest(reason):
                done = self.sampled(lambda tick, n: 8 * n, **options)
                summary = done.row("summary", sharing="unknown", state="undefined")
                self.assertIn(reason, summary["reason"])
                self.assertLessEqual({(row["sharing"], row["fix"]) for row in done.rows("line")},
                                     {("unknown", None)})

    def test_threads_that_sleep_on_a_mutex_share_it(self):
        for code, apart, expected in (("/lib/libc.so.6", 0, "true"), ("/program", 0, "unknown"),
                                      ("/lib/libc.so.6", 8, "unknown")):
            self.sampled(lambda tick, n: apart * n, is_running=lambda tick, n: tick % 3 == 0,
                         code=code).row("line", sharing=expected)
        self.sampled(lambda tick, n: 8 * (tick % 5 == 0), is_running=lambda tick, n: tick % 3 == 0,
                     code="/lib/libc.so.6").row("line", sharing="true")

    def test_sharing_over_many_lines_is_one_finding(self):
        rng = random.Random(1)
        for apart, expected in (8, "false"), (0, "true"):
            done = self.sampled(lambda tick, n: 64 * rng.randrange(2000) + apart * n, ticks=6000)
            line = done.row("line", sharing=expected)
            self.assertGreater(line["lines"], 1000)
            self.assertEqual(len(done.rows("line")), 1)

    def test_chunks_that_threads_take_in_turn_are_not(self):
        done = self.sampled(lambda tick, n: 64 * ((tick + 1000 * n) % 2000), ticks=8000)
        self.assertEqual([row for row in done.rows("line") if row["sharing"] != "unknown"], [])

    def test_findings_are_ranked_by_latency(self):
        recording = Recording()
        for offset, count, weight in (0, 30, 10), (64, 10, 270):
            recording.sample(1, LINE + offset, STORE)
            recording.sample(2, LINE + offset + 8, HITM, count, weight=weight)
        self.assertEqual([(row["address"], row["share"])
                          for row in report(recording.save()).rows("line")],
                         [(hex(LINE + 64), 90), (hex(LINE), 10)])


class Lines(unittest.TestCase):
    def test_line_size_is_the_recordings(self):
        accesses = (1, 0, STORE, 9), (2, 64, STORE, 9)
        self.assertEqual(verdicts(recorded(*accesses), "--double-cl"), [(LINE, "false")])
        self.assertEqual(verdicts(recorded(*accesses, arch="ppc64le")), [(LINE, "false")])
        recording = recorded(*accesses)
        recording.features[20] = recording.pack("6I", 1, 1, 1, 128, 64, 8) + b"".join(
            map(recording.string, ["Data", "64K", "0"]))
        self.assertEqual(verdicts(recording), [(LINE, "false")])

    def test_ranking(self):
        recording = recorded((1, 0, STORE, 1), (2, 8, HITM, 3000), (2, 8, REMOTE_HITM, 1),
                             (1, 64, STORE, 1), (2, 72, REMOTE_HITM, 9),
                             (1, 128, STORE, 1), (2, 136, HITM, 1), (2, 136, PEER, 1))
        for options, offsets in [([], [0, 64]), (["-d", "lcl"], [0]), (["-d", "rmt"], [64, 0]),
                                 (["-d", "peer"], [128]), (["--show-all"], [0, 64, 128]),
                                 (["--stats"], [])]:
            self.assertEqual([address - LINE for address, _ in verdicts(recording, *options)],
                             offsets)

    def test_a_remote_hitm_is_counted_once(self):
        report(recorded((1, 0, REMOTE_HITM, 1)).save()).row(
            "summary", loads=1, remote_hitm=1, remote_dram=0)

    def test_a_hitm_before_zen_4_is_local(self):
        l3, one_hop, hit, snoop_hitm = 0x40 << 5, 0x400 << 5, 2 << 5, 1 << 23
        any_cache, same_node = 11 << 33, 1 << 43
        for newer_driver in 0, any_cache | same_node:
            source = 2 | l3 | one_hop | hit | snoop_hitm | newer_driver
            report(recorded((1, 0, source, 1)).save()).row("summary", local_hitm=1, remote_hitm=0)

    def test_coalescing(self):
        recording = Recording()
        recording.mmap(100, 0x1000, 0x1000, "[one]", code=True)
        recording.mmap(100, 0x2000, 0x1000, "[two]", code=True)
        for tid in 1, 2:
            for ip in 0x1000, 0x1004, 0x2000:
                recording.sample(tid, LINE, STORE, ip=ip)
        path = recording.save()
        for fields, count in ("tid,iaddr", 6), ("iaddr", 3), ("tid", 2), ("dso", 2), ("pid", 1):
            self.assertEqual(len(report(path, "-c", fields).rows("access")), count)
        report(path, "-c", "dso").row("access", object="[one]", ip=None, tid=None, pid=100,
                                      samples=4, cpus=2, cpu_list="1-2")

    def test_call_chains(self):
        recording = Recording([*USUAL, "callchain"])
        recording.sample(1, LINE, STORE, 3, chain=[0x10, 0x20])
        recording.sample(1, LINE, STORE, 1, chain=[0x10, 0x30])
        recording.sample(2, LINE, STORE, 1)
        self.assertEqual([(row["frames"], row["percent"])
                          for row in report(recording.save()).rows("chain")],
                         [(["0x10", "0x20"], 75), (["0x10", "0x30"], 25)])

    def test_names_stay_text(self):
        name = '=\x1b[2J,"\udcff'
        recording = recorded((1, 0, STORE, 1), (2, 8, STORE, 1))
        recording.comm(100, 1, name)
        recording.mmap(100, 0, 1 << 32, "/" + name, code=True, time=0)
        path = recording.save()
        done = pmutab("c2c", "report", "-i", path)
        self.assertNotIn("\x1b", done.stdout + done.stderr)
        self.assertIn(r"=\x1b[2J", done.stdout)
        table = pmutab("c2c", "report", "-i", path, "--format", "csv").stdout
        self.assertIn("'" + name, [row["thread"] for row in csv.DictReader(io.StringIO(table))])


class Processes(unittest.TestCase):
    def contend(self, recording, first=LINE, second=LINE + 8):
        recording.sample(100, first, STORE, 5, pid=100)
        recording.sample(200, second, STORE, 5, pid=200)
        return verdicts(recording)

    def test_private_memory_is_not_shared(self):
        recording = Recording()
        recording.mmap(100, LINE, 0x1000, "/file", inode=5)
        recording.fork(100, 200)
        self.assertEqual(self.contend(recording), [])

    def test_shared_memory_at_different_addresses(self):
        for inode, offset, expected in [(5, 0x1000, [(0x8000, "false")]), (6, 0x1000, []),
                                        (5, 0, [])]:
            recording = Recording()
            recording.mmap(100, LINE, 0x2000, "/file", inode=5, shared=True)
            recording.mmap(200, 0x20000, 0x1000, "/file", offset, inode, shared=True)
            self.assertEqual(self.contend(recording, 0x8000, 0x20008), expected)

    def test_a_child_inherits_until_it_execs(self):
        for execs, expected in (False, [(LINE, "false")]), (True, []):
            recording = Recording()
            recording.mmap(100, LINE, 0x1000, "/dev/zero (deleted)", inode=5, shared=True)
            recording.fork(100, 200)
            recording.comm(200, 200, "child", execs)
            # Each CPU has its own buffer, so a file is not in time order.
            recording.records.reverse()
            self.assertEqual(self.contend(recording), expected)

    def test_kernel_memory_is_shared(self):
        address = 0xFFFF888000001000
        self.assertEqual(self.contend(Recording(), address, address + 8), [(address, "false")])

    def test_a_sample_sees_the_latest_mapping_of_its_time(self):
        rng, recording, maps, expected = random.Random(2), Recording(), [], {}
        for turn in range(300):
            start, size = rng.randrange(1, 60) << 12, rng.randrange(1, 12) << 12
            maps.append((start, start + size, f"[map{turn}]"))
            recording.mmap(100, start, size, maps[-1][2], code=True)
            ip = rng.randrange(80 << 12)
            covering = [name for low, high, name in maps if low <= ip < high]
            expected[turn + 1] = covering[-1] if covering else None
            recording.sample(turn + 1, 1 << 30, STORE, ip=ip)
        rng.shuffle(recording.records)
        rows = report(recording.save()).rows("access")
        self.assertEqual({row["tid"]: row["object"] for row in rows}, expected)


if __name__ == "__main__":
    main()
