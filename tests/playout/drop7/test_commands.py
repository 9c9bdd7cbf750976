import json
import re

import pytest

from tests.playout.support import json_lines, playout

BOARD = "0000000/0000000/0000000/0000003/4006119/9006998/8998888"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    out = tmp_path_factory.mktemp("recorded")
    playout("drop7", "play", "fair-d2s7", "centre", "--first-seed", "0xabc", "--games", 3, "--out", out)
    return out


def test_fair_d3s7_plays_the_published_games(shared, tmp_path):
    playout("drop7", "play", "fair-d3s7", "--first-seed", "0xa52ea000", "--games", 64, "--out", tmp_path)
    fields = ("seed", "score", "moves", "columns")
    played, published = json_lines(tmp_path / "games.jsonl"), json_lines(shared / "vectors/fair-d3s7-games.jsonl")
    assert [[row[name] for name in fields] for row in played] == [[row[name] for name in fields] for row in published]
    assert json.loads((tmp_path / "analysis.json").read_text())["arms"]["fair-d3s7"]["score"]["mean"] == 320_108.484375


def test_the_bench_signature():
    """A change that alters it alters play: say so in the commit."""
    assert playout("bench").endswith("signature e4381b20a9cd\n")


def test_analyse_draws_the_board_and_marks_the_best_column():
    output = playout("drop7", "analyse", BOARD, 3, 5, "--policy", "fair-d1s7")
    assert "| 4 . . 6 1 1 + |" in output
    assert re.search(r"^ +4 +-6,120.43 +0.00 +best$", output, re.MULTILINE)


def test_analyse_finds_the_move_of_a_recorded_game(recorded):
    columns = json_lines(recorded / "games.jsonl")[1]["columns"]
    for move in (1, 17, len(columns)):
        options = ["--seed", "0xABD", "--arm", "fair-d2s7", "--move", move, "--policy", "fair-d2s7", "--json"]
        found = json.loads(playout("drop7", "analyse", "--game", recorded, *options))
        assert found["column"] == found["played"] == int(columns[move - 1])
        assert found["movesLeft"] == 5 - (move - 1) % 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["123", 3, 5], "49 digits"),
        (["1" + "0" * 48, 3, 5], "floats over an empty cell in column 0"),
        ([BOARD, 8, 5], "disc in hand from 1 to 7"),
        ([BOARD, 3, 0], "moves left must be from 1 to 5"),
        (["8" * 49, 3, 5], "every column is full"),
        ([BOARD, 3, 5, "--policy", "centre"], "gives columns no values"),
    ],
)
def test_analyse_refuses_a_bad_position(arguments, cause):
    assert cause in playout("drop7", "analyse", *arguments, status=1)


def test_analyse_refuses_a_game_that_it_cannot_replay(recorded, tmp_path):
    def refusal(game, *options):
        return playout("drop7", "analyse", "--game", game, "--seed", "0xabc", "--move", 999, *options, status=1)

    assert "with --arm: fair-d2s7, centre" in refusal(recorded)
    assert "has only" in refusal(recorded, "--arm", "centre")
    assert "no JSON line has the seed 0x00000001" in refusal(recorded, "--seed", 1)
    (tmp_path / "games.jsonl").write_text(json.dumps(json_lines(recorded / "games.jsonl")[0] | {"score": 1}))
    assert "has the score 1, but replays to" in refusal(tmp_path, "--move", 1)
    assert "Give either" in playout("drop7", "analyse", BOARD, 3, 5, "--move", 1, status=2)
