# SPDX-License-Identifier: LGPL-2.1-only
"""Counts that the program itself wants to see, as rows."""

import contextlib
import ctypes
import math
import os
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterator, Sequence
from typing import Literal, TypedDict

from ._library import (INHERIT, PROCESS, RATIOS, START_ON_EXEC, THREAD, SetOptions, Value, check,
                       decode, encode, library)

DEFAULT_EVENTS = "task-clock,page-faults,cycles,instructions,branches,branch-misses"

Names = str | Sequence[str]


class Row(TypedDict):
    """A count or a metric. Every row has every key, so a list of them makes a DataFrame."""

    kind: Literal["count", "metric"]
    name: str
    value: float | None
    unit: str
    state: str
    reason: str | None
    note: str | None
    coverage: float | None
    raw: int | None
    enabled: int | None
    running: int | None


def _row(value: Value) -> Row:
    known = not math.isnan(value.value)
    state = decode(library.pmutab_state_name(value.state))
    opened = not value.is_metric and state != "unsupported"
    return Row(kind="metric" if value.is_metric else "count", name=decode(value.name),
               value=value.value if known else None, unit=decode(value.unit), state=state,
               reason=decode(value.reason) if value.reason else None,
               note=decode(value.note) if value.note else None,
               coverage=value.coverage if known else None, raw=value.raw if opened else None,
               enabled=value.enabled if opened else None, running=value.running if opened else None)


def _names(names: Names) -> bytes | None:
    return encode(names if isinstance(names, str) else ",".join(names)) or None


@contextlib.contextmanager
def _counting(events: Names, metrics: Names, target: int, flags: int = 0) -> Iterator[list[Row]]:
    options = SetOptions(size=ctypes.sizeof(SetOptions), metrics=_names(metrics), target=target,
                         events=_names(events if events or metrics else DEFAULT_EVENTS),
                         flags=flags | RATIOS)
    handle = ctypes.c_void_p()
    rows: list[Row] = []
    check(library.pmutab_set_open(ctypes.byref(options), ctypes.byref(handle)))
    try:
        if not flags & START_ON_EXEC:
            check(library.pmutab_set_start(handle))
        yield rows
        check(library.pmutab_set_stop(handle))
        rows += [_row(library.pmutab_set_value(handle, index).contents)
                 for index in range(check(library.pmutab_set_read(handle)))]
    finally:
        library.pmutab_set_close(handle)


def counting(events: Names = (), metrics: Names = (), *,
             team: bool = True) -> contextlib.AbstractContextManager[list[Row]]:
    """Count a `with` block. The list that it gives is filled when the block ends.

    `events` and `metrics` are as for -e and -M of `pmutab stat`. Every thread of the process is
    counted, with the threads and children that they start; without `team`, only the caller is.
    """
    return _counting(events, metrics, PROCESS if team else THREAD)


def count(work: Callable[[], object] | Sequence[str | os.PathLike[str]], events: Names = (),
          metrics: Names = (), *, team: bool = True) -> list[Row]:
    """Count a call of a function, as counting() does, or a command given as a list of words.

    A command that fails raises subprocess.CalledProcessError.
    """
    if callable(work):
        with counting(events, metrics, team=team) as rows:
            result = work()
        if isinstance(result, Coroutine):
            result.close()
        if isinstance(result, (Coroutine, Generator, AsyncGenerator)):
            raise TypeError("the function gave a coroutine or a generator, whose work has not run; "
                            "use counting() around the code that runs it")
        return rows
    if isinstance(work, str) or not work:
        raise TypeError("count() takes a function or a list of words; counting() counts a block")
    import subprocess
    # The child inherits the stopped counters, and its exec starts only its own.
    with _counting(events, metrics, THREAD, INHERIT | START_ON_EXEC) as rows:
        subprocess.run(work, check=True)
    return rows
