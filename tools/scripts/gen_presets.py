#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Check the presets against the event lists, and print them as C arrays with no pointers.

Documentation/presets.rst describes the files.
"""

import argparse
import re
import sys
from pathlib import Path
from typing import Iterator, NamedTuple

import event_list

GENERIC = "generic"
GENERIC_EVENT = re.compile(r"instructions|cycles|ref-cycles|branches|branch-misses|"
                           r"cache-references|cache-misses|stalled-cycles-(front|back)end|"
                           r"(l1-[di]cache|llc|[di]tlb)-(loads|stores|(load|store)-misses)")
TOKEN = re.compile(r"[a-z][\w.-]*(?:/[\w=,]+/)?|\d+|\S", re.IGNORECASE)
RULE = re.compile(r"(\w+) ?= ?([^~]+?) ?(?:~ ?(.+))?")


class BadData(Exception):
    pass


class Rule(NamedTuple):
    place: str
    tokens: list[str]  # empty if the preset is absent
    note: str


class Preset(NamedTuple):
    formula: str = ""
    note: str = ""
    generic: bool = False


def statements(path: Path) -> Iterator[tuple[str, str]]:
    """Each statement's place and text. An indented line continues the one before."""
    found: list[tuple[str, list[str]]] = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        words = line.partition("#")[0].split()
        if words and line[0].isspace() and found:
            found[-1][1].extend(words)
        elif words:
            found.append((f"{path}:{number}", words))
    return ((place, " ".join(words)) for place, words in found)


def select(place: str, words: list[str], groups: dict[str, set[str]]) -> set[str]:
    tables: set[str] = set()
    for word in words:
        members = groups.get(word.lstrip("-"))
        if members is None:
            raise BadData(f"{place}: there is no list or group named {word.lstrip('-')}")
        tables = tables - members if word.startswith("-") else tables | members
    return tables


def parse_rule(place: str, text: str, names: dict[str, str]) -> tuple[str, Rule]:
    match = RULE.fullmatch(text)
    if not match:
        raise BadData(f"{place}: expected 'for', 'group' or 'PAPI_NAME = FORMULA'")
    name, note = match[1].upper(), match[3] or ""
    if name not in names:
        raise BadData(f"{place}: {name} is not a preset name")
    tokens = TOKEN.findall(match[2])
    if match[2].lower() == "none":
        if not note:
            raise BadData(f"{place}: say after ~ why {name} is absent")
        return name, Rule(place, [], note)
    shape = "".join("x" if token[0].isalnum() else token for token in tokens)
    while (simpler := re.sub(r"\(x\)|x[-+*/]x", "x", shape)) != shape:
        shape = simpler
    if shape != "x":
        raise BadData(f"{place}: the formula of {name} is malformed")
    return name, Rule(place, tokens, note)


def read_rules(path: Path, names: dict[str, str], rules: dict[str, dict[str, Rule]]) -> None:
    groups = {table: {table} for table in rules}
    tables: set[str] = set()
    for place, text in statements(path):
        keyword, *words = text.lower().split()
        if keyword == "for":
            tables = select(place, words, groups)
        elif keyword == "group" and words[1:2] == ["="] and words[0] not in groups:
            groups[words[0]] = select(place, words[2:], groups)
        else:
            name, rule = parse_rule(place, text, names)
            if not tables:
                raise BadData(f"{place}: {name} is for no list")
            for table in sorted(tables):
                if rules[table].setdefault(name, rule) is not rule:
                    raise BadData(f"{place}: {table} has {name} already, "
                                  f"from {rules[table][name].place}")


def spell(event: str) -> str:
    """An event as the formula language has it."""
    return re.sub(r"[-=,]", r"\\\g<0>", event).replace("/", "@")


class Table:
    """One list's presets: its own rules, and the generic ones for the rest."""

    def __init__(self, name: str, events: set[str], rules: dict[str, dict[str, Rule]]) -> None:
        self.name = name
        self.events = events
        self.own = rules[name] if name != GENERIC else {}
        self.rules = rules[GENERIC] | self.own

    def event(self, rule: Rule, preset: str, token: str) -> str:
        name = token.lower().partition("/")[0]
        if GENERIC_EVENT.fullmatch(name):
            return spell(token)
        if name not in self.events:
            raise BadData(f"{rule.place}: {preset} names {name}, which {self.name} does not have")
        return spell(token.lower())

    def preset(self, name: str, callers: tuple[str, ...] = ()) -> Preset:
        rule = self.rules.get(name)
        if not rule:
            return Preset()
        if name in callers:
            raise BadData(f"{rule.place}: {name} is defined by itself")
        words: list[str] = []
        notes: list[str] = []
        generic = name not in self.own
        for before, token, after in zip(["+"] + rule.tokens, rule.tokens, rule.tokens[1:] + ["+"]):
            if token.upper().startswith("PAPI_"):
                part = self.preset(token.upper(), callers + (name,))
                if not part.formula and name not in self.own:
                    return Preset()
                if not part.formula:
                    raise BadData(f"{rule.place}: {name} names {token}, "
                                  f"which {self.name} does not have")
                bare = " " not in part.formula or (before in "+(" and after in "+-)")
                words.append(part.formula if bare else f"({part.formula})")
                notes += filter(None, part.note.split("; "))
                generic |= part.generic
            else:
                words.append(self.event(rule, name, token) if token[0].isalpha() else token)
        formula = " ".join(words).replace("( ", "(").replace(" )", ")")
        return Preset(formula, rule.note or "; ".join(dict.fromkeys(notes)), generic)


def load(root: Path) -> tuple[dict[str, str], dict[str, list[Preset]]]:
    """Each name's description, and each list's presets in the order of the names."""
    library = root / "tools" / "lib" / "pmutab" / "plan"
    names = dict(sorted(text.partition(" ")[::2]
                        for _, text in statements(library / "preset_names.txt")))
    lists = {path.stem: path for path in event_list.list_files(root)}
    rules: dict[str, dict[str, Rule]] = {table: {} for table in [GENERIC, *lists]}
    for path in [library / "generic.presets", *sorted(root.glob("arch/*/metrics/*.presets"))]:
        read_rules(path, names, rules)
    presets = {}
    for name in filter(rules.get, rules):
        events = event_list.read(lists[name]) if name in lists else []
        table = Table(name, {event.name for event in events}, rules)
        presets[name] = [table.preset(preset) for preset in names]
    return names, presets


def render(names: dict[str, str], tables: dict[str, list[Preset]]) -> Iterator[str]:
    offsets = {"": 0}
    size = 1

    def offset(text: str) -> int:
        nonlocal size
        if text not in offsets:
            offsets[text] = size
            size += len(text.encode()) + 1
        return offsets[text]

    rules = {Preset(): 0}
    yield "/* Generated by tools/scripts/gen_presets.py. */"
    yield f"#define NR_PRESETS {len(names)}"
    yield "static const struct preset_name preset_names[] = {"
    yield from (f"\t{{ {offset(name)}, {offset(text)} }}," for name, text in names.items())
    yield "};\nstatic const uint16_t preset_sets[][NR_PRESETS] = {"
    sets = list(dict.fromkeys(tuple(own) for own in tables.values()))
    for presets in sets:
        yield f"\t{{ {','.join(str(rules.setdefault(one, len(rules))) for one in presets)} }},"
    yield "};\nstatic const struct preset_table preset_tables[] = {"
    for table, own in tables.items():
        model, _, pmu = table.partition(".")
        yield f"\t{{ {offset(model)}, {offset(pmu)}, {sets.index(tuple(own))} }},"
    yield "};\nstatic const struct preset_rule preset_rules[] = {"
    for rule in rules:
        note = f"approximate: {rule.note}" if rule.formula and rule.note else rule.note
        yield f"\t{{ {offset(rule.formula)}, {offset(note)}, {int(rule.generic)} }},"
    # As one literal, it would be longer than sparse allows.
    yield "};\nstatic const char preset_text[] = {"
    for text in offsets:
        yield "\t" + "".join(f"'\\{byte:o}'," for byte in text.encode()) + "0,"
    yield "};"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=event_list.ROOT,
                        help="the source tree")
    try:
        print("\n".join(render(*load(parser.parse_args().root))))
    except (BadData, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
