# SPDX-License-Identifier: GPL-2.0-only
"""A guest's programs: Debian's, ours cross-built, and the initramfs that holds them."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from support.cache import cached, locked
from support.debian import Archive, host_architecture
from support.paths import ROOT
from support.process import call, make, note
from support.tool import scratch

from .spec import HERE, PRODUCTS, Spec

Files = dict[str, Path]  # path in the guest, without the first slash -> file on the host

FOLDERS = ("boot", "data", "dev", "etc", "home/user", "proc", "root", "run", "sys", "tmp")
GLIBC = ("libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "librt.so.1",
         "libutil.so.1")
UNUSED = r"^usr/share/(doc|info|locale|man)/|/gconv/|\.a$"


def _archive(folder: Path, names: Iterable[str], output: Path, *flags: str) -> None:
    call("cpio", "-o", "-H", "newc", "-R", "0:0", "--quiet", *flags, "-O", output,
         input="".join(f"{name}\n" for name in sorted(names)), cwd=folder)


def _names(folder: Path) -> list[str]:
    return [str(path.relative_to(folder)) for path in folder.rglob("*")]


def pack(files: Files, output: Path) -> Path:
    """Write one layer of an initramfs. Of two layers that hold a file, the later wins."""
    stage = scratch()
    for name, source in files.items():
        (stage / name).parent.mkdir(parents=True, exist_ok=True, mode=0o755)
        (stage / name).symlink_to(source.absolute())
    _archive(stage, _names(stage), output, "--dereference")
    return output


def _unpack_root(archive: Archive, packages: list[str], root: Path) -> None:
    archive.extract(archive.closure(packages), root)
    for path in root.rglob("*"):
        if path.is_symlink() and path.readlink().is_absolute():
            target = root / path.readlink().relative_to("/")
            path.unlink()
            path.symlink_to(os.path.relpath(target, path.parent))


def _build_busybox(spec: Spec, root: Path) -> None:
    work = root / "work"
    work.mkdir()
    sources = Archive(spec.userland, host_architecture(), "deb-src").download(["busybox"], work)
    note(f"building busybox for {spec.name}")
    tree = work / "busybox"
    call("dpkg-source", "-x", next(path for path in sources if path.suffix == ".dsc"), tree)
    # Its tc needs definitions that left the kernel's headers in Linux 6.8.
    config = (tree / "debian/config/pkg/static").read_text()
    (tree / ".config").write_text(config.replace("CONFIG_TC=y", "# CONFIG_TC is not set"))
    flags = ("-s", "-C", tree, f"CROSS_COMPILE={spec.triplet}-")
    call("make", *flags, "oldconfig", input="\n" * 1000)
    make(*flags, "busybox")
    (root / "usr/bin").mkdir(parents=True)
    shutil.copy(tree / "busybox", root / "usr/bin")
    shutil.rmtree(work)


class Userland:
    """All that a guest has besides its kernel. Guests of one architecture share it."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.archive = Archive(spec.userland, spec.architecture)
        self.build = PRODUCTS / spec.triplet
        self.label = f"{spec.userland}-{spec.architecture}"
        packages = spec.packages + spec.libraries
        self.root = cached(
            f"root-{self.label}",
            lambda root: (_unpack_root(self.archive, packages, root) if packages
                          else _build_busybox(spec, root)),
            packages)
        self.libdir = f"usr/lib/{spec.triplet.replace('i686', 'i386')}"

    @property
    def flags(self) -> list[str]:
        """Compile and link against the guest's own libraries, ahead of the compiler's glibc."""
        if not self.spec.libraries:
            return []
        libdir = self.root / self.libdir
        return [f"--sysroot={self.root}", f"-isystem{self.root}/usr/include/{self.spec.triplet}",
                f"-isystem{self.root}/usr/include", f"-B{libdir}", f"-L{libdir}",
                f"-Wl,-rpath-link,{libdir}"]

    def _make_variables(self) -> list[str]:
        return [
            f"O={self.build}", f"CROSS_COMPILE={self.spec.triplet}-", f"CC={self.spec.cc}",
            f"EXTRA_CFLAGS={' '.join(self.flags)}",
            f"PKG_CONFIG=env PKG_CONFIG_SYSROOT_DIR={self.root} PKG_CONFIG_LIBDIR="
            f"{self.root}/{self.libdir}/pkgconfig:{self.root}/usr/share/pkgconfig pkg-config",
        ]

    def tools(self, programs: bool | Iterable[str]) -> Files:
        """Cross-build pmutab with all its programs (True), none (False) or those named."""
        names = [] if isinstance(programs, bool) else list(programs)
        targets = ["all"] if programs is True else ["core", *names]
        with locked(self.build):
            make("-C", ROOT / "tools", *self._make_variables(), *targets)
        built = [self.build / "bin/pmutab"]
        built += [path for path in self.build.glob("libexec/pmutab/pmutab-*")
                  if programs is True or path.name.split("-")[1] in names]
        return {f"usr/{path.relative_to(self.build)}": path for path in built}

    def with_libraries(self, files: Files) -> Files:
        """These files, and the shared libraries that they need besides glibc."""
        result = dict(files)
        pending = list(files.values())
        while pending:
            listing = call("readelf", "-dW", *pending, env=dict(os.environ, LC_ALL="C"))
            needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", listing)) - set(GLIBC)
            found = {f"{self.libdir}/{name}": self.root / self.libdir / name for name in needed
                     if not name.startswith("ld")}
            pending = [path for name, path in found.items() if name not in result]
            result |= found
        return result

    def _glibc(self, agent: Path) -> Files:
        """The compiler's glibc, which runs what we build, unless the guest's own is newer."""
        headers = call("readelf", "-lW", agent, env=dict(os.environ, LC_ALL="C"))
        loader = re.findall(r"interpreter: (.*)\]", headers)[0]
        folder = self.root / self.libdir
        if self.spec.userland == "bookworm":
            folder = Path(call(self.spec.cc, "-print-file-name=libc.so.6").strip()).resolve().parent
        return {f"{self.libdir}/{name}": folder / name for name in GLIBC} | {
            f"usr{loader}": folder / Path(loader).name}

    def _fill_base(self, folder: Path) -> None:
        skeleton = scratch()
        for name in ("bin", "sbin", "lib", "lib64"):
            (skeleton / "usr" / name).mkdir(parents=True)
            (skeleton / name).symlink_to(f"usr/{name}")
        for name in FOLDERS:
            (skeleton / name).mkdir(parents=True)
        _archive(skeleton, _names(skeleton), folder / "skeleton.cpio")

        agent = scratch() / "agent"
        call(self.spec.cc, "-O2", "-D_GNU_SOURCE", "-o", agent, HERE / "agent.c")
        programs = {name: self.root / name for name in ("usr/bin/busybox", "usr/bin/perf")
                    if (self.root / name).exists()}
        pack(self.with_libraries(programs) | self._glibc(agent)
             | {"usr/bin/agent": agent, "init": HERE / "init"}, folder / "base.cpio")

    def _fill_extras(self, packages: list[str], folder: Path) -> None:
        root = folder / "root"
        _unpack_root(self.archive, packages, root)
        names = [name for name in _names(root) if not re.search(UNUSED, name)]
        _archive(root, names, folder / "extras.cpio")
        shutil.rmtree(root)

    def layers(self, packages: Iterable[str]) -> list[Path]:
        """The cached part of the initramfs, with these Debian packages and what they need."""
        recipe = (self.root, call(self.spec.cc, "--version"), FOLDERS, GLIBC,
                  (HERE / "agent.c").read_text(), (HERE / "init").read_text())
        base = cached(f"initramfs-{self.label}", self._fill_base, recipe)
        layers = [base / "skeleton.cpio", base / "base.cpio"]
        if names := sorted(packages):
            extras = cached(f"extras-{self.label}",
                            lambda folder: self._fill_extras(names, folder), names)
            layers.insert(1, extras / "extras.cpio")
        return layers
