# SPDX-License-Identifier: GPL-2.0-only
"""Run every linter on the files and folders named, or on the whole checkout."""

import sys
from pathlib import Path

from support.paths import ROOT
from support.process import SetupError

from .files import all_files
from .linters import LINTERS


def main() -> int:
    named = [Path(name).resolve(strict=True) for name in sys.argv[1:]] or [ROOT]
    files = [path for path in all_files() if any(map((ROOT / path).is_relative_to, named))]
    failed = []
    for linter in LINTERS:
        try:
            complaints = linter(files)
        except SetupError as error:
            complaints = [str(error)]
        if complaints:
            failed.append(linter.__name__)
            print(f"--- {linter.__name__}", *complaints, sep="\n", flush=True)
    print(f"{len(files)} files: {'complaints from ' + ', '.join(failed) if failed else 'clean'}")
    return 1 if failed else 0


sys.exit(main())
