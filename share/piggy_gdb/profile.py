"""The command `overlay-profile`. Each line that it writes is an address and a function's name."""
import codecs
import contextlib
import io
import math
import os
import random
import re
import time
from collections.abc import Iterator
from typing import Any, TextIO

import gdb  # type: ignore

from . import device, overlays
from .alarm import Alarm, guard_exit
from .functions import Functions
from .program import Program

DEFAULT_STEPS = 100_000
DEFAULT_SECONDS = 10
DEFAULT_RATE = 200


class Profile:
    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.lines = self.unknown = self.ambiguous = 0
        self.functions: set[str] = set()

    def add(self, address: int, names: list[str]) -> None:
        self.lines += 1
        self.unknown += not names
        self.ambiguous += len(names) > 1
        if len(names) == 1:
            self.functions.add(names[0])
        self.file.write(f"{address:#010x} {names[0] if len(names) == 1 else '?'}\n")

    def summary(self) -> str:
        text = f"Wrote {self.file.name}. Lines: {self.lines}, functions: {len(self.functions)}"
        if self.unknown:
            text += f", in no function: {self.unknown}"
        if self.ambiguous:
            text += f", in one of several overlays: {self.ambiguous}"
        return text + "."


@contextlib.contextmanager
def writing(path: str) -> Iterator[Profile]:
    """Keeps what has been written if the user interrupts."""
    with open(os.path.expanduser(path), "w", encoding="utf-8", errors="surrogateescape") as file:
        profile = Profile(file)
        with contextlib.suppress(KeyboardInterrupt):
            yield profile
    print(profile.summary())


@contextlib.contextmanager
def quiet_interruptions() -> Iterator[None]:
    """GDB announces each signal that stops the program, unless a catchpoint has caught it."""
    gdb.execute("catch signal SIGINT", to_string=True)
    catchpoint = gdb.breakpoints()[-1]
    try:
        yield
    finally:
        catchpoint.delete()


class Run:
    """Resumes the program many times over, and says at the end where it stopped."""

    def __init__(self) -> None:
        if not device.is_running():
            raise gdb.GdbError("connect to the board first, as with `target extended-remote`")
        self.breakpoints: list[int] = []  # the user's, that have stopped the program
        self.has_signal = False
        self.follower = overlays.frames.follower if overlays.frames else None

    def __enter__(self) -> "Run":
        self.was_quiet = gdb.parameter("suppress-cli-notifications")
        gdb.set_parameter("suppress-cli-notifications", True)
        gdb.events.stop.connect(self.on_stop)
        if self.follower:
            self.follower.in_profile = True
        return self

    def __exit__(self, *_: object) -> None:
        gdb.events.stop.disconnect(self.on_stop)
        gdb.set_parameter("suppress-cli-notifications", self.was_quiet)
        if self.follower:
            self.follower.in_profile = False
            self.follower.on_stop()
        if not device.is_running():
            print("The program has ended.")
            return
        for number in self.breakpoints:
            print(f"Stopped by breakpoint {number}.")
        gdb.execute("frame")

    def on_stop(self, event: Any) -> None:
        self.breakpoints = [each.number for each in getattr(event, "breakpoints", [])
                            if each.visible and each.type != gdb.BP_CATCHPOINT]
        self.has_signal = isinstance(event, gdb.SignalEvent)

    def resume(self, command: str) -> bool:
        """Returns whether the program is still there, and at no breakpoint."""
        try:
            gdb.execute(command, to_string=True)
        except gdb.error:
            if device.is_running():
                raise
        return device.is_running() and not self.breakpoints


def program_functions() -> Functions:
    # While overlays are followed, GDB's own file is a copy in which some of them have moved.
    if overlays.frames:
        return Functions(overlays.frames.follower.program)
    if not (path := gdb.current_progspace().filename):
        raise gdb.GdbError("give GDB the program first, as with `file firmware.elf`")
    return Functions(Program(path))


def positive(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < (number := float(text)) < math.inf:
            return number
    raise gdb.GdbError(f"{text!r} is not a positive number")


def read_addresses(path: str) -> list[int]:
    with open(os.path.expanduser(path), "rb") as file:
        content = file.read()
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    addresses = []
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        if word := line.partition("#")[0].strip():
            if not re.fullmatch(r"(0[xX])?0*[0-9a-fA-F]{1,8}", word):
                raise gdb.GdbError(f"{path}:{number}: {word[:40]!a} is not an address in hex")
            addresses.append(int(word, 16) & ~1)
    return addresses


class Subcommand(gdb.Command):  # type: ignore
    """The first line of a subclass's help is its summary, and the second its usage."""

    def __init__(self, name: str, fewest: int, most: int) -> None:
        super().__init__(f"overlay-profile {name}", gdb.COMMAND_RUNNING, gdb.COMPLETE_FILENAME)
        self.counts = range(fewest, most + 1)

    def invoke(self, arguments: str, from_tty: bool) -> None:
        self.dont_repeat()
        words = gdb.string_to_argv(arguments)
        if len(words) not in self.counts:
            raise gdb.GdbError(str(self.__doc__).splitlines()[1])
        try:
            self.record(words)
        except (OSError, gdb.error) as error:
            raise gdb.GdbError(str(error)) from None

    def record(self, words: list[str]) -> None:
        raise NotImplementedError


class Step(Subcommand):
    """Step through the program, and write a line for each instruction.
Usage: overlay-profile step FILE [STEPS]
Ends after STEPS (100000), at a breakpoint, or with Ctrl-C. Loads of overlays run at full speed."""

    def record(self, words: list[str]) -> None:
        steps = math.ceil(positive(words[1])) if words[1:] else DEFAULT_STEPS
        functions, run = program_functions(), Run()
        load = functions.program.manager_label("service")
        with writing(words[0]) as profile, run:
            for _ in range(steps):
                pc = device.register("pc")
                profile.add(pc, functions.running_at(pc))
                if pc == load != 0:
                    with device.arrival(device.register("lr") & ~1):
                        goes_on = run.resume("continue")
                else:
                    goes_on = run.resume("stepi")
                if not goes_on or run.has_signal:
                    break


class Sample(Subcommand):
    """Let the program run, and write a line each time that it is interrupted.
Usage: overlay-profile sample FILE [SECONDS [RATE]]
Ends after SECONDS (10), at a breakpoint, or with Ctrl-C. RATE (200) limits samples a second."""

    def record(self, words: list[str]) -> None:
        seconds = positive(words[1]) if words[1:] else DEFAULT_SECONDS
        rate = positive(words[2]) if words[2:] else DEFAULT_RATE
        functions, run = program_functions(), Run()
        with writing(words[0]) as profile, run, quiet_interruptions():
            end = time.monotonic() + seconds
            while (left := end - time.monotonic()) > 0:
                # Even intervals could keep time with a loop, and always find it at one place.
                with Alarm(min(left, random.uniform(0.5, 1.5) / rate)) as alarm:
                    goes_on = run.resume("continue")
                if not goes_on or not alarm.has_rung:
                    break
                pc = device.register("pc")
                profile.add(pc, functions.running_at(pc))


class Convert(Subcommand):
    """Turn samples of the program counter into a profile.
Usage: overlay-profile convert SAMPLES FILE
SAMPLES has one address a line, in hex. No board is needed."""

    def record(self, words: list[str]) -> None:
        functions, addresses = program_functions(), read_addresses(words[0])
        with writing(words[1]) as profile:
            for address in addresses:
                profile.add(address, list(functions.candidates(address).values()))


class OverlayProfile(gdb.Command):  # type: ignore
    """Write what the program runs to a file, for the linker's --overlay-profile."""

    def __init__(self) -> None:
        super().__init__("overlay-profile", gdb.COMMAND_RUNNING, prefix=True)

    def invoke(self, arguments: str, from_tty: bool) -> None:
        raise gdb.GdbError("Usage: overlay-profile step|sample|convert ...")


def install() -> None:
    guard_exit()
    OverlayProfile()
    Step("step", 1, 2)
    Sample("sample", 1, 3)
    Convert("convert", 2, 2)
