"""-r on the objects of other families. GNU ld must make the same program of either result."""
import random
import re
from pathlib import Path

import garbage
import unwind
from facts import facts_of
from facts import run as run_binutils
from family import (BOTH_REFUSE, DIFFERENT, Case, Family, Links, Verdict, amended, compare_facts,
                    judge_exactly, run)
from generate import generate as generate_layout

SCRIPTS = ("SECTIONS { .text 0 : { *(.text) } .data 0 : { *(.data .data.*) joined = .; } }",
           "SECTIONS { .rodata 0x100 : { LONG(7) *(SORT(.rodata*)) } /DISCARD/ : { *(.info) } }",
           "FORCE_COMMON_ALLOCATION SECTIONS { .bss 0 : { *(.bss*) *(COMMON) } number = 5; }")


def is_of_unwinding(seed: int) -> bool:
    return seed % 3 == 1


def final_case(seed: int) -> Case:
    case = (garbage.FAMILY.generate, unwind.FAMILY.generate, generate_layout)[seed % 3](seed)
    if is_of_unwinding(seed):
        # Joined sections are collected, and their tables discarded, only as a whole.
        return case._replace(arguments=[word for word in case.arguments if word != "--gc-sections"],
                             script=re.sub(r"/DISCARD/ : \{.*?\}", "", case.script))
    # GNU ld joins namesakes that describe different sections, and piggy keeps them apart.
    return case._replace(sources={name: re.sub(r'"ao", %progbits, o\w+', '"a", %progbits', source)
                                  for name, source in case.sources.items()})


def joined(case: Case) -> list[str]:
    return [word for word in case.arguments if word in case.sources][:3]


def generate(seed: int) -> Case:
    dice = random.Random(seed)
    case = final_case(seed)
    # GNU ld forgets that a section is to be retained, once a script has joined it to others.
    retains = any('"awR"' in source for source in case.sources.values())
    script = dice.choice(SCRIPTS) * (dice.random() < 0.3 and not retains)
    flags = [flag for flag in ("-d", "-S", "--force-group-allocation") if dice.random() < 0.15]
    return case._replace(arguments=["-r", *flags, *["-T", "script.ld"] * bool(script),
                                    *joined(case)], script=script)


def unwinding_of(program: Path) -> set[str]:
    """The rule that holds for each function."""
    entries = re.findall(r"^0x(\w+).*: (@|\w+)", run_binutils("readelf", "-uW", program), re.M)
    rules = {-1: "0x1"} | {int(address, 16): rule for address, rule in entries}
    functions = re.findall(r"^(\w+) T ([fg]\d)", run_binutils("nm", program), re.M)
    return {f"{name}: {rules[max(each for each in rules if each <= int(at, 16))]}"
            for at, name in functions}


def judge(links: Links) -> Verdict:
    if links.gnu.returncode or links.ours.returncode:
        return judge_exactly(links)
    case = final_case(links.seed)
    (links.folder / "script.ld").write_text(case.script)
    first, *others = joined(case)
    failures = []
    for part in (links.expected, links.found):
        (links.folder / first).write_bytes(part.read_bytes())
        arguments = [word for word in case.arguments if word not in others]
        failures.append(run(links.folder, "arm-none-eabi-ld", *arguments,
                            "-o", f"{part.stem}.final"))
    if all(each.returncode for each in failures):
        return Verdict(BOTH_REFUSE)
    if any(each.returncode for each in failures):
        return Verdict(DIFFERENT, "only one links again:\n" + "".join(f.stderr for f in failures))
    if not is_of_unwinding(links.seed):
        return compare_facts(facts_of(links.folder / "gnu.final"),
                             facts_of(links.folder / "piggy.final"))
    # GNU ld's -r may give a function another's rule, so here a link without -r is the measure.
    return compare_facts(unwinding_of(amended(links, case).expected),
                         unwinding_of(links.folder / "piggy.final"))


FAMILY = Family(generate, judge, seeds=60)
