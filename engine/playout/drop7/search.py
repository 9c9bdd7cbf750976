"""Fair expectimax, a ply at a time over whole batches: expand, value the distinct children, back up."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from playout.drop7 import draws
from playout.drop7.bitboard import MOVES_PER_RISE, SIZE
from playout.drop7.choosing import choose, rank
from playout.drop7.leaves import FairLeaf, FunctionLeaf, Leaf, describe_function
from playout.drop7.ply import ALL_COLUMNS, Ply
from playout.drop7.positions import Positions
from playout.drop7.rules import MAX_STRATA
from trialbook.errors import UserError

MAX_DEPTH = 10
GAME_OVER = -1_000_000.0


@dataclass(frozen=True)
class Analysis:
    """What a search found, for each position."""

    values: np.ndarray  # (n, 7): each column's value, -inf if it is full or was cut
    columns: np.ndarray  # the choice, -1 if the board is full
    work: np.ndarray  # simulated moves and leaves, as a search without any cache would count them
    depths: np.ndarray  # the depth that answered


@dataclass(frozen=True)
class Cut:
    """Pruning at one ply: only the prior's best `width` columns are searched, if within `margin` of its best.

    The prior is a shallower `Search`, which uses the node's own scenarios and whose work counts. Or it is a function of
    canonical positions and their plies to go, which gives (n, 7) scores, or those and each position's work.
    """

    prior: "Search | Callable[[Positions, int], Any]"
    width: int = SIZE
    margin: float = math.inf
    settles: bool = False  # a node left with one column is not searched, and takes the prior's score for it

    def __post_init__(self) -> None:
        if self.width not in range(1, SIZE + 1) or not self.margin >= 0:
            raise UserError(f"a cut needs a width from 1 to {SIZE} and a margin of at least 0")

    def describe(self) -> dict[str, Any]:
        prior = self.prior.describe() if hasattr(self.prior, "describe") else describe_function(self.prior)
        margin = self.margin if math.isfinite(self.margin) else None
        return {"width": self.width, "margin": margin, "settles": self.settles, "prior": prior}

    def apply(self, nodes: Positions, depth: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The prior's scores on the canonical boards, -inf where cut; a bit for each column kept; the prior's work."""
        canonical = nodes.canonical()
        if isinstance(self.prior, Search):
            scores, work = self.prior.column_values(canonical, seed_depth=depth)
        else:
            answer = self.prior(canonical, depth)
            scores, work = answer if isinstance(answer, tuple) else (answer, np.zeros(len(nodes), np.int64))
            if np.shape(scores) != (len(nodes), SIZE) or not np.isfinite(scores)[canonical.legal].all():
                raise UserError(f"the prior must give 7 scores for each of its {len(nodes)} positions, finite if legal")
            scores = np.where(canonical.legal, scores, -np.inf)
        best = rank(scores, canonical.mirrored, self.width)
        kept = np.zeros((len(nodes), SIZE + 1), bool)  # the last is where -1 lands
        np.put_along_axis(kept, best, True, axis=1)
        kept = kept[:, :SIZE] & (scores >= np.take_along_axis(scores, best[:, :1], axis=1) - self.margin)
        return np.where(kept, scores, -np.inf), np.packbits(kept, axis=1, bitorder="little")[:, 0], work


class _OutOfWork(Exception):
    pass


@dataclass
class _Allowance:
    left: int

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise _OutOfWork


class Search:
    """Looks `depth` moves ahead, over `strata` scenarios of chance after each, and asks `leaf` about the rest.

    strata      one number, or one for each ply from the root down
    work_limit  for each decision: depths 1, 2, ... are searched in turn, and the deepest to finish answers
    cuts        pruning for each ply from the root down; None searches every column
    every_disc  average over all seven next discs, in place of the one that each scenario deals
    crossed     vary a move's reveals independently of each other; strata must be among 7, 14, ... 49
    game_over   the value of a finished game
    """

    def __init__(
        self,
        depth: int,
        strata: int | Sequence[int] = 7,
        leaf: Leaf | Callable[[Positions], npt.ArrayLike] | None = None,
        work_limit: int | None = None,
        *,
        cuts: Sequence[Cut | None] = (),
        every_disc: bool = False,
        crossed: bool = False,
        game_over: float = GAME_OVER,
    ) -> None:
        if depth not in range(1, MAX_DEPTH + 1):
            raise UserError(f"the depth must be from 1 to {MAX_DEPTH}, not {depth}")
        per_ply = tuple(strata) if isinstance(strata, Sequence) else (strata,) * depth
        if len(per_ply) != depth or any(count not in range(1, MAX_STRATA + 1) for count in per_ply):
            raise UserError(f"strata must be a number from 1 to {MAX_STRATA}, or one for each ply, not {strata}")
        if crossed and any(count not in range(SIZE, SIZE**2 + 1, SIZE) for count in per_ply):
            raise UserError(f"crossed scenarios need strata among 7, 14, ... 49, not {strata}")
        if not math.isfinite(game_over):
            raise UserError(f"the value of a finished game must be finite, not {game_over}")
        if len(cuts) > depth:
            raise UserError(f"{len(cuts)} plies of cuts do not fit a search of depth {depth}")
        self.depth, self.strata, self.work_limit = int(depth), tuple(map(int, per_ply)), work_limit
        self.leaf = FairLeaf() if leaf is None else leaf if isinstance(leaf, Leaf) else FunctionLeaf(leaf)
        self.cuts = (*cuts, *[None] * (depth - len(cuts)))
        self.every_disc, self.crossed, self.game_over = every_disc, crossed, game_over
        if work_limit is not None and work_limit < self.most_work(1):
            raise UserError(f"the work limit must be at least {self.most_work(1)}, which one ply may need")

    def describe(self) -> dict[str, Any]:
        strata = self.strata[0] if len(set(self.strata)) == 1 else list(self.strata)
        options = {
            "cuts": [cut and cut.describe() for cut in self.cuts] if any(self.cuts) else None,
            "everyDisc": self.every_disc or None,
            "crossed": self.crossed or None,
            "gameOver": None if self.game_over == GAME_OVER else self.game_over,
            "workLimit": self.work_limit,
        }
        chosen = {name: value for name, value in options.items() if value is not None}
        return {"depth": self.depth, "strata": strata, **self.leaf.describe(), **chosen}

    def most_work(self, depth: int) -> int:
        """The work of a search in which every move is legal and survives, and a function as prior costs nothing."""
        work = 1
        for ply in reversed(range(depth)):
            cut, discs = self.cuts[ply], SIZE if self.every_disc and ply < depth - 1 else 1
            work = (cut.width if cut else SIZE) * self.strata[ply] * (1 + discs * work)
            work += cut.prior.most_work(cut.prior.depth) if cut and isinstance(cut.prior, Search) else 0
        return work

    def analyse(self, positions: Positions) -> Analysis:
        if self.work_limit is None:
            values, work = self.column_values(positions)
            depths = np.full(len(positions), self.depth)
        else:
            values, work, depths = self._deepen(positions, self.work_limit)
        return Analysis(values, choose(positions, values), work, depths)

    def column_values(self, positions: Positions, seed_depth: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Values and work at full depth. The scenarios are those of a root with `seed_depth` plies to go, if given."""
        return self._values(positions, 0, self.depth, self.depth if seed_depth is None else seed_depth)

    def _deepen(self, positions: Positions, limit: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        values, work = self._values(positions, 0, 1, 1)
        depths = np.ones(len(positions), np.int64)
        for depth in range(2, self.depth + 1):
            going = np.flatnonzero(depths == depth - 1)
            # Where the search is small enough to waste, all go together. The others go alone, and can be abandoned.
            small = self.most_work(depth) <= np.maximum(limit - work[going], 10_000)
            for group in [going[small], *going[~small, None]]:
                allowance = _Allowance(limit - int(work[group[0]])) if len(group) == 1 else None
                try:
                    deeper, spent = self._values(positions[group], 0, depth, depth, allowance)
                except _OutOfWork:
                    work[group] = limit
                    continue
                finished = work[group] + spent <= limit
                values[group[finished]], depths[group[finished]] = deeper[finished], depth
                work[group] = np.minimum(work[group] + spent, limit)
        return values, work, depths

    def _values(
        self, nodes: Positions, ply: int, depth: int, seed_depth: int, allowance: _Allowance | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each column's value and each node's work, `ply` moves below the root and with `depth` plies to go."""
        values, work = np.empty((len(nodes), SIZE)), np.zeros(len(nodes), np.int64)
        columns, settled = np.full(len(nodes), ALL_COLUMNS, np.uint8), None
        if cut := self.cuts[ply]:
            scores, columns, prior_work = cut.apply(nodes, seed_depth)
            work += prior_work
            if cut.settles:
                settled = np.bitwise_count(columns) == 1
                columns[settled] = 0

        moves_left = nodes.moves_left - 1 or MOVES_PER_RISE
        sampling = draws.crossed(self.strata[ply]) if self.crossed else self.strata[ply]
        with _plies.borrow(self.strata[ply], last=depth == 1) as batch:
            for first in range(0, len(nodes), batch.room):
                part = slice(first, first + batch.room)
                batch.expand(nodes, columns, part, seed_depth, sampling, self.every_disc)
                if allowance:
                    allowance.spend(batch.simulated_moves())
                if depth == 1:
                    batch.value_children(self.leaf.fill, moves_left)
                else:
                    children, places = batch.child_nodes(moves_left)
                    batch.set_children(places, *self._values(children, ply + 1, depth - 1, seed_depth - 1, allowance))
                batch.back_up(self.game_over, self.every_disc, values[part], work[part])

        if settled is not None:
            values[settled] = np.where(nodes.mirrored[:, None], scores[:, ::-1], scores)[settled]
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
