"""The same tasks on dask.distributed. This is the only module that imports it."""

import hashlib
import math
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from distributed import Client, Future, KilledWorker

from playout.learn.display import say
from playout.learn.workers import Answer, Task, Workers
from playout.source import GAMES, playout_hash, source_hash
from trialbook.errors import UserError

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2
_TASKS_PER_THREAD = 2  # one running and one waiting, which hides the network's delay
_ADVICE = "Everything finished is saved: run the same command again to go on."
_GONE = f"The dask scheduler went away or cancelled the work. {_ADVICE}"


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"--scheduler {address}: no dask scheduler answers there ({error}).") from error
    with client, _keeping_copies(client):
        if not client.nthreads():
            say(f"The scheduler at {address} has no workers yet. Waiting for one.")
        yield Cluster(client)


@contextmanager
def _keeping_copies(client: Client) -> Iterator[None]:
    """Dask's memory manager drops a worker's copy of a player between two tasks, and it would be sent again."""
    was_running = client.amm.running()
    client.amm.stop()
    try:
        yield
    finally:
        if was_running and client.status == "running":
            with suppress(OSError):
                client.amm.start()


class Cluster(Workers):
    def __init__(self, client: Client) -> None:
        self._client = client
        self._players: dict[int, tuple[Any, Future]] = {}
        self._threads, self._counted_at = 0, -math.inf
        self._games = [point.module for point in entry_points(group=GAMES) if point.module in sys.modules]

    def count(self) -> int:
        """Workers may come and go, so the scheduler is asked again every so often."""
        if time.monotonic() > self._counted_at + _RECOUNT_SECONDS:
            self._require_scheduler()
            try:
                self._threads = sum(self._client.nthreads().values())
            except OSError as error:
                raise UserError(_GONE) from error
            self._counted_at = time.monotonic()
        return max(1, self._threads)

    @contextmanager
    def _session(self, function: Callable[[Any, Any], Any], deliver: Callable[[Answer], None]) -> Iterator[Any]:
        # Holding the last session's players keeps them on the workers, for controls and elites that play again.
        previous, self._players = self._players, {}
        running: set[Future] = set()

        def answer(number: int, future: Future) -> tuple[int, Any]:
            running.discard(future)
            return number, _result(future)

        def start(number: int, task: Task) -> None:
            self._require_scheduler()
            job = partial(_run, self._games, _version(self._games), function, task[1])
            future = self._client.submit(job, self._shared(task[0]), pure=False)
            running.add(future)
            future.add_done_callback(lambda done: deliver(partial(answer, number, done)))

        try:
            yield start, lambda: _TASKS_PER_THREAD * self.count()
        finally:
            previous.clear()
            if running and self._client.status == "running":
                self._client.cancel(list(running))

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise UserError(_GONE)

    def _shared(self, player: Any) -> Future:
        """A worker fetches this once. Unlike scattered data, the scheduler can make it again if a worker dies."""
        if id(player) not in self._players:
            packed = pickle.dumps(player)
            key = f"player-{hashlib.sha256(packed).hexdigest()}"
            self._players[id(player)] = player, self._client.submit(pickle.loads, packed, key=key)
        return self._players[id(player)][1]


def _version(games: list[str]) -> list[str]:
    """Of all of Playout, and of the games in use, by the modules of their commands."""
    return [playout_hash(), *(source_hash(import_module(module).__file__) for module in games)]


def _run(games: list[str], version: list[str], function: Callable[[Any, Any], Any], argument: Any, player: Any) -> Any:
    if _version(games) != version:
        raise UserError("A dask worker has another version of Playout or of the game. Install the same one everywhere.")
    return function(player, argument)


def _result(future: Future) -> Any:
    if future.status == "cancelled":
        raise UserError(_GONE)
    try:
        return future.result()
    except KilledWorker as error:
        raise UserError(f"Several dask workers died on the same task: see their logs. {_ADVICE}") from error
    except ModuleNotFoundError as error:
        raise UserError(f"A dask worker cannot import {error.name}. Install it on every machine.") from error
