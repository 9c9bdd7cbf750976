import numpy as np
import pytest

from playout.drop7.linear.features import features, greedy_columns, q_values
from playout.drop7.linear.policies import LinearPolicy
from playout.drop7.linear.qlearning import Game
from playout.drop7.policies import play_games
from playout.drop7.positions import Positions
from tests.playout.drop7.linear import reference
from tests.playout.drop7.linear.support import CEM, TRANSPLANTED, means, weights_file
from tests.playout.drop7.reference import random_positions


def test_features_match_their_definition_on_any_board():
    positions = random_positions(1, 1500, 3)
    assert not positions.legal.all()
    expected = [
        [reference.features([[code for code in column[::-1] if code] for column in cells.T], disc, x) for x in range(7)]
        for cells, disc in zip(positions.cells, positions.discs, strict=True)
    ]
    expected = np.nan_to_num(np.array(expected, float))
    assert expected.any(axis=(0, 1)).all()
    assert (features(positions) == expected).all()
    assert q_values(positions, np.array(CEM)) == pytest.approx(expected @ CEM)


def test_a_tie_goes_to_the_rightmost_legal_column():
    positions = Positions.parse("0000008/" * 7, 5, 5)
    assert greedy_columns(positions, np.zeros((1, 6)), np.zeros(1, np.int64)).tolist() == [5]


@pytest.mark.parametrize(
    ("weights", "published"), [(TRANSPLANTED, (123_967.99609375, 40.53125)), (CEM, (138_972.55859375, 44.81640625))]
)
def test_published_weights_play_the_published_games(tmp_path, weights, published):
    assert means(tmp_path / "out", f"linear={weights_file(tmp_path / 'w.txt', weights)}") == published


def test_random_play_gives_the_published_games(tmp_path):
    assert means(tmp_path, "random") == (73_262.75, 26.24609375)


@pytest.mark.parametrize("seed", range(4))
def test_games_played_one_by_one_are_those_played_in_step(seed):
    weights, seeds = np.array(CEM) + np.random.default_rng(seed).normal(0, 0.1 * seed, 6), np.arange(20_000) + seed
    alone, together = Game().play(weights, seeds), play_games(LinearPolicy(weights), seeds)
    assert (alone.score == together.score).all()
    assert (alone.moves == together.moves).all()
