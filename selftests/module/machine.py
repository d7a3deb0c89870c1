# SPDX-License-Identifier: GPL-2.0-only
"""What the module's tests do in a guest, and the checks that hold on every machine."""

import fnmatch
import re
import shlex
from pathlib import Path

from support import ROOT, diagnostic
from vm import GuestCase

HERE = Path(__file__).resolve().parent
DEVICES = "/sys/bus/event_source/devices"
MEMORY_LIMIT = 256 * 1024
# A warning or oops, a bad page, a soft lockup.
BAD_TAINTS = 1 << 9 | 1 << 7 | 1 << 5 | 1 << 14


def event_list(arch, name):
    """A committed list, as {name: (config, config1)}."""
    text = (ROOT / "arch" / arch / "events" / f"{name}.h").read_text()
    rows = re.findall(r'^EVENT\w*\("(.*?)", (\w+)(?:, "\w+", (\w+))?\)', text, re.M)
    assert len(rows) == text.count("\nEVENT")
    return {name: (int(config, 16), int(config1 or "0", 16)) for name, config, config1 in rows}


def uncore_list(arch, name, family):
    """The files that a committed uncore list gives one family of PMUs."""
    text = (ROOT / "arch" / arch / "events/uncore" / f"{name}.h").read_text()
    files = {}
    for row in re.search(rf'PMU\("{family}".*\n((?:EVENT.*\n)+)', text)[1].splitlines():
        event, *contents = re.findall(r'"(.*?)"', row)
        files |= {event + suffix: text for suffix, text in zip(("", ".scale", ".unit"), contents)}
    return files


def encode(content, formats):
    """(config, config1) of an event file, by the rules of the kernel's ABI pages."""
    fields = {"config": 0, "config1": 0}
    for term in content.split(","):
        name, number = term.split("=")
        value = int(number, 16)
        field, ranges = formats[name].split(":")
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", ranges):
            width = int(last or first) - int(first) + 1
            fields[field] |= (value & (1 << width) - 1) << int(first)
            value >>= width
        assert not value, f"{term} does not fit {formats[name]}"
    return fields["config"], fields["config1"]


def standin_pmu(name, formats, **files):
    """A parameter of the stand-in module. A dict among `files` is a directory."""
    words = [name]
    for file, content in (files | {"format": formats}).items():
        if isinstance(content, dict):
            words += [f"{file}/{inner}={text}" for inner, text in content.items()]
        else:
            words.append(f"{file}={content}")
    return ";".join(words)


class Machine(GuestCase):
    """Each test starts with no module loaded, and must leave sysfs and the kernel as they were."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.guest.compile(HERE / "load.c")
        cls.guest.compile(HERE / "loop.c")
        cls.pristine = cls.snapshot()

    def tearDown(self):
        tainted = self.sh("for name in pmutab pmutab_standin; do "
                          "[ ! -e /sys/module/$name/initstate ] || rmmod $name || exit; done; "
                          "cat /proc/sys/kernel/tainted")
        self.assertFalse(int(tainted) & BAD_TAINTS, self.guest.console[-6000:])
        self.assertEqual(self.snapshot(), self.pristine)

    @classmethod
    def sh(cls, command, **options):
        return cls.guest.run(command, **options).stdout

    @classmethod
    def snapshot(cls):
        """Every PMU's files and events. The inode number shows a file that was replaced."""
        return set(cls.sh(f"cd {DEVICES} && find */ -exec stat -c '%n %i %A' {{}} + && "
                          "{ grep -rs '' */events; true; }").splitlines())

    def read_directory(self, path):
        """{file: content} of everything under a directory."""
        text = self.sh(f"[ ! -d {path} ] || {{ cd {path} && grep -r '' . || true; }}")
        return dict(line.removeprefix("./").split(":", 1) for line in text.splitlines())

    def events(self, pmu):
        return self.read_directory(f"{DEVICES}/{pmu}/events")

    def status(self):
        return self.read_directory("/sys/module/pmutab/pmus")

    def codes(self, pmu, events):
        formats = self.read_directory(f"{DEVICES}/{pmu}/format")
        return {name: encode(content, formats) for name, content in events.items()}

    def load(self, parameters="", error=0):
        """Load pmutab.ko, expecting this errno, and return its lines of the log."""
        log = self.sh(f"dmesg -c >/dev/null; load /pmutab.ko {shlex.quote(parameters)}; "
                      "status=$?; dmesg; exit $status", status=error)
        return [line for line in re.findall(r"pmutab: (.*)", log) if "taint" not in line]

    def unload(self):
        self.sh("rmmod pmutab")

    def added_by_loading(self, *pmus, parameters=""):
        """Load, check that nothing else changed, and return each PMU's new files."""
        snapshot, before = self.snapshot(), [self.events(pmu) for pmu in pmus]
        self.log = self.load(parameters)
        self.assertEqual(snapshot - self.snapshot(), set())
        return [{name: text for name, text in self.events(pmu).items() if name not in old}
                for pmu, old in zip(pmus, before)]

    def wait_for(self, condition):
        """The module deals with a late PMU or CPU a moment after it has come."""
        self.sh(f"for try in $(seq 3000); do {condition} && exit; usleep 20000; done; false")

    def wait_for_pmu(self, pmu):
        self.wait_for(f"[ -e /sys/module/pmutab/pmus/{pmu}/events ]")

    def standin_command(self, *pmus, options=""):
        """The shell command that registers these stand-in PMUs."""
        if not getattr(type(self), "standin", None):
            module = self.guest.kernel.build_module(source=HERE / "standin").path
            type(self).standin = self.guest.put(module)
        parameters = " ".join(f"pmu{index}={pmu}" for index, pmu in enumerate(pmus))
        return f"load {self.standin} {shlex.quote(f'{parameters} {options}')}"

    def load_standin(self, *pmus, options=""):
        self.sh(self.standin_command(*pmus, options=options))

    def stat(self, arguments, **options):
        return self.guest.run(f"pmutab stat --format json {arguments}", **options)

    def listed(self, pattern):
        return self.guest.run(f"pmutab list --format json '{pattern}'")

    def perf_attr(self, name):
        """(config, config1) that stock perf opens for a name, or None if it knows no such name."""
        result = self.guest.run(f"perf stat -vv -e {name} true", status=None)
        if "perf_event_attr:" not in result.stderr:
            self.assertIn("event syntax error", result.stderr)
            return None
        fields = [re.search(rf"^  .*\b{field}\b[^(\n]* (0x\w+)", result.stderr, re.M)
                  for field in ("config", "config1")]
        return tuple(int(match[1], 16) if match else 0 for match in fields)

    def assert_perf_learns(self, name, code, parameters=""):
        self.assertIsNone(self.perf_attr(name))
        self.load(parameters)
        self.assertEqual(self.perf_attr(name), code)
        self.unload()
        self.assertIsNone(self.perf_attr(name))

    def assert_whole_list(self, pmu, model, left_out=(), parameters=""):
        """Loading adds exactly the list's names that the PMU lacks, with the list's codes."""
        taken = {name.lower() for name in self.events(pmu)}
        wanted = {name: code for name, code in event_list(self.guest.spec.arch, model).items()
                  if name not in taken and name not in left_out}
        [added] = self.added_by_loading(pmu, parameters=parameters)
        self.assertEqual(self.codes(pmu, added), wanted)
        self.assertEqual(self.status(), {f"{pmu}/model": model, f"{pmu}/events": str(len(wanted))})
        return added

    def assert_selftest_passes(self, skipped=0):
        """The test that users run on hardware."""
        output = self.sh(f"PMUTAB_KO=/pmutab.ko {self.guest.put(HERE / 'sysfs.sh')}")
        self.assertEqual(len(re.findall(r"^ok ", output, re.M)), 8, output)
        self.assertEqual(output.count("SKIP"), skipped, output)

    def assert_alias_matches(self, modalias="/sys/devices/system/cpu/modalias"):
        """What udev would do, with and without the option."""
        def aliases(*flags):
            image = self.guest.kernel.build_module(*flags).path.read_bytes()
            return [alias.decode() for alias in re.findall(rb"\0alias=([^\0]+)", image)]

        device = self.sh(f"cat {modalias}").strip()
        self.assertEqual(aliases(), [])
        self.assertTrue([alias for alias in aliases("CONFIG_PMUTAB_AUTOLOAD=y")
                         if fnmatch.fnmatchcase(device, alias)], device)

    def own_memory(self, parameters=""):
        """Bytes that the loaded module keeps: its image, a table for each PMU, and x86's lists."""
        def table_pages():
            # Init code copies x86's lists, and once it is freed that caller has no symbol.
            areas = self.sh("cat /proc/vmallocinfo")
            return re.findall(r"^(\S+) +\d+ (?:0x\w+|\S+ \[pmutab\]) pages=(\d+)", areas, re.M)

        before = table_pages()
        self.load(parameters)
        tables = [int(pages) for _, pages in set(table_pages()) - set(before)]
        self.assertEqual(len(tables), len(self.status()) // 2 + (self.guest.spec.arch == "x86"))
        self.assertEqual(self.sh("cat /sys/module/pmutab/initsize"), "0\n")
        image = int(self.sh("cat /sys/module/pmutab/coresize"))
        page = int(self.sh("awk '/^KernelPageSize/ { print $2; exit }' /proc/self/smaps"))
        diagnostic(f"{self.NAME} {parameters}: image {image // 1024} KiB, "
                   f"tables {page * sum(tables)} KiB")
        return image + 1024 * page * sum(tables)
