"""Trains the arms of two-by-two.json on the leased training seeds, and scores them on the held-out ones."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

from playout.drop7.linear.features import NAMES
from playout.drop7.linear.qlearning import AUTHORS_GAME, Game, Learning, QLearner

ARMS = {
    "covered-late": (Game(), True),
    "empty-late": (Game(empty_opening=True), True),
    "covered-timely": (Game(), False),
    "empty-timely": (Game(empty_opening=True), False),
    "authors-game": (AUTHORS_GAME, True),
}


def blocks(role):
    """A lease's seeds, in one block for each replicate."""
    first, count = (int(os.environ[f"TRIALBOOK_{role}_{name}"]) for name in ("FIRST_SEED", "SEED_COUNT"))
    return np.split(first + np.arange(count), json.loads(os.environ["TRIALBOOK_PARAMETERS"])["replicates"])


rows = []
for replicate, (training, tests) in enumerate(zip(blocks("TRAINING"), blocks("HELD_OUT"), strict=True)):
    for arm, (game, late_features) in ARMS.items():
        learner = QLearner(game, Learning(seed=int(training[0]), late_features=late_features))
        learner.train(training)
        played = Game().play(learner.weights, tests)
        row = {"arm": arm, "replicate": replicate, "moves": played.moves.mean(), "score": played.score.mean()}
        rows.append(row | {"diverged": int(learner.diverged)} | dict(zip(NAMES, learner.weights, strict=True)))
pd.DataFrame(rows).to_csv(Path(os.environ["TRIALBOOK_OUT"], "replicates.csv"), index=False)
