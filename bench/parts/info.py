"""The time of `piggy info` on a compressed kernel, beside the codec library's own tool when it only
decodes and verifies the same stream. Both run on one core. No other tool reads armz.
"""
import json
import os
import shlex
from collections.abc import Iterator, Sequence

from harness import Bench, judged, kernel_path, output_of

LONGEST = 1.3
TESTERS = {"lzma": "lzma -t", "xz": "xz -t", "gzip": "libdeflate-gzip -t", "lzo": "lzop -t",
           "lz4": "lz4 -t", "zstd": "zstd -t"}


def times_of(bench: Bench, commands: Sequence[str]) -> list[float]:
    """One turn each. A run may take a hundredth of a second, so the timer starts no shell."""
    report = bench.work / "times.json"
    output_of(["taskset", "-c", str(min(os.sched_getaffinity(0))), "hyperfine", "--shell=none",
               "--runs=3", "--export-json", report, *commands])
    return [result["min"] for result in json.loads(report.read_text())["results"]]


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Codec", "Stub", "piggy info", "The library's tool", "Ratio"]
    for codec in filter(TESTERS.__contains__, bench.codecs):
        # The kernel's own stub has no zstd.
        if codec == "zstd":
            zimage = bench.work / "zImage"
            output_of(bench.zimage_command(codec, zimage))
        else:
            zimage = kernel_path(f"stock/{bench.image_name}.{codec}.zImage")
        tree = json.loads(output_of([bench.piggy, "info", zimage, "--json"]))["tree"]
        payload = tree["parts"][0]
        end = payload["offset"] + payload["size"] - 4 * payload["size_word"]
        stream = bench.work / "stream.gz"  # libdeflate-gzip wants the suffix
        stream.write_bytes(zimage.read_bytes()[payload["offset"]:end])

        commands = (shlex.join([str(bench.piggy), "info", str(zimage)]),
                    f"{TESTERS[codec]} {shlex.quote(str(stream))}")
        rounds = [times_of(bench, commands) for _ in range(bench.runs)]
        ours, theirs = (min(times[turn] for times in rounds) for turn in (0, 1))
        yield [codec, tree["stub"], f"{1000 * ours:.1f} ms", f"{1000 * theirs:.1f} ms",
               judged(ours / theirs, LONGEST, digits=2)]
