"""What ten times the input costs the linker, in CPU time, for shapes that invite work on every pair
of things. The usual time is the mean of ten links in a row. GNU ld links the larger input once; it
has no overlay manager, so it is beside the rows that need none.
"""
import contextlib
import random
import subprocess
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from harness import Bench, Command, cpu_of_children, judged, output_of, repeated

MOST_GROWTH = 15
BATCH = 10
GNU_PATIENCE = 10  # seconds
MANAGED = ["--overlay-manager"]
PACKED = [*MANAGED, "--compress-overlays=lz4", "--compress-data=lz4", "--overlay-checksum"]
MAPS = ["-Map=map", "--map-html=page"]

# Makes an input of the given size in the current folder, and returns the linker's arguments.
Shape = Callable[[int], list[str]]


def assemble(lines: Iterable[str]) -> Path:
    Path("a.s").write_text("\n".join([".syntax unified", ".thumb", *lines, ""]))
    output_of(["arm-none-eabi-as", "-mcpu=cortex-m3", "a.s", "-o", "a.o"])
    return Path("a.o")


def function(name: str, body: str) -> str:
    return f".global {name}; .type {name}, %function; {name}: {body}"


def chain_of_objects(count: int) -> list[bytes]:
    """Each calls the one before. They are copies of one object, with other digits in the names."""
    model = assemble([function("fAAAAAA", "b.w fBBBBBB")]).read_bytes()
    first = assemble([function("f000000", "bx lr")]).read_bytes()
    return [first, *(model.replace(b"AAAAAA", b"%06d" % number)
                     .replace(b"BBBBBB", b"%06d" % (number - 1)) for number in range(1, count))]


def archive(count: int) -> list[str]:
    with open("lib.a", "wb") as file:
        file.write(b"!<arch>\n")
        for number, content in enumerate(chain_of_objects(count)):
            file.write(f"{f'o{number}.o/':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(content):<10}`\n"
                       .encode() + content + b"\n" * (len(content) % 2))
    output_of(["arm-none-eabi-ranlib", "lib.a"])
    return [f"--entry=f{count - 1:06}", "lib.a"]


def patterns(count: int) -> list[str]:
    names = [f"o{number}.o" for number in range(count)]
    for name, content in zip(names, chain_of_objects(count)):
        Path(name).write_bytes(content)
    lines = "".join(f"*{name}(.text .text.*)\n" for name in names)
    Path("s.ld").write_text(f"SECTIONS {{ .text : {{\n{lines}}} }}\n")
    return ["--entry=f000000", "-T", "s.ld", *names]


def overlays(count: int, options: list[str], in_window: int = 0, calls: int = 1) -> list[str]:
    """Each calls the next through resident code, and `calls` - 1 others at random. The members of
    a window lie as far apart in that chain as they can."""
    choose = random.Random(count).randrange
    lines = [function("_start", "bl piggy_unpack_data" if PACKED[2] in options else "nop"),
             "b.w f0", ".data", ".space 400"]
    for number in range(count):
        others = "".join(f"bl f{choose(count)}; " for _ in range(calls - 1))
        onward = f"b.w f{number + 1}" if number + 1 < count else "bx lr"
        lines += [f'.section .o{number}, "ax"',
                  function(f"f{number}", f"push {{lr}}; bl r{number}; {others}pop {{pc}}"),
                  ".space 100", ".text", function(f"r{number}", onward)]
    windows = count // (in_window or count)
    script = "".join(
        "OVERLAY : {\n" + "".join(f".o{number} {{ *(.o{number}) . = ALIGN(4); }}\n"
                                  for number in range(window, count, windows))
        + "} >RAM AT>FLASH\n" for window in range(windows))
    Path("s.ld").write_text(f"""
        MEMORY {{ FLASH : ORIGIN = 0, LENGTH = 16M  RAM : ORIGIN = 0x20000000, LENGTH = 16M }}
        SECTIONS {{ .text : {{ *(.text) }} >FLASH {script}
                   .data : {{ *(.data) }} >RAM AT>FLASH .bss : {{ *(.bss) }} >RAM }}""")
    return [str(assemble(lines)), "-T", "s.ld", *options]


# The larger size, and what there is so much of.
SHAPES: list[tuple[int, str, Shape]] = [
    (30_000, "archive members, each wanted by the next", archive),
    (5_000, "script lines such as `*o12.o(.text .text.*)`", patterns),
    (5_000, "overlays in one window, no manager", partial(overlays, options=[])),
    (5_000, "overlays in one window", partial(overlays, options=MANAGED)),
    (5_000, "overlays in one window, packed", partial(overlays, options=PACKED)),
    (5_000, "overlays, two to a window, both maps",
     partial(overlays, options=MANAGED + MAPS, in_window=2)),
    (5_000, "overlays, ten to a window, ten calls in each, packed, both maps",
     partial(overlays, options=PACKED + MAPS, in_window=10, calls=10))]


def gnu_ld(arguments: list[str]) -> str:
    before = cpu_of_children()
    try:
        subprocess.run(["arm-none-eabi-ld", *arguments, "-o", "gnu.elf"], check=True,
                       timeout=GNU_PATIENCE)
    except subprocess.TimeoutExpired:
        return f"stopped after {GNU_PATIENCE} s"
    return f"{cpu_of_children() - before:.2f} s"


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Input", "A tenth of it", "piggy", "GNU ld", "Growth"]
    for row, (size, name, shape) in enumerate(SHAPES):
        links: list[Command] = []
        for count in (size // 10, size):
            folder = bench.work / f"growth-{row}-{count}"
            folder.mkdir()
            with contextlib.chdir(folder):
                arguments = shape(count)
            links.append(["env", "-C", folder, bench.piggy, "link", *arguments, "-o", "a.elf"])
        batch, large = bench.race(repeated(BATCH, links[0]), links[1])
        with contextlib.chdir(folder):
            peer = "" if MANAGED[0] in arguments else gnu_ld(arguments)
        small = batch.cpu / BATCH
        yield [f"{size:,} {name}", f"{small:.3f} s", f"{large.cpu:.3f} s", peer,
               judged(large.cpu / small, MOST_GROWTH, 1)]
