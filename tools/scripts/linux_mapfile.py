# SPDX-License-Identifier: GPL-2.0-only
"""Turn the patterns of Linux's mapfile.csv into the rows of include/pmutab/cpu_id.h."""

import itertools
import re
from pathlib import Path
from typing import Iterable, Iterator

HEX_DIGITS = "0123456789abcdef"
XDIGIT = "[[:xdigit:]]"


def read(arch_dir: Path) -> list[tuple[str, str]]:
    """(pattern, folder) pairs, in the file's order."""
    lines = (arch_dir / "mapfile.csv").read_text().splitlines()
    rows = [line.split(",") for line in lines if line and not line.startswith("#")]
    return [(row[0], row[2]) for row in rows if row[3] == "core"]


def runs(values: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each run of consecutive values."""
    for _, group in itertools.groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0]):
        run = [value for _, value in group]
        yield run[0], run[-1]


def matching(pattern: str, count: int) -> list[int]:
    """The numbers below count whose upper-case hex spelling matches."""
    regex = re.compile(pattern.replace("[:xdigit:]", "0-9A-Fa-f"))
    return [value for value in range(count) if regex.fullmatch(f"{value:X}")]


def expand(pattern: str) -> list[int]:
    """Every number that a pattern of hex digits and bracket sets spells."""
    if not re.fullmatch(r"0x([0-9a-f]|\[[0-9a-f-]+\])+", pattern):
        raise ValueError(f"cannot turn the pattern {pattern} into numbers")
    places = [re.findall(place, HEX_DIGITS) for place in re.findall(r"\[.*?\]|.", pattern[2:])]
    return [int("".join(digits), 16) for digits in itertools.product(*places)]


def split_x86(pattern: str) -> list[str]:
    """The patterns of the vendor, family, model and stepping."""
    return [*re.split(r"-(?![^\[]*\])", pattern), "."][:4]


def x86_rows(pattern: str, model: str) -> Iterator[str]:
    vendor, family, models, steppings = split_x86(pattern)
    for low, high in runs(matching(models, 0x100)):
        for first, last in runs(matching(steppings, 0x10)):
            yield (f'X86_CPU("{model}", "{vendor}", {int(family)}, '
                   f"{low:#04x}, {high:#04x}, {first:#x}, {last:#x})")


def arm64_rows(pattern: str, model: str) -> Iterator[str]:
    yield f'ARM64_CPU("{model}", {int(pattern, 16):#010x})'


def powerpc_rows(pattern: str, model: str) -> Iterator[str]:
    head = pattern.removesuffix(XDIGIT + "{4}")
    span = 1 if head == pattern else 0x10000
    for low, high in runs(expand(head)):
        yield f'POWERPC_CPU("{model}", {low * span:#010x}, {(high + 1) * span - 1:#010x})'


def riscv_rows(pattern: str, model: str) -> Iterator[str]:
    vendors, arches, impl = re.split(r"-(?=0x)", pattern)
    head = impl.removesuffix(XDIGIT + "+")
    if head == "0x":
        macro, ranges = "RISCV_CPU", [(0, 2**64 - 1)]
    else:
        macro, ranges = "RISCV_CPU" if head == impl else "RISCV_CPU_SERIES", [*runs(expand(head))]
    if macro == "RISCV_CPU_SERIES" and ranges[-1][1] > 0xf:
        raise ValueError(f"{pattern}: a row can test only the first digit of mimpid")
    for vendor, arch, (low, high) in itertools.product(expand(vendors), expand(arches), ranges):
        yield f'{macro}("{model}", {vendor:#x}, {arch:#x}, {low:#x}, {high:#x})'


def model_rows(arch_dir: Path) -> list[str]:
    convert = {"x86": x86_rows, "arm64": arm64_rows,
               "powerpc": powerpc_rows, "riscv": riscv_rows}[arch_dir.name]
    rows = []
    for pattern, folder in read(arch_dir):
        converted = list(convert(pattern, Path(folder).name))
        if not converted:
            raise ValueError(f"the pattern {pattern} matches no CPU")
        rows += converted
    return rows
