# SPDX-License-Identifier: GPL-2.0-only
"""Our versions of other tools' libraries and headers, and a way to compare the headers."""

import re
from pathlib import Path

from .paths import BUILD, ROOT
from .process import Word, call
from .tool import compile_c, run, scratch

LIBRARIES = BUILD / "lib/pmutab/compat"
OURS = {"LD_LIBRARY_PATH": LIBRARIES}


def headers(layer: str) -> Path:
    return ROOT / "tools/lib" / layer / "include"


class Header:
    """All that a program can take from a header. `names` matches what is the header's own."""

    def __init__(self, header: str, names: str, *flags: Word) -> None:
        self.include = f"#include <{header}>\n"
        self.names = names
        self.flags = flags

    def _compile(self, compiler: str, *options: Word) -> str:
        return call(compiler, *self.flags, *options, "-xc", "-", input=self.include)

    def constants(self) -> dict[str, int]:
        """Macros and enumerators."""
        names = re.findall(r"(?m)^#define (\w+) .*[0-9A-Z]", self._compile("gcc", "-E", "-dM"))
        for members in re.findall(r"\benum\b[^{;]*\{([^}]*)", self._compile("gcc", "-E", "-P")):
            names += re.findall(r"(?:^|,)\s*(\w+)", members)
        lines = "".join(f'printf("{name} %lld\\n", (long long)({name}));\n'
                        for name in names if re.match(self.names, name))
        program = compile_c(f"{self.include}#include <stdio.h>\nint main(void) {{\n{lines}}}\n",
                            *self.flags)
        return {name: int(value)
                for name, value in map(str.split, run(program).stdout.splitlines())}

    def layouts(self) -> dict[str, list[str]]:
        """Each struct's size, and its members' offsets, types and names."""
        text = re.sub(r"\benum\b[^{;]*\{[^}]*\}", "", self._compile("gcc", "-E", "-P"))
        types = [name for name in re.findall(r"\}\s*(\w+_t);", text) if re.match(self.names, name)]
        layouts = {}
        for name in types:
            dump = call("clang", *self.flags, "-fsyntax-only", "-Xclang", "-fdump-record-layouts",
                        "-xc", "-", input=f"{self.include}char size[sizeof({name})];\n")
            record = re.sub(r"\((anonymous|unnamed)[^)]*\)", "", dump.split("*** Dumping")[-1])
            layouts[name] = [" ".join(line.split()) for line in record.splitlines()]
        return layouts

    def functions(self) -> set[str]:
        """Prototypes, without the names of their parameters."""
        listing = scratch() / "prototypes"
        self._compile("gcc", "-fsyntax-only", "-aux-info", listing)
        found = re.findall(r"extern (.*?(\w+) \(.*\));", listing.read_text())
        return {prototype.replace("(/* ??? */)", "(void)")
                for prototype, name in found if re.match(self.names, name)}


def exported(library: Word) -> set[str]:
    return set(call("nm", "-D", "--defined-only", "--format=just-symbols", library).split())


def system_library(soname: str) -> Path:
    return Path(call("gcc", f"-print-file-name={soname}").strip())
