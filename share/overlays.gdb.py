"""Makes GDB follow piggy's overlay manager:

    gdb-multiarch firmware.elf -x overlays.gdb.py

GDB finds functions, lines and unwind rules by address, so it mixes up the overlays of a window.
This script gives it a copy of the symbols in which only the loaded overlays are at their addresses.
The others are parked at unused ones, where their breakpoints are off. The copy is made anew when
the program stops with other overlays loaded, or loads one that has a breakpoint.

`info overlays` lists the overlays.

SPDX-License-Identifier: 0BSD
"""
import os
import re
import struct
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import gdb  # type: ignore
import gdb.unwinder  # type: ignore

VERSION = 1
# The layouts of target/abi/overlay.h, and of ELF.
TABLE = struct.Struct("<HHHHIII")
ROW = struct.Struct("<IIIIIHBB")
STATE = struct.Struct("<IIII")
CONTEXT_FRAMES = 12
SECTION = struct.Struct("<10I")
SYMBOL = struct.Struct("<IIIBBH")
ALLOCATED = 2


@dataclass
class Section:
    index: int
    header_offset: int
    flags: int
    address: int
    offset: int
    size: int


@dataclass(eq=False)
class Overlay:
    name: str
    section: Section
    row: int
    id: int
    shift: int  # from its address to where it is parked
    pointers: list[int]  # the file offsets of the words that hold an address in it

    def runs_at(self, address: int) -> bool:
        return 0 <= address - self.section.address < self.section.size

    def is_parked_at(self, address: int) -> bool:
        return self.runs_at((address - self.shift) % 2**32)


class Program:
    """The ELF file, and its overlays."""

    def __init__(self, path: str) -> None:
        self.time = os.stat(path).st_mtime_ns
        with open(path, "rb") as file:
            self.bytes = file.read()
        self.sections = self.read_sections()
        if ".debug_overlays" not in self.sections or ".symtab" not in self.sections:
            raise gdb.GdbError(f"{path} has no managed overlays, or was built without -g")
        self.symbols = {name: value for name, value, _, _ in self.read_symbols()}
        self.table = self.symbols["__piggy_overlay_table"]
        self.overlays = self.read_overlays()

    def word(self, offset: int) -> int:
        return int.from_bytes(self.bytes[offset:offset + 4], "little")

    def text(self, offset: int) -> bytes:
        return self.bytes[offset:self.bytes.index(0, offset)]

    def constant(self, layout: struct.Struct, address: int) -> tuple[int, ...]:
        section = next(each for each in self.sections.values()
                       if each.flags & ALLOCATED and 0 <= address - each.address < each.size)
        return layout.unpack_from(self.bytes, section.offset + address - section.address)

    def read_sections(self) -> dict[str, Section]:
        table, = struct.unpack_from("<I", self.bytes, 32)
        count, names_index = struct.unpack_from("<HH", self.bytes, 48)
        names = SECTION.unpack_from(self.bytes, table + names_index * SECTION.size)[4]
        sections = {}
        for index in range(count):
            at = table + index * SECTION.size
            name, _, flags, address, offset, size = SECTION.unpack_from(self.bytes, at)[:6]
            sections[os.fsdecode(self.text(names + name))] = Section(
                index, at, flags, address, offset, size)
        return sections

    def read_symbols(self) -> Iterator[tuple[str, int, int, int]]:
        """Each name, value, section index, and the file offset of the value."""
        table, names = self.sections[".symtab"], self.sections[".strtab"]
        for at in range(table.offset, table.offset + table.size, SYMBOL.size):
            name, value, _, _, _, section = SYMBOL.unpack_from(self.bytes, at)
            yield os.fsdecode(self.text(names.offset + name)), value, section, at + 4

    def parking_place(self, size: int) -> int:
        for start in range(0xf0000000, 0, -0x10000000):
            if not any(each.address < start + size and start < each.address + each.size
                       for each in self.sections.values() if each.flags & ALLOCATED):
                return start
        raise gdb.GdbError("the address space has no room to park the overlays in")

    def read_overlays(self) -> list[Overlay]:
        index = self.sections[".debug_overlays"]
        if self.word(index.offset) != VERSION or self.constant(TABLE, self.table)[0] != VERSION:
            raise gdb.GdbError("use the script of the piggy that linked this program")
        at = index.offset + 8
        names = []
        for _ in range(self.word(index.offset + 4)):
            names.append(os.fsdecode(self.text(at)))
            at += len(self.text(at)) + 1

        rooms = [(self.sections[name].size + 0x1000) & ~0xfff for name in names]
        parking = self.parking_place(sum(rooms) + 0x1000 * len(names))
        overlays = []
        for row, (name, room) in enumerate(zip(names, rooms), start=1):
            section = self.sections[name]
            its_id = self.constant(ROW, self.table + TABLE.size + row * ROW.size)[5]
            shift = (parking - (section.address & ~0xfff)) % 2**32
            address_field = section.header_offset + 12
            overlays.append(Overlay(name, section, row, its_id, shift, [address_field]))
            parking += room + 0x1000

        while at < index.offset + index.size:
            debug = self.sections.get(os.fsdecode(self.text(at)))
            at += len(self.text(at)) + 1
            end = at + 4 + 8 * self.word(at)
            for offset, number in struct.iter_unpack("<II", self.bytes[at + 4:end]):
                if debug:
                    overlays[number].pointers.append(debug.offset + offset)
            at = end
        by_index = {overlay.section.index: overlay for overlay in overlays}
        for _, _, section_index, value_offset in self.read_symbols():
            if section_index in by_index:
                by_index[section_index].pointers.append(value_offset)
        return overlays

    def with_only(self, loaded: set[Overlay]) -> bytearray:
        copy = bytearray(self.bytes)
        for overlay in set(self.overlays) - loaded:
            for at in overlay.pointers:
                struct.pack_into("<I", copy, at, (self.word(at) + overlay.shift) % 2**32)
        return copy


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def is_running() -> bool:
    return bool(gdb.selected_inferior().pid)


def stack_pointer() -> int:
    return int(gdb.newest_frame().read_register("sp"))


class Arrival(gdb.Breakpoint):  # type: ignore
    def __init__(self, address: int, sp: int) -> None:
        super().__init__(f"*{address:#x}", internal=True)
        self.silent = True
        self.sp = sp

    def stop(self) -> bool:
        return stack_pointer() == self.sp


class Follower:
    """Keeps GDB's symbols in step with the device."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.folder = tempfile.TemporaryDirectory(prefix="piggy-overlays-")
        self.copies = 0
        self.busy = False
        self.in_finish = False
        self.shown: set[Overlay] = set()  # at their own addresses in GDB's symbols
        self.armed: set[Overlay] = set()  # of those, the ones that are still loaded
        self.event: Any = None
        self.open()

    def open(self) -> None:
        self.program = Program(self.path)
        self.state = self.program.symbols["__piggy_overlay_state"]
        self.thunk, self.after_load, self.end = (
            self.program.symbols.get(f"__piggy_overlay_{name}", 0) & ~1
            for name in ("return", "after_load", "end_of_calls"))
        # GDB reads a function's code when it sets a breakpoint. Parked code is only in the file.
        gdb.execute("set trust-readonly-sections on")
        for overlay in self.program.overlays:
            if not re.fullmatch(r"[!-~]+", overlay.name):
                raise gdb.GdbError(f"GDB cannot name the section {overlay.name!r}")
            parked = (overlay.section.address + overlay.shift) % 2**32
            gdb.execute(f"section {overlay.name} {parked:#x}", to_string=True)
        self.busy = True
        if self.event:
            self.event.delete()
        self.event = LoadEvent(self)
        self.show(self.loaded())

    def loaded(self) -> set[Overlay]:
        if not is_running():
            return set()
        statuses = read(self.state, self.program.overlays[-1].id + 1)
        return {overlay for overlay in self.program.overlays if statuses[overlay.id] == 1}

    def show(self, loaded: set[Overlay]) -> None:
        # GDB remembers files by name and time, so each copy has a name of its own.
        self.copies += 1
        path = os.path.join(self.folder.name, f"{self.copies}-{os.path.basename(self.path)}")
        with open(path, "wb") as file:
            file.write(self.program.with_only(loaded))
        self.shown = self.armed = loaded
        self.busy = True
        try:
            quoted = path.replace("\\", "\\\\").replace('"', '\\"')
            gdb.execute(f'with confirm off -- symbol-file "{quoted}"', to_string=True)
        finally:
            self.busy = False
        for name in os.listdir(self.folder.name):
            if name != os.path.basename(path):
                os.remove(os.path.join(self.folder.name, name))
        self.switch_breakpoints()

    def overlay_at(self, address: int) -> Overlay | None:
        return next((each for each in self.program.overlays
                     if (each.runs_at if each in self.shown else each.is_parked_at)(address)), None)

    def locations(self) -> Iterator[tuple[Any, Overlay]]:
        for point in gdb.breakpoints():
            if point.type in (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT) and point.visible:
                for location in point.locations:
                    overlay = self.overlay_at(location.address)
                    if overlay:
                        yield location, overlay

    def switch_breakpoints(self, _: object = None) -> None:
        if self.busy:
            return
        self.busy = True
        try:
            locations = list(self.locations())
            for location, overlay in locations:
                if location.enabled != (overlay in self.armed):
                    location.enabled = overlay in self.armed
            # Without breakpoints in overlays, the program runs at full speed.
            self.event.enabled = bool(locations)
        finally:
            self.busy = False

    def on_load(self) -> bool:
        """Returns whether to stop."""
        loaded = self.loaded()
        if not any(overlay in loaded - self.shown for _, overlay in self.locations()):
            self.armed = loaded & self.shown
            self.switch_breakpoints()
            return False
        # `finish` holds on to a symbol, so the symbols may change only once it is over.
        if self.in_finish:
            print("Stopped early: an overlay that has a breakpoint has been loaded.")
            return True
        self.show(loaded)
        return False

    def on_stop(self, _: object = None) -> None:
        self.in_finish = False
        if os.path.exists(self.path) and os.stat(self.path).st_mtime_ns != self.program.time:
            gdb.execute(f'with confirm off -- exec-file "{self.path}"', to_string=True)
            self.open()
        elif self.loaded() != self.shown:
            self.show(self.loaded())

    def after_finish(self) -> None:
        """The function has returned to the manager. Goes on to its caller."""
        if not is_running() or gdb.newest_frame().pc() != self.thunk:
            return
        arrival = Arrival(self.calls()[0][1] & ~1, stack_pointer())
        try:
            gdb.execute("continue")
        finally:
            arrival.delete()
        gdb.execute("frame")

    def calls(self) -> list[tuple[Overlay | None, int]]:
        """Those that went through the manager, from the innermost: each callee's overlay, and the
        return address."""
        current, return_address, used, context = STATE.unpack(read(self.state, STATE.size))
        outer = read(context + CONTEXT_FRAMES, used) if 0 < used < 2**20 else b""
        frames = [*struct.iter_unpack("<II", outer), (current, return_address)] if current else []
        by_id = {overlay.id: overlay for overlay in self.program.overlays}
        return [(by_id.get(its_id), address) for its_id, address in reversed(frames)]

    def evicted_owner(self, pc: int, thunks_before: int) -> Overlay | None:
        """The overlay of a frame, if its code is no longer at that address."""
        if not any(overlay.runs_at(pc) for overlay in self.program.overlays):
            return None
        calls = self.calls()
        owner = calls[thunks_before][0] if thunks_before < len(calls) else None
        return owner if owner and owner.runs_at(pc) and owner not in self.shown else None


class LoadEvent(gdb.Breakpoint):  # type: ignore
    def __init__(self, follower: Follower) -> None:
        address = follower.program.symbols.get("_ovly_debug_event", 0) & ~1
        super().__init__(f"*{address:#x}", internal=True)
        self.follower = follower

    def stop(self) -> bool:
        return self.follower.on_load()


@dataclass
class FrameId:
    sp: Any
    pc: Any
    special: Any


class Unwinder(gdb.unwinder.Unwinder):  # type: ignore
    """Adds two kinds of step that change only the pc: from the manager's return address to the true
    one, and from an address in an evicted overlay to where that is parked."""

    def __init__(self, follower: Follower) -> None:
        super().__init__("piggy overlays")
        self.follower = follower
        self.thunk_levels: set[int] = set()

    def __call__(self, frame: Any) -> Any:
        if self.follower.busy:
            return None
        self.thunk_levels = {level for level in self.thunk_levels if level < frame.level()}
        pc, depth = int(frame.read_register("pc")), len(self.thunk_levels)
        if pc == self.follower.thunk != 0 and depth < len(calls := self.follower.calls()):
            self.thunk_levels.add(frame.level())
            address = calls[depth][1]
            return self.step(frame, address, bool(address & 1), len(calls) - depth)
        if frame.level() > 0 and self.follower.thunk < pc <= self.follower.end:
            # The manager has called out, with six words on the stack. The second is the return
            # address, which it has also noted if it is loading the callee.
            sp = int(frame.read_register("sp"))
            address = int.from_bytes(read(sp + 4, 4), "little")
            address = self.follower.thunk | 1 if pc == self.follower.after_load else address
            return self.step(frame, address, bool(address & 1), 0, popped=24)
        if frame.level() > 0 and (owner := self.follower.evicted_owner(pc, depth)):
            return self.step(frame, (pc + owner.shift) % 2**32, None, 0)
        return None

    @staticmethod
    def step(frame: Any, pc: int, thumb: bool | None, number: int, popped: int = 0) -> Any:
        """`number` tells frames apart that have one pc and one stack pointer."""
        def like(register: str, bits: int) -> Any:
            return gdb.Value(bits.to_bytes(4, "little"), frame.read_register(register).type)

        info = frame.create_unwind_info(FrameId(
            frame.read_register("sp"), frame.read_register("pc"), like("sp", number)))
        names = [each.name for each in frame.architecture().registers("general")]
        for name in [f"r{each}" for each in range(13)] + ["lr"]:
            info.add_saved_register(name, frame.read_register(name))
        info.add_saved_register("sp", like("sp", int(frame.read_register("sp")) + popped))
        # On a Cortex-M, an address at the top of memory ends a handler, and keeps its low bit.
        is_cortex_m = "cpsr" not in names
        ends_handler = is_cortex_m and pc >> 24 == 0xff
        info.add_saved_register("pc", like("pc", pc if ends_handler else pc & ~1))
        status = next(name for name in names if name.lower() in ("cpsr", "xpsr"))
        bits = int(frame.read_register(status)) % 2**32
        if not is_cortex_m and thumb is not None:
            bits = bits & ~0x20 | (0x20 if thumb else 0)
        info.add_saved_register(status, like(status, bits))
        return info


class FrameFilter:
    """Leaves the unwinder's steps out of a backtrace."""

    def __init__(self, follower: Follower) -> None:
        self.name, self.priority, self.enabled = "piggy overlays", 100, True
        self.follower = follower

    def filter(self, frames: Iterable[Any]) -> Iterator[Any]:
        depth = 0
        for decorator in frames:
            frame = decorator.inferior_frame()
            if frame.pc() == self.follower.thunk and frame.level() > 0:
                depth += 1
            elif frame.level() == 0 or not self.follower.evicted_owner(frame.pc(), depth):
                depth += frame.pc() == self.follower.thunk
                yield decorator


class InfoOverlays(gdb.Command):  # type: ignore
    """List the overlays, and which of them are loaded."""

    def __init__(self, follower: Follower) -> None:
        super().__init__("info overlays", gdb.COMMAND_STATUS)
        self.follower = follower

    def invoke(self, arguments: str, from_tty: bool) -> None:
        program, loaded = self.follower.program, self.follower.loaded()
        counters = program.constant(TABLE, program.table)[6]
        for overlay in program.overlays:
            line = f"{overlay.name:<20} {overlay.section.address:#010x} {overlay.section.size:>8}  "
            line += "loaded" if overlay in loaded else "-     "
            if counters and is_running():
                line += f"  {int.from_bytes(read(counters + 4 * overlay.row, 4), 'little')} loads"
            print(line.rstrip())


def follow() -> Follower:
    path = gdb.current_progspace().filename
    if not path:
        raise gdb.GdbError("give GDB the program before the overlay script")
    # Otherwise a GDB for Linux takes any code below 0x8000 for the outermost frame.
    gdb.execute("set osabi none")
    follower = Follower(path)
    gdb.unwinder.register_unwinder(None, Unwinder(follower), replace=True)
    gdb.frame_filters["piggy overlays"] = FrameFilter(follower)
    InfoOverlays(follower)
    gdb.events.stop.connect(follower.on_stop)
    gdb.events.before_prompt.connect(follower.on_stop)
    gdb.events.breakpoint_created.connect(follower.switch_breakpoints)
    gdb.events.breakpoint_deleted.connect(follower.switch_breakpoints)
    gdb.execute("define hook-finish\npython piggy_overlays.in_finish = True\nend")
    gdb.execute("define hookpost-finish\npython piggy_overlays.after_finish()\nend")
    return follower


if "piggy_overlays" not in globals():
    try:
        piggy_overlays = follow()
    except gdb.GdbError as error:
        print(f"Overlays are not followed: {error}.")
