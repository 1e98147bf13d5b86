"""What GDB must be told about the frames of a manager."""
from dataclasses import dataclass
from typing import Any, Protocol

from .program import Program

# Wherever the manager's assembly calls out, it has pushed six words.
PUSHED = 24


@dataclass
class Step:
    """From a frame that GDB cannot unwind to the next."""
    address: int
    has_thumb_bit: bool = True  # otherwise the instruction set stays
    popped: int = 0
    number: int = 0  # tells frames apart that have one pc and one stack pointer


class Calls(Protocol):
    program: Program

    def step(self, frame: Any) -> Step | None:
        """None for a frame that GDB can unwind."""

    def is_hidden(self, pc: int, level: int) -> bool:
        """Whether a backtrace leaves this outer frame out."""

    def next_stop(self, pc: int) -> int | None:
        """If a function has just returned to the manager: an address on the way to its caller."""
