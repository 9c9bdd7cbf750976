"""A command's whole process tree: finding it, measuring it and stopping it."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_KILL_PATIENCE_SECONDS = 5


@contextmanager
def adopting_orphans() -> Iterator[None]:
    """On Linux, a process whose parent has exited becomes our child, so that not even a daemon leaves the tree."""

    def adopt(on: bool) -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (on, 0, 0, 0)))

    adopt(True)
    try:
        yield
    finally:
        adopt(False)


class ProcessTree:
    """Every process that descends from this one and began after the tree did."""

    def __init__(self) -> None:
        self.members: set[psutil.Process] = set()
        self.peak_memory = 0
        self._self = psutil.Process()
        self._outsiders = set(self._self.children(recursive=True))
        self._cpu_by_process: dict[psutil.Process, float] = {}
        self._cpu_before = _cpu_of_reaped()
        self._largest_before = _largest_reaped()

    @property
    def cpu_seconds(self) -> float:
        # Samples miss short processes, and the system's total misses those that have not been waited for.
        return max(sum(self._cpu_by_process.values()), _cpu_of_reaped() - self._cpu_before)

    def descendants(self) -> set[psutil.Process]:
        return set(self._self.children(recursive=True)) - self._outsiders

    def refresh(self, waited_for: Iterable[int] = ()) -> None:
        """Find the living members. `waited_for` are our children whose exit code somebody else will collect."""
        found = self.descendants()
        found |= with_descendants(self.members - found)  # orphans, where they are not adopted
        self.members = set(filter(is_alive, found))
        for process in found - self.members:
            if process.pid not in waited_for:
                with suppress(psutil.Error):
                    process.wait(0)

    def measure(self) -> None:
        resident = {}
        for process in self.members:
            with suppress(psutil.Error), process.oneshot():
                resident[process] = process.memory_info().rss
                self._cpu_by_process[process] = sum(process.cpu_times()[:2])
        memory = sum(resident.values())
        if len(resident) > 1 and memory > self.peak_memory:  # shared pages count once, which is slower to find out
            memory = max(sum(map(_share_of_memory, resident)), *resident.values())
        # The system knows of a spike between samples. It starts each child's count at our own size.
        largest = _largest_reaped()
        spike = largest if largest > max(self._largest_before, _largest_own()) else 0
        self.peak_memory = max(self.peak_memory, memory, spike)

    def send(self, number: int) -> None:
        for process in self.members:
            with suppress(psutil.Error):
                process.send_signal(signal.SIGTERM if sys.platform == "win32" else number)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def with_descendants(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for process in sorted(processes, key=lambda process: process.pid):
        if process not in found and is_alive(process):
            with suppress(psutil.Error):
                found |= {process, *process.children(recursive=True)}
    return found


def kill_all(processes: Iterable[psutil.Process]) -> None:
    """Kill them, their descendants and the process groups that they lead, and wait until they are gone."""
    doomed = with_descendants(processes)
    for process in doomed:
        with suppress(psutil.Error, OSError):
            if sys.platform != "win32" and process.is_running() and os.getpgid(process.pid) == process.pid:
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
    deadline = time.monotonic() + _KILL_PATIENCE_SECONDS
    while any(map(is_alive, doomed)) and time.monotonic() < deadline:
        time.sleep(0.01)


def _share_of_memory(process: psutil.Process) -> int:
    try:
        memory = process.memory_full_info()
        return getattr(memory, "pss", memory.rss)
    except psutil.AccessDenied:
        with suppress(psutil.Error):
            return process.memory_info().rss
    except psutil.Error:
        pass
    return 0


def _cpu_of_reaped() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _largest_reaped() -> int:
    return _largest_resident("RUSAGE_CHILDREN")


def _largest_own() -> int:
    return _largest_resident("RUSAGE_SELF")


def _largest_resident(who: str) -> int:
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(getattr(resource, who)).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
