# SPDX-License-Identifier: GPL-2.0-only
"""Child processes: the steps of a build, and the commands under test."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

Word = str | os.PathLike[str]
Row = dict[str, Any]
JOBS = len(os.sched_getaffinity(0))


class SetupError(Exception):
    """Something that a test needs could not be fetched, built or booted."""


def note(text: str) -> None:
    """Say what is taking time, in a form that KTAP readers pass over."""
    print(f"# {text}", file=sys.stderr, flush=True)


def call(*argv: Word, **options: Any) -> str:
    """Run a set-up step and return its output, which is shown only if it fails."""
    words = [os.fspath(word) for word in argv]
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    try:
        done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              encoding="utf-8", errors="replace", **options)
    except FileNotFoundError as error:
        raise SetupError(f"{error.filename} is missing; `make deps` installs it") from None
    output: str = done.stdout
    if done.returncode:
        tail = "\n".join(output.splitlines()[-60:])
        raise SetupError(f"{shlex.join(words)} exited with {done.returncode}:\n{tail}")
    return output


def make(*arguments: Word) -> str:
    """Run make on every core, free of the flags of a make that may have started us."""
    inherited = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL"}
    env = {name: value for name, value in os.environ.items() if name not in inherited}
    return call("make", "--no-print-directory", f"-j{JOBS}", *arguments, env=env)


def parse_rows(text: str, kind: str | None = None) -> list[Row]:
    """Parse JSON Lines, passing over messages between the rows."""
    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not JSON")

    rows = [json.loads(line, parse_constant=refuse)
            for line in text.split("\n") if line.startswith("{")]
    return [row for row in rows if kind in (None, row["kind"])]


@dataclass
class Result:
    """What a command did, on the host or in a guest."""

    command: str
    status: int
    stdout: str
    stderr: str

    def __str__(self) -> str:
        return (f"{self.command}\nexit status {self.status}\n"
                f"stdout:\n{self.stdout[-4000:]}\nstderr:\n{self.stderr[-4000:]}")

    def expect(self, status: int | None) -> "Result":
        """Fail the test on any other exit status. None accepts them all."""
        if status not in (None, self.status):
            raise AssertionError(f"expected exit status {status} from {self}")
        return self

    def rows(self, kind: str | None = None) -> list[Row]:
        """The JSON rows on either stream."""
        return parse_rows(self.stdout, kind) + parse_rows(self.stderr, kind)

    def row(self, kind: str | None = None, **fields: Any) -> Row:
        """The one row that has these field values."""
        found = [row for row in self.rows(kind) if fields.items() <= row.items()]
        if len(found) != 1:
            raise AssertionError(f"{len(found)} {kind} rows have {fields} in {self}")
        return found[0]
