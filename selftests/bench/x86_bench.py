# SPDX-License-Identifier: GPL-2.0-only
"""What stat costs on Linux's x86 drivers, in a guest whose clock counts instructions."""

import statistics

from support import Benchmark, main
from vm import Guest


def instructions(guest, command):
    """Millions, by the emulator's clock: they include the kernel's, and any spent waiting."""
    guest.compile("x86/clock.c", "-D_GNU_SOURCE")
    runs = guest.run(f"for run in 1 2 3 4 5 6 7; do clock {command} 2>/dev/null; done").stdout
    return statistics.median(map(int, runs.split())) / 1e6


class Stat(Benchmark):
    def test_default_events_with_the_module_loaded(self):
        for pmu in ("spr", "zen4"):
            with Guest("x86_64", pmu=pmu, cpus=1) as guest:
                guest.run("insmod /pmutab.ko")
                self.report(f"stat true on {pmu}", instructions(guest, "pmutab stat true"), "perf",
                            instructions(guest, "perf stat true"), "M instructions", at_most=0.1)

    def test_passes_for_60_events(self):
        with Guest("x86_64", pmu="zen3", cpus=1) as guest:
            guest.run("insmod /pmutab.ko")
            names = guest.run("ls /sys/bus/event_source/devices/cpu/events | grep '^l[s2]_'")
            events = ",".join(names.stdout.split()[:60])
            passes, plain = (instructions(guest, f"pmutab stat {option} -e {events} true")
                             for option in ("--passes", ""))
            runs = guest.run(f"pmutab stat --passes -e {events} echo").stdout.count("\n")
            reruns = (runs - 1) * instructions(guest, "true")
            self.report(f"stat --passes true, in {runs} runs", passes, "a plain stat", plain,
                        "M instructions")
            self.report("the same without the command's own reruns", passes - reruns,
                        "a plain stat", plain, "M instructions", at_most=3)


if __name__ == "__main__":
    main()
