# SPDX-License-Identifier: GPL-2.0-only
"""The emulated x86 PMUs, and the profiles that say how often their events happen."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from support.cache import cached
from support.process import SetupError, call

from .event_codes import Encoding, ask_libpfm, perf_table
from .spec import HERE

UNITS = ("cpu", "cpu_atom", "amd_l3", "amd_df", "amd_umc", "power")  # as in x86_pmu/model.h
# Byte-wise string copies and a fifth level of paging only slow the emulator down.
CPU_FLAGS = "check=off,erms=off,fsrm=off,la57=off"
CYCLES = 2.0  # for each instruction, which takes a nanosecond
WATTS = 50.0

# Events that the kernel names. Of Intel's, several have a second code that means the same.
TOPDOWN = ("retiring", "bad-spec", "fe-bound", "be-bound",
           "heavy-ops", "br-mispredict", "fetch-lat", "mem-bound")
INTEL_NAMES = {
    "instructions": 0xc0, "cycles": 0x3c, "ref-cycles": 0x300, "branches": 0xc4,
    "branch-misses": 0xc5, "slots": 0x400,
} | {f"topdown-{name}": 0x8000 + (index << 8) for index, name in enumerate(TOPDOWN)}
INTEL_SYNONYMS = {0x100: 0xc0, 0x1c0: 0xc0, 0x200: 0x3c, 0x13c: 0x300, 0x1a4: 0x400,
                  0x200200: 0x20003c}
AMD_NAMES = {"instructions": 0xc0, "cycles": 0x76, "branches": 0xc2, "branch-misses": 0xc3}

# By default every model shows these shares of its slots, in the order of TOPDOWN.
SHARES = tuple(share / 255 for share in (51, 26, 76, 102, 10, 20, 51, 64))
RETIRING, BAD_SPECULATION, FRONTEND, BACKEND = SHARES[:4]


def _of_slots(width: int, shares: Mapping[str, float]) -> dict[str, float]:
    return {event: share * width * CYCLES for event, share in shares.items()}


def _perf_metrics(width: int, others: Mapping[str, float]) -> dict[str, float]:
    shares = {f"topdown-{name}": share for name, share in zip(TOPDOWN, SHARES)}
    return _of_slots(width, {"slots": 1, **shares, **others})


@dataclass(frozen=True)
class Model:
    """A CPU whose PMU is emulated."""

    title: str
    cpu: str  # QEMU's
    perf_folder: str
    libpfm_table: str
    topdown: dict[str, float]  # in raw codes, so that booting needs neither table

    @property
    def amd(self) -> bool:
        return self.cpu.startswith("EPYC")


# Dropped uops, machine clears and recovery cycles correct Intel's shares. Here there are none.
MODELS = {
    "skx": Model("Skylake-SP", "Skylake-Server", "skylakex", "skx", _of_slots(4, {
        "r2c2": RETIRING, "r10e": RETIRING + BAD_SPECULATION, "r19c": FRONTEND, "r10d": 0,
        "r20010d": 0, "r20003c": 1 / 4})),
    "icx": Model("Ice Lake-SP", "Icelake-Server,model=106", "icelakex", "icx",
                 _perf_metrics(5, {"r100d": 0, "r104010d": 0})),
    "spr": Model("Sapphire Rapids", "Icelake-Server,model=143", "sapphirerapids", "spr",
                 _perf_metrics(6, {"r10ad": 0})),
    "adl": Model("Alder Lake", "Skylake-Client,model=151,level=0x20", "alderlake", "",
                 _perf_metrics(6, {"r10ad": 0}) | _of_slots(5, {
                     "cpu_atom/rc2": RETIRING, "cpu_atom/r73": BAD_SPECULATION,
                     "cpu_atom/r71": FRONTEND, "cpu_atom/r74": BACKEND})),
    "zen3": Model("Zen 3", "EPYC-Milan", "amdzen3", "amd64_fam19h_zen3", {}),
    "zen4": Model("Zen 4", "EPYC-Milan,model=17,xlevel=0x80000022", "amdzen4",
                  "amd64_fam19h_zen4", _of_slots(6, {
                      "rc1": RETIRING, "r7aa": RETIRING + BAD_SPECULATION,
                      "r1000001a0": FRONTEND, "r100001ea0": BACKEND, "r1000060a0": 0})),
}


def _arbitrary_rate(encoding: Encoding) -> float:
    """As in x86_pmu/profile.c."""
    state = 1
    for word in (UNITS.index(encoding.pmu), encoding.config, encoding.extra, 0):
        state = (state ^ word) * 0x9e3779b97f4a7c15 % 2**64
        state ^= state >> 32
    return 0.001 + state % 1000000 / 1e7


def _library() -> Path:
    sources = sorted((HERE / "x86_pmu").glob("*.[ch]"))
    return cached("x86-pmu", lambda folder: call(
        "gcc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", "-Wl,-Bsymbolic",
        "-o", folder / "pmu.so", *(file for file in sources if file.suffix == ".c")),
        [file.read_bytes() for file in sources]) / "pmu.so"


class Pmu:
    """One guest's PMU. Documentation/guests.rst says how events are spelt."""

    def __init__(self, name: str, folder: Path) -> None:
        if name not in MODELS:
            raise SetupError(f"no PMU is called {name}; there are {', '.join(MODELS)}")
        self.name = name
        self.model = MODELS[name]
        self.cpu = f"{self.model.cpu},{CPU_FLAGS},model-id=Emulated {self.model.title}"
        self._profile = folder / "profile"
        self.environment = {"PMU_LIBRARY": str(_library()), "PMU_MODEL": name,
                            "PMU_PROFILE": str(self._profile)}
        self.plant({})

    def encode(self, event: str | Encoding) -> Encoding:
        """What the PMU is given for an event, by anyone's account but our own lists'."""
        if isinstance(event, str):
            event = self._look_up(event)
        if self.model.amd or event.pmu == "power":
            return event
        return event._replace(config=INTEL_SYNONYMS.get(event.config, event.config))

    def _look_up(self, event: str) -> Encoding:
        if event.startswith("pfm::"):
            return ask_libpfm(self.model.libpfm_table, event.removeprefix("pfm::"))
        pmu, _, name = event.lower().rpartition("/")
        pmu = "cpu" if pmu in ("", "cpu_core") else pmu
        kernel_names = AMD_NAMES if self.model.amd else INTEL_NAMES
        if (pmu, name) == ("power", "energy-pkg"):
            return Encoding(pmu, 2)
        if name in kernel_names:
            return Encoding(pmu, kernel_names[name])
        if name.startswith("r") and not name[1:].strip("0123456789abcdef:"):
            return Encoding(pmu, *(int(number, 16) for number in name[1:].split(":")))
        if found := perf_table(self.model.perf_folder).get((pmu, name)):
            return found
        raise SetupError(f"perf has no event {name} on {pmu} for {self.model.title}")

    def plant(self, rates: Mapping[str, float], *, others: bool = True) -> None:
        """Replace the last profile. Without `others`, events that have no rate never happen."""
        basics = {"instructions": 1, "cycles": CYCLES, "branches": 0.2, "branch-misses": 0.004}
        if not self.model.amd:
            basics["ref-cycles"] = 1
        basics |= {f"cpu_atom/{name}": rate for name, rate in basics.items()}
        layers = (basics, {"power/energy-pkg": WATTS}, self.model.topdown, rates)
        self._others = others
        self._rates = {self.encode(event): rate
                       for layer in layers for event, rate in layer.items()}
        rows = dict(self._rates)
        for synonym in () if self.model.amd else INTEL_SYNONYMS:
            for pmu in UNITS[:2]:
                rows[Encoding(pmu, synonym)] = self.rate(Encoding(pmu, synonym))
        draft = self._profile.with_suffix(".new")
        draft.write_text(f"{others:d}\n" + "".join(
            f"{UNITS.index(pmu)} {config:x} {extra:x} {rate}\n"
            for (pmu, config, extra), rate in rows.items()))
        draft.rename(self._profile)

    def rate(self, event: str | Encoding) -> float:
        """A core's events per instruction, an uncore's per nanosecond, or watts."""
        encoding = self.encode(event)
        return self._rates.get(encoding, self._others * _arbitrary_rate(encoding))
