"""Follow a branch through any veneers, by running the instructions as GNU objdump reads them."""
import re
from pathlib import Path
from typing import NamedTuple

from facts import run

VENEER = re.compile(r"__.*_(veneer|from_arm|from_thumb)(_\w+)?")
BRANCH = re.compile(r"(blx|bl|b|cbn?z)(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?(\.[nw])?")
NOTHING = re.compile(r"nop.*|mov\S* (r\d), \1")
LINE = re.compile(r" *([0-9a-f]+):\t([0-9a-f ]+)\t(\S+)\t?([^;@<]*).*")
MASK = 0xffffffff


class Instruction(NamedTuple):
    size: int
    thumb: bool
    name: str
    operands: list[str]

    def __str__(self) -> str:
        return f"{self.name} {', '.join(self.operands)}".strip()


class Arrival(NamedTuple):
    """Where a branch ends up or, with `address` None, why it ends up nowhere."""
    address: int | None
    state: str

    def __str__(self) -> str:
        return self.state if self.address is None else f"{self.state} at {self.address:#x}"


NOWHERE = Arrival(None, "does nothing")


def arrival(address: int, thumb: bool) -> Arrival:
    return Arrival(address & MASK, "Thumb" if thumb else "ARM")


class Fault(Exception):
    pass


class Program:
    """`version` is that of the architecture: loads change state from 5 on, and sums from 7 on."""

    def __init__(self, file: Path, version: int = 7) -> None:
        self.version = version
        self.code: dict[int, Instruction] = {}
        self.labels: dict[str, int] = {}
        self.veneers: set[int] = set()
        for line in run("objdump", "-d", "-t", file).splitlines():
            if found := LINE.fullmatch(line):
                digits = found[2].split()
                self.code[int(found[1], 16)] = Instruction(
                    len("".join(digits)) // 2, len(digits[0]) == 4, found[3],
                    re.findall(r"[^\s,\[\]{}#]+", found[4]))
            elif found := re.fullmatch(r"([0-9a-f]{8}) .*\t.* (\S+)", line):
                self.labels[found[2]] = int(found[1], 16)
                if VENEER.fullmatch(found[2]):
                    self.veneers.add(int(found[1], 16))

    def word(self, address: int) -> int:
        # objdump leaves out runs of zeros.
        data = self.code.get(address, Instruction(4, False, ".word", ["0"]))
        if data.name != ".word":
            raise Fault(f"loads from {address:#x}, which is not data")
        return int(data.operands[0], 16)

    def follow(self, address: int) -> Arrival:
        """The branch at `address` is taken, whatever its condition."""
        first = self.code.get(address)
        if not first:
            return Arrival(None, "is no instruction")
        if NOTHING.fullmatch(str(first)):
            return NOWHERE
        core = Core(self, address, first.thumb)
        try:
            core.step()
            if first.size == 2 and core.pc == address + 4 and self.code[address + 2].name == "nop":
                return NOWHERE
            while core.pc in self.veneers:
                core.run_veneer()
        except Fault as fault:
            return Arrival(None, str(fault))
        return arrival(core.pc, core.thumb)


class Core:
    def __init__(self, program: Program, pc: int, thumb: bool) -> None:
        self.program, self.pc, self.thumb = program, pc, thumb
        self.registers = {"r0": 0x5a5a5a5a, "r1": 0x6b6b6b6b, "ip": 0x7c7c7c7c}
        self.stack: list[int] = []

    def run_veneer(self) -> None:
        start, before = self.pc, dict(self.registers)
        while not self.step():
            pass
        if self.stack or any(self.registers[name] != before[name] for name in ("r0", "r1")):
            raise Fault("its veneer changes more than r12")
        if self.pc == start:
            raise Fault("its veneer loops")

    def value(self, operand: str) -> int:
        if operand == "pc":
            return self.pc + (4 if self.thumb else 8)
        return self.registers[operand] if operand in self.registers else int(operand, 0)

    def jump(self, address: int, changes_state: bool) -> bool:
        if changes_state:
            self.thumb = bool(address & 1)
        self.pc = address & MASK & (~1 if self.thumb or changes_state else ~3)
        return True

    def step(self) -> bool:
        """Returns whether the instruction leaves the veneer."""
        instruction = self.program.code.get(self.pc)
        if not instruction or instruction.name == ".word" or instruction.thumb != self.thumb:
            raise Fault("enters its veneer in the wrong state")
        name, operands = instruction.name.removesuffix(".w"), instruction.operands
        if BRANCH.fullmatch(name):
            self.thumb ^= name == "blx"
            return self.jump(int(operands[-1], 16), False)
        if name == "bx":
            return self.jump(self.value(operands[0]), True) and operands != ["pc"]
        if name == "push":
            self.stack += [self.registers[each] for each in reversed(operands)]
        elif name == "pop":
            self.registers.update({each: self.stack.pop() for each in operands})
        elif not NOTHING.fullmatch(str(instruction)):
            result = self.compute(instruction) & MASK
            if operands[0] == "pc":
                return self.jump(result, self.program.version >= (5 if name == "ldr" else 7))
            self.registers[operands[0]] = result
        self.pc += instruction.size
        return False

    def compute(self, instruction: Instruction) -> int:
        name = instruction.name.removesuffix(".w")
        if name not in ("ldr", "mov", "movs", "movw", "movt", "add", "adds", "lsls"):
            raise Fault(f"runs into {instruction}")
        values = [self.value(operand) for operand in instruction.operands]
        if name == "ldr":
            return self.program.word((values[1] & ~3) + sum(values[2:]))
        if name == "movt":
            return values[0] & 0xffff | values[1] << 16
        if name == "lsls":
            return values[1] << values[2]
        return values[-1] if name.startswith("mov") else values[-2] + values[-1]
