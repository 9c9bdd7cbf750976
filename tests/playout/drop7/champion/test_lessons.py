import numpy as np
import pytest

from playout.drop7.champion.learner import Learner, Recipe
from playout.drop7.champion.lessons import DISCOUNT, play_and_learn
from playout.drop7.champion.network import FULL_WORTH
from playout.drop7.games import Games
from playout.drop7.search import Search

SEED = 11


@pytest.fixture(scope="module")
def network():
    return Learner(Recipe(first_seed=0)).averaged_network()


@pytest.fixture(scope="module")
def game(network):
    """For each move: the board's value, the best column's value and the points scored."""
    games, search, moves = Games([SEED]), Search(1, leaf=network, game_over=0), []
    while not games.over:
        believed, found, before = network(games.positions)[0], search.analyse(games.positions), games.scores[0]
        games.step(found.columns)
        moves.append((believed, found.values.max(), games.scores[0] - before))
    return np.array(moves).T


def targets(network, trace, keep_luck, max_moves=2000):
    return FULL_WORTH * play_and_learn(Games([SEED], max_moves), network, trace, keep_luck).targets


def test_a_whole_trace_with_its_luck_is_the_discounted_rest_of_the_game(network, game):
    points = game[2]
    rest = [points[move:] @ DISCOUNT ** np.arange(1, len(points) - move + 1) for move in range(len(points))]
    assert targets(network, 1, True) == pytest.approx(rest, abs=1e-6)


def test_without_luck_each_later_error_counts_by_the_trace(network, game):
    believed, errors = game[0], DISCOUNT * game[1] - game[0]
    weights = (0.5 * DISCOUNT) ** np.arange(len(errors))
    expected = [believed[move] + errors[move:] @ weights[: len(errors) - move] for move in range(len(errors))]
    assert targets(network, 0.5, False) == pytest.approx(np.maximum(expected, 0), abs=1e-6)


def test_a_game_stopped_at_the_move_limit_is_not_taken_for_lost(network, game):
    assert targets(network, 0.5, True, max_moves=6)[-1] == pytest.approx(DISCOUNT * game[1][5])
