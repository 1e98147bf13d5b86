"""What two linkers must agree on, as GNU binutils read it from their outputs."""
import subprocess
from pathlib import Path


def run(tool: str, *arguments: str | Path) -> str:
    return subprocess.run([f"arm-none-eabi-{tool}", *arguments], check=True, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout


def sections(dump: list[str]) -> list[str]:
    facts = []
    for line, flags in zip(dump[::2], dump[1::2]):
        _, name, size, address, load_address, _, alignment = line.split()
        if not int(size, 16):
            facts.append(f"section {name} at {address}, empty")
        elif "ALLOC" in flags:
            # Only a load image has a load address, and readers guess at that of the others.
            where = f" loaded at {load_address}" if "LOAD" in flags else ""
            facts.append(f"section {name} at {address}{where}, size {size}, {alignment}, "
                         + flags.strip())
    return facts


def symbols(dump: list[str]) -> list[str]:
    facts = []
    for line in dump:
        value, flags, section, name = line[:8], line[9:16], line[17:].split()[0], line.split()[-1]
        if "d" not in flags and not name.startswith(("$", "_TLS_MODULE")) and section != "*UND*":
            facts.append(f"symbol {name} = {value}")
    return facts


def flat_image(file: Path) -> list[str]:
    """In Intel HEX, since a binary would hold the gap between flash and RAM too."""
    image = file.with_suffix(".hex")
    run("objcopy", "-O", "ihex", file, image)
    return [f"image line {number:5}: {line}"
            for number, line in enumerate(image.read_text().splitlines())]


def facts_of(file: Path) -> set[str]:
    headers, _, table = run("objdump", "-h", "-t", file).partition("SYMBOL TABLE:\n")
    return {*sections(headers.partition("Algn\n")[2].splitlines()),
            *symbols(table.strip().splitlines()), *flat_image(file)}
