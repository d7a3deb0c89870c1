# SPDX-License-Identifier: GPL-2.0-only
"""Run the built tool, and build programs for it to measure."""

import atexit
import functools
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .paths import BUILD, FIXTURES, PMUTAB, ROOT
from .process import Result, Row, Word, call

PUBLIC_HEADERS = ROOT / "tools" / "lib" / "pmutab" / "include"


@functools.cache
def _scratch_root() -> str:
    folder = tempfile.mkdtemp(prefix="pmutab-test-")
    os.chmod(folder, 0o755)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def scratch() -> Path:
    """A new empty folder, which goes when the test program ends."""
    folder = Path(tempfile.mkdtemp(dir=_scratch_root()))
    folder.chmod(0o755)
    return folder


def environment(extra: Mapping[str, Word] | None = None) -> dict[str, str]:
    """The caller's environment, without the user's own pmutab settings and imports."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("PMUTAB_")}
    env["XDG_DATA_HOME"] = os.path.join(_scratch_root(), "data")
    env.update({name: os.fspath(value) for name, value in (extra or {}).items()})
    return env


def run(*argv: Word, status: int | None = 0, env: Mapping[str, Word] | None = None,
        input: str | bytes = b"", timeout: float = 300, **options: Any) -> Result:
    """Run a command, and fail the test unless it exits with `status` (None for any)."""
    words = [os.fspath(word) for word in argv]
    done = subprocess.run(words, input=input.encode() if isinstance(input, str) else input,
                          capture_output=True, env=environment(env), timeout=timeout, **options)
    return Result(shlex.join(words), done.returncode,
                  done.stdout.decode(errors="surrogateescape"),
                  done.stderr.decode(errors="surrogateescape")).expect(status)


def pmutab(*arguments: Word, **options: Any) -> Result:
    """run() the built tool."""
    return run(PMUTAB, *arguments, **options)


def rows(command: str, *arguments: Word, kind: str | None = None, **options: Any) -> list[Row]:
    """The rows of `pmutab COMMAND --format json ARGUMENTS`. COMMAND may be two words."""
    return pmutab(*command.split(), "--format", "json", *arguments, **options).rows(kind)


def require(program: str) -> str:
    """Return a program's path, or skip the test."""
    path = shutil.which(program)
    if not path:
        raise unittest.SkipTest(f"{program} is not installed")
    return path


def has_core_pmu() -> bool:
    """Whether this machine's kernel drives hardware counters."""
    pmus = Path("/sys/bus/event_source/devices")
    return (pmus / "cpu").exists() or any(pmus.glob("*/cpus"))


def compile_c(source: Word, *flags: Word, libpmutab: bool = False, cc: str = "gcc",
              build: Path = BUILD) -> Path:
    """Compile a file (absolute, or under fixtures/) or C text, and return the program."""
    folder = scratch()
    if isinstance(source, str) and "\n" in source:
        path = folder / "program.c"
        path.write_text(source)
    else:
        path = FIXTURES / source
    program = folder / path.stem
    library: list[Word] = []
    if libpmutab:
        library = ["-I", PUBLIC_HEADERS, build / "lib" / "libpmutab.a"]
    call(cc, "-O2", "-g", "-Wall", "-pthread", "-o", program, path, *flags, *library)
    return program
