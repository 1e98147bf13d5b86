"""Makes GDB follow piggy's overlay manager, and adds `info overlays`:

    gdb-multiarch firmware.elf -x overlays.gdb.py

It needs the folder piggy_gdb beside it.

SPDX-License-Identifier: 0BSD
"""
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
sys.dont_write_bytecode = True  # the folder may be a package manager's

import piggy_gdb.overlays  # noqa: E402

piggy_gdb.overlays.install()
