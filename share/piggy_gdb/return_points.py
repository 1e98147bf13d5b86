"""Frames of the manager; see target/overlay/calls.S.

A call that may evict its caller is made from a resident stub, which ends in a return point: a call
of the manager, the id of the caller's overlay, and the true return address. So unwinding needs
nothing but the stack, whichever thread that is.
"""
import bisect
import struct
from dataclasses import dataclass
from typing import Any

import gdb  # type: ignore

from . import branches, device
from .calls import PUSHED, Step
from .follower import Follower
from .lost_callers import LostCallers
from .program import TABLE, Overlay

POINT = struct.Struct("<III")
OUTERMOST_CALL = struct.Struct("<III")


@dataclass
class Point:
    place: int
    overlay: Overlay | None
    address: int  # with its Thumb bit


class ReturnPoints:
    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        self.program = program = follower.program
        self.stubs = range(program.manager_label("returns"), program.manager_label("returns_end"))
        self.points: list[Point] = []
        self.pointer_calls: list[Point] = []
        self.read_points()
        self.after_use = program.manager_label("after_use")
        names = {f"__piggy_overlay_{name}" for name in ("miss", "enter_once", "after_use")}
        self.callers_out = [range(each.value & ~1, (each.value & ~1) + each.size)
                            for each in program.symbols if each.name in names]
        self.lost_callers = LostCallers(follower)
        # By level, of the frames seen so far: the pc, and whether it was stepped from.
        self.inner: dict[int, tuple[int, bool]] = {}
        self.lost_levels: set[int] = set()

    def read_points(self) -> None:
        program = self.program
        ways = {program.manager_label(name) for name in ("resume", "resume_noting", "leave")}
        by_id = {overlay.id: overlay for overlay in program.overlays}
        place, before = self.stubs.start, 0
        while place + POINT.size <= self.stubs.stop:
            call, its_id, address = program.constant(POINT, place)
            if branches.thumb_call(place, call) not in ways:
                place, before = place + 4, call >> 16
                continue
            self.points.append(Point(place, by_id.get(its_id), address))
            if branches.is_call_of_register(before) and address & 1:
                self.pointer_calls.append(self.points[-1])
            place, before = place + POINT.size, 0

    def point_of_stub(self, pc: int) -> Point | None:
        """The manager's own return address, just past the point's call, counts as in the stub."""
        if pc not in self.stubs:
            return None
        index = bisect.bisect_left(self.points, pc - 4, key=lambda each: each.place)
        return self.points[index] if index < len(self.points) else None

    def point_of_island(self, pc: int) -> Point | None:
        """Thumb's call through a pointer has become a short branch to the end of its section, and
        from there to the stub. `next` must see that as a call."""
        near = [each for each in self.pointer_calls if 0 < pc - each.address < 2048
                and (each.overlay is None or each.overlay in self.follower.armed)]
        if not near or gdb.find_pc_line(pc).line:
            return None
        for point in near:
            place = point.address - 3
            if branches.short_branch(place, int.from_bytes(device.read(place, 2), "little")) == pc:
                return point
        return None

    def return_after_use(self, sp: int) -> int | None:
        """The outermost call of an overlay that is then wiped returns to the manager."""
        count = self.program.constant(TABLE, self.program.manager_label("table"))[3]
        calls = device.read(self.program.manager_label("outermost_calls"),
                            count * OUTERMOST_CALL.size)
        return next((address for _, its_sp, address in OUTERMOST_CALL.iter_unpack(calls)
                     if its_sp == sp and address & ~1 != self.after_use), None)

    def step(self, frame: Any) -> Step | None:
        pc, level = int(frame.read_register("pc")), frame.level()
        self.inner = {each: seen for each, seen in self.inner.items() if each < level}
        self.lost_levels = {each for each in self.lost_levels if each < level}
        step = self.step_from_manager(frame, pc, level == 0) or self.step_to_lost_caller(pc, level)
        self.inner[level] = pc, step is not None and not step.popped
        return step

    def step_to_lost_caller(self, pc: int, level: int) -> Step | None:
        if not self.inner:
            return None
        inner_level = max(self.inner)
        inner_pc, is_known = self.inner[inner_level]
        # Below an exception's frame is an interrupted instruction, and no return address.
        if is_known or inner_pc >> 24 == 0xff:
            return None
        overlay = self.lost_callers.find(pc, inner_pc - 1 if inner_level > 0 else inner_pc)
        if overlay is None:
            return None
        self.lost_levels.add(level)
        return Step(self.follower.address_in(overlay, pc), has_thumb_bit=False)

    def step_from_manager(self, frame: Any, pc: int, is_newest: bool) -> Step | None:
        if point := self.point_of_stub(pc) or (self.point_of_island(pc) if is_newest else None):
            return Step(self.follower.address_in(point.overlay, point.address))
        if pc == self.after_use != 0:
            address = self.return_after_use(int(frame.read_register("sp")))
            return Step(address) if address else None
        if not is_newest and any(pc in each for each in self.callers_out):
            return Step(device.read_word(int(frame.read_register("sp")) + 4), popped=PUSHED)
        return None

    def is_hidden(self, pc: int, level: int) -> bool:
        return pc in self.stubs or pc == self.after_use != 0 or level in self.lost_levels

    def next_stop(self, pc: int) -> int | None:
        if pc == self.after_use != 0:
            address = self.return_after_use(device.register("sp"))
            return address & ~1 if address else None
        point = self.point_of_stub(pc)
        if not point or point.place != pc:
            return None
        # A load would overwrite a breakpoint in the overlay. After one, the point runs again.
        is_there = point.overlay is None or point.overlay in self.program.loaded()
        return point.address & ~1 if is_there else pc
