"""Linear weights as players: six features alone, or the fair leaf's terms inside the search."""

from pathlib import Path
from typing import Any

import numpy as np

from playout.drop7 import fair
from playout.drop7.games import Games
from playout.drop7.leaves import FairLeaf
from playout.drop7.linear.features import FEATURES, NAMES, greedy_columns
from playout.drop7.linear.weights import read_weights
from playout.drop7.policies import Decisions, Policy
from trialbook.errors import UserError

TERMS = fair.Weights._fields
TERMS_AND_INTERCEPT = (*TERMS, "intercept")


class LinearPolicy(Policy):
    """The legal column of greatest Q, the rightmost on a tie. The board is not mirrored."""

    def __init__(self, weights: Any) -> None:
        self.weights = np.array(weights, np.float64)
        if self.weights.shape != (FEATURES,) or not np.isfinite(self.weights).all():
            raise UserError(f"a linear policy takes {FEATURES} finite weights: {', '.join(NAMES)}")

    def decide(self, games: Games) -> Decisions:
        return Decisions(greedy_columns(games.positions, self.weights[None], np.zeros_like(games.playing)))

    def describe(self) -> dict[str, Any]:
        return {"policy": "linear", "weights": dict(zip(NAMES, self.weights.tolist(), strict=True))}


class ShiftedLeaf(FairLeaf):
    """The fair leaf's terms and an intercept, which changes only how much a death costs beside staying alive."""

    def __init__(self, weights: np.ndarray) -> None:
        super().__init__(weights[:-1])
        self.intercept = float(weights[-1])

    def fill(self, boards: np.ndarray, wanted: np.ndarray, count: int, moves_left: int, values: np.ndarray) -> None:
        super().fill(boards, wanted, count, moves_left, values)
        values[:count] += self.intercept

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"intercept": self.intercept}


def read_policy(path: Path) -> LinearPolicy:
    return LinearPolicy(read_weights(path, NAMES))


def leaf_of(weights: np.ndarray) -> FairLeaf:
    return FairLeaf(weights) if len(weights) == len(TERMS) else ShiftedLeaf(weights)


def read_leaf(path: Path) -> FairLeaf:
    return leaf_of(read_weights(path, TERMS, TERMS_AND_INTERCEPT))
