# SPDX-License-Identifier: GPL-2.0-only
"""Run the built tool with a terminal for its output."""

import errno
import os
import pty
import subprocess
import termios
from collections.abc import Mapping

from .paths import PMUTAB
from .process import Result, Word
from .tool import environment


def _read_until_closed(terminal: int) -> bytes:
    """One read() may give only part of what was written. The end shows as EIO."""
    drawn = b""
    try:
        while piece := os.read(terminal, 65536):
            drawn += piece
    except OSError as error:
        if error.errno != errno.EIO:
            raise
    return drawn


def on_terminal(*arguments: Word, status: int | None = 0, size: tuple[int, int] = (24, 80),
                env: Mapping[str, Word] | None = None) -> str:
    """All that pmutab writes, on both streams, to a colour terminal of `size`."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, size)
    variables = environment({"TERM": "xterm", "NO_COLOR": "", **(env or {})})
    with subprocess.Popen([PMUTAB, *arguments], stdin=subprocess.DEVNULL, stdout=theirs,
                          stderr=theirs, env=variables) as process:
        os.close(theirs)
        drawn = _read_until_closed(ours).decode(errors="surrogateescape")
    os.close(ours)
    command = " ".join(["pmutab", *(os.fspath(word) for word in arguments)])
    return Result(command, process.returncode, drawn, "").expect(status).stdout
