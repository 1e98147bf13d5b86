"""Adds the GDB command `overlay-profile`, which writes a file for --overlay-profile:

    gdb-multiarch firmware.elf -x profile.gdb.py

It needs the folder piggy_gdb beside it.

SPDX-License-Identifier: 0BSD
"""
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
sys.dont_write_bytecode = True  # the folder may be a package manager's

import piggy_gdb.profile  # noqa: E402

piggy_gdb.profile.install()
