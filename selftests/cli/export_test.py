# SPDX-License-Identifier: GPL-2.0-only
"""What `pmutab export` refuses before it counts anything."""

import socket
import unittest

from support import main, make_sysroot, pmutab, scratch


class Refusals(unittest.TestCase):
    def refuses(self, status, message, *arguments):
        self.assertIn(message, pmutab("export", *arguments, status=status, timeout=60).stderr)

    def test_wrong_usage(self):
        for address in "", "localhost", "127.0.0.1:", "127.0.0.1:65536", "::1:80", "0x50":
            self.refuses(2, "--listen takes", "--listen", address)
        self.refuses(2, "page-faults", "-e", "page-fauls")
        self.refuses(2, "does not add up", "-e", "duration_time")
        self.refuses(2, "empty name", "-G", "a,,b")
        self.refuses(2, "empty list", "-e", "")
        self.refuses(2, "--interval", "-I", "0")
        self.refuses(2, "unexpected argument", "sleep")

    def test_a_snapshot_is_no_counter(self):
        pmu = "sys/bus/event_source/devices/cache"
        root = make_sysroot(f"sys/devices/system/cpu/online = 0\n{pmu}/type = 99\n"
                            f"{pmu}/events/used = config=1\n{pmu}/events/used.snapshot = 1\n")
        for event in "cache/used/", "used":
            self.refuses(2, "does not add up", "--sysroot", root, "-e", event)

    def test_a_port_that_is_taken(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            self.refuses(1, "already in use", "--listen", str(server.getsockname()[1]))

    def test_a_textfile_that_cannot_be_replaced(self):
        self.refuses(1, "No such file", "--textfile", scratch() / "missing/x.prom")
        self.refuses(1, "not a regular file", "--textfile", scratch())


if __name__ == "__main__":
    main()
