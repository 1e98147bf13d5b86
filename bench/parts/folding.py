"""Bytes of flash that --icf saves, beside lld 19 on the same objects: a C program with newlib, and
a C++ one with templates and libstdc++, for a Cortex-M3 at -Os with --gc-sections. Each linker's
saving is against its own link without --icf. Every program that piggy folds is run in QEMU, and
must print what it does unfolded.
"""
import sys
from collections.abc import Iterator

from firmware import PROGRAMS, Board, compilers, flash_of, printed_by
from harness import MISSED, Bench


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Program", "Compiler", "Unfolded", "safe", "lld's safe", "all", "lld's all"]
    board = Board(bench, "ld.lld-19")
    for language, source in PROGRAMS.items():
        for name, compiler in compilers(source).items():
            board.compile(compiler, source)
            plain, llds_plain = board.link("piggy"), board.link("lld")
            cells = []
            for flag in ("-Wl,--icf=safe", "-Wl,--icf=all"):
                folded = board.link("piggy", flag)
                if printed_by(folded) != printed_by(plain):
                    sys.exit(f"{source.name} from {name} prints something else with {flag}")
                saved = flash_of(plain) - flash_of(folded)
                theirs = flash_of(llds_plain) - flash_of(board.link("lld", flag))
                cells += [f"{saved:,}" + f" ({MISSED})" * (saved < theirs), f"{theirs:,}"]
            yield [language, name, f"{flash_of(plain):,}", *cells]
