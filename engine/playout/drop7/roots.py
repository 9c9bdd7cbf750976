"""Roots: positions from many games and moves, to be searched or encoded together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from playout.drop7.positions import Positions
from playout.drop7.search import Search
from playout.learn.workers import Workers


@dataclass(frozen=True)
class Roots:
    """Unlike a batch of `Positions`, they need not have the same number of moves left."""

    cells: np.ndarray  # (n, 7, 7), as played
    discs: np.ndarray
    moves_left: np.ndarray

    def __len__(self) -> int:
        return len(self.discs)

    def __getitem__(self, chosen: Any) -> "Roots":
        return Roots(self.cells[chosen], self.discs[chosen], self.moves_left[chosen])

    def map(self, function: Callable[[Positions], np.ndarray]) -> np.ndarray:
        """What `function` gives for each root, in the roots' order."""
        groups = {int(left): np.flatnonzero(self.moves_left == left) for left in np.unique(self.moves_left)}
        answers = [function(Positions.of(self.cells[group], self.discs[group], left)) for left, group in groups.items()]
        return np.concatenate(answers)[np.argsort(np.concatenate(list(groups.values())))]


def evenly_spaced(total: int, count: int) -> np.ndarray:
    """The indices of every (total // count)-th item, `count` in all, or of all items if there are fewer."""
    return np.arange(0, total, max(1, total // count))[:count]


def decide(search: Search, roots: Roots, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
    """For each root, its columns' values (-inf if full) and the column chosen."""
    answers = np.array(workers.play(_decide, [search], roots)[0])
    return answers[:, :-1], answers[:, -1].astype(np.int64)


def _decide(search: Search, roots: Roots) -> np.ndarray:
    def values_and_choice(positions: Positions) -> np.ndarray:
        analysis = search.analyse(positions)
        return np.column_stack([analysis.values, analysis.columns])

    return roots.map(values_and_choice)
