# SPDX-License-Identifier: GPL-2.0-only
"""Made-up counts, and what `pmutab report` makes of them."""

from collections.abc import Mapping
from typing import Any

from .paths import FIXTURES
from .process import Result, Word
from .tool import pmutab


def perf_lines(counts: Mapping[str, int], prefix: str = "") -> str:
    """The counts as `perf stat -x,` prints them. Clocks are in milliseconds."""
    return "".join(f"{prefix}{value},{'msec' if '-clock' in name else ''},{name},1000,100.00,,\n"
                   for name, value in counts.items())


def report(saved: str | bytes | Mapping[str, int], *options: Word, **more: Any) -> Result:
    """Report in JSON, on a machine that has no PMU and is in no table unless `options` say so."""
    text = saved if isinstance(saved, (str, bytes)) else perf_lines(saved)
    machine: list[Word] = [] if "--sysroot" in options else ["--sysroot", FIXTURES / "saved"]
    return pmutab("report", "--format", "json", *machine, *options, "-", input=text, **more)


def values(result: Result, kind: str = "metric") -> dict[str, Any]:
    """The values by name, rounded to six decimals."""
    return {row["name"]: row["value"] and round(row["value"], 6) for row in result.rows(kind)}
