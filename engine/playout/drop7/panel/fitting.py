"""`ridge`: priors fitted to the values of a panel's columns, and the fair leaf refitted to the values of its roots."""

from pathlib import Path

import numpy as np

from playout.drop7 import fair
from playout.drop7.leaves import fair_terms
from playout.drop7.linear.policies import TERMS, TERMS_AND_INTERCEPT
from playout.drop7.linear.weights import write_weights
from playout.drop7.panel.priors import LinearPrior
from playout.drop7.panel.ridge import Examples, require_folds, ridge
from playout.drop7.panel.siblings import NAMES
from playout.drop7.panel.table import Panel
from playout.drop7.stages import require_own, write_analysis
from playout.learn.folders import working_in
from playout.learn.journal import Row

PRIOR, FLOORED_PRIOR, LEAF = "prior.txt", "floored-prior.txt", "leaf.txt"

_FLOOR = -50_000  # a value below this is mostly the chance of death, which is no linear matter


def fit_panel(fitted: Panel, held_out: Panel, out: Path, six: LinearPrior | None = None) -> Row:
    """Writes the weights files, and returns the `ridge` section of the analysis."""
    require_folds(fitted.games)
    halves = fitted, held_out
    raw, leaf = [_columns(half) for half in halves], [_roots(half, six) for half in halves]
    terms = np.eye(leaf[0].features.shape[1])[:, : len(TERMS)]
    problems = {
        "raw": raw,
        "centred": [_columns(half, centred=True) for half in halves],
        "floored": [_columns(half, centred=True, floor=_FLOOR) for half in halves],
        "leaf": [_projected(half, terms) for half in leaf],
        "fairLeaf": [_projected(half, terms @ np.array([fair.Weights()]).T) for half in leaf],
        **({"leafWithQ": leaf} if six else {}),
    }
    # As published, the plain centred fit keeps the scales that its features had before centring.
    scales = {"centred": raw[0].features.std(axis=0)}
    fits = {name: ridge(examples[0], scales.get(name)) for name, examples in problems.items()}
    leaf_weights = [*fits["leaf"].weights.tolist(), fits["leaf"].intercept]
    found = {
        "fitRoots": len(fitted),
        "heldOutRoots": len(held_out),
        "fits": {name: fit.report(*problems[name]) for name, fit in fits.items()},
        "leafWeights": dict(zip(TERMS_AND_INTERCEPT, leaf_weights, strict=True)),
    }
    with working_in(out):
        require_own(out, "ridge")
        write_weights(out / PRIOR, NAMES, fits["centred"].weights)
        write_weights(out / FLOORED_PRIOR, NAMES, fits["floored"].weights)
        write_weights(out / LEAF, TERMS_AND_INTERCEPT, leaf_weights)
        write_analysis(out, ridge=found)
    return found


def _columns(panel: Panel, centred: bool = False, floor: float = -np.inf) -> Examples:
    """Centring takes each root's mean away, which leaves only what tells its columns apart."""
    legal = panel.legal
    table = np.dstack([panel.features, np.where(legal, np.maximum(panel.exact, floor), 0)])
    if centred:
        table = table - table.mean(axis=1, keepdims=True, where=legal[..., None])
    return Examples(table[legal][:, :-1], table[legal][:, -1], panel.games.repeat(legal.sum(axis=1)))


def _roots(panel: Panel, six: LinearPrior | None) -> Examples:
    """A root's own terms, and after them its greatest legal Q if there is a six-feature player."""
    features, best = panel.of_roots(fair_terms), panel.exact.max(axis=1)
    if six:
        features = np.column_stack(
            [features, six.on_panel(panel.features).max(axis=1, where=panel.legal, initial=-np.inf)]
        )
    return Examples(features, best, panel.games)[best > _FLOOR]


def _projected(examples: Examples, matrix: np.ndarray) -> Examples:
    return Examples(examples.features @ matrix, examples.targets, examples.games)
