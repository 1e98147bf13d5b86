"""--enable-non-contiguous-regions: which sections go on to a later bank."""
import random

from family import Case, Family

KINDS = (("text", "ax"), ("data", "aw"), ("bss", "aw"))


def generate(seed: int) -> Case:
    dice = random.Random(seed)
    kinds = dice.sample(KINDS, dice.randint(1, 2))
    sources = {}
    for file in "fg":
        lines = []
        for index in range(dice.randint(2, 8)):
            kind, flags = dice.choice(kinds)
            name = f"{dice.choice('abc')}{file}{index}"
            lines += [f'.section .{kind}.{name}, "{flags}"', f".balign {dice.choice((1, 4, 8))}",
                      f".global {name}",  # GNU ld may lose the local symbols
                      f"{name}: .fill {dice.choice((1, 4, 12, 40))}, 1, {int(kind != 'bss')}"]
        sources[f"{file}.o"] = "\n".join(lines) + "\n"
    memory, outputs = [], []
    for kind, _ in kinds:
        for length in [*dice.choices((8, 32, 64, 104), k=dice.randint(1, 2)), 1024]:
            bank = f"{kind}{len(memory)}"
            memory.append(f"{bank} : ORIGIN = {0x1000 * (len(memory) + 1)}, LENGTH = {length}")
            pattern = dice.choice((".{}.*", "SORT(.{}.*)") + (".{}.[ab]*",) * (length < 1024))
            outputs.append(f".{bank} : {{ *({pattern.format(kind)}) {bank}_end = .; }} > {bank}")
    script = f"MEMORY {{ {' '.join(memory)} }}\nSECTIONS {{ {' '.join(outputs)} }}\n"
    return Case(sources, ["--enable-non-contiguous-regions", "-T", "script.ld", "-e0", *sources],
                script)


FAMILY = Family(generate)
