# SPDX-License-Identifier: GPL-2.0-only
"""Run `pmutab export` and Debian's Prometheus programs on loopback."""

import contextlib
import http.client
import os
import re
import socket
import subprocess
import time
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from .cache import cached
from .debian import Archive, host_architecture
from .paths import PMUTAB
from .process import Word
from .tool import environment, scratch

T = TypeVar("T")
Sample = tuple[str, dict[str, str], float]

SERVING = r"serving http://127\.0\.0\.1:(\d+)/"


def debian_program(suite: str, package: str, name: str) -> Path:
    """Unpacked and not installed, since installing it would start a service."""
    archive = Archive(suite, host_architecture())
    folder = cached(package, lambda root: archive.extract([package], root), archive)
    return folder / "usr/bin" / name


def eventually(probe: Callable[[], T], what: str, seconds: float = 120) -> T:
    """The first true result of `probe`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if result := probe():
                return result
        time.sleep(0.05)
    raise AssertionError(f"gave up waiting for {what}")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def fetch(port: int, path: str = "/metrics") -> str:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as client:
        client.request("GET", path)
        response = client.getresponse()
        body = response.read().decode()
    if response.status != 200:
        raise ConnectionError(f"{path} gave {response.status}: {body}")
    return body


def parse_samples(page: str) -> list[Sample]:
    """Name, labels (still escaped) and value of each line."""
    return [(name, dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
            for name, labels, value in re.findall(r"^(\w+)(.*) (\S+)$", page, re.M)]


def values(page: str, name: str = "pmutab_events_total", **labels: str) -> list[float]:
    return [value for found, tags, value in parse_samples(page)
            if found == name and labels.items() <= tags.items()]


def require_cpu_counting() -> None:
    if os.geteuid() and int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 0:
        raise unittest.SkipTest("counting whole CPUs needs root")


class Daemon:
    """A process that ends with its `with` block."""

    def __init__(self, *argv: Word, **options: Any) -> None:
        self.log = scratch() / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(argv, stdout=log, stderr=log, env=environment(),
                                            **options)
        self.proc = Path(f"/proc/{self.process.pid}")
        self.port = 0

    def wait_for_port(self, pattern: str) -> int:
        """The port that it announces in its log."""
        def port() -> int:
            assert self.process.poll() is None, self.log.read_text()
            found = re.search(pattern, self.log.read_text())
            return int(found[1]) if found else 0

        self.port = eventually(port, "a port")
        return self.port

    def status(self, field: str) -> list[str]:
        [line] = re.findall(rf"^{field}:(.*)$", (self.proc / "status").read_text(), re.M)
        return str(line).split()

    def descriptors(self) -> int:
        return len(list((self.proc / "fd").iterdir()))

    def stop(self) -> int:
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


@contextlib.contextmanager
def exporter(*arguments: Word, **options: Any) -> Iterator[Daemon]:
    """An exporter on a port of the kernel's choice. It must last, and end cleanly."""
    with Daemon(PMUTAB, "export", "--listen", "0", *arguments, **options) as daemon:
        daemon.wait_for_port(SERVING)
        yield daemon
        assert daemon.stop() == 0, daemon.log.read_text()
