# SPDX-License-Identifier: GPL-2.0-only
"""What perf's tables and libpfm4 make of an event's name.

This shares no code with the generator of our own lists, since it is there to check them.
"""

import functools
import json
import os
import sys
from typing import NamedTuple

from support.linux import pmu_events
from support.process import SetupError, call


class Encoding(NamedTuple):
    pmu: str
    config: int
    extra: int = 0  # the offcore response, load latency or front end MSR


PMU_OF_UNIT = {"": "cpu", "cpu_core": "cpu", "cpu_atom": "cpu_atom", "L3PMC": "amd_l3",
               "DFPMC": "amd_df", "UMCPMC": "amd_umc"}
SHIFTS = {"EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24, "RdWrMask": 8}
# libpfm4 reads the forced PMU's name once, so each question takes a process.
ASK_LIBPFM = """
import ctypes, sys
lib = ctypes.CDLL("libpfm.so.4")
codes, count = ctypes.POINTER(ctypes.c_uint64)(), ctypes.c_int()
if lib.pfm_initialize() or lib.pfm_get_event_encoding(
        sys.argv[1].encode(), 8, None, None, ctypes.byref(codes), ctypes.byref(count)):
    sys.exit("libpfm4 has no such event")
print(*codes[:count.value])
"""
LIBPFM_CONTROL_BITS = 1 << 16 | 1 << 17 | 1 << 20 | 1 << 22


def _encode(entry: dict[str, str], folder: str) -> Encoding:
    def field(key: str) -> int:
        return int(entry.get(key, "0").split(",")[0], 0)

    pmu = PMU_OF_UNIT[entry.get("Unit", "")]
    event, mask = field("EventCode"), field("UMask")
    config = event & 0xff | (mask & 0xff) << 8
    if pmu == "amd_df" and folder != "amdzen3":
        config |= event >> 8 << 32 | mask >> 8 << 24
    else:
        config |= (event >> 8 & 0xf) << 32 | event >> 12 << 59
    config |= sum(field(key) << shift for key, shift in SHIFTS.items())
    return Encoding(pmu, config, field("MSRValue"))


@functools.cache
def perf_table(folder: str) -> dict[tuple[str, str], Encoding]:
    """By PMU and name, a model's events in Linux 7.3's tools/perf/pmu-events."""
    table = {}
    for path in (pmu_events() / "arch/x86" / folder).glob("*.json"):
        for entry in json.loads(path.read_text()):
            if (isinstance(entry, dict) and "EventName" in entry
                    and entry.get("Unit", "") in PMU_OF_UNIT):
                encoding = _encode(entry, folder)
                table[encoding.pmu, entry["EventName"].lower()] = encoding
    return table


@functools.cache
def ask_libpfm(table: str, name: str) -> Encoding:
    """A core event, such as UOPS_ISSUED:ANY:c=1."""
    if not table:
        raise SetupError("libpfm4 has no table for this CPU")
    words = call(sys.executable, "-c", ASK_LIBPFM, f"{table}::{name}",
                 env=dict(os.environ, LIBPFM_FORCE_PMU=table)).split()
    return Encoding("cpu", int(words[0]) & ~LIBPFM_CONTROL_BITS, *map(int, words[1:2]))
