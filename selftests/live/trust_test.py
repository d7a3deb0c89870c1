# SPDX-License-Identifier: GPL-2.0-only
"""The ways in which the kernel stops counting while the times still say that all is well."""

import os
import shutil
import signal
import unittest
from pathlib import Path

from support import compile_c, main, pmutab, scratch

SPIN = """
#include <stdlib.h>
#include <time.h>
int main(int argc, char **argv)
{
    while (clock() < atoi(argv[1]) * (CLOCKS_PER_SEC / 1000))
        continue;
}
"""
OTHER_GROUP = 54321
# With more, only the command's own process is watched.
MAX_CPUS_FOR_CHILDREN = 8


def count(*arguments, **options):
    return pmutab("stat", "--format", "json", *arguments, **options)


class SetId(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if os.geteuid():
            raise unittest.SkipTest("making a set-id program needs root")
        cls.plain = compile_c(SPIN)
        cls.setid = Path(shutil.copy(cls.plain, scratch() / "privileged"))
        os.chown(cls.setid, 0, OTHER_GROUP)
        cls.setid.chmod(0o2755)
        if os.statvfs(cls.setid).f_flag & os.ST_NOSUID or (
                "NoNewPrivs:\t1" in Path("/proc/self/status").read_text()):
            raise unittest.SkipTest("set-id bits have no effect here")

    def check_suspect(self, reason, *command):
        done = count("-e", "task-clock,page-faults", *command)
        for row in *done.rows("count"), done.row("metric", name="page_faults_per_second"):
            self.assertIn(row["state"], ("suspect", "undefined"), row)
        self.assertIn(reason, done.row("count", name="page-faults")["reason"])

    def test_the_command_itself(self):
        self.check_suspect("'privileged'", self.setid, "0")

    def test_the_reason_outlasts_its_run(self):
        flag = scratch() / "flag"
        first_run_only = f"[ -d {flag} ] || {{ mkdir {flag}; exec {self.setid} 0; }}"
        rows = count("-r", "3", "-e", "faults", "sh", "-c", first_run_only).rows("count")
        [mean] = (row for row in rows if row["name"] == "faults" and row["run"] is None)
        self.assertEqual(mean["state"], "suspect")
        self.assertIn("'privileged'", mean["reason"])

    def test_after_another_exec(self):
        self.check_suspect("'privileged'", "env", self.setid, "0")
        self.check_suspect("'privileged'", "--no-inherit", "env", self.setid, "0")

    def test_a_child(self):
        if os.sysconf("SC_NPROCESSORS_CONF") > MAX_CPUS_FOR_CHILDREN:
            self.skipTest("short children are not watched on this many CPUs")
        self.check_suspect("'privileged'", "sh", "-c", f"{self.setid} 0; /bin/true")

    def test_a_long_child_that_the_watch_has_forgotten(self):
        others = "/bin/true; " * 100
        self.check_suspect("set-id", "sh", "-c", f"{self.setid} 900; {others}")

    def test_a_process_that_is_attached_to(self):
        gate = scratch() / "gate"
        os.mkfifo(gate)
        pid = os.posix_spawn("/bin/sh", ["sh", "-c", f"read x <{gate}; exec {self.setid} 0"], {})
        self.addCleanup(os.waitpid, pid, 0)
        self.addCleanup(os.kill, pid, signal.SIGKILL)
        self.check_suspect("'privileged'", "-p", str(pid), "sh", "-c",
                           f"echo >{gate}; "
                           f"until grep -q ') Z' /proc/{pid}/stat; do sleep 0.01; done")

    def test_whole_cpus_are_not_affected(self):
        [row] = count("-a", "-e", "page-faults", self.setid, "0").rows("count")
        self.assertEqual(row["state"], "exact")

    def test_other_programs_raise_no_alarm(self):
        many = f"for i in $(seq 40); do env {self.plain} 0 & (exit) & done; wait"
        for command in [self.plain, "0"], ["sh", "-c", many]:
            states = {row["state"] for row in count("-r", "5", "-e", "faults", *command).rows()}
            self.assertEqual(states, {"exact"})


if __name__ == "__main__":
    main()
