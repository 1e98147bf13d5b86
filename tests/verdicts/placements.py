"""Random boots: what is started, by which loader, and where each part lies.

Most addresses are put just before or after something that matters, since that is where a model of
a boot goes wrong.
"""
import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from machine import RAM
from materials import Materials, extent_of

KIB, MIB = 1 << 10, 1 << 20
PAGE = 4 * KIB
LOW_MEMORY = 768 * MIB
U_BOOT_SIZE = 0x224e000  # about; the comparison asks U-Boot itself


@dataclass
class Layout:
    arch: str
    stub: str  # kernel, piggy or none
    loader: str  # plain or u-boot
    codec: str = "lz4"
    container: str = ""  # uimage or fit
    is_packed: bool = False  # the Image, for U-Boot to unpack
    ram: range = range(0)
    at: int = 0
    load: int | None = None  # of a container's kernel; None makes it kernel_noload
    # None for a part that is appended, or is in a FIT and has no load address.
    places: dict[str, int | None] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    tree_memory: range = range(0)
    reserved: range = range(0)
    bootargs: str = ""
    environment: dict[str, str] = field(default_factory=dict)
    names_loader: bool = True  # otherwise `check` is told only the addresses

    @property
    def is_appended(self) -> bool:
        return not self.container and self.places["tree"] is None


class Dice(random.Random):
    def chance(self, share: float) -> bool:
        return self.random() < share

    def beside(self, edge: int, size: int, unit: int) -> int:
        """An address for `size` bytes that end or start near `edge`, now and then across it."""
        gap = self.choice([0, 0, 0, 0, 8, 64, 1024, PAGE, self.randrange(128 * KIB), -8, -PAGE])
        unit = self.choice([unit, unit, max(unit, PAGE)])
        if self.chance(0.4):
            return (edge - size - gap) // unit * unit
        return -(-(edge + gap) // unit) * unit

    def place(self, size: int, unit: int, edges: list[int], ram: range,
              taken: Sequence[range] = ()) -> int:
        """Nearly always in RAM, and clear of what is taken."""
        while True:
            address = (self.beside(self.choice(edges), size, unit) if self.chance(0.75)
                       else self.randrange(ram.start, ram.stop, max(unit, 64 * KIB)))
            is_clear = address + size <= ram.stop and not any(
                address < other.stop and other.start < address + size for other in taken)
            # QEMU has RAM below a bank that starts late, so that could never be seen to fail.
            if address >= ram.start and (is_clear or self.chance(0.03)):
                return address


def choose_files(dice: Dice, layout: Layout) -> None:
    if layout.arch == "arm":
        layout.codec = dice.choice(["lz4", "lz4", "gzip", "lzo"])
    layout.sizes = {
        "tree": dice.choice([2 * KIB + 8 * dice.randrange(8 * KIB)] * 7 + [MIB, 3 * MIB // 2]),
        "initrd": dice.choice([5 * KIB + 4 * dice.randrange(64 * KIB), 16 * PAGE,
                               MIB + 4 * dice.randrange(MIB // 2)])}
    if layout.loader == "u-boot":
        needs_container = layout.arch == "arm" and layout.stub == "none"
        layout.container = dice.choice(["uimage", "fit"] + [""] * (0 if needs_container else 3))
        layout.is_packed = layout.stub == "none" and dice.chance(0.4)


def choose_board(dice: Dice, layout: Layout) -> None:
    size = dice.choice([256, 256, 512, 1024]) * MIB
    start = RAM
    if layout.loader == "plain":
        start += dice.choice([0] * 6 + [MIB, 2 * MIB, 32 * MIB])
        if layout.arch == "arm" and dice.chance(0.2):
            size = start - RAM + dice.choice([8, 12, 16, 32]) * MIB
    layout.ram = layout.tree_memory = range(start, RAM + size)
    if dice.chance(0.15):
        layout.tree_memory = range(start, start + dice.choice([2, 2, 64]) * MIB)
    if layout.arch == "arm" and dice.chance(0.8 if layout.tree_memory != layout.ram else 0.1):
        layout.bootargs = dice.choice([f"mem={len(layout.ram) // MIB}M@{start:#x}",
                                       f"mem={len(layout.ram) // MIB // 2}M"])
    elif layout.arch == "arm" and size > LOW_MEMORY and dice.chance(0.3):
        layout.bootargs = "vmalloc=496M"


def choose_environment(dice: Dice, layout: Layout) -> None:
    in_place = "f" * (8 if layout.arch == "arm" else 16)
    # A loader that is not named leaves the parts where they are.
    for name in ("fdt_high", "initrd_high"):
        limit = f"{RAM + dice.choice([4, 8, 36, 40, 64, 128]) * MIB:x}"
        choices = [in_place, in_place, "", "", "ffffffff", limit]
        layout.environment[name] = dice.choice(choices) if layout.names_loader else in_place
    if layout.names_loader and dice.chance(0.3):
        layout.environment["bootm_size"] = f"{dice.choice([64, 128, 256]) * MIB:x}"
    if layout.is_packed and not layout.container:
        layout.environment["kernel_comp_addr_r"] = f"{RAM + dice.choice([64, 128, 160]) * MIB:x}"
        layout.environment["kernel_comp_size"] = f"{32 * MIB:x}"
        layout.names_loader = True  # no address of the file's shows where that is


def choose_entry(dice: Dice, layout: Layout, size: int, edges: list[int], room: range) -> int:
    """Where the zImage or the Image is to run."""
    extent = extent_of(layout.arch)
    if layout.arch == "arm" and layout.stub != "none":
        return dice.place(size, dice.choice([8, 8, 8, 4]), edges, room)
    base = dice.choice([room.start + MIB, room.start + MIB, room.stop - extent.size,
                        dice.randrange(room.start, room.stop)]) // (2 * MIB) * 2 * MIB
    return base + extent.text_offset + dice.choice([0] * 9 + [64, 512 * KIB, 512 * KIB, 2 * MIB])


def choose_addresses(dice: Dice, layout: Layout, size: int) -> None:
    extent, room = extent_of(layout.arch), layout.ram
    if layout.loader == "u-boot" and (not layout.names_loader or dice.chance(0.9)):
        room = range(room.start, room.stop - U_BOOT_SIZE)

    def edges_of_kernel(start: int) -> list[int]:
        return [start - 16 * KIB, start, start + extent.image_size, start + extent.size]

    edges = [room.start, room.stop, RAM + 128 * MIB, RAM + LOW_MEMORY]
    if layout.arch == "arm":
        edges += edges_of_kernel(-(-room.start // (2 * MIB)) * 2 * MIB + extent.text_offset)
    entry = layout.at = choose_entry(dice, layout, size, edges, room)
    if layout.arch == "arm64" or layout.stub == "none":
        edges += edges_of_kernel(entry)
    edges += [entry, entry + size]
    taken = [range(entry, entry + size)]
    if layout.container and dice.chance(0.7):
        layout.load = entry
        size += sum(layout.sizes.values()) + PAGE if layout.container == "fit" else 64
        layout.at = dice.place(size, 64, edges, room, taken * (layout.container == "fit"))
        edges += [layout.at, layout.at + size]
        taken.append(range(layout.at, layout.at + size))

    optional = {"tree": layout.loader == "plain" and layout.arch == "arm" and layout.stub != "none",
                "initrd": False}
    for name, unit in dice.sample([("tree", dice.choice([8] * 15 + [4])), ("initrd", 4)], 2):
        in_fit = layout.container == "fit" and layout.names_loader and dice.chance(0.6)
        if in_fit or (optional[name] and dice.chance(0.2)):
            layout.places[name] = None
            continue
        address = layout.places[name] = dice.place(layout.sizes[name], unit, edges, room, taken)
        edges += [address, address + layout.sizes[name]] * 2
        taken.append(range(address, address + layout.sizes[name]))
    if dice.chance(0.15):
        start = dice.place(MIB, PAGE, edges, room)
        layout.reserved = range(start, start + MIB)


def choose_kind(dice: Dice) -> Layout:
    arch = dice.choice(["arm"] * 3 + ["arm64"] * 2)
    stubs = ["piggy", "none"] if arch == "arm64" else ["kernel", "piggy"] * 3 + ["none"]
    return Layout(arch, dice.choice(stubs), dice.choice(["plain", "u-boot"]),
                  names_loader=dice.chance(0.7))


def choose_the_rest(dice: Dice, layout: Layout, materials: Materials) -> None:
    choose_files(dice, layout)
    choose_board(dice, layout)
    if layout.loader == "u-boot":
        choose_environment(dice, layout)
    kernel = materials.kernel(layout.arch, layout.stub, layout.codec)
    choose_addresses(dice, layout, kernel.stat().st_size)


def move_beside(dice: Dice, layout: Layout, name: str, regions: list[range]) -> None:
    """Puts the tree or the initrd against one of the regions that `check` has drawn."""
    room = range(layout.ram.start, layout.ram.stop - U_BOOT_SIZE * (layout.loader == "u-boot"))
    edges = [edge for region in regions for edge in (region.start, region.stop)]
    if edges and layout.places[name] is not None:
        layout.places[name] = dice.place(layout.sizes[name], 8, edges, room,
                                         regions if dice.chance(0.7) else [])
