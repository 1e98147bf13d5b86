"""Bytes of flash that --icf saves, beside lld 19 on the same objects: a C program with newlib, and
a C++ one with templates and libstdc++, for a Cortex-M3 at -Os with --gc-sections. Each linker's
saving is against its own link without --icf. Every program that piggy folds is run in QEMU, and
must print what it does unfolded.
"""
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import MISSED, Bench, Command, output_of

ROOT = Path(__file__).resolve().parents[2]
FIRMWARE = ROOT / "tests/link/firmware"
PROGRAMS = {"C": ROOT / "bench/programs/library.c", "C++": ROOT / "bench/programs/templates.cc"}
FLAGS = ["-mcpu=cortex-m3", "-Os", "-ffunction-sections", "-fdata-sections"]


def compilers(source: Path) -> dict[str, Command]:
    language = "-xc++" if source.suffix == ".cc" else "-xc"
    listing = output_of(["sh", "-c", f"arm-none-eabi-gcc {FLAGS[0]} {language} -E -v - 2>&1 <&-;:"])
    headers = [f"-isystem{line.strip()}" for line in listing.splitlines()
               if line.startswith(" /") and line.count(" ") == 1 and "eabi/include" in line]
    standard = ["-std=c++17"] * (source.suffix == ".cc")
    return {"GCC": ["arm-none-eabi-gcc", *FLAGS],
            "clang": ["clang", "--target=arm-none-eabi", "-fshort-enums", *FLAGS, *standard,
                      *headers]}


def flash_of(program: Path) -> int:
    """The sections that are stored. The linkers pad between them differently."""
    text, data = output_of(["arm-none-eabi-size", program]).splitlines()[1].split()[:2]
    return int(text) + int(data)


def printed_by(program: Path) -> str:
    return output_of(["timeout", "60", "qemu-system-arm", "-M", "mps2-an385", "-display", "none",
                      "-semihosting", "-kernel", program])


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Program", "Compiler", "Unfolded", "safe", "lld's safe", "all", "lld's all"]
    lld = bench.work / "lld"
    lld.mkdir()
    (lld / "ld").write_text('#!/bin/sh\nexec ld.lld-19 --target2=rel -z norelro "$@"\n')
    (lld / "ld").chmod(0o755)
    script = bench.work / "board.ld"
    script.write_text("flash_start = 0; ram_start = 0x20000000;\n"
                      + (FIRMWARE / "board.ld").read_text())
    start, unit = bench.work / "start.o", bench.work / "program.o"
    output_of(["arm-none-eabi-gcc", *FLAGS, "-c", FIRMWARE / "start.c", "-o", start])

    def link(folder: Path, mode: str) -> Path:
        program = bench.work / f"{folder.name}.{mode}.elf"
        output_of(["arm-none-eabi-g++", FLAGS[0], f"-B{folder}", "--specs=rdimon.specs", "-T",
                   script, start, unit, f"-Wl,--gc-sections,--icf={mode}", "-o", program])
        return program

    ours = bench.piggy.parent / "libexec/piggy"
    for language, source in PROGRAMS.items():
        for name, compiler in compilers(source).items():
            output_of([*compiler, "-c", source, "-o", unit])
            plain = link(ours, "none")
            cells = []
            for mode in ("safe", "all"):
                folded = link(ours, mode)
                if printed_by(folded) != printed_by(plain):
                    sys.exit(f"{source.name} from {name} prints something else with --icf={mode}")
                saved = flash_of(plain) - flash_of(folded)
                theirs = flash_of(link(lld, "none")) - flash_of(link(lld, mode))
                cells += [f"{saved:,}" + f" ({MISSED})" * (saved < theirs), f"{theirs:,}"]
            yield [language, name, f"{flash_of(plain):,}", *cells]
