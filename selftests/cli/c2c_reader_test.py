# SPDX-License-Identifier: GPL-2.0-only
"""c2c report reads every form of perf.data alike, and refuses what is broken."""

import csv
import random
import struct
import unittest

from support import main, pmutab, require, scratch, shared_data
from support.perfdata import FIELDS, HITM, STORE, USUAL, Recording


def contended(*layouts, **options):
    recording = Recording(*layouts, **options)
    recording.comm(100, 101, "first")
    recording.mmap(100, 0x7000, 0x1000, "/shared", inode=5, shared=True)
    recording.mmap(200, 0x9000, 0x1000, "/shared", inode=5, shared=True)
    for turn in range(6):
        event = turn % len(recording.layouts)
        recording.sample(101, 0x7040, STORE, event=event)
        recording.sample(201, 0x9048, HITM, pid=200, weight=70, event=event)
    return recording


def report(data, *options, status=0):
    return pmutab("c2c", "report", "-i", "-", "--format", "json", *options, input=data,
                  status=status)


class Forms(unittest.TestCase):
    def check(self, done):
        summary = done.row("summary")
        self.assertEqual((summary["samples"], summary["stores"], summary["local_hitm"]), (12, 6, 6))
        done.row("line", address="0x7040", sharing="false", object="/shared")
        done.row("access", offset=0, tid=101, thread="first", stores=6)
        done.row("access", offset=8, tid=201, local_hitm_cycles=70)

    def test_files_and_pipes_in_either_byte_order(self):
        for order in "<>":
            self.check(report(contended(order=order).as_file()))
            self.check(report(contended(order=order).as_pipe()))

    def test_a_32_bit_big_endian_feature_bitmap(self):
        data = bytearray(contended(order=">", arch="ppc64").as_file())
        data[72:80] = data[76:80] + data[72:76]
        self.assertEqual(report(bytes(data)).row("summary")["line_size"], 128)

    def test_random_layouts(self):
        rng = random.Random(1)
        optional = [name for name in FIELDS if not name.startswith("weight")]
        for _ in range(25):
            layout = {"tid", "addr", "data_src", rng.choice(["weight", "weight_struct"])}
            layout.update(name for name in optional if rng.random() < 0.5)
            with self.subTest(layout=sorted(layout)):
                self.check(report(contended(layout, order=rng.choice("<>")).as_file()))

    def test_events_with_different_layouts(self):
        for key in "identifier", "id":
            small = set(USUAL) - {"identifier"} | {key}
            self.check(report(contended(small, small | {"raw", "period"}).as_file()))

    def test_zstd_with_records_that_span_pieces(self):
        require("zstd")
        for sized in False, True:
            recording = contended()
            recording.compress(sized=sized)
            self.check(report(recording.as_file()))
            self.check(report(recording.as_pipe()))

    def test_a_directory_of_one_file_a_thread(self):
        recording, folder = contended(), scratch()
        (folder / "data.0").write_bytes(b"".join(recording.records[3:8]))
        (folder / "data.1").write_bytes(b"".join(recording.records[8:]))
        del recording.records[3:]
        (folder / "data").write_bytes(recording.as_file())
        self.check(pmutab("c2c", "report", "-i", folder, "--format", "json"))

    def test_lost_samples_are_counted_once(self):
        recording = contended()
        recording.other(2, recording.pack("QQ", 1, 40))
        recording.other(13, recording.pack("Q", 40))
        self.assertEqual(report(recording.as_file()).row("summary")["lost"], 40)

    def test_public_recordings_have_their_listed_samples(self):
        folder = shared_data("perfdata")
        with open(folder / "SOURCES.tsv") as listing:
            for source in csv.DictReader(listing, delimiter="\t"):
                has_memory = "weight_struct" in source["file"]
                done = pmutab("c2c", "report", "-i", folder / source["file"], "--format", "json",
                              status=0 if has_memory else 1)
                done.row("summary", samples=int(source["samples"]), truncated=False)
                self.assertEqual("c2c record" in done.stderr, not has_memory)


class Refusals(unittest.TestCase):
    def test_no_memory_samples(self):
        recording = Recording(["ip", "tid"])
        recording.sample(1, 0, 0, count=3)
        done = pmutab("c2c", "report", "-i", recording.save(), status=1)
        self.assertRegex(done.stderr, "has 3 samples, but no memory samples.*c2c record")
        self.assertEqual(done.stdout, "")

    def test_an_empty_spe_trace(self):
        recording = Recording()
        recording.records += [recording.frame(70, recording.pack("II", 4, 0)),
                              recording.frame(71, recording.pack("Q32x", 64)), bytes(64)]
        self.assertIn("no memory samples", report(recording.as_file(), status=1).stderr)

    def test_truncated_gives_what_can_be_read(self):
        recording = contended()
        for data in recording.as_file(), recording.as_pipe():
            done = report(data[:data.index(recording.records[-1]) + 20], status=1)
            done.row("summary", samples=11, truncated=True)
            done.row("line", sharing="false")
            self.assertIn("truncated", done.stderr)

    def test_a_killed_recorder_leaves_no_size(self):
        recording = contended()
        recording.features = {}
        data = bytearray(recording.as_file())
        data[48:56] = bytes(8)
        report(bytes(data), status=1).row("summary", samples=12, truncated=True)

    def test_every_truncation_fails(self):
        data = contended().as_file()
        for size in range(0, len(data), 37):
            self.assertRegex(report(data[:size], status=1).stderr, "truncated|empty")

    def test_corrupt_sizes_and_counts(self):
        def with_record(record):
            recording = contended([*USUAL, "callchain"])
            recording.records.insert(4, record)
            return recording.as_file()

        def with_header(offset, value):
            data = bytearray(contended().as_file())
            struct.pack_into("<Q", data, offset, value)
            return bytes(data)

        def with_feature(bit, body):
            recording = contended()
            recording.features[bit] = body
            return recording.as_file()

        frame = Recording().frame
        for name, data in {
            "empty record": with_record(struct.pack("<IHH", 9, 0, 0)),
            "call chain": with_record(frame(9, struct.pack("<9Q", 1, *[0] * 5, 1 << 61, 0, 0))),
            "short mapping": with_record(frame(10, bytes(16))),
            "not zstd": with_record(frame(81, b"not zstd")),
            "attr size": with_header(16, 0),
            "attrs": with_header(32, 1 << 60),
            "data offset": with_header(40, 2**64 - 8),
            "nodes": with_feature(14, struct.pack("<I", 2**32 - 1)),
            "memory": with_feature(22, struct.pack("<6Q", 1, 1, 2**64 - 1, 0, 0, 2**64 - 1)),
            "events": with_feature(12, struct.pack("<II", 2**32 - 1, 0)),
        }.items():
            with self.subTest(name):
                done = report(data, status=1)
                self.assertIn("corrupt", done.stderr)
                self.assertEqual(done.stdout, "")

    def test_other_files(self):
        self.assertIn("not a perf.data file", report(b"hello, world\n", status=1).stderr)
        done = pmutab("c2c", "report", "-i", scratch() / "absent", status=1)
        self.assertIn("absent: cannot open: No such file", done.stderr)

    def test_usage(self):
        path = contended().save()
        for options in ["-d", "x"], ["-c", "pid,x"], ["stray"], ["--bogus"], ["-o", path]:
            pmutab("c2c", "report", "-i", path, *options, status=2)
        pmutab("c2c", status=2)

    def test_lost_output_is_a_failure(self):
        for form in "text", "json":
            pmutab("c2c", "report", "-i", contended().save(), "--format", form, "-o", "/dev/full",
                   status=1)


if __name__ == "__main__":
    main()
