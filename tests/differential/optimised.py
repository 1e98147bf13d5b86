"""Link-time optimisation through gcc, of slim and fat files, some of them in an archive."""
import random

from family import DIFFERENT, Case, Family, Links, Verdict, judge_exactly, result_of

FILES = ("a.o", "b.o", "m0.o", "m1.o")
START = """
int main(void);
void _start(void) {
  register int status __asm__("r0") = main() & 0x7f;
  __asm__ volatile("mov r7, #1; svc 0" : : "r"(status));
}
"""


def generate(seed: int) -> Case:
    dice = random.Random(seed)
    count = dice.randint(3, 10)
    head = "".join(f"int f{number}(int);\n" for number in range(count)) + "int shared;\n"
    sources = dict.fromkeys(FILES, head)
    for number in range(count):
        # A weak definition may have a rival. A division calls into libgcc, which nothing has named.
        for index, file in enumerate(dice.sample(FILES, dice.choice((1, 1, 2)))):
            weak = "__attribute__((weak))" * (index > 0 or dice.random() < 0.2)
            calls = "".join(f" + f{dice.randrange(number)}(x)" for _ in range(min(number, 2)))
            own = dice.choice(("shared++", "900 / x", str(dice.randrange(99))))
            sources[file] += f"{weak} int f{number}(int x) {{ return {own}{calls}; }}\n"
    sources["a.o"] += f"volatile int seven = 7; int main(void) {{ return f{count - 1}(seven); }}"
    sources["b.o"] += START
    flags = [flag for flag in ("-ffat-lto-objects", "-ffunction-sections", "-flto-partition=max")
             if dice.random() < 0.3]
    options = [option for option in ("-Wl,--gc-sections", "-Wl,-uf0", "-Wl,--defsym=alias=f1")
               if dice.random() < 0.3]
    return Case(sources, [*options, "a.o", "b.o", "lib.a", "-lgcc"], "", FILES[2:],
                ["-flto", "-Os", "-fcommon", "-nostdlib", *flags])


def judge(links: Links) -> Verdict:
    if "multiple prevailing defs" in links.gnu.stderr and not links.ours.returncode:
        return Verdict("nothing to compare: GNU ld tells the compiler that two definitions win")
    if links.gnu.returncode or links.ours.returncode:
        return judge_exactly(links)
    if (expected := result_of(links.expected)) != (found := result_of(links.found)):
        return Verdict(DIFFERENT, f"{expected} <- GNU ld\n{found} <- piggy")
    return judge_exactly(links)


FAMILY = Family(generate, judge, seeds=16)
