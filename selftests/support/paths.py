# SPDX-License-Identifier: GPL-2.0-only
"""Where the checkout, its products and the cache are."""

import os
import unittest
from pathlib import Path

SELFTESTS = Path(__file__).resolve().parent.parent
ROOT = SELFTESTS.parent
FIXTURES = SELFTESTS / "fixtures"
BUILD = ROOT / "build"
PMUTAB = BUILD / "bin" / "pmutab"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "pmutab"


def shared_data(name: str) -> Path:
    """Return a reference file that is kept beside the checkout, or skip the test."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        raise unittest.SkipTest(f"no reference data at ../shared/data/{name}")
    return path
