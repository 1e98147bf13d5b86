"""The boards on which the meters run a zImage, and what they read from its header."""
import struct
import sys
from typing import NamedTuple

MIB = 1 << 20
LOAD_OFFSET = 0x4000000  # of a zImage from the start of RAM, unless the user gives another


class Board(NamedTuple):
    machine: str  # QEMU's arguments
    ram_start: int
    ram_mib: int
    has_tree: bool  # QEMU supplies a device tree
    is_arm64: bool = False

    @property
    def qemu(self) -> list[str]:
        return ["qemu-system-aarch64" if self.is_arm64 else "qemu-system-arm",
                *self.machine.split(),
                "-display", "none", "-nic", "none", "-audiodev", "none,id=a", "-serial", "none"]


BOARDS = {
    "a15": Board("-M virt -cpu cortex-a15", 0x40000000, 512, True),
    "a15-hyp": Board("-M virt,virtualization=on -cpu cortex-a15", 0x40000000, 512, True),
    "a7": Board("-M virt -cpu cortex-a7", 0x40000000, 512, True),
    "a9": Board("-M vexpress-a9", 0x60000000, 512, False),
    "arm1176": Board("-M versatilepb -cpu arm1176", 0, 256, False),
    "arm926": Board("-M versatilepb -cpu arm926", 0, 256, False),
    "a53": Board("-M virt -cpu cortex-a53", 0x40000000, 512, True, is_arm64=True),
    "a53-el2": Board("-M virt,virtualization=on -cpu cortex-a53", 0x40000000, 512, True,
                     is_arm64=True),
}


def board_for(zimage: bytes, name: str | None, tool: str) -> Board:
    """The board of that name, or else the usual one for the zImage's architecture."""
    is_arm64 = zimage[0x38:0x3C] == b"ARMd"
    board = BOARDS[name or ("a53" if is_arm64 else "a15")]
    if board.is_arm64 != is_arm64:
        sys.exit(f"{tool}: the board {name} is of another architecture than the zImage")
    return board


def kernel_table(zimage: bytes) -> tuple[int, int]:
    """The bss size and TEXT_OFFSET that a 32-bit zImage states, or (0, 0x8000)."""
    marker, at = struct.unpack_from("<2I", zimage, 0x34)
    while marker == 0x45454545 and (words := struct.unpack_from("<I", zimage, at)[0]):
        if zimage[at + 4:at + 8] == b"KLSZ" and words >= 5:
            bss_size, text_offset = struct.unpack_from("<2I", zimage, at + 12)
            return bss_size, text_offset
        at += words * 4
    return 0, 0x8000
