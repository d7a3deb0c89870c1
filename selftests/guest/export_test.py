# SPDX-License-Identifier: GPL-2.0-only
"""`pmutab export` on a PMU that multiplexes, while CPUs and cgroups come and go."""

from support import ROOT, main
from support.exporter import parse_samples, values
from vm import GuestCase

SCRAPE = "wget -qO- http://127.0.0.1:9867/metrics"
ALIVE = "grep -qs '^State:.[^Z]' /proc/$(cat /tmp/pid)/status"
SPIN = "i=0; while [ $i -lt {} ]; do i=$((i + 1)); done"
CGROUPS = "/sys/fs/cgroup"
CPU1 = "/sys/devices/system/cpu/cpu1/online"


class Export(GuestCase):
    OPTIONS = {"programs": ["export"], "module": False}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.guest.run(f"ip link set lo up; [ -e {CGROUPS}/cgroup.procs ] || "
                      f"mount -t cgroup2 none {CGROUPS}")
        # Until some controller is enabled, the kernel gives new cgroups no perf_event either.
        cls.guest.run(f"echo +pids > {CGROUPS}/cgroup.subtree_control")

    def start(self, arguments, paranoid=2):
        self.guest.run(f"echo {paranoid} > /proc/sys/kernel/perf_event_paranoid; : > /tmp/log; "
                       f"pmutab export --user 65534 {arguments} > /tmp/log 2>&1 & "
                       f"echo $! > /tmp/pid; while {ALIVE}; do "
                       "grep -q serving /tmp/log && exit; sleep 0.01; done; cat /tmp/log; exit 1")
        self.addCleanup(self.guest.run, f"echo 1 > {CPU1}; kill $(cat /tmp/pid); "
                        f"while {ALIVE}; do sleep 0.01; done")

    def alone(self):
        """QEMU adds what one CPU runs to the other's counters."""
        self.guest.run(f"echo 0 > {CPU1}")

    def start_uncore(self, moves):
        module = self.guest.kernel.build_module(source=ROOT / "selftests/guest/uncore").path
        self.guest.run(f"insmod {self.guest.put(module)} moves={moves}")
        self.addCleanup(self.guest.run, "rmmod pmutab_uncore")
        self.start("-e uncore/config=0,name=clock/,cs")

    def scrape(self, first="true"):
        return self.guest.run(f"set -e; {first}; {SCRAPE}").stdout

    def descriptors(self):
        return int(self.guest.run("ls -l /proc/$(cat /tmp/pid)/fd | grep -c perf_event",
                                  status=None).stdout)

    def work_in(self, cgroup):
        return f"sh -c 'echo $$ > \"$0\"/cgroup.procs; {SPIN.format(100)}' {CGROUPS}/{cgroup}"

    def test_totals_never_fall_under_multiplexing(self):
        self.alone()
        crowd = ",".join(f"armv8_pmuv3/event=8,name=e{n}/" for n in range(12))
        self.start(f"-C 0 -e {crowd},PAPI_TOT_INS")
        # Bursts and then idleness, which is when a whole-life estimate falls.
        burst = f"taskset 1 sh -c '{SPIN.format(1000)}'"
        pages = self.guest.run(f"for n in 1 2 3 4; do {burst}; for m in 1 2 3 4; do {SCRAPE}; "
                               "echo END; sleep 0.005; done; done").stdout.split("END")[:-1]
        last, naive_fell = {}, False
        for page in pages:
            now = {(name, labels.get("event")): value
                   for name, labels, value in parse_samples(page)}
            for key, before in last.items():
                self.assertGreaterEqual(now[key], before, key)
            if last:
                naive_fell |= any(self.naive(now, f"e{n}") < self.naive(last, f"e{n}")
                                  for n in range(12))
            last = now
        self.assertTrue(naive_fell)
        estimates = [last["pmutab_events_total", f"e{n}"] for n in range(12)]
        counted = sum(last["pmutab_events_raw_total", f"e{n}"] for n in range(12))
        counted += last["pmutab_events_raw_total", "PAPI_TOT_INS"]
        # Six counters saw every instruction.
        self.assertAlmostEqual(sum(estimates) / 12 / (counted / 6), 1, delta=0.3)

    @staticmethod
    def naive(samples, event):
        raw, enabled, running = (samples.get((f"pmutab_{name}_total", event), 0) for name in (
            "events_raw", "event_enabled_seconds", "event_running_seconds"))
        return raw * enabled / running if running else 0

    def test_a_cpu_goes_and_comes_back(self):
        self.alone()
        self.start("-e instructions,cs -M insn_per_cycle")
        work = f"taskset 2 sh -c '{SPIN.format(100)}'"
        self.assertEqual(values(self.scrape(), cpu="1"), [])
        self.scrape(f"echo 1 > {CPU1}")
        totals = values(self.scrape(work), cpu="1", event="instructions")
        descriptors = self.descriptors()
        self.assertEqual(values(self.scrape(f"echo 0 > {CPU1}"), cpu="1"), [])
        for change in f"echo 1 > {CPU1}", f"echo 0 > {CPU1}; echo 1 > {CPU1}":
            self.scrape(change)
            page = self.scrape(work)
            totals += values(page, cpu="1", event="instructions")
            self.assertGreater(totals[-1], totals[-2] + 100000)
            self.assertTrue(values(page, "pmutab_metric", cpu="1", metric="insn_per_cycle"))
        self.assertEqual((len(totals), self.descriptors()), (3, descriptors))

    def test_an_uncore_count_goes_on_without_its_cpu(self):
        self.start_uncore(moves=1)
        pages = [self.scrape()]
        for online in 0, 0, 1, 1:
            pages.append(self.scrape(f"echo {online} > {CPU1}; sleep 0.1"))
            [before], [now] = (values(page, event="clock") for page in pages[-2:])
            [enabled] = values(pages[-1], "pmutab_event_enabled_seconds_total", event="clock")
            self.assertEqual(values(pages[-1], event="clock", cpu="1"), [now])
            self.assertGreater(now, before + 1e8)
            self.assertAlmostEqual(now / 1e9 / enabled, 1, delta=0.01)
        self.assertEqual(values(pages[2], event="cs", cpu="1"), [])

    def test_an_uncore_count_that_ended_with_its_package_comes_back(self):
        self.start_uncore(moves=0)
        [before] = values(self.scrape(), event="clock")
        self.scrape(f"echo 0 > {CPU1}")
        self.assertEqual(values(self.scrape(), event="clock"), [])
        self.scrape(f"echo 1 > {CPU1}")
        self.assertGreater(values(self.scrape("sleep 0.1"), event="clock")[0], before + 1e8)

    def test_cgroups_come_and_go(self):
        self.alone()
        self.start("-e instructions -G 'job*'")
        self.scrape(f"mkdir {CGROUPS}/job1 {CGROUPS}/'job\"2' {CGROUPS}/other")
        page = self.scrape(self.work_in("job1"))
        [first] = values(page)
        self.assertEqual(values(page, cgroup="/job1"), [first])
        page = self.scrape(self.work_in("other") + "; " + self.work_in("'job\"2'"))
        self.assertEqual(values(page, cgroup="/job1"), [first])
        self.assertAlmostEqual(values(page, cgroup='/job\\"2')[0] / first, 1, delta=0.2)
        self.scrape(f"rmdir {CGROUPS}/job1; mkdir {CGROUPS}/job1")
        [again] = values(self.scrape(self.work_in("job1")), cgroup="/job1")
        self.assertAlmostEqual(again / first, 2, delta=0.3)
        self.assertEqual(values(self.scrape(f"rmdir {CGROUPS}/job*")), [])
        self.assertEqual(self.descriptors(), 0)

    def test_debians_default_setting_leaves_new_cpus_uncounted_and_says_so(self):
        self.alone()
        self.start("-e instructions", paranoid=3)
        page = self.scrape(f"echo 1 > {CPU1}")
        self.assertEqual((len(values(page)), values(page, "pmutab_unopened_targets")), (1, [1]))
        self.assertIn("perf_event_paranoid", self.guest.run("cat /tmp/log").stdout)


if __name__ == "__main__":
    main()
