"""The size of the zImage, and the instructions and modelled cycles from its first instruction to
the kernel's first, on QEMU's Cortex-A15. piggy has its default options, with the check on, and like
these stubs of the kernel's no EFI entry. zstd is set against the kernel's gzip, and armz against
its xz. The a9 model has no second cache.
"""
from collections.abc import Iterator

from boots import kernels_boot, piggys_boot
from comparison import Limits, compared, headings
from harness import Bench, millions

# codec: (the kernel's codec to beat, by how much)
TARGETS = {
    "armz": ("xz", Limits(size=1.0, instructions=0.075, cycles=0.11)),
    "lzma": ("lzma", Limits(size=1.0, instructions=0.50)),
    "xz": ("xz", Limits(size=1.0, instructions=0.55)),
    "gzip": ("gzip", Limits(size=1.0, instructions=0.60)),
    "lzo": ("lzo", Limits(size=1.002, instructions=0.65)),
    "lz4": ("lz4", Limits(size=1.002, instructions=0.85, cycles=0.73)),
    "zstd": ("gzip", Limits(size=0.81, instructions=1.0)),
}


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Codec", *headings("Kernel"), "Cycles, a9", "Ratio"]
    for codec in bench.codecs:
        peer, limits = TARGETS[codec]
        ours, theirs = piggys_boot(bench, bench.image_name, codec), kernels_boot(bench, peer)
        yield [codec, *compared(ours, theirs, limits), millions(ours.cycles["a9"]),
               f"{ours.cycles['a9'] / theirs.cycles['a9']:.3f}"]
