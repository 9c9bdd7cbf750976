"""Fair expectimax, a ply at a time over whole batches: expand, value the distinct children, back up."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from playout.drop7.bitboard import MOVES_PER_RISE, SIZE
from playout.drop7.leaves import FairLeaf, FunctionLeaf, Leaf
from playout.drop7.ply import Ply, choose
from playout.drop7.positions import Positions
from playout.drop7.rules import MAX_STRATA
from trialbook.errors import UserError

MAX_DEPTH = 10


@dataclass(frozen=True)
class Analysis:
    """What a search found, for each position."""

    values: np.ndarray  # (n, 7): each column's value, -inf if it is full
    columns: np.ndarray  # the choice, -1 if the board is full
    work: np.ndarray  # simulated moves and leaves, as a search without any cache would count them
    depths: np.ndarray  # the depth that answered


class _OutOfWork(Exception):
    pass


class Search:
    """Looks `depth` moves ahead, over `strata` scenarios of chance after each, and asks `leaf` about the rest.

    With a `work_limit` for each decision, depths 1, 2, ... are searched in turn and the deepest to finish answers.
    """

    def __init__(
        self,
        depth: int,
        strata: int = 7,
        leaf: Leaf | Callable[[Positions], npt.ArrayLike] | None = None,
        work_limit: int | None = None,
    ) -> None:
        if depth not in range(1, MAX_DEPTH + 1):
            raise UserError(f"the depth must be from 1 to {MAX_DEPTH}, not {depth}")
        if strata not in range(1, MAX_STRATA + 1):
            raise UserError(f"the number of strata must be from 1 to {MAX_STRATA}, not {strata}")
        self.depth, self.strata, self.work_limit = depth, strata, work_limit
        self.leaf = FairLeaf() if leaf is None else leaf if isinstance(leaf, Leaf) else FunctionLeaf(leaf)
        if work_limit is not None and work_limit < self.most_work(1):
            raise UserError(f"the work limit must be at least {self.most_work(1)}, which one ply may need")

    def describe(self) -> dict[str, Any]:
        return {"depth": self.depth, "strata": self.strata, "workLimit": self.work_limit, **self.leaf.describe()}

    def most_work(self, depth: int) -> int:
        """The work of a search in which every move is legal and survives."""
        return SIZE * self.strata * (1 + (self.most_work(depth - 1) if depth > 1 else 1))

    def analyse(self, positions: Positions) -> Analysis:
        if self.work_limit is None:
            values, work = self._values(positions, self.depth)
            depths = np.full(len(positions), self.depth)
        else:
            values, work, depths = self._deepen(positions, self.work_limit)
        return Analysis(values, choose(positions, values), work, depths)

    def _deepen(self, positions: Positions, limit: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        values, work = self._values(positions, 1)
        depths = np.ones(len(positions), np.int64)
        for depth in range(2, self.depth + 1):
            going = np.flatnonzero(depths == depth - 1)
            # Those sure to finish go together. The others go alone, so that each can be abandoned.
            sure = limit - work[going] >= self.most_work(depth)
            for group in [going[sure], *going[~sure, None]]:
                try:
                    allowance = None if len(group) != 1 else [limit - int(work[group[0]])]
                    deeper, spent = self._values(positions[group], depth, allowance)
                    if (work[group] + spent > limit).any():
                        raise _OutOfWork
                except _OutOfWork:
                    work[group] = limit
                else:
                    values[group], depths[group] = deeper, depth
                    work[group] += spent
        return values, work, depths

    def _values(
        self, nodes: Positions, depth: int, allowance: list[int] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each column's value and each node's work. Every node that is expanded draws on the allowance, if any."""
        values, work = np.empty((len(nodes), SIZE)), np.empty(len(nodes), np.int64)
        moves_left = nodes.moves_left - 1 or MOVES_PER_RISE
        with _plies.borrow(self.strata, last=depth == 1) as ply:
            for first in range(0, len(nodes), ply.room):
                ply.expand(nodes, first, depth)
                if allowance:
                    allowance[0] -= ply.simulated_moves()
                    if allowance[0] < 0:
                        raise _OutOfWork
                if depth == 1:
                    ply.value_children(self.leaf.fill, moves_left)
                else:
                    children, places = ply.child_nodes(moves_left)
                    ply.set_children(places, *self._values(children, depth - 1, allowance))
                ply.back_up(values[first:], work[first:])
        return values, work


class _Plies(threading.local):
    """Each thread's spare working memory, which any search on that thread can borrow."""

    def __init__(self) -> None:
        self.spare: dict[tuple[int, bool], list[Ply]] = {}

    @contextmanager
    def borrow(self, strata: int, last: bool) -> Iterator[Ply]:
        spare = self.spare.setdefault((strata, last), [])
        ply = spare.pop() if spare else Ply(strata, last)
        try:
            yield ply
        finally:
            spare.append(ply)


_plies = _Plies()
