"""Random MEMORY commands, with attributes that draw in the sections that name no region."""
import random

ALIASES = ("WORK", "SCRATCH")


def letters(rng: random.Random, pool: str) -> str:
    word = "".join(rng.sample(pool, rng.randint(1, 2)))
    # Alone, an l stands for LENGTH.
    return "L" if word == "l" else rng.choice((word, word, word.upper(), word.capitalize()))


def attributes(rng: random.Random, usual: str) -> str:
    if rng.random() < 0.3:
        return f"({usual})"
    words = [rng.choice(("!", " !", "! ")) + letters(rng, "rrwwxxil") if rng.random() < 0.45
             else " " + letters(rng, "rwxail") for _ in range(rng.randint(0, 3))]
    return f"({''.join(words).strip()})" if words else ""


def memory(rng: random.Random) -> str:
    """Declares FLASH, RAM and the aliases, and has a region for every kind of section."""
    flash = rng.choice(("1M",) * 12 + ("2K",))
    regions = [f"FLASH {attributes(rng, 'rx')} : "
               f"ORIGIN = {rng.choice((0, 0x8000000, 0x8000002))}, LENGTH = {flash}",
               f"RAM {attributes(rng, 'w!x')} : org = 0x20000000, len = 128K",
               f"CONST {attributes(rng, '!w!x')} : o = 0x9000000, l = 64K"]
    rng.shuffle(regions)
    regions.append(f"CCM {attributes(rng, 'wx')} : o = ORIGIN(RAM) + 1M, l = LENGTH(RAM) / 2")
    if rng.random() < 0.1:
        regions.append(f"CONST {attributes(rng, 'r')} : o = 0xa000000, l = 64K")
    if rng.random() < 0.9:
        regions.append("REST (a) : o = 0x30000000, l = 1M")
    targets = (rng.choice(("RAM", "CCM")), rng.choice(("WORK", "CCM")))
    return ("MEMORY {\n  " + "\n  ".join(regions) + "\n}\n"
            + "".join(f'REGION_ALIAS("{alias}", {target})\n'
                      for alias, target in zip(ALIASES, targets)))
