"""Ridge regression whose penalty is chosen on folds of whole games, because a game's roots are not independent."""

from dataclasses import dataclass

import numpy as np

from playout.learn.journal import Row
from trialbook.errors import UserError

PENALTIES = (0.001, 0.01, 0.1, 1.0, 10.0)
FOLDS = 4

_CONSTANT = 1e-9  # a feature that varies less than this is dropped


@dataclass(frozen=True)
class Examples:
    features: np.ndarray  # (n, k)
    targets: np.ndarray
    games: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Examples":
        return Examples(self.features[chosen], self.targets[chosen], self.games[chosen])


@dataclass(frozen=True)
class Fit:
    weights: np.ndarray  # of the features as they were given
    intercept: float
    penalty: float

    def squared_error(self, examples: Examples) -> float:
        return float(np.sum((examples.features @ self.weights + self.intercept - examples.targets) ** 2))

    def r_squared(self, examples: Examples) -> float | None:
        total = float(np.sum((examples.targets - examples.targets.mean()) ** 2))
        return 1 - self.squared_error(examples) / total if total else None

    def report(self, fitted: Examples, held_out: Examples) -> Row:
        counts = {"penalty": self.penalty, "fitRows": len(fitted.targets), "heldOutRows": len(held_out.targets)}
        return counts | {"fitR2": self.r_squared(fitted), "heldOutR2": self.r_squared(held_out)}


def ridge(examples: Examples, scales: np.ndarray | None = None) -> Fit:
    """Minimises the mean squared error + penalty * |w|^2 over standardised features, with a free intercept.

    Features are divided by `scales`, by default their standard deviations in the rows being fitted.
    """
    require_folds(examples.games)
    folds = [examples.games % FOLDS == fold for fold in range(FOLDS)]

    def folded_error(penalty: float) -> float:
        return sum(_solve(examples[~fold], scales, penalty).squared_error(examples[fold]) for fold in folds)

    return _solve(examples, scales, min(PENALTIES, key=folded_error))


def require_folds(games: np.ndarray) -> None:
    if len(np.unique(games % FOLDS)) < FOLDS:
        raise UserError(f"a fit needs roots from at least {FOLDS} games, one for each fold")


def _solve(examples: Examples, scales: np.ndarray | None, penalty: float) -> Fit:
    scales = examples.features.std(axis=0) if scales is None else scales
    kept, means = scales > _CONSTANT, examples.features.mean(axis=0)
    standard = (examples.features - means)[:, kept] / scales[kept]
    gram = standard.T @ standard / len(standard) + penalty * np.eye(standard.shape[1])
    weights = np.zeros(len(scales))
    weights[kept] = np.linalg.solve(gram, standard.T @ examples.targets / len(standard)) / scales[kept]
    return Fit(weights, float(examples.targets.mean() - means @ weights), penalty)
