"""CMSE: where the secure gateways go, at first and in the next release of the program."""
import random

from facts import facts_of
from family import (SAME, Case, Family, Links, Verdict, compare_facts, judge_exactly,
                    link_with_gnu_ld, link_with_piggy, run)

# GNU ld does not find an output section that has only a pattern.
PLACES = (".gnu.sgstubs 0x800 : { first = .; *(.gnu.sgstubs*) }",
          ".gnu.sgstubs : { . = ALIGN(32); }",
          ".gnu.sgstubs : ALIGN(64) { . = ALIGN(4); KEEP(*(.gnu.sgstubs)) }")


def release(seed: int, number: int) -> Case:
    """The second has more entry functions, and its gateways cannot move."""
    dice = random.Random(seed)
    place = dice.choice(PLACES)
    flags = ["--gc-sections"] * (dice.random() < 0.5)
    lines = [".syntax unified", ".arch armv8-m.main", ".thumb"]
    for index in range(dice.randint(1, 8) + 3 * number):
        name = f"e{dice.randrange(1 << 24):x}"
        binding = dice.choice((".global", ".global", ".weak"))
        own_gateway = f"{name}: sg" if dice.random() < 0.1 and index and not number else ""
        lines += [f'.section .text.{name}, "ax"', f"{binding} {name}, __acle_se_{name}",
                  f".type {name}, %function", f".type __acle_se_{name}, %function",
                  own_gateway or f"{name}:", f"__acle_se_{name}: bxns lr",
                  f".word {name}" * (dice.random() < 0.2), f".size {name}, . - {name}",
                  f".size __acle_se_{name}, . - __acle_se_{name}"]
    script = f"SECTIONS {{ . = 0x1000; {place} .text : {{ *(.text*) }} }}"
    return Case({"a.o": "\n".join(lines) + "\n"},
                ["-T", "script.ld", "-e0", "a.o", "--cmse-implib", *flags], script)


def judge(links: Links) -> Verdict:
    if (verdict := judge_exactly(links)).kind != SAME or ": sg" in links.case.sources["a.o"]:
        return verdict
    run(links.folder, links.program, "link", "@arguments", "--out-implib=old.o", "-o", "old.elf")
    case = release(links.seed, 1)
    case.arguments.extend(["--in-implib=old.o", "--out-implib=new.o"])
    gnu = link_with_gnu_ld(case, links.folder)
    library = links.folder / "new.o"
    expected = run(links.folder, "arm-none-eabi-nm", "-S", str(library)).stdout
    ours = link_with_piggy(case, links.folder, links.folder / links.program)
    found = run(links.folder, "arm-none-eabi-nm", "-S", str(library)).stdout
    if gnu.returncode or ours.returncode:
        return judge_exactly(links._replace(gnu=gnu, ours=ours))
    return compare_facts(facts_of(links.expected) | set(expected.splitlines()),
                         facts_of(links.found) | set(found.splitlines()))


FAMILY = Family(lambda seed: release(seed, 0), judge, seeds=30)
