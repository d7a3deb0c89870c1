# SPDX-License-Identifier: GPL-2.0-only
"""Encode the core events of one folder of Linux's pmu-events JSON."""

import json
from pathlib import Path
from typing import Iterator

from event_list import Event

Entry = dict[str, str]

CORE_UNITS = ("", "cpu_core", "cpu_atom", "cpu_lowpower")

# For fixed counters the JSON holds placeholders that the kernel cannot schedule.
X86_FIXED = {
    "inst_retired.any": 0xc0,
    "inst_retired.any_p": 0xc0,
    "cpu_clk_unhalted.ref": 0x300,
    "cpu_clk_unhalted.thread": 0x3c,
    "cpu_clk_unhalted.core": 0x3c,
    "cpu_clk_unhalted.thread_any": 0x20003c,
}

# From Skymont on, the JSON gives these the placeholders of fixed counters 4 to 6, which Linux 6.12
# opens as events that do not exist. The architectural codes count the same on every kernel.
X86_SMALL_CORE_TOPDOWN = {
    ("topdown_bad_speculation.all", 0x500): 0x73,
    ("topdown_fe_bound.all", 0x600): 0x19c,
    ("topdown_retiring.all", 0x700): 0x2c2,
}

# JSON key: the (first bit, width) pieces of config that take it, low piece first.
X86_FIELDS = {
    "EventCode": ((0, 8), (32, 4)),
    "UMask": ((8, 8), (40, 8)),
    "EdgeDetect": ((18, 1),),
    "AnyThread": ((21, 1),),
    "Invert": ((23, 1),),
    "CounterMask": ((24, 8),),
}

X86_MSR_TERMS = {0x1a6: "offcore_rsp", 0x1a7: "offcore_rsp", 0x3f6: "ldlat", 0x3f7: "frontend",
                 **{msr: "offmodule_rsp" for msr in range(0x3e0, 0x3e4)}}

# Keys that change an encoding and that no core event has used yet.
UNKNOWN_ENCODINGS = ("ExtSel", "Equal", "UMaskExt", "Filter")


def number(entry: Entry, key: str) -> int:
    """Of a list of alternatives, the first."""
    return int(entry.get(key, "0").split(",")[0], 0)


def entries(folder: Path) -> Iterator[Entry]:
    for path in sorted(folder.glob("*.json")):
        content = json.loads(path.read_text(encoding="utf-8"))
        if isinstance(content, list):
            yield from content


def encode_x86(name: str, entry: Entry) -> Event:
    if name in X86_FIXED:
        return Event(name, X86_FIXED[name])
    config = 0
    for key, pieces in X86_FIELDS.items():
        value = number(entry, key)
        for first_bit, width in pieces:
            config |= (value & ((1 << width) - 1)) << first_bit
            value >>= width
        if value:
            raise ValueError(f"{name}: {key} {entry[key]} is too wide")
    config1 = number(entry, "MSRValue")
    if not config1:
        return Event(name, X86_SMALL_CORE_TOPDOWN.get((name, config), config))
    if number(entry, "MSRIndex") not in X86_MSR_TERMS:
        raise ValueError(f"{name}: no format term is known for MSR {entry.get('MSRIndex')}")
    return Event(name, config, X86_MSR_TERMS[number(entry, "MSRIndex")], config1)


def encode(arch: str, entry: Entry) -> Event:
    name = entry["EventName"].lower()
    for key in UNKNOWN_ENCODINGS:
        if key in entry:
            raise ValueError(f"{name}: cannot encode {key}")
    if arch == "x86":
        return encode_x86(name, entry)
    return Event(name, number(entry, "ConfigCode" if "ConfigCode" in entry else "EventCode"))


def use_offmodule_term(lists: dict[str, list[Event]]) -> None:
    """Where a model has off-module registers, its driver has only that term, on every PMU."""
    if any(event.term == "offmodule_rsp" for events in lists.values() for event in events):
        for events in lists.values():
            events[:] = [event._replace(term="offmodule_rsp") if event.term == "offcore_rsp"
                         else event for event in events]


def core_events(arch_dir: Path, folder: str) -> dict[str, list[Event]]:
    """The events by core PMU, which is empty unless the model is hybrid."""
    standard = {entry["EventName"].lower(): entry
                for entry in entries(arch_dir) if "EventName" in entry}
    lists: dict[str, list[Event]] = {}
    for entry in entries(arch_dir / folder):
        # A reference to a standard metric finds no event, and is passed over.
        entry = standard.get(entry.get("ArchStdEvent", "").lower(), entry)
        if "EventName" in entry and entry.get("Unit", "") in CORE_UNITS:
            lists.setdefault(entry.get("Unit", ""), []).append(encode(arch_dir.name, entry))
    use_offmodule_term(lists)
    return lists


def arm_common_events(arch_dir: Path) -> list[Event]:
    """Those of Arm's common events that have a bit in PMCEID0 or PMCEID1."""
    events = [encode(arch_dir.name, entry) for entry in entries(arch_dir) if "EventName" in entry]
    return [event for event in events if not event.config & ~0x403f]
