# SPDX-License-Identifier: GPL-2.0-only
"""Machines described in plain text, as trees for --sysroot.

    # A comment.
    include other.txt                     the lines of another fixture
    sys/devices/system/cpu/online = 0-3   a line of a file; naming the file again replaces it
    proc/cpuinfo =
        processor : 0                     indented lines continue the file
        .                                 an empty line in it
    sys/cpu{0..3}/core_id = {}            a range; {} is its number
    sys/bus/x -> ../devices/x             a symbolic link
    sys/empty/                            a folder
"""

import re
from collections.abc import Iterator
from pathlib import Path

from .paths import FIXTURES
from .process import Word
from .tool import scratch


def _entries(text: str, folder: Path) -> Iterator[str]:
    for entry in re.findall(r"^[^#\s].*(?:\n[ \t]+\S.*)*", text, re.M):
        if entry.startswith("include "):
            other = folder / entry.split()[1]
            yield from _entries(other.read_text(), other.parent)
        elif span := re.search(r"\{(\d+)\.\.(\d+)\}", entry.split()[0]):
            for number in map(str, range(int(span[1]), int(span[2]) + 1)):
                yield entry.replace(span[0], number).replace("{}", number)
        else:
            yield entry


def _create(root: Path, entry: str) -> None:
    first, *more = entry.split("\n")
    parsed = re.fullmatch(r"/?(\S+)(?: +(=|->) ?(.*))?", first)
    if not parsed or not (parsed[2] or first.endswith("/")):
        raise ValueError(f"bad sysroot line: {first}")
    path = root / parsed[1]
    path.parent.mkdir(parents=True, exist_ok=True)
    if parsed[2] == "=":
        lines = [parsed[3]] if parsed[3] or not more else []
        lines += ["" if line.strip() == "." else line.lstrip() for line in more]
        path.write_text("".join(f"{line}\n" for line in lines))
    elif parsed[2] == "->":
        path.symlink_to(parsed[3])
    else:
        path.mkdir(exist_ok=True)


def make_sysroot(*parts: Word) -> Path:
    """Build a tree from fixture files (absolute, or under fixtures/) and fixture text."""
    root = scratch()
    for part in parts:
        text = part if isinstance(part, str) and re.search(r"\s", part) else None
        folder = FIXTURES
        if text is None:
            text, folder = (FIXTURES / part).read_text(), (FIXTURES / part).parent
        for entry in _entries(text, folder):
            _create(root, entry)
    return root
