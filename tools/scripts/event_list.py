# SPDX-License-Identifier: GPL-2.0-only
"""Read and write the lists that include/pmutab/event_list.h describes."""

import re
from pathlib import Path
from typing import Iterable, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
ARCHES = ("x86", "arm64", "powerpc", "riscv")
ROW = re.compile(r'^EVENT(?:_CONFIG1)?\("(.+?)", (\w+)(?:, "(\w+)", (\w+))?\)', re.MULTILINE)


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


def render(comment: Iterable[str], events: Iterable[Event]) -> str:
    lines = ["/* SPDX-License-Identifier: LGPL-2.1-only */", "/*"]
    lines += [f" * {line}" for line in comment]
    lines += [" */", "/* clang-format off */"]
    lines += [event.row() for event in sorted(events)]
    return "\n".join(lines) + "\n"


def read(path: Path) -> list[Event]:
    return [Event(name, int(config, 16), term, int(config1 or "0", 16))
            for name, config, term, config1 in ROW.findall(path.read_text())]


def list_files(root: Path = ROOT) -> list[Path]:
    return [path for arch in ARCHES for path in sorted(root.glob(f"arch/{arch}/events/*.h"))]


def model_and_pmu(path: Path) -> tuple[str, str]:
    """The PMU is empty unless the model is hybrid."""
    model, _, pmu = path.stem.partition(".")
    return model, pmu
