#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Check each CPU's formulas against its event list, and print them as C arrays with no pointers.

Documentation/adding-formulas.rst describes the files.
"""

import argparse
import ast
import re
import sys
from pathlib import Path
from typing import Iterator, NamedTuple

import event_list

GENERIC = "generic"
STALLS = ("RAT", "RCU", "SCHEDQ", "LQ", "SQ", "GROUP", "any")
SETTINGS = ("topdown_probe", "topdown_level", "topdown_by_default", "llvm",
            *(f"stall.{stall}" for stall in STALLS))
FUNCTIONS = ("if", "else", "min", "max", "d_ratio", "scaled", "has_event", "strcmp_cpuid_str",
             "duration_time")
# The events that the kernel names, so that no list has to.
KERNEL_EVENT = re.compile(
    r"instructions|cycles|ref-cycles|branches|branch-misses|cache-references|cache-misses|"
    r"stalled-cycles-(front|back)end|(cpu|task)-clock|context-switches|cpu-migrations|page-faults|"
    r"(l1-[di]cache|llc|[di]tlb)-(loads|stores|prefetches|(load|store|prefetch)-misses)|"
    r"topdown-[a-z-]+|\w+/[\w.-]+/")
TOKEN = re.compile(r"#?[a-z][\w.-]*(?:/[\w=,.-]+/)?|\d[\w.]*|\S", re.IGNORECASE)
RULE = re.compile(r"([\w. ]+?) ?= ?([^~]+?) ?(?:~ ?(.+))?")


class BadData(Exception):
    pass


class Name(NamedTuple):
    """A preset, metric or setting, which any CPU may have."""
    name: str
    description: str = ""
    groups: str = ""
    unit: str = ""
    threshold: str = ""


class Rule(NamedTuple):
    place: str
    text: str
    note: str


class Value(NamedTuple):
    """What one CPU has for a name. With no formula, the note says why."""
    formula: str = ""
    note: str = ""
    sample: str = ""
    differs: str = ""
    generic: bool = False


def statements(path: Path) -> Iterator[tuple[str, str]]:
    """Each statement's place and text. An indented line continues the one before."""
    found: list[tuple[str, list[str]]] = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        words = re.sub(r"^#.*|#(?![a-z]).*", "", line).split()
        if words and line[0].isspace() and found:
            found[-1][1].extend(words)
        elif words:
            found.append((f"{path}:{number}", words))
    return ((place, " ".join(words)) for place, words in found)


def spell(event: str) -> str:
    """An event as the formula language has it."""
    return re.sub(r"[-=,]", r"\\\g<0>", event).replace("/", "@")


def check_shape(place: str, name: str, text: str) -> None:
    """The grammar is close enough to Python's. A preset is plain arithmetic."""
    words = [token if token in FUNCTIONS or not token.lstrip("#")[:1].isalnum() else "x"
             for token in TOKEN.findall(text)]
    try:
        ast.parse(" ".join(words), mode="eval")
    except SyntaxError:
        raise BadData(f"{place}: the formula of {name} is malformed") from None
    if name.startswith("PAPI_") and not set(words) <= set("x+-*/()"):
        raise BadData(f"{place}: a preset takes only + - * / and parentheses")


class Data:
    """All the files. Names are looked up in lower case."""

    def __init__(self, root: Path) -> None:
        library = root / "tools" / "lib" / "pmutab" / "plan"
        presets = sorted(Name(*text.split(" ", 1))
                         for _, text in statements(library / "preset_names.txt"))
        metrics = [self.parse_metric(*found) for found in statements(library / "metric_names.txt")]
        self.counts = len(presets), len(metrics)
        self.names = {one.name.lower(): one for one in [*presets, *metrics, *map(Name, SETTINGS)]}
        self.lists = {path.stem: path for path in event_list.list_files(root)}
        self.families = {name: [name] for name in [GENERIC, *self.lists]}
        self.rules: dict[str, dict[str, Rule]] = {GENERIC: {}}
        self.unused: dict[str, str] = {}
        for path in sorted(root.glob("arch/*/metrics/families.txt")):
            self.read_families(path)
        for path in [library / "generic.metrics", *sorted(root.glob("arch/*/metrics/*.metrics"))]:
            self.read_rules(path)
        self.parts = set(self.unused)

    @staticmethod
    def parse_metric(place: str, text: str) -> Name:
        fields = [field.strip() for field in text.split("|", 4)]
        if len(fields) < 4:
            raise BadData(f"{place}: expected 'name | groups | unit | description'")
        return Name(fields[0], fields[3], fields[1], fields[2], *fields[4:])

    def select(self, place: str, words: list[str]) -> list[str]:
        chosen: list[str] = []
        for word in words:
            members = self.families.get(word.lstrip("-"))
            if members is None:
                raise BadData(f"{place}: there is no list or family named {word.lstrip('-')}")
            chosen = [one for one in chosen if one not in members]
            chosen += [] if word.startswith("-") else members
        for one in chosen:
            self.rules.setdefault(one, {})
        return chosen

    def read_families(self, path: Path) -> None:
        for place, text in statements(path):
            name, *words = text.lower().replace("=", " = ").split()
            if name == "unlisted":
                self.families.update({word: [word] for word in words})
                self.select(place, words)
            elif words[:1] != ["="]:
                raise BadData(f"{place}: expected 'FAMILY = LIST...'")
            elif name in self.families:
                raise BadData(f"{place}: there is a list or family named {name} already")
            else:
                self.families[name] = self.select(place, words[1:])

    def keys_of(self, place: str, words: list[str], rule: Rule) -> list[str]:
        """What the left side of a rule defines."""
        keyword, *rest = words
        if keyword in ("sample", "differs", "set") and rest:
            for name in rest:
                if name not in self.names or (keyword == "set") != (
                        self.names[name].name in SETTINGS):
                    raise BadData(f"{place}: '{keyword}' does not take {name}")
            return rest if keyword == "set" else [f"{keyword} {name}" for name in rest]
        if rest:
            raise BadData(f"{place}: expected 'set', 'sample' or 'differs', not '{keyword}'")
        if keyword.startswith("papi_") and keyword not in self.names:
            raise BadData(f"{place}: {keyword.upper()} is not a preset name")
        if keyword not in self.names:
            self.unused.setdefault(keyword, place)
        if rule.text.lower() == "none" and not rule.note:
            raise BadData(f"{place}: say after ~ why {self.title(keyword)} is absent")
        check_shape(place, self.title(keyword), rule.text)
        return words

    def title(self, key: str) -> str:
        return self.names[key].name if key in self.names else key

    def read_rules(self, path: Path) -> None:
        chosen: list[str] = []
        for place, text in statements(path):
            match = RULE.fullmatch(text)
            if text.lower().startswith("for "):
                chosen = self.select(place, text.lower().split()[1:])
                continue
            if not match or not chosen:
                raise BadData(f"{place}: expected 'for LIST...' and then 'NAME = FORMULA'")
            rule = Rule(place, match[2], match[3] or "")
            for key in self.keys_of(place, match[1].lower().split(), rule):
                for cpu in chosen:
                    if self.rules[cpu].setdefault(key, rule) is not rule:
                        raise BadData(f"{place}: {cpu} has {self.title(key)} already, "
                                      f"from {self.rules[cpu][key].place}")


class Cpu:
    """One list's formulas: its own rules, and the generic ones for the rest."""

    def __init__(self, data: Data, name: str) -> None:
        self.data = data
        self.name = name
        self.own = data.rules[name] if name != GENERIC else {}
        self.rules = data.rules[GENERIC] | self.own
        self.events = ({event.name for event in event_list.read(data.lists[name])}
                       if name in data.lists else None)
        self.known: dict[str, Value] = {}

    def event(self, rule: Rule, key: str, token: str) -> str:
        name = token.lower().partition("/")[0]
        if KERNEL_EVENT.fullmatch(token.lower()):
            return token
        if self.events is not None and name not in self.events:
            raise BadData(f"{rule.place}: {self.data.title(key)} names {name}, "
                          f"which {self.name} does not have")
        return token.lower()

    def is_formula(self, name: str, generic: bool) -> bool:
        """A generic rule may name a part that this CPU lacks."""
        return name in self.rules or name in self.data.names or (
            generic and name in self.data.parts)

    def expand(self, key: str, callers: tuple[str, ...]) -> Value:
        """Presets and parts are written out. A metric is left as its name."""
        rule = self.rules.get(key)
        if not rule or rule.text.lower() == "none":
            return Value(note=rule.note if rule else "")
        tokens = TOKEN.findall(rule.text)
        words: list[str] = []
        notes: list[str] = []
        generic = key not in self.own
        for before, token, after in zip(["+"] + tokens, tokens, tokens[1:] + ["+"]):
            name = token.lower()
            if not token[0].isalpha() or name in FUNCTIONS:
                words.append(name)
            elif not self.is_formula(name, key not in self.own):
                words.append(spell(self.event(rule, key, token)))
            elif (part := self.formula(name, callers + (key,))).formula:
                bare = " " not in part.formula or (
                    before in "+(" and after in "+-)" and not re.search(r" if |[<>]", part.formula))
                is_metric = name in self.data.names and not name.startswith("papi_")
                words.append(name if is_metric else part.formula if bare else f"({part.formula})")
                notes += filter(None, part.note.split("; "))
                generic |= part.generic
            elif key in self.own:
                raise BadData(f"{rule.place}: {self.data.title(key)} names {token}, "
                              f"which {self.name} does not have")
            else:
                return Value(note=part.note)
        formula = re.sub(r"(?<=\() | (?=[),])", "", " ".join(words))
        formula = re.sub(rf"\b({'|'.join(FUNCTIONS[2:])}) \(", r"\1(", formula)
        return Value(formula, rule.note or "; ".join(dict.fromkeys(notes)), generic=generic)

    def formula(self, key: str, callers: tuple[str, ...] = ()) -> Value:
        if key in callers:
            raise BadData(f"{self.rules[key].place}: {self.data.title(key)} is defined by itself")
        if key not in self.known:
            self.data.unused.pop(key, None)
            self.known[key] = self.expand(key, callers)
        return self.known[key]

    def sample(self, key: str) -> str:
        rule = self.rules.get(f"sample {key}")
        if not rule:
            return ""
        name = rule.text.lower()
        event = self.formula(name).formula if name in self.rules else self.event(rule, key, name)
        if not re.fullmatch(r"[\w.-]+", event):
            raise BadData(f"{rule.place}: {self.name} needs one plain event to sample {key} by")
        return event

    def setting(self, key: str) -> Value:
        rule = self.rules.get(key)
        if rule and key.startswith(("stall.", "topdown_probe")):
            return Value(" ".join(self.event(rule, key, name) for name in rule.text.split()))
        return Value(rule.text.lower() if rule else "")

    def value(self, key: str) -> Value:
        if self.data.title(key) in SETTINGS:
            return self.setting(key)
        value = self.formula(key)
        differs = self.rules.get(f"differs {key}")
        return value._replace(
            note=f"approximate: {value.note}" if value.formula and value.note else value.note,
            sample=self.sample(key) if value.formula else "",
            differs=differs.text if differs else "")


def render(data: Data) -> Iterator[str]:
    values = {name: tuple(map(Cpu(data, name).value, data.names)) for name in data.rules}
    for part, place in data.unused.items():
        raise BadData(f"{place}: {part} is not in metric_names.txt, and no formula names it")
    offsets = {"": 0}
    size = 1

    def row(*texts: str) -> str:
        nonlocal size
        for text in texts:
            if text not in offsets:
                offsets[text] = size
                size += len(text.encode()) + 1
        return ", ".join(str(offsets[text]) for text in texts)

    yield "/* Generated by tools/scripts/gen_formulas.py. */"
    yield "#define NR_PRESETS %d\n#define NR_METRICS %d" % data.counts
    yield "static const struct name names[] = {"
    for name in data.names.values():
        level = re.search(r"(?:Topdown|Stalls)L([123])", name.groups)
        threshold = name.threshold.removeprefix("good if ")
        yield (f"\t{{ {row(*name[:4], threshold)}, {level[1] if level else 0}, "
               f"{int(threshold != name.threshold)} }},")
    yield "};\nstatic const uint16_t sets[][ARRAY_SIZE(names)] = {"
    numbers = {Value(): 0}
    sets = list(dict.fromkeys(values.values()))
    for own in sets:
        yield f"\t{{ {','.join(str(numbers.setdefault(one, len(numbers))) for one in own)} }},"
    yield "};\nstatic const struct pt_builtins lists[] = {"
    for cpu, own in values.items():
        model, _, pmu = cpu.partition(".") if cpu in data.lists else ("", "", "")
        yield f"\t{{ {row(model, pmu)}, {sets.index(own)} }},"
    yield "};\nstatic const struct value values[] = {"
    yield from (f"\t{{ {row(*value[:4])}, {int(value.generic)} }}," for value in numbers)
    # As one literal, it would be longer than sparse allows.
    yield "};\nstatic const char texts[] = {"
    for text in offsets:
        yield "\t" + "".join(f"'\\{byte:o}'," for byte in text.encode()) + "0,"
    yield "};"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=event_list.ROOT,
                        help="the source tree")
    try:
        print("\n".join(render(Data(parser.parse_args().root))))
    except (BadData, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
