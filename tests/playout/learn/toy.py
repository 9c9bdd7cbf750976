"""A small training run on a made-up game, as a program that tests can signal and kill.

python -m tests.playout.learn.toy FOLDER GENERATIONS [SECONDS_A_TASK [PICK_SECONDS]]
"""

import os
import secrets
import sys
import time
from pathlib import Path

import numpy as np

from playout.learn.genetic import Breeding, GeneticAlgorithm, Trial
from playout.learn.loop import open_training
from playout.learn.stopping import StepLimit
from playout.learn.workers import Threads

BREEDING = Breeding(seed=7, tensors=(2000, 1), elites=2, sigma=0.2)
ANCESTOR = np.linspace(-1, 1, 2001, dtype=np.float32)


def closeness(genome, seeds):
    return [-abs(float(genome[-1]) - 3) + seed % 3 for seed in seeds]


class Traveller:
    """A player that gets a new stamp each time that it arrives in a process."""

    def __reduce__(self):
        return Traveller, ()

    def __init__(self):
        self.stamp = secrets.token_hex()


def sightings(traveller, seeds):
    time.sleep(0.01 * len(seeds))
    return [(os.getpid(), traveller.stamp)] * len(seeds)


def train(folder, stop, settings=None, pause=0.0, afterwards=lambda ending: None, opening=None, **options):
    threads = Threads(2)

    def slowly(genome, seeds):
        time.sleep(pause)
        return closeness(genome, seeds)

    def evaluate(population):
        scores = threads.play(slowly, population, range(learner.generation, learner.generation + 2))
        return Trial([sum(games) / 2 for games in scores], {"idle": 0.0}, [{"scores": games} for games in scores])

    with open_training(Path(folder), "toy", settings or {}, **(opening or {})) as training:
        learner = GeneticAlgorithm(BREEDING, BREEDING.founders(ANCESTOR, 6, threads), threads)
        ending = training.run(learner, evaluate, stop=stop, **options)
        afterwards(ending)
    return ending


def results(folder):
    """Every file whose bytes must not depend on the clock."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name not in ("timings.jsonl", ".lock"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def main(folder, generations, pause="0", pick_seconds="0"):
    def pick(ending):
        print("picking after", ending.reason, flush=True)
        Threads(1).play(lambda _, seeds: [time.sleep(float(pick_seconds))], [None], [0])
        print("picked", flush=True)

    print("ready", flush=True)
    train(folder, [StepLimit(int(generations))], pause=float(pause), afterwards=pick, checkpoint_every=3)


if __name__ == "__main__":
    main(*sys.argv[1:])
