# SPDX-License-Identifier: GPL-2.0-only
"""How often c2c is right on the corpus, with each program at -O0 and -O2 run five times."""

from collections import Counter

from support import Benchmark, corpus, main
from support.ktap import diagnostic

RUNS, MILLISECONDS = 5, 400


def outcomes(program, fixed, rows):
    """What one run is counted as, and whether it was right in each respect."""
    verdicts = {row["sharing"] for row in rows if row["kind"] == "line"} - {"unknown"}
    if fixed or program.verdicts != ["false"]:
        yield "fixed" if fixed else "sound", not corpus.alarms(rows)
        if not fixed:
            yield "true or none", (verdicts or {"none"}) <= set(program.verdicts)
        return
    found = "false" in verdicts
    members = found and corpus.has_members(program, rows)
    site = found and corpus.has_allocation(program, rows)
    yield from (("found", found), ("named", members or site), ("members", members))
    if program.allocation:
        yield "site", site


class Corpus(Benchmark):
    def test_rates(self):
        runs, right = Counter(), Counter()
        for program in corpus.programs():
            for optimised in False, True:
                for fixed in (False, True) if program.verdicts == ["false"] else (False,):
                    built, wrong = program.build(optimised, fixed), Counter()
                    for _ in range(RUNS):
                        rows = corpus.report(corpus.record(built, ms=MILLISECONDS))
                        for what, is_right in outcomes(program, fixed, rows):
                            runs[what] += 1
                            right[what] += is_right
                            wrong[what] += not is_right
                    if +wrong:
                        diagnostic(f"{program.source.name} -O{2 * optimised} missed {dict(+wrong)}")
        for what, label, target in [
                ("found", "broken runs called false sharing", 0.95),
                ("named", "broken runs named by member or allocation site", 0.9),
                ("members", "broken runs with every member named", None),
                ("site", "broken runs on the heap with the allocation's line", None),
                ("fixed", "fixed runs with no false alarm", 1),
                ("sound", "runs with true sharing or none, and no false alarm", 1),
                ("true or none", "those with the right one of the two", None)]:
            self.report(label, right[what], "all such runs", runs[what], at_least=target)


if __name__ == "__main__":
    main()
