"""Writes armz streams field by field, whether they are sound or not."""
from dataclasses import dataclass, field

from reference import (CODE_MODES, FIRST_ESCAPE, FIRST_KEY, HEADER, KINDS, PADDING, RECORDS, Mode,
                       Table)

Lengths = dict[int, int]  # a table: the length of each symbol's code


class Bits:
    def __init__(self) -> None:
        self.fields: list[str] = []  # of binary digits, in the order in which they are read

    def put(self, value: int, count: int) -> None:
        assert 0 <= value < 1 << count
        self.fields.append(f"{value:0{count}b}"[::-1] if count else "")

    def below(self, value: int, limit: int) -> None:
        self.put(value, (limit - 1).bit_length())

    def gamma(self, value: int) -> None:
        width = (value + 1).bit_length() - 1
        self.put(1 << width, width + 1)
        self.put(value + 1 - (1 << width), width)

    def finish_byte(self) -> None:
        self.put(0, -sum(map(len, self.fields)) % 8)

    def to_bytes(self) -> bytes:
        digits = "".join(self.fields)
        return int("0" + digits[::-1], 2).to_bytes((len(digits) + 7) // 8, "little")


def codes_of(table: Table) -> dict[int, list[str]]:
    """Every code of each symbol, with those of left-over slots and of a short group's filling."""
    codes: dict[int, list[str]] = {}
    for slot, (length, group) in enumerate(table.slots):
        width = 1 << max(6 - length, 0)
        if slot % width == 0 and table.slots[slot:slot + width] == [(length, group)] * width:
            for place, symbol in enumerate(group):
                code = f"{slot:06b}" + f"{place:010b}"[::-1]
                codes.setdefault(symbol, []).append(code[:length])
    return codes


def families_named(mode: Mode, head: int) -> list[str]:
    low = ["low"] if mode.low.width else []
    if head < FIRST_ESCAPE:
        return ["distance"] * (head < 64) + ["head"] * (mode is RECORDS)
    if head < FIRST_KEY:
        return ["middle"] * (mode.middle.width > 0) + low
    return [] if mode.link(mode.unit_of_key(head - FIRST_KEY)) else low + ["head"]


@dataclass
class Description:
    mode: Mode
    tables: dict[str, list[Lengths]]
    heads: dict[int, list[int]]  # each with the tables that it names
    context_runs: list[tuple[int, int]]  # a table, and a length
    target_runs: list[tuple[int, int]]
    list_code: Lengths = field(default_factory=lambda: dict.fromkeys(range(442), 9))

    def write(self, bits: Bits) -> None:
        bits.gamma(len(self.list_code) - 1)
        last = -1
        for symbol, length in sorted(self.list_code.items()):
            bits.gamma(symbol - last - 1)
            bits.below(length, 17)
            last = symbol
        for family, most in self.mode.most_tables.items():
            bits.below(len(self.tables[family]) - 1, most)
        # Symbols whose lengths no table can have are there only to spoil the list code.
        codes = codes_of(Table({symbol: length for symbol, length in self.list_code.items()
                                if length <= 16}))
        for family in self.mode.most_tables:
            if family == "head":
                self.write_list(bits, codes, dict.fromkeys(self.heads, 0), are_heads=True)
            for table in self.tables[family]:
                self.write_list(bits, codes, table)
        for family, runs in ("head", self.context_runs), ("target", self.target_runs):
            for number, length in runs:
                bits.below(number, len(self.tables[family]))
                bits.gamma(length - 1)

    def write_list(self, bits: Bits, codes: dict[int, list[str]], lengths: Lengths,
                   are_heads: bool = False) -> None:
        bits.gamma(len(lengths) - 1)
        last = -1
        for symbol, length in sorted(lengths.items()):
            width = (symbol - last).bit_length() - 1
            bits.fields.append(codes[17 * width + length][0])
            bits.put(symbol - last - (1 << width), width)
            last = symbol
            if are_heads:
                for family, table in zip(families_named(self.mode, symbol), self.heads[symbol]):
                    bits.below(table, len(self.tables[family]))


class Stream:
    def __init__(self, mode: Mode) -> None:
        self.code = mode if mode in CODE_MODES.values() else None
        self.bits = Bits()
        self.size = 0

    def block(self, kind: int, size: int) -> "Stream":
        self.bits.below(kind, len(KINDS))
        self.bits.put(size % 32 != 0, 1)
        if size % 32:
            self.bits.put(size - 1, 16)
        else:
            self.bits.gamma(size // 32 - 1)
        self.size += size
        return self

    def zeros(self, size: int) -> "Stream":
        for start in range(0, size, 65536):
            self.block(KINDS.index("zeros"), min(65536, size - start))
        return self

    def stored(self, data: bytes) -> "Stream":
        self.block(KINDS.index("stored"), len(data)).bits.finish_byte()
        return self.raw(int.from_bytes(data, "little"), 8 * len(data))

    def coded(self, mode: Mode, size: int, description: Description | None) -> "Stream":
        """Starts a block. Its tokens follow."""
        self.block(KINDS.index(mode.name if mode.name in KINDS else "code"), size)
        self.bits.put(description is not None, 1)
        if description:
            description.write(self.bits)
        return self

    def raw(self, value: int, count: int) -> "Stream":
        self.bits.put(value, count)
        return self

    def to_bytes(self, padding: bytes = bytes(PADDING)) -> bytes:
        """Without its CRC."""
        body = self.bits.to_bytes() + padding
        mode = next(number for number, mode in CODE_MODES.items() if mode is self.code)
        return HEADER.pack(b"armz", 1, mode, 0, HEADER.size + len(body), self.size, 0) + body
