# SPDX-License-Identifier: GPL-2.0-only
"""Downloads and slow builds, shared by every checkout of this user."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .paths import CACHE


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes away from a file or folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def digest(*recipe: object) -> str:
    """A short name for plain data."""
    return hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]


def cached(name: str, fill: Callable[[Path], object], recipe: object = None) -> Path:
    """Return a cache folder, which `fill` makes on first use and whenever `recipe` is new.

    The folder appears by a rename, so it is either whole or absent.
    """
    folder = CACHE / f"{name}-{digest(recipe)}"
    if folder.exists():
        return folder
    with locked(folder):
        if not folder.exists():
            partial = Path(f"{folder}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder
