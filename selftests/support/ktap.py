# SPDX-License-Identifier: GPL-2.0-only
"""Run unittest cases and print KTAP; count the results in a program's KTAP."""

import re
import signal
import sys
import traceback
import unittest
from dataclasses import dataclass, field
from typing import Any, NoReturn

KSFT_SKIP = 4


def diagnostic(text: str) -> None:
    """Print text that no reader can take for a result."""
    for line in text.splitlines():
        print(f"# {line}", flush=True)


class KtapResult(unittest.TestResult):
    """One line for each test, and for each class or module whose set-up failed or skipped."""

    def __init__(self) -> None:
        super().__init__()
        self.lines = 0
        self.current: unittest.TestCase | None = None
        self.failed = False

    def _print(self, test: unittest.TestCase, verdict: str, directive: str = "") -> None:
        self.lines += 1
        name = test.id().replace("__main__.", "").replace("#", "")
        print(" ".join(f"{verdict} {self.lines} {name} {directive}".split()), flush=True)

    def _fail(self, test: unittest.TestCase, err: Any) -> None:
        frames = err[2]
        while frames and "__unittest" in frames.tb_frame.f_globals:
            frames = frames.tb_next
        diagnostic(f"{test}\n" + "".join(traceback.format_exception(err[0], err[1], frames)))
        if self.current:
            self.failed = True
        else:
            self._print(test, "not ok")

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.current, self.failed = test, False

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        if self.failed:
            self._print(test, "not ok")
        self.current, self.failed = None, False

    def addSuccess(self, test: unittest.TestCase) -> None:
        self._print(test, "ok")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self._print(test, "ok", f"# SKIP {reason}")

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        super().addError(test, err)
        self._fail(test, err)

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addFailure(test, err)
        self._fail(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err:
            self._fail(subtest, err)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self._print(test, "ok", "# SKIP known to fail")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        super().addUnexpectedSuccess(test)
        self.failed = True


def main() -> NoReturn:
    """Run the calling program's tests; arguments keep those whose names contain one."""
    # nohup and a script's "&" ignore these, and so would every command that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in signal.SIGHUP, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)
    loader = unittest.TestLoader()
    if sys.argv[1:]:
        loader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]]
    result = KtapResult()
    print("KTAP version 1", flush=True)
    loader.loadTestsFromModule(sys.modules["__main__"]).run(result)
    print(f"1..{result.lines}", flush=True)
    sys.exit(0 if result.wasSuccessful() else 1)


@dataclass
class Tally:
    """Counts of results, with the names of those that did not pass."""

    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def add(self, other: "Tally", prefix: str) -> None:
        self.passed += other.passed
        self.failed += [prefix + name for name in other.failed]
        self.skipped += [prefix + name for name in other.skipped]

    def __str__(self) -> str:
        return f"{self.passed} passed, {len(self.failed)} failed, {len(self.skipped)} skipped"


def judge(output: str, status: int | None) -> Tally:
    """Count a program's results. `status` is None if it had to be killed."""
    tally = Tally()
    results = re.findall(r"^(ok|not ok) \d+ ?(.*)$", output, re.M)
    for verdict, name in results:
        if verdict == "not ok":
            tally.failed.append(name)
        elif re.search(r"# (SKIP|XFAIL)", name):
            tally.skipped.append(name)
        else:
            tally.passed += 1

    plan = re.search(r"^1\.\.(\d+)", output, re.M)
    if status is None:
        tally.failed.append("timed out")
    elif status < 0:
        tally.failed.append(f"killed by signal {-status}")
    elif not plan:
        tally.failed.append(f"gave no plan, and exited with {status}")
    elif int(plan[1]) != len(results):
        tally.failed.append(f"planned {plan[1]} results and gave {len(results)}")
    elif not results:
        tally.failed.append("ran no test")
    elif status and not tally.failed and not (status == KSFT_SKIP and tally.skipped):
        tally.failed.append(f"exited with {status}")
    return tally
