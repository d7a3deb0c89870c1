# SPDX-License-Identifier: GPL-2.0-only
"""Linux's source, from Debian: event data to test against, and its own test tools."""

from pathlib import Path

from .cache import cached
from .debian import Archive, host_architecture
from .process import call

SUITES = {"6.1": "bookworm", "7.3": "trixie-backports"}
NEWEST = "7.3"
# Reading the tarball takes a while, so all that tests need comes out in one pass.
PARTS = (
    "scripts/checkpatch.pl",
    "scripts/const_structs.checkpatch",
    "scripts/spelling.txt",
    "tools/perf/builtin-stat.c",
    "tools/perf/pmu-events",
    "tools/testing/selftests/kselftest",
    "tools/testing/selftests/kselftest.h",
    "tools/testing/selftests/kselftest_harness.h",
    "tools/testing/selftests/run_kselftest.sh",
)


def linux_tarball(version: str = NEWEST) -> Path:
    """Debian's linux-source-VERSION.tar.xz."""
    package = f"linux-source-{version}"
    archive = Archive(SUITES[version], host_architecture())
    root = cached(package, lambda folder: archive.extract([package], folder))
    return root / "usr" / "src" / f"{package}.tar.xz"


def linux_tree(version: str = NEWEST) -> Path:
    """A Linux tree that holds only PARTS."""
    def fill(folder: Path) -> None:
        call("tar", "-xf", linux_tarball(version), "-I", "xz -T0", "-C", folder,
             "--strip-components=1", *(f"linux-source-{version}/{part}" for part in PARTS))

    return cached(f"linux-parts-{version}", fill, PARTS)


def pmu_events(version: str = NEWEST) -> Path:
    """Linux's tools/perf/pmu-events folder."""
    return linux_tree(version) / "tools" / "perf" / "pmu-events"


def kselftest() -> Path:
    """The folder of kselftest_harness.h and run_kselftest.sh."""
    return linux_tree() / "tools" / "testing" / "selftests"
