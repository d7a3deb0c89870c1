# SPDX-License-Identifier: GPL-2.0-only
"""pmutab on Linux's Intel driver."""

from support import main
from x86 import SPIN, TURNS, X86, Counting, EveryName, Topdown


class Intel(Counting, Topdown):
    def test_the_driver_sets_up_its_buffers_once_for_all_trials(self):
        self.guest.run("mount -t tracefs none /sys/kernel/tracing && "
                       "echo p:buffers reserve_ds_buffers >/sys/kernel/tracing/kprobe_events")
        with self.sysctl("nmi_watchdog", 0):
            for command, most in (("stat -a -d -d true", 2), ("list", 1)):
                [line] = self.perf(f"-e kprobes:buffers sh -c 'pmutab {command} >/dev/null 2>&1'")
                self.assertIn(int(line[0]), range(1, most + 1), command)

    def test_a_wrong_bit_gives_a_wrong_number(self):
        pmu = next(iter(self.CORES))
        right = f"event={self.OFFCORE},umask=1,offcore_rsp=0x10001"
        self.plant({f"r1{self.OFFCORE:x}:10001": 0.25}, others=False)
        events = [right, f"{right},cmask=1", f"{right},inv=1", f"{right},edge=1",
                  right.replace("0x10001", "0x10002"), right.replace("umask=1", "umask=3")]
        rows = self.stat(f"--passes -e {','.join(f'{pmu}/{terms}/u' for terms in events)} {SPIN}")
        for row, rate in zip(rows.rows("count"), [0.25, 0, 0, 0, 0, 0], strict=True):
            self.assert_counted(row, rate)


class PerfMetrics:
    def test_stock_perf_gives_the_same_topdown(self):
        theirs = {line[-1]: float(line[-2]) for line in self.perf(SPIN) if "topdown" in line[2]}
        ours = self.stat(f"--topdown {SPIN}")
        for node in self.SHARES:
            self.assertAlmostEqual(ours.row("metric", name=f"tma_{node}")["value"],
                                   theirs[node.replace("_", " ").title()], delta=0.1)


class Skylake(Intel, X86):
    PMU, GENERAL, OFFCORE = "skx", 4, 0xb7

    def test_counting_both_threads_asks_for_paranoid_0(self):
        command = f"-e cpu_clk_unhalted.thread_any {SPIN}"
        for level in (2, 1):
            with self.sysctl("perf_event_paranoid", level):
                [row] = self.counts(command, user=True, status=None).values()
                listed = self.guest.run("pmutab list --format json cpu_clk_unhalted.thread_any",
                                        user=True).row()
                for reason in row["reason"], listed["reason"]:
                    self.assertIn("perf_event_paranoid at 0 or less", reason)
        with self.sysctl("perf_event_paranoid", 0):
            [row] = self.counts(command, user=True).values()
            self.assertEqual(row["state"], "exact")

    def test_ratios_that_do_not_fit_together_are_packed_into_few_groups(self):
        # Six ratios with one divisor take two groups of four counters, not six of two.
        metrics = " ".join(f"--metric m{i}=r{i}c5/r9c5" for i in range(1, 7))
        rows = self.stat(f"{metrics} spin {20 * TURNS}")
        for i in range(1, 7):
            row = rows.row("metric", name=f"m{i}")
            self.assertAlmostEqual(row["value"] * self.pmu.rate("r9c5") / self.pmu.rate(f"r{i}c5"),
                                   1, delta=0.001)
            self.assertAlmostEqual(row["coverage"], 0.5, delta=0.1)


class IceLake(Intel, PerfMetrics, X86):
    PMU, GENERAL, OFFCORE = "icx", 8, 0xb7


class SapphireRapids(Intel, PerfMetrics, X86):
    PMU, GENERAL, OFFCORE = "spr", 8, 0x2a

    def test_a_profile_can_be_planted_by_libpfm4s_names(self):
        self.plant({"pfm::FP_ARITH_INST_RETIRED:SCALAR_DOUBLE": 3, "topdown-mem-bound": 4.8})
        [row] = self.counts(f"-e fp_arith_inst_retired.scalar_double:u {SPIN}").values()
        self.assert_counted(row, 3)
        memory = self.stat(f"--topdown {SPIN}").row("metric", name="tma_memory_bound")
        self.assertAlmostEqual(memory["value"], 40, delta=0.2)


class Hybrid:
    CORES = {"cpu_core": 0, "cpu_atom": 1}
    BOTH = f"sh -c '{SPIN}; taskset -c 1 spin {3 * TURNS}'"

    def test_a_task_that_moves_is_counted_whole(self):
        counts = self.counts(f"-e instructions:u,cpu_atom/instructions/u {self.BOTH}")
        for name, turns in ("instructions:u", 4 * TURNS), ("cpu_atom/instructions/u", 3 * TURNS):
            self.assertEqual(counts[name]["state"], "exact")
            self.assertAlmostEqual(counts[name]["value"] / (2 * turns), 1, delta=0.02)

    def test_children_on_each_kind_of_core_are_scaled_together(self):
        events = [f"r{mask:x}c4:u" for mask in range(1, 17)]
        turns = 40 * TURNS
        counts = self.counts(f"-e {','.join(events)},branches:u "
                             f"sh -c 'spin {turns}; taskset -c 1 spin {turns}; true'")
        self.assertEqual(counts["branches:u"]["state"], "scaled")
        self.assertAlmostEqual(counts["branches:u"]["value"] / (4 * turns), 0.2, delta=0.02)

    def test_an_event_of_the_big_cores_says_where_the_task_ran(self):
        for event in "L1-dcache-load-misses", "uops_executed.thread":
            with self.subTest(event):
                for command, cpu, state in ((SPIN, 0, "exact"), (SPIN, 1, "unsupported"),
                                            (self.BOTH, 0, "suspect")):
                    [row] = self.counts(f"-e {event} {command}", cpu=cpu).values()
                    self.assertEqual(row["state"], state, row)
        rate = self.stat(f"-d {SPIN}", cpu=1).row("metric", name="l1d_miss_rate")
        self.assertEqual(rate["state"], "undefined")

    def test_topdown_has_one_line_for_the_cores_that_a_task_never_used(self):
        text = self.guest.run(f"taskset -c 0 pmutab stat --topdown {SPIN}").stderr
        self.assertEqual(text.count("did not run there"), 1, text)
        self.assertNotIn("divides by zero", text)


class AlderLake(Hybrid, Intel, X86):
    PMU, GENERAL, OFFCORE = "adl", 8, 0x2a


class AlderLakeLinux73(Hybrid, EveryName, X86):
    NAME, PMU = "x86_64-7.3", "adl"


class SapphireRapidsLinux612(EveryName, Topdown, X86):
    NAME, PMU = "x86_64-6.12", "spr"


if __name__ == "__main__":
    main()
