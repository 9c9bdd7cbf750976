"""Holding a process tree to its limits, and stopping it in good order when asked to."""

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from types import FrameType

import psutil

from trialbook.runs.folder import say
from trialbook.runs.heartbeat import Heartbeat
from trialbook.runs.processes import ProcessTree, kill_all

GRACE_SECONDS = 10  # to save a checkpoint after Ctrl-C or SIGTERM
OVER_TIME_GRACE_SECONDS = 2
_SAMPLE_SECONDS = 0.1
_SAMPLING_SHARE = 0.03  # of one core; a large tree is sampled less often
_SLOWEST_SAMPLE_SECONDS = 1


@dataclass(frozen=True)
class Ending:
    state: str  # of a stage
    reason: str | None = None
    exit_code: int | None = None


class Watchdog:
    def __init__(self, limits: dict[str, float], spent: float, report: Callable[[Heartbeat], None]) -> None:
        """`limits` are the protocol's, and `spent` the seconds that earlier stages took."""
        self.ending: Ending | None = None  # set once it has begun to stop the tree
        self.has_killed = False
        self.usage = Heartbeat()
        self.tree = ProcessTree()
        self._wall_limit = limits.get("wallSeconds", math.inf)
        self._memory_limit = limits.get("memoryBytes", math.inf)
        self._spent = spent
        self._report = report
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._began = time.monotonic()
        self._next_sample = self._began
        self._kill_at = math.inf

    def post(self, event: Callable[[], None]) -> None:
        """Have `watch` call the function. Threads and signal handlers may post."""
        self._events.put(event)

    def watch(self, waited_for: Iterable[int]) -> None:
        """Wait for one event or the next sample, and enforce the limits."""
        with suppress(Empty):
            self._events.get(timeout=max(self._next_sample - time.monotonic(), 0))()
        began = time.monotonic()
        if began >= self._next_sample:
            self.sample(waited_for)
            pause = (time.monotonic() - began) / _SAMPLING_SHARE
            self._next_sample = began + min(max(pause, _SAMPLE_SECONDS), _SLOWEST_SAMPLE_SECONDS)
            self._enforce()
        if time.monotonic() >= self._kill_at:
            kill_all(self.tree.members)
            self.has_killed = True

    def add(self, pid: int) -> None:
        """Tell the guardian of a new process at once."""
        with suppress(psutil.Error):
            self.tree.members.add(psutil.Process(pid))
        self._beat()

    def sample(self, waited_for: Iterable[int] = ()) -> None:
        self.tree.refresh(waited_for)
        self.tree.measure()
        self._beat()

    def stop(self, ending: Ending, number: int = signal.SIGTERM, grace: float = OVER_TIME_GRACE_SECONDS) -> None:
        """Signal every process, and kill those that outlast the grace. The first reason stands."""
        self._kill_at = min(self._kill_at, time.monotonic() + grace)
        if self.ending is None:
            self.ending = ending
            self.tree.members |= self.tree.descendants()
            self.tree.send(number)

    def clear(self) -> None:
        """Leave no process behind, and take the final measurement."""
        for _ in range(3):  # a process may start another just as it is killed
            self.tree.refresh()
            if not self.tree.members:
                break
            kill_all(self.tree.members)
        self.sample()

    @contextmanager
    def handling_signals(self) -> Iterator[None]:
        """The command has a session of its own, so it gets each signal once, from here."""
        names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK")
        numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
        # Under nohup a hang-up stays ignored.
        wanted = [n for n in numbers if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN]
        main = threading.current_thread() is threading.main_thread()
        previous = {number: signal.signal(number, self._on_signal) for number in wanted if main}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _on_signal(self, number: int, _: FrameType | None) -> None:
        self.post(lambda: self._obey(signal.Signals(number)))

    def _obey(self, received: signal.Signals) -> None:
        if sys.platform != "win32" and received == signal.SIGTSTP:
            self.tree.send(signal.SIGSTOP)
            os.kill(os.getpid(), signal.SIGSTOP)
            self.tree.send(signal.SIGCONT)
            return
        by_key = received == signal.SIGINT
        if by_key and self.ending is None:
            say(f"Stopping. The command has {GRACE_SECONDS} s to save its work; Ctrl-C again kills it.")
        ending = Ending("interrupted", f"It was stopped by {'Ctrl-C' if by_key else received.name}.")
        self.stop(ending, received if by_key else signal.SIGTERM, 0 if self.ending and by_key else GRACE_SECONDS)

    def _enforce(self) -> None:
        if self.tree.peak_memory > self._memory_limit:
            used, limit = (f"{amount / 1e6:,.0f} MB" for amount in (self.tree.peak_memory, self._memory_limit))
            self.stop(Ending("over-limit", f"It used {used} of memory, over the limit of {limit}."), grace=0)
        elif self._spent + self.usage.wall_seconds >= self._wall_limit:
            self.stop(Ending("over-limit", f"It reached the wall limit of {self._wall_limit:g} s."))

    def _beat(self) -> None:
        processes = []
        for process in self.tree.members:
            with suppress(psutil.Error):
                processes.append((process.pid, process.create_time()))
        elapsed = time.monotonic() - self._began
        self.usage = Heartbeat(time.time(), elapsed, self.tree.cpu_seconds, self.tree.peak_memory, processes)
        self._report(self.usage)
