# SPDX-License-Identifier: GPL-2.0-only
"""What must hold on every emulated x86 CPU, through Linux's own driver for it."""

import contextlib
import csv
import itertools
import re

from vm import GuestCase

DEVICES = "/sys/bus/event_source/devices"
TURNS = 1000000
SPIN = f"spin {TURNS}"
SPIN_OVERHEAD = 60  # instructions around its loop, at most
# A counter holds whole events, so it may lose or gain one each time that it is switched.
ROUNDING = 4
# In a formula: NAME, NAME@TERMS@ or PMU@NAME,TERMS@.
OPERAND = re.compile(r"\b([a-zA-Z][\w.-]*)(?:@([^@]*)@)?")


class X86(GuestCase):
    """One boot, with the module loaded. CORES gives a CPU of each core PMU."""

    NAME = "x86_64"
    CORES = {"cpu": 0}

    @classmethod
    def setUpClass(cls):
        cls.OPTIONS = {"pmu": cls.PMU}
        super().setUpClass()
        cls.pmu = cls.guest.pmu
        cls.guest.compile("x86/spin.c", "-nostdlib", "-static")
        own = {pmu: cls.sysfs_names(pmu) for pmu in cls.CORES}
        cls.guest.run("insmod /pmutab.ko")
        cls.published = {pmu: sorted(cls.sysfs_names(pmu) - own[pmu]) for pmu in cls.CORES}
        for pmu in cls.CORES:
            cls.guest.run(f"echo 1 >{DEVICES}/{pmu}/perf_event_mux_interval_ms")

    @classmethod
    def sysfs_names(cls, pmu):
        names = cls.guest.run(f"ls {DEVICES}/{pmu}/events").stdout.split()
        return {name for name in names if not name.endswith((".scale", ".unit"))}

    def tearDown(self):
        self.assertNotRegex(self.guest.run("dmesg -c").stdout,
                            "WARNING:|BUG:|NMI received|unchecked MSR")

    def plant(self, rates, **options):
        self.pmu.plant(rates, **options)
        self.addCleanup(self.pmu.plant, {})

    @contextlib.contextmanager
    def sysctl(self, name, value):
        old = self.guest.run(f"sysctl -n kernel.{name}; sysctl -qw kernel.{name}={value}").stdout
        try:
            yield
        finally:
            self.guest.run(f"sysctl -qw kernel.{name}={old.strip()}")

    def stat(self, arguments, cpu=0, **options):
        return self.guest.run(f"taskset -c {cpu} pmutab stat --format json {arguments}", **options)

    def counts(self, arguments, **options):
        return {row["name"]: row for row in self.stat(arguments, **options).rows("count")}

    def perf(self, arguments, cpu=0):
        """The fields of each line of `perf stat -x`."""
        done = self.guest.run(f"ulimit -n 4096; taskset -c {cpu} perf stat -x';' {arguments}")
        return [line for line in csv.reader(done.stderr.splitlines(), delimiter=";")
                if len(line) > 4]

    def spell(self, pmu, name):
        return f"{name}:u" if pmu == "cpu" else f"{pmu}/{name}/u"

    def spell_for_perf(self, pmu, event):
        name, _, terms = event.partition(",")
        if name not in self.published[pmu]:
            return self.spell(pmu, event)
        if terms:
            # perf 6.1 ORs a term into the name's own, where the formula means to replace it.
            own = self.guest.run(f"cat {DEVICES}/{pmu}/events/{name}").stdout.strip()
            merged = {term.partition("=")[0]: term for term in f"{own},{terms}".split(",")}
            name = ",".join(merged.values())
        return f"{pmu}/{name}/u"

    def perf_rates(self, pmu, names):
        """By stock perf, each event's count for one instruction, and that rate's uncertainty."""
        leader = self.spell(pmu, "instructions")
        events = [self.spell_for_perf(pmu, name) for name in names]
        groups = ",".join(f"{{{leader},{event}}}" for event in events)
        # The kernel moves on by one group each millisecond.
        lines = self.perf(f"--no-scale -e '{groups}' spin {TURNS * (len(names) + 10) * 6 // 10}",
                          cpu=self.CORES[pmu])
        self.assertEqual(len(lines), 2 * len(names), lines)
        # perf moves an event with "slots" in its name to the front of its group.
        pairs = [pair if pair[0][2] == leader else pair[::-1]
                 for pair in zip(lines[::2], lines[1::2])]
        return {name: (int(event[0]) / int(base[0]), 4 * ROUNDING / int(base[0]))
                for name, (base, event) in zip(names, pairs)}

    def by_stock_perf(self, pmu, formulas):
        """Each formula's value for one instruction on one kind of core, from perf's counts."""
        def operand(match):
            name, terms = match.groups()
            if name in self.CORES:
                return terms if name == pmu else None
            return f"{name},{terms}" if terms else name

        names = {operand(match) for text in formulas.values() for match in OPERAND.finditer(text)}
        rates = self.perf_rates(pmu, sorted(names - {None})) | {None: (0, 0)}
        return {name: eval(OPERAND.sub(lambda match: str(rates[operand(match)][0]), text))
                for name, text in formulas.items()}

    def listed(self, kind):
        rows = self.guest.run(f"pmutab list --{kind}s --format json").rows(kind)
        return [row | {"formula": row["formula"].replace("\\", "")}
                for row in rows if row["available"]]

    def assert_counted(self, row, rate, turns=TURNS):
        self.assertEqual(row["state"], "exact", row)
        self.assertAlmostEqual(row["value"], rate * 2 * turns,
                               delta=ROUNDING + rate * SPIN_OVERHEAD, msg=row)

    def some_names(self, count):
        """Events that take any one general counter."""
        pmu = next(iter(self.CORES))
        return [self.spell(pmu, f"r{mask:x}c4") for mask in range(1, count + 1)]

    def rate_of(self, spelt):
        return self.pmu.rate(re.sub("(:|/)u$", "", spelt))


class EveryName:
    """These depend on the kernel's version as much as on the CPU."""

    def test_every_published_name_counts_what_perfs_table_says(self):
        for pmu, cpu in self.CORES.items():
            names = self.published[pmu]
            self.assertGreater(len(names), 200)
            events = [f"{pmu}/{name}/u" for name in names]
            rows = self.stat(f"--passes -e {','.join(events)} {SPIN}", cpu).rows("count")
            self.assertEqual([row["name"] for row in rows], events)
            for name, row in zip(names, rows):
                with self.subTest(name, pmu=pmu):
                    if re.search("load_latency|store_(sample|latency)", name):
                        self.assertEqual(row["state"], "suspect")
                        self.assertIn("sampled", row["reason"])
                    else:
                        self.assert_counted(row, self.pmu.rate(f"{pmu}/{name}"))


class Counting(EveryName):
    """GENERAL is how many general counters the first kind of core has."""

    def test_a_known_loop_is_exact_in_each_ring(self):
        for cpu in self.CORES.values():
            counts = self.counts("-e instructions:u,instructions:k,instructions spin 5000000",
                                 cpu=cpu)
            self.assert_counted(counts["instructions:u"], 1, 5000000)
            self.assertGreater(counts["instructions:k"]["value"], 10000)
            # The three start and stop at one instruction.
            self.assertAlmostEqual(
                counts["instructions"]["value"],
                counts["instructions:u"]["value"] + counts["instructions:k"]["value"], delta=5000)

    def test_overflows_give_stock_perf_its_samples(self):
        for pmu, cpu in self.CORES.items():
            for precise in ("",) if self.pmu.model.amd else ("", "p"):
                addresses = self.guest.run(
                    f"taskset -c {cpu} perf record -q -o /tmp/samples -c 100000 "
                    f"-e {self.spell(pmu, 'instructions')}{precise} spin 5000000 && "
                    "perf script -i /tmp/samples -F ip,sym").stdout.splitlines()
                self.assertAlmostEqual(len(addresses), 100, delta=1)
                self.assertEqual({line.split()[1] for line in addresses}, {"spin"})

    def test_a_set_is_read_with_rdpmc(self):
        program = self.guest.compile("x86/own_count.c", libpmutab=True)
        for cpu in self.CORES.values():
            count, in_user_space = map(int, self.guest.run(
                f"taskset -c {cpu} {program} {TURNS}").stdout.split())
            self.assertAlmostEqual(count, 2 * TURNS, delta=2 * TURNS / 1000)
            # A hybrid CPU's other kind of core can be read only through the kernel.
            self.assertEqual(in_user_space, len(self.CORES) == 1)

    def test_stock_perf_counts_every_published_name(self):
        for pmu in self.CORES:
            for name, (rate, error) in self.perf_rates(pmu, self.published[pmu]).items():
                expected = 0 if "load_latency" in name else self.pmu.rate(f"{pmu}/{name}")
                with self.subTest(name, pmu=pmu):
                    self.assertAlmostEqual(rate, expected, delta=error * (1 + expected))

    def test_more_events_than_counters_are_scaled(self):
        events = self.some_names(2 * self.GENERAL)
        turns = 40 * TURNS
        for name, row in self.counts(f"-e {','.join(events)} spin {turns}").items():
            self.assertEqual(row["state"], "scaled")
            self.assertAlmostEqual(row["value"] / (2 * turns * self.rate_of(name)), 1, delta=0.05)

    def free_counters(self, watchdog):
        """On Intel the watchdog has the fixed counter for cycles, unless that is wanted too."""
        return self.GENERAL - (watchdog and self.pmu.model.amd)

    def test_a_group_that_fits_stays_whole_and_a_larger_one_is_split(self):
        for watchdog in (1, 0):
            with self.subTest(watchdog=watchdog), self.sysctl("nmi_watchdog", watchdog):
                events = self.some_names(self.free_counters(watchdog) + 1)
                for name, row in self.counts(f"-e '{{{','.join(events[1:])}}}' {SPIN}").items():
                    self.assert_counted(row, self.rate_of(name))
                    self.assertNotIn("note", row)
                for row in self.counts(f"-e '{{{','.join(events)}}}' spin {10 * TURNS}").values():
                    self.assertEqual(row["state"], "scaled")
                    self.assertEqual("watchdog" in row["note"], len(events) == self.GENERAL)

    def test_passes_fill_the_free_counters(self):
        events = self.some_names(30)
        for watchdog in (1, 0):
            with self.subTest(watchdog=watchdog), self.sysctl("nmi_watchdog", watchdog):
                done = self.stat(f"--passes -e {','.join(events)} sh -c 'echo run; {SPIN}'")
                self.assertEqual({row["state"] for row in done.rows("count")}, {"exact"})
                # Each pass also counts instructions, for which AMD has no fixed counter.
                room = self.free_counters(watchdog) - self.pmu.model.amd
                self.assertEqual(done.stdout.count("run\n"), -(-len(events) // room))

    def test_doctor_finds_the_free_counters(self):
        pmu = next(iter(self.CORES))
        name = "counters" if pmu == "cpu" else f"counters/{pmu}"
        for watchdog in (1, 0):
            with self.sysctl("nmi_watchdog", watchdog):
                done = self.guest.run("pmutab doctor --format json")
                self.assertIn(f"{self.free_counters(watchdog)} of {self.GENERAL} ",
                              done.row(name=name)["detail"])

    def test_a_cpu_that_goes_offline_is_not_called_exact(self):
        online = "/sys/devices/system/cpu/cpu1/online"
        self.addCleanup(self.guest.run, f"echo 1 >{online}")
        done = self.stat(f"-a -A -e instructions sh -c 'echo 0 >{online}; echo 1 >{online}; "
                         f"taskset -c 1 {SPIN}'")
        self.assertEqual(done.row("count", scope="cpu0")["state"], "exact")
        self.assertIn("offline", done.row("count", scope="cpu1")["reason"])
        pmu = [*self.CORES][-1]
        name = next(name for name in self.published[pmu] if re.search("br_|_brn", name))
        [row] = self.counts(f"-e {pmu}/{name}/u {SPIN}", cpu=1).values()
        self.assert_counted(row, self.pmu.rate(f"{pmu}/{name}"))

    def test_an_unprivileged_user_counts_user_space(self):
        with self.sysctl("perf_event_paranoid", 2):
            counts = self.counts(f"-e cycles,instructions {SPIN}", user=True)
            self.assert_counted(counts["cycles:u"], 2)
            self.assertIn("only user space", counts["instructions:u"]["note"])
            refused = self.stat("-a true", user=True, status=None)
            self.assertNotEqual(refused.status, 0)
            self.assertIn("perf_event_paranoid at 0", refused.stderr)

    def test_energy_is_the_planted_power_times_the_time(self):
        self.plant({"power/energy-pkg": 80})
        [row] = self.counts("-a -e power/energy-pkg/ sleep 1").values()
        self.assertAlmostEqual(row["value"], 80, delta=1)

    def test_every_preset_is_its_formula_over_stock_perfs_counts(self):
        formulas = {row["name"]: row["formula"] for row in self.listed("preset")}
        self.assertGreater(len(formulas), 30)
        for pmu, cpu in self.CORES.items():
            counts = self.counts(f"--passes -e {':u,'.join(formulas)}:u {SPIN}", cpu=cpu)
            for name, expected in self.by_stock_perf(pmu, formulas).items():
                row = counts[f"{name}:u"]
                with self.subTest(name, pmu=pmu):
                    if "cpu_" in formulas[name] and pmu not in formulas[name]:
                        self.assertEqual((row["value"], row["state"]), (None, "unsupported"), row)
                        self.assertIn("kind of core", row["reason"])
                        continue
                    self.assertAlmostEqual(row["value"] / (2 * TURNS), expected,
                                           delta=0.0002 + abs(expected) / 1000)
                    # Made-up rates can make a difference negative.
                    self.assertEqual(row["state"], "exact" if row["value"] >= 0 else "suspect", row)

    def test_every_metric_has_a_value_and_the_plain_ones_agree_with_stock_perf(self):
        for pmu, cpu in self.CORES.items():
            formulas = {row["name"]: row["formula"] for row in self.listed("metric")
                        if row["pmu"] in (None, pmu)}
            only = f"--cputype {pmu}" if pmu != "cpu" else ""
            done = self.stat(f"{only} --passes -M {','.join(formulas)} spin {5 * TURNS}", cpu)
            rows = {row["name"].strip("/").removeprefix(f"{pmu}/"): row
                    for row in done.rows("metric")}
            self.assertEqual([rows.get(name, name) for name in formulas
                              if rows.get(name, {}).get("value") is None], [])
            events = {*self.published[pmu], "cycles", "instructions", "branches", "branch-misses"}
            plain = {name: text for name, text in formulas.items() if "/" in text and all(
                match[1] in events or re.match("cache-|L1-|LLC-|.TLB-", match[1])
                for match in OPERAND.finditer(text))}
            self.assertGreater(len(plain), 4)
            for name, expected in self.by_stock_perf(pmu, plain).items():
                with self.subTest(name, pmu=pmu):
                    value = rows[name]["value"] / (100 if rows[name]["unit"] == "%" else 1)
                    self.assertAlmostEqual(value, expected, delta=0.001 + abs(expected) / 50)

    def test_ratios_keep_their_operands_together_under_multiplexing(self):
        events = ",".join(["cycles:u,instructions:u,branches:u,branch-misses:u",
                           *self.some_names(2 * self.GENERAL)])
        done = self.stat(f"-e {events} spin {30 * TURNS}")
        self.assertEqual(done.row("count", name="branches:u")["state"], "scaled")
        self.assertAlmostEqual(done.row("metric", name="insn_per_cycle")["value"], 0.5, places=4)
        self.assertAlmostEqual(done.row("metric", name="branch_miss_rate")["value"], 2, places=2)


class Topdown:
    SHARES = {"retiring": 20, "bad_speculation": 10.2, "frontend_bound": 29.8, "backend_bound": 40}

    def test_topdown_gives_the_planted_shares(self):
        for watchdog, (pmu, cpu) in itertools.product((1, 0), self.CORES.items()):
            with self.subTest(pmu, watchdog=watchdog), self.sysctl("nmi_watchdog", watchdog):
                done = self.stat(f"--topdown --td-level 1 spin {20 * TURNS}", cpu)
                for node, share in self.SHARES.items():
                    name = f"tma_{node}" if pmu == "cpu" else f"{pmu}/tma_{node}/"
                    row = done.row("metric", name=name)
                    self.assertAlmostEqual(row["value"], share, delta=0.3)
                    # Level 1 fits the counters in one group, or beside the watchdog in two.
                    self.assertGreater(row["coverage"], 0.4 if watchdog else 0.999, row)
