#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Count how many imported metrics resolve against their own model, and why the rest do not.

Run `pmutab import` first. Every model is looked at on the same made-up machine, with SMT
and no PMUs, so the result does not depend on this one.
"""

import argparse
import collections
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

MACHINE = {
    "sys/devices/system/cpu/online": "0-1",
    "sys/devices/system/cpu/smt/active": "1",
    "proc/cpuinfo": "model name : CPU @ 2.00GHz",
}
RESOLVED = "resolve from the model's list and imported events alone"
# The first pattern that matches a metric's reason gives its class.
CLASSES = (
    (r"^$|has no (hardware|\S+) PMU|how many PMUs counted", RESOLVED),
    (r"\b(topdown-|slots\b|cycles-c?t\b|tx-|el-)", "name a core event that only the kernel names"),
    (r"^hv_24x7/", "need POWER's hv_24x7 PMU, whose events the hypervisor names"),
    (r"^nest_", "need POWER's nest PMUs, whose events the firmware names"),
    (r"^(msr|power|cstate_\w+)/", "need the kernel's msr, power or cstate PMU"),
    (r"^#\w+ is not known", "need a figure from the machine, such as #slots"),
    (r"retirement latency", "need a retirement latency, which takes sampling"),
    (r"^(?!cpu(_\w+)?/)\w+/[^/]*/\w*: ", "name another PMU that must be there to be read"),
    (r"no such event", "name an event that is not in the model's list"),
    (r"", "fail in another way"),
)


def rows(pmutab: str, *arguments: str) -> list[dict[str, Any]]:
    done = subprocess.run([pmutab, "list", "--format", "json", *arguments], check=True,
                          capture_output=True, text=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def classify(reason: str) -> str:
    return next(name for pattern, name in CLASSES if re.search(pattern, reason))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pmutab", default="pmutab", help="the program to ask")
    parser.add_argument("-v", "--verbose", action="store_true", help="name each that does not")
    options = parser.parse_args()
    counts: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as root:
        for path, text in MACHINE.items():
            Path(root, path).parent.mkdir(parents=True, exist_ok=True)
            Path(root, path).write_text(text)
        for model in (row["name"] for row in rows(options.pmutab, "--models")):
            for row in rows(options.pmutab, "--metrics", "--sysroot", root, "--model", model):
                if row["source"] != "imported":
                    continue
                kind = classify(row["reason"] or "")
                counts[kind] += 1
                if options.verbose and kind != RESOLVED:
                    print(model, row["name"], row["reason"], kind, sep="\t")
    for kind, count in [*counts.most_common(), ("in all", counts.total())]:
        print(f"{count:6} {kind}")


if __name__ == "__main__":
    main()
