"""--icf, which GNU ld lacks: the program must do what it does unfolded, and be folded as far as a
plain model says. With `safe`, the functions whose addresses are taken must stay apart.
"""
import random
import re

from facts import run as run_binutils
from family import DIFFERENT, SAME, Case, Family, Links, Verdict, judge_exactly, result_of, run

Functions = list[tuple[int, list[int]]]  # what each adds to r0, and whom it calls


def program_of(seed: int) -> tuple[Functions, list[int]]:
    """Also the functions whose addresses are taken."""
    dice = random.Random(seed)
    count = dice.randint(4, 24)
    functions = [(dice.choice((1, 1, 1, 2)), dice.choices(range(count), k=calls))
                 for calls in dice.choices((0, 1, 1, 2), k=count)]
    return functions, dice.sample(range(count), dice.randint(0, 4))


def generate(seed: int) -> Case:
    functions, taken = program_of(seed)
    head = [".syntax unified", ".arch armv7-a", ".thumb"]
    files = {"a.o": head.copy(), "b.o": head.copy()}
    for number, (step, callees) in enumerate(functions):
        files["ab"[number % 2] + ".o"] += [
            f'.section .text.f{number}, "ax"', f".global f{number}", ".thumb_func",
            f"f{number}: add r0, r0, r0, lsl #1; adds r0, #{step}; cbz r1, 1f; subs r1, #1",
            *(f"push {{r1, lr}}; bl f{each}; pop {{r1, lr}}" for each in callees), "1: bx lr"]
    files["a.o"] += [".text", ".global _start", ".thumb_func", "_start: mov r8, sp",
                     *(f"movs r0, #0; movs r1, #6; bl f{each}; push {{r0}}"
                       for each in range(len(functions))),
                     "mov r1, sp; subs r2, r8, r1; movs r0, #1; movs r7, #4; svc 0",
                     "movs r0, #0; movs r7, #1; svc 0",
                     ".data", *(f".word f{each}" for each in taken)]
    return Case({name: "\n".join(lines) + "\n" for name, lines in files.items()}, list(files))


def classes_of(functions: Functions) -> list[int]:
    classes = [0] * len(functions)
    for _ in functions:
        keys = [(step, [classes[each] for each in callees]) for step, callees in functions]
        classes = [keys.index(key) for key in keys]
    return classes


def judge(links: Links) -> Verdict:
    if (verdict := judge_exactly(links)).kind != SAME:
        return verdict
    functions, taken = program_of(links.seed)
    classes = classes_of(functions)
    for mode, apart in (("all", []), ("safe", taken)):
        folded = links.folder / mode
        run(links.folder, links.program, "link", "@arguments", f"--icf={mode}", "-o", mode)
        if result_of(folded) != result_of(links.expected):
            return Verdict(DIFFERENT, f"with --icf={mode}, the program does something else")
        listing = run_binutils("nm", folded)
        address = {int(number): at for at, number in re.findall(r"(\w+) T f(\d+)", listing)}
        fewest = len(apart) + len(set(classes) - {classes[each] for each in apart})
        if len(set(address.values())) != fewest or len({address[n] for n in apart}) != len(apart):
            return Verdict(DIFFERENT, f"--icf={mode} should leave {fewest}, with {apart} apart")
    return Verdict(SAME)


FAMILY = Family(generate, judge, seeds=30)
