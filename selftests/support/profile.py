# SPDX-License-Identifier: GPL-2.0-only
"""Build recordings of a real program, in which every sample is known."""

import functools
import re
from pathlib import Path
from typing import Any

from .perfdata import Recording
from .process import Result, Word
from .tool import pmutab, require, run

FIELDS = ("identifier", "ip", "tid", "time", "period", "callchain")
BASE = 0x555500000000
USER_CONTEXT = 2**64 - 512
PID = 2**31 - 7


@functools.cache
def _symbols(program: Path) -> dict[str, int]:
    listing = run(require("nm"), "--defined-only", program).stdout
    return {name: int(address, 16) for address, name in re.findall(r"(\w+) . (.+)", listing)}


class Profile(Recording):
    """One process that runs `program`, with an event for each name."""

    def __init__(self, program: Path, *names: str, order: str = "<") -> None:
        names = names or ("cycles",)
        super().__init__(*[FIELDS] * len(names), order=order)
        self.features[12] = self.pack("II", len(names), 0) + b"".join(
            self.pack("I", 0) + self.string(name) for name in names)
        self._symbols = _symbols(program)
        self.comm(PID, PID, "demo")
        self.mmap(PID, BASE, 1 << 20, str(program), code=True)

    def address(self, symbol: str) -> int:
        return BASE + self._symbols[symbol]

    def add(self, count: int, *stack: str | int, period: int = 1000, event: int = 0) -> "Profile":
        """The stack is innermost first, of functions or addresses."""
        ips = [self.address(at) + 1 if isinstance(at, str) else at for at in stack]
        chain = [USER_CONTEXT, *ips] if len(ips) > 1 else []
        self.time += 1000
        body = self.pack(f"QQIIQQQ{len(chain)}Q", event + 1, ips[0], PID, PID, self.time, period,
                         len(chain), *chain)
        self.records += [self.frame(9, body, 2)] * count
        return self

    def report(self, *options: Word, **more: Any) -> Result:
        return pmutab("profile", "-i", self.save(), *options, **more)

    def json(self, *options: Word) -> Result:
        return self.report("--format", "json", *options)
