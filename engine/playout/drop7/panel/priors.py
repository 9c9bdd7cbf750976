"""Linear priors for the search's `Cut`: the six features, or the 32 of the panel."""

from pathlib import Path
from typing import Any

import numpy as np

from playout.drop7.linear import features as six
from playout.drop7.linear.weights import read_weights
from playout.drop7.panel import siblings
from playout.drop7.positions import Positions


class LinearPrior:
    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights
        self.names = six.NAMES if len(weights) == six.FEATURES else siblings.NAMES
        self.simulates = self.names != six.NAMES and bool(weights[: len(siblings.SIMULATED)].any())

    def __call__(self, nodes: Positions, depth: int) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        if self.names == six.NAMES:
            return six.q_values(nodes, self.weights)
        return siblings.weighted_features(nodes, depth, self.weights)

    def on_panel(self, features: np.ndarray) -> np.ndarray:
        """The same scores, from the features that a panel has stored."""
        return features[..., [siblings.NAMES.index(name) for name in self.names]] @ self.weights

    def describe(self) -> dict[str, Any]:
        return {"weights": dict(zip(self.names, self.weights.tolist(), strict=True))}


def read_prior(path: Path) -> LinearPrior:
    return LinearPrior(read_weights(path, six.NAMES, siblings.NAMES))
