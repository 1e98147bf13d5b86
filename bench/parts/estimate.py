"""The instructions and cycles that `advise` and `check` estimate, against the meters' counts, on
kernels that tools/fit-time-model does not use. The error is the difference as a share of the count.
The last row is the kernel's own stub, as `advise` shows it.
"""
import json
from collections.abc import Iterator
from typing import Any

from boots import Boot, debians_boot, piggys_boot
from harness import Bench, judged, millions, output_of

# (the kernel, the core for piggy, that core's model)
TRIALS = (("armel", "arm926", "arm926"), ("armhf", "cortex-a7", "a7"), ("armhf", "cortex-a9", "a9"),
          ("thumb", "cortex-a7", "a7"), ("arm64", "cortex-a53", "a53"))
MOST_INSTRUCTION_ERROR, MOST_CYCLE_ERROR = 0.10, 0.15


def errors_of(estimate: dict[str, Any], boot: Boot, model: str) -> Iterator[str]:
    for guess, count, limit in (
            (estimate["instructions"], boot.instructions, MOST_INSTRUCTION_ERROR),
            (estimate["cycles"], boot.cycles[model], MOST_CYCLE_ERROR)):
        yield from (millions(guess), millions(count), judged(abs(guess - count) / count, limit))


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Kernel", "Model", "Codec", "Instructions", "Count", "Error", "Cycles", "Count", "Error"]
    for kernel, core, model in TRIALS:
        for codec in bench.codecs:
            boot = piggys_boot(bench, kernel, codec)
            report = output_of([bench.piggy, "check", boot.zimage, "--core", core, "--json"])
            yield [kernel, model, codec, *errors_of(json.loads(report), boot, model)]
    if "xz" in bench.codecs:
        boot = debians_boot(bench, "armel")
        report = output_of([bench.piggy, "advise", boot.zimage, "--core", "arm926",
                            "--storage", "1MB/s", "--json"])
        yield ["armel", "arm926", "Debian's xz",
               *errors_of(json.loads(report)["shipped"], boot, "arm926")]
