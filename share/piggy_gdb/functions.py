"""The function at an address, by the symbol table alone."""
import bisect
import itertools

from .program import Program, Section, Symbol

FUNCTION = 2
GLOBAL = 1


class SectionFunctions:
    def __init__(self, section: Section, symbols: list[Symbol]) -> None:
        self.section = section
        # Of aliases, the one that has a size, and then the global one, comes last and so wins.
        symbols.sort(key=lambda each: (each.value & ~1, each.size != 0, each.info >> 4 == GLOBAL))
        by_start = {symbol.value & ~1: symbol for symbol in symbols}
        self.starts = list(by_start)
        self.names = [symbol.name for symbol in by_start.values()]
        # A function in assembly may have no size, and then reaches to the next.
        nexts = [*self.starts[1:], section.address + section.size]
        self.ends = [start + symbol.size if symbol.size else following
                     for (start, symbol), following in zip(by_start.items(), nexts)]
        self.furthest_ends: list[int] = list(itertools.accumulate(self.ends, max))

    def name_at(self, address: int) -> str | None:
        """The innermost, since a function may have others inside it, as in libgcc."""
        index = bisect.bisect_right(self.starts, address) - 1
        while index >= 0 and address < self.furthest_ends[index]:
            if address < self.ends[index]:
                return self.names[index]
            index -= 1
        return None


class Functions:
    def __init__(self, program: Program) -> None:
        self.program = program
        by_section: dict[int, list[Symbol]] = {}
        for symbol in program.symbols:
            if symbol.info & 0xf == FUNCTION and 0 < symbol.section < len(program.sections):
                by_section.setdefault(symbol.section, []).append(symbol)
        self.sections = [SectionFunctions(program.sections[index], symbols)
                         for index, symbols in by_section.items()]
        self.known: dict[int, dict[int, str]] = {}

    def candidates(self, address: int) -> dict[int, str]:
        """By section index. In a window there may be one for each overlay."""
        if address not in self.known:
            self.known[address] = {each.section.index: name for each in self.sections
                                   if each.section.holds(address)
                                   and (name := each.name_at(address))}
        return self.known[address]

    def running_at(self, address: int) -> list[str]:
        """The candidates that the manager's state on the device does not rule out."""
        candidates = self.candidates(address)
        if len(candidates) > 1:
            for overlay in self.program.loaded():
                if overlay.section.index in candidates:
                    return [candidates[overlay.section.index]]
        return list(candidates.values())
