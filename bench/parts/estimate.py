"""The instructions that `advise` and `check` estimate, against bootmeter's count, on kernels that
tools/fit-time-model does not use. The error is the difference as a share of the count.
"""
import json
from collections.abc import Iterator

from harness import Bench, judged, kernel_path, meter, millions, output_of

# name: (the reference kernel, the core for piggy, the board for bootmeter)
KERNELS = {
    "armel": ("debian/armel.vmlinuz", "arm926", "arm926"),
    "armhf": ("debian/armhf.vmlinuz", "cortex-a15", "a15"),
    "arm64": ("debian/arm64.vmlinuz", "cortex-a53", "a53"),
}


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Kernel", "Codec", "Estimate", "Count", "Error"]
    zimage, parts = bench.work / "zImage", bench.work / "parts"
    for name, (file, core, board) in KERNELS.items():
        output_of([bench.piggy, "unpack", kernel_path(file), "-o", parts / name])
        for codec in bench.codecs:
            output_of([bench.piggy, "zimage", kernel_path(file), "--codec", codec, "-o", zimage])
            report = output_of([bench.piggy, "check", zimage, "--core", core, "--json"])
            estimate = json.loads(report)["instructions"]
            count, _ = meter(zimage, parts / name / "Image", "--board", board)
            yield [name, codec, millions(estimate), millions(count),
                   judged(abs(estimate - count) / count, 0.10)]
