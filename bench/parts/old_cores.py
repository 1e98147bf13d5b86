"""Instructions to kernel entry and size with xz, beside Debian's own zImages for ARMv5 (marvell, on
an ARM926 with alignment faults on) and ARMv6 (rpi, on an ARM1176).
"""
from collections.abc import Iterator

from harness import Bench, judged, kernel_path, meter, millions, output_of

MOST_INSTRUCTIONS = 0.55


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Core", "piggy, instructions", "Debian", "Ratio", "piggy, bytes", "Debian"]
    for name, board in (("armel", "arm926"), ("rpi", "arm1176")):
        image, zimage = kernel_path(f"debian/{name}.Image"), bench.work / f"{name}.zImage"
        output_of([bench.piggy, "zimage", image, "--text-offset", "0x8000", "--codec", "xz",
                   "-o", zimage])
        count, size = meter(zimage, image, "--board", board)
        peer_count, peer_size = meter(kernel_path(f"debian/{name}.vmlinuz"), image,
                                      "--board", board)
        yield [board, millions(count), millions(peer_count),
               judged(count / peer_count, MOST_INSTRUCTIONS), f"{size:,}", f"{peer_size:,}"]
