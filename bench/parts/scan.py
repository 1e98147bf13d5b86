"""`piggy info --scan` on dumps of 512 MiB in the page cache, beside a plain read of the same file
by `cat`. Each dump ends with a uImage. "Flash" is half erased and half noise, as compressed or
encrypted partitions are. "Programs" is the Image over and over, like a file system of code.
"""
import json
import random
from collections.abc import Iterator

from harness import Bench, judged, kernel_path, output_of, repeated

SIZE = 512 << 20
LONGEST = 2
TIMES = 5


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Dump", "Found", "cat", "piggy, one thread", "piggy, two threads", "Ratio"]
    uimage, dump = bench.work / "uImage", bench.work / "dump"
    output_of([bench.piggy, "uimage", kernel_path(f"stock/{bench.image_name}.xz.zImage"),
               "-o", uimage])
    noise = random.Random(0).randbytes(16 << 20)
    fillings = {"flash": noise + b"\xff" * len(noise), "programs": bench.image.read_bytes()}
    for name, filling in fillings.items():
        with dump.open("wb") as file:
            while file.tell() < SIZE:
                file.write(filling[:SIZE - file.tell()])
            file.write(uimage.read_bytes())
        scan = [bench.piggy, "info", "--scan", dump]
        found = json.loads(output_of([*scan, "--json"]))["images"]
        read, one, two = (cost.wall / TIMES for cost in bench.race(
            *(repeated(TIMES, each) for each in (["cat", dump], [*scan, "-j", "1"], scan))))
        yield [name, str(len(found)), *(f"{1000 * time:.0f} ms" for time in (read, one, two)),
               judged(two / read, LONGEST, digits=2)]
    dump.unlink()
