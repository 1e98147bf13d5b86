"""Twenty runs of piggy-objcopy on the small kernel's vmlinux, beside as many of GNU objcopy."""
from collections.abc import Iterator

from harness import Bench, judged, kernel_path, repeated

BATCH = 20


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Format", "piggy, a run", "GNU", "Ratio"]
    for name in ("binary", "ihex", "srec"):
        flags = ["-O", name, "-S", str(kernel_path("small/vmlinux")), str(bench.work / "output")]
        ours, theirs = bench.race(*(repeated(BATCH, [tool, *flags]) for tool in
                                    (f"{bench.piggy}-objcopy", "arm-linux-gnueabihf-objcopy")))
        yield [name, *(f"{cost.wall / BATCH * 1000:.1f} ms" for cost in (ours, theirs)),
               judged(ours.wall / theirs.wall, 1, digits=2)]
