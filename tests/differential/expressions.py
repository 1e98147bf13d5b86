"""Random expressions, over whatever the script has named so far."""
import random

OPERATORS = ("+", "+", "-", "-", "*", "&", "|", "==", "!=", "<", "<=", ">", ">=", "&&", "||")


class Expressions:
    def __init__(self, rng: random.Random, symbols: list[str]) -> None:
        self.rng = rng
        self.symbols = list(symbols)
        self.sections: list[str] = []
        # Those without AT(address), which GNU ld would evaluate again for LOADADDR.
        self.loaded_sections: list[str] = []
        self.regions: list[str] = []

    def number(self) -> str:
        value = self.rng.choice((0, 1, 2, 3, 4, 7, 8, 16, 100, 0x1000))
        spellings = (f"{value}", f"{value:#x}", f"0{value:o}", f"0{value:x}h", f"{value % 5}K")
        return self.rng.choices(spellings, (6, 6, 1, 1, 1))[0]

    def alignment(self) -> int:
        return self.rng.choice((1, 2, 4, 4, 4, 8, 16, 32, 256))

    def leaf(self) -> str:
        rng = self.rng
        choices = [self.number(), self.number(), ".", ".", f"ALIGN({self.alignment()})",
                   f"NEXT({self.alignment()})", "CONSTANT(MAXPAGESIZE)", "DEFINED(nothing)"]
        if self.symbols:
            choices += rng.choices(self.symbols, k=4) + [f"DEFINED({rng.choice(self.symbols)})"]
        if self.sections:
            choices += [f"{function}({rng.choice(self.sections)})"
                        for function in ("ADDR", "SIZEOF", "ALIGNOF")]
        if self.loaded_sections:
            choices.append(f"LOADADDR({rng.choice(self.loaded_sections)})")
        if self.regions:
            choices += [f"{function}({rng.choice(self.regions)})"
                        for function in ("ORIGIN", "LENGTH")]
        return rng.choice(choices)

    def any(self, depth: int = 3) -> str:
        rng = self.rng
        if depth == 0 or rng.random() < 0.35:
            return self.leaf()
        a, b = self.any(depth - 1), self.any(depth - 1)
        shapes = (f"{a} {rng.choice(OPERATORS)} {b}",
                  f"({a} {rng.choice(OPERATORS)} {b})",
                  f"({a} {rng.choice(('/', '%', '<<', '>>'))} {rng.randint(1, 9)})",
                  f"{rng.choice('-~!')}({a})",
                  f"({a} ? {b} : {self.leaf()})",
                  f"{rng.choice(('MAX', 'MIN'))}({a}, {b})",
                  f"ALIGN({a}, {self.alignment()})",
                  f"{rng.choice(('ABSOLUTE', 'ABSOLUTE', 'LOG2CEIL'))}({a})")
        return rng.choices(shapes, (4, 4, 2, 1, 1, 1, 1, 2))[0]
