"""Objects with random build attributes: the merged ones, the ELF flags, and what is a conflict."""
import random
import re
from pathlib import Path
from typing import NamedTuple

from facts import run
from family import DIFFERENT, SAME, Case, Family, Links, Verdict, amended, compare_facts, tallied

# By profile: none, A, R, S (either of those) and M.
ARCHITECTURES = {0: range(11), 65: [10, 14, 22], 82: [10, 15], 83: [10],
                 77: [10, 11, 12, 13, 16, 17, 21]}
# The highest value of each tag whose values all go together, and of each whose values conflict.
FREE = {8: 1, 9: 3, 10: 8, 11: 2, 12: 4, 16: 2, 17: 2, 19: 1, 20: 2, 21: 1, 22: 1, 23: 3, 24: 2,
        25: 2, 30: 6, 31: 6, 34: 1, 36: 1, 42: 1, 44: 2, 46: 1, 48: 2, 50: 2, 52: 2, 66: 1, 68: 3,
        74: 1, 76: 1}
CONVENTIONS = {13: 2, 14: 3, 18: 4, 26: 3, 28: 3, 29: 1, 38: 2}


def attributes_of(dice: random.Random, usual: dict[int, int], profiles: list[int]) -> list[str]:
    values: dict[int, int | str] = {tag: dice.randint(0, top) for tag, top in FREE.items()
                                    if dice.random() < .4}
    for tag, top in CONVENTIONS.items():
        values[tag] = dice.randint(0, top) if dice.random() < .03 else usual[tag]
    profile = dice.choice(profiles)
    values |= {7: profile, 6: dice.choice(ARCHITECTURES[profile])}
    if values.get(10):
        values[27] = dice.choice([0, 1, 3])
    for tag, texts in ((4, ["raw"]), (5, ["one", "other"]), (67, ["2.08", "2.09"])):
        if dice.random() < .5:
            values[tag] = f'"{dice.choice(texts)}"'
    if dice.random() < .05:
        values |= {6: 2, 7: 0, 65: r'"\006\013"'}
    if dice.random() < .03:
        values[dice.choice([40, 64, 72, 100])] = 1
    return [f".eabi_attribute {tag}, {value}\n" for tag, value in values.items()]


def generate(seed: int) -> Case:
    dice = random.Random(seed)
    usual = {tag: dice.randint(0, top) for tag, top in CONVENTIONS.items()}
    profiles = dice.choice([[0], [0, 65, 83], [0, 82, 83], [77], [77], [0, 77],
                            list(ARCHITECTURES)])
    sources = {f"{index}.o": "".join(attributes_of(dice, usual, profiles))
               for index in range(dice.randint(2, 3))}
    return Case(sources, ["-e0", *sources, *["0.o"] * dice.randint(0, 1)])


class Conflict(NamedTuple):
    """One for which GNU ld refuses, and piggy links."""
    cause: str
    refusal: str  # GNU ld's
    warning: str  # piggy's, if it has one
    directive: str  # that ends the conflict, once every object has it
    tags: str  # the merged attributes that then mean nothing


ARCHITECTURE = (".eabi_attribute 6, 10\n",
                "Tag_(CPU_(arch|name|raw_name)|also_compatible_with|DIV_use|DSP_extension):")
CONFLICTS = (
    Conflict("GNU ld refuses architectures that piggy warns of", "conflicting CPU architectures",
             "warning: objects are for architectures that no one core has", *ARCHITECTURE),
    Conflict("GNU ld refuses Thumb code for ARMv4T and v6-M beside v4 or v8-R",
             r"conflicting CPU architectures (23/(0|1|15)|(0|1|15)/23)\b", "", *ARCHITECTURE),
    Conflict("GNU ld refuses an architecture that it has already merged",
             "0.o: conflicting CPU", "", *ARCHITECTURE),
    Conflict("GNU ld refuses uses of r9 that piggy warns of", "conflicting use of R9",
             "warning: objects disagree on what r9 is for", ".eabi_attribute 14, 3\n",
             "Tag_ABI_PCS_R9_use:"),
)


def merged_in(file: Path, conflicts: list[Conflict]) -> list[str]:
    return [line for line in run("readelf", "-hA", file).splitlines()
            if ("Tag_" in line or "Flags" in line)
            and not any(re.search(conflict.tags, line) for conflict in conflicts)]


def judge_the_rest(links: Links, conflicts: list[Conflict]) -> Verdict:
    if links.gnu.returncode:
        return Verdict(DIFFERENT, "only GNU ld refuses")
    messages = set(re.findall(r"^(?:warning|note): .*", links.ours.stderr, re.M))
    if bool(links.gnu.stderr) != bool(messages - {conflict.warning for conflict in conflicts}):
        return Verdict(DIFFERENT, "only one speaks\n" + links.ours.stderr)
    expected, found = (merged_in(file, conflicts) for file in (links.expected, links.found))
    if set(expected) != set(found):
        return compare_facts(set(expected), set(found))
    return Verdict(SAME) if expected == found else Verdict(DIFFERENT, "the order differs")


def judge(links: Links) -> Verdict:
    if links.ours.returncode:
        return Verdict(DIFFERENT, "only piggy refuses")
    met = []
    for conflict in CONFLICTS:
        if re.search(conflict.refusal, links.gnu.stderr) and conflict.warning in links.ours.stderr:
            met.append(conflict)
            sources = {name: text + conflict.directive for name, text in links.case.sources.items()}
            links = amended(links, links.case._replace(sources=sources))
    return tallied(judge_the_rest(links, met), [conflict.cause for conflict in met], links)


FAMILY = Family(generate, judge, seeds=100)
