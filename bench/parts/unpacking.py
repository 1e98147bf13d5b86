"""What a load costs, in instructions for each byte of the overlay: all of piggy_overlay_load, on
functions of newlib. "Hook" is the 4 KiB overlay with a piggy_overlay_read that calls memcpy.
"Stored" is that overlay's image against its size, and "Code" what the codec adds to the manager.
"""
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import Bench, instructions_of, judged, output_of, section_sizes

# The micro:bit has too little RAM, and a Cortex-M3 runs the same instructions.
BOARDS = {"cortex-m3": "mps2-an385", "cortex-m7": "mps2-an500", "cortex-m0": "mps2-an385"}
MOST_PER_BYTE = {"none": 0.3, "lz4": 8, "deflate": 70}
SIZES = (1024, 4096, 16384)

LIBRARY_USER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
void* volatile used[] = {snprintf, sscanf, strtod, qsort, strftime};
int main(void) { return used[0] == 0; }
"""
SOURCE = r"""
#include <piggy/overlay.h>
#include <string.h>
__asm__(".pushsection .a, \"ax\"\n.incbin \"" IMAGE "\"\n.popsection");
PIGGY_DECLARE_OVERLAY(a);
#if HOOK
int piggy_overlay_read(void* to, uint32_t from, size_t size) {
  memcpy(to, (const void*)from, size);
  return 0;
}
#endif
void reset(void) {
  register int reason __asm__("r1") = 0x20026 + piggy_overlay_load(PIGGY_OVERLAY(a));
  __asm__ volatile("movs r0, #0x18\nbkpt 0xab" : : "r"(reason));
}
__attribute__((section(".vectors"), used)) static const void* const vectors[] = {
    (void*)0x20010000, reset};
"""
SCRIPT = """
MEMORY { FLASH : ORIGIN = 0, LENGTH = 64K  RAM : ORIGIN = 0x20000000, LENGTH = 64K }
ENTRY(reset)
SECTIONS {
  .text : { *(.vectors) *(.text*) . = ALIGN(4); } >FLASH
  OVERLAY : { .a { *(.a) } } >RAM AT>FLASH
  .bss : { *(.bss) } >RAM
}
"""


class Load(NamedTuple):
    per_byte: float
    sections: dict[str, int]  # their sizes


def library_code(bench: Bench, cpu: str) -> bytes:
    """From the start of printf's core on."""
    source, program, text = (bench.work / name for name in ("user.c", "user.elf", "user.bin"))
    source.write_text(LIBRARY_USER)
    output_of(["arm-none-eabi-gcc", f"-mcpu={cpu}", "--specs=nosys.specs", source, "-o", program])
    output_of(["arm-none-eabi-objcopy", "-O", "binary", "-j", ".text", program, text])
    symbols = [line.split() for line in output_of(["arm-none-eabi-nm", program]).splitlines()]
    start = next(int(words[0], 16) for words in symbols if words[-1] == "_svfprintf_r")
    headers = output_of(["arm-none-eabi-size", "-A", "-x", program]).splitlines()
    base = next(int(line.split()[2], 16) for line in headers if line.startswith(".text "))
    return text.read_bytes()[start - base:]


def build(bench: Bench, cpu: str, code: bytes, codec: str, hook: bool) -> Path:
    source, script, image, program = (bench.work / f"load.{end}" for end in "c ld bin elf".split())
    source.write_text(SOURCE)
    script.write_text(SCRIPT)
    image.write_bytes(code)
    packing = [] if codec == "none" else [f"-Wl,--compress-overlays={codec}"]
    output_of(["arm-none-eabi-gcc", f"-B{bench.piggy.parent}/libexec/piggy", f"-mcpu={cpu}", "-O2",
               "-masm-syntax-unified", "-nostartfiles", f'-DIMAGE="{image}"', f"-DHOOK={hook:d}",
               source, "-T", script, *packing, "-o", program])
    return program


def load(bench: Bench, cpu: str, code: bytes, codec: str, hook: bool = False) -> Load:
    program = build(bench, cpu, code, codec, hook)
    sections = section_sizes(program)
    if codec != "none" and ".a.packed" not in sections:
        raise SystemExit(f"{codec} does not shrink {len(code)} bytes of code for {cpu}")
    return Load(instructions_of(program, BOARDS[cpu]) / len(code), sections)


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Core", "Codec", *(f"{size // 1024} KiB" for size in SIZES), "Hook", "Stored",
           "Code, bytes", "RAM, bytes"]
    for cpu in BOARDS:
        code = library_code(bench, cpu)
        typical = code[:SIZES[1]]
        plain = load(bench, cpu, typical, "none").sections
        for codec, most in MOST_PER_BYTE.items():
            loads = [load(bench, cpu, code[:size], codec) for size in SIZES]
            sections = loads[1].sections
            limit, digits = most if cpu == "cortex-m3" else None, 2 if codec == "none" else 1
            yield [cpu, codec, *(judged(each.per_byte, limit, digits) for each in loads),
                   judged(load(bench, cpu, typical, codec, hook=True).per_byte, None, digits),
                   f"{sections.get('.a.packed', len(typical)) / len(typical):.0%}",
                   *(str(sections[name] - plain[name]) for name in (".text", ".bss"))]
