# SPDX-License-Identifier: GPL-2.0-only
"""`pmutab export` against rude clients, promtool and a real Prometheus, all on loopback."""

import contextlib
import json
import os
import pwd
import re
import shutil
import socket
import unittest
from pathlib import Path
from urllib.parse import quote

from support import BUILD, FIXTURES, PMUTAB, ROOT, has_core_pmu, main, require, run, scratch
from support.exporter import (SERVING, Daemon, debian_program, eventually, exporter, fetch,
                              require_cpu_counting, values)

PACKAGING = ROOT / "tools/packaging/prometheus"
REQUEST = b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"
CAP_PERFMON = 1 << 38


def promtool(*arguments, **options):
    return run(debian_program("bookworm", "prometheus", "promtool"), *arguments, **options)


class Counting(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        require_cpu_counting()


class Page(Counting):
    def test_promtool_accepts_it(self):
        with exporter("-e", "cs,cs,cpu-clock,cycles", "-e", "page-faults:u",
                      "-M", "cs_per_second") as daemon:
            page = fetch(daemon.port)
        promtool("check", "metrics", input=page)
        self.assertEqual(len(values(page, event="cs")), os.sysconf("SC_NPROCESSORS_ONLN"))
        self.assertTrue(values(page, "pmutab_metric", metric="cs_per_second"))

    def test_counts_grow_by_what_happened(self):
        with exporter("-e", "page-faults,cpu-clock") as daemon:
            before = fetch(daemon.port)
            run("dd", "if=/dev/zero", "of=/dev/null", "bs=4M", "count=1")
            after = fetch(daemon.port)
        self.assertGreater(sum(values(after, event="page-faults")),
                           sum(values(before, event="page-faults")) + 20)
        for clock, enabled in zip(values(after, event="cpu-clock", unit="seconds"),
                                  values(after, "pmutab_event_enabled_seconds_total",
                                         event="cpu-clock"), strict=True):
            self.assertAlmostEqual(clock, enabled, delta=0.5)

    @unittest.skipIf(has_core_pmu(), "this machine counts cycles")
    def test_what_did_not_count_has_no_sample(self):
        with exporter("-e", "cs,cycles,instructions,PAPI_TOT_INS",
                      "-M", "insn_per_cycle") as daemon:
            page = fetch(daemon.port)
            self.assertIn("cycles is unsupported", daemon.log.read_text())
        self.assertNotRegex(page, "cycle|PAPI")
        self.assertEqual(values(page, "pmutab_unsupported_events"), [3])

    def test_the_textfile_is_always_whole(self):
        path = scratch() / "pmutab.prom"
        with Daemon(PMUTAB, "export", "-e", "cs", "--textfile", path, "-I", "1",
                    umask=0o077) as daemon:
            pages = {eventually(path.read_text, "the file")}
            while len(pages) < 50:
                self.assertIsNone(daemon.process.poll())
                pages.add(path.read_text())
            self.assertEqual(daemon.stop(), 0)
        self.assertTrue(all(page.endswith("pmutab_unopened_targets 0\n") for page in pages))
        self.assertEqual(list(path.parent.iterdir()), [path])
        self.assertEqual(path.stat().st_mode & 0o777, 0o644)

    @unittest.skipIf(os.geteuid(), "needs root")
    def test_root_is_given_up(self):
        for arguments, allowed in ([], CAP_PERFMON), (["--no-follow"], 0):
            with exporter("-e", "cs", *arguments) as daemon:
                self.assertEqual(set(daemon.status("Uid")), {str(pwd.getpwnam("nobody").pw_uid)})
                self.assertEqual(int(daemon.status("CapPrm")[0], 16) & ~allowed, 0)
                self.assertEqual((daemon.status("Groups"), daemon.status("NoNewPrivs")),
                                 ([], ["1"]))
                self.assertTrue(values(fetch(daemon.port)))

    @unittest.skipIf(os.geteuid(), "needs root")
    def test_doctors_fix_lets_an_ordinary_user_export(self):
        require("capsh")
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) not in (1, 2):
            self.skipTest("CAP_PERFMON makes no difference here")
        copy = scratch()
        for name in "bin/pmutab", "libexec/pmutab/pmutab-export":
            (copy / name).parent.mkdir(parents=True)
            shutil.copy(BUILD / name, copy / name)
        tool, user = copy / "bin/pmutab", {"user": "nobody", "extra_groups": []}
        self.assertIn("CAP_PERFMON", run(tool, "export", "--listen", "0", status=1, **user).stderr)
        found = run(tool, "doctor", "--format", "json", status=None, **user)
        shell = found.row(name="capabilities")["fix"].removeprefix("sudo ")
        with Daemon("sh", "-c",
                    f"USER=nobody; exec {shell} -c 'exec {tool} export --listen 0'") as daemon:
            self.assertTrue(values(fetch(daemon.wait_for_port(SERVING))))
            self.assertNotIn("0", daemon.status("Uid"))


class Clients(Counting):
    def setUp(self):
        self.daemon = self.enterContext(exporter("-e", "cs"))
        self.idle = self.daemon.descriptors()

    def tearDown(self):
        self.assertTrue(values(fetch(self.daemon.port)))
        eventually(lambda: self.daemon.descriptors() == self.idle, "connections to close")

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.daemon.port), timeout=60)

    def test_bad_requests_get_no_metrics(self):
        for request, answers in (
                (b"\x00\xff\x16\x03 nonsense\r\n\r\n", "400"),
                (b"GET /metrics HTTP/1.1\r\nno colon\r\n\r\n", "400"),
                (b"GET /other HTTP/1.0\r\n\r\n", "404"),
                (b"DELETE /metrics HTTP/1.0\r\n\r\n", "405|501"),
                (b"GET /metrics HTTP/1.0\r\nContent-Length: 99999999\r\n\r\n", "413"),
                (b"GET /metrics HTTP/1.0\r\nX: " + b"x" * 10000 + b"\r\n\r\n", "400|413"),
                (b"GET /" + b"x" * 10000, "400|413")):
            with self.subTest(request[:40]), self.connect() as client:
                client.sendall(request)
                self.assertRegex(client.recv(100).decode(), rf"^HTTP/1\.\d ({answers}) ")

    def test_a_trickle_is_cut_off(self):
        with self.connect() as client, self.assertRaises(ConnectionError):
            client.sendall(b"GET /metrics HTTP/1.1\r\nX: ")
            client.settimeout(0.5)
            for _ in range(120):
                client.sendall(b"x")
                with contextlib.suppress(TimeoutError):
                    if not client.recv(100):
                        raise ConnectionError("it hung up")

    def test_idle_connections_do_not_keep_a_scraper_out(self):
        with contextlib.ExitStack() as stack:
            clients = [stack.enter_context(self.connect()) for _ in range(400)]
            self.assertTrue(values(fetch(self.daemon.port)))
            self.assertEqual(clients[0].recv(1), b"")
            eventually(lambda: self.daemon.descriptors() <= self.idle + 128, "the cap", seconds=8)

    def test_a_client_that_never_reads_takes_little_memory(self):
        with self.connect() as client, self.assertRaises((TimeoutError, ConnectionError)):
            client.settimeout(1)
            for _ in range(2000):
                client.sendall(REQUEST * 1000)
        self.assertLess(int(self.daemon.status("VmHWM")[0]), 16 << 10)


class Prometheus(Counting):
    def test_a_query_spans_two_exporters(self):
        first, second = (self.enterContext(exporter()).port for _ in range(2))
        folder = scratch()
        (folder / "config.yml").write_text(json.dumps({
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": [str(PACKAGING / "pmutab.rules.yml")],
            "scrape_configs": [{"job_name": "pmutab", "static_configs": [
                {"targets": [f"127.0.0.1:{first}", f"127.0.0.1:{second}"]}]}]}))

        def query(text):
            answer = json.loads(fetch(port, f"/api/v1/query?query={quote(text)}"))
            return [float(result["value"][1]) for result in answer["data"]["result"]]

        with Daemon(debian_program("bookworm", "prometheus", "prometheus"),
                    f"--config.file={folder}/config.yml", f"--storage.tsdb.path={folder}/data",
                    "--web.listen-address=127.0.0.1:0") as server:
            port = server.wait_for_port(r'"Listening on" address=127\.0\.0\.1:(\d+)\s')
            eventually(lambda: query("count(instance:pmutab_cs_per_second:rate5m > 0)") == [2],
                       "a recorded rate from each exporter")
            # Over a range, since a scrape that times out hides the series until the next.
            self.assertEqual(
                query('count(last_over_time(pmutab_events_total{event="cpu-clock"}[5m]))'),
                [2 * os.sysconf("SC_NPROCESSORS_ONLN")])
            self.assertEqual(query("sum(resets(pmutab_events_total[5m]))"), [0])


class Shipped(unittest.TestCase):
    def test_the_rules_give_the_ratios(self):
        promtool("test", "rules", FIXTURES / "library/rules_test.yml")

    def test_the_unit_is_valid_and_hardened(self):
        analyze = require("systemd-analyze")
        unit = scratch() / "pmutab-export.service"
        unit.write_text((PACKAGING / unit.name).read_text().replace("@BINDIR@", f"{BUILD}/bin"))
        self.assertNotIn(unit.name, run(analyze, "verify", "--man=no", unit).stderr)
        verdict = run(analyze, "security", "--offline=true", unit).stdout
        self.assertLess(float(re.search(r"exposure level .*: ([\d.]+)", verdict)[1]), 2)


if __name__ == "__main__":
    main()
