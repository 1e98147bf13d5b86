"""The cycle models against times that were published for two boards (linux-arm-kernel, February
2012). Those are of the kernel's own stub, so that is what is measured, on the small kernel. Its
cycles are scaled by the size of the Image and divided by an assumed clock. No price was fitted to
these times, and there is no target.
"""
import itertools
import json
from collections.abc import Iterator
from typing import NamedTuple

from harness import TOOLS, Bench, kernel_path, output_of


class Published(NamedTuple):
    models: tuple[str, ...]
    mhz: int
    image_bytes: float
    seconds: dict[str, float]


BOARDS = {
    "AT91SAM9263": Published(("arm926",), 200, 4.65e6,
                             {"lzo": 0.45, "gzip": 0.94, "xz": 4.82, "lzma": 6.51}),
    "OMAP4430": Published(("a7", "a9"), 1000, 6.97e6,
                          {"lzo": 0.16, "gzip": 0.50, "xz": 1.30, "lzma": 1.40}),
}


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Board", "Model", "Codec", "Published", "Modelled", "Ratio", "By instructions alone"]
    for name, board in BOARDS.items():
        scale = board.image_bytes / kernel_path("small.Image").stat().st_size / (board.mhz * 1e6)
        for model, (codec, seconds) in itertools.product(board.models, board.seconds.items()):
            run = json.loads(output_of([TOOLS / "cachemeter", "--model", model,
                                        kernel_path(f"stock/small.{codec}.zImage")]))
            modelled = run["cycles"] * scale
            yield [f"{name}, {board.mhz} MHz", model, codec, f"{seconds:.2f} s",
                   f"{modelled:.2f} s", f"{modelled / seconds:.2f}",
                   f"{run['instructions'] * scale / seconds:.2f}"]
