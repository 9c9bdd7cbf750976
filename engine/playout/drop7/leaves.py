"""Leaves: what the search believes a position is worth when it stops looking ahead."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from playout.drop7 import fair, ply
from playout.drop7.bitboard import SLACK
from playout.drop7.positions import Positions
from trialbook.errors import UserError


class Leaf(ABC):
    """The interface for compiled leaves. A leaf in plain NumPy is just a function: see `FunctionLeaf`."""

    @abstractmethod
    def fill(self, boards: np.ndarray, wanted: np.ndarray, count: int, moves_left: int, values: np.ndarray) -> None:
        """Sets values[board, disc] for the first `count` boards, at least for each disc whose bit is in wanted[board].

        The arrays have `SLACK` spare rows. Boards come in either orientation, so a leaf that is not symmetric makes
        them canonical itself. Several threads may call at once, and no value may depend on the rest of the batch.
        """

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What identifies this leaf in `analysis.json`."""

    def __call__(self, positions: Positions) -> np.ndarray:
        """The value of each position."""
        values = np.empty((len(positions) + SLACK, 8))
        self.fill(positions.boards, 1 << positions.discs, len(positions), positions.moves_left, values)
        return values[np.arange(len(positions)), positions.discs]


class FairLeaf(Leaf):
    """The weighted sum of the terms of `fair.Weights`."""

    def __init__(self, weights: Sequence[float] | np.ndarray = fair.Weights()) -> None:  # noqa: B008 (a tuple)
        self.weights = np.array(weights, np.float64)
        if self.weights.shape != (len(fair.Weights._fields),) or not np.isfinite(self.weights).all():
            raise UserError(f"the fair leaf takes {len(fair.Weights._fields)} finite weights")

    def fill(self, boards: np.ndarray, wanted: np.ndarray, count: int, moves_left: int, values: np.ndarray) -> None:
        fair.evaluate(boards, count, moves_left, self.weights, values)

    def describe(self) -> dict[str, Any]:
        if tuple(self.weights) == fair.Weights():
            return {"leaf": "fair"}
        return {"leaf": "fair", "weights": dict(zip(fair.Weights._fields, self.weights.tolist(), strict=True))}


def fair_terms(positions: Positions) -> np.ndarray:
    """(n, 18): the unweighted terms of the fair leaf."""
    return np.stack([FairLeaf(unit)(positions) for unit in np.eye(len(fair.Weights._fields))], axis=1)


class FunctionLeaf(Leaf):
    """A function from a batch of canonical positions to their values."""

    def __init__(self, function: Callable[[Positions], npt.ArrayLike]) -> None:
        self.function = function

    def fill(self, boards: np.ndarray, wanted: np.ndarray, count: int, moves_left: int, values: np.ndarray) -> None:
        positions, places = ply.dealt(boards, wanted, count, moves_left)
        answer = np.asarray(self.function(positions.canonical()), np.float64)
        if answer.shape != places.shape or not np.isfinite(answer).all():
            raise UserError(f"the leaf must give a finite value for each of its {len(places)} positions")
        values.reshape(-1)[places] = answer

    def describe(self) -> dict[str, Any]:
        return {"leaf": "python", **describe_function(self.function)}


def describe_function(function: Callable[..., Any]) -> dict[str, Any]:
    return {"python": getattr(function, "__name__", type(function).__name__)}
