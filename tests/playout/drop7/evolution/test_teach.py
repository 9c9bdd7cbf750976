import json
import shutil

import numpy as np
import pytest

from playout.drop7.games import Games
from playout.drop7.positions import Positions
from playout.drop7.search import Search
from tests.playout.drop7.evolution.support import analysis_of, drop7, lines_of, results, words
from tests.trialbook.support import Lab


def test_a_game_has_the_published_moves_and_a_value_for_every_legal_column_as_played(tmp_path, shared):
    published = lines_of(shared / "vectors/fair-d3s7-games.jsonl")[0]
    drop7("teach", "--out", tmp_path, "--depth", 3, "--games", 1, "--first-seed", published["seed"])
    (file,) = (tmp_path / "corpus").iterdir()
    *roots, closing = lines_of(file)
    assert (closing["score"], closing["moves"], closing["censored"]) == (published["score"], published["moves"], False)
    assert closing["teacher"] == "fair-d3s7"
    assert [root["chosen"] for root in roots] == list(map(int, published["columns"]))
    game, mirrored = Games([int(closing["seed"], 16)]), 0
    for root in roots:
        values = dict(root["columns"])
        assert root["board"] == game.positions.cells.ravel().tolist()
        assert list(values) == [column for column in (3, 2, 4, 1, 5, 0, 6) if game.positions.legal[0, column]]
        assert values[root["chosen"]] == pytest.approx(max(values.values()), abs=1e-6)
        mirrored += (game.positions.canonical().cells != game.positions.cells).any()
        game.step(root["chosen"])
    assert mirrored > 5


def test_the_corpus_is_capped_and_holds_no_timing(finished):
    teacher = analysis_of(finished / "teach")["teacher"]
    assert {game["length"] for game in teacher["episodes"] if game["capped"]} == {60}
    assert teacher["roots"] == sum(game["length"] for game in teacher["episodes"])
    assert not any(b"econds" in content for content in results(finished / "teach/corpus").values())
    assert len(lines_of(finished / "teach/timings.jsonl")) == 12


def test_a_budget_stops_only_new_games_and_a_larger_one_plays_the_rest(tmp_path, finished):
    for _ in range(2):
        drop7("teach", "--out", tmp_path, *words("teach", budget="0.000001"), "--threads", 2)
        assert analysis_of(tmp_path)["teacher"]["games"] == 2
    said = drop7("teach", "--out", tmp_path, *words("teach"))
    assert "budget is 1e-06 there, not null. Going on with the new value." in said
    assert said.count(" scored ") == 10
    assert "game 3 of 12" in said
    assert "to go, until" in said
    assert results(tmp_path) == results(finished / "teach")
    assert "depth is 2 there, not 1" in drop7("teach", "--out", tmp_path, *words("teach", depth=1), expect=1)
    assert "already holds 12 games" in drop7("teach", "--out", tmp_path, *words("teach", games=5), expect=1)


def test_a_corpus_is_registered_once(tmp_path, monkeypatch):
    lab = Lab.start(tmp_path / "book")
    monkeypatch.chdir(lab.root)
    options = ["--depth", 1, "--games", 2, "--register"]
    for _ in range(2):
        drop7("teach", "--out", "runs/a", *options)
    (record,) = (lab.root / "records/datasets").iterdir()
    assert json.loads(record.read_text())["path"] == "runs/a/corpus"
    assert "outside the notebook" in drop7("teach", "--out", "../a", *options, expect=1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[: len(text) // 2],
        lambda text: text.split("\n", 1)[1],
        lambda text: text.replace('"next"', '"disc"', 1),
        lambda text: text.replace('"board":[0', '"board":[12', 1),
        lambda text: text.replace('"columns":[[3', '"columns":[[2', 1),
        lambda text: text.replace("corpus-v1", "corpus-v0"),
    ],
)
def test_a_damaged_game_is_named(tmp_path, finished, damage):
    file = shutil.copytree(finished / "teach/corpus", tmp_path / "corpus") / "0xa52e0303.jsonl"
    file.write_text(damage(file.read_text()))
    assert f"{file}: damaged (" in drop7("distil", tmp_path, "--out", tmp_path / "fit", expect=1)


def test_leaf_swing_follows_its_definition_on_a_frozen_copy(tmp_path, finished):
    source = shutil.copytree(finished / "teach/corpus", tmp_path / "corpus")
    roots = [row for file in sorted(source.iterdir()) for row in lines_of(file)[:-1]]
    shares, spreads, changes = [], [], 0
    for root in roots[:: len(roots) // 50][:50]:
        position = Positions.of(np.reshape(root["board"], (7, 7)), root["next"], root["movesRemaining"])
        fair, zero = Search(1).analyse(position), Search(1, leaf=lambda some: np.zeros(len(some))).analyse(position)
        with_leaf, without = fair.values[position.legal], zero.values[position.legal]
        spreads.append(np.ptp(with_leaf - without))
        shares += [spreads[-1] / np.ptp(with_leaf)] if with_leaf.min() >= -500_000 and np.ptp(with_leaf) else []
        changes += fair.columns[0] != zero.columns[0]
    drop7("leaf-swing", source, "--out", tmp_path / "swing", *words("leaf-swing"))
    found = analysis_of(tmp_path / "swing")["leafSwing"]
    assert found["share"] == pytest.approx(sorted(shares)[len(shares) // 2])
    assert found["medianSpread"]["leafTerm"] == pytest.approx(sorted(spreads)[25])
    assert found["choiceChanges"] == changes / 50 > 0

    (source / "0xa52e0300.jsonl").unlink()
    assert "Going on with the copy" in drop7("leaf-swing", source, "--out", tmp_path / "swing", *words("leaf-swing"))
    assert analysis_of(tmp_path / "swing")["leafSwing"] == found
