# SPDX-License-Identifier: GPL-2.0-only
"""c2c report's names, against the addresses that a program prints for its own data."""

import os
import re
import shutil
import unittest
from contextlib import contextmanager

from support import FIXTURES, compile_c, main, pmutab, require, run, scratch
from support.perfdata import LOAD, STORE, Recording, timer_recording


# Two threads' accesses are made up at the first instruction of bump().
BUMPED = r"""
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct file { long size, mode; };
struct socket { long received, sent; };
union handle { struct FIRST *first; struct socket *socket; };
__attribute__((noipa)) void bump(union handle h) { h.socket->sent = 0; }
int main(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    struct socket *s = malloc(sizeof(*s));
    char line[4096];

    printf("member %p sent\ncode %p\n", &s->sent, bump);
    printf("lock %p\nother %p\ndirfd %p\n", pthread_mutex_lock, fputs, dirfd);
    while (fgets(line, sizeof(line), maps))
        printf("map %s", line);
}
"""


# One address holds a file, and later a socket. Calling at() stands for allocating it.
REUSED = r"""
#include <stdio.h>
struct file { long size, mode, owner, group; };
struct socket { long received, sent; };
#define USE(type, member) \
    __attribute__((noipa)) void use_##member(struct type *p) { p->member = 0; }
USE(file, size) USE(file, mode) USE(file, group) USE(socket, received) USE(socket, sent)
__attribute__((noipa)) void *at(void) { return __builtin_return_address(0); }
int main(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];

    printf("code %p\nsize %p\nmode %p\ngroup %p\n", main, use_size, use_mode, use_group);
    printf("received %p\nsent %p\n", use_received, use_sent);
    printf("early %p\n", at());
    printf("late %p\n", at());
    while (fgets(line, sizeof(line), maps))
        printf("map %s", line);
}
"""
HEAP = 0x7000


def bumped(first):
    return Traced(BUMPED, f"-DFIRST={first}", "-O2", "-fcf-protection=none", "-fPIE", "-pie")


def build_id(program):
    return re.search(r"Build ID: (\w+)", run(require("readelf"), "-n", program).stdout)[1]


class Traced:
    """A recording in which each member that the program printed has a thread of its own."""

    def __init__(self, source="c2c/shapes.c", *flags, cc="gcc", with_id=True):
        self.program = compile_c(source, "-Wl,--build-id", *flags, cc=require(cc))
        self.id = build_id(self.program)
        self.output, self.with_id = run(self.program).stdout, with_id
        self.addresses = {name: int(address, 16) for address, name in
                          re.findall(r"^member (\w+) (.*)", self.output, re.M)}
        self.members = dict(enumerate(self.addresses, 1))
        self.path = self.record(self.addresses)
        self.home = scratch()

    def code(self, label):
        return int(re.search(rf"^{label} (\w+)", self.output, re.M)[1], 16)

    def mapped(self, recording):
        for start, end, mode, offset, name in re.findall(
                r"^map (\w+)-(\w+) (\S+) (\w+) \S+ \d+ *(.*)", self.output, re.M):
            ours = self.with_id and name == str(self.program)
            recording.mmap(100, int(start, 16), int(end, 16) - int(start, 16), name or "//anon",
                           int(offset, 16), code="x" in mode,
                           build_id=bytes.fromhex(self.id) if ours else b"")
        return recording

    def record(self, members):
        recording = self.mapped(Recording())
        ip = self.code("code")
        for tid, name in enumerate(members, 1):
            recording.sample(tid, self.addresses[name], STORE, 20, ip=ip)
            recording.sample(99, self.addresses[name], STORE, ip=ip)
        return recording.save()

    def report(self, *options):
        return pmutab("c2c", "report", "-i", self.path, *options, env={"HOME": self.home})

    def accesses(self, *options):
        rows = self.report("--format", "json", *options).rows("access")
        return {row["tid"]: row for row in rows if row["tid"] != 99}

    def names(self, *options):
        return {tid: row["member"] for tid, row in self.accesses(*options).items()}


class Names(unittest.TestCase):
    def test_members_and_elements(self):
        for cc, *flags in (["gcc"], ["gcc", "-no-pie", "-gdwarf-4"], ["gcc", "-gz", "-O0"],
                           ["gcc", "-gsplit-dwarf"], ["gcc", "-fdebug-types-section"], ["clang"]):
            with self.subTest(cc=cc, flags=flags):
                traced = Traced("c2c/shapes.c", *flags, cc=cc)
                self.assertEqual(traced.names(), traced.members)
                access = traced.accesses()[1]
                self.assertEqual(access["function"], "main")
                self.assertRegex(access["source"], r"^shapes\.c:\d+$")

    def test_a_librarys_variable_that_is_copied_into_the_program(self):
        traced = Traced("c2c/shapes.c", "-DWITH_LIBRARY_DATA", "-fno-PIE", "-no-pie")
        self.assertEqual(traced.names(), traced.members)

    def test_cxx(self):
        traced = Traced("c2c/shapes.cc", "-fcf-protection=none", cc="g++")
        self.assertEqual(traced.names(), traced.members)
        lines = (FIXTURES / "c2c/shapes.cc").read_text().splitlines()
        number = next(n for n, line in enumerate(lines, 1) if "fetch_add" in line)
        access = traced.accesses()[1]
        self.assertEqual(access["function"], "app::push(app::Queue&)")
        self.assertEqual(access["source"], f"shapes.cc:{number}")

    def test_classes_that_another_unit_describes(self):
        for cc, *flags in (["g++"], ["g++", "-gsplit-dwarf"], ["g++", "-fdebug-types-section"],
                           ["clang++"]):
            with self.subTest(cc=cc, flags=flags):
                methods = compile_c("c2c/classes.cc", "-c", "-DMETHODS", *flags, cc=require(cc))
                traced = Traced("c2c/classes.cc", methods, *flags, cc=cc)
                self.assertEqual(traced.names(), traced.members)

    def test_fortran_subscripts(self):
        traced = Traced("c2c/shapes.f90", "-J", scratch(), cc="gfortran")
        self.assertEqual(traced.names(), traced.members)
        path = traced.record(["row[1,1]", "row[1,2]", "row[1,3]"])
        self.assertIn("each element of row ", pmutab("c2c", "report", "-i", path).stdout)

    def test_a_union_of_different_pointers_gives_no_type(self):
        self.assertEqual(bumped("socket").names(), {1: "socket.sent"})
        self.assertEqual(bumped("file").names(), {1: None})

    def test_a_mutex_that_straddles_two_lines_guards_the_second(self):
        traced = bumped("socket")
        for reader, sharing in ("lock", "true"), ("other", "mixed"):
            ip = traced.code(reader)
            recording = traced.mapped(timer_recording())
            for tid in 1, 2:
                recording.sample(tid, 0x7000, LOAD, 20, ip=ip, size=4)
                recording.sample(tid, 0x7018, STORE, 20, size=8)
            pmutab("c2c", "report", "-i", recording.save(), "--format", "json").row(
                "line", sharing=sharing)

    def test_the_c_librarys_structs_are_not_the_users_to_lay_out(self):
        traced = bumped("socket")
        ip = traced.code("dirfd")
        recording = traced.mapped(Recording())
        for tid in 1, 2:
            recording.sample(tid, HEAP, STORE, 20, ip=ip)
        report = pmutab("c2c", "report", "-i", recording.save(), "--format", "json")
        member = report.row("access", tid=1)["member"]
        if not member:
            self.skipTest("the C library has no debug file, or dirfd() starts with no access")
        self.assertEqual(member, "dirp[0].fd")
        self.assertEqual(report.rows("member"), [])

    def test_picture(self):
        text = Traced().report().stdout
        self.assertRegex(text, r"\n +1 +W\.{63}\n +2 +\.{40}W{8}\.{16}\n +3 +\.{56}W{8}\n")

    def test_the_fix_names_where_the_paths_part(self):
        traced = Traced()
        for pair, fix in [
                (("per_thread[3].misses[1]", "point.y"),
                 "move stats.point away from stats.per_thread:"),
                (("per_thread[2].hits", "per_thread[3].hits"), "each element of stats.per_thread "),
                (("per_thread[3].hits", "per_thread[3].misses[1]"),
                 "move stats.per_thread[3].misses away from stats.per_thread[3].hits:")]:
            path = traced.record([f"stats.{member}" for member in pair])
            self.assertIn(fix, pmutab("c2c", "report", "-i", path, "--double-cl").stdout)

    def test_symbols_without_dwarf(self):
        self.assertEqual(Traced("c2c/shapes.c", "-g0").names()[2], "stats+0x28")

    def test_debug_file_by_build_id(self):
        traced, folder = Traced(), scratch()
        debug = folder / ".build-id" / traced.id[:2] / f"{traced.id[2:]}.debug"
        debug.parent.mkdir(parents=True)
        run("objcopy", "--only-keep-debug", traced.program, debug)
        run("strip", traced.program)
        self.assertEqual(set(traced.names().values()), {None})
        self.assertEqual(traced.names("--debug-dir", folder), traced.members)
        if os.sysconf("SC_PAGESIZE") == 4096:
            traced.program.unlink()
            self.assertEqual(traced.names("--debug-dir", folder), traced.members)

    def test_debug_link(self):
        traced = Traced()
        debug = traced.program.with_suffix(".debug")
        run("objcopy", "--only-keep-debug", traced.program, debug)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", traced.program)
        self.assertEqual(traced.names(), traced.members)

    def check_unnamed(self, traced, warning):
        self.assertIn(warning, traced.report().stderr)
        accesses = traced.accesses()
        self.assertEqual(accesses.keys(), traced.members.keys())
        for row in accesses.values():
            self.assertEqual((row["member"], row["function"], row["source"]), (None, None, None))
            self.assertRegex(row["ip"], "^0x")

    def test_missing_binary(self):
        traced = Traced()
        traced.program.unlink()
        self.check_unnamed(traced, "was not found")

    def test_changed_binary_yields_to_perfs_copy(self):
        traced = Traced()
        original = shutil.copy(traced.program, scratch())
        shutil.copy(compile_c("c2c/shapes.c", "-O1", "-Wl,--build-id"), traced.program)
        self.check_unnamed(traced, "has changed")
        cached = traced.home / ".debug/.build-id" / traced.id[:2] / traced.id[2:]
        cached.mkdir(parents=True)
        shutil.copy(original, cached / "elf")
        self.assertEqual(traced.names(), traced.members)

    def test_without_a_build_id_a_newer_binary_has_changed(self):
        traced = Traced(with_id=False)
        self.assertEqual(traced.names(), traced.members)
        later = traced.path.stat().st_mtime + 1
        os.utime(traced.program, (later, later))
        self.check_unnamed(traced, "has changed")

    def test_relocated_kernel(self):
        vmlinux = compile_c("long counts[8];\nvoid _text(void) {}\n", "-nostdlib", "-static",
                            "-Wl,-e,_text")
        symbols = {name: int(value, 16)
                   for value, _, name in map(str.split, run("nm", vmlinux).stdout.splitlines())}
        bias, recording = 0xFFFFFFFF80000000, Recording()
        text = bias + symbols["_text"]
        recording.mmap(2**32 - 1, text, 0x100, "[kernel.kallsyms]_text", text, code=True)
        for tid in 1, 2:
            recording.sample(tid, bias + symbols["counts"] + 8 * tid, STORE, ip=text)
        pmutab("c2c", "report", "-i", recording.save(), "-k", vmlinux, "--format", "json").row(
            "access", member="counts[2]", function="_text")

    def test_running_kernel(self):
        with open("/proc/kallsyms") as listing:
            symbols = {name: int(value, 16) for value, _, name, *_ in map(str.split, listing)}
        running = run(require("perf"), "buildid-list", "-k", status=None).stdout.strip()
        if not symbols.get("_text") or not running:
            self.skipTest("the kernel hides its addresses, or has no build id")
        for recorded, function in (bytes.fromhex(running), "schedule"), (b"another", None):
            recording, text = Recording(), symbols["_text"]
            recording.mmap(2**32 - 1, text, 2**64 - 1 - text, "[kernel.kallsyms]_text", text,
                           code=True, build_id=recorded)
            for tid in 1, 2:
                recording.sample(tid, 0x7000, STORE, ip=symbols["schedule"] + 1)
            pmutab("c2c", "report", "-i", recording.save(), "--format", "json").row(
                "access", tid=1, function=function)


class MemoryThatIsUsedAgain(unittest.TestCase):
    LATE = "program.c:17"

    def setUp(self):
        self.traced = Traced(REUSED, "-O2", "-fno-ipa-icf", "-fcf-protection=none")
        self.recording = self.traced.mapped(Recording())
        self.log = b"ALLOCS01"

    def use(self, tid, member, offset):
        self.recording.sample(tid, HEAP + offset, STORE, ip=self.traced.code(member))

    def contend(self, rounds=40):
        for _ in range(rounds):
            self.use(2, "received", 0)
            self.use(3, "sent", 8)

    @contextmanager
    def allocation(self, site, size):
        born = self.recording.time + 1
        yield
        self.log += self.recording.pack("4QIIQ", HEAP, size, born, self.recording.time + 1, 100, 1,
                                        self.traced.code(site))

    def check(self, allocation):
        self.recording.features[63] = self.log
        report = pmutab("c2c", "report", "-i", self.recording.save(), "--format", "json")
        report.row("line", type="socket", allocation=allocation)
        report.row("access", tid=2, member="socket.received", allocation=allocation)
        report.row("access", tid=3, member="socket.sent", allocation=allocation)

    def use_as_a_file(self):
        for member, offset in ("size", 0), ("mode", 8), ("group", 24):
            self.use(1, member, offset)

    def test_an_earlier_owner_that_was_not_logged(self):
        self.use_as_a_file()
        with self.allocation("late", 16):
            self.contend()
        self.check(self.LATE)

    def test_an_earlier_owner_that_was_logged(self):
        with self.allocation("early", 32):
            self.use_as_a_file()
        with self.allocation("late", 16):
            self.contend()
        self.check(self.LATE)

    def test_only_the_earlier_owner_was_logged(self):
        with self.allocation("early", 32):
            self.use_as_a_file()
        self.contend()
        self.check(None)

    def test_a_later_owner_with_no_log_at_all(self):
        self.contend()
        self.use_as_a_file()
        self.check(None)

    def test_the_same_code_warms_up_on_another_allocation(self):
        with self.allocation("early", 16):
            self.contend(2)
        with self.allocation("late", 16):
            self.contend()
        self.check(self.LATE)

    def test_a_short_life_between_two_samples_gives_no_site(self):
        self.contend(20)
        with self.allocation("early", 16):
            self.recording.time += 1000
        self.recording.time += 1000
        self.contend(20)
        self.check(None)


if __name__ == "__main__":
    main()
