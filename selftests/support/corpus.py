# SPDX-License-Identifier: GPL-2.0-only
"""Build, record and score the programs of fixtures/c2c/corpus.

A program's "expect:" line gives its verdict and parts of the names that the report must have.
"allocation" marks the line that allocates the data. One with false sharing has a fixed form too:
C and C++ get -DFIXED, and Rust and Go keep the lines that end in "// fix".
"""

import functools
import os
import re
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .paths import FIXTURES
from .process import Word
from .tool import compile_c, pmutab, require, run, scratch

CORPUS = FIXTURES / "c2c" / "corpus"
ATTEMPTS = 6
# Samples taken while another CPU was at work.
ENOUGH = 400
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Program:
    source: Path

    @property
    def verdicts(self) -> list[str]:
        return [word for word in self._expected() if word in ("false", "true", "none")]

    @property
    def names(self) -> list[str]:
        return [word for word in self._expected() if word not in (*self.verdicts, "or")]

    @property
    def allocation(self) -> str | None:
        lines = enumerate(self.source.read_text().splitlines(), 1)
        return next((f"{self.source.name}:{n}" for n, line in lines
                     if line.endswith("// allocation")), None)

    def _expected(self) -> list[str]:
        return str(re.findall(r"// expect: (.*)", self.source.read_text())[0]).split()

    def build(self, optimised: bool, fixed: bool = False, folder: Path | None = None) -> Path:
        folder = folder or scratch()
        program, source, text = folder / "program", folder / self.source.name, \
            self.source.read_text()
        source.write_text(text if fixed else re.sub(r"(?m)^.*// fix$", "", text))
        level = "2" if optimised else "0"
        c_flags: list[Word] = [f"-O{level}", "-g", "-pthread", "-I", CORPUS,
                               "-DFIXED" if fixed else "-UFIXED"]
        # Debian's compilers, and not whichever a version manager puts first.
        commands: dict[str, list[Word]] = {
            ".c": ["gcc", *c_flags], ".cc": ["g++", *c_flags],
            ".rs": ["/usr/bin/rustc", "--edition=2021", "-g", f"-Copt-level={level}"],
            ".go": ["/usr/bin/go", "build", *([] if optimised else ["-gcflags=-N -l"])]}
        compiler, *flags = commands[source.suffix]
        run(require(str(compiler)), *flags, "-o", program, source, timeout=600,
            env={"GOCACHE": GO_CACHE, "CGO_ENABLED": "0", "GO111MODULE": "off"})
        return program


GO_CACHE = scratch()


def programs() -> list[Program]:
    return [Program(path) for path in sorted(CORPUS.iterdir()) if path.suffix != ".h"]


def report(path: Path, *options: Word) -> Rows:
    return list(pmutab("c2c", "report", "--format", "json", "-i", path, *options).rows())


@functools.cache
def spread() -> Path:
    return compile_c("c2c/spread.c")


def record(*command: Word, ms: int = 300, options: tuple[Word, ...] = ()) -> Path:
    """Where it is allowed, a higher priority helps the threads to run at once."""
    path = scratch() / "perf.data"
    pmutab("c2c", "record", "--timer", "-o", path, *options, "--", "nice", "-n", "-15", spread(),
           str(ms), *command)
    return path


def record_enough(*command: Word, options: tuple[Word, ...] = ()) -> Path:
    """Record for longer and longer, until the report no longer calls anything unknown."""
    if len(os.sched_getaffinity(0)) < 2:
        raise unittest.SkipTest("threads cannot run at once on one CPU")
    for attempt in range(ATTEMPTS):
        path = record(*command, ms=200 << attempt, options=options)
        rows = report(path)
        # Threads that fight over a mutex are mostly asleep or in the kernel.
        at_once = rows[0]["concurrent"] >= ENOUGH or rows[0]["sharing"] == "true"
        if at_once and all(row.get("sharing") != "unknown" for row in rows):
            return path
    if rows[0]["concurrent"] < 10 * ENOUGH:
        raise unittest.SkipTest("the machine is too busy for two threads to run at once")
    return path


def alarms(rows: Rows) -> Rows:
    return [row for row in rows if row["kind"] == "line" and row["sharing"] in ("false", "mixed")]


def has_members(program: Program, rows: Rows) -> bool:
    members = [row["member"] or "" for row in rows if row["kind"] == "access"]
    return all(any(name in member for member in members) for name in program.names)


def has_allocation(program: Program, rows: Rows) -> bool:
    return any(row["allocation"] == program.allocation for row in rows
               if row["kind"] in ("line", "access") and row["allocation"])
