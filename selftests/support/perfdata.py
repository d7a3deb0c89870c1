# SPDX-License-Identifier: GPL-2.0-only
"""Build small perf.data files of memory samples, in any byte order, layout and framing."""

import json
import struct
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .paths import SELFTESTS
from .process import call
from .tool import scratch

# The bits of sample_type, in order.
FIELDS = ("ip tid time addr read callchain id cpu period stream_id raw branch_stack regs_user "
          "stack_user weight data_src identifier transaction regs_intr phys_addr aux cgroup "
          "data_page_size code_page_size weight_struct").split()
SAMPLE_ORDER = ("identifier ip tid time addr id stream_id cpu period read callchain raw "
                "branch_stack regs_user stack_user weight weight_struct data_src transaction "
                "regs_intr phys_addr cgroup data_page_size code_page_size aux").split()
TRAILER_ORDER = "tid time id stream_id cpu identifier".split()
USUAL = ("identifier", "ip", "tid", "time", "addr", "cpu", "weight", "data_src")

# Values of perf_mem_data_src, as Intel's driver gives them.
LOAD = 0x2 | 0xA << 5 | 1 << 20
STORE = 0x4 | 0xA << 5 | 1 << 19
LOCKED = 2 << 24
HITM = 0x2 | 0x42 << 5 | 1 << 23
REMOTE_HITM = 0x2 | 0x402 << 5 | 1 << 23 | 1 << 37
# And as perf gives it for Arm SPE.
PEER = 0x2 | 0x22 << 5 | 2 << 38

ATTR_SIZE, HEADER_SIZE = 128, 104
SAMPLE_ID_ALL_BIT = 18
# A group of two with times, ids and lost counts; branches with an index and counters.
READ_FORMAT, BRANCH_TYPE, REGISTERS = 0x1F, 1 << 17 | 1 << 19, 0b10101


def planted(*options: str) -> tuple[Path, Any]:
    """Run gen-c2c-data, and return its file and what it says it planted."""
    path = scratch() / "perf.data"
    truth = call(sys.executable, SELFTESTS / "support" / "gen-c2c-data", "-o", path, *options)
    return path, json.loads(truth)


def _padded(text: str) -> bytes:
    raw = text.encode(errors="surrogateescape")
    return raw.ljust(len(raw) // 8 * 8 + 8, b"\0")


class Recording:
    """Event n has id n + 1. Each record is a microsecond after the last, unless given a time."""

    def __init__(self, *layouts: Iterable[str], order: str = "<", arch: str = "x86_64") -> None:
        self.layouts = [set(layout) for layout in layouts or [USUAL]]
        self.order = order
        self.records: list[bytes] = []
        self.features = {3: self.string("host"), 6: self.string(arch)}
        self.time = 10**9
        self.type, self.config = 4, 0x1CD

    def pack(self, layout: str, *values: object) -> bytes:
        return struct.pack(self.order + layout, *values)

    def string(self, text: str) -> bytes:
        return self.pack("I", len(_padded(text))) + _padded(text)

    def frame(self, kind: int, body: bytes, misc: int = 0) -> bytes:
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def _words(self, *values: int) -> bytes:
        return self.pack(f"{len(values)}Q", *values)

    def _identity(self, event: int, pid: int, tid: int, time: int | None) -> dict[str, bytes]:
        self.time += 1000
        ident = self._words(event + 1)
        return {"identifier": ident, "id": ident, "stream_id": ident,
                "tid": self.pack("II", pid, tid), "cpu": self.pack("II", tid % 8, 0),
                "time": self._words(self.time if time is None else time)}

    def sample(self, tid: int, addr: int, source: int, count: int = 1, pid: int = 100,
               ip: int = 0x401000, weight: int = 0, event: int = 0, time: int | None = None,
               chain: Sequence[int] = (), size: int = 0, period: int = 1) -> None:
        filler = self._words(2**64 - 7)
        for _ in range(count):
            parts = self._identity(event, pid, tid, time) | {
                "ip": self._words(ip), "addr": self._words(addr), "data_src": self._words(source),
                "weight": self._words(weight), "weight_struct": self._words(9 << 32 | weight),
                "phys_addr": self._words(addr & 0xFFFFFF),
                "period": self._words(period),
                "read": self._words(2) + filler * 8,
                "callchain": self._words(len(chain) + 1, 2**64 - 512, *chain),
                "raw": self.pack("II", 12, size) + filler,
                "branch_stack": self._words(2) + filler * 9,
                "regs_user": self._words(2) + filler * 3, "regs_intr": self._words(0),
                "stack_user": self._words(16) + filler * 3, "aux": self._words(8) + filler,
            }
            wanted = [name for name in SAMPLE_ORDER if name in self.layouts[event]]
            self.records.append(self.frame(9, b"".join(parts.get(n, filler) for n in wanted), 2))

    def other(self, kind: int, body: bytes, misc: int = 0, time: int | None = None) -> None:
        parts = self._identity(len(self.layouts) - 1, 0, 0, time)
        trailer = b"".join(parts[name] for name in TRAILER_ORDER if name in self.layouts[-1])
        self.records.append(self.frame(kind, body + trailer, misc))

    def mmap(self, pid: int, start: int, size: int, name: str, offset: int = 0, inode: int = 0,
             shared: bool = False, code: bool = False, build_id: bytes = b"",
             time: int | None = None) -> None:
        identity = self.pack("IIQQ", 8, 1, inode, 0)
        if build_id:
            identity = self.pack("B3x20s", len(build_id), build_id)
        body = self.pack("IIQQQ", pid, pid, start, size, offset) + identity
        body += self.pack("II", 5 if code else 3, 1 if shared else 2) + _padded(name)
        self.other(10, body, 2 | (not code) << 13 | bool(build_id) << 14, time)

    def comm(self, pid: int, tid: int, name: str, execs: bool = False) -> None:
        self.other(3, self.pack("II", pid, tid) + _padded(name), execs << 13)

    def fork(self, parent: int, pid: int) -> None:
        self.other(7, self.pack("IIIIQ", pid, parent, pid, parent, self.time))

    def exit(self, pid: int, tid: int) -> None:
        self.other(4, self.pack("IIIIQ", pid, pid, tid, pid, self.time))

    def compress(self, piece: int = 97, sized: bool = False) -> None:
        """Make the records so far one zstd stream, cut without regard to them."""
        data = subprocess.run(["zstd", "-c"], input=b"".join(self.records), check=True,
                              stdout=subprocess.PIPE).stdout
        pieces = [data[at:at + piece] for at in range(0, len(data), piece)]
        self.records = [
            self.frame(83, self._words(len(part)) + part + bytes(-len(part) % 8)) if sized
            else self.frame(81, part) for part in pieces]

    def _attr(self, layout: set[str]) -> bytes:
        sample_type = sum(1 << FIELDS.index(name) for name in layout)
        flags = 1 << (SAMPLE_ID_ALL_BIT if self.order == "<" else 63 - SAMPLE_ID_ALL_BIT)
        return self.pack("IIQQQQQ24xQQ8xQ24x", self.type, ATTR_SIZE, self.config, 1000,
                         sample_type, READ_FORMAT, flags, BRANCH_TYPE, REGISTERS, REGISTERS)

    def _magic(self) -> bytes:
        return self._words(int.from_bytes(b"PERFILE2", "little"))

    def as_pipe(self) -> bytes:
        events = [self.frame(64, self._attr(layout) + self._words(n + 1))
                  for n, layout in enumerate(self.layouts)]
        features = [self.frame(80, self._words(bit) + body) for bit, body in self.features.items()]
        return self._magic() + self._words(16) + b"".join(events + features + self.records)

    def as_file(self) -> bytes:
        count, data = len(self.layouts), b"".join(self.records)
        ids = self._words(*range(1, count + 1))
        attrs = b"".join(self._attr(layout) + self._words(HEADER_SIZE + 8 * n, 8)
                         for n, layout in enumerate(self.layouts))
        data_at = HEADER_SIZE + len(ids) + len(attrs)
        sections = [self.features[bit] for bit in sorted(self.features)]
        table, at = b"", data_at + len(data) + 16 * len(sections)
        for section in sections:
            table += self._words(at, len(section))
            at += len(section)
        header = self._words(HEADER_SIZE, ATTR_SIZE + 16, HEADER_SIZE + len(ids), len(attrs),
                             data_at, len(data), 0, 0, sum(1 << bit for bit in self.features),
                             0, 0, 0)
        return self._magic() + header + ids + attrs + data + table + b"".join(sections)

    def save(self) -> Path:
        path = scratch() / "perf.data"
        path.write_bytes(self.as_file())
        return path


def timer_recording(*more: str) -> Recording:
    """A recording by the CPU clock, whose samples say how large each access is."""
    recording = Recording([*USUAL, *more, "raw"])
    recording.type, recording.config = 1, 0
    return recording
