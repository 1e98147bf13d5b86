"""-pie: which words a program must change to move itself, and in which table each is listed."""
import random
import re
from pathlib import Path

from facts import facts_of, run
from family import Case, Family, Links, Verdict, compare_facts, judge_exactly

SECTIONS = ((".text.{}", "ax"), (".rodata.{}", "a"), (".data.{}", "aw"), (".data.apart.{}", "aw"),
            (".debug_{}", ""))
TABLES = ("", ".rel.dyn : { first = .; *(.rel*) last = .; }",
          ".apart : { *(.rel*.apart.*) } .rel.dyn : { *(.rel*) }",
          "/DISCARD/ : { *(.rel.data.apart.*) } .rel.dyn : { *(.rel*) }")


def generate(seed: int) -> Case:
    dice = random.Random(seed)
    labels = {file: [f"{file}{index}" for index in range(dice.randint(1, 6))] for file in "fg"}
    shared = ["absent", "number", "in_script", *(names[0] for names in labels.values())]
    sources = {}
    for file, names in labels.items():
        lines = [".arch armv7-a", ".weak absent", f".global {names[0]}"]
        kinds = [dice.choice(SECTIONS[:-1]) for _ in names] + [SECTIONS[-1]]
        for name, (section, flags) in zip([*names, f"{file}_debug"], kinds):
            lines += [f'.section {section.format(name)}, "{flags}"', ".balign 4",
                      f".type {name}, %function" * (flags == "ax"), f"{name}: .word 1"]
            for _ in range(dice.randint(0, 4)):
                target = dice.choice(names + shared)
                forms = ["{} + 4", "{}(target1)"] + ["{} - ."] * (target in names)
                lines.append(".word " + dice.choice(forms).format(target))
        sources[f"{file}.o"] = "\n".join(lines) + "\n"
    script = f"""number = 0x77;
SECTIONS {{ . = {dice.choice((0, 0x40000000))}; .text : {{ *(.text*) in_script = .; }}
  .rodata : {{ *(.rodata*) }} .data : {{ *(.data*) }}
  {dice.choice(TABLES)}
  /DISCARD/ : {{ *(.dynsym .dynstr .dynamic .hash) }} }}
"""
    flags = ["--gc-sections"] * (dice.random() < 0.3)
    return Case(sources, ["-pie", "--no-dynamic-linker", "-T", "script.ld", "-ef0", *sources,
                          *flags], script)


def moving_facts(file: Path) -> set[str]:
    """The order of a table does not matter, and GNU ld has a GOT that nothing uses."""
    facts = set(re.findall(r"Type: +\w+", run("readelf", "-h", file)))
    for table in run("readelf", "-rW", file).split("Relocation section ")[1:]:
        facts |= {f"{table.split()[0]} lists {entry}"
                  for entry in re.findall(r"^(\w{8}) +00000017", table, re.M)}
    if bounds := re.findall(r"^(\w+) . (?:first|last)$", run("nm", file), re.M):
        facts.add(f"the script's symbols enclose {int(bounds[1], 16) - int(bounds[0], 16)} bytes")
    plain = file.with_suffix(".plain")
    run("objcopy", "-Nfirst", "-Nlast", "-j", ".text", "-j", ".rodata", "-j", ".data",
        file, plain)
    return facts | {fact for fact in facts_of(plain) if "_GLOBAL_OFFSET" not in fact}


def judge(links: Links) -> Verdict:
    if links.gnu.returncode or links.ours.returncode:
        return judge_exactly(links)
    return compare_facts(moving_facts(links.expected), moving_facts(links.found))


FAMILY = Family(generate, judge)
