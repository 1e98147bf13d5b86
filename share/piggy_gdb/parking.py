"""Copies of the program in which the overlays that are not loaded are parked at unused addresses.

src/link/overlay/debugging.h describes .debug_overlays, which says what must move with each.
"""
import os
import struct

import gdb  # type: ignore

from .program import ALLOCATED, VERSION, Overlay, Program

PAGE = 0x1000


class Parking:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.shifts = self.choose_shifts()
        self.pointers = self.find_pointers()

    def parked(self, overlay: Overlay, address: int) -> int:
        return (address + self.shifts[overlay]) % 2**32

    def is_parked_at(self, overlay: Overlay, address: int) -> bool:
        return overlay.section.holds((address - self.shifts[overlay]) % 2**32)

    def with_only(self, loaded: set[Overlay]) -> bytearray:
        copy = bytearray(self.program.bytes)
        for overlay in set(self.program.overlays) - loaded:
            for at in self.pointers[overlay]:
                struct.pack_into("<I", copy, at, self.parked(overlay, self.program.word(at)))
        return copy

    def free_place(self, size: int) -> int:
        for start in range(0xf0000000, 0, -0x10000000):
            if not any(each.address < start + size and start < each.address + each.size
                       for each in self.program.sections if each.flags & ALLOCATED):
                return start
        raise gdb.GdbError("the address space has no room to park the overlays in")

    def choose_shifts(self) -> dict[Overlay, int]:
        rooms = {each: (each.section.size // PAGE + 2) * PAGE for each in self.program.overlays}
        place = self.free_place(sum(rooms.values()))
        shifts = {}
        for overlay, room in rooms.items():
            shifts[overlay] = (place - overlay.section.address // PAGE * PAGE) % 2**32
            place += room
        return shifts

    def find_pointers(self) -> dict[Overlay, list[int]]:
        """The file offsets of the words that hold an address in each overlay."""
        program = self.program
        index = program.named[".debug_overlays"]
        if program.word(index.offset) != VERSION:
            raise gdb.GdbError("use the script of the piggy that linked this program")
        by_row = {each.row: [each.section.header_offset + 12] for each in program.overlays}

        at = index.offset + 8
        for _ in range(program.word(index.offset + 4)):
            at += len(program.text(at)) + 1
        while at < index.offset + index.size:
            debug = program.named.get(os.fsdecode(program.text(at)))
            at += len(program.text(at)) + 1
            end = at + 4 + 8 * program.word(at)
            for offset, number in struct.iter_unpack("<II", program.bytes[at + 4:end]):
                if debug and number + 1 in by_row:
                    by_row[number + 1].append(debug.offset + offset)
            at = end

        by_section = {each.section.index: by_row[each.row] for each in program.overlays}
        for symbol in program.symbols:
            if symbol.section in by_section:
                by_section[symbol.section].append(symbol.value_offset)
        return {each: by_row[each.row] for each in program.overlays}
