"""Draws docs/size-and-cycles.svg from the boots of part `boot`. A run that leaves out a codec, or
has another Image, draws nothing.
"""
from collections.abc import Iterator
from pathlib import Path

from boots import kernels_boot, piggys_boot
from chart import Point, chart
from harness import CODECS, Bench, kernel_path

PICTURE = Path(__file__).resolve().parents[2] / "docs/size-and-cycles.svg"
KERNEL_CODECS = ("gzip", "lzo", "lzma", "xz", "lz4")


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Picture", "Points"]
    if bench.image_name != "armhf" or set(bench.codecs) != set(CODECS):
        return
    boots = [*((codec, False, kernels_boot(bench, codec)) for codec in KERNEL_CODECS),
             *((codec, True, piggys_boot(bench, "armhf", codec)) for codec in CODECS)]
    points = [Point(codec, is_piggys, boot.size, boot.cycles["a7"])
              for codec, is_piggys, boot in boots]
    megabytes = kernel_path("debian/armhf.Image").stat().st_size / 1e6
    PICTURE.write_text(chart(points, f"Debian's armmp kernel, {megabytes:.1f} MB unpacked",
                             featured="armz"))
    yield [f"docs/{PICTURE.name}", str(len(points))]
