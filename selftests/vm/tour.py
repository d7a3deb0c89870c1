# SPDX-License-Identifier: GPL-2.0-only
"""`make demo`: the main job, on an emulated Intel CPU and an emulated AMD one."""

from typing import NamedTuple

from .guest import Guest

EVENTS = "/sys/bus/event_source/devices/cpu/events"
WORK = "md5sum /bin/perf"
INTRODUCTION = """\
This builds pmutab, its module and a QEMU with a PMU, and boots Debian's kernel on two CPU models.
Linux's own drivers run the counters. Instructions are really counted. The emulator makes every
other number up, from the event's encoding."""


class Names(NamedTuple):
    unknown_to_perf: str
    pattern: str
    for_ratios: str


NAMES = {
    "spr": Names("fp_arith_inst_retired.vector", "br_misp_retired.cond*",
                 "cpu_clk_unhalted.thread,inst_retired.any,br_inst_retired.all_branches,"
                 "br_misp_retired.all_branches"),
    "zen4": Names("fp_ops_retired_by_type.vector_all", "ex_ret_brn*",
                  "ls_not_halted_cyc,ex_ret_instr,ex_ret_brn,ex_ret_brn_misp"),
}


def _show(guest: Guest, story: str, command: str, status: int | None = 0) -> None:
    print(f"\n{story}\n$ {command}", flush=True)
    guest.run(f"exec 2>&1; {command}", status=status, echo=True)


def _tour(guest: Guest, names: Names) -> None:
    stock_perf = f"perf stat -e {names.unknown_to_perf} true"
    _show(guest, "The kernel names a few of this CPU's events.", f"ls {EVENTS} | wc -l")
    _show(guest, "Debian's perf does not know this one.", f"{stock_perf} 2>&1 | head -n 2")
    _show(guest, "Load the module.", "insmod /pmutab.ko && dmesg | grep 'pmutab: cpu'")
    _show(guest, "Now sysfs has them all.", f"ls {EVENTS} | wc -l")
    _show(guest, "Each is a file that any tool can read.",
          f"cat {EVENTS}/{names.unknown_to_perf}")
    _show(guest, "The same perf now counts it.", stock_perf)
    _show(guest, "Browse the names.", f"pmutab list '{names.pattern}'")
    _show(guest, "Count by name on each CPU. pmutab adds the ratios.",
          f"pmutab stat -a -A -e {names.for_ratios} sh -c '{WORK} & {WORK}; wait' >/dev/null")
    _show(guest, "See where the pipeline's slots go.",
          f"pmutab stat --topdown --td-level 1 {WORK} >/dev/null")


def demo() -> int:
    print(INTRODUCTION, flush=True)
    for pmu, names in NAMES.items():
        with Guest("x86_64", pmu=pmu) as guest:
            print(f"\n== {guest.pmu.model.title} ==")
            _tour(guest, names)
    print("\nTo try your own commands: selftests/vm/run x86_64 --pmu spr --core -- 'pmutab list'")
    return 0
