"""Streams at each limit of docs/armz.md, and just past it.

Most have codes of no bits, so that a block needs no tokens, and a stream has one fault at most.
"""
import random
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from reference import (ARM, ARM64, BYTES, FIRST_ESCAPE, FIRST_KEY, PADDING, RECORDS, THUMB, Mode,
                       Table)
from writer import Description, Lengths, Stream

MODES = (BYTES, RECORDS, ARM, THUMB, ARM64)
NOISE = random.Random(1).randbytes(256)
LITERAL = FIRST_KEY + 5
NEW_COPY, LAST_COPY, ZEROS = 0, 64, 128


class Case(NamedTuple):
    name: str
    stream: bytes
    fault: str = ""  # as the reference decoder words it


def plain(mode: Mode, head: int = LITERAL, **tables: list[Lengths]) -> Description:
    """Every token has that head. But for `tables`, no symbol takes a bit."""
    return Description(
        mode, {family: [{int(family != "head"): 0}] for family in mode.most_tables} | tables,
        {head: [0, 0]}, [(0, 1 << mode.op.width)] if mode.op.width else [],
        [(0, 512)] if mode.links else [])


def after_noise(description: Description, units: int = 3) -> Stream:
    mode = description.mode
    return Stream(mode).stored(NOISE).coded(mode, units * mode.unit, description)


def model_case(name: str, description: Description, fault: str = "") -> Case:
    return Case(f"{description.mode.name}: {name}", after_noise(description).to_bytes(), fault)


def with_unused(mode: Mode, *heads: int) -> Description:
    """The head table has the literal alone."""
    description = plain(mode, head=LITERAL)
    description.heads |= {head: [0, 0] for head in heads}
    description.tables["head"] = [{sorted(description.heads).index(LITERAL): 0}]
    return description


def with_spare(mode: Mode, family: str, *spare: Lengths) -> Description:
    description = plain(mode)
    description.tables[family] += spare
    return description


def frames() -> Iterator[Case]:
    def patched(offset: int, value: int) -> bytes:
        stream = bytearray(Stream(BYTES).stored(NOISE[:40]).to_bytes())
        stream[offset] = value
        return bytes(stream)

    yield Case("no blocks", Stream(BYTES).to_bytes())
    yield Case("ones as filling", Stream(BYTES).zeros(32).raw(7, 3).to_bytes(b"\xff" * PADDING))
    for offset in 0, 3, 6, 7:
        yield Case(f"a 1 in byte {offset} of the header", patched(offset, 1), "a bad header")
    yield Case("no room for the padding", patched(8, 51), "the stream's size is wrong")
    yield Case("a byte too few", patched(8, 93), "the blocks run into the padding")
    yield Case("a byte too many", Stream(BYTES).zeros(1).to_bytes(bytes(PADDING + 1)),
               "the blocks end before the padding")
    yield Case("a block past the output", patched(12, 39), "a block is too long")
    yield Case("output past the blocks", patched(12, 41), "the blocks run into the padding")
    yield Case("the longest block", Stream(BYTES).block(3, 65536).to_bytes())
    yield Case("a longer block", Stream(BYTES).block(3, 65568).to_bytes(), "a block is too long")
    for kind in 5, 6, 7:
        yield Case(f"a block of kind {kind}", Stream(BYTES).block(kind, 1).raw(0, 8).to_bytes(),
                   "a number is out of its range")
    yield Case("code without a mode", Stream(BYTES).block(2, 4).raw(1, 1).to_bytes(),
               "a block of code has no mode")


def blocks(mode: Mode) -> Iterator[Case]:
    def case(name: str, stream: Stream, fault: str = "") -> Case:
        return Case(f"{mode.name}: {name}", stream.to_bytes(), fault)

    other = RECORDS if mode is BYTES else BYTES
    mixed = after_noise(plain(mode), 4).coded(other, 8, plain(other, LITERAL + 1)).zeros(4)
    yield case("a model outlasts other blocks", mixed.coded(mode, 8, None))
    yield case("a second model", after_noise(plain(mode)).coded(mode, 8, plain(mode, LITERAL + 1)))
    yield case("no model", Stream(mode).zeros(128).coded(other, 4, plain(other))
               .coded(mode, 4, None), "a block has no model")
    yield case("the longest block", after_noise(plain(mode), 65536 // mode.unit))
    for odd in range(1, mode.unit):
        for start, size in (128 + odd, 4), (128, 4 + odd), (128 + odd, 8 - odd):
            yield case(f"{size} bytes at {start}",
                       Stream(mode).zeros(start).coded(mode, size, plain(mode)),
                       "a block splits a unit")
    if mode is RECORDS:
        furthest_base = plain(mode, FIRST_KEY + 64 * 31)
        yield case("at 128", Stream(mode).stored(NOISE[:128]).coded(mode, 8, furthest_base))
        yield case("at 124", Stream(mode).stored(NOISE[:124]).coded(mode, 8, furthest_base),
                   "records start too early")


def list_codes() -> Iterator[Case]:
    def case(name: str, list_code: Lengths, fault: str = "") -> Case:
        return model_case(f"a list code {name}", replace(plain(BYTES), list_code=list_code), fault)

    needed = dict.fromkeys((0, 17, 12 * 17), 16)
    full = needed | {1: 15} | dict.fromkeys(range(18, 18 + 129), 13) | {2: 14}
    assert Table(full).entries == 2048
    yield case("with 2048 entries", full)
    yield case("with more", full | {3: 6}, "the list code has too many entries")
    yield case("with symbol 441", needed | {441: 16})
    yield case("with symbol 442", needed | {442: 16}, "a symbol is out of its range")
    yield case("with a length of 17", needed | {1: 17}, "a number is out of its range")


def tables(mode: Mode) -> Iterator[Case]:
    out_of_range = "a symbol is out of its range"
    limits = dict(low=1 << mode.low.width, middle=1 << mode.middle.width, distance=136, target=298,
                  callee=1 << 25, page=1 << 25, head=1)
    for family in mode.most_tables:
        for symbol, fault in (limits[family] - 1, ""), (limits[family], out_of_range):
            description = plain(mode)
            description.tables[family] = [{symbol: 0}]
            yield model_case(f"{family} symbol {symbol}", description, fault)
    yield model_case("distance symbol 0", plain(mode, distance=[{0: 0}]), out_of_range)

    for name, table in (("short", {1: 1, 2: 1}), ("long", dict.fromkeys(range(1, 129), 7))):
        yield model_case(f"64 slots of {name} codes", with_spare(mode, "distance", table))
        yield model_case(f"65 slots of {name} codes",
                         with_spare(mode, "distance", table | {130: 7}),
                         "a table takes over 64 slots")
    yield model_case("two codes of no bits", with_spare(mode, "distance", {1: 0, 2: 0}),
                     "a table takes over 64 slots")

    # A lone symbol of length n over 5 takes 2^(n - 6) entries.
    rest = mode.most_entries - len(mode.most_tables)
    spare = [{0: 16}] * (rest // 1024) + [{0: 6 + bit} for bit in range(10) if rest >> bit & 1]
    for extra, fault in (0, ""), (1, "a model has too many entries"):
        description = plain(mode)
        more = spare + [{0: 0}] * extra
        for family in "head", "middle":
            if more and family in mode.most_tables:
                room = mode.most_tables[family] - 1
                description.tables[family] += more[:room]
                more = more[room:]
        yield model_case(f"{mode.most_entries + extra} entries", description, fault)

    if mode.most_tables["head"] == 48:
        yield model_case("49 head tables", with_spare(mode, "head", *[{0: 0}] * 48),
                         "a number is out of its range")
        for count, fault in (4608, ""), (4609, "a list is too long"):
            yield model_case(f"{count} heads",
                             with_unused(mode, *range(FIRST_KEY, FIRST_KEY + count)), fault)
            if mode.links:
                yield model_case(f"{count} callees",
                                 plain(mode, callee=[dict.fromkeys(range(count), 13)]), fault)


def heads_and_maps(mode: Mode) -> Iterator[Case]:
    last_key = FIRST_KEY + (1 << mode.key_width) - 1
    yield model_case("the last key", with_unused(mode, last_key))
    yield model_case("a key past it", with_unused(mode, last_key + 1),
                     "a symbol is out of its range")
    if mode.copy_kinds == 2:
        yield model_case("a copy of zeros", with_unused(mode, ZEROS + 1),
                         "the mode lacks a kind of copy")
    escapes = 1 << mode.op.width if mode.middle.width else 0
    if escapes:
        yield model_case("the last escape", plain(mode, FIRST_ESCAPE + escapes - 1))
    if escapes < 4096:
        yield model_case("an escape too many", with_unused(mode, FIRST_ESCAPE + escapes),
                         "the mode lacks an escape")

    no_table = "a number is out of its range"
    three = with_spare(mode, "head", {0: 0}, {0: 0})
    names = [0, 3] if mode.low.width else [3]
    yield model_case("a head names no table", replace(three, heads={LITERAL: names}), no_table)
    if mode.op.width:
        ops = 1 << mode.op.width
        yield model_case("a run names no table", replace(three, context_runs=[(3, ops)]), no_table)
        yield model_case("a long run of contexts", replace(three, context_runs=[(0, 1), (1, ops)]),
                         "a run overfills its map")
    if mode.links:
        yield model_case("a long run of targets", replace(three, target_runs=[(0, 513)]),
                         "a run overfills its map")


def copies(mode: Mode) -> Iterator[Case]:
    def case(name: str, stream: Stream, fault: str = "") -> Case:
        return Case(f"{mode.name}: {name}", stream.to_bytes(), fault)

    def copy(head: int, distance: int = 7) -> Description:
        return plain(mode, head, distance=[{distance: 0}])

    too_long, too_far = "a copy leaves its block", "a source lies before the output"
    for kind in (NEW_COPY, LAST_COPY, ZEROS)[:mode.copy_kinds]:
        yield case(f"head {kind + 5} fills a block", after_noise(copy(kind + 5), 5))
        yield case(f"head {kind + 5} overfills it", after_noise(copy(kind + 5), 4).zeros(64),
                   too_long)
        yield case(f"head {kind} with the greatest length",
                   after_noise(copy(kind), 100).raw(15, 4).raw(0x7fff, 15), too_long)
    for width, rest in (0, 0), (5, 31), (13, 100), (15, 32705):
        length = 63 + (1 << width) + rest
        if length * mode.unit <= 65536:
            yield case(f"a copy of {length}",
                       after_noise(copy(NEW_COPY), length).raw(width, 4).raw(rest, width))

    for distance, fault in (32, ""), (33, too_far):
        start = Stream(mode).stored(NOISE[:32 * mode.unit])
        yield case(f"distance {distance} after 32 units",
                   start.coded(mode, mode.unit, copy(NEW_COPY + 1, distance)), fault)
    yield case("the greatest distance, too soon",
               after_noise(copy(NEW_COPY + 1, 135), 1).raw((1 << 21) - 1, 21), too_far)
    if mode is not RECORDS:
        yield case("the last distance at the start",
                   Stream(mode).coded(mode, mode.unit, copy(LAST_COPY + 1)), too_far)
    # The greatest there is for bytes, and 2 MiB for the others.
    symbol, width = (135, 21) if mode is BYTES else (115, 16)
    far = Stream(mode).stored(NOISE).zeros(((8 << width) - 1) * mode.unit - len(NOISE))
    far.coded(mode, 60 * mode.unit, copy(NEW_COPY + 60, symbol))
    yield case("a far copy", far.raw((1 << width) - 1, width))

    if mode.links:
        jump = (0xea000000 if mode is ARM else 0x14000000).to_bytes(4, "little")
        hungry = plain(mode, LAST_COPY + 63, target=[{297: 16}])
        yield case("a copy of jumps whose targets are missing",
                   Stream(mode).stored(jump).coded(mode, 4 * 63, hungry),
                   "the blocks run into the padding")


def limit_cases() -> Iterator[Case]:
    yield from frames()
    yield from list_codes()
    for mode in MODES:
        for cases in blocks, tables, heads_and_maps, copies:
            yield from cases(mode)
