"""`piggy info --scan` on dumps of 512 MiB, beside a plain read of the same file by `cat`. Each dump
ends with a uImage. "Flash" is half erased and half noise, as compressed or encrypted partitions
are. "Code" is the Image over and over, like a file system of programs.
"""
import json
import os
import random
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Command, Cost, judged, kernel_path, output_of, repeated

SIZE = 512 << 20
LONGEST = 2


def write_dump(path: Path, filling: bytes, image: bytes) -> None:
    with path.open("wb") as file:
        while file.tell() < SIZE:
            file.write(filling[:SIZE - file.tell()])
        file.write(image)
        file.flush()
        os.fsync(file.fileno())


def cost_from(source: str, bench: Bench, command: Command, dump: Path) -> Cost:
    if source == "disk":
        with dump.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return bench.cost_of(repeated(1, command))


def shown(cost: Cost) -> str:
    return f"{1000 * cost.wall:.0f} ms ({1000 * cost.cpu:.0f} ms)"


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Dump", "From", "Found", "piggy (CPU)", "cat (CPU)", "Ratio"]
    uimage, dump = bench.work / "uImage", bench.work / "dump"
    output_of([bench.piggy, "uimage", kernel_path(f"stock/{bench.image_name}.xz.zImage"),
               "-o", uimage])
    noise = random.Random(0).randbytes(16 << 20)
    fillings = {"flash": noise + b"\xff" * len(noise), "code": bench.image.read_bytes()}
    for name, filling in fillings.items():
        write_dump(dump, filling, uimage.read_bytes())
        scan: Command = [bench.piggy, "info", "--scan", dump]
        read: Command = ["cat", dump]
        found = json.loads(output_of([*scan, "--json"]))["images"]
        for source in ("disk", "page cache"):
            rounds = [[cost_from(source, bench, each, dump) for each in (scan, read)]
                      for _ in range(bench.runs)]
            ours, theirs = (min(costs) for costs in zip(*rounds))
            yield [name, source, str(len(found)), shown(ours), shown(theirs),
                   judged(ours.wall / theirs.wall, LONGEST, digits=2)]
    dump.unlink()
