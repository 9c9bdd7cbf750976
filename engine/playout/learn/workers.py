"""Where games are played: on this machine's threads, or on a dask cluster. The results are the same."""

import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, TypeAlias

from playout.learn.interrupts import check_interrupt
from trialbook.errors import UserError

Task: TypeAlias = tuple[Any, Any]
"""A player, which may be large and is shared by many tasks, and something small for it to do."""

Answer: TypeAlias = Callable[[], tuple[int, Any]]  # gives a task's number and its result, or raises its error

_POLL_SECONDS = 0.05
_PORTIONS_PER_WORKER = 4  # a task takes a quarter of one worker's share of the games that are left


class Workers:
    """For a cluster, `function` must be importable, and players, arguments and results must pickle."""

    def count(self) -> int:
        raise NotImplementedError

    def finished(
        self, function: Callable[[Any, Any], Any], tasks: Iterable[Task]
    ) -> Generator[tuple[int, Any], None, None]:
        """Each task's number and `function(*task)`, as they finish. Ctrl-C raises `Interrupted` at once.

        `tasks` is read only as workers come free, so a generator can end the work early.
        """
        answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        waiting, running = enumerate(tasks), 0
        with self._session(function, answers.put) as (start, room):
            while True:
                while running < room() and (numbered := next(waiting, None)):
                    start(*numbered)
                    running += 1
                if not running:
                    return
                try:
                    answer = answers.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    pass
                else:
                    running -= 1
                    yield answer()
                check_interrupt()

    def play(
        self, function: Callable[[Any, Any], Iterable[Any]], players: Sequence[Any], seeds: Any
    ) -> list[list[Any]]:
        """Every player on every seed. `function(player, some_seeds)` gives one result for each seed.

        `seeds` is anything with a length that can be sliced. The result for a seed must not depend on which others
        come with it.
        """
        parts = list(portions(len(players), len(seeds), self.count()))
        results: list[list[Any]] = [[None] * len(seeds) for _ in players]
        with closing(self.finished(function, ((players[who], seeds[part]) for who, part in parts))) as finished:
            for number, games in finished:
                who, part = parts[number]
                results[who][part] = games
        return results

    def _session(self, function: Callable[[Any, Any], Any], deliver: Callable[[Answer], None]) -> Any:
        """A context manager that gives `start(number, task)`, and `room()`: how many tasks may run at once."""
        raise NotImplementedError


class Threads(Workers):
    """The work must release the GIL to scale."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads or usable_cores()

    def count(self) -> int:
        return self._threads

    @contextmanager
    def _session(self, function: Callable[[Any, Any], Any], deliver: Callable[[Answer], None]) -> Iterator[Any]:
        inbox: queue.SimpleQueue[tuple[int, Task] | None] = queue.SimpleQueue()

        def work() -> None:
            for number, task in iter(inbox.get, None):
                try:
                    deliver(partial(_pair, number, function(*task)))
                except BaseException as error:
                    deliver(partial(_raise, error))

        # Daemon threads, unlike an executor's, do not hold up the exit after Ctrl-C while they finish a long game.
        for _ in range(self._threads):
            threading.Thread(target=work, daemon=True).start()
        try:
            yield lambda number, task: inbox.put((number, task)), self.count
        finally:
            for _ in range(self._threads):
                inbox.put(None)


@contextmanager
def open_workers(threads: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    if scheduler is None:
        yield Threads(threads)
        return
    if threads is not None:
        raise UserError("--threads has no effect with --scheduler: each dask worker has its own --nthreads.")
    try:
        from playout.learn.cluster import connect
    except ModuleNotFoundError as error:
        raise UserError('--scheduler needs dask. Install it with: pip install "trialbook[cluster]"') from error
    with connect(scheduler) as cluster:
        yield cluster


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def portions(players: int, seeds: int, workers: int) -> Iterator[tuple[int, slice]]:
    """Large tasks first, shrinking to single games, so that all workers finish together."""
    left = players * seeds
    for player in range(players):
        start = 0
        while start < seeds:
            size = min(seeds - start, max(1, left // (_PORTIONS_PER_WORKER * workers)))
            yield player, slice(start, start + size)
            start, left = start + size, left - size


def _pair(number: int, result: Any) -> tuple[int, Any]:
    return number, result


def _raise(error: BaseException) -> Any:
    raise error
