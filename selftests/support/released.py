# SPDX-License-Identifier: GPL-2.0-only
"""The releases, built from git's history."""

import subprocess
import unittest
from pathlib import Path

from .cache import cached
from .paths import ROOT
from .process import call, make, note
from .tool import require

# Add each release here. Programs written for it, and the files that it saved, must keep working.
COMMITS = {
    "0.1.0": "3de2d7f35875e7c9967e73c0601c356b36a72cc4",
}
LATEST = list(COMMITS)[-1]


def build(version: str = LATEST) -> Path:
    """Return the top of a release's tree, with its tools in build/, or skip the test."""
    commit = COMMITS[version]
    git = [require("git"), "-c", f"safe.directory={ROOT}", "-C", str(ROOT)]
    if subprocess.run([*git, "cat-file", "-e", commit], capture_output=True).returncode:
        raise unittest.SkipTest(f"this checkout's history lacks release {version} ({commit:.7})")

    def fill(folder: Path) -> None:
        note(f"building release {version}")
        archive = folder / "source.tar"
        call(*git, "archive", "--output", archive, commit)
        call("tar", "-C", folder, "-xf", archive)
        archive.unlink()
        make("-C", folder, "tools", "CFLAGS=-O2")

    return cached(f"release-{version}", fill, commit)
