#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Rewrite the table at the end of Documentation/models.rst."""

import csv
from pathlib import Path

import event_list
from gen_linux_lists import NOTICE

PAGE = event_list.ROOT / "Documentation" / "models.rst"
VERIFIED = event_list.ROOT / "selftests" / "fixtures" / "tables" / "verified.tsv"
MARK = ".. Generated from here on by tools/scripts/gen_models_page.py.\n"
RUNS = {"driver": "every name, emulated", "emulation": "counted in emulation",
        "stand-in": "stand-in PMU", "-": "encodings only"}


def read_tsv(path: Path) -> list[dict[str, str]]:
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    return list(csv.DictReader(lines, delimiter="\t"))


def model_row(model: str, lists: list[Path], checks: dict[str, str]) -> list[str]:
    sizes = [f"{len(event_list.read(path))} {event_list.model_and_pmu(path)[1]}".strip()
             for path in lists]
    peers = ["perf"] if NOTICE in lists[0].read_text() else []
    if checks.get("libpfm4", "-") != "-":
        peers.append("libpfm4")
    return [lists[0].parents[1].name, model, ", ".join(sizes), RUNS[checks.get("run", "-")],
            ", ".join(peers)]


def table() -> str:
    checks = {row["model"]: row for row in read_tsv(VERIFIED)}
    lists: dict[str, list[Path]] = {}
    for path in event_list.list_files():
        lists.setdefault(event_list.model_and_pmu(path)[0], []).append(path)
    rows = [["Arch", "Model", "Events", "Verified by", "Compared with"]]
    rows += [model_row(model, paths, checks.get(model, {})) for model, paths in lists.items()]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["=" * width for width in widths]
    return "".join(" ".join(map(str.ljust, row, widths)).rstrip() + "\n"
                   for row in (rule, rows[0], rule, *rows[1:], rule))


def page() -> str:
    return f"{PAGE.read_text().partition(MARK)[0]}{MARK}\n{table()}"


if __name__ == "__main__":
    PAGE.write_text(page())
