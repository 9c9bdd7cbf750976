"""The warm start: a neural leaf fitted to the teacher's values, and a probe of how it then plays."""

import statistics
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from playout.drop7 import nnue
from playout.drop7.evolution.corpus import Corpus, game_files, read_corpus
from playout.drop7.evolution.fitting import Adam, huber_loss, predict
from playout.drop7.roots import decide, evenly_spaced
from playout.drop7.search import Search
from playout.drop7.stages import WARM_START, seed_span, write_analysis
from playout.learn.checkpoint import State
from playout.learn.folders import settings_of
from playout.learn.interrupts import check_interrupt
from playout.learn.journal import Row
from playout.learn.loop import Report, open_training
from playout.learn.stopping import StepLimit
from playout.learn.streams import Stream, mix32
from playout.learn.workers import Workers
from trialbook.errors import UserError
from trialbook.files import sha256_of
from trialbook.records.datasets import dataset_hash

_VALIDATION_SHARE = 5  # one game in this many
_SHUFFLE_DOMAIN = 0x5EED0001


@dataclass(frozen=True)
class Distilling:
    seed: int
    epochs: int
    batch: int
    rate: float
    probe_roots: int
    probe_depth: int


def distil(source: Path, out: Path, plan: Distilling, workers: Workers) -> Row:
    corpus = read_corpus(source)
    held_games = [mix32(seed) % _VALIDATION_SHARE == 0 for seed in corpus.seeds]
    if all(held_games) or not any(held_games):
        lacking = "training" if all(held_games) else "validation"
        raise UserError(f"{source}: none of its {len(held_games)} games falls to {lacking}. Teach some more games.")
    held = corpus.per_root(held_games)
    corpus_hash = dataset_hash(game_files(source)[0].parent)
    settings = settings_of(plan) | {"corpus": corpus_hash}
    with open_training(out, "distil", settings, changeable=("epochs", "probe-roots", "probe-depth")) as training:
        if (done := len(training.history.rows)) > plan.epochs:
            raise UserError(f"{out} already has {done:,} epochs, more than --epochs {plan.epochs}. Use a new folder.")
        fit = Fit(corpus, held, plan)
        ending = training.run(fit, fit.train, stop=[StepLimit(plan.epochs)], unit="epoch")
        ending.require_result(out)
        nnue.write_weights(out / WARM_START, fit.best_weights)
        summary = {
            "corpusSha256": corpus_hash,
            "games": {"training": held_games.count(False), "validation": held_games.count(True)},
            "roots": {"training": int((~held).sum()), "validation": int(held.sum())},
            "epochs": len(ending.rows),
            "best": min(ending.rows, key=lambda row: row["validationLoss"]),
            "probe": _probe(fit.best_weights, corpus, np.flatnonzero(held), plan, workers),
        }
        hashes = {WARM_START: sha256_of(out / WARM_START)}
        return write_analysis(out, training=summary, sha256=hashes, seedsRead=[seed_span(corpus.seeds)])


class Fit:
    """A step is an epoch. It keeps the weights of the epoch with the least validation loss."""

    def __init__(self, corpus: Corpus, held: np.ndarray, plan: Distilling) -> None:
        features = corpus.roots.map(nnue.features)
        targets = (corpus.values.max(axis=1) / nnue.POINTS_PER_UNIT).astype(np.float32)
        self._training, self._validation = (features[~held], targets[~held]), (features[held], targets[held])
        self._plan, self._shuffle_state = plan, plan.seed ^ _SHUFFLE_DOMAIN
        self._adam = Adam(nnue.initial_weights(plan.seed), plan.rate)
        self.best_weights, self._best_loss = self._adam.weights, np.inf

    def ask(self) -> tuple[Adam, Stream]:
        """Copies, so that an epoch can be dropped halfway."""
        return deepcopy(self._adam), Stream(self._shuffle_state)

    def train(self, asked: tuple[Adam, Stream]) -> tuple[Adam, Stream, float]:
        (adam, shuffler), (features, targets) = asked, self._training
        order, errors = np.array(shuffler.permutation(len(targets))), []
        for start in range(0, len(order), self._plan.batch):
            check_interrupt()
            batch = order[start : start + self._plan.batch]
            errors.append(adam.learn(features[batch], targets[batch]))
        return adam, shuffler, huber_loss(np.concatenate(errors))

    def tell(self, trained: tuple[Adam, Stream, float]) -> Report:
        (adam, shuffler, training_loss), (features, targets) = trained, self._validation
        outputs = predict(adam.weights, features)
        loss = huber_loss(outputs - targets)
        if not np.isfinite([loss, training_loss]).all():
            raise UserError("The fit diverged. Try a lower --rate, in a new folder.")
        self._adam, self._shuffle_state = adam, shuffler.state
        if loss < self._best_loss:
            self.best_weights, self._best_loss = adam.weights, loss
        return Report({"trainLoss": training_loss, "validationLoss": loss, "pearson": _pearson(outputs, targets)})

    def state(self) -> State:
        best = {"weights": self.best_weights, "loss": self._best_loss}
        return {"adam": self._adam.state(), "shuffle": self._shuffle_state, "best": best}

    def restore(self, state: State) -> None:
        self._adam.restore(state["adam"])
        self._shuffle_state = state["shuffle"]
        self.best_weights, self._best_loss = state["best"]["weights"], state["best"]["loss"]


def _pearson(outputs: np.ndarray, targets: np.ndarray) -> float | None:
    try:
        return statistics.correlation(outputs.tolist(), targets.tolist())  # unlike NumPy's, exact on every machine
    except statistics.StatisticsError:  # one of them is constant
        return None


def _probe(weights: np.ndarray, corpus: Corpus, validation: np.ndarray, plan: Distilling, workers: Workers) -> Row:
    """How often the net, inside a search, plays the teacher's column, and what the teacher thinks that it loses."""
    sample = validation[evenly_spaced(len(validation), plan.probe_roots)]

    def judged(leaf: nnue.NnueLeaf | None) -> Row:
        _, played = decide(Search(plan.probe_depth, leaf=leaf), corpus.roots[sample], workers)
        regrets = corpus.values[sample].max(axis=1) - corpus.values[sample, played]
        return {"top1": float((played == corpus.chosen[sample]).mean()), "regret": float(regrets.mean())}

    return {"roots": len(sample), "depth": plan.probe_depth, **judged(nnue.NnueLeaf(weights)), "fair": judged(None)}
