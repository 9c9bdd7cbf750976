"""The genetic algorithm against a slow, literal reading of the published method."""

import math
import statistics

import numpy as np
import pytest

from playout.learn.genetic import Breeding
from playout.learn.stopping import StepLimit
from playout.learn.streams import K1, K2, Stream, mix32
from playout.learn.workers import Threads
from tests.playout.learn.toy import train

WORD = 2**32
BREEDING = Breeding(seed=0x0E701E59, tensors=(5, 3, 1), elites=2, anneal=400)


def words(state):
    while True:
        state = (state + 0x6D2B79F5) % WORD
        word = (state ^ state >> 15) * (state | 1) % WORD
        word ^= (word + (word ^ word >> 7) * (word | 61)) % WORD
        yield word ^ word >> 14


def gaussian(stream):
    first, second = ((next(stream) + 1) / (WORD + 1) for _ in range(2))
    return math.sqrt(-2 * math.log(first)) * math.cos(2 * math.pi * second)


def mutant(parent, generation, slot, sigma):
    stream, parent = words(mix32(BREEDING.seed ^ generation * K1 % WORD ^ slot + 1)), parent.tolist()
    scales = [statistics.pstdev(parent[:5])] * 5 + [statistics.pstdev(parent[5:8])] * 3 + [abs(parent[8])]
    return [weight + gaussian(stream) * max(1e-4, sigma * scale) for weight, scale in zip(parent, scales, strict=True)]


def test_a_stream_carries_on_across_calls_and_blocks():
    stream, slow = Stream(0xFFFFFFF0), words(0xFFFFFFF0)
    assert stream.words(5).tolist() == [next(slow) for _ in range(5)]
    np.testing.assert_allclose(stream.gaussians(20_000), [gaussian(slow) for _ in range(20_000)], atol=1e-12)
    order = list(range(9))
    for last in range(8, 0, -1):
        other = next(slow) % (last + 1)
        order[last], order[other] = order[other], order[last]
    assert Stream(stream.state).permutation(9) == order


def test_founders_are_the_ancestor_and_its_mutants_at_twice_sigma():
    ancestor = np.float32([1, 2, 3, 4, 5, 0, 0, 0, -7])
    expected = [ancestor, *(mutant(ancestor, 0xFFFFFFFF, slot, 0.1) for slot in (1, 2))]
    np.testing.assert_allclose(BREEDING.founders(ancestor, 3, Threads(2)), expected, rtol=1e-6)


def test_offspring_are_the_elites_then_mutants_of_tournament_winners():
    parents = list(np.random.default_rng(1).normal(size=(12, 9)).astype(np.float32))
    fitness, stream = [1, 5, 5, 0, 2, 2, 2, 9, 2, 2, 2, 2], words(mix32(BREEDING.seed ^ 149 * K2 % WORD))
    expected = [parents[7], parents[1]]
    for slot in range(2, 12):
        winner = next(stream) % 12
        for entrant in (next(stream) % 12, next(stream) % 12):
            winner = entrant if fitness[entrant] > fitness[winner] else winner
        expected.append(mutant(parents[winner], 149, slot, 0.05 * math.exp(-149 / 400)))
    np.testing.assert_allclose(BREEDING.offspring(parents, fitness, 149, Threads(2)), expected, atol=1e-6)


def test_sigma_anneals_to_its_floor():
    assert [BREEDING.sigma_at(generation) for generation in (0, 149, 999)] == pytest.approx([0.05, 0.03445, 0.01], 1e-4)


def test_evolution_climbs(tmp_path):
    rows = train(tmp_path, [StepLimit(31)], checkpoint_every=31, quiet=True).rows
    assert rows[30]["best"] > rows[0]["best"] + 1
