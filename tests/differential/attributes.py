"""Objects with random build attributes: the merged ones, the ELF flags, and what is a conflict."""
import random
import re

from facts import run
from family import DIFFERENT, SAME, Case, Family, Links, Verdict, compare_facts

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


def judge(links: Links) -> Verdict:
    if links.ours.returncode:
        return Verdict(DIFFERENT, "only piggy refuses")
    if re.search(r"conflicting CPU architectures (23/(0|1|15)|(0|1|15)/23)\b", links.gnu.stderr):
        return Verdict("explained: GNU ld refuses Thumb code for ARMv4T and v6-M beside v4 or v8-R")
    if "0.o: conflicting CPU" in links.gnu.stderr and not links.ours.stderr:
        return Verdict("explained: GNU ld refuses an architecture that it has already merged")
    if links.gnu.returncode:
        if "warning:" not in links.ours.stderr:
            return Verdict(DIFFERENT, "GNU ld refuses, and piggy is silent")
        return Verdict("explained: GNU ld refuses, and piggy warns")
    if bool(links.gnu.stderr) != bool(links.ours.stderr):
        return Verdict(DIFFERENT, "only one speaks\n" + links.ours.stderr)
    expected, found = ([line for line in run("readelf", "-hA", links.folder / name).splitlines()
                        if "Tag_" in line or "Flags" in line] for name in ("gnu.elf", "piggy.elf"))
    if set(expected) != set(found):
        return compare_facts(set(expected), set(found))
    return Verdict(SAME) if expected == found else Verdict(DIFFERENT, "the order differs")


FAMILY = Family(generate, judge, seeds=100)
