"""Size, instructions and cycles beside Debian's own xz zImages for ARMv5 (marvell, on an ARM926
with alignment faults on) and ARMv6 (rpi, on an ARM1176). The cycles of both are the arm926 model's.
"""
from collections.abc import Iterator

from boots import KERNELS, debians_boot, piggys_boot
from comparison import Limits, compared, headings
from harness import Bench

TARGETS = {"armz": Limits(size=1.02, instructions=0.10), "xz": Limits(instructions=0.55)}


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Core", "Codec", *headings("Debian")]
    for kernel in ("armel", "rpi"):
        for codec in filter(TARGETS.__contains__, bench.codecs):
            yield [KERNELS[kernel].board, codec,
                   *compared(piggys_boot(bench, kernel, codec), debians_boot(bench, kernel),
                             TARGETS[codec], model="arm926")]
