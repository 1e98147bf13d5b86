"""The files that the boots are made of. Each is made when it is first wanted."""
import functools
import os
import random
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

GUEST = Path(__file__).resolve().parent / "guest"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "piggy"
KERNELS = Path(os.environ.get("PIGGY_CACHE") or CACHE) / "kernels"
BINUTILS = {"arm": "arm-none-eabi-", "arm64": "aarch64-linux-gnu-"}
IMAGES = {"arm": KERNELS / "small.Image", "arm64": KERNELS / "debian/arm64.vmlinuz"}
VMLINUX = KERNELS / "small/vmlinux"
U_BOOT_CODECS = {"arm": "gzip", "arm64": "lz4"}  # the quickest that Debian's U-Boots have


class Extent(NamedTuple):
    """A kernel in memory, as its ELF file or its header has it."""
    text_offset: int
    image_size: int
    size: int


def run(*command: str | Path, source: bytes = b"") -> bytes:
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, check=True).stdout


@functools.cache
def extent_of(arch: str) -> Extent:
    image = IMAGES[arch].read_bytes()
    if arch == "arm64":
        offset, size = struct.unpack_from("<QQ", image, 8)
        return Extent(offset, len(image), size)
    lines = map(bytes.split, run("arm-none-eabi-nm", "--defined-only", VMLINUX).splitlines())
    symbols = {words[2]: int(words[0], 16) for words in lines}
    return Extent(symbols[b"_text"] & 0xfffffff, len(image), symbols[b"_end"] - symbols[b"_text"])


def compile_tree(source: str, *options: str) -> bytes:
    return run("dtc", "-q", "-O", "dtb", *options, source=f"/dts-v1/; {source}".encode())


def cpio_member(name: str, data: bytes) -> bytes:
    """In the format whose sums Linux verifies."""
    fields = [0, 0o100755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, sum(data) % 2**32]
    header = ("070702" + "".join(f"{field:08x}" for field in fields) + name + "\0").encode()
    return header + bytes(-len(header) % 4) + data + bytes(-len(data) % 4)


class Materials:
    def __init__(self, piggy: Path, folder: Path, u_boots: Path) -> None:
        self.piggy, self.folder, self.u_boots = piggy, folder, u_boots

    def assemble(self, name: str, arch: str, *link_options: str) -> Path:
        path = self.folder / f"{name}_{arch}"
        if not path.exists():
            run(BINUTILS[arch] + "as", GUEST / f"{path.name}.s", "-o", f"{path}.o")
            run(BINUTILS[arch] + "ld", "-s", *link_options, f"{path}.o", "-o", path)
        return path

    def firmware(self, arch: str, loader: str) -> Path:
        if loader == "u-boot":
            return self.u_boots / f"qemu_{arch}/u-boot.bin"
        path = self.folder / f"{arch}.rom"
        if not path.exists():
            program = self.assemble("loader", arch, "-Ttext=0", "-e0")
            run(BINUTILS[arch] + "objcopy", "-O", "binary", program, path)
        return path

    def kernel(self, arch: str, stub: str, codec: str, reads_appended_tree: bool = False) -> Path:
        if stub == "none":
            return IMAGES[arch]
        if stub == "kernel":
            return KERNELS / f"stock/small.{codec}.zImage"
        path = self.folder / f"{arch}.{codec}.{reads_appended_tree}.zImage"
        if not path.exists():
            source = VMLINUX if arch == "arm" else IMAGES[arch]
            subprocess.run([self.piggy, "zimage", source, "--codec", codec, "-o", path,
                            *["--appended-dtb"] * reads_appended_tree],
                           check=True, capture_output=True)
        return path

    def packed_image(self, arch: str) -> Path:
        path = self.folder / f"{arch}.packed"
        if not path.exists():
            path.write_bytes(run(U_BOOT_CODECS[arch], "-1", source=IMAGES[arch].read_bytes()))
        return path

    def initrd(self, arch: str, size: int) -> bytes:
        """/init comes last, so it runs only if all before it was whole."""
        init = cpio_member("init", self.assemble("init", arch).read_bytes())
        filling = size - len(init) - len(cpio_member("filling", b""))
        return cpio_member("filling", random.Random(size).randbytes(filling)) + init
