"""Backtraces and `finish` that pass through the manager, and `info overlays`."""
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import gdb  # type: ignore
import gdb.unwinder  # type: ignore

from . import device
from .calls import Calls, Step
from .follower import Follower
from .return_points import ReturnPoints
from .side_stack import SideStack


@dataclass
class FrameId:
    sp: Any
    pc: Any
    special: Any


def unwind_info(frame: Any, step: Step) -> Any:
    def like(register: str, bits: int) -> Any:
        return gdb.Value(bits.to_bytes(4, "little"), frame.read_register(register).type)

    info = frame.create_unwind_info(FrameId(
        frame.read_register("sp"), frame.read_register("pc"), like("sp", step.number)))
    names = [each.name for each in frame.architecture().registers("general")]
    for name in [f"r{each}" for each in range(13)] + ["lr"]:
        info.add_saved_register(name, frame.read_register(name))
    info.add_saved_register("sp", like("sp", int(frame.read_register("sp")) + step.popped))
    # On a Cortex-M, an address at the top of memory ends a handler, and keeps its low bit.
    is_cortex_m = "cpsr" not in names
    ends_handler = is_cortex_m and step.address >> 24 == 0xff
    info.add_saved_register("pc", like("pc", step.address if ends_handler else step.address & ~1))
    status = next(name for name in names if name.lower() in ("cpsr", "xpsr"))
    bits = int(frame.read_register(status)) % 2**32
    if not is_cortex_m and step.has_thumb_bit:
        bits = bits & ~0x20 | (step.address & 1) << 5
    info.add_saved_register(status, like(status, bits))
    return info


def calls_of(follower: Follower) -> Calls:
    if follower.program.manager_label("return"):
        return SideStack(follower)
    return ReturnPoints(follower)


class Frames(gdb.unwinder.Unwinder):  # type: ignore
    """An unwinder for the manager's frames, and a filter that leaves them out of a backtrace."""

    priority = 100

    def __init__(self, follower: Follower) -> None:
        super().__init__("piggy overlays")
        self.follower = follower
        self.known_calls = calls_of(follower)

    @property
    def calls(self) -> Calls:
        if self.known_calls.program is not self.follower.program:  # it has been linked anew
            self.known_calls = calls_of(self.follower)
        return self.known_calls

    def __call__(self, frame: Any) -> Any:
        step = None if self.follower.busy else self.calls.step(frame)
        return unwind_info(frame, step) if step else None

    def filter(self, frames: Iterable[Any]) -> Iterator[Any]:
        for decorator in frames:
            frame = decorator.inferior_frame()
            if frame.level() == 0 or not self.calls.is_hidden(frame.pc(), frame.level()):
                yield decorator

    def before_finish(self) -> None:
        self.follower.in_finish = True

    def leave_manager(self) -> None:
        """If a function has returned to the manager, goes on to its caller."""
        has_moved = False
        while device.is_running() and (address := self.calls.next_stop(device.register("pc"))):
            with device.arrival(address):
                gdb.execute("continue")
            if not device.is_running() or device.register("pc") != address:
                return
            has_moved = True
        if has_moved:
            gdb.execute("frame")


class InfoOverlays(gdb.Command):  # type: ignore
    """List the overlays, and which of them are loaded."""

    def __init__(self, follower: Follower) -> None:
        super().__init__("info overlays", gdb.COMMAND_STATUS)
        self.follower = follower

    def invoke(self, arguments: str, from_tty: bool) -> None:
        program = self.follower.program
        loaded = program.loaded()
        for overlay in program.overlays:
            section = overlay.section
            line = f"{section.name:<20} {section.address:#010x} {section.size:>8}  "
            line += "loaded" if overlay in loaded else "-     "
            if (count := program.load_count(overlay)) is not None:
                line += f"  {count} loads"
            print(line.rstrip())


frames: Frames | None = None  # once overlays are followed


def follow() -> Frames:
    path = gdb.current_progspace().filename
    if not path:
        raise gdb.GdbError("give GDB the program before the overlay script")
    # Otherwise a GDB for Linux takes any code below 0x8000 for the outermost frame.
    gdb.execute("set osabi none")
    follower = Follower(path)
    unwinder = Frames(follower)
    gdb.unwinder.register_unwinder(None, unwinder, replace=True)
    gdb.frame_filters[unwinder.name] = unwinder
    InfoOverlays(follower)
    gdb.events.stop.connect(follower.on_stop)
    gdb.events.before_prompt.connect(follower.on_stop)
    gdb.events.breakpoint_created.connect(follower.switch_breakpoints)
    gdb.events.breakpoint_deleted.connect(follower.switch_breakpoints)
    gdb.events.gdb_exiting.connect(lambda _: follower.folder.cleanup())
    gdb.execute(f"define hook-finish\npython {__name__}.frames.before_finish()\nend")
    for command in "finish", "next", "step":
        gdb.execute(f"define hookpost-{command}\npython {__name__}.frames.leave_manager()\nend")
    return unwinder


def install() -> None:
    global frames
    try:
        frames = frames or follow()
    except gdb.GdbError as error:
        print(f"Overlays are not followed: {error}.")
