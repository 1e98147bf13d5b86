"""Debian's cloud kernel on QEMU's Cortex-A53: the whole of piggy's stub, beside the usual route,
which is U-Boot unpacking a `gzip -9` Image.gz. Only U-Boot's `unzip` command is counted, and
only in instructions. Each second figure is for a byte of the Image.
"""
import re
from collections.abc import Iterator
from pathlib import Path

from boots import image_of, piggys_boot
from comparison import Limits
from harness import TOOLS, Bench, judged, millions, output_of

# For each byte of the Image. The cycles are the a7 model's, as in every other target.
TARGETS = {
    "armz": Limits(size=0.25, instructions=8, cycles=13),
    "xz": Limits(size=0.25),
    "lz4": Limits(instructions=2.377),  # 0.7 of the 93.2 M for 27.43 MB that it takes in C++ alone
}


def count_u_boot(packed: Path) -> int:
    """To within a million: QEMU gives each instruction 1024 ns, and U-Boot reads the clock chip."""
    console = output_of([TOOLS / "qemu-boot", "--arch", "arm64", "--until", "^counted",
                         "--load", "0x48000000", packed, "--u-boot",
                         "md 9010000 1; unzip 48000000 4c000000 && md 9010000 1 && echo counted",
                         "--", "-icount", "shift=10,sleep=off", "-rtc", "clock=vm"])
    before, after = (int(seconds, 16) for seconds in re.findall(r"09010000: (\w+)", console))
    return (after - before) * 10**9 // 1024


def measure(bench: Bench) -> Iterator[list[str]]:
    image = image_of(bench, "arm64")
    image_size, packed = image.stat().st_size, bench.work / "Image.gz"
    output_of(["sh", "-c", 'gzip -n -9 <"$0" >"$1"', image, packed])
    peer_count, peer_size = count_u_boot(packed), packed.stat().st_size

    yield ["Route", "Bytes", "A byte", "Instructions", "A byte", "Cycles", "A byte", "Cycles, a53"]
    yield ["U-Boot, gzip", f"{peer_size:,}", f"{peer_size / image_size:.3f}", millions(peer_count),
           f"{peer_count / image_size:.2f}", "", "", ""]
    for codec in bench.codecs:
        boot, limits = piggys_boot(bench, "arm64", codec), TARGETS.get(codec, Limits())
        yield [f"piggy, {codec}", f"{boot.size:,}", judged(boot.size / image_size, limits.size),
               millions(boot.instructions),
               judged(boot.instructions / image_size, limits.instructions, digits=2),
               millions(boot.cycles["a7"]),
               judged(boot.cycles["a7"] / image_size, limits.cycles, digits=2),
               millions(boot.cycles["a53"])]
