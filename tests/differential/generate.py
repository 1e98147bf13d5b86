"""One random link from one seed: objects, a script and options."""
import random

from expressions import Expressions
from family import Case
from objects import FILES, OVERLAY_INPUTS, Objects
from regions import ALIASES, memory

# Output sections in their usual order: the name, whether it belongs in RAM, and its patterns.
OUTPUTS = (
    (".vectors", False, (".vectors",)),
    (".text", False, (".text", ".text.*", ".text*", ".text.[ab]", ".init", ".rodata*")),
    (".rodata", False, (".rodata", ".rodata.?", ".rodata*", ".table.*", "commands")),
    (".tables", False, (".table.*", ".table.1*")),
    ("commands", False, ("commands",)),
    (".notes", False, (".note.*",)),
    (".init_array", False, (".init_array.*", ".init_array")),
    (".nothing", False, (".absent",)),
    (".fast", True, (".fast", ".text.zz")),
    (".data", True, (".data", ".data.*", ".data*", ".config", "hooks", ".fast")),
    (".tdata", True, (".tdata",)),
    (".tbss", True, (".tbss",)),
    (".bss", True, (".bss", ".bss.*", ".bss*", "COMMON")),
    (".noinit", True, (".noinit", ".buffers", ".config")),
    (".heap", True, (".absent", ".buffers")),
)
FILE_PATTERNS = ("*",) * 16 + ("main.o", "*a.o", "[ab].o", "m?.o", "*lib.a:", "lib.a:m1.o",
                               ":*.o", "*:m0.o", "SORT(*)", "EXCLUDE_FILE(b.o) *")
SORTS = ("SORT({})", "SORT_BY_NAME({})", "SORT_BY_ALIGNMENT({})", "SORT_NONE({})",
         "SORT_BY_NAME(SORT_BY_ALIGNMENT({}))", "SORT_BY_ALIGNMENT(SORT_BY_NAME({}))")


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.objects = Objects(self.rng)
        self.expressions = Expressions(self.rng, self.objects.symbols)
        self.wanted: list[str] = []
        self.overlays: list[list[str]] = []
        self.free_overlay_inputs = list(OVERLAY_INPUTS)
        self.has_regions = False
        self.has_segments = False
        self.last_in_flash = ""
        self.symbol_count = 0
        self.names_regions = self.rng.choice((0.9, 0.9, 0.4))
        self.collects_garbage = self.chance(0.15)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def maybe(self, probability: float, text: str) -> str:
        return text if self.chance(probability) else ""

    def assignment(self) -> str:
        rng = self.rng
        self.symbol_count += 1
        name = f"s{self.symbol_count}"
        value = "." if self.chance(0.4) else self.expressions.any()
        form = rng.choices(("{};", "HIDDEN({});", "PROVIDE({});", "PROVIDE_HIDDEN({});"),
                           (6, 1, 2, 1))[0]
        text = form.format(f"{name} = {value}")
        if "PROVIDE" not in form and self.chance(0.1):
            text += f" {name} {rng.choice(('+=', '-=', '|=', '&='))} {self.expressions.leaf()};"
        if self.chance(0.5):
            self.wanted.append(name)
        if "PROVIDE" not in form or name in self.wanted:
            self.expressions.symbols.append(name)
        return text

    def move(self) -> str:
        alignment = self.expressions.alignment()
        return self.rng.choice((f". = ALIGN({alignment});", f". = ALIGN({alignment});",
                                f". += {self.expressions.number()};", ". = .;",
                                f". = ALIGN(. != 0 ? {alignment} : 1);",
                                f". = ABSOLUTE(.) + {alignment};",
                                f". = (ABSOLUTE(.) + {alignment - 1}) & ~{alignment - 1};"))

    def fill(self) -> str:
        return self.rng.choice(("0xff", "0x1234", "0xa1b2c3", "0x0102030405", "90", "0x10 + 1"))

    def description(self, patterns: tuple[str, ...]) -> str:
        rng = self.rng
        file = rng.choice(FILE_PATTERNS)
        chosen = rng.sample(patterns, rng.randint(1, min(3, len(patterns))))
        sort = rng.choice(SORTS + ("SORT_BY_INIT_PRIORITY({})",) * 12 * (".init_array" in patterns))
        if file == "SORT(*)":  # GNU ld aborts on a tie between files unless sections are sorted too
            sort, share = "SORT({})", 1.0
        else:
            share = rng.choice((0, 0, 0, 0.5, 1))
        parts = []
        for pattern in chosen:
            excluded = self.maybe(0.05, f"EXCLUDE_FILE({rng.choice(('*a.o', '*lib.a', 'm*'))}) ")
            parts.append((sort if self.chance(share) else "{}").format(excluded + pattern))
        text = f"{file}({' '.join(parts)})"
        return f"KEEP({text})" if self.chance(0.3) else text

    def body(self, patterns: tuple[str, ...], has_data: bool = True) -> str:
        rng = self.rng
        commands = []
        for kind in rng.choices("iamdf", (10, 5, 3, 0.7 * has_data, 0.5), k=rng.randint(1, 6)):
            if kind == "i" and ".text" in patterns and self.chance(0.1):
                commands.append("*(.glue_7)")
            elif kind == "i" and ".text" in patterns and self.chance(0.03):
                commands.append(rng.choice(("*b.o(.ARM.*)", "*lib.a:(.ARM.attributes)")))
            elif kind == "i":
                commands.append(self.description(patterns))
            elif kind == "a":
                commands.append(self.assignment())
            elif kind == "m":
                commands.append(self.move())
            elif kind == "d":
                size = rng.choice(("BYTE", "SHORT", "LONG", "LONG", "QUAD", "SQUAD"))
                commands.append(f"{size}({self.expressions.any(2)})")
            else:
                commands.append(f"FILL({self.fill()})")
        return "{\n    " + "\n    ".join(commands) + "\n  }"

    def after_flash(self) -> str:
        return f"AT(LOADADDR({self.last_in_flash}) + SIZEOF({self.last_in_flash}) + 0x8000)"

    def destination(self, in_ram: bool, has_load_address: bool) -> str:
        text = ""
        if self.has_regions and in_ram:
            text = self.maybe(self.names_regions, f" >{self.rng.choice(('RAM',) * 4 + ALIASES)}")
            if not has_load_address:
                text += self.maybe(0.6 if text else 0.1,
                                   self.rng.choice((" AT>FLASH", " AT>FLASH", " AT>CONST")))
        elif self.has_regions:
            text = self.maybe(self.names_regions,
                              self.rng.choice((" >FLASH", " >FLASH", " >FLASH AT>FLASH")))
        if self.has_segments:
            text += " :data" if in_ram else " :text"
        return text + self.maybe(0.1, f" ={self.fill()}")

    def output_section(self, name: str, in_ram: bool, patterns: tuple[str, ...]) -> str:
        rng = self.rng
        is_tls = name in (".tdata", ".tbss")
        address = self.maybe(0.08 * (not self.has_regions), rng.choice(
            (f"ALIGN({self.expressions.alignment()}) ", ". + 0x103 ", ". ")))
        kind = ""
        if name in (".noinit", ".heap", ".bss"):
            kind = self.maybe(0.5, "(COPY) " if name == ".heap" else "(NOLOAD) ")
        elif name == ".init_array":
            kind = self.maybe(0.3, "(READONLY) ")
        load = ""
        if name == ".data" and self.last_in_flash and not self.has_segments:
            load = self.maybe(0.25, self.after_flash() + " ")
        alignment = rng.choices(("", f"ALIGN({self.expressions.alignment()}) ",
                                 "ALIGN_WITH_INPUT "), (16, 3, 1))[0]
        alignment += self.maybe(0.07 * (not is_tls), f"SUBALIGN({self.expressions.alignment()}) ")
        alignment += self.maybe(0.04 * (name == ".tables"),
                                rng.choice(("ONLY_IF_RO ", "ONLY_IF_RW ")))
        body = f"{{ *({name}) }}" if is_tls else self.body(patterns, "LOAD" not in kind)
        if "ONLY_IF" in alignment:
            body = f"{{ {self.description(patterns)} }}"
        else:
            self.expressions.sections.append(name)
            self.expressions.loaded_sections += [name] * (not load)
            if not in_ram:
                self.last_in_flash = name
        destination = self.destination(in_ram, bool(load))
        if is_tls and self.has_regions:  # one segment must describe both
            destination = " >RAM AT>FLASH"
        return f"{name} {address}{kind}: {load}{alignment}{body}{destination}"

    def overlay(self) -> str:
        names: list[str] = []
        members = []
        count = self.rng.randint(1, 3)
        for _ in range(count):
            source = self.free_overlay_inputs.pop()
            names.append(source + ".out")
            if self.chance(0.9):
                self.objects.add_overlay_input(source)
                extra = self.maybe(0.3, self.move()) + " "
                extra += self.assignment() if self.chance(0.3) else ""
            else:
                extra = ""
            members.append(f"    {names[-1]} {{ KEEP(*({source})) {extra} }}"
                           + self.maybe(0.1, f" ={self.fill()}"))
            self.wanted += [f"__load_{end}_{source[1:]}out" for end in ("start", "stop")
                            if self.chance(0.5)]
        self.overlays.append(names)
        self.expressions.sections += names
        load = ""
        if not self.has_regions or self.chance(0.2):
            load = self.maybe(0.8, f"AT({0x8040000 + 0x10000 * len(self.overlays):#x}) ")
        self.expressions.loaded_sections += names[bool(load):]
        address = self.maybe(0.3 * (not self.has_regions), "ALIGN(64) ")
        subalign = self.maybe(0.1, f"SUBALIGN({self.expressions.alignment()}) ")
        tail = " >RAM" + ("" if load else " AT>FLASH") if self.has_regions else ""
        return (f"OVERLAY {address}: {self.maybe(0.3, 'NOCROSSREFS ')}{load}{subalign}{{\n"
                + "\n".join(members) + f"\n  }}{tail}{self.maybe(0.1, ' =0xee')}")

    def aliases(self) -> str:
        """A chain that ends in a Thumb function, short enough for GNU ld to follow."""
        rng = self.rng
        names = [f"alias{number}" for number in range(rng.randint(1, 4))]
        ending = rng.choice(("function", "function", "option ? function : _start",
                             "option == 0 ? 8 : function + 4"))
        lines = [rng.choice(("{} = {};", "PROVIDE({} = {});")).format(name, value)
                 for name, value in zip(names, names[1:] + [ending])]
        rng.shuffle(lines)
        self.wanted.append(names[0])
        return f"option = {rng.randint(0, 1)};\n" + "\n".join(lines) + "\n"

    def script(self) -> str:
        rng = self.rng
        head = self.maybe(0.05, 'LD_FEATURE("SANE_EXPR")\n')
        if self.chance(0.15):
            head += self.aliases()
        statements = []
        if self.chance(0.6):
            self.has_regions = True
            self.expressions.regions = ["FLASH", "RAM", *ALIASES]
            head += memory(rng)
        else:
            statements.append(f". = {rng.choice(('0x8000', '0x10001', '0xc0008000'))};")
            self.has_segments = self.chance(0.15)
        if self.has_segments:
            head += "PHDRS { text PT_LOAD; data PT_LOAD FLAGS(6); }\n"
        # As orphans, GNU ld can put the two halves of thread-local storage in the wrong order.
        odds = {".text": 0.9, ".data": 0.9, ".bss": 0.9, ".tdata": 1, ".tbss": 1}
        outputs = [output for output in OUTPUTS if self.chance(odds.get(output[0], 0.45))]
        # These refer ahead, and nothing refers to them.
        for name, _, _ in outputs:
            if name not in (".tables", ".tdata", ".tbss") and self.chance(0.1):
                function = rng.choice(("ADDR", "LOADADDR", "SIZEOF"))
                statements.append(f"ahead{len(statements)} = {function}({name});")
        for name, in_ram, patterns in outputs:
            if (name in (".fast", ".bss") and not self.has_segments) and self.chance(0.25):
                statements.append(self.overlay())
            statements.append(self.output_section(name, in_ram, patterns))
            while self.chance(0.3):
                statements.append(self.move() if self.chance(0.3) else self.assignment())
        statements.append(self.maybe(0.2, "/DISCARD/ : { *(.note.b .info .tbss) }"))
        statements.append(self.maybe(0.3, ".info 0 : { *(.info) }"))
        return head + "SECTIONS {\n  " + "\n  ".join(statements) + "\n}\n"

    def insertion(self) -> str:
        rng = self.rng
        name, _, patterns = rng.choice((OUTPUTS[0], OUTPUTS[3], OUTPUTS[4], OUTPUTS[8]))
        return (f"SECTIONS {{\n  {name} : {self.body(patterns)}\n}}\n"
                f"INSERT {rng.choice(('AFTER', 'BEFORE'))} {rng.choice(('.text', '.data'))}\n")

    def options(self, has_script: bool) -> list[str]:
        rng = self.rng
        options = ["--gc-sections" * self.collects_garbage, self.maybe(0.05, "-n"),
                   self.maybe(0.1, f"--sort-section={rng.choice(('name', 'alignment'))}")]
        if not has_script:
            options += [self.maybe(0.3, "-Ttext=0x20000"), self.maybe(0.2, "-Tdata=0x30000"),
                        self.maybe(0.2, "-Ttext-segment=0x10000"),
                        self.maybe(0.2, "--section-start=.fast=0x50000")]
        return [option for option in options if option]

    def case(self) -> Case:
        style = self.rng.choices(("script", "insert", "default"), (18, 1, 1))[0]
        arguments = self.options(style == "script")
        if not self.collects_garbage and self.chance(0.3):
            self.objects.add_linked_sections()
        if self.collects_garbage:
            # GNU ld would collect a section that only the script refers to.
            self.expressions.symbols = ["_start"]
        if self.chance(0.1):
            arguments.append("--defsym=given=0x40+2")
            self.expressions.symbols.append("given")
        script = ""
        if style != "default":
            script = self.script() if style == "script" else self.insertion()
            arguments += ["-T", "script.ld"]
        for name in ("commands", "hooks") * (not self.collects_garbage):
            self.objects.lines["main.o"].append(f".weak __start_{name}, __stop_{name}")
            self.wanted += [f"__start_{name}", f"__stop_{name}"] * self.chance(0.3)
        self.objects.refer_to(self.wanted)

        members = tuple(file for file in self.objects.files if file in FILES[3:])
        arguments += ["-e", "_start"] + [file for file in self.objects.files if file not in members]
        arguments += ["--whole-archive", "lib.a"] * bool(members)
        return Case(self.objects.sources(), arguments, script, members)


def generate(seed: int) -> Case:
    return Generator(seed).case()
