"""The cross-entropy method: draw vectors from a Gaussian, and refit it to the best of them.

optimiser = CrossEntropy(mean=np.zeros(6), spread=np.ones(6), seed=1)
for _ in range(30):
    optimiser.tell([fitness(vector) for vector in optimiser.ask()])
finalists = optimiser.finalists()  # their fitness flatters them, so choose among them on fresh trials
"""

import math
from collections.abc import Sequence

import numpy as np

from playout.learn.checkpoint import State
from playout.learn.genetic import ranking
from playout.learn.loop import Report
from playout.learn.streams import Stream, mix32
from trialbook.errors import UserError

_DOMAIN = 0x43454D31
_LEAST_SPREAD = 0.001  # of the first spread, so that no coordinate stops moving
_LEAST_UNIFORM = 1e-12


class CrossEntropy:
    """Maximises. Each coordinate has its own mean and standard deviation."""

    def __init__(self, mean: np.ndarray, spread: np.ndarray, seed: int, population: int = 64, elites: int = 8) -> None:
        if not 2 <= elites <= population:
            raise UserError(f"the elites must number from 2 to the population of {population}, not {elites}")
        self.mean, self.spread = np.array(mean, np.float64), np.array(spread, np.float64)
        self.generation = 0  # the one that `ask` gives
        self._population, self._elite_count = population, elites
        self._floor = _LEAST_SPREAD * self.spread
        self._dice = mix32(seed ^ _DOMAIN)
        self._elites, self._best, self._best_fitness = np.empty((0, len(self.mean))), self.mean, -math.inf

    def ask(self) -> np.ndarray:
        """A row for each candidate."""
        return self._draw(Stream(self._dice))

    def tell(self, fitness: Sequence[float]) -> Report:
        if len(fitness) != self._population or not np.isfinite(fitness).all():
            raise UserError(f"expected a finite fitness for each of {self._population} candidates")
        stream = Stream(self._dice)
        self._elites = self._draw(stream)[ranking(fitness)[: self._elite_count]]
        self._dice, self.generation = stream.state, self.generation + 1
        self.mean, self.spread = self._elites.mean(axis=0), np.maximum(self._floor, self._elites.std(axis=0, ddof=1))
        if max(fitness) > self._best_fitness:
            self._best, self._best_fitness = self._elites[0], float(max(fitness))
        fields = {"best": max(fitness), "mean": math.fsum(fitness) / len(fitness), "worst": min(fitness)}
        return Report(fields | {"fitness": list(fitness), "centre": self.mean.tolist(), "spread": self.spread.tolist()})

    def finalists(self) -> np.ndarray:
        """The last generation's elites, best first, and then the best candidate of any generation."""
        return np.vstack([self._elites, self._best])

    def state(self) -> State:
        distribution = {"generation": self.generation, "dice": self._dice, "mean": self.mean, "spread": self.spread}
        return distribution | {"elites": self._elites, "best": self._best, "bestFitness": self._best_fitness}

    def restore(self, state: State) -> None:
        self.generation, self._dice = state["generation"], state["dice"]
        self.mean, self.spread = state["mean"], state["spread"]
        self._elites, self._best, self._best_fitness = state["elites"], state["best"], state["bestFitness"]

    def _draw(self, stream: Stream) -> np.ndarray:
        # The published search maps words to (0, 1) a little differently from `Stream.gaussians`.
        uniform = stream.words(2 * self._population * len(self.mean)).reshape(self._population, -1, 2) / 2.0**32
        radius = np.sqrt(-2 * np.log(np.maximum(uniform[..., 0], _LEAST_UNIFORM)))
        return self.mean + self.spread * (radius * np.cos(2 * np.pi * uniform[..., 1]))
