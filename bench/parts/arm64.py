"""Debian's cloud kernel on QEMU's Cortex-A53: the whole of piggy's stub, beside the usual route,
which is U-Boot unpacking a `gzip -9` Image.gz. Only U-Boot's `unzip` command is counted.
"""
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from harness import TOOLS, Bench, judged, kernel_path, meter, millions, output_of

LARGEST_XZ = 0.25
READ_COUNTER = struct.pack("<2I", 0xD53BE040, 0xD65F03C0)  # mrs x0, cntvct_el0; ret
INSTRUCTIONS_A_TICK = 16  # with one instruction a nanosecond, and a counter of 62.5 MHz


def count_u_boot(packed: Path, work: Path) -> int:
    (work / "counter").write_bytes(READ_COUNTER)
    console = output_of([TOOLS / "qemu-boot", "--arch", "arm64", "--until", "^counted",
                         "--load", "0x44000000", work / "counter", "--load", "0x48000000", packed,
                         "--u-boot", "go 44000000; unzip 48000000 4c000000 || reset; go 44000000",
                         "--u-boot", "echo counted", "--", "-icount", "shift=0"])
    before, after = (int(ticks, 16) for ticks in re.findall(r"rc = (\w+)", console))
    return (after - before) * INSTRUCTIONS_A_TICK


def measure(bench: Bench) -> Iterator[list[str]]:
    image = kernel_path("debian/arm64.vmlinuz")
    image_size, packed = image.stat().st_size, bench.work / "Image.gz"
    output_of(["sh", "-c", 'gzip -n -9 <"$0" >"$1"', image, packed])
    peer_count, peer_size = count_u_boot(packed, bench.work), packed.stat().st_size

    yield ["Route", "Instructions", "Ratio", "Bytes", "Of the Image"]
    yield ["U-Boot, gzip", millions(peer_count), "1", f"{peer_size:,}",
           f"{peer_size / image_size:.3f}"]
    for codec in bench.codecs:
        zimage = bench.work / "zImage"
        output_of([bench.piggy, "zimage", image, "--codec", codec, "-o", zimage])
        count, size = meter(zimage, image)
        share = size / image_size
        yield [f"piggy, {codec}", millions(count), f"{count / peer_count:.3f}", f"{size:,}",
               judged(share, LARGEST_XZ) if codec == "xz" else f"{share:.3f}"]
