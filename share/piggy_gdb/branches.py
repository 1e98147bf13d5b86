"""Where branch instructions lead. Each function gives None for another kind of instruction."""


def signed(bits: int, width: int) -> int:
    sign = 1 << (width - 1)
    return (bits & (2 * sign - 1) ^ sign) - sign


def thumb_call(place: int, word: int) -> int | None:
    """BL or BLX, as a little-endian word."""
    first, second = word & 0xffff, word >> 16
    if first & 0xf800 != 0xf000 or second & 0xc000 != 0xc000:
        return None
    sign = first >> 10 & 1
    high = sign << 2 | (~second >> 13 & 1 ^ sign) << 1 | (~second >> 11 & 1 ^ sign)
    offset = signed(high << 22 | (first & 0x3ff) << 12 | (second & 0x7ff) << 1, 25)
    return ((place if second & 0x1000 else place & ~3) + 4 + offset) % 2**32


def arm_call(place: int, word: int) -> int | None:
    is_blx = word >> 25 == 0x7d
    if place % 4 != 0 or not (is_blx or word >> 24 & 0xf == 0xb):
        return None
    return (place + 8 + 4 * signed(word, 24) + (word >> 23 & 2 if is_blx else 0)) % 2**32


def short_branch(place: int, halfword: int) -> int | None:
    return place + 4 + 2 * signed(halfword, 11) if halfword & 0xf800 == 0xe000 else None


def is_call_of_register(halfword: int) -> bool:
    return halfword & 0xff87 == 0x4780
