import json
import random
from types import SimpleNamespace

import neat
import numpy as np
import pytest

from playout.learn.neat.breeding import Breeding
from playout.learn.neat.health import Health
from playout.learn.neat.learner import Neat, Outcome
from playout.learn.neat.network import Link, Network
from playout.learn.neat.population import Shape
from playout.snake.board import Board
from playout.snake.games import Playing
from playout.snake.players import NetworkPlayer

RESTLESS = Breeding(add_link=0.6, add_node=0.4, delete_link=0.1, delete_node=0.05, stale_after=3, bias_scale=1)


def softsign(total):
    return total / (1 + abs(total))


def new_learner(recurrent=False, size=30, breeding=RESTLESS):
    return Neat(Shape(18, 3, [[(index, index // 6)] for index in range(18)], recurrent), size, 5, breeding)


def step(learner):
    values = [sum(link.weight for link in network.links) for network in learner.ask()]
    return learner.tell([Outcome(value, value, value) for value in values])


def evolved(recurrent):
    learner = new_learner(recurrent)
    for _ in range(20):
        step(learner)
    return learner.ask()


def steps_of(network, count=5):
    """The sensors and outputs of a game's first moves."""
    playing = Playing(NetworkPlayer(network), Board(), [3])
    for _ in range(count):
        if not playing.over:
            playing.advance(1)
            yield playing.values[0, :18].tolist(), playing.values[0, 18:21].tolist()


def has_loop(network):
    pairs = [link[:2] for link in network.links]
    return any(neat.graphs.creates_cycle(pairs, pair) for pair in pairs)


def test_feed_forward_networks_give_what_neat_python_gives():
    config = SimpleNamespace(
        genome_config=SimpleNamespace(
            input_keys=list(range(-1, -19, -1)),
            output_keys=[0, 1, 2],
            activation_defs={"softsign": softsign},
            aggregation_function_defs={"sum": sum},
        )
    )
    networks = evolved(recurrent=False)
    assert max(len(network.order) for network in networks) > 5 and not any(map(has_loop, networks))
    for network in networks:
        node = {"response": 1, "activation": "softsign", "aggregation": "sum"}
        genome = SimpleNamespace(
            nodes={key: SimpleNamespace(bias=bias, **node) for key, bias in network.biases.items()},
            connections={
                link[:2]: SimpleNamespace(key=link[:2], weight=link.weight, enabled=True) for link in network.links
            },
        )
        theirs = neat.nn.FeedForwardNetwork.create(genome, config)
        for sensors, outputs in steps_of(network):
            assert outputs == pytest.approx(theirs.activate(sensors))


def test_a_loop_carries_the_value_of_the_move_before():
    links = [Link(-7, 9, 1.0), Link(9, 9, 2.0), Link(9, 1, 3.0)]
    remembered = 0.0
    for sensors, outputs in steps_of(Network(18, 3, {0: 0, 1: 0.5, 2: 0, 9: 0.1}, links)):
        remembered = softsign(0.1 + sensors[6] + 2 * remembered)
        assert outputs == pytest.approx([0, softsign(0.5 + 3 * remembered), 0])
    assert remembered > softsign(1.1)


def test_recurrent_networks_grow_loops_among_their_hidden_nodes():
    def hidden_part(network):
        return Network(18, 3, network.biases, [link for link in network.links if link.source > 2])

    assert any(has_loop(hidden_part(network)) for network in evolved(recurrent=True))


@pytest.mark.parametrize("recurrent", [False, True])
def test_restoring_after_every_generation_changes_nothing(recurrent):
    unbroken, state = new_learner(recurrent), None
    for _ in range(15):
        restored = new_learner(recurrent)
        if state:
            restored.restore(json.loads(state))
        assert step(restored) == step(unbroken)
        state = json.dumps(restored.state())
    assert state == json.dumps(unbroken.state())


def test_the_global_generator_is_neither_used_nor_disturbed():
    states = []
    for seed in (1, 2):
        random.seed(seed)
        before, learner = random.getstate(), new_learner()
        step(learner)
        assert random.getstate() == before
        states.append(learner.state())
    assert states[0] == states[1]


@pytest.mark.parametrize("size", [2, 7, 40])
def test_the_population_keeps_its_size_when_species_explode(size):
    learner = new_learner(size=size, breeding=Breeding(threshold=0, threshold_floor=0.001, weight_step=2))
    for _ in range(25):
        step(learner)
        assert len(learner.ask()) == size


def test_the_best_ever_outlives_worse_generations():
    learner = new_learner()
    first = learner.ask()
    learner.tell([Outcome(number, number, 2 * number) for number in range(30)])
    learner.ask()
    fields = learner.tell([Outcome(-1, -1, -1)] * 30).fields
    assert (fields["best"], fields["bestEver"], fields["bestScore"], fields["bestGame"]) == (-1, 29, 29, 58)
    assert (learner.best_ever.network, learner.best_ever.generation) == (first[29], 1)


def warnings_of(links, scores, species):
    health = Health()
    return [text for values in zip(links, scores, species, strict=False) for text in health.new_warnings(*values, 10)]


def test_the_published_growth_of_links_is_announced_unless_the_score_rises_too():
    links = np.linspace(28, 107, 6000).tolist()
    [warning] = warnings_of(links, [90] * 6000, [10] * 6000)
    assert "links keep growing" in warning
    assert not warnings_of(links, np.linspace(10, 90, 6000).tolist(), [10] * 6000)
    assert not warnings_of([28] * 500, [90] * 500, [10] * 500)


def test_each_spell_of_too_many_or_too_few_species_is_announced_once():
    species = [40] * 20 + [8] * 20 + [35] * 20 + [1] * 20 + [8, 1, 35] * 5 + [1] * 10
    found = warnings_of([28] * 200, [90] * 200, species)
    assert [text.split()[3] for text in found] == ["exploded", "collapsed", "collapsed"]
