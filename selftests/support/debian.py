# SPDX-License-Identifier: GPL-2.0-only
"""Packages of any Debian suite and architecture, without root.

apt runs with a state of its own, the machine's mirror and Debian's archive keys.
"""

import functools
import os
import platform
import re
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .cache import locked
from .paths import CACHE
from .process import SetupError, call, note

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
INDEX_LIFETIME = 3600


@functools.cache
def mirror() -> str:
    """The Debian mirror that this machine's apt uses."""
    targets = call("apt-get", "indextargets", "--no-release-info",
                   "--format", "$(RELEASE) $(COMPONENT) $(REPO_URI)")
    found = re.search(r"^(?:bookworm|trixie|(?:old)*stable) main (\S+)$", targets, re.M)
    if not found:
        raise SetupError("apt has no source for Debian 12 or 13")
    return found[1]


def host_architecture() -> str:
    return call("dpkg", "--print-architecture").strip()


def host_suite() -> str:
    return platform.freedesktop_os_release().get("VERSION_CODENAME", "")


def unpack(debs: Iterable[Path], root: Path) -> None:
    """Unpack packages into a tree with a merged /usr, running none of their scripts."""
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True, exist_ok=True)
        if not (root / name).is_symlink():
            (root / name).symlink_to(f"usr/{name}")
    for deb in debs:
        call("bash", "-o", "pipefail", "-c",
             'dpkg-deb --fsys-tarfile "$0" | tar -x --keep-directory-symlink -C "$1"', deb, root)


@dataclass(frozen=True)
class Archive:
    """One suite of Debian, for one architecture."""

    suite: str
    architecture: str
    kind: str = "deb"

    def _configure(self, state: Path) -> None:
        for folder in ("lists/partial", "cache", "none"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        (state / "status").touch()
        (state / "sources.list").write_text(
            f"{self.kind} [signed-by={KEYRING}] {mirror()} {self.suite} main\n")
        # Read after the machine's files, whose proxy applies and whose hooks must not.
        (state / "apt.conf").write_text(f"""
            #clear APT::Architectures;
            #clear APT::Update;
            #clear APT::Default-Release;
            APT::Architecture "{self.architecture}";
            APT::Architectures {{ "{self.architecture}"; }};
            APT::Install-Recommends "false";
            Acquire::Languages "none";
            Acquire::Retries "3";
            Debug::NoLocking "true";
            Dir::Cache "{state}/cache";
            Dir::Cache::pkgcache "pkgcache.bin";
            Dir::Etc::SourceList "{state}/sources.list";
            Dir::Etc::SourceParts "{state}/none";
            Dir::Etc::PreferencesParts "{state}/none";
            Dir::State "{state}";
            Dir::State::Lists "{state}/lists";
            Dir::State::status "{state}/status";
            """)

    def _apt(self, program: str, *arguments: str, cwd: Path | None = None) -> str:
        state = CACHE / "apt" / f"{self.suite}-{self.architecture}-{self.kind}"
        options = ("-q", "-c", state / "apt.conf")
        env = dict(os.environ, LC_ALL="C")
        stamp = state / "updated"
        with locked(state):
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > INDEX_LIFETIME:
                self._configure(state)
                call("apt-get", *options, "--error-on=any", "update", env=env)
                stamp.touch()
            return call(program, *options, *arguments, cwd=cwd, env=env)

    def dependencies(self, package: str) -> list[str]:
        """The names that a package depends on directly."""
        listing = self._apt("apt-cache", "depends", "--important", package)
        return re.findall(r"Depends: ([a-z0-9][^\s:]*)", listing)

    def closure(self, packages: Iterable[str]) -> list[str]:
        """These packages and all that they need."""
        plan = self._apt("apt-get", "--simulate", "install", *packages)
        return re.findall(r"^Inst (\S+)", plan, re.M)

    def download(self, packages: Iterable[str], folder: Path) -> list[Path]:
        """Fetch packages, or source packages from a deb-src archive, into an empty folder."""
        names = list(packages)
        what = ", ".join(names) if len(names) < 4 else f"{len(names)} packages"
        note(f"downloading {what} from Debian {self.suite} for {self.architecture}")
        verb = ["download"] if self.kind == "deb" else ["source", "--download-only"]
        self._apt("apt-get", *verb, *names, cwd=folder)
        return sorted(folder.iterdir())

    def extract(self, packages: Iterable[str], root: Path) -> None:
        """Unpack exactly these packages under `root`."""
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            unpack(self.download(packages, Path(folder)), root)
