"""What the overlay manager costs: instructions for a call and its return beyond those of the same
program linked flat, and bytes of code. The window is out of a branch's reach of the flash, as on
most parts.
"""
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, instructions_of, judged, output_of

MOST_FROM_RESIDENT, MOST_BETWEEN, MOST_BYTES = 20, 50, 768
CALLS = 100
BOARDS = {"cortex-m3": "mps2-an385", "cortex-m7": "mps2-an500", "cortex-m0": "microbit"}

SOURCE = r"""
#include <piggy/overlay.h>
#define IN(name) __attribute__((section(name), noipa))
IN(".a") int leaf(int x) { return x + 1; }
IN(".d") int other(int x) { return x; }
IN(".c") int rival(int x) { return x; }
/* The linker cannot know that it leaves its caller's window alone. */
IN(".a") int branch(int x) { return x < 0 ? rival(x) - 1 : x + 1; }
IN(".b") int between(int calls) { int x = 0; while (calls--) x = branch(x); return x; }
int (*volatile const pointer)(int) = branch;
IN(".b") int by_pointer(int calls) { int x = 0; while (calls--) x = pointer(x); return x; }
IN(".text") int resident(int calls) { int x = 0; while (calls--) x = leaf(x); return x; }
void reset(void) {
#if THREADS
  piggy_overlay_switch(0);
#endif
  CALLER(CALLS);
  __asm__("movs r0, #0x18\nldr r1, =0x20026\nbkpt 0xab");
}
__attribute__((section(".vectors"), used)) static const void* const vectors[] = {
    (void*)0x20004000, reset};
"""
SCRIPT = """
MEMORY {{ FLASH : ORIGIN = 0, LENGTH = 64K  RAM : ORIGIN = 0x20000000, LENGTH = 16K }}
ENTRY(reset)
SECTIONS {{ .text : {{ *(.vectors) *(.text* .rodata* .data*) }} >FLASH {}
           .bss : {{ *(.bss) }} >RAM }}
"""
FLAT = ".flat : { *(.a .b .c .d) } >FLASH"
WINDOWS = """OVERLAY : { .a { *(.a) } .d { *(.d) } } >RAM AT>FLASH
             OVERLAY : { .b { *(.b) } .c { *(.c) } } >RAM AT>FLASH"""


def build(bench: Bench, cpu: str, caller: str, calls: int, *options: str,
          threads: bool = False) -> Path:
    source, script, program = (bench.work / name for name in ("calls.c", "calls.ld", "calls.elf"))
    source.write_text(SOURCE)
    script.write_text(SCRIPT.format(WINDOWS if options else FLAT))
    output_of(["arm-none-eabi-gcc", f"-B{bench.piggy.parent}/libexec/piggy", f"-mcpu={cpu}", "-O2",
               "-masm-syntax-unified", "-nostdlib", f"-DCALLER={caller}", f"-DCALLS={calls}",
               f"-DTHREADS={threads:d}", source, "-T", script,
               *(f"-Wl,{option}" for option in options), "-o", program])
    return program


def extra_instructions(bench: Bench, cpu: str, caller: str, threads: bool = False) -> float:
    """The difference between two lengths of run leaves out the start and the loads."""
    def per_call(*options: str) -> float:
        short, long = (
            instructions_of(build(bench, cpu, caller, calls, *options, threads=threads),
                            BOARDS[cpu])
            for calls in (CALLS, 2 * CALLS))
        return (long - short) / CALLS
    return per_call("--overlay-manager") - per_call()


def manager_bytes(bench: Bench, cpu: str) -> int:
    """From its first function to the veneers, which follow it."""
    program = build(bench, cpu, "between", CALLS, "--overlay-manager")
    symbols = [line.split() for line in output_of(["arm-none-eabi-nm", "-n", program]).splitlines()]
    start = next(int(at, 16) for at, _, name in symbols if "piggy" in name and int(at, 16) != 0)
    end = next(int(at, 16) for at, _, name in symbols if name.endswith("_overlay_veneer"))
    return end - start


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Core", "Threads", "Resident to overlay", "Between overlays", "By a pointer",
           "Manager, bytes"]
    for cpu in BOARDS:
        for threads in (False, True):
            figures = [*(extra_instructions(bench, cpu, caller, threads)
                         for caller in ("resident", "between", "by_pointer")),
                       *([] if threads else [manager_bytes(bench, cpu)])]
            limits = (MOST_FROM_RESIDENT, MOST_BETWEEN, MOST_BETWEEN, MOST_BYTES)
            cells = [judged(figure, limit if cpu == "cortex-m3" else None, 0)
                     for figure, limit in zip(figures, limits)]
            yield [cpu, "yes" if threads else "no", *cells, *([""] if threads else [])]
