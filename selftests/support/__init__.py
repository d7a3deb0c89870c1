# SPDX-License-Identifier: GPL-2.0-only
"""What test programs share. Documentation/testing.rst shows it in use."""

from .bench import Benchmark, measure, peak_memory
from .ktap import diagnostic, main
from .linux import linux_tarball, linux_tree, pmu_events
from .paths import BUILD, CACHE, FIXTURES, PMUTAB, ROOT, SELFTESTS, shared_data
from .process import Result, SetupError, parse_rows
from .sysroot import make_sysroot
from .terminal import on_terminal
from .tool import compile_c, environment, has_core_pmu, pmutab, require, rows, run, scratch

__all__ = [
    "BUILD", "Benchmark", "CACHE", "FIXTURES", "PMUTAB", "ROOT", "Result", "SELFTESTS",
    "SetupError", "compile_c", "diagnostic", "environment", "has_core_pmu", "linux_tarball",
    "linux_tree", "main", "make_sysroot", "measure", "on_terminal", "parse_rows", "peak_memory",
    "pmu_events", "pmutab", "require", "rows", "run", "scratch", "shared_data",
]
