"""A whole training run, in a folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from playout.drop7.champion.learner import Learner, Recipe
from playout.learn.folders import ANALYSIS
from playout.learn.interrupts import Interrupted
from playout.learn.loop import open_training
from playout.learn.stopping import StepLimit
from trialbook.errors import UserError
from trialbook.files import write_json

WEIGHTS = "champion.d7c"

_FORMAT = "playout-champion-training-v1"
_CHECKPOINT_EVERY = 100


def train(folder: Path, recipe: Recipe, steps: int) -> dict[str, Any]:
    """Trains up to `steps` in all, and leaves the weights and their analysis, also after a STOP file or Ctrl-C."""
    if recipe.first_seed + steps * recipe.games > 2**32:
        raise UserError(f"{steps * recipe.games:,} games from {recipe.first_seed:#x} on would pass seed 0xffffffff.")
    with open_training(folder, "champion", asdict(recipe)) as training:
        learner = Learner(recipe)
        ending = training.run(
            learner, stop=[StepLimit(steps)], unit="step", first=1, checkpoint_every=_CHECKPOINT_EVERY, line_every=100
        )
        if learner.steps > steps:
            raise UserError(f"{folder}: it has {learner.steps:,} steps already. For {steps:,}, use a new folder.")
        network = learner.averaged_network()
        network.write(folder / WEIGHTS)
        analysis = {
            "format": _FORMAT,
            "recipe": asdict(recipe),
            "steps": learner.steps,
            "games": learner.steps * recipe.games,
            "moves": learner.moves,
            "stoppedBy": ending.reason,
            **network.describe(),
        }
        write_json(folder / ANALYSIS, analysis)
    if ending.interrupted:
        raise Interrupted
    return analysis
