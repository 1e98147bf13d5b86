"""Unwind tables however they are placed: gathered, split, discarded in part, or left as orphans."""
import random
import re

from facts import facts_of
from family import Case, Family, Links, Verdict, compare_facts, judge_exactly

RULES = [".cantunwind", ".cantunwind", ".save {r4, lr}", ".save {r4, lr}", ".save {r5, lr}", "",
         ".personality __aeabi_unwind_cpp_pr0; .handlerdata; .word 7"]
TABLES = ["", "", ".ARM.exidx : { *(.ARM.exidx*) } > FLASH",
          ".ARM : { __exidx_start = .; *(.ARM.exidx* .gnu.linkonce.armexidx.*) __exidx_end = .; }"
          " > FLASH",
          ".ARM.exidx : { *(.ARM.exidx) } > FLASH",
          ".one : { *(.ARM.exidx.text.[a-c]) } > FLASH .other : { *(.ARM.exidx*) } > FLASH",
          ".ARM.exidx : { *(.ARM.exidx.text.[d-f]) *(.ARM.exidx*) } > FLASH",
          "/DISCARD/ : { *(.ARM.exidx.text.[ab]) } .ARM.exidx : { *(.ARM.exidx*) } > FLASH",
          "/DISCARD/ : { *(.ARM.exidx*) }"]
EMPTY_TABLE = r"section (\.ARM(\.exidx\S*)?|\.one|\.other) at \w+, empty"


def source_of(dice: random.Random, name: str) -> str:
    lines = [".syntax unified", ".arch armv7-m", ".thumb"]
    for index in range(dice.randint(1, 7)):
        section = dice.choice([".text", ".ramfunc", *(f".text.{letter}" for letter in "abcdef")])
        function = f"{name}{index}"
        lines += [f'.section {section}, "ax"', f".global {function}", ".thumb_func", f"{function}:"]
        body = "nop; " * dice.randint(0, 2) + "bx lr"
        lines.append(f".fnstart; {body}; {dice.choice(RULES)}; .fnend" if dice.random() < .8
                     else body)
    return "\n".join(lines) + "\n"


def generate(seed: int) -> Case:
    dice = random.Random(seed)
    sources = {f"{name}.o": source_of(dice, name) for name in "fg"}
    sources["g.o"] += ('.section .text.z, "ax"; .global __aeabi_unwind_cpp_pr0; .thumb_func\n'
                       "__aeabi_unwind_cpp_pr0: bx lr\n")
    text = dice.choice(["*(.text*)", "*(SORT(.text*))", "*(.text.[d-z]) *(.text*)"])
    inside = dice.choice(["", "", "", "", "", "*(.ARM.exidx*)"])
    script = f"""MEMORY {{ FLASH (rx) : ORIGIN = 0, LENGTH = 64K  RAM : ORIGIN = 1M, LENGTH = 4K }}
SECTIONS {{ .text : {{ {text} {inside} }} > FLASH
  {dice.choice(TABLES)}
  .ramfunc : {{ *(.ramfunc) }} > RAM AT > FLASH }}
"""
    flags = [flag for flag in ("--no-merge-exidx-entries", "--gc-sections") if dice.random() < .25]
    return Case(sources, ["-T", "script.ld", "-ef0", "-ug0", *sources, *flags], script)


def judge(links: Links) -> Verdict:
    """GNU ld keeps the header of a table whose entries were all merged away."""
    if links.gnu.returncode or links.ours.returncode:
        return judge_exactly(links)
    expected, found = facts_of(links.expected), facts_of(links.found)
    headers = {fact for fact in expected - found if re.fullmatch(EMPTY_TABLE, fact)}
    return compare_facts(expected - headers, found)


FAMILY = Family(generate, judge, seeds=50)
