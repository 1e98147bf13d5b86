"""The program as it runs."""
import contextlib
from collections.abc import Iterator

import gdb  # type: ignore


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def read_word(address: int) -> int:
    return int.from_bytes(read(address, 4), "little")


def is_running() -> bool:
    return bool(gdb.selected_inferior().pid)


def register(name: str) -> int:
    return int(gdb.newest_frame().read_register(name)) % 2**32


class Arrival(gdb.Breakpoint):  # type: ignore
    def __init__(self, address: int) -> None:
        super().__init__(f"*{address:#x}", internal=True)
        self.silent = True
        self.sp = register("sp")

    def stop(self) -> bool:
        return register("sp") == self.sp


@contextlib.contextmanager
def arrival(address: int) -> Iterator[None]:
    """Meanwhile, the program stops when it is at that address with its present stack."""
    point = Arrival(address)
    try:
        yield
    finally:
        point.delete()
