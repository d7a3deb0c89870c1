# SPDX-License-Identifier: LGPL-2.1-only
"""Count CPU performance events by name, in parts of a Python program.

    with pmutab.region("solve"):            # the totals are written when the program exits
        solve()

    rows = pmutab.count(solve, "cycles,instructions")    # for pandas.DataFrame(rows)
"""

from ._count import Row, count, counting
from ._library import Error
from ._regions import Region, flush, region

__all__ = ["Error", "Region", "Row", "count", "counting", "flush", "region"]
