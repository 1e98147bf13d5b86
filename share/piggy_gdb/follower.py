"""Keeps GDB's symbols in step with the device.

GDB finds functions, lines and unwind rules by address, so it mixes up the overlays of a window.
It is given a copy of the symbols in which only the loaded overlays are at their addresses. The
others are parked at unused ones, where their breakpoints are off. The copy is made anew when the
program stops with other overlays loaded, or loads one that has a breakpoint.
"""
import os
import re
import tempfile
from collections.abc import Iterator
from typing import Any

import gdb  # type: ignore

from .parking import Parking
from .program import Overlay, Program


class Follower:
    def __init__(self, path: str) -> None:
        self.path = path
        self.folder = tempfile.TemporaryDirectory(prefix="piggy-overlays-")
        self.copies = 0
        self.busy = False
        self.in_finish = False
        self.in_profile = False  # which stops often, and needs no symbols
        self.shown: set[Overlay] = set()  # at their own addresses in GDB's symbols
        self.armed: set[Overlay] = set()  # of those, the ones that are still loaded
        self.event: Any = None
        self.open()

    def open(self) -> None:
        program = Program(self.path)
        if not program.overlays or ".debug_overlays" not in program.named:
            raise gdb.GdbError(f"{self.path} has no managed overlays, or was built without -g")
        self.program, self.parking = program, Parking(program)
        # GDB reads a function's code when it sets a breakpoint. Parked code is only in the file.
        gdb.execute("set trust-readonly-sections on")
        for overlay in program.overlays:
            name = overlay.section.name
            if not re.fullmatch(r"[!-~]+", name):
                raise gdb.GdbError(f"GDB cannot name the section {name!r}")
            parked = self.parking.parked(overlay, overlay.section.address)
            gdb.execute(f"section {name} {parked:#x}", to_string=True)
        self.busy = True
        if self.event:
            self.event.delete()
        self.event = LoadEvent(self)
        self.show(program.loaded())

    def show(self, loaded: set[Overlay]) -> None:
        # GDB remembers files by name and time, so each copy has a name of its own.
        self.copies += 1
        path = os.path.join(self.folder.name, f"{self.copies}-{os.path.basename(self.path)}")
        with open(path, "wb") as file:
            file.write(self.parking.with_only(loaded))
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
        """In GDB's symbols."""
        return next((each for each in self.program.overlays
                     if (each.section.holds(address) if each in self.shown
                         else self.parking.is_parked_at(each, address))), None)

    def address_in(self, overlay: Overlay | None, address: int) -> int:
        """Where GDB's symbols have that address of the overlay."""
        if overlay is None or overlay in self.shown:
            return address
        return self.parking.parked(overlay, address)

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
        loaded = self.program.loaded()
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
        if self.in_profile:
            return
        if os.path.exists(self.path) and os.stat(self.path).st_mtime_ns != self.program.time:
            gdb.execute(f'with confirm off -- exec-file "{self.path}"', to_string=True)
            self.open()
        elif (loaded := self.program.loaded()) != self.shown:
            self.show(loaded)


class LoadEvent(gdb.Breakpoint):  # type: ignore
    def __init__(self, follower: Follower) -> None:
        address = follower.program.values.get("_ovly_debug_event", 0) & ~1
        super().__init__(f"*{address:#x}", internal=True)
        self.follower = follower

    def stop(self) -> bool:
        return self.follower.on_load()
