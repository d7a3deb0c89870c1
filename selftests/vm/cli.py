# SPDX-License-Identifier: GPL-2.0-only
"""The command lines of run and kbuild in this folder."""

import argparse
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from support.paths import ROOT
from support.process import SetupError

from .guest import Guest
from .kernel import Kernel
from .pmu import MODELS
from .spec import SPECS, find

OWN_FAILURE = 125


def run() -> int:
    """Build what a guest needs and run a shell command in it, with its output and exit status."""
    parser = argparse.ArgumentParser(description=run.__doc__)
    parser.add_argument("guest", metavar="GUEST",
                        choices=sorted(name for name, spec in SPECS.items() if spec.boots),
                        help="%(choices)s")
    parser.add_argument("--cpu", metavar="QEMU_CPU", help="the CPU to emulate")
    parser.add_argument("--pmu", choices=MODELS, help="give an x86-64 guest this CPU's PMU")
    parser.add_argument("--copy", metavar="FILE", action="append", default=[],
                        help="a file or folder to put in /data")
    parser.add_argument("--package", metavar="NAME", action="append", default=[],
                        help="a Debian package to add")
    parser.add_argument("--core", action="store_true",
                        help="leave out the programs, such as c2c, that need more than libc")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, default=3600)
    parser.add_argument("shell", metavar="SHELL", nargs="+", help="the command, after --")
    options = parser.parse_intermixed_args()
    programs = bool(find(options.guest).libraries) and not options.core
    with Guest(options.guest, cpu=options.cpu, pmu=options.pmu, copy=options.copy,
               packages=options.package, programs=programs) as guest:
        return guest.run(" ".join(options.shell), status=None, timeout=options.timeout,
                         echo=True).status


def kbuild() -> int:
    """Build a module for a guest's kernel. Print its path, and the build's log on stderr."""
    parser = argparse.ArgumentParser(description=kbuild.__doc__)
    parser.add_argument("guest", metavar="GUEST", choices=sorted(SPECS), help="%(choices)s")
    parser.add_argument("--source", metavar="DIR", type=Path, default=ROOT,
                        help="another module's folder in the checkout")
    parser.add_argument("flags", metavar="VARIABLE=VALUE", nargs="*", help="such as W=1 or C=2")
    options = parser.parse_intermixed_args()
    module = Kernel(options.guest).build_module(*options.flags, source=options.source.absolute())
    print(module.log, end="", file=sys.stderr)
    print(module.path)
    return 0


def main(command: Callable[[], int]) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(command())
    except SetupError as error:
        print(f"{sys.argv[0]}: {error}", file=sys.stderr)
        sys.exit(OWN_FAILURE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
