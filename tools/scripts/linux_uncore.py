# SPDX-License-Identifier: GPL-2.0-only
"""Spell the uncore events of one folder of Linux's pmu-events JSON as terms."""

import re
from pathlib import Path

from event_list import UncoreEvent
from linux_events import CORE_UNITS, Entry, entries, number

# The first of these keys that an event has holds its code.
CODE_TERMS = {"ConfigCode": "config", "EventidCode": "eventid", "EventCode": "event"}

OTHER_TERMS = {"UMask": "umask", "CounterMask": "cmask", "EdgeDetect": "edge", "Invert": "inv",
               "PortMask": "ch_mask", "FCMask": "fc_mask", "NodeType": "type",
               "RdWrMask": "rdwrmask", "EnAllCores": "enallcores", "EnAllSlices": "enallslices",
               "SliceId": "sliceid", "ThreadMask": "threadmask"}

# Keys that change an encoding and that no uncore event has used yet.
UNKNOWN_ENCODINGS = ("ExtSel", "UMaskExt", "MSRValue", "AnyThread")

# Units whose PMU is not "uncore_" and the unit. perf lacks the first two, and so finds no PMU.
PMU_NAMES = {"HAC_CBO": "uncore_hac_cbox", "iMC_DCLK": "uncore_imc", "CBO": "uncore_cbox",
             "QPI LL": "uncore_qpi", "UPI LL": "uncore_upi",
             "L3PMC": "amd_l3", "DFPMC": "amd_df", "UMCPMC": "amd_umc"}


def pmu_of(arch: str, unit: str) -> str:
    return PMU_NAMES.get(unit, f"uncore_{unit.lower()}" if arch == "x86" else unit)


def identifiers(compat: str) -> str:
    """Turn a regular expression such as (434|436).* into globs. i.MX8MM's dot is only a dot."""
    if prefixes := re.fullmatch(r"\(([\w|]+)\)\.\*", compat):
        return " ".join(f"{prefix}*" for prefix in prefixes[1].split("|"))
    if not re.fullmatch(r"[\w.]*", compat):
        raise ValueError(f"cannot turn the pattern {compat} into globs")
    return compat


def terms_of(entry: Entry) -> str:
    key = next((key for key in CODE_TERMS if key in entry), "EventCode")
    terms = [(CODE_TERMS[key], number(entry, key))]
    terms += [(term, number(entry, key)) for key, term in OTHER_TERMS.items() if number(entry, key)]
    terms += [(term, int(value, 0))
              for term, value in re.findall(r"(\w+)=(\w+)", entry.get("Filter", ""))]
    return ",".join(f"{term}={value:#x}" for term, value in terms)


def encode(arch: str, entry: Entry) -> UncoreEvent:
    name = entry["EventName"].lower()
    for key in UNKNOWN_ENCODINGS:
        if key in entry:
            raise ValueError(f"{name}: cannot encode {key}")
    scaled = re.fullmatch(r"([\d.]+(?:[eE]-?\d+)?)(.+)|", entry.get("ScaleUnit", ""))
    if not scaled:
        raise ValueError(f"{name}: {entry['ScaleUnit']} is not a scale and a unit")
    return UncoreEvent(pmu_of(arch, entry["Unit"]), identifiers(entry.get("Compat", "")), name,
                       terms_of(entry), (scaled[1] or "").lower(), scaled[2] or "")


def is_uncore(entry: Entry) -> bool:
    return "EventName" in entry and entry.get("Unit", "") not in CORE_UNITS


def uncore_events(arch_dir: Path, folder: str) -> list[UncoreEvent]:
    return [encode(arch_dir.name, entry) for entry in entries(arch_dir / folder)
            if is_uncore(entry)]


def soc_folders(arch_dir: Path) -> list[str]:
    """The folders of the PMUs that can sit beside any core."""
    return sorted(str(path.relative_to(arch_dir)) for path in arch_dir.glob("**/sys"))
