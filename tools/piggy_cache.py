"""Where the tools keep what is slow to make, such as the reference kernels."""
import os
from pathlib import Path

FOLDER = Path(os.environ.get("PIGGY_CACHE")
              or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "piggy"))
KERNELS = FOLDER / "kernels"
