"""What Debian's mkbootimg cannot add to an Android image: android.py WHAT INPUT OUTPUT [ARGUMENT].

The signatures have the right form, and no key behind them.
"""
import hashlib
import struct
import sys
from pathlib import Path

PAGE = 4096


def paged(data: bytes, page: int = PAGE) -> bytes:
    return data + bytes(-len(data) % page)


def word(image: bytearray, offset: int) -> int:
    return int.from_bytes(image[offset:offset + 4], "little")


def vbmeta(signed: bytes) -> bytes:
    salt = b"salt"
    body = paged(struct.pack(">Q32s4I60x", len(signed), b"sha256", 4, len(salt), 32, 0) + b"boot"
                 + salt + hashlib.sha256(salt + signed).digest(), 8)
    descriptor = struct.pack(">2Q", 2, len(body)) + body
    block = paged(descriptor, 64)
    return struct.pack(">4s2I2QI64x2Q144x", b"AVB0", 1, 0, 0, len(block), 0, 0,
                       len(descriptor)) + block


def version_4(image: bytearray) -> bytes:
    """From version 3, with a boot signature."""
    signature = paged(vbmeta(image))
    struct.pack_into("<I", image, 20, 1584)
    struct.pack_into("<I", image, 40, 4)
    struct.pack_into("<I", image, 1580, len(signature))
    return image + signature


def vendor_4(image: bytearray, modules: str) -> bytes:
    """From version 3 with pages of 4 KiB, with a second ramdisk and a bootconfig."""
    first, second = image[PAGE:PAGE + word(image, 24)], Path(modules).read_bytes()
    trees = image[PAGE + len(paged(first)):]
    table = (struct.pack("<3I32s64x", len(first), 0, 1, b"")
             + struct.pack("<3I32s64x", len(second), len(first), 3, b"dlkm"))
    bootconfig = b"androidboot.hardware=test\n"
    struct.pack_into("<I", image, 8, 4)
    struct.pack_into("<I", image, 24, len(first + second))
    struct.pack_into("<I", image, 2096, 2128)
    struct.pack_into("<4I", image, 2112, len(table), 2, 108, len(bootconfig))
    return image[:PAGE] + paged(first + second) + trees + paged(table) + paged(bootconfig)


def dtbo(image: bytearray, overlays: str) -> bytes:
    """For version 1. Debian's mkbootimg fails on --recovery_dtbo. The id is left empty."""
    data = Path(overlays).read_bytes()
    struct.pack_into("<IQ", image, 1632, len(data), len(image))
    image[576:608] = bytes(32)
    return image + paged(data, word(image, 36))


def qcdt(image: bytearray) -> bytes:
    """For version 0. The id is left as it is, and so is no longer right."""
    struct.pack_into("<I", image, 40, 2048)
    return image + paged(b"QCDT", word(image, 36))


def lineage(image: bytearray, algorithm: str) -> bytes:
    """For version 0: an id that counts a table of trees which is not there."""
    digest, page = hashlib.new(algorithm), word(image, 36)
    offset = page
    for size in (word(image, 8), word(image, 16), word(image, 24), 0):
        digest.update(image[offset:offset + size] + struct.pack("<I", size))
        offset += size + -size % page
    image[576:608] = digest.digest().ljust(32, b"\0")
    return image


def avb(image: bytearray, partition: str) -> bytes:
    block = vbmeta(image)
    footer = struct.pack(">4s2I3Q28x", b"AVBf", 1, 0, len(image), len(paged(image)), len(block))
    return (paged(image) + block).ljust(int(partition) - len(footer), b"\0") + footer


def avb1(image: bytearray) -> bytes:
    body = b"\x02\x01\x01\x30\x82\x01\x00" + bytes(range(256))
    return image + b"\x30\x82" + struct.pack(">H", len(body)) + body


if __name__ == "__main__":
    what, source, output, *rest = sys.argv[1:]
    Path(output).write_bytes(
        globals()[what.replace("-", "_")](bytearray(Path(source).read_bytes()), *rest))
