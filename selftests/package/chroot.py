# SPDX-License-Identifier: GPL-2.0-only
"""Clean Debian roots of this machine's own release."""

import os
import unittest

from support import run, scratch
from support.cache import cached
from support.debian import KEYRING, host_suite, mirror
from support.process import call, note

# Mounts made in a namespace of their own end with the command.
ENTER = """
mount -t proc proc "$0/proc" && mount -o bind,ro /sys "$0/sys" &&
exec chroot "$0" env -i PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root sh -ec "$1"
"""


def bootstrap(packages, folder):
    note(f"making a Debian root with {', '.join(packages)}")
    proxies = call("apt-config", "dump", "Acquire::http::Proxy", "Acquire::https::Proxy")
    call("unshare", "--mount", "mmdebstrap", "--variant=essential",
         f"--include={','.join(packages)}", *(f"--aptopt={line}" for line in proxies.splitlines()),
         host_suite(), folder / "root",
         f"deb [signed-by={KEYRING}] {mirror()} {host_suite()} main")


class Chroot:
    """A fresh copy of a root that has Debian's essential packages, these, and no others."""

    def __init__(self, packages):
        if os.geteuid() or run("unshare", "--mount", "true", status=None).status:
            raise unittest.SkipTest("a clean root needs root's right to chroot and mount")
        names = sorted(set(packages))
        pristine = cached(f"chroot-{host_suite()}", lambda folder: bootstrap(names, folder), names)
        self.path = scratch() / "root"
        call("cp", "-a", "--reflink=auto", pristine / "root", self.path)

    def run(self, script, **options):
        return run("unshare", "--mount", "sh", "-c", ENTER, self.path, script, timeout=1200,
                   **options)

    def install(self, *debs):
        call("cp", *debs, self.path / "tmp")
        return self.run("dpkg -i " + " ".join(f"/tmp/{deb.name}" for deb in debs))
