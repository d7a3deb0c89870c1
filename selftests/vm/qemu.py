# SPDX-License-Identifier: GPL-2.0-only
"""Debian's QEMU for x86-64, with the hooks that let the library in x86_pmu/ be its PMU."""

import os
import shutil
from pathlib import Path

from support.cache import cached
from support.debian import Archive
from support.process import JOBS, SetupError, call, note

from .spec import HERE

SUITE = "bookworm"  # the hooks fit its QEMU, 7.2
GLUE = sorted([HERE / "x86_pmu/machine.h", *(HERE / "x86_pmu/qemu").iterdir()])
TCG = "target/i386/tcg"
INCLUDE_GLUE = '#include "tcg/pmu-glue.h"\n'

# In each file, a piece of text and what takes its place. An & stands for the piece itself.
HOOKS = {
    "meson.build": [
        ("subdir('pc-bios')", ""),
        ("subdir('tests')", ""),
        # Only what runs the guest's code is worth the time that optimising takes.
        ("  link_args = emulator_link_args", "  c_args += ['-O2']\n&"),
        ("subdir('accel')", "&\nspecific_ss.add(files('util/qht.c'))"),
    ],
    # A CPU that runs right up to each timer would starve the next, so they take short turns.
    "accel/tcg/tcg-accel-ops-icount.c": [
        ("= icount_get_limit()", "= MIN(icount_get_limit(), 50000)"),
    ],
    "accel/tcg/translate-all.c": [
        ('#include "internal.h"\n', "&" + INCLUDE_GLUE),
        ("    cpu->cc->tcg_ops->restore_state_to_opc(",
         "    pmu_unwind(cpu->env_ptr, tb->flags, insns_left);\n&"),
    ],
    "target/i386/cpu.h": [("struct {} end_reset_fields;", "& int64_t pmu_countdown[2];")],
    "target/i386/helper.h": [
        ("DEF_HELPER_FLAGS_1(rdpmc, TCG_CALL_NO_WG, noreturn, env)",
         "DEF_HELPER_1(rdpmc, void, env)\n"
         "DEF_HELPER_FLAGS_1(pmu_expired, TCG_CALL_NO_WG, void, env)"),
    ],
    f"{TCG}/meson.build": [("'mpx_helper.c',", "& 'pmu-glue.c',")],
    f"{TCG}/misc_helper.c": [
        ('#include "cpu.h"\n', "&" + INCLUDE_GLUE),
        ("&eax, &ebx, &ecx, &edx);", "& pmu_cpuid(env, \\&eax, \\&ebx, \\&ecx, \\&edx);"),
        ("G_NORETURN void helper_rdpmc", "void helper_rdpmc"),
        ("/* currently unimplemented */", "if (pmu_rdpmc(env)) return;"),
    ],
    f"{TCG}/sysemu/misc_helper.c": [
        ('#include "cpu.h"\n', "&" + INCLUDE_GLUE),
        ("SVM_EXIT_MSR, 0, GETPC());", "& if (pmu_rdmsr(env)) return;"),
        ("env->regs[R_EDX]) << 32);", "& if (pmu_wrmsr(env, val)) return;"),
    ],
    f"{TCG}/translate.c": [
        ('#include "exec/gen-icount.h"\n', '&#include "pmu-translate.h"\n'),
        ("i386_tr_tb_start(DisasContextBase *db, CPUState *cpu)\n{", "& gen_pmu_block_start(db);"),
        ("i386_tr_tb_stop(DisasContextBase *dcbase, CPUState *cpu)\n{",
         "& gen_pmu_block_end(dcbase);"),
        # QEMU runs a string instruction again for each repeat, and a CPU retires it once.
        ("gen_jmp_rel_csize(s, -cur_insn_len(s), 0);", "gen_pmu_charge(\\&s->base, -1); &"),
        # QEMU 7.2 computes these instructions' flags from stale state, which can set TF or VM.
        ("case 1: /* CMPXCHG8, CMPXCHG16 */", "& gen_update_cc_op(s);"),
        ("gen_helper_rdmsr(", "gen_pmu_access(\\&s->base); &"),
        ("gen_helper_wrmsr(", "gen_pmu_access(\\&s->base); &"),
        ("gen_helper_rdpmc(cpu_env);\n        s->base.is_jmp = DISAS_NORETURN;",
         "gen_pmu_access(\\&s->base); gen_helper_rdpmc(cpu_env);"),
    ],
}
DEVICES = ("Q35", "VIRTIO_PCI", "VIRTIO_SERIAL")
CONFIGURE = (
    "--target-list=x86_64-softmmu", "--without-default-features", "--without-default-devices",
    "--with-devices-x86_64=guest", "--enable-tcg", "--enable-fdt=system", "--disable-install-blobs",
    "--disable-werror", "--disable-debug-info", "--disable-qom-cast-debug", "--disable-pie",
    "--disable-stack-protector", "--with-git-submodules=ignore",
    "--cxx=false", "--extra-cflags=-w", "--extra-ldflags=-no-pie", "-Doptimization=0",
)
FIRMWARE = ("-L", "/usr/share/qemu", "-L", "/usr/share/seabios")


def _add_hooks(source: Path) -> None:
    for name, edits in HOOKS.items():
        text = (source / name).read_text()
        for piece, replacement in edits:
            if piece not in text:
                raise SetupError(f"QEMU's {name} no longer has `{piece}`, where a hook goes")
            parts = (part.replace("&", piece) for part in replacement.split("\\&"))
            text = text.replace(piece, "&".join(parts))
        (source / name).write_text(text)
    for file in GLUE:
        shutil.copy(file, source / TCG)
    (source / "configs/devices/x86_64-softmmu/guest.mak").write_text(
        "".join(f"CONFIG_{device}=y\n" for device in DEVICES))


def _build(folder: Path) -> None:
    work = folder / "work"
    source = work / "qemu"
    objects = source / "objects"
    work.mkdir()
    files = Archive(SUITE, "amd64", "deb-src").download(["qemu"], work)
    call("dpkg-source", "-x", next(file for file in files if file.suffix == ".dsc"), source)
    objects.mkdir()
    _add_hooks(source)

    note("building QEMU with a PMU, which takes a few minutes once")
    env = dict(os.environ, PATH=f"/usr/bin:{os.environ['PATH']}")  # Debian's meson and Python
    call("../configure", *CONFIGURE, cwd=objects, env=env)
    call("ninja", f"-j{JOBS}", "qemu-system-x86_64", cwd=objects, env=env)
    (objects / "qemu-system-x86_64").rename(folder / "qemu-system-x86_64")
    shutil.rmtree(work)


def pmu_qemu() -> list[str]:
    """The program and its first arguments. It is built on first use."""
    recipe = (SUITE, HOOKS, DEVICES, CONFIGURE, [file.read_bytes() for file in GLUE])
    return [str(cached("qemu", _build, recipe) / "qemu-system-x86_64"), *FIRMWARE]
