"""The table of codecs, for the tools and the benchmarks."""
import re
from pathlib import Path

TABLE = Path(__file__).resolve().parents[1] / "target/abi/codecs.inc"
# Each codec's name, with the number that images store.
NUMBERS = {name: int(number) for name, number
           in re.findall(r"^PIGGY_CODEC_ROW\((\w+), *(\d+),", TABLE.read_text(), re.MULTILINE)}
COMPRESSING = tuple(name for name in NUMBERS if name != "none")
