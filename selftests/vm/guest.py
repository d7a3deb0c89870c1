# SPDX-License-Identifier: GPL-2.0-only
"""Boot a guest once, and run many commands in it."""

import atexit
import contextlib
import os
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
import unittest
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar, NoReturn

from support.process import Result, SetupError, Word
from support.tool import compile_c, scratch

from .kernel import Kernel
from .pmu import Pmu
from .qemu import pmu_qemu
from .userland import Files, Userland, pack

FRAME = struct.Struct(">cI")  # as in agent.c
BOOT_TIMEOUT = 600
# An oops ends the guest, and so fails the command that was running.
KERNEL_ARGUMENTS = "quiet cryptomgr.notests oops=panic panic=-1 rdinit=/init"
# Under -icount the TSC counts nanoseconds, and need not be measured at boot.
PMU_ARGUMENTS = "mitigations=off tsc=reliable tsc_early_khz=1000000"


class GuestError(SetupError):
    """The guest gave no verdict."""


class Guest:
    """A running guest. Documentation/guests.rst describes the arguments."""

    def __init__(self, name: str, *, cpu: str | None = None, cpus: int = 2, pmu: str | None = None,
                 copy: Iterable[Word] = (), programs: bool | Iterable[str] = False,
                 packages: Iterable[str] = (), module: bool = True, tools: bool = True,
                 append: str = "", memory: int = 512, qemu: Iterable[str] = ()) -> None:
        self.kernel = Kernel(name)
        self.spec = self.kernel.spec
        if not self.spec.boots:
            raise SetupError(f"{name} has headers only, and does not boot")
        self.userland = Userland(self.spec)
        self.folder = scratch()

        files: Files = {f"boot/{path.name}": path for path in self.kernel.boot_modules}
        machine, image = self.spec.qemu.split(), self.kernel.image
        environment = dict(os.environ)
        if pmu:
            if self.spec.architecture != "amd64":
                raise SetupError(f"{name} is no x86-64 guest, so it cannot have the PMU {pmu}")
            self.pmu = Pmu(pmu, self.folder)
            machine = [*pmu_qemu(), *machine[1:], "-icount", "shift=0,sleep=off"]
            image = self.kernel.unpacked_image()
            environment |= self.pmu.environment
            cpu = cpu or self.pmu.cpu
            append = f"{PMU_ARGUMENTS} {append}"
            files |= {f"boot/pmu-{path.name}": path for path in self.kernel.pmu_modules
                      if self.pmu.model.amd or "amd" not in path.name}
        if tools:
            files |= self.userland.with_libraries(self.userland.tools(programs))
        if module:
            files["pmutab.ko"] = self.kernel.build_module().path
        for source in map(Path, copy):
            if not source.exists():
                raise SetupError(f"cannot copy {source}: there is no such file")
            files[f"data/{source.absolute().name}"] = source
        initramfs = self._join([*self.userland.layers(packages), self._own_layer(files)])

        # With a thread for each CPU, QEMU can run stale x86 code while the kernel patches it.
        accelerator = "tcg,thread=single" if self.spec.arch == "x86" else "tcg"
        self._boot([
            *machine, "-accel", accelerator, "-cpu", cpu or self.spec.cpu,
            "-smp", str(cpus), "-m", str(memory + 256 * (initramfs.stat().st_size >> 26)),
            "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio",
            "-kernel", str(image), "-initrd", str(initramfs), "-append",
            f"{self.spec.append} {KERNEL_ARGUMENTS} agent_port={self.spec.port} {append}",
            *self.spec.channel.split(), *qemu], environment)
        initramfs.unlink()

    def _own_layer(self, files: Files) -> Path:
        flat = {name: path for name, path in files.items() if not path.is_dir()}
        for name, folder in files.items():
            flat |= {f"{name}/{path.relative_to(folder)}": path
                     for path in folder.rglob("*") if path.is_file()}
        return pack(flat, self.folder / "own.cpio")

    def _join(self, layers: list[Path]) -> Path:
        initramfs = self.folder / "initramfs"
        with initramfs.open("wb") as output:
            for layer in layers:
                with layer.open("rb") as part:
                    shutil.copyfileobj(part, output)
        return initramfs

    def _boot(self, argv: list[str], environment: dict[str, str]) -> None:
        self._counts_instructions = "-icount" in argv
        self.socket, theirs = socket.socketpair()
        with theirs, (self.folder / "console").open("w") as console:
            self.process = subprocess.Popen(
                [*argv, "-chardev", f"socket,id=agent,fd={theirs.fileno()}"],
                stdin=subprocess.DEVNULL, stdout=console, stderr=console,
                pass_fds=[theirs.fileno()], env=environment)
        atexit.register(self.close)
        try:
            self._frame(time.monotonic() + BOOT_TIMEOUT)
        except OSError as error:
            self._give_up(f"did not boot: {error}")
        self._pause()

    def _pause(self) -> None:
        # An idle guest under -icount spins through virtual time. It never sees the pause.
        if self._counts_instructions:
            self.process.send_signal(signal.SIGSTOP)

    def _receive(self, size: int, deadline: float) -> bytes:
        data = bytearray()
        while len(data) < size:
            self.socket.settimeout(max(deadline - time.monotonic(), 0.001))
            if not (part := self.socket.recv(size - len(data))):
                raise ConnectionError("it has stopped")
            data += part
        return bytes(data)

    def _frame(self, deadline: float) -> tuple[bytes, bytes]:
        kind, size = FRAME.unpack(self._receive(FRAME.size, deadline))
        return kind, self._receive(size, deadline)

    def _give_up(self, what: str) -> NoReturn:
        self.close()
        raise GuestError(f"{self.spec.name} {what}\nconsole:\n{self.console[-8000:]}") from None

    def _execute(self, command: str, data: bytes, user: bool, timeout: float,
                 echo: bool = False) -> tuple[int, bytes, bytes]:
        request = command.encode(errors="surrogateescape")
        deadline = time.monotonic() + timeout
        output = {b"o": bytearray(), b"e": bytearray()}
        self.process.send_signal(signal.SIGCONT)
        try:
            self.socket.settimeout(timeout)
            self.socket.sendall(FRAME.pack(b"i", len(data)) + data
                                + FRAME.pack(b"u" if user else b"r", len(request)) + request)
            while (frame := self._frame(deadline))[0] != b"s":
                output[frame[0]] += frame[1]
                if echo:
                    stream = sys.stdout if frame[0] == b"o" else sys.stderr
                    stream.buffer.write(frame[1])
                    stream.buffer.flush()
        except OSError as error:
            said = "" if echo else (output[b"o"] + output[b"e"])[-2000:].decode(errors="replace")
            self._give_up(f"gave no verdict on `{command}`: {error}\n{said}")
        self._pause()
        return frame[1][0], bytes(output[b"o"]), bytes(output[b"e"])

    @property
    def console(self) -> str:
        """What the kernel and QEMU have printed. `dmesg` in the guest has the quieter lines."""
        return (self.folder / "console").read_text(errors="replace")

    def run(self, command: str, *, status: int | None = 0, input: str | bytes = b"",
            user: bool = False, timeout: float = 600, echo: bool = False) -> Result:
        """Run a shell command, and fail the test unless it exits with `status` (None for any)."""
        data = input.encode() if isinstance(input, str) else input
        code, stdout, stderr = self._execute(command, data, user, timeout, echo)
        return Result(command, code, stdout.decode(errors="surrogateescape"),
                      stderr.decode(errors="surrogateescape")).expect(status)

    def put(self, source: Word, path: str | None = None) -> str:
        """Copy a file in, by default to /data, and return its path there."""
        file = Path(source)
        path = path or f"/data/{file.name}"
        name = shlex.quote(path)
        self.run(f"cat >{name} && chmod {file.stat().st_mode & 0o777 | 0o444:o} {name}",
                 input=file.read_bytes())
        return path

    def get(self, path: str) -> Path:
        """Copy a file out, and return its path on the host."""
        copy = scratch() / Path(path).name
        content = self.run(f"cat {shlex.quote(path)}").stdout
        copy.write_bytes(content.encode(errors="surrogateescape"))
        return copy

    def compile(self, source: Word, *flags: Word, libpmutab: bool = False,
                path: str | None = None) -> str:
        """Cross-compile as support.compile_c() does, and return the path in the guest."""
        if libpmutab:
            flags += tuple(self.userland.flags)
        return self.put(compile_c(source, *flags, libpmutab=libpmutab, cc=self.spec.cc,
                                  build=self.userland.build), path)

    @contextlib.contextmanager
    def on_one_cpu(self) -> Iterator[None]:
        """Keep all CPUs but the first offline, so that none adds to its instruction count."""
        others = "for cpu in /sys/devices/system/cpu/cpu[1-9]*; do echo {} >$cpu/online; done"
        self.run(others.format(0))
        try:
            yield
        finally:
            self.run(others.format(1))

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.socket.close()

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class GuestCase(unittest.TestCase):
    """Tests that share one boot of the guest NAME, with Guest's arguments in OPTIONS."""

    NAME: ClassVar[str] = "arm64-6.1"
    OPTIONS: ClassVar[dict[str, Any]] = {}
    guest: ClassVar[Guest]

    @classmethod
    def setUpClass(cls) -> None:
        cls.guest = cls.enterClassContext(Guest(cls.NAME, **cls.OPTIONS))
