# SPDX-License-Identifier: GPL-2.0-only
"""Build test programs, run them side by side, and add up their KTAP."""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from .cache import locked
from .ktap import Tally, diagnostic, judge
from .paths import BUILD, ROOT, SELFTESTS
from .process import JOBS, SetupError, make

# The slowest first, so that no core is left with a long test at the end.
COLLECTIONS = ("package", "module", "guest", "lint", "live", "fuzz", "cli", "lib")
PATTERNS = ("*_test.py", "*_test.c", "*_fuzz.c", "*_bench.py")
PRODUCTS = BUILD / "selftests"
# The first run of a guest test may have to download or build a kernel.
TIMEOUT = 2400


@dataclass
class Program:
    """One test program, known by its source file."""

    source: Path

    @property
    def name(self) -> str:
        return f"{self.source.parent.name}/{self.source.name}"

    @property
    def binary(self) -> Path:
        return PRODUCTS / self.source.parent.name / self.source.stem

    @property
    def is_fuzzer(self) -> bool:
        return self.source.stem.endswith("_fuzz")

    @property
    def make_target(self) -> str:
        return str(self.binary) if self.source.suffix == ".c" else "tools"

    def _fuzz_arguments(self, seconds: int | None) -> list[str]:
        topic = self.source.stem.removesuffix("_fuzz")
        seeds = [self.source.parent / "seeds" / name for name in (topic, self.source.stem)]
        arguments = [f"-artifact_prefix={self.binary}-", "-timeout=60", "-verbosity=0",
                     "-print_funcs=0", "-print_final_stats=1"]
        if seconds:
            corpus = Path(f"{self.binary}.corpus")
            corpus.mkdir(exist_ok=True)
            arguments += [f"-max_total_time={seconds}", str(corpus)]
        else:
            arguments.append("-runs=0")
        return arguments + [str(folder) for folder in seeds if folder.exists()]

    def command(self, options: argparse.Namespace) -> list[str]:
        if self.source.suffix == ".py":
            return [sys.executable, str(self.source), *options.only]
        if self.is_fuzzer:
            return [str(self.binary), *self._fuzz_arguments(options.fuzz_seconds)]
        return [str(self.binary), *(word for name in options.only for word in ("-t", name))]


def find(names: list[str]) -> list[Program]:
    """The programs that collection names and file names stand for."""
    programs = []
    for name in names:
        path = SELFTESTS / name if (SELFTESTS / name).exists() else Path(name).resolve()
        if path.is_file():
            programs.append(Program(path))
        elif path.is_dir():
            programs += [Program(source) for pattern in PATTERNS
                         for source in sorted(path.glob(pattern))]
        elif name not in (*COLLECTIONS, "bench"):
            raise SetupError(f"no collection or test is called {name}")
    return programs


def build(programs: list[Program]) -> dict[str, str]:
    """Build what the programs need, and return the errors by make target."""
    targets = sorted({program.make_target for program in programs})
    errors = {}
    with locked(PRODUCTS):
        try:
            make("-C", SELFTESTS, "-k", *targets)
        except SetupError:
            for target in targets:
                try:
                    make("-s", "-C", SELFTESTS, target)
                except SetupError as error:
                    errors[target] = str(error)
    return errors


class Runner:
    """Runs each program in a process group of its own, so that none leaves anything behind."""

    def __init__(self, options: argparse.Namespace, build_errors: dict[str, str]) -> None:
        self.options = options
        self.build_errors = build_errors
        self.groups: set[int] = set()

    def kill(self, *groups: int) -> None:
        for group in groups:
            self.groups.discard(group)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)

    def _execute(self, program: Program) -> tuple[str, int | None]:
        log = Path(f"{program.binary}.log")
        log.parent.mkdir(parents=True, exist_ok=True)
        env = dict(os.environ, PYTHONPATH=str(SELFTESTS), PYTHONUNBUFFERED="1",
                   PYTHONIOENCODING="utf-8:backslashreplace", UBSAN_OPTIONS="print_stacktrace=1")
        with log.open("w") as output:
            child = subprocess.Popen(program.command(self.options), cwd=ROOT, env=env,
                                     stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                     start_new_session=True)
        self.groups.add(child.pid)
        status = None
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = child.wait(self.options.timeout + (self.options.fuzz_seconds or 0))
        self.kill(child.pid)
        child.wait()
        return log.read_text(errors="replace"), status

    def run(self, program: Program) -> tuple[str, Tally, float]:
        """A program's output, its results and the seconds that it took."""
        if program.make_target in self.build_errors:
            return self.build_errors[program.make_target], Tally(failed=["does not build"]), 0
        start = time.monotonic()
        output, status = self._execute(program)
        if program.is_fuzzer:
            output += f"1..1\n{'ok' if status == 0 else 'not ok'} 1 {program.source.stem}\n"
        return output, judge(output, status), time.monotonic() - start


def show(output: str, tally: Tally, verbose: bool) -> None:
    """Print a program's output as a KTAP subtest: whole, or only what explains a failure."""
    for line in output.splitlines():
        routine = re.match(r"ok \d|# +(RUN|OK) |K?TAP version|1\.\.\d", line)
        if verbose or (tally.failed and not routine):
            print(f"  {line}" if verbose else f"#   {line.removeprefix('# ')}")


def run_all(programs: list[Program], options: argparse.Namespace) -> Tally:
    print(f"KTAP version 1\n1..{len(programs)}", flush=True)
    runner = Runner(options, build(programs))
    total = Tally()
    pool = ThreadPoolExecutor(options.jobs)
    try:
        running = {pool.submit(runner.run, program): program for program in programs}
        for number, future in enumerate(as_completed(running), 1):
            output, tally, seconds = future.result()
            name = running[future].name
            show(output, tally, options.verbose or len(programs) == 1)
            print(f"{'not ok' if tally.failed else 'ok'} {number} {name} "
                  f"# {tally} in {seconds:.1f} s", flush=True)
            total.add(tally, f"{name}: ")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        runner.kill(*runner.groups)
    return total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="COLLECTION|FILE", default=COLLECTIONS,
                        help=f"default: {' '.join(COLLECTIONS)}")
    parser.add_argument("-k", dest="only", action="append", default=[], metavar="NAME",
                        help="run only this test: part of its name in Python, all of it in C")
    parser.add_argument("-j", dest="jobs", type=int, default=JOBS, help="programs to run at once")
    parser.add_argument("-v", dest="verbose", action="store_true", help="show all output")
    parser.add_argument("--timeout", type=int, default=TIMEOUT, help="seconds for each program")
    parser.add_argument("--fuzz-seconds", type=int, metavar="N",
                        help="fuzz each target for this long, instead of replaying its seeds")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        programs = find(options.names)
        if not programs:
            raise SetupError("no test program was found")
        total = run_all(programs, options)
    except SetupError as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    except KeyboardInterrupt:
        return 130
    for name in total.skipped:
        diagnostic(f"skipped: {name}")
    for name in total.failed:
        diagnostic(f"FAILED: {name}")
    print(total)
    return 1 if total.failed else 0
