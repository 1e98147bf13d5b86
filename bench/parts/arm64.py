"""Debian's cloud kernel on QEMU's Cortex-A53: the whole of piggy's stub, beside the usual route,
which is U-Boot unpacking a `gzip -9` Image.gz. Only U-Boot's `unzip` command is counted.
"""
import re
from collections.abc import Iterator
from pathlib import Path

from harness import TOOLS, Bench, judged, kernel_path, meter, millions, output_of

LARGEST_XZ = 0.25


def count_u_boot(packed: Path) -> int:
    """To within a million: QEMU gives each instruction 1024 ns, and U-Boot reads the clock chip."""
    console = output_of([TOOLS / "qemu-boot", "--arch", "arm64", "--until", "^counted",
                         "--load", "0x48000000", packed, "--u-boot",
                         "md 9010000 1; unzip 48000000 4c000000 && md 9010000 1 && echo counted",
                         "--", "-icount", "shift=10,sleep=off", "-rtc", "clock=vm"])
    before, after = (int(seconds, 16) for seconds in re.findall(r"09010000: (\w+)", console))
    return (after - before) * 10**9 // 1024


def measure(bench: Bench) -> Iterator[list[str]]:
    image = kernel_path("debian/arm64.vmlinuz")
    image_size, packed = image.stat().st_size, bench.work / "Image.gz"
    output_of(["sh", "-c", 'gzip -n -9 <"$0" >"$1"', image, packed])
    peer_count, peer_size = count_u_boot(packed), packed.stat().st_size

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
