# SPDX-License-Identifier: GPL-2.0-only
"""Two regions, whose totals are printed at exit, and a count that the program reads itself."""

import pmutab


@pmutab.region("fill")
def fill() -> list[int]:
    return [number * 7919 % 100003 for number in range(200000)]


numbers = fill()
with pmutab.region("sort"):
    numbers.sort()

for row in pmutab.count(fill, "task-clock,page-faults"):
    print(row["name"], row["value"], row["unit"], row["state"])
