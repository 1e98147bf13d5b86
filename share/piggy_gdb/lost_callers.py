"""Callers that have been evicted without a trace.

A function that never returns, such as abort, may evict whom it likes, so calls that lead to it have
no stubs. Their return addresses name no overlay, but the code does: the caller's has a direct call
just before that address, and usually one of the function in the next frame inward.
"""
import re

from . import branches, device
from .follower import Follower
from .functions import Functions
from .program import Overlay


def without_veneers(name: str) -> str:
    for wrapper in r"__(.+?)(?<!_overlay)_veneer", r"__(.+)_overlay_veneer\d*":
        if match := re.fullmatch(wrapper, name):
            name = match[1]
    return name


class LostCallers:
    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        self.program = follower.program
        self.functions = Functions(follower.program)

    def find(self, return_address: int, inner_pc: int) -> Overlay | None:
        """The evicted overlay that has made a call. `inner_pc` is as GDB's symbols have it."""
        owners = [each for each in self.program.overlays
                  if each.section.holds(return_address - 4)
                  and each.section.holds(return_address - 1)]
        if self.follower.shown.issuperset(owners):
            return None
        callees = {each: name for each in owners if (name := self.callee(each, return_address - 4))}
        inner = self.name_in_symbols(inner_pc)
        best = [each for each, name in callees.items() if name == inner] or list(callees)
        return best[0] if len(best) == 1 and best[0] not in self.follower.shown else None

    def name_at(self, overlay: Overlay | None, address: int) -> str | None:
        names = self.functions.candidates(address)
        if overlay and overlay.section.holds(address):
            return names.get(overlay.section.index)
        return next(iter(names.values()), None)

    def name_in_symbols(self, pc: int) -> str | None:
        overlay = self.follower.overlay_at(pc)
        return self.name_at(overlay, (pc - self.follower.address_in(overlay, 0)) % 2**32)

    def callee(self, overlay: Overlay, place: int) -> str | None:
        """If the overlay has a direct call there that does not go through a stub."""
        section = overlay.section
        if section.has_content:
            word = self.program.word(section.offset + place - section.address)
        elif overlay in self.follower.shown:
            word = device.read_word(place)
        else:
            return None  # it is packed
        for target in branches.thumb_call(place, word), branches.arm_call(place, word):
            if target is not None and (name := self.name_at(overlay, target)):
                name = without_veneers(name)
                return None if re.search(r"_overlay_call\d*$", name) else name
        return None
