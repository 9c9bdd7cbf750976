"""NEAT behind the training loop's ask and tell.

learner = Neat(Shape(inputs=2, outputs=1, first_links=[[(0, 0)], [(1, 0)]]), size=150, seed=7)
networks = learner.ask()
learner.tell([Outcome(fitness=..., score=..., best_game=...) for network in networks])
"""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import NamedTuple

from playout.learn.checkpoint import State
from playout.learn.journal import Row
from playout.learn.loop import Report
from playout.learn.neat.breeding import Breeding
from playout.learn.neat.health import Health
from playout.learn.neat.network import Network
from playout.learn.neat.population import Population, Shape


class Outcome(NamedTuple):
    """How one network did in its generation's games."""

    fitness: float
    score: float  # the mean
    best_game: float


class Scored(NamedTuple):
    network: Network
    generation: int
    species: int
    fitness: float

    def data(self) -> State:
        return self._asdict() | {"network": self.network.data()}

    @classmethod
    def from_data(cls, data: State) -> "Scored":
        return cls(Network.from_data(data["network"]), data["generation"], data["species"], data["fitness"])


class Neat:
    """The networks that it remembers are copies, so later scoring and breeding cannot change them."""

    def __init__(self, shape: Shape, size: int, seed: int, breeding: Breeding | None = None) -> None:
        self._population = Population(shape, size, seed, breeding or Breeding())
        self._health = Health()
        self._records: dict[str, float] = {}
        self._asked: list[Network] = []
        self.elites: list[Scored] = []  # the best of each species in the last generation scored, the fittest first
        self.best_ever: Scored | None = None

    @property
    def generations(self) -> int:
        """How many are scored."""
        return self._population.generation

    def ask(self) -> list[Network]:
        self._asked = self._population.networks()
        return self._asked

    def tell(self, outcomes: Sequence[Outcome]) -> Report:
        fitness = [outcome.fitness for outcome in outcomes]
        self._remember(fitness)
        for name, value in {
            "bestEver": max(fitness),
            "bestScore": max(outcome.score for outcome in outcomes),
            "bestGame": max(outcome.best_game for outcome in outcomes),
        }.items():
            self._records[name] = max(value, self._records.get(name, value))
        nodes, links = self.elites[0].network.size
        mean_links = fmean(len(network.links) for network in self._asked)
        mean_score = fmean(outcome.score for outcome in outcomes)
        fields = {"best": max(fitness), "mean": fmean(fitness), "worst": min(fitness), **self._records}
        fields |= {"nodes": nodes, "links": links, "species": len(self.elites)}
        fields |= {"meanScore": mean_score, "meanLinks": mean_links, "threshold": self._population.threshold}
        warnings = self._health.new_warnings(mean_links, mean_score, len(self.elites), self._population.wanted_species)
        self._population.breed(fitness)
        return Report({name: round(value, 4) for name, value in fields.items()}, warnings)

    def state(self) -> State:
        return {
            "population": self._population.state(),
            "health": asdict(self._health),
            "records": dict(self._records),
            "elites": [elite.data() for elite in self.elites],
            "bestEver": self.best_ever and self.best_ever.data(),
        }

    def restore(self, state: State) -> None:
        self._population.restore(state["population"])
        self._health, self._records = Health(**state["health"]), state["records"]
        self.elites = [Scored.from_data(elite) for elite in state["elites"]]
        self.best_ever = state["bestEver"] and Scored.from_data(state["bestEver"])

    def _remember(self, fitness: list[float]) -> None:
        entries = zip(self._asked, self._population.species(), fitness, strict=True)
        elites: dict[int, Scored] = {}
        for network, species, value in sorted(entries, key=lambda entry: -entry[2]):
            elites.setdefault(species, Scored(network, self.generations + 1, species, value))
        self.elites = list(elites.values())
        if self.best_ever is None or self.elites[0].fitness > self.best_ever.fitness:
            self.best_ever = self.elites[0]


COLUMNS = {
    "generation": "generation",
    "best": "fitness",
    "bestEver": "best ever",
    "bestScore": "best score",
    "bestGame": "best game",
    "nodes": "nodes",
    "links": "links",
    "species": "species",
}
"""The fields of a progress row that people are shown, and what they are called."""


def shown(row: Row) -> dict[str, str]:
    return {
        label: f"{row[name]:.2f}" if isinstance(row[name], float) else str(row[name]) for name, label in COLUMNS.items()
    }


def progress_line(row: Row) -> str:
    return "  ".join(f"{label} {value}" for label, value in shown(row).items())
