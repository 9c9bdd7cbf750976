"""Ctrl-C in two steps: the first asks work to stop at its next safe point, and the second kills the process."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from trialbook.errors import UserError

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_requested = threading.Event()


class Interrupted(UserError):
    exit_code = 130  # what a shell reports for Ctrl-C

    def __init__(self) -> None:
        super().__init__("Interrupted. Everything finished is saved: run the same command again to go on.")

    def show(self, file: object = None) -> None:
        print(self.message, file=sys.stderr)


@contextmanager
def catching_interrupts() -> Iterator[None]:
    """Inside, the first Ctrl-C or SIGTERM only makes `check_interrupt` raise. Blocks may nest."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is _request:
        yield
        return
    previous = {number: signal.signal(number, _request) for number in _SIGNALS}
    try:
        yield
    finally:
        _requested.clear()
        for number, handler in previous.items():
            signal.signal(number, handler)


def check_interrupt() -> None:
    """Raises `Interrupted` once for a pending Ctrl-C, so that whoever catches it can still tidy up.

    Call it from the thread that runs the loop.
    """
    if _requested.is_set():
        _requested.clear()
        raise Interrupted


def _request(*_: object) -> None:
    _requested.set()
    for number in _SIGNALS:  # the system then kills us, even in the middle of compiled code
        signal.signal(number, signal.SIG_DFL)
