# SPDX-License-Identifier: GPL-2.0-only
"""Measure commands beside a peer, and hold the ratio against a target."""

import os
import statistics
import time
import unittest
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .ktap import diagnostic
from .process import Word
from .tool import environment, run, scratch


@dataclass
class Cost:
    """Medians for one command, in seconds."""

    wall: float
    cpu: float


def _run_once(argv: list[str], env: dict[str, str]) -> Cost:
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(argv[0], argv, env, file_actions=silence), 0)
    wall = time.perf_counter() - start
    if status:
        raise AssertionError(f"{argv} exited with {os.waitstatus_to_exitcode(status)}")
    return Cost(wall, usage.ru_utime + usage.ru_stime)


def measure(*commands: Sequence[Word], runs: int = 20,
            env: Mapping[str, Word] | None = None) -> list[Cost]:
    """Run the commands in turn, so that all see the same machine, after one warm-up each."""
    argvs = [[os.fspath(word) for word in command] for command in commands]
    variables = environment(env)
    rounds = [[_run_once(argv, variables) for argv in argvs] for _ in range(runs + 1)]
    return [Cost(statistics.median(cost.wall for cost in costs),
                 statistics.median(cost.cpu for cost in costs)) for costs in zip(*rounds[1:])]


def peak_memory(*argv: Word, env: Mapping[str, Word] | None = None) -> int:
    """A command's largest resident set, in KiB."""
    # A child of Python would start with Python's own high-water mark.
    figure = scratch() / "rss"
    run("time", "-f", "%M", "-o", figure, *argv, env=env)
    return int(figure.read_text())


class Benchmark(unittest.TestCase):
    """A missed target fails the case, and its other figures are still printed."""

    def report(self, what: str, ours: float, peer: str, theirs: float, unit: str = "",
               at_most: float | None = None, at_least: float | None = None) -> None:
        """Print ours / theirs beside its target. "10 times as fast" is at_most=0.1."""
        ratio = ours / theirs
        line = f"{what}: {ours:.4g} {unit} against {theirs:.4g} {unit} for {peer}"
        line = f"{' '.join(line.split())}, ratio {ratio:.3g}"
        met = (at_most is None or ratio <= at_most) and (at_least is None or ratio >= at_least)
        for word, bound in (("at most", at_most), ("at least", at_least)):
            if bound is not None:
                line += f" (target {word} {bound:.3g}: {'met' if met else 'MISSED'})"
        diagnostic(line)
        with self.subTest(what):
            self.assertTrue(met, "the target was missed")
