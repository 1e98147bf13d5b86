"""Random assembly sources: sections of every kind, with symbols that refer to each other."""
import random
from typing import NamedTuple


class Kind(NamedTuple):
    flags: str
    type: str
    names: tuple[str, ...]


KINDS = {
    "code": Kind("ax", "progbits", (".text", ".text.a", ".text.b", ".text.zz", ".text.startup",
                                    ".fast", ".init")),
    "constant": Kind("a", "progbits", (".rodata", ".rodata.a", ".rodata.b", ".vectors", ".table.1",
                                       ".table.2", ".table.10", "commands")),
    "data": Kind("aw", "progbits", (".data", ".data.a", ".data.b", ".config", "hooks")),
    "zeros": Kind("aw", "nobits", (".bss", ".bss.a", ".bss.b", ".noinit", ".buffers")),
    "array": Kind("aw", "init_array", (".init_array", ".init_array.00100", ".init_array.5",
                                       ".init_array.20")),
    "tls": Kind("awT", "progbits", (".tdata",)),
    "tls zeros": Kind("awT", "nobits", (".tbss",)),
    "note": Kind("a", "note", (".note.a", ".note.b")),
    "remark": Kind("", "progbits", (".comment.x", ".debug_x", ".info")),
}
SIZES = (0, 1, 2, 3, 4, 4, 8, 13, 32, 100, 700)
WEIGHTS = (8, 6, 6, 5, 2, 0.4, 0.4, 0.5, 1)
FILES = ("main.o", "b.o", "a.o", "m1.o", "m0.o")  # those from the fourth on are in lib.a
OVERLAY_INPUTS = tuple(f".ov{number}" for number in range(6))


class Objects:
    """The sections are chosen first, and the references once the script's symbols are known."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.files = FILES[:rng.randint(1, len(FILES))]
        self.symbols: list[str] = []  # those that a script may use
        self.lines = {file: self.choose_sections() for file in self.files}
        self.lines["main.o"] += [".text", ".global _start", "_start: .byte 1, 2"]
        self.lines["main.o"] += [".global function", ".thumb_func", "function: .byte 3, 4"]

    def choose_sections(self) -> list[str]:
        rng = self.rng
        lines = []
        for kind in rng.choices(list(KINDS.values()), WEIGHTS, k=rng.randint(2, 9)):
            lines += self.section(rng.choice(kind.names), kind)
        if rng.random() < 0.3:
            lines.append(f".comm common{rng.randrange(1 << 30)}, {rng.randint(1, 40)}, 8")
        return lines

    def add_linked_sections(self) -> None:
        """Tables with SHF_LINK_ORDER, which share their names with plain sections."""
        rng = self.rng
        for lines in self.lines.values():
            # What is linked to an empty output section may sort elsewhere, as the manual says.
            labels = [line[:-1] for line, after in zip(lines, lines[1:])
                      if line[:-1] in self.symbols and after.startswith(".fill")
                      and not after.startswith(".fill 0,")]
            for label in rng.sample(labels, rng.randint(0, len(labels))):
                name = rng.choice((".table.1", ".table.2", ".table.3", ".rodata.a", "commands"))
                lines += [f'.section {name}, "ao", %progbits, {label}',
                          f".balign {rng.choice((1, 1, 4))}", f".byte {rng.randint(1, 255)}"]

    def section(self, name: str, kind: Kind, least: int = 0) -> list[str]:
        rng = self.rng
        symbol = f"o{rng.randrange(1 << 30):x}_"
        size = max(least, int("T" in kind.flags), rng.choice(SIZES))
        lines = [f'.section {name}, "{kind.flags}", %{kind.type}',
                 f".balign {rng.choice((1, 1, 2, 4, 4, 4, 8, 16, 64))}",
                 f".global {symbol}", f"{symbol}:"]
        if kind.flags in ("ax", "a", "aw"):
            self.symbols.append(symbol)
        if kind.type == "nobits":
            return lines + [f".zero {size}"] * (size > 0)
        if kind.type == "note":
            return lines + [".word 0, 0, 1"]
        if kind.type == "init_array":
            return lines + [f".word {rng.randrange(1 << 32)}"]
        return lines + [f".fill {size}, 1, {rng.randint(1, 255)}"]

    def add_overlay_input(self, name: str) -> None:
        kind = KINDS[self.rng.choice(("code", "code", "data", "constant"))]
        self.lines["main.o"] += self.section(name, kind, least=1)

    def refer_to(self, symbols: list[str]) -> None:
        self.lines["main.o"] += [".text"] + [f".4byte {symbol}" for symbol in symbols]

    def sources(self) -> dict[str, str]:
        return {file: "\n".join(lines) + "\n" for file, lines in self.lines.items()}
