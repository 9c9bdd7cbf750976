"""What every game's `play` must do. A new game adds one line to GAMES."""

import json
import statistics
from importlib.metadata import distribution

import pytest

from tests.playout.snake.support import RECKLESS, by_weights, save
from tests.playout.support import json_lines, playout
from trialbook.cli import main as trialbook

# Two quick policies of each game, of which the first is clearly stronger.
GAMES = {
    "drop7": lambda folder: ("fair-d1s7", "random"),
    "snake": lambda folder: ("safe", f"neat={save(folder / 'weak.json', by_weights(RECKLESS))}"),
}


@pytest.fixture(params=GAMES)
def game(request):
    return request.param


@pytest.fixture
def play(game, tmp_path):
    strong, weak = GAMES[game](tmp_path)

    def play(name, *words, seeds=("--first-seed", "0xfffffff0", "--games", 16), status=0):
        arms = f"strong:{strong}", f"weak:{weak}"
        return playout(game, "play", *arms, *seeds, *words, "--out", tmp_path / name, status=status)

    return play


def test_every_game_is_under_the_contract():
    assert distribution("trialbook").entry_points.select(group="playout.games").names == set(GAMES)


def test_rows_analysis_and_tables_agree(game, play, tmp_path):
    output = play("out")
    rows, analysis = json_lines(tmp_path / "out/games.jsonl"), json.loads((tmp_path / "out/analysis.json").read_text())
    seeds = [f"{seed:#x}" for seed in range(0xFFFFFFF0, 2**32)]
    assert [(row["arm"], row["seed"]) for row in rows] == [(arm, seed) for arm in ("strong", "weak") for seed in seeds]
    for row in rows:
        assert list(row)[:5] == ["arm", "seed", "score", "moves", "columns"]
        assert len(row["columns"]) == row["moves"] and row["columns"].isdigit() and row["censored"] in (0, 1)
    assert (analysis["game"], type(analysis["rulesVersion"])) == (game, int)
    for arm in ("strong", "weak"):
        mean = statistics.fmean(row["score"] for row in rows if row["arm"] == arm)
        assert analysis["arms"][arm]["score"]["mean"] == pytest.approx(mean) and f"{mean:,.2f}" in output
    assert "strong - weak" in output and str(tmp_path) not in json.dumps(analysis)


def test_the_notebook_reads_the_rows_as_the_engine_does(play, tmp_path, capsys):
    play("out")
    [contrast] = json.loads((tmp_path / "out/analysis.json").read_text())["contrasts"]
    words = ["compare", str(tmp_path / "out/games.jsonl"), "--candidate", "strong", "--comparator", "weak", "--json"]
    trialbook(words, standalone_mode=False)
    assert json.loads(capsys.readouterr().out)["meanDelta"] == contrast["meanDelta"] > 0


def test_a_game_depends_on_its_seed_alone(play, tmp_path):
    play("one", "--threads", 1)
    play("three", "--threads", 3)
    play("part", seeds=("--first-seed", 0xFFFFFFF5, "--games", 1))
    assert (tmp_path / "one/games.jsonl").read_bytes() == (tmp_path / "three/games.jsonl").read_bytes()
    rows = json_lines(tmp_path / "one/games.jsonl")
    assert json_lines(tmp_path / "part/games.jsonl") == rows[5::16]
    assert len({row["columns"] for row in rows}) == len(rows)


def test_leased_seeds_come_from_the_environment(play, tmp_path, monkeypatch):
    monkeypatch.setenv("TRIALBOOK_FIRST_SEED", "255")
    monkeypatch.setenv("TRIALBOOK_SEED_COUNT", "2")
    play("out", seeds=())
    assert [row["seed"] for row in json_lines(tmp_path / "out/games.jsonl")] == ["0x000000ff", "0x00000100"] * 2


def test_finished_games_are_never_overwritten(play, tmp_path):
    play("out")
    rows = (tmp_path / "out/games.jsonl").read_bytes()
    assert "other settings" in play("out", seeds=("--first-seed", 1), status=1)
    assert (tmp_path / "out/games.jsonl").read_bytes() == rows


def test_an_unknown_policy_is_refused_with_the_known_ones(play, game, tmp_path):
    output = play("out", "nonsense", status=1)
    assert "unknown policy 'nonsense'" in output and GAMES[game](tmp_path)[1].split("=")[0] in output
    assert not (tmp_path / "out").exists()
