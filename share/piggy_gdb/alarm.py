"""Interrupts the running program. Only GDB's own thread may, so another posts the request to it."""
import atexit
import os
import threading
from typing import Any

import gdb  # type: ignore

# A request is lost if it crosses a stop after which GDB goes on, as at a conditional breakpoint.
SECONDS_TO_REPEAT = 1


class Alarm:
    """Rings after a while, unless its `with` block is over by then."""

    posted: list["Alarm"] = []  # those whose turn GDB has not come to

    def __init__(self, seconds: float) -> None:
        self.has_rung = False
        self.over = threading.Event()
        self.thread = threading.Thread(target=self.wait, args=[seconds])

    def __enter__(self) -> "Alarm":
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.over.set()
        self.thread.join()

    def wait(self, seconds: float) -> None:
        while not self.over.wait(seconds):
            self.posted.append(self)
            gdb.post_event(self.ring)
            seconds = SECONDS_TO_REPEAT

    def ring(self) -> None:
        self.posted.remove(self)
        if not self.over.is_set():
            self.has_rung = True
            gdb.execute("interrupt")


def guard_exit() -> None:
    """In batch mode a request may never get its turn. GDB 13 would crash as it frees that, after
    it has shut Python down, so then the process ends with Python."""
    statuses: list[int] = []

    def note(event: Any) -> None:
        statuses.append(event.exit_code)

    def leave() -> None:
        if Alarm.posted and statuses:
            gdb.flush()
            os._exit(statuses[0])

    gdb.events.gdb_exiting.connect(note)
    atexit.register(leave)
