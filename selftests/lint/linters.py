# SPDX-License-Identifier: GPL-2.0-only
"""Each linter takes a list of files and returns its complaints.

A clean result is remembered under a digest of all that went into it, so only what has changed
is read again.
"""

import functools
import hashlib
import os
import re
import shlex
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import linux
from support.cache import digest, locked
from support.paths import BUILD, CACHE, ROOT
from support.process import JOBS, SetupError, call, make
from vm import STRICT, Kernel

from .files import all_files, is_c, is_kernel, is_python, is_shell, is_test, is_user_unit

# Advice about the kernel's own types, macros and functions, which user space does not have.
KERNEL_ONLY_ADVICE = (
    "ARRAY_SIZE", "CONST_STRUCT", "ENOSYS", "PREFER_DEFINED_ATTRIBUTE_MACRO", "PREFER_KERNEL_TYPES",
    "SSCANF_TO_KSTRTO", "STRCPY", "STRLCPY", "STRNCPY", "VOLATILE",
)
# clang-format decides layout, and the two tools disagree on lines that it has wrapped.
LAYOUT_ADVICE = ("LEADING_SPACE", "SPLIT_STRING", "SUSPECT_CODE_INDENT", "CODE_INDENT")
# A macro that stands for a table's row is no expression, and may leave out columns.
TABLE_ADVICE = ("COMPLEX_MACRO", "MACRO_ARG_UNUSED", "TRAILING_SEMICOLON")
# Linux 6.1 has no kzalloc_obj().
NEWER_KERNEL_ADVICE = ("ALLOC_WITH_SIZEOF",)
COMPAT_ADVICE = ("CONSTANT_COMPARISON", "LINUX_VERSION_CODE")
# Another tool's header keeps that tool's typedefs and macros.
FOREIGN_ADVICE = ("NEW_TYPEDEFS",)
LIBRARIES = ("capstone", "jansson", "libarchive", "libdw", "libevent", "libzstd", "ncursesw")
# One kernel for each driver.
MODULE_KERNELS = ("arm64-6.1", "ppc64el", "riscv64", "x86_64")
# C that is written for another machine says so in its name.
TARGETS = {"arm64": "aarch64", "ppc64": "powerpc64le", "riscv64": "riscv64"}


@functools.cache
def _content(path: Path) -> bytes:
    return hashlib.sha256((ROOT / path).read_bytes()).digest()


@functools.cache
def _version(program: str) -> str:
    return call(program, "--version")


def _check(argv: list[str], inputs: Iterable[Path], cwd: Path = ROOT) -> str:
    """Run a linter unless it has passed on these very inputs."""
    key = digest(_version(argv[0]), [word.replace(str(ROOT), "") for word in argv],
                 [_content(path) for path in inputs])
    mark = CACHE / "lint" / key[:2] / key
    if mark.exists():
        return ""
    try:
        call(*argv, cwd=cwd)
    except SetupError as error:
        return str(error).partition("\n")[2] or str(error)
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch()
    return ""


def _each(check: Callable[[Path], str], files: Iterable[Path]) -> list[str]:
    with ThreadPoolExecutor(JOBS) as pool:
        return [complaint for complaint in pool.map(check, files) if complaint]


@functools.cache
def _cflags() -> list[str]:
    """The tools' own flags, and what tests and the programs' libraries add to them."""
    with locked(BUILD / "selftests"):
        make("-C", ROOT / "tools", "internal")
    flags = shlex.split(make("-s", "-C", ROOT / "tools", "cflags"))
    for flag in call("pkg-config", "--cflags-only-I", *LIBRARIES).split():
        flags += ["-isystem", flag.removeprefix("-I")]
    return [*flags, "-isystem", str(linux.kselftest()), '-DFIXTURES=""']


def _triplet(path: Path) -> str | None:
    return next((f"{cpu}-linux-gnu" for word, cpu in TARGETS.items() if word in str(path)), None)


def _gcc(path: Path) -> str:
    return f"{_triplet(path)}-gcc" if _triplet(path) else "gcc"


@functools.cache
def _unit(path: Path) -> list[Path]:
    """A C file and the project's headers that it includes."""
    rule = call(_gcc(path), *_cflags(), "-MM", "-MG", "-w", path, cwd=ROOT)
    return [Path(word) for word in rule.split()[1:] if os.path.isfile(ROOT / word)]


def _units(files: list[Path]) -> list[Path]:
    units = [path for path in files if is_user_unit(path)]
    if units:
        _cflags()
    return units


def checkpatch(files: list[Path]) -> list[str]:
    script = linux.linux_tree() / "scripts" / "checkpatch.pl"

    def check(path: Path) -> str:
        ignored: tuple[str, ...] = LAYOUT_ADVICE + TABLE_ADVICE
        ignored += NEWER_KERNEL_ADVICE if is_kernel(path) else KERNEL_ONLY_ADVICE
        ignored += FOREIGN_ADVICE if re.match(r"tools/lib/(papi|pfm)/include/", str(path)) else ()
        ignored += COMPAT_ADVICE if path.name == "compat.h" else ()
        return _check(["perl", str(script), "--no-tree", "--terse", "--show-types", "--no-summary",
                       f"--ignore={','.join(ignored)}", "--file", str(path)], [path])

    return _each(check, filter(is_c, files))


def clang_format(files: list[Path]) -> list[str]:
    return _each(lambda path: _check(["clang-format", "--dry-run", "-Werror", str(path)],
                                     [path, Path(".clang-format")]), filter(is_c, files))


def clang_tidy(files: list[Path]) -> list[str]:
    def check(path: Path) -> str:
        target = [f"--target={_triplet(path)}"] if _triplet(path) else []
        return _check(["clang-tidy", "--quiet", str(path), "--", *_cflags(), *target, "-w"],
                      [*_unit(path), Path(".clang-tidy")])

    return _each(check, _units(files))


def warnings(files: list[Path]) -> list[str]:
    def check(path: Path) -> str:
        # Programs to be measured keep their functions global, so that they have symbols.
        relaxed = ["-Wno-missing-prototypes"] if is_test(path) else []
        return _check([_gcc(path), *_cflags(), *relaxed, "-Werror", "-g0", "-S", "-o", os.devnull,
                       str(path)], _unit(path))

    return _each(check, _units(files))


def sparse(files: list[Path]) -> list[str]:
    def check(path: Path) -> str:
        # cgcc gives sparse the compiler's own view of the machine, which glibc's headers need.
        flags = ["-I" if flag == "-iquote" else flag for flag in _cflags() if flag[:2] != "-W"]
        # sparse cannot parse the array parameter in glibc's regexec() otherwise.
        flags.append("-D__STDC_NO_VLA__")
        return _check(["cgcc", "-no-compile", "-Wsparse-error", "-Wno-transparent-union", *flags,
                       str(path)], _unit(path))

    return _each(check, [path for path in _units(files) if not is_test(path)])


def _tidy_kernel_object(kernel: Kernel, inputs: list[Path], record: Path) -> str:
    """clang-tidy, with those flags in kbuild's record of an object that clang knows too."""
    command = record.read_text().partition(":=")[2].partition("\n")[0].partition(";")[0]
    *words, source = shlex.split(command.replace("-include ", "-include"))
    flags = [word for word in words if re.match(r"-(D|I|include|nostdinc|std=|fshort)", word)]
    # READ_ONCE() takes the size of pointers on purpose, and per_cpu() casts through void.
    unwanted = "-bugprone-sizeof-expression,-bugprone-casting-through-void"
    return _check(["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy",
                   f"--checks={unwanted}", "--header-filter=/module-", source, "--",
                   "-w", "-O2", f"--target={kernel.spec.triplet}", *flags], inputs, kernel.kdir)


def module(files: list[Path]) -> list[str]:
    """W=1, sparse and clang-tidy, on every architecture's driver."""
    if not any(is_kernel(path) and not is_test(path) for path in files):
        return []
    inputs = [*filter(is_kernel, all_files()), Path(".clang-tidy")]
    complaints = []
    for name in MODULE_KERNELS:
        kernel = Kernel(name)
        built = kernel.build_module(*STRICT)
        complaints += [f"{name}: {line}" for line in built.warnings]
        # The core is the same on all of them.
        sources = "*/*/**" if name == MODULE_KERNELS[0] else "arch/*"
        complaints += _each(functools.partial(_tidy_kernel_object, kernel, inputs),
                            [command for command in sorted(built.path.parent.glob(
                                f"{sources}/.*.o.cmd")) if ".S\n" not in command.read_text()])
    return complaints


def shellcheck(files: list[Path]) -> list[str]:
    return _each(lambda path: _check(["shellcheck", "--format=gcc", str(path)], [path]),
                 filter(is_shell, files))


def flake8(files: list[Path]) -> list[str]:
    chosen = list(filter(is_python, files))
    complaint = chosen and _check(["flake8", *map(str, chosen)], [*chosen, Path(".flake8")])
    return [complaint] if complaint else []


def mypy(files: list[Path]) -> list[str]:
    typed = [path for path in all_files() if is_python(path) and not is_test(path)]
    chosen = [path for path in files if is_python(path) and not is_test(path)]
    # To mypy every script without a suffix is __main__, so each needs a run of its own.
    groups = [[path] for path in chosen if not path.suffix]
    groups.append([path for path in chosen if path.suffix])
    complaints = [_check(["mypy", *map(str, group)], [*group, *typed, Path(".mypy.ini")])
                  for group in groups if group]
    return list(filter(None, complaints))


LINTERS = (clang_format, checkpatch, warnings, sparse, clang_tidy, module, shellcheck, flake8, mypy)
