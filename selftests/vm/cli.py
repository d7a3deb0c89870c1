# SPDX-License-Identifier: GPL-2.0-only
"""The command lines of run, kbuild and demo in this folder."""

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
EVENTS = "/sys/bus/event_source/devices/cpu/events"
DEMO = (
    ("The kernel names a few of this CPU's events:", f"ls {EVENTS} | wc -l"),
    ("Load the module:", "insmod /pmutab.ko && dmesg | tail -n 1"),
    ("Now sysfs has them all:", f"ls {EVENTS} | wc -l"),
    ("Each is a file that perf and other tools read. These two are new:",
     f"cd {EVENTS} && grep . pm_cyc pm_inst_cmpl"),
    ("Browse them:", "pmutab list 'pm_inst_c*'"),
    ("Count them by name on each CPU, with ratios. An emulated CPU's IPC is low:",
     "pmutab stat -a -A -e pm_cyc,pm_inst_cmpl "
     "sh -c 'sha512sum /bin/perf & md5sum /bin/perf; wait' >/dev/null"),
)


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


def demo() -> int:
    """The main job, in a guest where the events that count have names only from the module."""
    print("Building pmutab and its module for POWER9, and booting Debian's kernel under QEMU.",
          flush=True)
    with Guest("ppc64el") as guest:
        for story, command in DEMO:
            print(f"\n{story}\n$ {command}", flush=True)
            if status := guest.run(command, status=None, echo=True).status:
                return status
    print("\nTo try your own commands: selftests/vm/run ppc64el --core -- 'pmutab list'")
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
