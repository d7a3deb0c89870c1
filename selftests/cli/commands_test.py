# SPDX-License-Identifier: GPL-2.0-only
"""What all commands have in common."""

import re
import unittest

from support import PMUTAB, main, pmutab, require, run, scratch


def commands():
    return re.findall(r"(?m)^  (\w+) ", pmutab("--help").stdout)


class Commands(unittest.TestCase):
    def test_each_has_help(self):
        self.assertEqual(len(commands()), 11)
        for command in commands():
            self.assertIn(f"pmutab {command}", pmutab("help", command).stdout)

    def test_wrong_usage(self):
        self.assertIn("'nope'", pmutab("nope", status=2).stderr)
        for command in commands():
            status = 125 if command in ("stat", "compare", "profile", "explain") else 2
            self.assertNotIn("\x1b", pmutab(command, "--no\x1b[1m", status=status).stderr)

    def test_no_output_replaces_its_input(self):
        path = scratch() / "input"
        path.write_text("kept\n")
        for command in ("report -o input input", "predict -o input input",
                        "c2c report -o input -i input", "compare -o input --files input input",
                        "list -o input --event-list input",
                        "stat -o input --metrics-file input true",
                        "report -o input --metrics-file input other"):
            done = pmutab(*command.split(), cwd=path.parent, status=None)
            self.assertIn("also an input", done.stderr)
            self.assertEqual(path.read_text(), "kept\n")

    def test_the_tool_needs_libc_alone(self):
        needed = re.findall(r"NEEDED.*\[(.*)\]", run(require("readelf"), "-d", PMUTAB).stdout)
        self.assertEqual([name for name in needed if not name.startswith("ld")], ["libc.so.6"])


if __name__ == "__main__":
    main()
