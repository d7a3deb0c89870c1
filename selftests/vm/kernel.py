# SPDX-License-Identifier: GPL-2.0-only
"""Kernels for guests, from Debian's packages or its source, and modules built against them."""

import hashlib
import lzma
import re
import shutil
import struct
from dataclasses import dataclass
from pathlib import Path

from support.cache import cached, digest, locked
from support.debian import Archive, host_architecture
from support.linux import linux_tarball
from support.paths import ROOT
from support.process import SetupError, call, make, note

from .spec import PRODUCTS, Spec, find

MODULE_SOURCES = ("Kbuild", "arch", "drivers", "include", "tools/scripts")
# What building a module needs of a built kernel tree.
KEPT_OF_TREE = {".config", "Makefile", "Module.symvers", "arch", "include", "scripts", "tools",
                "vmlinux"}
# Debian built its kernels with pahole and, the newer ones, with a newer compiler.
DEBIAN_OVERRIDES = ["CONFIG_DEBUG_INFO_BTF_MODULES=", "CONFIG_CC_HAS_MIN_FUNCTION_ALIGNMENT="]
# Linux 7.3 runs sparse only after a script approves it, and Debian's headers lack the script.
STRICT = ("W=1", "C=1", "KBUILD_CHECKSRC=1", f"CHECK={ROOT}/selftests/module/sparse")


def _kernel_packages(archive: Archive, metapackage: str) -> set[str]:
    """The versioned linux-* packages behind a metapackage."""
    found: set[str] = set()
    pending = [metapackage]
    while pending:
        names = {name for name in archive.dependencies(pending.pop())
                 if re.match(r"linux-(base|binary|headers|image|kbuild|modules)-\d", name)
                 and not name.endswith("-unsigned")}
        pending += names - found
        found |= names
    if not found:
        raise SetupError(f"Debian {archive.suite} has no {metapackage}")
    return found


def _wrap_host_tools(root: Path) -> None:
    """Run trixie's modpost and objtool with trixie's libraries, which may be newer than ours."""
    libraries = root / "host"
    archive = Archive("trixie", host_architecture())
    archive.extract(archive.closure(["libelf1t64", "libxxhash0"]), libraries)
    loader = next(libraries.glob("usr/lib/*-linux-*/ld-linux*"))
    for tool in list(root.glob("usr/lib/linux-kbuild-*/**/*.real-*")):
        tool.rename(f"{tool}.elf")
        up = "../" * (len(tool.relative_to(root).parts) - 1)
        tool.write_text(f'#!/bin/sh\nlib=$(dirname "$(readlink -f "$0")")/{up}'
                        f'{loader.parent.relative_to(root)}\n'
                        f'exec "$lib/{loader.name}" --library-path "$lib" "$0.elf" "$@"\n')
        tool.chmod(0o755)


def _fetch_headers(spec: Spec, folder: Path) -> None:
    archive = Archive(spec.suite, spec.architecture)
    packages = _kernel_packages(archive, f"linux-headers-{spec.flavour}")
    tools = {name for name in packages if name.startswith("linux-kbuild")}
    archive.extract(sorted(name for name in packages if re.match("linux-(base|headers)", name)),
                    folder)
    Archive(spec.suite, host_architecture()).extract(tools, folder)
    if spec.suite.startswith("trixie"):
        _wrap_host_tools(folder)

    headers = next(folder.glob(f"usr/src/linux-headers-*-{spec.flavour}"))
    makefile = headers / "Makefile"
    makefile.write_text("unpacked := $(dir $(realpath $(lastword $(MAKEFILE_LIST))))..\n"
                        + makefile.read_text().replace("/usr/src/", "$(abspath $(unpacked))/"))
    (folder / "build").symlink_to(headers.relative_to(folder))


def _keep_module(name: str, available: dict[str, Path], folder: Path) -> None:
    """Copy a module after those that it needs, numbered in loading order."""
    path = available.pop(name.replace("-", "_"), None)
    if not path:  # It is built in, or kept already.
        return
    code = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    for needed in re.findall(rb"\0depends=([^\0]*)", code)[0].decode().split(","):
        _keep_module(needed, available, folder)
    (folder / f"{len(list(folder.iterdir())):02}-{name}.ko").write_bytes(code)


def _fetch_image(spec: Spec, folder: Path) -> None:
    archive = Archive(spec.suite, spec.architecture)
    root = folder / "unpacked"
    archive.extract(sorted(_kernel_packages(archive, f"linux-image-{spec.flavour}")), root)
    images = [*root.glob("boot/vmlinu*"), *root.glob("usr/lib/modules/*/vmlinu[xz]")]
    shutil.copy(images[0], folder / "image")
    available = {path.name.split(".")[0].replace("-", "_"): path
                 for path in root.glob("usr/lib/modules/**/*.ko*")}
    for kind, names in (("modules", spec.modules), ("pmu-modules", spec.pmu_modules)):
        (folder / kind).mkdir()
        for name in names:
            _keep_module(name, available, folder / kind)
    shutil.rmtree(root)


def _unpack(bzimage: Path, folder: Path) -> None:
    """The offsets are those of Linux's x86 boot protocol. The payload ends with its own size."""
    image = bzimage.read_bytes()
    offset, size = struct.unpack_from("<II", image, 0x248)
    payload = image[512 * (image[0x1f1] + 1) + offset:][:size - 4]
    program, suffix = ("xz", "xz") if payload.startswith(b"\xfd7zXZ") else ("zstd", "zst")
    packed = folder / f"vmlinux.{suffix}"
    packed.write_bytes(payload)
    call(program, "-d", packed)
    packed.unlink(missing_ok=True)


def _build_from_source(spec: Spec, options: list[str], flags: list[str], folder: Path) -> None:
    tarball = linux_tarball(spec.linux)
    note(f"building Linux {spec.linux} for {spec.name}, which takes some minutes" if spec.boots
         else f"preparing the headers of Linux {spec.linux} for {spec.name}")
    tree = folder / "build"
    tree.mkdir()
    unused = [] if spec.boots else ["--exclude=linux-source-*/drivers/*.[ch]"]
    call("tar", *unused, "-xf", tarball, "-I", "xz -T0", "-C", tree, "--strip-components=1")
    wanted = [f"CONFIG_{option}" if "=" in option else f"CONFIG_{option}=y" for option in options]
    (folder / "wanted.config").write_text("".join(f"{line}\n" for line in wanted))
    make("-C", tree, *flags, f"KCONFIG_ALLCONFIG={folder}/wanted.config", "allnoconfig")

    config = re.sub(r"# (\w+) is not set", r"\1=n", (tree / ".config").read_text()).splitlines()
    if lost := [line for line in wanted if line not in config]:
        raise SetupError(f"{spec.name}: these options lack a dependency: {' '.join(lost)}")
    if spec.boots:
        make("-s", "-C", tree, *flags, Path(spec.image).name, "modules")
        shutil.copy(tree / spec.image, folder / "image")
    else:
        make("-s", "-C", tree, *flags, "modules_prepare")
        (tree / "Module.symvers").touch()
    if not spec.keeps_tree:
        call("rm", "-rf", *(path for path in tree.iterdir() if path.name not in KEPT_OF_TREE))


@dataclass
class Module:
    """A built module, and all that its build printed."""

    path: Path
    log: str

    @property
    def warnings(self) -> list[str]:
        return re.findall(r"^.*(?:\d: (?:warning|error)|WARNING|objtool:).*", self.log, re.M)


def _source_files(names: list[Path]) -> list[Path]:
    """The files at and under these paths, without what a build in the tree has left."""
    files = [path for name in names for path in (name, *sorted(name.rglob("*"))) if path.is_file()]
    products = r"^\.|\.(o|ko|mod|mod\.c|pyc|order|symvers)$"
    return [path for path in files if not re.search(products, path.name)]


class Kernel:
    """A guest's kernel, fetched or built on first use."""

    def __init__(self, name: str) -> None:
        self.spec = spec = find(name)
        self.make_flags = [f"ARCH={spec.arch}", f"CROSS_COMPILE={spec.triplet}-", f"CC={spec.cc}"]
        if spec.suite:
            self.make_flags += DEBIAN_OVERRIDES
            if spec.arch == "arm64" and spec.suite.startswith("trixie"):
                # Its ftrace needs every function aligned, and gcc 12 aligns no cold one.
                self.make_flags.append("KCFLAGS=-D__cold__=")
            self.folder = cached(f"kernel-{name}", self._fetch,
                                 (spec.suite, spec.flavour, spec.modules + spec.pmu_modules,
                                  spec.boots))
        else:
            options = spec.base_config + spec.machine_config + spec.config
            self.folder = cached(
                f"kernel-{name}",
                lambda folder: _build_from_source(spec, options, self.make_flags, folder),
                (spec.linux, spec.triplet, sorted(options)))
        self.kdir = (self.folder / "build").resolve()
        self.image = self.folder / "image"
        self.boot_modules = sorted(self.folder.glob("modules/*.ko"))
        self.pmu_modules = sorted(self.folder.glob("pmu-modules/*.ko"))

    def unpacked_image(self) -> Path:
        """The ELF file in Debian's bzImage, which an emulated CPU takes seconds to unpack."""
        if not self.spec.suite:
            return self.image
        return cached(f"vmlinux-{self.spec.name}", lambda folder: _unpack(self.image, folder),
                      (self.folder, self.image.stat().st_mtime)) / "vmlinux"

    def _fetch(self, folder: Path) -> None:
        # Both at once, since the mirror keeps only the latest version.
        _fetch_headers(self.spec, folder)
        if self.spec.boots:
            _fetch_image(self.spec, folder)

    def _make_modules(self, folder: Path, *flags: str) -> str:
        arguments = ("-C", str(self.kdir), f"M={folder}", *self.make_flags, *flags, "modules")
        if self.spec.suite or self.spec.boots:
            return make(*arguments)
        # This kernel was never linked, so nothing says which symbols it exports.
        log = make(*arguments, "KBUILD_MODPOST_WARN=1")
        return re.sub(r"WARNING: modpost: .*(undefined!|unresolved symbol).*\n", "", log)

    def build_module(self, *flags: str, source: Path = ROOT) -> Module:
        """Build pmutab.ko, or the module in another folder of the checkout, with make's flags.

        A copy of the sources is built, whole whenever one has changed, so that several kernels
        can share a checkout and the log always holds every warning.
        """
        source = (ROOT / source).resolve()
        extra = [] if source == ROOT else [source]
        files = _source_files([ROOT / name for name in MODULE_SOURCES] + extra)
        state = digest(self.kdir, [(str(path), hashlib.sha256(path.read_bytes()).digest())
                                   for path in files])
        copy = PRODUCTS / self.spec.name / f"module-{digest(source.relative_to(ROOT), flags)}"
        folder = copy / source.relative_to(ROOT)
        log = copy / f"{state}.log"
        with locked(copy):
            if not log.exists():
                shutil.rmtree(copy, ignore_errors=True)
                for path in files:
                    (copy / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(path, copy / path.relative_to(ROOT))
                log.write_text(self._make_modules(folder, *flags))
            return Module(min(folder.rglob("*.ko")), log.read_text())
