# SPDX-License-Identifier: GPL-2.0-only
"""Our presets against PAPI's own, each taken as a sum of weighted event codes.

PAPI 7.1 and its libpfm4 come from Debian 13, since Debian 12's know no Sapphire Rapids, Zen 4 or
Neoverse. libpfm4 encodes the x86 events. On other CPUs the events are matched by name.
"""

import csv
import ctypes
import functools
import os
import re
import sys
import unittest
from concurrent.futures import ProcessPoolExecutor

from support import ROOT, main, rows
from support.cache import cached
from support.debian import Archive, host_architecture

sys.path.insert(0, str(ROOT / "tools" / "scripts"))
import event_list  # noqa: E402
import libpfm  # noqa: E402

# PAPI's name for each CPU that both tables have.
CPUS = {"coreduo": "coreduo", "haswell": "hsw", "haswellx": "hsw_ep", "broadwell": "bdw",
        "broadwellx": "bdw_ep", "broadwellde": "bdw_ep", "skylake": "skl", "skylakex": "skx",
        "cascadelakex": "clx", "icelakex": "icx", "sapphirerapids": "spr",
        "amdfam15h": "amd64_fam15h_interlagos", "amdzen1": "amd64_fam17h_zen1",
        "amdzen2": "amd64_fam17h_zen2", "amdzen3": "amd64_fam19h_zen3",
        "amdzen4": "amd64_fam19h_zen4", "power7": "power7", "power8": "power8",
        "power9": "power9", "neoverse-n1": "arm_n1", "neoverse-v1": "arm_v1",
        "neoverse-n2-v2": "arm_n2", "a64fx": "arm_a64fx"}
# What Linux's drivers count for the generic names.
GENERIC = {"intel": {"instructions": 0xc0, "cycles": 0x3c, "ref-cycles": 0x300,
                     "cache-references": 0x4f2e, "cache-misses": 0x412e},
           "amd": {"instructions": 0xc0, "cycles": 0x76},
           "arm64": {"instructions": 0x8, "cycles": 0x11},
           "powerpc": {"instructions": "pm_inst_cmpl", "cycles": "pm_cyc"}}
# Codes that count the same: those of Intel's fixed counters, and POWER's while the thread runs.
SAME = {0x100: 0xc0, 0x200: 0x3c, "pm_run_cyc": "pm_cyc", "pm_run_inst_cmpl": "pm_inst_cmpl"}
# PAPI's names for events that libpfm4 on x86-64 cannot encode, or encodes with other spare bits.
NAMES = {"llc_references": "cache-references", "llc_misses": "cache-misses",
         "last_level_cache_misses": "cache-misses", "instructions_retired": "instructions",
         "branch_instructions_retired": "br_instr_ret",
         "unhalted_reference_cycles": "ref-cycles",
         "retired_sse_avx_flops.any": "fp_ret_sse_avx_ops.all",
         "bus_trans_rfo.self": "bus_trans_rfo@umask=0x40@"}
TERMS = {"umask": (8, 0xff), "edge": (18, 1), "inv": (23, 1), "cmask": (24, 0xff)}


class Sum(dict):
    """Weights by event code."""

    def __add__(self, other):
        total = {code: self.get(code, 0) + other.get(code, 0) for code in {*self, *other}}
        return Sum({code: weight for code, weight in total.items() if weight})

    def __mul__(self, factor):
        return Sum({code: weight * factor for code, weight in self.items()})

    __rmul__ = __mul__

    def __sub__(self, other):
        return self + other * -1

    def __truediv__(self, divisor):
        return self * (1 / divisor)


def _packages():
    archive = Archive("trixie", host_architecture())
    return cached("papi-7.1", lambda folder: archive.extract(["libpapi7.1t64", "libpfm4"], folder))


@functools.cache
def table():
    """For each of PAPI's CPUs, each preset's fields after its name."""
    text = next(_packages().glob("usr/share/papi/*/papi_events.csv")).read_text()
    found, cpus, in_heading = {}, [], False
    for line in csv.reader(line for line in text.splitlines()
                           if line.startswith(("CPU,", "PRESET,"))):
        kind, name, *fields = (field.strip() for field in line)
        if kind == "CPU":
            cpus = cpus + [name] if in_heading else [name]
        else:
            end = next((i for i, field in enumerate(fields)
                        if field in ("NOTE", "LDESC", "SDESC", "")), len(fields))
            for cpu in cpus:
                found.setdefault(cpu, {})[name] = fields[:end]
        in_heading = kind == "CPU"
    return found


def _encode(pmu, names):
    os.environ["LIBPFM_FORCE_PMU"] = pmu
    library = ctypes.CDLL(str(next(_packages().glob("usr/lib/*/libpfm.so.4"))))
    assert library.pfm_initialize() == 0
    events = {name: libpfm.encode(library, pmu, name) for name in names}
    return {name: event and (event.config | event.config1 << 64) for name, event in events.items()}


class Cpu:
    def __init__(self, model):
        path = next(ROOT.glob(f"arch/*/events/{model}.h"))
        self.model = model
        self.arch = path.parts[-3]
        self.vendor = self.arch if self.arch != "x86" else "amd" if "amd" in model else "intel"
        self.codes = {event.name: event.name if self.arch == "powerpc" else event.config
                      for event in event_list.read(path)}
        self.presets = table()[CPUS[model]]
        if self.arch == "x86":
            names = {name for fields in self.presets.values() for name in fields[1:]}
            # libpfm4 reads the forced PMU's name once in a process.
            with ProcessPoolExecutor(1) as pool:
                self.encoded = pool.submit(_encode, CPUS[model], names).result()

    def _sum(self, code):
        # In these events, a unit mask that picks several things counts their sum.
        if self.vendor == "amd" or (self.vendor == "intel" and code & 0xff in (0xc7, 0xcf)):
            bits = [bit for bit in range(8, 16) if code >> bit & 1]
            if bits and not code >> 24 & 0xff:
                return Sum({code & ~0xff00 | 1 << bit: 1 for bit in bits})
        return Sum({SAME.get(code, code) if self.vendor in ("intel", "powerpc") else code: 1})

    def _their_event(self, name):
        if name in self.presets:
            return self.theirs(name)
        ours = re.sub(r"_alt\d*$|:self:mesi$", "", name.lower()).replace(":", ".")
        if ours in NAMES:
            if self.model == "coreduo" and NAMES[ours] == "ref-cycles":
                return self._our_event("nonhlt_ref_cycles")
            return self._our_event(NAMES[ours])
        for spelling in ours, ours.replace("_access", ""):
            if spelling in self.codes:
                return self._our_event(spelling)
        code = self.encoded[name] if self.arch == "x86" else None
        return self._sum(code) if code else Sum({name: 1})

    def theirs(self, preset):
        how, *names = self.presets[preset]
        if how != "DERIVED_POSTFIX":
            total, *rest = map(self._their_event, names)
            for other in rest:
                total = total - other if how == "DERIVED_SUB" else total + other
            return total
        stack = []
        for word in filter(None, names[0].split("|")):
            if word in "+-*/":
                stack[-2:] = [eval(f"stack[-2] {word} stack[-1]")]
            else:
                stack.append(self._their_event(names[1 + int(word[1:])]) if word[0] == "N"
                             else int(word))
        return stack.pop()

    def _our_event(self, text):
        name, _, terms = text.replace("\\", "").partition("@")
        code = GENERIC[self.vendor].get(name) or self.codes.get(name, name)
        for term, value in re.findall(r"(\w+)=(\w+)", terms):
            shift, mask = TERMS[term]
            code = code & ~(mask << shift) | int(value, 0) << shift
        return self._sum(code) if code != name or name in self.codes else Sum({name: 1})

    def ours(self, formula):
        return eval(re.sub(r"[A-Za-z][^ ()]*", lambda found: f"event({found[0]!r})", formula),
                    {"event": self._our_event})


class Papi(unittest.TestCase):
    def test_a_preset_is_papis_or_says_how_it_differs(self):
        compared = 0
        for model in CPUS:
            cpu = Cpu(model)
            for row in rows("list", "--presets", "--model", model):
                with self.subTest(model=model, preset=row["name"]):
                    if row["name"] not in cpu.presets:
                        self.assertIsNone(row["unlike_papi"])
                        continue
                    ours = cpu.ours(row["formula"]) if row["source"] == "table" else None
                    self.assertEqual(ours == cpu.theirs(row["name"]), not row["unlike_papi"],
                                     f"{row['formula']} against {cpu.presets[row['name']]}")
                    compared += 1
        self.assertGreater(compared, 900)


if __name__ == "__main__":
    main()
