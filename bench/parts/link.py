"""piggy-ld on two cores beside GNU ld and lld 19: kbuild's link of the small vmlinux, then
generated objects with --gc-sections, the second set ten times the first. lld is given the kernel's
script without NOCROSSREFS, which it cannot parse.
"""
import contextlib
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Command, judged, kernel_path, output_of

# From scripts/link-vmlinux.sh and arch/arm/Makefile in Linux 6.1.
KBUILD_FLAGS = """-EL -z noexecstack --no-undefined -X --pic-veneer -z norelro --build-id=sha1
    --orphan-handling=warn --whole-archive vmlinux.a init/version-timestamp.o --no-whole-archive
    --start-group arch/arm/lib/lib.a lib/lib.a --end-group .tmp_vmlinux.kallsyms2.o""".split()
LONGEST = 0.4  # of GNU ld's time
FUNCTIONS_IN_OBJECT = 500
OBJECTS = (40, 400)
MOST_GROWTH = 12
LONGEST_OF_MANY = 0.6  # of lld's time


def write_object(path: Path, number: int) -> None:
    """Each function has a section, an unwind entry and a string, and calls the one before."""
    lines = [".syntax unified", ".thumb"]
    for index in range(number * FUNCTIONS_IN_OBJECT, (number + 1) * FUNCTIONS_IN_OBJECT):
        lines.append(f"""
            .section .rodata.f{index}.str1.1, "aMS", %progbits, 1
            1: .asciz "message {index // 2}"
            .section .text.f{index}, "ax"
            .global f{index}; .type f{index}, %function
            f{index}: .fnstart; .cantunwind; ldr r0, =1b; b.w f{max(index - 1, 0)}; .fnend""")
    path.with_suffix(".s").write_text("\n".join(lines) + "\n")
    output_of(["arm-linux-gnueabihf-as", "-march=armv7-m", path.with_suffix(".s"), "-o", path])


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Link", "piggy", "GNU ld", "lld", "Time, of GNU ld's", "Memory, of GNU ld's",
           "Time, of lld's", "Growth"]
    linkers: list[Command] = [[bench.piggy, "link"], ["arm-linux-gnueabihf-ld"], ["ld.lld-19"]]
    output = bench.work / "linked"

    tree = kernel_path("small")
    script = tree / "arch/arm/kernel/vmlinux.lds"
    for_lld = bench.work / "vmlinux.lds"
    for_lld.write_text(script.read_text().replace("NOCROSSREFS", ""))
    with contextlib.chdir(tree):
        costs = bench.race(*([*linker, "-T", each, *KBUILD_FLAGS, "-o", output]
                             for linker, each in zip(linkers, (script, script, for_lld))))
    ours, gnu, lld = costs
    yield ["vmlinux", *(f"{cost.wall:.3f} s, {cost.peak_mib:.0f} MiB" for cost in costs),
           judged(ours.wall / gnu.wall, LONGEST, 2), judged(ours.peak_mib / gnu.peak_mib, 1, 2),
           judged(ours.wall / lld.wall, None, 2), ""]

    objects = [bench.work / f"{number}.o" for number in range(max(OBJECTS))]
    for number, path in enumerate(objects):
        write_object(path, number)
    smaller = 0.0
    for count in OBJECTS:
        functions = count * FUNCTIONS_IN_OBJECT
        costs = bench.race(*([*linker, "--gc-sections", f"--entry=f{functions - 1}",
                              *objects[:count], "-o", output] for linker in linkers[::2]))
        cells = [f"{cost.wall:.3f} s, {cost.peak_mib:.0f} MiB" for cost in costs]
        growth = judged(costs[0].wall / smaller, MOST_GROWTH, 1) if smaller else ""
        of_lld = judged(costs[0].wall / costs[1].wall, LONGEST_OF_MANY if smaller else None, 2)
        yield [f"{3 * functions:,} sections", cells[0], "", cells[1], "", "", of_lld, growth]
        smaller = costs[0].wall
