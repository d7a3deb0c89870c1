# SPDX-License-Identifier: GPL-2.0-only
"""The browser of c2c report, driven through tmux."""

import re
import shlex
import time
import unittest

from support import PMUTAB, main, require, run, scratch
from support.perfdata import HITM, STORE, Recording

LINES = 40


def recording():
    """Line n is at 0x10000 + 64 * (LINES - n), and has fewer HITMs than line n - 1."""
    data = Recording()
    data.comm(100, 2 * 17 + 1, "n\u00e9edle")
    for n in range(LINES):
        address = 0x10000 + 64 * (LINES - n)
        data.sample(2 * n + 1, address, STORE, 5)
        data.sample(2 * n + 2, address + 8 * (n % 2), HITM, 50 - n, weight=100, ip=0xABCDEF)
    return data.save()


class Browser(unittest.TestCase):
    def start(self, *options, term="$TERM"):
        self.socket = scratch() / "tmux"
        command = shlex.join([str(PMUTAB), "c2c", "report", "-i", str(recording()), *options])
        self.tmux("-u", "-f", "/dev/null", "new-session", "-d", "-x", "80", "-y", "20",
                  f"LC_ALL=C.UTF-8 TERM={term} {command}; echo status $?; cat")
        self.addCleanup(self.tmux, "kill-server")

    def tmux(self, *arguments):
        return run(require("tmux"), "-S", self.socket, *arguments,
                   env={"SHELL": "/bin/sh", "LC_ALL": "C.UTF-8"}).stdout

    def expect(self, pattern, *keys):
        if keys:
            self.tmux("send-keys", *keys)
        deadline = time.monotonic() + 60
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p"), re.M | re.S):
            self.assertLess(time.monotonic(), deadline, f"no {pattern} in:\n{screen}")
            time.sleep(0.02)

    def test_list_detail_and_leaving(self):
        self.start()
        self.expect(r"40 shared lines, by rank.*^ +0 +0x10a00 +true.*q quit")
        self.expect(r"Line 1: false sharing at 0x109c0.*Fix:.*\.{8}r\.{8}", "Down", "Enter")
        self.expect("0xabcdef", "Right", "Right", "Right")
        self.expect("Line 39: false", "q", "End", "Enter")
        self.expect("Local HITM", "i")
        self.expect("reverse the order", "?")
        self.expect("status 0", "q", "q")

    def test_sorting(self):
        self.start()
        self.expect("by rank")
        self.expect(r"by address\s+Line[^\n]*\n +39 +0x10040", "s")
        self.expect(r"by address, reversed\s+Line[^\n]*\n +0 +0x10a00", "r")
        self.expect("Line 39:", "r", "Enter")

    def test_search(self):
        self.start()
        self.expect("by rank")
        self.expect("Line 17:.*n\u00e9edle", "/", "EDLEx", "BSpace", "Enter", "Enter")
        self.expect("Not found", "q", "/", "haystack", "Enter")
        self.expect("Line 19:", "/", "false", "Enter", "n", "Enter")

    def test_resizing(self):
        self.start()
        self.expect(r"^ +16 +0x[^\n]*\nEnter")
        self.tmux("resize-window", "-x", "120", "-y", "30")
        self.expect(r"StL1Hit.*^ +26 +0x[^\n]*\nEnter")
        self.tmux("resize-window", "-x", "5", "-y", "2")
        self.tmux("send-keys", "End")
        self.tmux("resize-window", "-x", "80", "-y", "10")
        self.expect(r"^ +39 +0x[^\n]*\nEnter")

    def test_printing_instead(self):
        for options, term in ((["--stdio"], "$TERM"), (["--format", "text"], "$TERM"),
                              ([], "dumb"), ([], "unknown-terminal")):
            self.start(*options, term=term)
            self.expect("Line 39:.*status 0")
            self.doCleanups()


if __name__ == "__main__":
    main()
