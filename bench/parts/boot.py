"""Instructions from the zImage's first to the kernel's first, on QEMU's Cortex-A15, and the size of
the zImage. piggy has its default options, with the check on. zstd is set against the kernel's gzip.
"""
from collections.abc import Iterator

from harness import Bench, judged, kernel_path, meter, millions, output_of

# codec: (the kernel's codec to beat, most instructions, largest size), as shares of the kernel's
TARGETS = {
    "lzma": ("lzma", 0.50, 1.0),
    "xz": ("xz", 0.55, 1.0),
    "gzip": ("gzip", 0.60, 1.0),
    "lzo": ("lzo", 0.65, 1.002),
    "lz4": ("lz4", 0.85, 1.002),
    "zstd": ("gzip", 1.0, 0.81),
}


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Codec", "piggy, instructions", "Kernel", "Ratio", "piggy, bytes", "Kernel", "Ratio"]
    for codec in bench.codecs:
        peer, most_instructions, largest_size = TARGETS[codec]
        zimage = bench.work / f"{codec}.zImage"
        output_of(bench.zimage_command(codec, zimage))
        count, size = meter(zimage, bench.image)
        stock = kernel_path(f"stock/{bench.image_name}.{peer}.zImage")
        peer_count, peer_size = meter(stock, bench.image)
        yield [codec, millions(count), millions(peer_count),
               judged(count / peer_count, most_instructions),
               f"{size:,}", f"{peer_size:,}", judged(size / peer_size, largest_size, digits=4)]
