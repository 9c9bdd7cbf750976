import pandas as pd
import pytest

from playout.drop7.linear.curriculum import CASES, RESERVED, opening
from playout.drop7.linear.qlearning import QLearner
from playout.drop7.positions import Positions
from tests.playout.drop7.linear.reference import learn, run_through
from tests.playout.drop7.reference import Game
from tests.playout.support import playout


def columns_of(cells):
    return [[code for code in column[::-1] if code] for column in cells.T.tolist()]


@pytest.mark.parametrize("case", CASES + RESERVED)
def test_every_opening_has_14_discs_and_none_about_to_pop(case):
    for seed in range(50):
        columns = columns_of(opening(case, seed))
        assert sum(map(len, columns)) == 14
        for x, column in enumerate(columns):
            assert all(code not in (len(column), len(run_through(columns, x, y))) for y, code in enumerate(column))


def test_each_game_starts_from_its_own_opening():
    cells, games = [opening(case, 1) for case in CASES], [Game(seed) for seed in range(len(CASES))]
    for game, board in zip(games, cells, strict=True):
        game.columns = columns_of(board)
    learner = QLearner()
    learner.train(range(len(CASES)), Positions.of(cells, 1, 5).boards)
    assert learner.weights == pytest.approx(learn(games, lambda moves, _: 1 / moves))


def test_the_screen_writes_each_test_with_its_arms_budget(tmp_path):
    for name in "ab":
        playout("drop7", "curriculum", "--out", tmp_path / name, "--replicates", 2, "--tests", 3)
    assert (tmp_path / "a/tests.csv").read_bytes() == (tmp_path / "b/tests.csv").read_bytes()
    rows = pd.read_csv(tmp_path / "a/tests.csv")
    assert rows.groupby(["arm", "seed", "case"]).size().tolist() == [3] * 24
    assert set(rows["case"]) == set(RESERVED)
    assert set(rows["encounters"]) == {48}
    assert rows.groupby("arm")["probes"].mean().to_dict() == {"adaptive24": 24, "uniform24": 24, "uniform48": 0}
