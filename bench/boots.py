"""Makes and boots zImages for the parts that count, each once in a run however many parts ask."""
import functools
import json
from pathlib import Path
from typing import NamedTuple

from harness import IMAGES, TOOLS, Bench, kernel_path, output_of


class Kernel(NamedTuple):
    file: str  # among the reference kernels: an Image, or a vmlinux
    board: str  # that runs it
    models: tuple[str, ...]  # that price it
    text_offset: int | None = None  # if the file does not show it


KERNELS = {
    **{name: Kernel(file, "a15", ("a7", "a9"), offset) for name, (file, offset) in IMAGES.items()},
    "armel": Kernel("debian/armel.Image", "arm926", ("arm926",), 0x8000),
    "rpi": Kernel("debian/rpi.Image", "arm1176", ("arm926",), 0x8000),
    "arm64": Kernel("debian/arm64.vmlinuz", "a53", ("a7", "a53")),
    "thumb": Kernel("thumb.vmlinux", "a15", ("a7",)),
}


class Boot(NamedTuple):
    """From the zImage's first instruction to the kernel's first."""
    zimage: Path
    size: int
    instructions: int
    cycles: dict[str, int]  # by model


@functools.cache
def image_of(bench: Bench, kernel: str) -> Path:
    file = kernel_path(KERNELS[kernel].file)
    if file.suffix != ".vmlinux":
        return file
    image = bench.work / f"{kernel}.Image"
    output_of(["arm-linux-gnueabihf-objcopy", "-O", "binary", "-R", ".comment", "-S", file, image])
    return image


@functools.cache
def boot_of(bench: Bench, kernel: str, zimage: Path) -> Boot:
    """Ends the run if the zImage breaks a rule of the boot protocol."""
    board, models = KERNELS[kernel].board, KERNELS[kernel].models
    judgement = json.loads(
        output_of([TOOLS / "bootmeter", zimage, image_of(bench, kernel), "--board", board]))
    prices = output_of([TOOLS / "cachemeter", zimage, "--board", board,
                        *(f"--model={model}" for model in models)])
    cycles = {price["model"]: price["cycles"] for price in map(json.loads, prices.splitlines())}
    return Boot(zimage, judgement["bytes"], judgement["instructions"], cycles)


@functools.cache
def piggys_boot(bench: Bench, kernel: str, codec: str) -> Boot:
    """With default options; but beside the stock stubs, which have no EFI entry, with none."""
    zimage, offset = bench.work / f"{kernel}.{codec}.zImage", KERNELS[kernel].text_offset
    output_of([bench.piggy, "zimage", kernel_path(KERNELS[kernel].file), "--codec", codec,
               "-o", zimage, *(["--text-offset", hex(offset)] if offset else []),
               *(["--no-efi"] if kernel in IMAGES else [])])
    return boot_of(bench, kernel, zimage)


def kernels_boot(bench: Bench, codec: str) -> Boot:
    """The chosen Image behind the kernel's own stub."""
    return boot_of(bench, bench.image_name, kernel_path(f"stock/{bench.image_name}.{codec}.zImage"))


def debians_boot(bench: Bench, kernel: str) -> Boot:
    return boot_of(bench, kernel, kernel_path(f"debian/{kernel}.vmlinuz"))
