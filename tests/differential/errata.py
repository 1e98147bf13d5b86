"""The workarounds: both linkers must replace the same instructions, and the program must do what
it does without them.
"""
import random
import re
from pathlib import Path

from facts import run as run_binutils
from family import (DIFFERENT, Case, Family, Links, Verdict, compare_facts, judge_exactly,
                    result_of, run)

START = [".syntax unified", ".thumb", ".global _start", ".thumb_func", "_start:"]
# Prints the words from sp up to the address in r0.
FINISH = ["mov r1, sp", "subs r2, r0, r1", "movs r0, #1", "movs r7, #4", "svc 0",
          "movs r0, #0", "movs r7, #1", "svc 0"]


def branches_near_page_ends(dice: random.Random) -> list[str]:
    lines = [".arch armv7-a", *START, "mov r8, sp", "movs r4, #0"]
    for page in range(1, dice.randint(2, 8)):
        branch = dice.choice(("b.w back", "bl called", "blx in_arm", "beq.w back", "bne.w back",
                              "bl exported", "b.w ahead"))
        before = dice.choice(("adds.w r5, r4, #0", "adds.w r5, r4, #0", "nop; movs r5, r4",
                              "bl called{}"))
        lines += [f"b.w start{page}", f".global exported{page}", ".thumb_func",
                  f"exported{page}: adds r4, #5; bx lr",
                  ".thumb_func", f"called{page}: adds r4, #1; bx lr",
                  f"back{page}: adds r4, #2; b.w ahead{page}",
                  ".balign 4", ".arm", f".type in_arm{page}, %function",
                  f"in_arm{page}: add r4, #3; bx lr", ".thumb",
                  f".org {0x1000 * page - dice.choice((6, 6, 6, 6, 4, 8))}",
                  f"start{page}: {before.format(page)}", f"{branch}{page}",
                  "adds r4, #16", f"ahead{page}: push {{r4}}"]
    return [*lines, "mov r0, r8", *FINISH]


def core_load(dice: random.Random, label: str) -> list[str]:
    base = dice.choice((*range(13), 13, 13, 13))
    writes_back = dice.random() < 0.5
    choice = [each for each in range(13) if not (writes_back and each == base)]
    chosen = sorted(dice.sample(choice, dice.randint(6, 12)))
    names = [f"r{each}" for each in chosen] + dice.choice(([], ["lr"], ["pc"]))
    mode = dice.choice(("ia", "db"))
    last = 4 * (len(names) - 1) if mode == "ia" else -4
    return [f"ldr r0, =table + 128; ldr r1, ={label} + 1; str r1, [r0, #{last}]",
            f"mov r{base}, r0", "cmp r0, r0", "it eq",
            f"ldm{mode}eq.w r{base}{'!' * writes_back}, {{{', '.join(names)}}}",
            f"{label}: mov lr, sp"]


def float_load(dice: random.Random) -> list[str]:
    letter, limit = dice.choice((("s", 32), ("d", 16)))
    first = dice.randrange(limit - 1)
    last = dice.randrange(first + 1, limit)
    base = dice.choice((0, 5, 12, 13))
    mode = dice.choice(("ia r{}", "ia r{}!", "db r{}!")).format(base)
    return [f"ldr r0, =table + 128; mov r{base}, r0",
            f"vldm{mode}, {{{letter}{first}-{letter}{last}}}", "mov lr, sp"]


def multiple_loads(dice: random.Random) -> list[str]:
    """After each load, the registers are pushed on a stack of results."""
    lines = [".cpu cortex-m4", ".fpu fpv4-sp-d16", *START]
    lines += [f"mov r{each}, #0" for each in range(13)]
    count = dice.randint(2, 10)
    for index in range(count):
        lines.append("ldr r0, =table; mov sp, r0")
        lines += core_load(dice, f"after{index}") if dice.random() < 0.6 else float_load(dice)
        lines += [f"ldr sp, =results - {184 * index}", "push {r0-r12, lr}", "vpush {s0-s31}",
                  "b 1f", ".ltorg", "1:"]
    return [*lines, "ldr r0, =results", *FINISH, ".data", "table:",
            *(f".word {dice.randrange(1 << 32)}" for _ in range(64)), ".zero 2048", "results:"]


def generate(seed: int) -> Case:
    dice = random.Random(seed)
    if seed % 2:
        lines, flags = branches_near_page_ends(dice), []
    else:
        lines = multiple_loads(dice)
        flags = ["--fix-stm32l4xx-629360" + dice.choice(("", "=default", "=all"))]
    return Case({"a.o": "\n".join(lines) + "\n"}, ["a.o", "-Tdata=0x100000", *flags])


def replaced(program: Path, plain: Path) -> set[str]:
    """GNU ld puts some stubs before the code, so the places count from its start."""
    def instructions(file: Path) -> dict[int, str]:
        listing = run_binutils("objdump", "-d", file)
        start = int(re.findall(r"^(\w+) <_start>:", listing, re.M)[0], 16)
        return {int(address, 16) - start: code
                for address, code in re.findall(r"^ +(\w+):\t(\w{4} \w{4}) ", listing, re.M)}
    now = instructions(program)
    return {f"replaced at {place:#x}" for place, code in instructions(plain).items()
            if now.get(place) != code}


def judge(links: Links) -> Verdict:
    if links.gnu.returncode or links.ours.returncode:
        return judge_exactly(links)
    plain = links.folder / "plain.elf"
    run(links.folder, "arm-none-eabi-ld", "@arguments", "--no-fix-cortex-a8",
        "--fix-stm32l4xx-629360=none", "-o", str(plain))
    expected, found = result_of(plain), result_of(links.found)
    if expected != found or not expected.startswith("status 0,"):
        return Verdict(DIFFERENT, f"{expected}\n{found}")
    listing = run_binutils("objdump", "-d", links.found)
    for registers in re.findall(r"\t(?:ldm|pop)\S*\t.*\{(.*)\}", listing):
        if registers.count(",") >= 8:
            return Verdict(DIFFERENT, f"a load of {registers} is left")
    return compare_facts(replaced(links.expected, plain), replaced(links.found, plain))


FAMILY = Family(generate, judge, seeds=40)
