# SPDX-License-Identifier: GPL-2.0-only
"""The checkout's source files, by kind."""

import os
import re
from pathlib import Path

from support.paths import ROOT

# Event lists are generated data, which the table check reads. Seeds are broken on purpose.
NOT_SOURCE = re.compile(r"^(build|arch/\w+/events|selftests/fuzz/seeds)$|(^|/)(\.git|__pycache__)$")


def all_files() -> list[Path]:
    """Every source file, from the top of the checkout."""
    files = []
    for folder, children, names in os.walk(ROOT):
        here = Path(folder).relative_to(ROOT)
        children[:] = [name for name in children if not NOT_SOURCE.search(str(here / name))]
        files += [here / name for name in names if not name.endswith(".mod.c")]
    return sorted(files)


def _first_line(path: Path) -> bytes:
    with (ROOT / path).open("rb") as file:
        return file.readline(200)


def is_c(path: Path) -> bool:
    return path.suffix in (".c", ".h")


def is_python(path: Path) -> bool:
    return path.suffix == ".py" or bool(re.match(rb"#!.*python", _first_line(path)))


def is_shell(path: Path) -> bool:
    return path.suffix in (".sh", ".bash") or bool(re.match(rb"#!.*\b(ba)?sh\b", _first_line(path)))


def is_test(path: Path) -> bool:
    """Test programs and what lies beside them, which need no type annotations."""
    return path.parts[0] == "selftests" and (
        path.stem.endswith("_test") or path.parts[1] not in ("lint", "run", "support", "vm"))


def is_kernel(path: Path) -> bool:
    """C that kbuild compiles."""
    return is_c(path) and (path.parts[0] in ("drivers", "include") or path.match("arch/*/*")
                           or (ROOT / path.parent / "Kbuild").exists())


def is_user_unit(path: Path) -> bool:
    """A user-space C file that is compiled on its own, and not as a part of QEMU."""
    return path.suffix == ".c" and not is_kernel(path) and path.parent.name != "qemu"
