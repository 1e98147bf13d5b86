"""The small kernel as Thumb-2 code: size, instructions and cycles beside piggy's own xz."""
from collections.abc import Iterator

from boots import piggys_boot
from comparison import Limits, compared, headings
from harness import Bench

TARGETS = {"armz": Limits(size=1.04, instructions=0.25)}


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Codec", *headings("xz")]
    for codec in bench.codecs:
        if codec != "xz":
            yield [codec, *compared(piggys_boot(bench, "thumb", codec),
                                    piggys_boot(bench, "thumb", "xz"),
                                    TARGETS.get(codec, Limits()))]
