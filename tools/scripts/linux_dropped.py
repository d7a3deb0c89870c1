# SPDX-License-Identifier: GPL-2.0-only
"""Find the event names that an older Linux had and a newer one has dropped."""

from pathlib import Path

import linux_events
import linux_mapfile
import linux_uncore
from event_list import Event, UncoreEvent


def cpus_of(pattern: str) -> set[str]:
    """AMD's patterns are left out, since an old one also takes in CPUs that came later."""
    if pattern.startswith("GenuineIntel"):
        _, family, models, steppings = linux_mapfile.split_x86(pattern)
        return {f"{family}-{model}-{stepping}" for model in linux_mapfile.matching(models, 0x100)
                for stepping in linux_mapfile.matching(steppings, 0x10)}
    return set() if pattern.startswith("AuthenticAMD") else {pattern}


def older_folders(older: Path, newer: Path, folder: str) -> list[str]:
    """The folders in which the older Linux kept the events of this folder's CPUs."""
    if not (older / "mapfile.csv").exists():
        return []
    cpus = {cpu for pattern, name in linux_mapfile.read(newer) if name == folder
            for cpu in cpus_of(pattern)}
    return sorted({name for pattern, name in linux_mapfile.read(older)
                   if name == folder or cpus & cpus_of(pattern)})


def core_events(older: Path, newer: Path, folder: str) -> dict[str, list[Event]]:
    kept = linux_events.core_events(newer, folder)
    dropped: dict[str, dict[str, Event]] = {pmu: {} for pmu in kept}
    for old_folder in older_folders(older, newer, folder):
        for pmu, events in linux_events.core_events(older, old_folder).items():
            if pmu in kept:
                names = {event.name for event in kept[pmu]}
                dropped[pmu] |= {event.name: event for event in events if event.name not in names}
    return {pmu: [*events.values()] for pmu, events in dropped.items() if events}


def uncore_events(older: Path, newer: Path, folder: str) -> list[UncoreEvent]:
    """Left out are those that perf 6.1 never counted rightly: it ignored these two keys."""
    kept = {event.name for event in linux_uncore.uncore_events(newer, folder)}
    return [linux_uncore.encode(older.name, entry) for entry in linux_events.entries(older / folder)
            if linux_uncore.is_uncore(entry) and entry["EventName"].lower() not in kept
            and "UMaskExt" not in entry and entry.get("CounterType") != "FREERUN"]
