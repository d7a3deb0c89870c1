# SPDX-License-Identifier: LGPL-2.1-only
"""Named regions, whose totals are written when the program exits."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ._library import check, encode, library

Function = TypeVar("Function", bound=Callable[..., Any])

# Generators and coroutines leave their blocks in any order.
_end = library.pmutab_region_end_any


class Region:
    """A context manager and a decorator; see region().

    A region that cannot be counted raises nothing, because the report says what went wrong.
    """

    __slots__ = "_begin", "_name"

    def __init__(self, name: str, team: bool = False) -> None:
        if not isinstance(name, str):
            raise TypeError('a region needs a name, as in @pmutab.region("solve")')
        self._name = encode(name)
        self._begin = library.pmutab_region_begin_team if team else library.pmutab_region_begin

    def __enter__(self) -> None:
        self._begin(self._name)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        _end(self._name)

    def __call__(self, function: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        # These run when they are awaited or iterated, not when they are called.
        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            with self:
                return await function(*args, **kwargs)

        def generator(*args: Any, **kwargs: Any) -> Any:
            with self:
                return (yield from function(*args, **kwargs))

        if inspect.isasyncgenfunction(function):
            raise TypeError("put a `with pmutab.region(...)` block inside an async generator")
        wrapper = (coroutine if inspect.iscoroutinefunction(function) else
                   generator if inspect.isgeneratorfunction(function) else call)
        return cast(Function, functools.wraps(function)(wrapper))


@functools.lru_cache(maxsize=4096)
def region(name: str, team: bool = False) -> Region:
    """Count a `with` block, or each call of a decorated function, in the region `name`.

    With `team`, the region counts every thread of the process, such as NumPy's.
    """
    return Region(name, team)


def flush() -> None:
    """Write the regions' results so far. Counting goes on."""
    check(library.pmutab_region_flush())


# A worker of multiprocessing ends by os._exit(). If it was the first to load the library, no parent
# is there to write its results.
if "multiprocessing.util" in sys.modules and sys.modules["multiprocessing"].parent_process():
    sys.modules["multiprocessing.util"].Finalize(None, library.pmutab_region_flush, exitpriority=0)
