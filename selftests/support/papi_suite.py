# SPDX-License-Identifier: GPL-2.0-only
"""PAPI's own tests and tools, from Debian's packages, and a way to run them with either library."""

import inspect
import os
import re
import unittest
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .cache import cached
from .compat import headers
from .debian import Archive
from .ktap import diagnostic
from .paths import BUILD
from .process import JOBS, Result, Word, call, note

PACKAGES = ("papi-examples", "papi-tools", "libpapi-dev", "libpapi7.0", "libpfm4", "libgomp1",
            "libgfortran5", "libquadmath0", "libgcc-s1", "libcrypt1", "libsde1")
# `make check-papi` runs every test with both libraries.
WHOLE = os.environ.get("PAPI_SUITE") == "whole"
FOLDERS = ("ctests", "validation_tests", "ftests")
# The first five need MPI. The others are stale, and PAPI's own Makefiles leave them out.
UNBUILT = [f"ctests/{name}.c" for name in """cpi mpi_hl mpi_omp_hl mpifirst pernode
    native nineth overflow_values val_omp""".split()]
UNBUILT += ["ftests/nineth.F", "validation_tests/vector_testcode.c"]
# The first three are helpers. PAPI's own runner leaves out the others.
UNRUN = """attach_target burn filter_helgrind
    krentel_pthreads_race memleak_check omptough pthrtough2 timer_overflow""".split()

# Tests run their neighbours from the current folder, write there, and leave children behind.
RUN = """
cd "$(mktemp -d)" && ln -s {folder}/ctests/* . || exit
LD_LIBRARY_PATH={path} setsid timeout -s KILL {seconds} {folder}/{test} >output 2>&1 &
wait $!
status=$?
kill -KILL -$! 2>/dev/null
cat output
rm -r "$PWD"
exit $status
"""

# Runs a shell command where the suite is, and returns its result whatever its status.
Shell = Callable[[str], Result]


def unpacked(suite: str, architecture: str) -> Path:
    """A root with Debian's PAPI."""
    archive = Archive(suite, architecture)
    names = [name for name in PACKAGES if architecture == "amd64" or name != "libquadmath0"]
    return cached(f"papi-{architecture}", lambda root: archive.extract(names, root),
                  (archive, names))


def _is_program(source: Path) -> bool:
    return bool(re.search(r"(?im)\bmain\s*\(|^ +program ", source.read_text(errors="replace")))


def _compile(root: Path, folder: Path, triplet: str, includes: list[Path], fortran: bool) -> None:
    note(f"building PAPI's tests for {triplet}")
    examples = root / "usr/share/doc/papi-examples/examples"
    sources = sorted(path for name in ("testlib", *FOLDERS)
                     for path in (examples / name).glob("*.[cF]" if fortran else "*.c")
                     if str(path.relative_to(examples)) not in UNBUILT)
    programs = [path for path in sources if _is_program(path)]
    flags: list[Word] = ["-O1", "-w", "-Dlinux", *(f"-I{path}" for path in (
        *includes, examples / "testlib", examples / "validation_tests"))]
    # Debian's Makefiles lack variables that they use, but tell each test's definitions.
    recipes = (examples / "ctests/Makefile").read_text()
    libraries = root / "usr/lib" / triplet

    def build(source: Path) -> None:
        command: list[Word] = [f"{triplet}-gcc", *flags]
        if source.suffix == ".F":
            command = ["gfortran", "-ffixed-line-length-none", "-fallow-argument-mismatch", *flags]
        recipe = re.search(rf"\$\(CC.* {re.escape(source.name)} .*", recipes)
        command += re.findall(r"-D\w+", recipe[0] if recipe else "")
        if source not in programs:
            call(*command, "-c", source, "-o", folder / f"{source.stem}.o")
            return
        (folder / source.parent.name).mkdir(exist_ok=True)
        call(*command, "-fopenmp", source, folder / "helpers.a", libraries / "libpapi.so.7.0",
             "-lm", "-s", f"-Wl,--as-needed,-rpath-link,{libraries}", "-o",
             folder / source.parent.name / source.stem)

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(build, (path for path in sources if path not in programs)))
        call("ar", "rcs", folder / "helpers.a", *sorted(folder.glob("*.o")))
        list(pool.map(build, programs))
    for path in [*folder.glob("*.[oa]")]:
        path.unlink()


def built(root: Path, triplet: str, our_headers: bool) -> Path:
    """A folder of the tests. With our headers, they are for this machine and include Fortran's."""
    ours = [headers("papi"), BUILD / "generated/papi"]
    includes = ours if our_headers else [root / "usr/include"]
    recipe = (root, UNBUILT, inspect.getsource(_compile),
              [path.read_text() for folder in includes for path in sorted(folder.glob("*papi*.h"))])
    return cached(f"papi-tests-{triplet}",
                  lambda folder: _compile(root, folder, triplet, includes, our_headers), recipe)


def tests(folder: Path, usual: str) -> list[str]:
    """Those that the pattern `usual` matches, unless the whole suite was asked for."""
    names = [f"{name}/{path.name}" for name in FOLDERS for path in sorted(folder.glob(f"{name}/*"))
             if path.name not in UNRUN]
    return [name for name in names if WHOLE or re.fullmatch(usual, name, re.X)]


def run_test(shell: Shell, folder: Word, test: str, libraries: Iterable[Word],
             seconds: int = 300) -> tuple[str, str]:
    """PASSED, SKIPPED or FAILED, and the end of the test's output."""
    path = ":".join(map(str, libraries))
    done = shell(RUN.format(folder=folder, test=test, path=path, seconds=seconds))
    words = set(re.findall(r"\b(PASSED|SKIPPED|FAILED)\b", done.stdout))
    if done.status or "FAILED" in words or not words:
        return "FAILED", f"status {done.status}: {done.stdout[-1500:]}"
    return "SKIPPED" if "SKIPPED" in words else "PASSED", done.stdout[-1500:]


def compare(case: unittest.TestCase, shell: Shell, folder: Word, names: list[str],
            ours: Iterable[Word], debians: Iterable[Word]) -> None:
    """Fail for each test that only Debian's PAPI passes, and list the others that we do not."""
    verdicts: Counter[tuple[str, str]] = Counter()
    for name in names:
        verdict, output = run_test(shell, folder, name, ours)
        theirs = "not needed"
        if WHOLE or verdict != "PASSED":
            theirs, _ = run_test(shell, folder, name, debians)
        if verdict != "PASSED" and (WHOLE or verdict != theirs):
            diagnostic(f"{name}: {verdict} with ours, {theirs} with Debian's")
        verdicts[verdict, theirs] += 1
        with case.subTest(name):
            case.assertFalse(verdict != "PASSED" and theirs == "PASSED", ascii(output))
    for (verdict, theirs), nr in sorted(verdicts.items()):
        diagnostic(f"{nr} {verdict} with ours, {theirs} with Debian's")
    case.assertIn("PASSED", [verdict for verdict, _ in verdicts])
