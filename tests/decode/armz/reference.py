#!/usr/bin/env python3
"""Decode armz streams as docs/armz.md says, and by nothing else.

This was written from that page without a look at piggy's decoder or encoder, and follows its order
and its words. Keep it so: it is the proof that the page is enough.

Each STREAM is decoded into STREAM.out, and gets a line with its kinds of block, or with its fault.
"""
import argparse
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

HEADER = struct.Struct("<4sBBHIII")
PADDING = 32
KINDS = ("bytes", "records", "code", "zeros", "stored")
MOST_SYMBOLS = 4608
FIRST_ESCAPE = 192
FIRST_KEY = 4288


class Corrupt(Exception):
    pass


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise Corrupt(fault)


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.end = 8 * (len(data) - PADDING)
        self.position = 0  # in bits

    def peek(self, count: int) -> int:
        byte, bit = divmod(self.position, 8)
        return int.from_bytes(self.data[byte:byte + 8], "little") >> bit & (1 << count) - 1

    def bits(self, count: int) -> int:
        value = self.peek(count)
        self.position += count
        require(self.position <= self.end, "the blocks run into the padding")
        return value

    def below(self, limit: int) -> int:
        value = self.bits((limit - 1).bit_length())
        require(value < limit, "a number is out of its range")
        return value

    def gamma(self) -> int:
        width = 0
        while not self.bits(1):
            width += 1
        return (1 << width) - 1 + self.bits(width)

    def finish_byte(self) -> None:
        self.bits(-self.position % 8)


# Modes

class Field(NamedTuple):
    first: int = 0
    width: int = 0

    def of(self, unit: int) -> int:
        return unit >> self.first & (1 << self.width) - 1

    def replaced(self, unit: int, value: int) -> int:
        mask = (1 << self.width) - 1 << self.first
        return unit & ~mask | value << self.first & mask


class Link(NamedTuple):
    top_byte: str
    kind: str
    fields: tuple[Field, ...]  # of the displacement, the lowest first

    def origin(self, offset: int) -> int:
        return offset // (4096 if self.kind == "page" else 4)

    def displacement(self, unit: int) -> int:
        value = width = 0
        for field in self.fields:
            value |= field.of(unit) << width
            width += field.width
        return value - (value >> width - 1 << width)

    def displaced(self, unit: int, displacement: int) -> int:
        for field in self.fields:
            unit = field.replaced(unit, displacement)
            displacement >>= field.width
        return unit


@dataclass
class Mode:
    name: str
    unit: int
    key_width: int
    most_tables: dict[str, int]
    most_entries: int
    op: Field = Field()
    middle: Field = Field()
    low: Field = Field()
    copy_kinds: int = 2
    links: tuple[Link, ...] = ()

    def __post_init__(self) -> None:
        self.link_by_top_byte = {
            byte: link for byte in range(256) for link in self.links
            if all(wanted in ("x", bit) for wanted, bit in zip(link.top_byte, f"{byte:08b}"))}

    def link(self, unit: int) -> Link | None:
        return self.link_by_top_byte.get(unit >> 24)

    def bare(self, unit: int) -> int:
        link = self.link(unit)
        return link.displaced(unit, 0) if link else unit

    def unit_of_key(self, key: int) -> int:
        return self.middle.replaced(key >> self.middle.width << self.op.first, key)


BYTES = Mode("bytes", 1, 8, dict(distance=8, head=32), 6144, op=Field(0, 8))
RECORDS = Mode("records", 4, 11, dict(low=16, distance=8, head=32), 6144,
               low=Field(0, 8), copy_kinds=3)
ARM = Mode("ARM", 4, 20, dict(low=32, middle=16, distance=8, target=8, callee=1, head=48), 49152,
           op=Field(20, 12), middle=Field(12, 8), low=Field(0, 12),
           links=(Link("11101011", "call", (Field(0, 24),)),
                  Link("xxxx1010", "jump", (Field(0, 24),))))
THUMB = Mode("Thumb", 2, 16, dict(middle=16, distance=8, head=48), 49152,
             op=Field(8, 8), middle=Field(0, 8))
ARM64 = Mode("arm64", 4, 20,
             dict(low=32, middle=16, distance=8, target=8, callee=1, page=1, head=48), 49152,
             op=Field(22, 10), middle=Field(0, 10), low=Field(10, 12),
             links=(Link("100101xx", "call", (Field(0, 26),)),
                    Link("000101xx", "jump", (Field(0, 26),)),
                    Link("01010100", "jump", (Field(5, 19),)),
                    Link("x011010x", "jump", (Field(5, 19),)),
                    Link("x011011x", "jump", (Field(5, 14),)),
                    Link("1xx10000", "page", (Field(29, 2), Field(5, 19)))))
CODE_MODES = {0: None, 2: ARM, 3: THUMB, 4: ARM64}


# Prefix codes

FIRST_BIT_HIGHEST = [int(f"{bits:06b}"[::-1], 2) for bits in range(64)]


class Table:
    def __init__(self, lengths: dict[int, int]) -> None:
        self.slots: list[tuple[int, list[int]]] = []  # a length, and a group of symbols
        self.entries = 0
        for length in range(17):
            symbols = sorted(symbol for symbol in lengths if lengths[symbol] == length)
            size = 1 << max(length - 6, 0)
            for start in range(0, len(symbols), size):
                group = symbols[start:start + size]
                group += group[-1:] * (size - len(group))
                self.slots += [(length, group)] * (1 << max(6 - length, 0))
                self.entries += size
        require(len(self.slots) <= 64, "a table takes over 64 slots")
        self.slots += self.slots[:1] * (64 - len(self.slots))

    def read(self, reader: Reader) -> int:
        length, group = self.slots[FIRST_BIT_HIGHEST[reader.peek(6)]]
        reader.bits(min(length, 6))
        return group[reader.bits(max(length - 6, 0))]


# Models

@dataclass
class Head:
    """One of `kind`, `op` and `key` is set. The rest are the numbers of the tables it names."""
    kind: int | None = None
    op: int | None = None
    key: int | None = None
    length: int = 0
    distance: int = 0
    middle: int = 0
    low: int | None = None
    next: int | None = None


class Model:
    def __init__(self, reader: Reader, mode: Mode) -> None:
        self.reader = reader
        self.mode = mode
        self.list_code = self.read_list_code()
        self.counts = {family: reader.below(most) + 1 for family, most in mode.most_tables.items()}
        ranges = dict(low=range(1 << mode.low.width), middle=range(1 << mode.middle.width),
                      distance=range(1, 136), target=range(298), callee=range(1 << 25),
                      page=range(1 << 25))
        self.tables = {family: self.read_tables(family, ranges[family])
                       for family in self.counts if family != "head"}
        self.heads = [self.read_head(symbol) for symbol, _
                      in self.read_list(range(FIRST_KEY + (1 << mode.key_width)))]
        self.tables["head"] = self.read_tables("head", range(len(self.heads)))
        entries = sum(table.entries for family in self.tables.values() for table in family)
        require(entries <= mode.most_entries, "a model has too many entries")
        self.context_map = self.read_map("head", 1 << mode.op.width) if mode.op.width else []
        self.target_map = self.read_map("target", 512) if mode.links else []

    def read_list_code(self) -> Table:
        lengths = {}
        symbol = -1
        for _ in range(self.reader.gamma() + 1):
            symbol += 1 + self.reader.gamma()
            require(symbol < 442, "a symbol is out of its range")
            lengths[symbol] = self.reader.below(17)
        table = Table(lengths)
        require(table.entries <= 2048, "the list code has too many entries")
        return table

    def read_list(self, allowed: range) -> Iterator[tuple[int, int]]:
        count = self.reader.gamma() + 1
        require(count <= MOST_SYMBOLS, "a list is too long")
        symbol = -1
        for _ in range(count):
            width, length = divmod(self.list_code.read(self.reader), 17)
            symbol += (1 << width) + self.reader.bits(width)
            require(symbol in allowed, "a symbol is out of its range")
            yield symbol, length

    def read_tables(self, family: str, allowed: range) -> list[Table]:
        return [Table(dict(self.read_list(allowed))) for _ in range(self.counts[family])]

    def table(self, family: str) -> int:
        return self.reader.below(self.counts[family])

    def read_head(self, symbol: int) -> Head:
        mode = self.mode
        if symbol < FIRST_ESCAPE:
            kind, length = divmod(symbol, 64)
            require(kind < mode.copy_kinds, "the mode lacks a kind of copy")
            return Head(kind=kind, length=length,
                        distance=self.table("distance") if kind == 0 else 0,
                        next=self.table("head") if mode is RECORDS else None)
        if symbol < FIRST_KEY:
            op = symbol - FIRST_ESCAPE
            require(mode.middle.width > 0 and op < 1 << mode.op.width, "the mode lacks an escape")
            return Head(op=op, middle=self.table("middle"),
                        low=self.table("low") if mode.low.width else None)
        key = symbol - FIRST_KEY
        if mode.link(mode.unit_of_key(key)):
            return Head(key=key)
        return Head(key=key, low=self.table("low") if mode.low.width else None,
                    next=self.table("head"))

    def read_map(self, family: str, size: int) -> list[int]:
        tables: list[int] = []
        while len(tables) < size:
            table = self.table(family)
            length = self.reader.gamma() + 1
            require(len(tables) + length <= size, "a run overfills its map")
            tables += [table] * length
        return tables


# Tokens

class Block:
    def __init__(self, model: Model, output: bytearray, size: int) -> None:
        self.model = model
        self.mode = model.mode
        self.reader = model.reader
        self.output = output
        self.end = len(output) + size
        self.head_table = 0
        self.last_distance = 1
        self.recent_targets = [0] * 16

    def decode(self) -> None:
        while len(self.output) < self.end:
            self.token()

    def token(self) -> None:
        head = self.model.heads[self.symbol("head", self.head_table)]
        if head.kind is not None:
            self.copy(head)
        elif head.key is not None and self.mode is RECORDS:
            self.put(self.record(head.key, self.low(head)))
        else:
            self.put(self.literal(head))
        if head.next is not None:
            self.head_table = head.next
        else:
            op = self.mode.op.of(self.mode.bare(self.unit_back(1)))
            self.head_table = self.model.context_map[op]

    def symbol(self, family: str, table: int) -> int:
        return self.model.tables[family][table].read(self.reader)

    def low(self, head: Head) -> int:
        return 0 if head.low is None else self.symbol("low", head.low)

    def put(self, unit: int) -> None:
        self.output += unit.to_bytes(self.mode.unit, "little")

    def unit_back(self, distance: int) -> int:
        offset = len(self.output) - distance * self.mode.unit
        require(offset >= 0, "a source lies before the output")
        return int.from_bytes(self.output[offset:offset + self.mode.unit], "little")

    def literal(self, head: Head) -> int:
        mode = self.mode
        if head.key is not None:
            unit = mode.unit_of_key(head.key)
        else:
            assert head.op is not None
            middle = self.symbol("middle", head.middle)
            unit = mode.middle.replaced(head.op << mode.op.first, middle)
        unit = mode.low.replaced(unit, self.low(head))
        link = mode.link(unit)
        return self.retargeted(unit, link, 0) if link else unit

    def record(self, key: int, low: int) -> int:
        base, klass = divmod(key, 64)
        mantissa = min(klass // 2, 1)
        width = max(klass // 2 - 1, 0)
        if klass % 2:
            mantissa = -1 - mantissa
        start = 0 if base == 0 else self.unit_back(self.last_distance if base == 1 else base - 1)
        high = self.reader.bits(max(width - 8, 0))
        return (start + (mantissa << width) + low + 256 * high) % 2**32

    def copy(self, head: Head) -> None:
        length = head.length
        if length == 0:
            width = self.reader.bits(4)
            length = 63 + (1 << width) + self.reader.bits(width)
        require(len(self.output) + length * self.mode.unit <= self.end, "a copy leaves its block")
        if head.kind == 0:
            self.last_distance = self.number(self.symbol("distance", head.distance))
        for _ in range(length):
            self.put(0 if head.kind == 2 else self.copied_unit())

    def copied_unit(self) -> int:
        unit = self.unit_back(self.last_distance)
        link = self.mode.link(unit)
        if not link:
            return unit
        if link.kind == "jump":
            return self.retargeted(unit, link, 256)
        offset = len(self.output)
        growth = link.origin(offset) - link.origin(offset - 4 * self.last_distance)
        return link.displaced(unit, link.displacement(unit) - growth)

    def number(self, symbol: int, negative: bool = False) -> int:
        mantissa, width = symbol, 0
        if symbol >= 64:
            mantissa, width = 4 + (symbol - 64) % 4, 4 + (symbol - 64) // 4
        if negative:
            mantissa = -1 - mantissa
        return (mantissa << width) + self.reader.bits(width)

    def retargeted(self, unit: int, link: Link, half_of_map: int) -> int:
        origin = link.origin(len(self.output))
        place = half_of_map + (self.mode.bare(unit) >> 24)
        symbol = self.symbol("target", self.model.target_map[place])
        if symbol == 0:
            target = origin + link.displacement(unit)
        elif symbol == 1:
            target = self.symbol("page" if link.kind == "page" else "callee", 0)
        elif symbol < 18:
            target = self.recent_targets[symbol - 2]
        else:
            target = origin + self.number((symbol - 18) // 2, negative=symbol % 2 == 1)
        if link.kind == "jump":
            self.recent_targets = [target % 2**32] + self.recent_targets[:-1]
        return link.displaced(unit, target - origin)


# Blocks, and the stream

def read_blocks(reader: Reader, code: Mode | None, out_size: int) -> tuple[bytearray, set[str]]:
    output = bytearray()
    models: dict[str, Model] = {}
    seen = set()
    while len(output) < out_size:
        kind = KINDS[reader.below(5)]
        size = reader.bits(16) + 1 if reader.bits(1) else 32 * (reader.gamma() + 1)
        require(size <= min(65536, out_size - len(output)), "a block is too long")
        if kind == "zeros":
            output += bytes(size)
        elif kind == "stored":
            reader.finish_byte()
            output += bytes(reader.bits(8) for _ in range(size))
        else:
            mode = {"bytes": BYTES, "records": RECORDS, "code": code}[kind]
            if mode is None:
                raise Corrupt("a block of code has no mode")
            require(size % mode.unit == len(output) % mode.unit == 0, "a block splits a unit")
            require(mode is not RECORDS or len(output) >= 128, "records start too early")
            if reader.bits(1):
                models[kind] = Model(reader, mode)
            require(kind in models, "a block has no model")
            Block(models[kind], output, size).decode()
            kind = mode.name
        seen.add(kind)
    return output, seen


def undo_thumb_filter(output: bytearray) -> None:
    for offset in range(0, len(output) - 3, 2):
        first, second = struct.unpack_from("<HH", output, offset)
        if first & 0xf800 == 0xf000 and second & 0xf800 == 0xf800:
            number = ((first & 0x7ff) << 11 | second & 0x7ff) - (offset + 4) // 2
            struct.pack_into("<HH", output, offset,
                             0xf000 | number >> 11 & 0x7ff, 0xf800 | number & 0x7ff)


def unpack(stream: bytes) -> tuple[bytes, set[str]]:
    """Returns the output, and the kinds of its blocks, with code under the name of its mode."""
    require(len(stream) >= HEADER.size, "the header is cut")
    magic, version, mode, zero, size, out_size, _ = HEADER.unpack_from(stream)
    require((magic, version, zero) == (b"armz", 1, 0) and mode in CODE_MODES, "a bad header")
    require(HEADER.size + PADDING <= size <= len(stream), "the stream's size is wrong")
    reader = Reader(stream[HEADER.size:size])
    output, seen = read_blocks(reader, CODE_MODES[mode], out_size)
    reader.finish_byte()
    require(reader.position == reader.end, "the blocks end before the padding")
    if CODE_MODES[mode] is THUMB:
        undo_thumb_filter(output)
    return bytes(output), seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", nargs="+", type=Path, metavar="STREAM")
    for path in parser.parse_args().streams:
        try:
            stream = path.read_bytes()
            output, seen = unpack(stream)
            require(zlib.crc32(output) == HEADER.unpack_from(stream)[-1], "the CRC is wrong")
            Path(f"{path}.out").write_bytes(output)
            print(*sorted(seen))
        except Corrupt as fault:
            print("corrupt:", fault)


if __name__ == "__main__":
    main()
