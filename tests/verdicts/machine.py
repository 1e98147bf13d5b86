"""One boot of QEMU's virt board, whose RAM the host can write to, as a loader's `load` would."""
import mmap
import os
import re
import select
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RAM = 0x40000000
PROMPT = r"\n=> $"
QEMU = {"arm": "qemu-system-arm -cpu cortex-a15", "arm64": "qemu-system-aarch64 -cpu cortex-a53"}
FAILURES = (r"loader: exception|Kernel panic.*|Internal error.*|Unable to handle kernel.*|"
            r"INITRD: .*|Initramfs unpacking failed.*|rootfs image is not initramfs.*|"
            r"Resetting CPU.*|resetting \.\.\.|.*[Mm]ust RESET.*")
POLL_SECONDS = 0.05


class Stopped(Exception):
    """The board did not show what was awaited. The argument says what it did."""


class Machine:
    def __init__(self, qemu: subprocess.Popen[bytes], ram: mmap.mmap, patience: float) -> None:
        assert qemu.stdin and qemu.stdout
        self.pid, self.keyboard, self.console = qemu.pid, qemu.stdin, qemu.stdout
        self.ram, self.patience = ram, patience
        self.text, self.read_up_to = "", 0

    def load(self, address: int, data: bytes) -> None:
        """What falls outside RAM is lost, as on a board."""
        start, end = max(address, RAM), min(address + len(data), RAM + len(self.ram))
        if start < end:
            self.ram[start - RAM:end - RAM] = data[start - address:end - address]

    def send(self, keys: bytes) -> None:
        self.keyboard.write(keys)

    def command(self, line: str) -> str:
        self.send(f"{line}\n".encode())
        return self.wait_for(PROMPT)

    def activity(self) -> tuple[float, bool]:
        """The CPU seconds that QEMU has had, and whether it wants more."""
        seconds, wants_more = 0.0, False
        for thread in Path(f"/proc/{self.pid}/task").iterdir():
            try:
                state, *fields = (thread / "stat").read_text().rpartition(")")[2].split()
            except OSError:  # it has just ended
                continue
            seconds += (int(fields[10]) + int(fields[11])) / os.sysconf("SC_CLK_TCK")
            wants_more |= state in "RD"
        return seconds, wants_more

    def wait_for(self, pattern: str) -> str:
        """Returns the text up to the match. Silence is measured in the time that the board has run
        or slept, never in the time that it waited for a busy host."""
        spoke_at, slept = self.activity()[0], 0.0
        while True:
            news = self.text[self.read_up_to:]
            if failure := re.search(rf"({FAILURES})\n", news):
                raise Stopped(failure[1])
            if found := re.search(pattern, news):
                self.read_up_to += found.end()
                return news[:found.end()]
            if re.search(PROMPT, news):
                raise Stopped("U-Boot refused: " + news.split("\n")[-2].strip())
            while not select.select([self.console], [], [], POLL_SECONDS)[0]:
                seconds, wants_more = self.activity()
                slept = 0 if wants_more else slept + POLL_SECONDS
                if seconds - spoke_at > self.patience or slept > 4 * self.patience:
                    raise Stopped("silence")
            time.sleep(POLL_SECONDS / 2)  # so that text comes in lines, not in letters
            received = os.read(self.console.fileno(), 1 << 16)
            if not received:
                raise Stopped("the board was reset")
            self.text += received.decode("latin-1").replace("\r", "")
            spoke_at, slept = self.activity()[0], 0.0
            if len(self.text) > 1 << 18:
                raise Stopped("endless output")


@contextmanager
def power_on(arch: str, firmware: Path, ram_size: int, patience: float) -> Iterator[Machine]:
    with open(os.memfd_create("ram"), "r+b") as file:
        file.truncate(ram_size)
        command = (f"{QEMU[arch]} -M virt,memory-backend=ram -nodefaults -display none -no-reboot "
                   f"-serial stdio -object memory-backend-file,id=ram,share=on,size={ram_size},"
                   f"mem-path=/proc/self/fd/{file.fileno()} -bios").split()
        with mmap.mmap(file.fileno(), ram_size) as ram, subprocess.Popen(
                [*command, firmware], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                stderr=subprocess.STDOUT, pass_fds=[file.fileno()]) as qemu:
            try:
                yield Machine(qemu, ram, patience)
            finally:
                qemu.kill()
