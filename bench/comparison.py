"""The columns that set one boot against another."""
from typing import NamedTuple

from boots import Boot
from harness import judged, millions


class Limits(NamedTuple):
    """The most that piggy may take, as ratios. What has no limit is only reported."""
    size: float | None = None
    instructions: float | None = None
    cycles: float | None = None


def headings(peer: str) -> list[str]:
    return [heading for what in ("Bytes", "Instructions", "Cycles")
            for heading in (what, peer, "Ratio")]


def compared(ours: Boot, peer: Boot, limits: Limits, model: str = "a7") -> list[str]:
    return [f"{ours.size:,}", f"{peer.size:,}",
            judged(ours.size / peer.size, limits.size, digits=4),
            millions(ours.instructions), millions(peer.instructions),
            judged(ours.instructions / peer.instructions, limits.instructions),
            millions(ours.cycles[model]), millions(peer.cycles[model]),
            judged(ours.cycles[model] / peer.cycles[model], limits.cycles)]
