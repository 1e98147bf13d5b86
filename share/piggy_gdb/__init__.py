"""What overlays.gdb.py and profile.gdb.py are made of.

SPDX-License-Identifier: 0BSD
"""
