"""Bytes of flash with -flto, for the programs of part `folding`. The peers are GNU ld with the same
plug-in and, for clang, the lld of its own version. Piggy's program is run in QEMU, and must print
what GNU ld's does.
"""
import sys
from collections.abc import Iterator
from pathlib import Path

from firmware import PROGRAMS, Board, compilers, flash_of, printed_by
from harness import Bench, judged, output_of

MOST = 1.01  # of the smaller peer's


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Program", "Compiler", "Without", "piggy", "GNU ld", "lld", "Of the smaller"]
    board = Board(bench, "ld.lld")
    plugin = Path(output_of(["clang", "-print-resource-dir"]).strip()).parents[1] / "LLVMgold.so"
    tuning = "-Wl,-plugin-opt=mcpu=cortex-m3"
    for language, source in PROGRAMS.items():
        for name, compiler in compilers(source).items():
            board.compile(compiler, source)
            without = flash_of(board.link("piggy"))
            board.compile([*compiler, "-flto"], source)
            flags = (["-flto", "-Os"] if name == "GCC"
                     else ["-fno-lto", f"-Wl,-plugin,{plugin}", tuning])
            ours, gnu = board.link("piggy", *flags), board.link("gnu", *flags)
            if printed_by(ours) != printed_by(gnu):
                sys.exit(f"{source.name} from {name} prints something else with piggy")
            peers = [flash_of(gnu)]
            if name == "clang":
                peers.append(flash_of(board.link("lld", "-fno-lto", tuning)))
            yield [language, name, *(f"{size:,}" for size in (without, flash_of(ours), *peers)),
                   *[""] * (2 - len(peers)), judged(flash_of(ours) / min(peers), MOST)]
