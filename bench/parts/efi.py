"""What the EFI entry adds to a zImage, and the size with it beside Debian's own file, which has one
too. Debian's armmp kernel is an xz zImage, and its arm64 kernel is not packed.
"""
from collections.abc import Iterator

from harness import Bench, kernel_path, output_of


def size_of(bench: Bench, kernel: str, codec: str, option: str) -> int:
    zimage = bench.work / "efi.zImage"
    output_of([bench.piggy, "zimage", kernel_path(kernel), "--codec", codec, option, "-o", zimage])
    return zimage.stat().st_size


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Kernel", "Codec", "Bytes", "Of them for EFI", "Debian", "Ratio"]
    for name, codec in (("armhf", "armz"), ("armhf", "xz"), ("arm64", "armz")):
        if codec in bench.codecs:
            kernel = f"debian/{name}.vmlinuz"
            ours, plain = (size_of(bench, kernel, codec, each) for each in ("--efi", "--no-efi"))
            theirs = kernel_path(kernel).stat().st_size
            yield [name, codec, f"{ours:,}", f"{ours - plain:,}", f"{theirs:,}",
                   f"{ours / theirs:.4f}"]
