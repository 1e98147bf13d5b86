"""What ten times the input costs: the Image, and ten copies of it, each with its bytes renumbered
so that no copy matches another. CPU time and peak memory. The usual time is the mean of ten runs in
a row, since a short run alone would fit into a quiet spell more often than the long one.
"""
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Command, judged, repeated

MOST = 12.5
BATCH = 10


def steps(bench: Bench, image: Path) -> dict[str, Command]:
    zimage = image.with_suffix(".zImage")
    pack: list[str | Path] = [bench.piggy, "zimage", image, "--text-offset", bench.text_offset,
                              "-o", zimage, "--codec"]
    return {**{f"zimage, {codec}": [*pack, codec] for codec in ("lz4", "gzip", "armz", "zstd")},
            "info": [bench.piggy, "info", zimage],
            "unpack": [bench.piggy, "unpack", zimage, "-o", image.with_suffix(".parts")]}


def measure(bench: Bench) -> Iterator[list[str]]:
    usual, large = bench.work / "usual", bench.work / "large"
    image = bench.image.read_bytes()
    usual.write_bytes(image)
    large.write_bytes(b"".join(image.translate(bytes(byte ^ key for byte in range(256)))
                               for key in range(10)))
    yield ["Command", "Usual", "Ten times", "Time", "Memory"]
    for (name, small), big in zip(steps(bench, usual).items(), steps(bench, large).values()):
        batch, ten = bench.race(repeated(BATCH, small), big)
        one = batch._replace(cpu=batch.cpu / BATCH)
        yield [name, *(f"{cost.cpu:.2f} s, {cost.peak_mib:.0f} MiB" for cost in (one, ten)),
               judged(ten.cpu / one.cpu, MOST, digits=1),
               judged(ten.peak_mib / one.peak_mib, MOST, digits=1)]
