# SPDX-License-Identifier: GPL-2.0-only
"""The Debian packages, and a git clone, each installed where no checkout is left."""

import os
import re
import shutil
import unittest

from chroot import Chroot
from support import ROOT, main, run, scratch
from support.debian import host_architecture, host_suite
from support.process import JOBS, call, make
from vm import Guest, Kernel

# The guest whose kernel is that of each release.
GUESTS = {"bookworm": "x86_64", "trixie": "x86_64-6.12"}
STANDIN = "cpu;format/event=config:0-7,32-35;format/umask=config:8-15"
PYTHON_PROGRAM = "import pmutab\nwith pmutab.region('solve'): pass\n"
REGION_PROGRAM = """
#include <pmutab/region.h>
int main(void) { return pmutab_region_begin("solve") || pmutab_region_end("solve"); }
"""
PAPI_PROGRAM = """
#include <papi.h>
#include <perfmon/pfmlib.h>
int main(void)
{
    return pfm_initialize() || PAPI_hl_region_begin("solve") || PAPI_hl_region_end("solve");
}
"""


def names(dependencies):
    return re.findall(r"(?:^|,)\s*([a-z0-9][a-z0-9.+-]+)", dependencies)


def guest_kernel():
    if host_architecture() != "amd64" or host_suite() not in GUESTS:
        raise unittest.SkipTest("no guest runs this machine's Debian kernel")
    return Kernel(GUESTS[host_suite()])


def developer_root():
    """A root that can build the tool, and the module for the guest's kernel."""
    control = (ROOT / "tools/packaging/debian/control").read_text()
    needed = names(re.search(r"^Build-Depends:((?:\n .*)+)", control, re.M)[1])
    return Chroot([name for name in needed if not name.startswith(("debhelper", "dh-"))]
                  + ["dkms", "gcc", "make", "openssl", guest_kernel().kdir.name])


class Installed(unittest.TestCase):
    def assert_main_job(self, root):
        listed = root.run("pmutab list --format json --model power7 pm_inst_cmpl")
        self.assertEqual(listed.row("event")["config"], "0x2")
        counted = root.run("pmutab stat --format json -e task-clock,page-faults true")
        self.assertGreater(counted.row("count", name="page-faults")["value"], 0)
        commands = re.findall(r"^  (\w+)", root.run("pmutab --help").stdout, re.M)
        self.assertIn("explain", commands)
        for command in commands:
            self.assertIn(f"pmutab {command}", root.run(f"pmutab {command} --help").stdout)
        root.run("pmutab stat -e page-faults --html /tmp/page true; grep -q page-faults /tmp/page")

    def assert_library_links(self, root):
        root.run("cd /tmp; cat >a.c; gcc a.c $(pkg-config --cflags --libs pmutab)",
                 input=REGION_PROGRAM)
        done = root.run("cd /tmp; PMUTAB_EVENTS=page-faults PMUTAB_OUTPUT=rows ./a.out; cat rows")
        self.assertEqual(done.row("count", region="solve")["calls"], 1)

    def assert_papi_links(self, root):
        root.run("cd /tmp; cat >a.c; gcc a.c $(pkg-config --cflags --libs pmutab-papi pmutab-pfm)",
                 input=PAPI_PROGRAM)
        self.assertIn('"name":"solve"', root.run("cd /tmp; PAPI_REPORT=1 ./a.out").stdout)
        self.assertNotRegex(root.run("ldconfig -p").stdout, "libpapi|libpfm|liblikwid")


class Packages(Installed):
    @classmethod
    def setUpClass(cls):
        output = scratch()
        make("-C", ROOT, "deb", f"O={output}")
        shutil.rmtree(next(output.glob("deb/pmutab-[0-9]*")))
        cls.debs = {path.name.split("_")[0]: path for path in output.glob("deb/*.deb")}

    def depends(self, package, field="Depends"):
        return names(call("dpkg-deb", "--field", self.debs[package], field))

    def test_lintian_finds_no_error(self):
        run("lintian", "--allow-root", "--fail-on", "error",
            *(path for name, path in self.debs.items() if "dbgsym" not in name), timeout=1200)

    def test_the_core_and_the_library_need_libc_alone(self):
        for package in ("pmutab", "libpmutab1"):
            self.assertEqual(self.depends(package) + self.depends(package, "Recommends"), ["libc6"])

    def test_no_package_claims_another_tools_library(self):
        self.assertNotIn("shlibs", call("dpkg-deb", "--info", self.debs["pmutab-compat"]))

    def test_the_tool_runs_on_its_declared_dependencies(self):
        root = Chroot(name for name in self.depends("pmutab-tools") if name not in self.debs)
        root.install(self.debs["pmutab"], self.debs["pmutab-tools"])
        self.assert_main_job(root)
        self.assertEqual(list(root.path.glob("etc/systemd/system/*/pmutab*")), [])
        root.run("dpkg --purge pmutab-tools pmutab")
        self.assertEqual(root.run("find /etc /usr -name '*pmutab*'").stdout, "")

    def test_the_library_links_and_dkms_builds_a_module_that_loads(self):
        root = developer_root()
        log = root.install(*(self.debs[name] for name in
                             ("pmutab", "libpmutab1", "libpmutab-dev", "pmutab-dkms",
                              "pmutab-compat", "python3-pmutab")))
        self.assert_library_links(root)
        self.assert_papi_links(root)
        counted = root.run("PMUTAB_FORMAT=json python3", input=PYTHON_PROGRAM)
        self.assertEqual({row["region"] for row in counted.rows()}, {"solve"})
        root.run("cd /tmp; cat >a.f90; gfortran a.f90 $(pkg-config --cflags --libs pmutab-fortran)",
                 input=(ROOT / "tools/lib/examples/regions.f90").read_text())
        built = list(root.path.glob("usr/lib/modules/*/updates/dkms/pmutab.ko*"))
        self.assertEqual(len(built), 1, log)
        signer = root.run(f"modinfo -F signer /{built[0].relative_to(root.path)}")
        self.assertIn("DKMS", signer.stdout)

        kernel = guest_kernel()
        standin = kernel.build_module(source=ROOT / "selftests/module/standin").path
        tool = root.path / "usr/bin/pmutab"
        with Guest(kernel.spec.name, module=False, tools=False,
                   copy=[built[0], standin, tool]) as guest:
            guest.run(f"insmod /data/{standin.name} 'pmu0={STANDIN}'; insmod /data/{built[0].name}")
            event = guest.run("cat /sys/bus/event_source/devices/cpu/events/ex_ret_brn")
            self.assertEqual(event.stdout, "event=0xc2\n")
            listed = guest.run("pmutab list --format json ex_ret_brn")
            self.assertEqual(listed.row("event")["source"], "sysfs")
            counted = guest.run("pmutab stat --format json -e ex_ret_brn true")
            self.assertEqual(counted.row("count")["state"], "exact")

        root.run("dpkg --purge pmutab-dkms")
        self.assertFalse(os.path.exists(built[0]))


class Clone(Installed):
    def test_an_installed_clone_outlives_its_checkout(self):
        if not (ROOT / ".git").exists():
            self.skipTest("this tree is not a git checkout")
        root = developer_root()
        call("git", "clone", "--depth=1", ROOT.as_uri(), root.path / "src")
        root.run(f"make -C /src -j{JOBS} install; rm -r /src")
        self.assert_main_job(root)
        self.assert_library_links(root)
        self.assert_papi_links(root)


if __name__ == "__main__":
    main()
