import numpy as np
import pytest
from numba import njit

from playout import drop7
from playout.drop7.bitboard import WORDS, Board
from playout.drop7.draws import reveal_key
from playout.drop7.rules import play_alone
from playout.lanes import to
from tests.playout.drop7 import reference
from tests.playout.support import json_lines
from trialbook.errors import UserError


@pytest.mark.parametrize(
    ("policy", "score", "moves"), [("centre", 55_082.890625, 21.0078125), ("random", 73_262.75, 26.24609375)]
)
def test_the_published_means(policy, score, moves):
    results = drop7.play_games(policy, 0xA5277000 + np.arange(256))
    assert (results.score.mean(), results.moves.mean(), results.illegal.sum()) == (score, moves, 0)


def test_the_published_games_replay_to_their_scores(shared):
    rows = json_lines(shared / "vectors/fair-d3s7-games.jsonl")
    games, move = drop7.Games([int(row["seed"], 16) for row in rows]), 0
    while not games.over:
        games.step([int(rows[game]["columns"][move]) for game in games.playing])
        move += 1
    assert games.scores.tolist() == [row["score"] for row in rows]
    assert games.columns() == [row["columns"] for row in rows]


@pytest.mark.parametrize("policy", ["random", "fair-d1s7"])
def test_every_step_agrees_with_the_plain_rules(policy):
    seeds = [0, 0xFFFFFFFF, *range(500, 541)]
    columns = drop7.play_games(policy, seeds).columns
    games, plain = drop7.Games(seeds), [reference.Game(seed) for seed in seeds]
    while not games.over:
        going = [plain[game] for game in games.playing]
        assert going == [game for game in plain if not game.over]
        assert games.positions.cells.tolist() == [game.cells() for game in going]
        assert games.positions.discs.tolist() == [game.disc() for game in going]
        chosen = [int(columns[game][plain[game].moves]) for game in games.playing]
        games.step(chosen)
        for game, column in zip(going, chosen, strict=True):
            game.play(column)
        assert games.scores.tolist() == [game.score for game in plain]
    assert all(game.over for game in plain)


def test_a_move_played_alone_is_the_move_played_in_a_batch():
    @njit
    def alone(planes, disc, column, seed, move):
        key = reveal_key(to(WORDS, seed), move)
        return play_alone(Board(planes[0], planes[1], planes[2], planes[3]), disc, column, key, 5 - (move - 1) % 5)

    games = drop7.Games(range(400))
    while not games.over:
        before, playing, scores, columns = games.positions, games.playing, games.scores.copy(), games.random_columns()
        games.step(columns)
        moves = zip(before.boards.view(np.int64), before.discs, columns, playing, games.moves[playing], strict=False)
        outcomes = [alone(*move) for move in moves]
        assert [points for _, points, _ in outcomes] == (games.scores - scores)[playing].tolist()
        survivors = [list(board) for board, _, over in outcomes if not over]
        assert survivors == games.positions.boards[: len(games.playing)].tolist()


def test_a_game_does_not_depend_on_the_others_in_its_batch():
    together = drop7.play_games("random", range(1500))
    for seed in (0, 511, 512, 1499):
        assert drop7.play_games("random", seed).columns == [together.columns[seed]]


@pytest.mark.parametrize("column", [-1, 7, 259, 2**40])
def test_an_unknown_column_is_counted_and_replaced(column):
    results = drop7.play_games(lambda positions: column, range(20))
    assert results.columns == drop7.play_games("centre", range(20)).columns
    assert (results.illegal == results.moves).all()


def test_a_full_column_is_counted():
    results = drop7.play_games(lambda positions: 0, range(20))
    assert results.illegal.sum() > 0
    assert results.illegal.tolist() == [len(columns.replace("0", "")) for columns in results.columns]


def test_a_game_that_outlives_the_cap_is_censored():
    whole, capped = drop7.play_games("centre", range(200)), drop7.play_games("centre", range(200), max_moves=20)
    assert capped.columns == [columns[:20] for columns in whole.columns]
    assert (capped.censored == (whole.moves > 20)).all()
    assert 0 < capped.censored.sum() < 200


@pytest.mark.parametrize("seeds", [[], [-1], [2**32], [1.5], [[1, 2]], "7"])
def test_bad_seeds_are_refused(seeds):
    with pytest.raises(UserError, match="seeds must be"):
        drop7.Games(seeds)


@pytest.mark.parametrize("columns", [[1, 2], [1.0, 2.0, 3.0], None])
def test_bad_columns_are_refused(columns):
    with pytest.raises(UserError, match="a whole column number for each of 3 games"):
        drop7.Games([1, 2, 3]).step(columns)


def test_positions_keep_their_cells_and_know_their_canonical_form():
    positions = reference.random_positions(1, 300, 2)
    texts = [positions.board_text(index) for index in range(300)]
    assert (drop7.Positions.parse(texts, positions.discs, 2).cells == positions.cells).all()
    assert (positions.heights == (positions.cells != 0).sum(axis=1)).all()
    expected = [min(cells.tolist(), cells[:, ::-1].tolist()) for cells in positions.cells]
    assert positions.canonical().cells.tolist() == expected
    assert positions.mirrored.tolist() == [a != b for a, b in zip(expected, positions.cells.tolist(), strict=True)]
