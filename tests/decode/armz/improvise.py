"""Sound armz streams with random models and tokens, which use all that the format allows.

The reference decoder writes the tokens: wherever it would read a symbol or bits, they are made up.
"""
import collections
import itertools
import random
from collections.abc import Iterable

from reference import (FIRST_ESCAPE, FIRST_KEY, PADDING, RECORDS, Block, Corrupt, Link, Mode,
                       Model, Reader)
from writer import Bits, Description, Lengths, Stream, codes_of, families_named


def random_lengths(chance: random.Random, symbols: Iterable[int]) -> Lengths:
    """Such a table usually has short groups, and often slots left over."""
    rest = list(symbols)
    chance.shuffle(rest)
    longest = max(len(rest).bit_length() + 1, 8)
    lengths: Lengths = {}
    slots = 64
    while rest:
        length = chance.randint(1, longest)
        group, taken = 1 << max(length - 6, 0), 1 << max(6 - length, 0)
        if taken <= slots and len(rest) - group <= slots - taken << longest - 6:
            lengths |= dict.fromkeys(rest[:group], length)
            rest = rest[group:]
            slots -= taken
    return lengths


def random_runs(chance: random.Random, size: int, tables: int) -> list[tuple[int, int]]:
    ends = [0, *sorted(chance.sample(range(1, size), size // 2)), size]
    return [(chance.randrange(tables), end - start) for start, end in itertools.pairwise(ends)]


def random_unit(chance: random.Random, mode: Mode) -> int:
    """Most have a link, if the mode has any."""
    unit = chance.getrandbits(8 * mode.unit)
    if mode.links and chance.random() < 0.7:
        pattern = chance.choice(mode.links).top_byte
        top = int("".join(chance.choice("01") if bit == "x" else bit for bit in pattern), 2)
        unit = top << 24 | unit & 0xffffff
    return unit


def random_heads(chance: random.Random, mode: Mode) -> list[int]:
    heads = {64 * kind + length for kind in range(mode.copy_kinds)
             for length in (*range(19), 24, 25, 32, 33, 63)}
    if mode is RECORDS:
        return sorted(heads) + [FIRST_KEY + key for key in range(2048)]
    for _ in range(150):
        unit = random_unit(chance, mode)
        heads.add(FIRST_KEY + (mode.op.of(unit) << mode.middle.width | mode.middle.of(unit)))
        if mode.middle.width:
            heads.add(FIRST_ESCAPE + mode.op.of(random_unit(chance, mode)))
    return sorted(heads)


def random_description(chance: random.Random, mode: Mode, has_longest_codes: bool) -> Description:
    """With one table of each family and codes of 16 bits, or else with as many tables as may be."""
    counts = {family: 1 if has_longest_codes else most for family, most in mode.most_tables.items()}
    heads = random_heads(chance, mode)

    def symbols(family: str, table: int) -> list[int]:
        if family == "head":
            # Each head is in some table, and each table has enough to fill any block.
            literal = next(at for at, head in enumerate(heads) if head >= FIRST_KEY)
            stride = counts[family] if mode is RECORDS else min(counts[family], 4)
            return sorted({*range(table % stride, len(heads), stride), literal,
                           *chance.sample(range(literal), 5)})
        if family in ("distance", "target"):
            return list(range(1, 100) if family == "distance" else range(298))
        limit = 1 << dict(low=mode.low.width, middle=mode.middle.width).get(family, 25)
        return sorted({0, limit - 1, *chance.sample(range(limit), 20)})

    tables = {family: [dict.fromkeys(symbols(family, table), 16) if has_longest_codes
                       else random_lengths(chance, symbols(family, table))
                       for table in range(count)] for family, count in counts.items()}
    return Description(
        mode, tables,
        {head: [chance.randrange(counts[family]) for family in families_named(mode, head)]
         for head in heads},
        random_runs(chance, 1 << mode.op.width, counts["head"]) if mode.op.width else [],
        random_runs(chance, 512, counts["target"]) if mode.links else [],
        dict.fromkeys(range(442), 16) if has_longest_codes else random_lengths(chance, range(442)))


class InventedBits(Reader):
    def __init__(self, chance: random.Random, written: Bits) -> None:
        self.chance = chance
        self.written = written

    def bits(self, count: int) -> int:
        value = self.chance.choice((0, (1 << count) - 1, *[self.chance.getrandbits(count)] * 4))
        self.written.put(value, count)
        return value


class Improviser:
    """Writes blocks of one model, and keeps count of what they have used."""

    def __init__(self, chance: random.Random, stream: Stream, output: bytearray,
                 description: Description) -> None:
        self.chance = chance
        self.stream = stream
        self.output = output
        self.unwritten: Description | None = description
        bits = Bits()
        description.write(bits)
        self.model = Model(Reader(bits.to_bytes() + bytes(PADDING)), description.mode)
        self.model.reader = InventedBits(chance, stream.bits)
        self.codes = {family: [codes_of(table) for table in tables]
                      for family, tables in self.model.tables.items()}
        self.heads_used: set[int] = set()
        self.targets_used = collections.Counter[tuple[Link, int]]()  # by half of the map

    def add_block(self, units: int) -> None:
        size = units * self.model.mode.unit
        self.stream.coded(self.model.mode, size, self.unwritten)
        self.unwritten = None
        ImprovisedBlock(self, size).decode()

    def has_used_everything(self) -> bool:
        mode = self.model.mode
        return len(self.heads_used) == len(self.model.heads) and all(
            self.targets_used[link, half] >= 2 * 298 for link in mode.links
            for half in ((0, 256) if link.kind == "jump" else (0,)))


class ImprovisedBlock(Block):
    def __init__(self, improviser: Improviser, size: int) -> None:
        super().__init__(improviser.model, improviser.output, size)
        self.improviser = improviser
        self.fields = improviser.stream.bits.fields
        self.head = self.target_symbol = 0

    def token(self) -> None:
        written, last_distance = len(self.fields), self.last_distance
        try:
            super().token()
            self.improviser.heads_used.add(self.head)
        except Corrupt:  # a copy did not fit, which shows before its first unit
            del self.fields[written:]
            self.last_distance = last_distance

    def retargeted(self, unit: int, link: Link, half_of_map: int) -> int:
        """Each link goes through all symbols, with the few that are no steps in between."""
        turn = self.improviser.targets_used[link, half_of_map]
        self.improviser.targets_used[link, half_of_map] += 1
        self.target_symbol = turn // 2 % (18 if turn % 2 else 298)
        return super().retargeted(unit, link, half_of_map)

    def symbol(self, family: str, table: int) -> int:
        chance, codes = self.improviser.chance, self.improviser.codes[family][table]
        if family == "target":
            symbol = self.target_symbol
        elif family == "head":
            unused = codes.keys() - self.improviser.heads_used if chance.random() < 0.5 else None
            symbol = self.head = chance.choice(sorted(unused or codes))
        else:
            symbol = chance.choice(list(codes))
        self.fields.append(chance.choice(codes[symbol]))
        return symbol


def improvise(mode: Mode, has_longest_codes: bool) -> Stream:
    chance = random.Random(f"{mode.name} {has_longest_codes}")
    output = bytearray().join(random_unit(chance, mode).to_bytes(mode.unit, "little")
                              for _ in range(128 // mode.unit))
    stream = Stream(mode).stored(bytes(output))
    improviser = Improviser(chance, stream, output,
                            random_description(chance, mode, has_longest_codes))
    while len(output) < 8192 or not improviser.has_used_everything():
        improviser.add_block(chance.choice((1, 2, 17, 64, 301, 512)))
    return stream
