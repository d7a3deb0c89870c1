# SPDX-License-Identifier: GPL-2.0-only
"""make install, uninstall and docs, the shells' completion, and the installed selftests."""

import re
import unittest

from support import BUILD, ROOT, SELFTESTS, main, pmutab, require, run, scratch
from support.process import make

BASH = """
source "$0/share/bash-completion/completions/pmutab"
COMP_LINE=$1 COMP_POINT=${#1}
_pmutab pmutab "${1##*[ =:]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""
# zsh completes only at a terminal, so this types the line and a tab into one.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell "fpath=($0/share/zsh/site-functions \$fpath); autoload compinit; compinit -uD"
zpty -w shell 'pmutab() { print -r "<$@[-1]>" DO""NE }'
zpty -w shell "$1"$'\t'
zpty -r shell output '*DONE*'
print -r -- $output
"""
FISH = "source $argv[1]/share/fish/vendor_completions.d/pmutab.fish; complete -C $argv[2]"


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class Install(unittest.TestCase):
    def test_destdir_holds_everything_and_uninstall_empties_it(self):
        stage = scratch() / "a stage"
        variables = ("-C", ROOT, f"DESTDIR={stage}", "PREFIX=/opt/x")
        make(*variables, "install")
        prefix = stage / "opt/x"
        self.assertEqual(len(files(stage)), len(files(prefix)))
        commands = re.findall(r"^  (\w+)", pmutab("--help").stdout, re.M)
        wanted = {"bin/pmutab", "include/pmutab/region.h", "lib/libpmutab.so", "lib/libpmutab.a",
                  "lib/systemd/system/pmutab-export.service", "share/pmutab/pmutab.rules.yml",
                  "share/man/man1/pmutab.1", "share/man/man3/pmutab_region_end.3"}
        wanted |= {f"libexec/{name}" for name in files(BUILD / "libexec")}
        wanted |= {"lib/pmutab/compat/libpapi.so.7.0", "lib/pmutab/compat/libpfm.so.4",
                   "include/pmutab/compat/f90papi.h", "include/pmutab/compat/perfmon/pfmlib.h"}
        self.assertEqual(wanted - files(prefix), set())
        self.assertEqual([name for name in commands
                          if not any(prefix.glob(f"share/man/man1/pmutab-{name}*.1"))], [])

        flags = run("pkg-config", "--cflags", "--libs", "pmutab",
                    env={"PKG_CONFIG_LIBDIR": prefix / "lib/pkgconfig"})
        self.assertEqual(flags.stdout.split(), ["-I/opt/x/include", "-L/opt/x/lib", "-lpmutab"])
        run("grep", "-rIlE", f"{stage}|@[A-Z]+@", stage, status=1)

        make(*variables, "uninstall")
        self.assertEqual([path for path in stage.rglob("*")
                          if not path.is_dir() or "pmutab" in path.name], [])

    def test_the_docs_build_with_no_warning(self):
        make("-C", ROOT, "docs")

    def test_the_selftests_run_from_a_moved_tree(self):
        folder = scratch()
        make("-C", SELFTESTS, "install", f"INSTALL_PATH={folder}/here")
        runner = (folder / "here").rename(folder / "there") / "run_kselftest.sh"
        listed = run(runner, "--list").stdout.split()
        chosen = [name for name in listed if name.startswith("lib:") or "harness" in name]
        self.assertGreater(len(chosen), 1)
        done = run(runner, *(word for name in chosen for word in ("--test", name)))
        self.assertEqual(len(re.findall(r"^ok \d+ selftests: ", done.stdout, re.M)), len(chosen))


class Completion(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = scratch()
        # With a DESTDIR, root's linker cache is left alone.
        make("-C", ROOT, "install", f"PREFIX={cls.prefix}", "DESTDIR=/")

    def bash(self, line):
        return run("bash", "-c", BASH, self.prefix, f"pmutab {line}").stdout.split()

    def test_commands_and_options(self):
        self.assertEqual(self.bash("st"), ["stat"])
        self.assertEqual(self.bash("c2c rec"), ["record"])
        self.assertEqual(self.bash("list --sysr"), ["--sysroot"])
        self.assertEqual(self.bash("stat -e cycles --format j"), ["json"])
        self.assertEqual(self.bash("list --model=amdzen4"), ["amdzen4"])

    def test_events_in_lists_and_groups_in_any_case(self):
        self.assertEqual(self.bash("stat -a -e task-cl"), ["task-clock"])
        self.assertEqual(self.bash("stat -e cycles,{TASK-CL"), ["cycles,{task-clock"])
        self.assertEqual(self.bash("stat -e cycles:u,task-cl"), ["u,task-clock"])
        self.assertEqual(self.bash("list --model power7 pm_inst_cmp"), ["pm_inst_cmpl"])

    def test_presets_and_metrics(self):
        self.assertEqual(self.bash("stat -e PAPI_TOT_IN"), ["PAPI_TOT_INS"])
        self.assertIn("insn_per_cycle", self.bash("stat -M insn_"))

    def test_files_and_workloads_are_left_to_the_shell(self):
        for line in ("stat -o ", "stat ls --", "stat -e cycles -- -e task-cl"):
            self.assertEqual(self.bash(line), [], line)

    def test_zsh(self):
        done = run(require("zsh"), "-fc", ZSH, self.prefix, "pmutab stat -e cycles,TASK-CL")
        self.assertIn("<cycles,task-clock>", done.stdout)

    def test_fish(self):
        done = run(require("fish"), "--no-config", "-c", FISH, self.prefix,
                   "pmutab stat -e cycles,task-cl")
        self.assertEqual(done.stdout.split(), ["cycles,task-clock"])


if __name__ == "__main__":
    main()
