"""Random links with --gc-sections: each kind of root, and each way for a section to keep another.

Every section has a label, so the symbol tables show which stayed, debug information included.
"""
import random
import re

from family import SAME, Case, Family, Links, Verdict, amended, judge_exactly, run, tallied

FILES = ("a.o", "b.o", "c.o", "m0.o", "m1.o", "m2.o")  # those from the fourth on are in lib.a
SETS = ("set0", "set1", "set2")  # named so that __start_NAME and __stop_NAME enclose them
SHARED = ("inline0", "inline1", "inline2")  # the signatures of groups and linkonce sections
PERSONALITY = "__aeabi_unwind_cpp_pr0"


class Program:
    """Sections are made first, with a mark for each reference. Then the marks get their targets."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.files = FILES[:rng.randint(2, len(FILES))]
        self.lines: dict[str, list[str]] = {file: [] for file in self.files}
        self.locals: dict[str, list[str]] = {file: [] for file in self.files}
        self.globals: list[str] = []
        self.debug_labels: list[str] = []
        self.count = 0
        makers = {self.code: 8, self.data: 4, self.member_of_set: 2, self.table: 2, self.note: 1,
                  self.retained: 0.5, self.shared: 3, self.debug: 4, self.remark: 2,
                  self.common: 0.5, self.excluded: 0.5}
        for self.file in self.files:
            for make in rng.choices(list(makers), list(makers.values()), k=rng.randint(2, 9)):
                make()
        self.file = "a.o"
        self.section(".text.start", "ax", "_start", 3)
        # Its file has no debug information, which GNU ld would lose if only unwinding kept it.
        self.lines["unwind.o"] = ['.section .text.unwind, "ax"', f".global {PERSONALITY}",
                                  f"{PERSONALITY}: .word 1"]
        self.always_linked = [name for name in self.globals if not name.startswith("m")]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def name(self) -> str:
        self.count += 1
        return f"{self.file[:-2]}_{self.count}"

    def add(self, *lines: str) -> None:
        self.lines[self.file] += lines

    def words(self, most: int, mark: str = "@any") -> list[str]:
        return [f".word {self.rng.randrange(1 << 16)}"] + [mark] * self.rng.randint(0, most)

    def section(self, name: str, flags: str, label: str, most: int = 2) -> None:
        """One that others may refer to."""
        self.add(f'.section {name}, "{flags}", %progbits', ".balign 4", f"{label}:",
                 *self.words(most))
        if label == "_start" or self.chance(0.7):
            self.add(f".global {label}", f".hidden {label}" * self.chance(0.3))
            self.globals.append(label)
        else:
            self.locals[self.file].append(label)

    def leaf(self) -> str:
        """Data that keeps nothing more. GNU ld looks only once for what describes a section."""
        label = self.name()
        self.add(f'.pushsection .rodata.{label}, "a"', f"{label}: .word 7", ".popsection")
        return label

    def code(self) -> None:
        label = self.name()
        self.section(f".text.{label}", "ax", label)
        if self.chance(0.3):
            rule = self.rng.choice((".cantunwind", ".save {r4, lr}"))
            self.add(".fnstart", rule, "nop", ".fnend")
        if self.chance(0.25):
            self.add(".cfi_startproc", f".cfi_lsda 0, {self.leaf()}" * self.chance(0.5), "nop",
                     ".cfi_endproc")
        if self.chance(0.15):
            self.add(f'.section .debug_line.text.{label}, ""', f"{self.name()}: .word {label}")
        while self.chance(0.25):
            described, label = label, self.name()
            self.add(f'.section .meta.{label}, "ao", %progbits, {described}',
                     f"{label}: .word {described}, {self.leaf()}")

    def data(self) -> None:
        label = self.name()
        kind, flags = self.rng.choice(((".rodata", "a"), (".data", "aw")))
        self.section(f"{kind}.{label}", flags, label)

    def member_of_set(self) -> None:
        self.section(self.rng.choice(SETS), "a", self.name(), 1)

    def table(self) -> None:
        self.add(f'.section .table.{self.rng.randrange(2)}, "a"', f"{self.name()}:", *self.words(2))

    def note(self) -> None:
        label = self.name()
        kind, flags = self.rng.choice((("loaded", "a"), ("plain", "")))
        self.add(f'.section .note.{kind}.{label}, "{flags}", %note', ".balign 4",
                 f"{label}: .word 0, 4, 1", "@any")

    def retained(self) -> None:
        label = self.name()
        self.section(f".data.{label}", "awR", label)

    def shared(self) -> None:
        symbol = self.rng.choice(SHARED)
        if f"{symbol}:" in self.lines[self.file]:
            return
        self.globals.append(symbol)
        definition = (f".weak {symbol}", f"{symbol}:", *self.words(2))
        if self.chance(0.3):
            return self.add(f'.section .gnu.linkonce.t.{symbol}, "ax"', *definition)
        self.add(f'.section .text.{symbol}, "axG", %progbits, {symbol}, comdat', *definition)
        for name, flags in ((".data", "aw"), (".table.0", "a"), (".debug_types", "")):
            if self.chance(0.3):
                self.add(f'.section {name}.{symbol}, "{flags}G", %progbits, {symbol}, comdat',
                         f"{self.name()}:", *self.words(1))

    def debug(self) -> None:
        label = self.name()
        group = f'"G", %progbits, {label}_group, comdat' if self.chance(0.2) else '""'
        self.add(f".section .debug_{self.rng.choice(('info', 'abbrev'))}, {group}",
                 f".global {label}", f"{label}:", *self.words(1), *self.words(2, "@debug"))
        self.debug_labels.append(label)

    def remark(self) -> None:
        label = self.name()
        self.add(f'.section .remark.{label}, ""', f"{label}:", *self.words(1))

    def common(self) -> None:
        symbol = f"{self.file[:-2]}_common"
        self.add(f".comm {symbol}, 8, 4")
        self.globals.append(symbol)

    def excluded(self) -> None:
        """With another definition of a symbol, which is no clash."""
        others = [name for name in self.globals if name[:2] == "a_" and self.file != "a.o"]
        symbol = self.rng.choice(others or [self.name()])
        if f"{symbol}:" not in self.lines[self.file]:
            self.add(f'.section .table.0.out{self.name()}, "ae"', f".global {symbol}", f"{symbol}:",
                     *self.words(1))

    def sources(self, assigned: list[str]) -> dict[str, str]:
        bounds = [f"__{end}_{name}" for name in SETS for end in ("start", "stop")]

        def line_of(file: str, line: str) -> str:
            if line == "@debug":
                return f".word {self.rng.choice(self.debug_labels)}"
            if line != "@any":
                return line
            if self.chance(0.15):
                return ".weak {0}; .word {0}".format(self.rng.choice(bounds))
            return f".word {self.rng.choice(self.globals + self.locals[file] + assigned)}"

        return {file: "".join(line_of(file, line) + "\n" for line in lines)
                for file, lines in self.lines.items()}


def script_for(program: Program) -> tuple[str, list[str]]:
    """The script, and the symbols that it defines for the objects."""
    rng, chance = program.rng, program.chance

    def pattern(names: str, keep: float) -> str:
        return f"KEEP(*({names}))" if chance(keep) else f"*({names})"

    discards = [pattern(names, keep) for names, keep in (
        (".table.0*", 0.8), (".table.1", 0.8), (".ARM.exidx*", 0), (".meta.*", 0.2),
        (".note.*", 0), (".eh_frame", 0.5), (".remark.*", 0.5)) if chance(0.3)]
    sets = [f"{name} : {{ {pattern(name, 0.1)} }}" if chance(0.7) else
            f".in_{name} : {{ {f'__start_{name} = .;' * chance(0.5)} *({name}) }}" for name in SETS]
    aliases: list[str] = []
    assignments = []
    for number in range(rng.randint(0, 4)):
        source = rng.choice([name for name in program.always_linked if name not in SHARED]
                            + aliases)
        provided = chance(0.4)
        assignments.append(("PROVIDE({} = {});" if provided else "{} = {};").format(
            f"alias{number}", source))
        aliases.append(f"alias{number}")
        assignments += [f"unused{number} = {source} + 4;"] * chance(0.3)
    return "\n".join([
        "ENTRY(_start) SECTIONS {",
        f"/DISCARD/ : {{ {' '.join(discards)} }}",
        ".text 0x1000 : { *(.text*) *(.gnu.linkonce.t.*) }",
        ".rodata : { *(.rodata*) }",
        f".table : {{ {pattern('.table.0*', 0.5)} {pattern('.table.1', 0.5)} }}",
        f".meta : {{ {pattern('.meta.*', 0.1)} }}",
        ".notes : { *(.note.loaded.*) }",
        ".ARM.exidx : { *(.ARM.exidx*) }",
        f"{rng.choice(('.eh_frame', '.frames'))} : {{ {pattern('.eh_frame', 0.8)} }}",
        *sets,
        ".data 0x20000 : { *(.data*) }",
        ".bss : { *(.bss) *(COMMON) }",
        f".remark 0 : {{ {pattern('.remark.*', 0.3)} }}",
        f".debug_info 0 : {{ {pattern('.debug_info', 0.15)} }}",
        "}", *assignments, ""]), aliases


def generate(seed: int) -> Case:
    program = Program(random.Random(seed))
    rng = program.rng
    script, aliases = script_for(program)
    members = [file for file in program.files if file.startswith("m")]
    rng.shuffle(members)
    options = [option for option, probability in (
        ("--gc-sections", 0.95), ("-S", 0.15), ("--gc-keep-exported", 0.05),
        ("-z start-stop-gc", 0.1), (f"-u {rng.choice(program.globals + aliases)}", 0.2),
        (f"-init={rng.choice(program.globals)}", 0.1)) if program.chance(probability)]
    inputs = [file for file in program.lines if file not in members] + ["lib.a"] * bool(members)
    return Case(program.sources(aliases), [*options, *inputs, "-T", "script.ld"], script, members)


def judge(links: Links) -> Verdict:
    verdict = judge_exactly(links)
    if verdict.kind == SAME or links.ours.returncode:
        return verdict
    case, causes = links.case, []
    if commons := re.findall(r"^  (\w+_common) in ", links.ours.stderr, re.M):
        causes.append("GNU ld drops a common symbol that has an alias, and piggy says so")
        case = case._replace(script=case.script + f"EXTERN({' '.join(commons)})\n")
    chains = run(links.folder, links.program, "link", "@arguments", "--why-live=*").stderr
    if sets := set(re.findall(r"\((set\d)\) is used by\n.*\(\.debug_", chains)):
        causes.append("GNU ld keeps a set for debug data, and not what the set needs")
        case = case._replace(script=re.sub(rf"(?<!KEEP\()\*\(({'|'.join(sets)})\)", r"KEEP(\g<0>)",
                                           case.script))
    if not causes:
        return verdict
    links = amended(links, case)
    return tallied(judge_exactly(links), causes, links)


FAMILY = Family(generate, judge, seeds=100)
