"""How much of a decision the leaf makes: each root is searched with the fair leaf, and with a leaf that says 0."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high

import numpy as np

from playout.drop7 import fair
from playout.drop7.evolution import corpus
from playout.drop7.leaves import FairLeaf
from playout.drop7.roots import decide, evenly_spaced
from playout.drop7.search import Search
from playout.drop7.stages import write_analysis
from playout.learn.display import say
from playout.learn.folders import hold_settings, settings_of, working_in
from playout.learn.journal import Row
from playout.learn.workers import Workers
from trialbook.files import write_bytes
from trialbook.records.datasets import dataset_hash

_NEAR_DEATH = -500_000  # below this, a column's value is mostly the penalty for dying, whatever the leaf


@dataclass(frozen=True)
class Swinging:
    depth: int
    roots: int


def leaf_swing(source: Path, out: Path, plan: Swinging, workers: Workers) -> Row:
    with working_in(out):
        hold_settings(out, "leaf-swing", settings_of(plan))
        frozen = _freeze(source, out / "input")
        taught = corpus.read_corpus(frozen)
        sample = evenly_spaced(len(taught.roots), plan.roots)
        zero_leaf = FairLeaf(np.zeros(len(fair.Weights._fields)))
        fair_values, fair_choices = decide(Search(plan.depth), taught.roots[sample], workers)
        zero_values, zero_choices = decide(Search(plan.depth, leaf=zero_leaf), taught.roots[sample], workers)
        legal = np.isfinite(fair_values)
        leaf_terms = np.subtract(fair_values, zero_values, where=legal, out=np.zeros_like(fair_values))
        fair_spread, zero_spread, leaf_spread = (
            _spread(part, legal) for part in (fair_values, zero_values, leaf_terms)
        )
        calm = ~(legal & (fair_values < _NEAR_DEATH)).any(axis=1) & (fair_spread > 0)
        swing = {
            "corpusSha256": dataset_hash(frozen),
            "games": len(taught.games),
            "depth": plan.depth,
            "roots": len(sample),
            "medianSpread": {"zeroLeaf": _median(zero_spread), "leafTerm": _median(leaf_spread)},
            "share": _median(leaf_spread[calm] / fair_spread[calm]),
            "choiceChanges": float((fair_choices != zero_choices).mean()),
            "agreesWithTeacher": {
                "fair": float((fair_choices == taught.chosen[sample]).mean()),
                "zero": float((zero_choices == taught.chosen[sample]).mean()),
            },
        }
        return write_analysis(out, leafSwing=swing)


def _freeze(source: Path, frozen: Path) -> Path:
    """A teacher that is still playing adds games, and with them the sample would shift from one run to the next."""
    files = corpus.game_files(source)
    if not frozen.exists():
        copying = frozen.with_name(f".{frozen.name}")
        shutil.rmtree(copying, ignore_errors=True)
        for file in files:
            write_bytes(copying / file.name, file.read_bytes())
        copying.rename(frozen)
    elif dataset_hash(frozen) != dataset_hash(files[0].parent):
        say(f"{source} differs from the copy frozen in {frozen}. Going on with the copy.")
    return frozen


def _spread(values: np.ndarray, legal: np.ndarray) -> np.ndarray:
    return values.max(axis=1, where=legal, initial=-np.inf) - values.min(axis=1, where=legal, initial=np.inf)


def _median(values: np.ndarray) -> float | None:
    return median_high(values.tolist()) if len(values) else None
