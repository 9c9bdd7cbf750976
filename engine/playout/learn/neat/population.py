"""neat-python's breeding and speciation, made repeatable and storable as plain data.

Its own `Population` and `Checkpointer` cannot resume exactly: pickling uses up ids, and it draws on the global
`random`. So this drives its parts directly, with counters that can be read and a fresh seed for each generation.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import neat
from neat.reporting import ReporterSet
from neat.species import Species

from playout.learn.checkpoint import State
from playout.learn.neat.breeding import Breeding
from playout.learn.neat.network import Link, Network

_WEIGHT_LIMIT = 8
_THRESHOLD_STEP = 1.05
_SMALLEST_USEFUL_SPECIES = 10


@dataclass(frozen=True)
class Shape:
    inputs: int
    outputs: int
    first_links: Sequence[Sequence[tuple[int, int]]]  # groups of (input, output), from 0, that begin with one weight
    recurrent: bool = False  # allows loops, and begins with one from each output to itself


class Population:
    def __init__(self, shape: Shape, size: int, seed: int, breeding: Breeding) -> None:
        self.shape, self.size, self.seed, self.breeding = shape, size, seed, breeding
        self.generation = 0
        self._config = SimpleNamespace(genome_type=_Genome, genome_config=_genome_config(shape, breeding))
        reporters = ReporterSet()
        stagnation = {"species_fitness_func": "mean", "max_stagnation": breeding.stale_after, "species_elitism": 2}
        self._breeder = _Reproduction(
            _Reproduction.parse_config({"elitism": 1, "survival_threshold": breeding.survivors}),
            reporters,
            neat.DefaultStagnation(neat.DefaultStagnation.parse_config(stagnation), reporters),
        )
        self._species = neat.DefaultSpeciesSet(SimpleNamespace(compatibility_threshold=breeding.threshold), reporters)
        self._set_counters(genome=1, node=shape.outputs, species=1, innovation=0)
        with self._own_random():
            self._genomes = self._breeder.create_new(_Genome, self._config.genome_config, size)
            for genome in self._genomes.values():
                self._wire(genome)
        self._species.speciate(self._config, self._genomes, self.generation)

    @property
    def threshold(self) -> float:
        return self._species.species_set_config.compatibility_threshold

    @property
    def wanted_species(self) -> int:
        return min(self.breeding.species, max(1, self.size // _SMALLEST_USEFUL_SPECIES))

    def networks(self) -> list[Network]:
        return [
            Network(
                self.shape.inputs,
                self.shape.outputs,
                {key: node.bias for key, node in genome.nodes.items()},
                [Link(key[0], key[1], link.weight) for key, link in genome.connections.items() if link.enabled],
            )
            for genome in self._genomes.values()
        ]

    def species(self) -> list[int]:
        """The species of each network."""
        return [self._species.genome_to_species[key] for key in self._genomes]

    def breed(self, fitness: Sequence[float]) -> None:
        for genome, value in zip(self._genomes.values(), fitness, strict=True):
            genome.fitness = value
        self._steer_threshold()
        self.generation += 1
        with self._own_random():
            self._genomes = self._breeder.reproduce(self._config, self._species, self.size, self.generation)
        self._species.speciate(self._config, self._genomes, self.generation)
        self._breeder.ancestors.clear()  # these two would grow for ever
        for species in self._species.species.values():
            species.fitness_history = sorted(species.fitness_history)[-1:]

    def state(self) -> State:
        return {
            "generation": self.generation,
            "threshold": self.threshold,
            "counters": {
                "genome": self._breeder.genome_indexer.next,
                "node": self._config.genome_config.node_indexer.next,
                "species": self._species.indexer.next,
                "innovation": self._breeder.innovation_tracker.global_counter,
            },
            "genomes": [_genome_data(genome) for genome in self._genomes.values()],
            "species": [
                [key, species.last_improved, species.fitness_history, species.representative.key, list(species.members)]
                for key, species in self._species.species.items()
            ],
        }

    def restore(self, state: State) -> None:
        self.generation = state["generation"]
        self._species.species_set_config.compatibility_threshold = state["threshold"]
        self._set_counters(**state["counters"])
        self._genomes = {data["key"]: self._genome_from(data) for data in state["genomes"]}
        self._species.species, self._species.genome_to_species = {}, {}
        for key, last_improved, record, representative, members in state["species"]:
            species = self._species.species[key] = Species(key, last_improved)
            species.fitness_history = record
            species.update(self._genomes[representative], {member: self._genomes[member] for member in members})
            self._species.genome_to_species |= dict.fromkeys(members, key)

    def _wire(self, genome: Any) -> None:
        config = self._config.genome_config
        groups = [[(-1 - source, target) for source, target in group] for group in self.shape.first_links]
        if self.shape.recurrent:
            groups.append([(output, output) for output in range(self.shape.outputs)])
        for group in groups:
            weight = random.gauss(0, 1)
            for source, target in group:
                genome.add_connection(config, source, target, weight, enabled=True)

    def _steer_threshold(self) -> None:
        """Species never merge, so a higher threshold helps only while new ones appear. Beyond that it overshoots."""
        species, threshold = self._species.species.values(), self.threshold
        if len(species) < self.wanted_species:
            threshold /= _THRESHOLD_STEP
        elif len(species) > self.wanted_species and any(not each.fitness_history for each in species):
            threshold *= _THRESHOLD_STEP
        self._species.species_set_config.compatibility_threshold = max(threshold, self.breeding.threshold_floor)

    def _set_counters(self, genome: int, node: int, species: int, innovation: int) -> None:
        self._breeder.genome_indexer = _Counter(genome)
        self._config.genome_config.node_indexer = _Counter(node)
        self._species.indexer = _Counter(species)
        self._breeder.innovation_tracker.global_counter = innovation

    def _genome_from(self, data: State) -> Any:
        genome = _Genome(data["key"])
        for key, bias in data["nodes"]:
            node = genome.nodes[key] = _NodeGene(key)
            node.bias = bias
        for source, target, innovation, weight, enabled in data["links"]:
            link = genome.connections[source, target] = neat.DefaultConnectionGene((source, target), innovation)
            link.weight, link.enabled = weight, enabled
        return genome

    @contextmanager
    def _own_random(self) -> Iterator[None]:
        outside = random.getstate()
        random.seed(f"{self.seed}/{self.generation}")
        try:
            yield
        finally:
            random.setstate(outside)


@dataclass
class _Counter:
    next: int

    def __next__(self) -> int:
        self.next += 1
        return self.next - 1


class _NodeGene(neat.DefaultNodeGene):
    """Only the bias evolves."""

    _gene_attributes = (neat.attributes.FloatAttribute("bias"),)


class _Genome(neat.DefaultGenome):
    @cached_property
    def _weights(self) -> dict[int, float]:
        """Links by innovation number, and biases by minus the node's id. A genome never changes once it is bred."""
        weights = {link.innovation: link.weight for link in self.connections.values() if link.enabled}
        return weights | {-key: node.bias for key, node in self.nodes.items()}

    def distance(self, other: "_Genome", config: Any) -> float:
        """As neat-python's, but over links and nodes together, and several times faster: it is most of breeding."""
        ours, theirs = self._weights, other._weights
        shared, difference = 0, 0.0
        for gene, weight in ours.items():
            if gene in theirs:
                shared += 1
                difference += abs(weight - theirs[gene])
        unmatched = len(ours) + len(theirs) - 2 * shared
        total = config.compatibility_disjoint_coefficient * unmatched
        return (total + config.compatibility_weight_coefficient * difference) / max(len(ours), len(theirs))


class _Reproduction(neat.DefaultReproduction):
    def _adjust_spawn_exact(self, spawn_amounts: list[int], pop_size: int, min_species_size: int) -> list[int]:
        """neat-python's own gives up when it must take more than one child from a species."""
        while surplus := sum(spawn_amounts) - pop_size:
            spawn_amounts[spawn_amounts.index(max(spawn_amounts))] -= 1 if surplus > 0 else -1
        return spawn_amounts


def _genome_data(genome: Any) -> State:
    return {
        "key": genome.key,
        "nodes": [[key, node.bias] for key, node in genome.nodes.items()],
        "links": [[*key, link.innovation, link.weight, link.enabled] for key, link in genome.connections.items()],
    }


def _genome_config(shape: Shape, breeding: Breeding) -> Any:
    settings = {
        "node_gene_type": _NodeGene,
        "connection_gene_type": neat.DefaultConnectionGene,
        "num_inputs": shape.inputs,
        "num_outputs": shape.outputs,
        "num_hidden": 0,
        "feed_forward": str(not shape.recurrent),
        "compatibility_disjoint_coefficient": 1,
        "compatibility_weight_coefficient": 0.5,
        "conn_add_prob": breeding.add_link,
        "conn_delete_prob": breeding.delete_link,
        "node_add_prob": breeding.add_node,
        "node_delete_prob": breeding.delete_node,
        "enabled_default": "true",
        "enabled_mutate_rate": 0,
    }
    for name, scale in (("weight", 1), ("bias", breeding.bias_scale)):
        settings |= {
            f"{name}_init_mean": 0,
            f"{name}_init_stdev": scale,
            f"{name}_min_value": -_WEIGHT_LIMIT,
            f"{name}_max_value": _WEIGHT_LIMIT,
            f"{name}_mutate_rate": breeding.weight_change,
            f"{name}_replace_rate": breeding.weight_replace,
            f"{name}_mutate_power": scale * breeding.weight_step,
        }
    return neat.genome.DefaultGenomeConfig(settings)
