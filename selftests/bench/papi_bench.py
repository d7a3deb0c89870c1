# SPDX-License-Identifier: GPL-2.0-only
"""Our PAPI beside Debian's, in guests that count every instruction."""

import statistics

from support import Benchmark, main
from vm.papi import LIBRARIES, PapiGuest

EVENTS = "PAPI_TOT_INS", "PAPI_TOT_CYC"


def figures(guest, command, runs=1):
    """Pairs of our figure and Debian's."""
    def medians(whose):
        lines = [guest.run_with(whose, command).stdout.split() for _ in range(runs)]
        return [statistics.median(map(float, column)) for column in zip(*lines)]

    return zip(*map(medians, LIBRARIES))


class Papi(Benchmark):
    def report_reads(self, guest, how, events=EVENTS, at_most=0.7):
        command = f"PAPI_EVENTS={','.join(events)} cost {' '.join(events)}"
        for what, (ours, papi) in zip(("PAPI_read", "PAPI_hl pair"), figures(guest, command)):
            self.report(f"{what}, {how}", ours, "PAPI", papi, "instructions", at_most=at_most)

    def report_start(self, guest, machine):
        init, first = figures(guest, "cost init", runs=5)
        self.report(f"PAPI_library_init, {machine}", init[0] / 1e3, "PAPI", init[1] / 1e3, "us",
                    at_most=0.05)
        self.report(f"and on to a first count, {machine}", first[0] / 1e3, "PAPI", first[1] / 1e3,
                    "us")

    def test_x86(self):
        with PapiGuest("amd64", cpus=1) as guest:
            guest.compile_for_papi("papi/cost.c")
            self.report_start(guest, "x86")
            self.report_reads(guest, "x86")
            self.report_reads(guest, "x86, a derived preset", ("PAPI_TOT_INS", "PAPI_BR_UCN"))
            self.report_reads(guest, "x86, by read()", ("PAPI_TOT_INS", "perf::TASK-CLOCK"),
                              at_most=None)

    def test_arm64(self):
        with PapiGuest("arm64", cpus=1) as guest:
            guest.compile_for_papi("papi/cost.c")
            self.report_start(guest, "arm64")
            self.report_reads(guest, "arm64, by read()", at_most=None)
            guest.run("echo 1 >/proc/sys/kernel/perf_user_access")
            self.report_reads(guest, "arm64")


if __name__ == "__main__":
    main()
