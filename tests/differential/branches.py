"""Every kind of branch to every kind of symbol, near and far, on each architecture.

The two linkers' veneers differ, so each branch is followed to where it arrives, and in what state.
Each section has a fixed address, and destinations have sections of their own, where no veneer is.
"""
import collections
import random
import re
from typing import NamedTuple

from family import DIFFERENT, SAME, Case, Family, Links, Verdict
from follow import NOWHERE, Arrival, Program, arrival


class Architecture(NamedTuple):
    name: str
    version: int
    has_arm: bool
    thumb_branches: list[str]

    @property
    def has_blx(self) -> bool:
        return self.has_arm and self.version >= 5


OLD, WIDE = ["bl", "bl", "b.n", "bne.n"], ["bl", "b.w", "bne.w"]
ARCHITECTURES = [
    Architecture("armv4t", 4, True, OLD), Architecture("armv5te", 5, True, OLD),
    Architecture("armv6kz", 6, True, OLD), Architecture("armv6t2", 6, True, OLD + WIDE * 2),
    *(Architecture(name, 7, True, OLD + WIDE * 2) for name in ("armv7-a", "armv7-r", "armv8-a")),
    Architecture("armv6s-m", 6, False, OLD), Architecture("armv8-m.base", 7, False, OLD + ["b.w"]),
    *(Architecture(name, 7, False, OLD + WIDE * 2)
      for name in ("armv7-m", "armv7e-m", "armv8-m.main", "armv8.1-m.main"))]

# Just within and beyond each kind of reach; those that are so close to it depend on the branch.
DISTANCES = [0x400, 0x800, 0x40000, 0x100000, 0x200000, 0x400000, 0x800000, 0x1000000, 0x1800000,
             0x2000000, 0x3000000, 0x30000000]
KINDS = ["function", "local function", "label", "section", "object", "defsym", "assignment",
         "provide", "absolute", "absolute function", "alias", "alias and offset", "alias of label",
         "dot", "other's function", "other's label", "weak", "ignored"]
BARE = ("defsym", "assignment", "provide", "dot")
FUNCTIONS = ("function", "local function", "absolute function", "alias", "alias and offset",
             "other's function")


class Destination(NamedTuple):
    name: str
    kind: str
    address: int
    thumb: bool  # the state of its code
    odd: bool


class Branch(NamedTuple):
    label: str
    thumb: bool
    instruction: str
    to: Destination
    offset: int
    address: int

    def __str__(self) -> str:
        return (f"{'Thumb' if self.thumb else 'ARM'} {self.instruction} at {self.address:#x} to "
                f"{self.to} + {self.offset}")

    @property
    def is_written_to_thumb(self) -> bool:
        return self.thumb != (self.instruction == "blx")


def state(thumb: bool) -> str:
    return ".thumb" if thumb else ".arm"


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.architecture = ARCHITECTURES[seed % len(ARCHITECTURES)]
        self.base = self.random.choice([0x40, 0x8000, 0x8000000, 0x40000000])
        self.sources: dict[str, list[str]] = collections.defaultdict(list)
        self.assignments: list[str] = []
        self.sections: dict[int, str] = {}
        self.taken: set[int] = set()
        self.flags = [flag for flag, chance in (("--pic-veneer", .3), ("--no-fix-arm1176", .3),
                                                ("--gc-sections", .2)) if self.chance(chance)]
        self.branches: list[Branch] = []
        # Most cases keep to what GNU ld links well, so that they say more than "explained".
        self.is_tame = self.chance(.7)

        destinations = [self.add_destination(f"d{index}") for index in range(14)]
        for index in range(24):
            self.add_branch(f"site{index}", self.base + 8 * index, self.random.choice(destinations))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def any_state(self) -> bool:
        return not self.architecture.has_arm or self.chance(.55)

    def free_address(self) -> int:
        while True:
            distance = self.random.choice(DISTANCES) * self.random.choice([1, 1, -1])
            address = self.base + distance + 32 * self.random.randrange(-2, 8)
            if address > 0 and address not in self.taken and not 0 <= address - self.base < 0x3c0:
                self.taken.add(address)
                return address

    def add_code(self, file: str, to: Destination, name: str, declare: str, at: int = 0) -> None:
        self.sources[file] += [f'.section .{to.name}, "ax"', state(to.thumb), declare, f"{name}:",
                               ".rept 4", "adds r1, #1", ".endr"]
        here = f"{to.name} = .;" if to.kind == "dot" else ""
        self.sections[to.address - at] = f".{to.name} {{}} : {{{{ {here} KEEP(*(.{to.name})) }}}}"

    def add_destination(self, name: str) -> Destination:
        kind, thumb = self.random.choice(KINDS), self.any_state()
        address = 0 if kind in ("weak", "ignored") else self.free_address()
        odd = thumb and (kind in FUNCTIONS or kind in (*BARE[:3], "absolute", "other's label")
                         and self.chance(.7))
        to = Destination(name, kind, address, thumb, odd)
        value, real = hex(address + odd), f"real_{name}"

        if kind in ("function", "label", "object"):
            declare = "" if kind == "label" else f".type {name}, %{kind}"
            self.add_code("b.o", to, name, f".global {name}; {declare}")
        elif kind in ("local function", "section"):
            self.add_code("a.o", to, name, "" if kind == "section" else f".type {name}, %function")
        elif kind.startswith("alias"):
            declare = "" if kind == "alias of label" else f".type {real}, %function"
            offset = 4 * (kind == "alias and offset")
            self.add_code("b.o", to, real, f".global {real}; {declare}", offset)
            self.assignments.append(f"{name} = {real}{' + 4' * bool(offset)};")
        elif kind == "dot":
            self.add_code("b.o", to, real, "")
        elif kind.startswith(("absolute", "other's")):
            file = "b.o" if kind.startswith("absolute") else "other.o"
            self.sources[file] += [f".global {name}", f"{name} = {value}",
                                   f".type {name}, %function" * kind.endswith("function")]
        elif kind == "defsym":
            self.flags.append(f"--defsym={name}={value}")
        elif kind in ("assignment", "provide"):
            self.assignments.append(f"PROVIDE({name} = {value});" if kind == "provide"
                                    else f"{name} = {value};")
        elif kind == "weak":
            self.sources["a.o"].append(f".weak {name}")
        else:
            self.flags.append(self.random.choice(["--unresolved-symbols=ignore-all",
                                                  "--warn-unresolved-symbols"]))
        return to

    def add_branch(self, label: str, address: int, to: Destination) -> None:
        for _ in range(20):
            thumb = self.any_state()
            usual = self.architecture.thumb_branches if thumb else ["bl", "bl", "b", "bne", "blne"]
            instruction = self.random.choice(usual + ["blx"] * self.architecture.has_blx)
            branch = Branch(label, thumb, instruction, to, 4 * self.chance(.1),
                            address + 2 * (thumb and self.chance(.5)))
            if self.links(branch) and not (self.is_tame and self.mistake(branch)):
                return self.branches.append(branch)

    def is_in_reach(self, branch: Branch, slack: int = 0) -> bool:
        long_bl = (self.architecture.version >= 7
                   or self.architecture.name in ("armv6t2", "armv6s-m"))
        reach = ({"b.n": 1 << 11, "bne.n": 1 << 8, "bne.w": 1 << 20}.get(
            branch.instruction, 1 << 24 if long_bl else 1 << 22) if branch.thumb else 1 << 25)
        distance = branch.to.address + branch.offset - branch.address - (4 if branch.thumb else 8)
        return -reach + slack <= distance < reach - slack

    def has_blx(self) -> bool:
        """Whether the linker may use it."""
        is_old = self.architecture.name in ("armv5te", "armv6kz")
        return self.architecture.has_blx and (not is_old or "--no-fix-arm1176" in self.flags)

    def links(self, branch: Branch) -> bool:
        """GNU ld has no veneer for a 16-bit branch, a section or an undefined symbol."""
        is_short, kind = branch.instruction.endswith(".n"), branch.to.kind
        if is_short and kind in FUNCTIONS and not branch.to.thumb:
            return False
        needs_reach = (is_short or kind == "section"
                       or (kind, branch.instruction) == ("weak", "bne.w"))
        return self.is_in_reach(branch, 8) or not needs_reach

    def mistake(self, branch: Branch) -> str:
        """Why GNU ld may miss the destination, as docs/linker-arm.md lists it."""
        to, is_near = branch.to, self.is_in_reach(branch, 8)
        is_arm = self.architecture.has_arm
        if to.kind == "weak":
            is_arm_blx = branch.instruction == "blx" and not branch.thumb
            return "an ARM BLX to nothing becomes an undefined instruction" * is_arm_blx
        if branch.instruction == "blx" and branch.thumb and not self.has_blx() and (
                to.kind in FUNCTIONS + BARE + ("ignored",) or not is_near):
            return "it leaves a BLX where it avoids BLX"
        if to.kind == "ignored":
            return "it cuts the distance to an undefined symbol" * (not is_near)
        has_state = to.kind in FUNCTIONS + BARE
        changes_state = has_state and branch.thumb != (to.odd and to.kind in FUNCTIONS) and is_arm
        is_call = branch.instruction in ("bl", "blx") and self.has_blx()
        if branch.offset and (not is_near or changes_state and not is_call):
            return "it adds the offset to the address of the veneer"
        if to.odd and to.kind not in FUNCTIONS and (is_arm or not has_state and not is_near):
            return "it enters an odd address in ARM state"
        if not has_state and not is_near and to.thumb and (
                to.kind in ("label", "object", "alias of label") or not is_arm):
            return "its veneer enters Thumb code in ARM state"
        if to.kind == "section" and branch.instruction == "blx" and not branch.thumb:
            return "it turns an ARM BLX to a local label into BL"
        return ""

    def right_arrival(self, branch: Branch, found: Arrival) -> bool:
        """For a branch that GNU ld gets wrong."""
        to = branch.to
        if to.kind == "weak":
            return found == NOWHERE
        states = {to.thumb}
        if not self.architecture.has_arm or to.odd:
            states = {True}
        elif to.kind == "ignored":
            states = {branch.thumb and not (branch.instruction in ("bl", "blx") and self.has_blx())}
        elif to.kind in BARE:
            states = {branch.instruction.endswith(".n")}
        elif to.kind not in FUNCTIONS:
            by_veneer = to.thumb and to.kind not in ("absolute", "other's label")
            states = ({branch.is_written_to_thumb} if self.is_in_reach(branch, -8) else set()) | (
                set() if self.is_in_reach(branch, 8) else {by_veneer})
        return found in {arrival(to.address + branch.offset, thumb) for thumb in states}

    def case(self) -> Case:
        pure = (not self.architecture.has_arm and self.chance(.3)
                and "--pic-veneer" not in self.flags)
        calls = [f'.section .calls, "{"0x20000006" if pure else "ax"}"']
        for branch in self.branches:
            calls += [f".org {branch.address - self.base}", state(branch.thumb), f"{branch.label}:",
                      f"{branch.instruction} {branch.to.name} + {branch.offset}"]
        self.sources["a.o"] += calls
        self.sections[self.base] = ".calls {} : {{ KEEP(*(.calls)) }}"
        script = [text.format(hex(address)) for address, text in sorted(self.sections.items())]
        start = [".syntax unified", f".arch {self.architecture.name}",
                 state(not self.architecture.has_arm)]
        sources = {name: "\n".join(start + self.sources[name]) + "\n"
                   for name in ("a.o", "b.o", "other.o")}
        return Case(sources, ["-T", "script.ld", "a.o", "b.o", "--just-symbols=other.o", "-e0",
                              "--no-fix-cortex-a8", *self.flags],
                    "\n".join([*self.assignments, "SECTIONS {", *script, "}\n"]))


def judge(links: Links) -> Verdict:
    if links.gnu.returncode or links.ours.returncode:
        return Verdict(DIFFERENT, f"only {'GNU ld' if links.gnu.returncode else 'piggy'} refuses")
    generator = Generator(links.seed)
    gnu, ours = (Program(file, generator.architecture.version)
                 for file in (links.expected, links.found))
    verdict, faults = SAME, []
    for branch in generator.branches:
        expected, found = gnu.follow(branch.address), ours.follow(branch.address)
        mistake = generator.mistake(branch)
        if mistake and not generator.right_arrival(branch, found):
            faults.append(f"{branch}: {found}, which is wrong")
        elif expected != found and mistake:
            if re.search("ARM state|offset|into BL", mistake) and not re.search(
                    rf"\b{branch.to.name}\b", links.ours.stderr):
                faults.append(f"{branch}: {expected} with GNU ld, {found} with piggy, in silence")
            verdict = f"explained: GNU ld errs, for {mistake}"
        elif expected != found:
            faults.append(f"{branch}: {expected} with GNU ld, {found} with piggy")
    if faults:
        return Verdict(DIFFERENT, "\n".join([generator.architecture.name, *faults]))
    return Verdict(verdict)


FAMILY = Family(lambda seed: Generator(seed).case(), judge, seeds=65)
