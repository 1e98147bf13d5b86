"""The work of tools/cachemeter, for tools that would otherwise start it hundreds of times."""
import functools
import hashlib
import json
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import piggy_cache
from boards import LOAD_OFFSET, MIB, Board, board_for, kernel_table

ROOT = Path(__file__).resolve().parents[1]
PLUGIN_SOURCE = ROOT / "tools/cachemeter.cc"
MODEL_TABLE = ROOT / "src/boot/timing/cycle_model.h"
MODELS = re.findall(r'CycleModel \w+ = \{\s*"(\w+)"', MODEL_TABLE.read_text())


@functools.cache
def built_plugin() -> Path:
    """It takes longer to compile than a small run does, so it is kept under its sources' hash."""
    sources = (PLUGIN_SOURCE, MODEL_TABLE, MODEL_TABLE.with_name("caches.h"))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
    plugin = piggy_cache.FOLDER / "cachemeter" / f"{digest}.so"
    if not plugin.exists():
        plugin.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=plugin.parent) as work:
            partial = Path(work, "plugin.so")
            subprocess.run(["g++", "-std=c++20", "-O2", "-shared", "-fPIC", f"-I{ROOT}/src",
                            PLUGIN_SOURCE, "-o", partial], check=True)
            partial.replace(plugin)
    return plugin


def quoted(path: Path) -> str:
    """For a list of QEMU's options."""
    return str(path).replace(",", ",,")


def loading(path: Path, zimage: bytes, board: Board,
            text_offset: int | None) -> tuple[list[str], str]:
    """QEMU's arguments that start the zImage, and the plug-in's that say where to stop."""
    if board.is_arm64:
        # QEMU keeps the first page for itself. The kernel ends up where the file was loaded, so the
        # first visit there is the stub's.
        offset = struct.unpack_from("<Q", zimage, 8)[0]
        entry = board.ram_start + offset + (2 * MIB if offset < 4096 else 0)
        return ["-kernel", str(path)], f"entry={entry:x},passes=1"
    entry = board.ram_start + (text_offset or kernel_table(zimage)[1])
    return (["-device", f"loader,file={quoted(path)},addr={board.ram_start + LOAD_OFFSET:#x},"
             "cpu-num=0,force-raw=on"], f"entry={entry:x},passes=0")


def measure(path: Path, board_name: str | None, models: Iterable[str], timeout: float,
            text_offset: int | None = None) -> list[dict[str, Any]]:
    """The counts for each model. Exits if there are none."""
    try:
        zimage = path.read_bytes()
        board = board_for(zimage, board_name, "cachemeter")
        start, stop = loading(path, zimage, board, text_offset)
        plugin = [quoted(built_plugin()), stop, *(f"model={name}" for name in models)]
        run = subprocess.run(
            [*board.qemu, "-m", str(board.ram_mib), *start, "-plugin", ",".join(plugin)],
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout)
    except OSError as error:
        sys.exit(f"cachemeter: {error}")
    except struct.error:
        sys.exit(f"cachemeter: {path} is not a whole zImage")
    except subprocess.TimeoutExpired:
        sys.exit("cachemeter: the kernel was not reached in time; bootmeter may say why")
    if run.returncode != 0 or not run.stdout:
        sys.exit(f"cachemeter: QEMU ended before the kernel was reached\n{run.stderr}")
    return [json.loads(line) for line in run.stdout.splitlines()]
