"""The ELF file, and the overlay table in it."""
import os
import re
import struct
from dataclasses import dataclass

import gdb  # type: ignore

from . import device

VERSION = 1
# The layouts of target/abi/overlay.h, and of ELF.
TABLE = struct.Struct("<HHHHIII")
ROW = struct.Struct("<IIIIIHBB")
SECTION = struct.Struct("<10I")
SYMBOL = struct.Struct("<IIIBBH")
ALLOCATED = 2
NO_BITS = 8


@dataclass
class Section:
    name: str
    index: int
    header_offset: int
    has_content: bool
    flags: int
    address: int
    offset: int
    size: int

    def holds(self, address: int) -> bool:
        return bool(self.flags & ALLOCATED) and 0 <= address - self.address < self.size


@dataclass
class Symbol:
    name: str
    value: int
    size: int
    info: int
    section: int
    value_offset: int  # in the file


@dataclass(eq=False)
class Overlay:
    section: Section
    row: int
    id: int


class Program:
    def __init__(self, path: str) -> None:
        self.time = os.stat(path).st_mtime_ns
        with open(path, "rb") as file:
            self.bytes = file.read()
        if not self.bytes.startswith(b"\x7fELF\x01\x01"):
            raise gdb.GdbError(f"{path} is no 32-bit little-endian ELF file")
        self.sections = self.read_sections()
        self.named = {section.name: section for section in self.sections}
        if ".symtab" not in self.named:
            raise gdb.GdbError(f"{path} has been stripped of its symbols")
        self.symbols = self.read_symbols()
        self.values = {symbol.name: symbol.value for symbol in self.symbols}
        self.table = self.values.get("__piggy_overlay_table")
        self.overlays = self.read_overlays(self.table) if self.table is not None else []

    def word(self, offset: int) -> int:
        return int.from_bytes(self.bytes[offset:offset + 4], "little")

    def text(self, offset: int) -> bytes:
        return self.bytes[offset:self.bytes.index(0, offset)]

    def constant(self, layout: struct.Struct, address: int) -> tuple[int, ...]:
        section = next(each for each in self.sections if each.holds(address))
        return layout.unpack_from(self.bytes, section.offset + address - section.address)

    def manager_label(self, name: str) -> int:
        """0 if the program has none of that name."""
        return self.values.get(f"__piggy_overlay_{name}", 0) & ~1

    def loaded(self) -> set[Overlay]:
        """By the manager's state on the device."""
        if not self.overlays or not device.is_running():
            return set()
        statuses = device.read(self.values["__piggy_overlay_state"], self.overlays[-1].id + 1)
        return {overlay for overlay in self.overlays if statuses[overlay.id] == 1}

    def load_count(self, overlay: Overlay) -> int | None:
        counters = self.constant(TABLE, self.table)[6] if self.table is not None else 0
        if not counters or not device.is_running():
            return None
        return device.read_word(counters + 4 * overlay.row)

    def read_sections(self) -> list[Section]:
        table = self.word(32)
        count, names_index = struct.unpack_from("<HH", self.bytes, 48)
        names = SECTION.unpack_from(self.bytes, table + names_index * SECTION.size)[4]
        sections = []
        for index in range(count):
            at = table + index * SECTION.size
            name, kind, flags, address, offset, size = SECTION.unpack_from(self.bytes, at)[:6]
            sections.append(Section(os.fsdecode(self.text(names + name)), index, at,
                                    kind != NO_BITS, flags, address, offset, size))
        return sections

    def read_symbols(self) -> list[Symbol]:
        table, names = self.named[".symtab"], self.named[".strtab"]
        symbols = []
        for at in range(table.offset, table.offset + table.size, SYMBOL.size):
            name, value, size, info, _, section = SYMBOL.unpack_from(self.bytes, at)
            symbols.append(Symbol(os.fsdecode(self.text(names.offset + name)), value, size, info,
                                  section, at + 4))
        return symbols

    def read_overlays(self, table: int) -> list[Overlay]:
        """A row has no name. Of the sections with its address and size, it is that after which its
        symbol is named, or else the first that is left."""
        version, count = self.constant(TABLE, table)[:2]
        if version != VERSION:
            raise gdb.GdbError("use the script of the piggy that linked this program")
        places: dict[tuple[int, int], list[Section]] = {}
        for section in self.sections:
            if section.flags & ALLOCATED:
                places.setdefault((section.address, section.size), []).append(section)
        overlays = []
        for row in range(1, count):
            at = table + TABLE.size + row * ROW.size
            address, size, _, _, _, its_id = self.constant(ROW, at)[:6]
            if left := places.get((address, size)):
                section = next((each for each in left if self.row_named(each) == at), left[0])
                left.remove(section)
                overlays.append(Overlay(section, row, its_id))
        return overlays

    def row_named(self, section: Section) -> int:
        return self.manager_label("row_" + re.sub(r"\W", "", section.name, flags=re.ASCII))
