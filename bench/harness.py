"""What the parts of the benchmark share: the inputs, a timer, and the way a ratio is judged."""
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

TOOLS = Path(__file__).resolve().parents[1] / "tools"
sys.path.append(str(TOOLS))
import codec_table  # noqa: E402
import piggy_cache  # noqa: E402

CODECS = codec_table.COMPRESSING
# name: (the Image among the reference kernels, its TEXT_OFFSET)
IMAGES = {"armhf": ("debian/armhf.Image", 0x208000), "small": ("small.Image", 0x8000)}
MISSED = "MISSED"

Command = Sequence[str | Path]


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mib: float


def kernel_path(name: str) -> Path:
    path = piggy_cache.KERNELS / name
    if not path.exists():
        sys.exit(f"{path} is missing; run tools/reference-kernels")
    return path


def output_of(command: Command) -> str:
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{run.stdout}{run.stderr}")
    return run.stdout


def section_sizes(program: Path) -> dict[str, int]:
    listing = output_of(["arm-none-eabi-size", "-A", program])
    return {name: int(size) for name, size in re.findall(r"^(\.\S+) +(\d+)", listing, re.M)}


def instructions_of(firmware: Path, board: str) -> int:
    """Until it exits through semihosting."""
    log = firmware.with_suffix(".log")
    output_of(["timeout", "60", "qemu-system-arm", "-M", board, "-display", "none", "-semihosting",
               "-singlestep", "-d", "exec,nochain", "-D", log, "-kernel", firmware])
    return log.read_bytes().count(b"Trace ")


def repeated(times: int, command: Command) -> Command:
    """Stops at the first failure, and drops what is printed."""
    return ["sh", "-ec", f'for _ in $(seq {times}); do "$@"; done >/dev/null', "sh", *command]


def cpu_of_children() -> float:
    """time(1) would round it down to hundredths of a second."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def millions(count: int) -> str:
    return f"{count / 1e6:,.1f} M"


def judged(value: float, limit: float | None, digits: int = 3) -> str:
    if limit is None:
        return f"{value:.{digits}f}"
    return f"{value:.{digits}f} ({'at most' if value <= limit else MISSED + ':'} {limit:g})"


@dataclass(frozen=True)
class Bench:
    piggy: Path
    image_name: str
    codecs: tuple[str, ...]
    runs: int
    work: Path  # an empty folder

    @property
    def image(self) -> Path:
        return kernel_path(IMAGES[self.image_name][0])

    @property
    def text_offset(self) -> str:
        return hex(IMAGES[self.image_name][1])

    def zimage_command(self, codec: str, output: Path) -> Command:
        return [self.piggy, "zimage", self.image, "--text-offset", self.text_offset,
                "--codec", codec, "-o", output]

    def cost_of(self, command: Command) -> Cost:
        """One run on two cores."""
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        report = self.work / "cost"
        start, cpu_before = time.perf_counter(), cpu_of_children()
        output_of(["taskset", "-c", cores, "time", "-o", report, "-f", "%M", *command])
        wall = time.perf_counter() - start
        return Cost(wall, cpu_of_children() - cpu_before, int(report.read_text()) / 1024)

    def race(self, *commands: Command) -> list[Cost]:
        """The fastest run of each. They take turns, so that a busy spell slows them alike."""
        rounds = [[self.cost_of(command) for command in commands] for _ in range(self.runs)]
        return [min(costs) for costs in zip(*rounds)]
