"""The time and memory of `piggy zimage` on two cores, beside kbuild's compression command alone.
zstd and armz are set against kbuild's xz.
"""
from collections.abc import Iterator

from harness import Bench, judged

# From scripts/Makefile.lib and scripts/xz_wrap.sh in Linux 6.1.
KBUILD_XZ = "xz --check=crc32 --arm --lzma2=,dict=32MiB"
# codec: (kbuild's command, the longest time as a share of that command's)
TARGETS = {
    "armz": (KBUILD_XZ, 0.75),
    "lzma": ("lzma -9", 1.0),
    "xz": (KBUILD_XZ, 0.75),
    "gzip": ("gzip -n -f -9", 0.7),
    "lzo": ("lzop -9", 0.7),
    "lz4": ("lz4 -l -9 - -", 0.7),
    "zstd": (KBUILD_XZ, 1.0),
}
MOST_MIB = 1024


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Codec", "piggy, wall (CPU)", "kbuild", "Ratio", "piggy, peak MiB", "kbuild"]
    output = bench.work / "output"
    for codec in bench.codecs:
        command, longest = TARGETS[codec]
        ours, theirs = bench.race(bench.zimage_command(codec, output),
                                  ["sh", "-c", f'cat "$0" | {command} >"$1"', bench.image, output])
        yield [codec, *(f"{cost.wall:.2f} s ({cost.cpu:.2f} s)" for cost in (ours, theirs)),
               judged(ours.wall / theirs.wall, longest, digits=2),
               judged(ours.peak_mib, MOST_MIB, digits=0), f"{theirs.peak_mib:.0f}"]
