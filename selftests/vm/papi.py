# SPDX-License-Identifier: GPL-2.0-only
"""A guest that has both Debian's PAPI and ours."""

from pathlib import Path
from typing import Any

from support import papi_suite
from support.debian import host_architecture, host_suite
from support.process import Result, Word

from .guest import Guest

# CPUs for which Debian's PAPI has presets.
MACHINES: dict[str, dict[str, Any]] = {
    "arm64": {"name": "arm64-6.1", "cpu": "cortex-a57"},
    "amd64": {"name": "x86_64", "pmu": "skx"},
}
LIBRARIES = {"ours": ("/ours", "/data"), "Debian's": ("/data",)}
DEBIANS = ("libpapi.so.7.0", "libpfm.so.4", "libgomp.so.1", "libgfortran.so.5", "libquadmath.so.0",
           "libgcc_s.so.1", "libsde.so.1", "libcrypt.so.1")


class PapiGuest(Guest):
    """With `suite`, it also has PAPI's own tests, as built in the host's folder `self.suite`."""

    def __init__(self, architecture: str, suite: bool = False, **options: Any) -> None:
        self.root = papi_suite.unpacked("bookworm", architecture)
        [self.debians] = self.root.glob("usr/lib/*-linux-gnu")
        copy = [self.debians / name for name in DEBIANS if (self.debians / name).exists()]
        if suite:
            native = (host_suite(), host_architecture()) == ("bookworm", architecture)
            self.suite = papi_suite.built(self.root, self.debians.name, our_headers=native)
            copy.append(self.suite)
        super().__init__(module=False, programs=["papi"], copy=copy,
                         **MACHINES[architecture] | options)
        # Debian's PAPI turns itself off at Debian's own default of 3, even for root.
        self.run("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        self.run("mkdir /ours; ln -s libcrypt.so.1 /data/libcrypt.so")
        if suite and architecture == "amd64":
            # With the watchdog on, PAPI_FP_OPS leaves no counter for PAPI_TOT_CYC.
            self.run("echo 0 >/proc/sys/kernel/nmi_watchdog")
            # Scalar floating point: the tests' usual loop has two in every five instructions.
            self.pmu.plant({"r3c7": 0.4})
        for name in "libpmutab.so.1", "pmutab/compat/libpapi.so.7.0":
            self.put(self.userland.build / "lib" / name, f"/ours/{Path(name).name}")

    def compile_for_papi(self, source: Word) -> str:
        """Build a program as a user of Debian's PAPI does."""
        return self.compile(source, "-I", self.root / "usr/include", self.debians / DEBIANS[0],
                            f"-Wl,-rpath-link,{self.debians}")

    def run_with(self, whose: str, command: str, **options: Any) -> Result:
        """Run a command in an empty folder, with "ours" or "Debian's"."""
        return self.run(f"cd $(mktemp -d); export LD_LIBRARY_PATH={':'.join(LIBRARIES[whose])}; "
                        + command, **options)
