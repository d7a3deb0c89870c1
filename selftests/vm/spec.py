# SPDX-License-Identifier: GPL-2.0-only
"""The description of a guest, from guests.toml."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from support.paths import BUILD
from support.process import SetupError

HERE = Path(__file__).resolve().parent
PRODUCTS = BUILD / "vm"


@dataclass
class Spec:
    """One guest: its kernel, its programs and how QEMU runs it."""

    name: str
    machine: str
    architecture: str  # Debian's name for it
    arch: str  # the kernel's
    triplet: str  # the compiler's
    linux: str

    qemu: str
    cpu: str
    append: str  # the kernel's command line
    channel: str  # QEMU's devices for the agent's port
    port: str  # that port in the guest

    userland: str  # the suite of its programs
    packages: list[str]  # with none, busybox is built from source
    libraries: list[str]  # with none, only the programs that need libc alone are built

    # Debian's kernel:
    flavour: str
    suite: str = ""
    modules: list[str] = field(default_factory=list)  # those that the port needs
    pmu_modules: list[str] = field(default_factory=list)  # drivers for an emulated PMU
    boots: bool = True

    # Without a suite, a kernel from source: allnoconfig plus NAME or NAME=VALUE options.
    base_config: list[str] = field(default_factory=list)
    machine_config: list[str] = field(default_factory=list)
    config: list[str] = field(default_factory=list)
    image: str = ""
    keeps_tree: bool = False  # so that the kernel can be linked again with the module in it

    @property
    def cc(self) -> str:
        return f"{self.triplet}-gcc"


def _load() -> dict[str, Spec]:
    data = tomllib.loads((HERE / "guests.toml").read_text())
    return {name: Spec(name=name, **data["default"] | data["machine"][keys["machine"]] | keys)
            for name, keys in data["guest"].items()}


SPECS = _load()


def find(name: str) -> Spec:
    if name not in SPECS:
        raise SetupError(f"no guest is called {name}; there are {', '.join(sorted(SPECS))}")
    return SPECS[name]
