# SPDX-License-Identifier: GPL-2.0-only
"""Write the constants of PAPI's C headers for Fortran.

usage: gen_papi_fortran.py fpapi|f77papi|f90papi HEADER...
"""

import re
import sys
from pathlib import Path

# Each fits in fixed form, whose statements lie in columns 7 to 72.
FORMS = {
    "fpapi": "#define {0} {1}",
    "f77papi": "      INTEGER {0}\n      PARAMETER ({0}={1})",
    "f90papi": "      INTEGER, PARAMETER :: {0} = {1}",
}
DEFINITIONS = re.compile(r"^#define (PAPIF?_\w+) (.*)|\benum \{([^}]*)\}", re.M)
VERSION = 7 << 24


def evaluate(expression: str, known: dict[str, int]) -> int:
    """The value of a constant, which is a number, a name, or names and shifted bits or-ed."""
    value = 0
    for term in re.sub(r"[() ]", "", expression).split("|"):
        first, *shift = (known[word] if word in known else int(word, 0)
                         for word in term.lstrip("~").split("<<"))
        value |= ~first if term[0] == "~" else first << sum(shift)
    return value


def constants(text: str) -> dict[str, int]:
    known = {"PAPI_VERSION": VERSION, "PAPI_VER_CURRENT": VERSION}
    for name, expression, members in DEFINITIONS.findall(text.replace("\\\n", "")):
        if name and name not in known:
            known[name] = evaluate(expression, known)
        for position, (member, given) in enumerate(re.findall(r"(\w+)(?: = (\w+))?,", members)):
            known[member] = int(given, 0) if given else position
    return {name: value for name, value in known.items() if not name.endswith("_idx")}


def literal(value: int) -> str:
    """Fortran has no unsigned integers, and no literal for the lowest signed one."""
    signed = (value + 2**31) % 2**32 - 2**31
    return "(-2147483647 - 1)" if signed == -2**31 else str(signed)


def main() -> None:
    form, *headers = sys.argv[1:]
    print("! SPDX-License-" "Identifier: LGPL-2.1-only\n! The constants of papi.h, for Fortran.")
    for name, value in constants("".join(Path(header).read_text() for header in headers)).items():
        print(FORMS[form].format(name, literal(value)))


if __name__ == "__main__":
    main()
