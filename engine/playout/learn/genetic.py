"""A genetic algorithm over flat arrays of weights: elitism, tournaments and Gaussian mutation, with no crossover."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from playout.learn.checkpoint import State
from playout.learn.journal import Row
from playout.learn.loop import Report
from playout.learn.streams import K1, K2, Stream, mix32
from playout.learn.workers import Threads

Genome: TypeAlias = NDArray[np.float32]

_LEAST_STEP = 1e-4  # so that a tensor of equal weights can still move
_FOUNDING = 0xFFFFFFFF  # stands for the generation in the founders' seeds
_FOUNDING_SPREAD = 2  # founders differ from their ancestor by this many sigmas


@dataclass(frozen=True)
class Breeding:
    seed: int
    tensors: Sequence[int]  # the lengths of a genome's parts, each of which mutates on its own scale
    elites: int = 4
    tournament: int = 3
    sigma: float = 0.05
    anneal: float | None = None  # sigma falls by a factor of e in this many generations
    sigma_floor: float = 0.01

    def sigma_at(self, generation: int) -> float:
        if self.anneal is None:
            return self.sigma
        return max(self.sigma_floor, self.sigma * math.exp(-generation / self.anneal))

    def founders(self, ancestor: Genome, count: int, threads: Threads) -> list[Genome]:
        """The ancestor itself, then its mutants."""
        return self._filled([ancestor], [ancestor] * (count - 1), _FOUNDING, _FOUNDING_SPREAD * self.sigma, threads)

    def offspring(
        self, parents: Sequence[Genome], fitness: Sequence[float], generation: int, threads: Threads
    ) -> list[Genome]:
        """The elites, best first, then a mutant of a tournament's winner in each slot left."""
        children = len(parents) - self.elites
        words = Stream(mix32(self.seed ^ generation * K2)).words(children * self.tournament)
        entrants = (words % len(parents)).reshape(children, self.tournament).tolist()
        winners = [parents[max(slots, key=fitness.__getitem__)] for slots in entrants]
        elites = [parents[slot] for slot in ranking(fitness)[: self.elites]]
        return self._filled(elites, winners, generation, self.sigma_at(generation), threads)

    def mutant(self, parent: Genome, seed: int, sigma: float) -> Genome:
        steps = Stream(seed).gaussians(len(parent))
        for end, length in zip(accumulate(self.tensors), self.tensors, strict=True):
            tensor = parent[end - length : end]
            scale = tensor.std(dtype=np.float64) if length > 1 else abs(tensor[0])
            steps[end - length : end] *= max(_LEAST_STEP, sigma * float(scale))
        return parent + steps.astype(np.float32)

    def _filled(
        self, kept: list[Genome], parents: list[Genome], generation: int, sigma: float, threads: Threads
    ) -> list[Genome]:
        def mutate(parent: Genome, slot: int) -> Genome:
            return self.mutant(parent, mix32(self.seed ^ generation * K1 ^ slot + 1), sigma)

        mutants = dict(threads.finished(mutate, ((parent, slot) for slot, parent in enumerate(parents, len(kept)))))
        return kept + [mutants[number] for number in range(len(parents))]


@dataclass(frozen=True)
class Trial:
    """How a generation did. Controls played the same tasks and never breed."""

    fitness: list[float]
    controls: dict[str, float] = field(default_factory=dict)  # the `margin` is over the first
    details: Sequence[Row] = ()


class GeneticAlgorithm:
    """Its state is the last population played, with its fitness. `ask` breeds the next one from that."""

    def __init__(self, breeding: Breeding, founders: list[Genome], threads: Threads) -> None:
        self.breeding, self.population, self._threads = breeding, founders, threads
        self.fitness: list[float] = []
        self.generation = 0  # the one that `ask` gives
        self._asked: list[Genome] = []

    def ask(self) -> list[Genome]:
        self._asked = self.population
        if self.fitness:
            self._asked = self.breeding.offspring(self.population, self.fitness, self.generation - 1, self._threads)
        return self._asked

    def tell(self, trial: Trial) -> Report:
        self.population, self.fitness = self._asked, trial.fitness
        mean = math.fsum(trial.fitness) / len(trial.fitness)
        fields: Row = {"best": max(trial.fitness), "mean": mean, "worst": min(trial.fitness)}
        if trial.controls:
            fields |= {"controls": trial.controls, "margin": mean - next(iter(trial.controls.values()))}
        fields |= {"sigma": self.breeding.sigma_at(self.generation), "fitness": trial.fitness}
        self.generation += 1
        return Report(fields, details=trial.details)

    def state(self) -> State:
        return {"generation": self.generation, "population": self.population, "fitness": self.fitness}

    def restore(self, state: State) -> None:
        self.generation, self.population, self.fitness = state["generation"], state["population"], state["fitness"]


def ranking(fitness: Sequence[float]) -> list[int]:
    """Slots from the fittest down, the earlier one first on a tie."""
    return sorted(range(len(fitness)), key=lambda slot: -fitness[slot])
