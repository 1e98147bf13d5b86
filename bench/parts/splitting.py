"""A program with all of its code and newlib's split into half their size of RAM, on a Cortex-M3:
its instructions against those of the same program with all of it in RAM. The profile is of three
of its jobs. The last two rows are the flash that each build takes, and the time to split 5,000
functions by a profile of 10 million lines.
"""
import random
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, judged, output_of, section_sizes

ROOT = Path(__file__).resolve().parents[2]
BOARD = ROOT / "tests/overlay/programs"
JOBS = ["report", "sort", "waves", "parse", "calendar", "statistics", "words", "geometry"]
PROFILED = JOBS[:3]
MOST_WITH_PROFILE, MOST_WITHOUT, MOST_SECONDS = 1.5, 4, 10
FUNCTIONS, LINES = 5_000, 10_000_000

# QEMU is slow where code and data share a page.
MEMORY = "MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 2M  RAM : ORIGIN = 0x20000000, LENGTH = 1M }"
PAGED = """
.start : { *board.o(.text*) } >FLASH
.paged : ALIGN(4) { paged_start = .; *(.text*) paged_end = .; } >RAM AT>FLASH
paged_image = LOADADDR(.paged);
.gap (NOLOAD) : { . = ALIGN(4096); } >RAM
"""
GCC = ["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-O2", "-ffunction-sections"]


def link(bench: Bench, name: str, *options: str) -> Path:
    program = bench.work / f"{name}.elf"
    output_of([*GCC, f"-B{bench.piggy.parent}/libexec/piggy", "--specs=nosys.specs",
               "-nostartfiles", f"-L{bench.work}", "-T", BOARD / "board.ld", bench.work / "board.o",
               bench.work / "jobs.o", "-lm", "-o", program,
               *(f"-Wl,{option}" for option in ("--gc-sections", *options))])
    return program


def run(program: Path, job: str, *options: str) -> tuple[int, int]:
    """Its digest and its instructions."""
    printed = program.with_suffix(".txt")
    output_of(["timeout", "120", "qemu-system-arm", "-M", "mps2-an385", "-display", "none",
               "-chardev", f"file,id=out,path={printed}", "-semihosting-config",
               "enable=on,chardev=out", "-kernel", program, *options,
               "-device", f"loader,addr=0x300000,data={JOBS.index(job)},data-len=4"])
    digest, instructions = map(int, printed.read_text().split())
    return digest, instructions


def slowdown(program: Path, flat: Path, job: str) -> float:
    (digest, instructions), (right, least) = (run(each, job, "-icount", "0,sleep=off")
                                              for each in (program, flat))
    if digest != right:
        raise SystemExit(f"{program.name} gets {job} wrong")
    return instructions / least


def flash_of(program: Path) -> str:
    image = program.with_suffix(".bin")
    output_of(["arm-none-eabi-objcopy", "-O", "binary", program, image])
    return f"{image.stat().st_size:,}"


def seconds_to_split(bench: Bench) -> float:
    """The run wanders through a random call graph, in stretches that each repeat a while."""
    rng = random.Random(1)
    callees = [rng.choices(range(FUNCTIONS), k=4) for _ in range(FUNCTIONS)]
    source, objects, script, profile = (bench.work / f"many.{end}" for end in "s o ld log".split())
    lines = [".syntax unified; .thumb", '.section .start, "ax"',
             ".global _start; .thumb_func; _start: bl f0"]
    for number, calls in enumerate(callees):
        lines += [f'.section .text.f{number}, "ax"',
                  f".global f{number}; .thumb_func; f{number}: push {{lr}}",
                  *(f"cbz r0, 1f; bl f{callee}; 1:" for callee in calls),
                  f".rept {rng.randrange(10, 200)}; adds r0, #1; .endr; pop {{pc}}"]
    source.write_text("\n".join([*lines, ""]))
    output_of(["arm-none-eabi-as", "-mcpu=cortex-m3", source, "-o", objects])
    script.write_text("""
        MEMORY { FLASH : ORIGIN = 0, LENGTH = 8M  RAM : ORIGIN = 0x20000000, LENGTH = 8M }
        SECTIONS { .text : { *(.start) *(.text) } >FLASH .paged : { *(.text.*) } >RAM AT>FLASH
                   .bss : { *(.bss) } >RAM }""")
    with profile.open("w") as file:
        for _ in range(LINES // 1000):
            path = [rng.randrange(FUNCTIONS)]
            while len(path) < 200:
                path.append(rng.choice(callees[path[-1]]))
            file.write(5 * "".join(
                f"Trace 0: 0x7f3a1c000100 [00800400/20001234/00000110/ff000200] f{each}\n"
                for each in path))
    return bench.race([bench.piggy, "link", objects, "-T", script, "--overlay-split=.paged:512K",
                       f"--overlay-profile={profile}", "-o", bench.work / "many.elf"])[0].wall


def measure(bench: Bench) -> Iterator[list[str]]:
    (bench.work / "memory.ld").write_text(MEMORY)
    (bench.work / "overlays.ld").write_text(PAGED)
    for source in (BOARD / "board.c", ROOT / "bench/programs/jobs.c"):
        output_of([*GCC, "-c", source, "-o", bench.work / f"{source.stem}.o"])
    flat = link(bench, "flat")
    code = section_sizes(flat)[".paged"]
    split = f"--overlay-split=.paged:{code // 2}"
    for job in PROFILED:
        run(flat, job, "-d", "exec,nochain", "-D", str(bench.work / job))
    profiles = [f"--overlay-profile={bench.work / job}" for job in PROFILED]
    builds = [(link(bench, "profiled", split, *profiles), MOST_WITH_PROFILE),
              (link(bench, "guessed", split), MOST_WITHOUT),
              (link(bench, "packed", split, *profiles, "--compress-overlays"), None)]

    yield [f"{code:,} bytes of code", "With the profile", "Without",
           "With it, and --compress-overlays"]
    for job in JOBS:
        yield [job + (", profiled" if job in PROFILED else ""),
               *(judged(slowdown(program, flat, job), limit, 2) for program, limit in builds)]
    yield [f"Flash, against {flash_of(flat)}", *(flash_of(program) for program, _ in builds)]
    yield ["Seconds to split", judged(seconds_to_split(bench), MOST_SECONDS, 1), "", ""]
