# SPDX-License-Identifier: GPL-2.0-only
"""Read and write the lists that include/pmutab/event_list.h describes."""

import itertools
import re
from pathlib import Path
from typing import Iterable, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
ARCHES = ("x86", "arm64", "powerpc", "riscv")
ROW = re.compile(r'^EVENT(?:_CONFIG1)?\("(.+?)", (\w+)(?:, "(\w+)", (\w+))?\)', re.MULTILINE)

UNCORE_ROW = re.compile(r'^(PMU|SOC_PMU|EVENT_TERMS|EVENT_SCALED)\("(.*)"\)', re.MULTILINE)


class Event(NamedTuple):
    name: str
    config: int
    term: str = ""
    config1: int = 0

    def row(self) -> str:
        if not self.config1:
            return f'EVENT("{self.name}", {self.config:#x})'
        return (f'EVENT_CONFIG1("{self.name}", {self.config:#x}, '
                f'"{self.term}", {self.config1:#x})')


class UncoreEvent(NamedTuple):
    pmu: str
    identifiers: str
    name: str
    terms: str
    scale: str = ""
    unit: str = ""

    def heading(self) -> str:
        if self.identifiers:
            return f'SOC_PMU("{self.pmu}", "{self.identifiers}")'
        return f'PMU("{self.pmu}")'

    def row(self) -> str:
        if self.unit:
            return f'EVENT_SCALED("{self.name}", "{self.terms}", "{self.scale}", "{self.unit}")'
        return f'EVENT_TERMS("{self.name}", "{self.terms}")'


def _render(comment: Iterable[str], rows: Iterable[str]) -> str:
    lines = ["/* SPDX-License-Identifier: LGPL-2.1-only */", "/*"]
    lines += [f" * {line}" for line in comment]
    lines += [" */", "/* clang-format off */", *rows]
    return "\n".join(lines) + "\n"


def render(comment: Iterable[str], events: Iterable[Event]) -> str:
    return _render(comment, (event.row() for event in sorted(events)))


def render_uncore(comment: Iterable[str], events: Iterable[UncoreEvent]) -> str:
    rows = []
    for heading, members in itertools.groupby(sorted(set(events)), UncoreEvent.heading):
        rows += ["", heading, *(event.row() for event in members)]
    return _render(comment, rows)


def read_uncore(path: Path) -> list[UncoreEvent]:
    events, pmu = [], ["", ""]
    for macro, arguments in UNCORE_ROW.findall(path.read_text()):
        words = arguments.split('", "')
        if macro.endswith("PMU"):
            pmu = (words + [""])[:2]
        else:
            events.append(UncoreEvent(*pmu, *words))
    return events


def read(path: Path) -> list[Event]:
    return [Event(name, int(config, 16), term, int(config1 or "0", 16))
            for name, config, term, config1 in ROW.findall(path.read_text())]


def list_files(root: Path = ROOT, folder: str = ".") -> list[Path]:
    """The lists of core PMUs, or those in one folder below events/."""
    return [path for arch in ARCHES
            for path in sorted((root / "arch" / arch / "events" / folder).glob("*.h"))]


def model_and_pmu(path: Path) -> tuple[str, str]:
    """The PMU is empty unless the model is hybrid."""
    model, _, pmu = path.stem.partition(".")
    return model, pmu
