"""Two programs with their libraries, built by GCC or clang and linked by any of three linkers."""
from pathlib import Path

from harness import Bench, Command, output_of

ROOT = Path(__file__).resolve().parents[1]
FIRMWARE = ROOT / "tests/link/firmware"
PROGRAMS = {"C": ROOT / "bench/programs/library.c", "C++": ROOT / "bench/programs/templates.cc"}
FLAGS = ["-mcpu=cortex-m3", "-Os", "-ffunction-sections", "-fdata-sections"]


def compilers(source: Path) -> dict[str, Command]:
    language = "-xc++" if source.suffix == ".cc" else "-xc"
    listing = output_of(["sh", "-c",
                         f"arm-none-eabi-gcc {FLAGS[0]} {language} -E -v /dev/null 2>&1"])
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


class Board:
    """A Cortex-M3. gcc runs each linker, and adds the libraries."""

    def __init__(self, bench: Bench, lld: str) -> None:
        self.work = bench.work / lld
        self.work.mkdir()
        (self.work / "ld").write_text(f'#!/bin/sh\nexec {lld} --target2=rel -z norelro "$@"\n')
        (self.work / "ld").chmod(0o755)
        self.choices: dict[str, list[str]] = {
            "piggy": [f"-B{bench.piggy.parent}/libexec/piggy"], "gnu": [],
            "lld": [f"-B{self.work}"]}
        self.script = self.work / "board.ld"
        self.script.write_text("flash_start = 0; ram_start = 0x20000000;\n"
                               + (FIRMWARE / "board.ld").read_text())
        self.start, self.unit = self.work / "start.o", self.work / "program.o"
        output_of(["arm-none-eabi-gcc", *FLAGS, "-c", FIRMWARE / "start.c", "-o", self.start])
        self.links = 0

    def compile(self, compiler: Command, source: Path) -> None:
        output_of([*compiler, "-c", source, "-o", self.unit])

    def link(self, linker: str, *flags: str) -> Path:
        self.links += 1
        program = self.work / f"{self.links}.elf"
        output_of(["arm-none-eabi-g++", *FLAGS, *self.choices[linker], "--specs=rdimon.specs",
                   "-T", self.script, self.start, self.unit, "-Wl,--gc-sections", *flags,
                   "-o", program])
        return program
