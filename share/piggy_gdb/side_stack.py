"""Frames of the manager in older programs, which kept a return stack of its own. Every call returns
to one place in it, and is noted in the running thread's context."""
import struct
from typing import Any

from . import device
from .calls import PUSHED, Step
from .follower import Follower
from .program import Overlay


class SideStack:
    STATE = struct.Struct("<IIII")
    CONTEXT_FRAMES = 12

    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        self.program = follower.program
        self.thunk, self.after_load, self.end = map(
            self.program.manager_label, ("return", "after_load", "end_of_calls"))
        self.thunk_levels: set[int] = set()

    def next_stop(self, pc: int) -> int | None:
        return self.calls()[0][1] & ~1 if pc == self.thunk else None

    def is_hidden(self, pc: int, level: int) -> bool:
        return pc == self.thunk or self.evicted_owner(pc, level) is not None

    def step(self, frame: Any) -> Step | None:
        pc, level = int(frame.read_register("pc")), frame.level()
        self.thunk_levels = {each for each in self.thunk_levels if each < level}
        depth = len(self.thunk_levels)
        if pc == self.thunk and depth < len(calls := self.calls()):
            self.thunk_levels.add(level)
            return Step(calls[depth][1], number=len(calls) - depth)
        if level > 0 and self.thunk < pc <= self.end:
            # The second word is the return address, which is also noted if the callee is loading.
            address = device.read_word(int(frame.read_register("sp")) + 4)
            return Step(self.thunk | 1 if pc == self.after_load else address, popped=PUSHED)
        if level > 0 and (owner := self.evicted_owner(pc, level)):
            return Step(self.follower.address_in(owner, pc), has_thumb_bit=False)
        return None

    def calls(self) -> list[tuple[Overlay | None, int]]:
        """From the innermost: each callee's overlay, and the return address."""
        state = device.read(self.program.manager_label("state"), self.STATE.size)
        current, return_address, used, context = self.STATE.unpack(state)
        outer = device.read(context + self.CONTEXT_FRAMES, used) if 0 < used < 2**20 else b""
        frames = [*struct.iter_unpack("<II", outer), (current, return_address)] if current else []
        by_id = {overlay.id: overlay for overlay in self.program.overlays}
        return [(by_id.get(its_id), address) for its_id, address in reversed(frames)]

    def evicted_owner(self, pc: int, level: int) -> Overlay | None:
        """The overlay of a frame, if its code is no longer at that address."""
        if not any(overlay.section.holds(pc) for overlay in self.program.overlays):
            return None
        calls, depth = self.calls(), sum(each < level for each in self.thunk_levels)
        owner = calls[depth][0] if depth < len(calls) else None
        return owner if owner and owner.section.holds(pc) and owner not in self.follower.shown \
            else None
