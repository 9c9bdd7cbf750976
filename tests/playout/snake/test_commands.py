import json
import re
from xml.etree import ElementTree

import pytest

from playout.learn.neat.network import Link, Network
from tests.playout.snake.reference import Snake
from tests.playout.snake.support import RECKLESS, SMALL, STRONG, by_weights, save, train
from tests.playout.support import json_lines, playout

TANGLED = Network(
    18,
    3,
    dict.fromkeys([0, 1, 2, *range(7, 13)], 0.0),
    [*by_weights(STRONG).links, Link(-1, 7, 1), *(Link(n, n + 1, 1) for n in range(7, 11)), Link(11, 1, -0.01)],
)


def play(folder, *words, status=0):
    return playout("snake", "play", *words, "--first-seed", 16, "--games", 6, "--out", folder, status=status)


@pytest.fixture
def match(tmp_path):
    play(tmp_path / "match", "safe", f"<b>:neat={save(tmp_path / 'net.json', by_weights(RECKLESS))}", "--board", "7x5")
    return tmp_path / "match"


def test_rows_hold_whole_games(match):
    rows = json_lines(match / "games.jsonl")
    for row in rows:
        game = Snake(7, 5, int(row["seed"], 16))
        for turn in row["columns"]:
            assert game.ending == "playing"
            game.move(int(turn))
        assert (row["score"], row["moves"]) == (game.score, game.moves)
        endings = [row[name] for name in ("won", "died", "censored")]
        assert endings == [game.ending == name for name in ("won", "died", "stalled")] and sum(endings) == 1
    assert len(rows) == 12


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved.update(format="playout-snake-network-v2"), "expected a network in the format"),
        (lambda saved: saved["sensors"].reverse(), "sensors"),
        (lambda saved: saved.update(board="huge"), "is not a board"),
        (lambda saved: saved["network"].update(inputs=17), "network.inputs"),
        (lambda saved: saved["network"]["nodes"].pop(), "there is no node 2"),
        (lambda saved: saved["network"]["nodes"].append({"id": 0, "bias": 0}), "the same id"),
        (lambda saved: saved["network"]["links"][0].update({"from": -19}), "there is no node -19"),
        (lambda saved: saved["network"]["links"][0].update(to=-1), "there is no node -1"),
        (lambda saved: saved["network"]["links"][0].update(weight=1e308), "network.links[0].weight"),
        (lambda saved: saved.update(note="x" * 2**22), "at most 4 MB"),
        (lambda saved: saved["network"].update(links=[{}] * 20_001), "at most 20000 entries"),
    ],
)
def test_a_damaged_network_is_refused_with_its_cause(tmp_path, change, message):
    saved = json.loads(save(tmp_path / "net.json", by_weights(STRONG)).read_text())
    change(saved)
    (tmp_path / "net.json").write_text(json.dumps(saved))
    output = play(tmp_path / "out", f"neat={tmp_path / 'net.json'}", status=1)
    assert "net.json" in output and message in output


def test_a_network_saved_by_a_windows_editor_plays_the_same(tmp_path):
    text = save(tmp_path / "plain.json", by_weights(STRONG)).read_text()
    (tmp_path / "edited.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    play(tmp_path / "out", f"neat={tmp_path / 'plain.json'}", f"neat={tmp_path / 'edited.json'}", "--board", 5)
    turns = [row["columns"] for row in json_lines(tmp_path / "out/games.jsonl")]
    assert turns[:6] == turns[6:]


def test_watch_shows_the_game_that_play_records_and_the_network_that_plays_it(tmp_path):
    file = save(tmp_path / "net.json", TANGLED, "6x6")
    play(tmp_path / "out", f"neat={file}", "--board", 6)
    row = json_lines(tmp_path / "out/games.jsonl")[0]
    frame = playout("snake", "watch", file, "--seed", 16)
    assert f"score {row['score']} of 35  move {row['moves']}" in frame
    assert re.search(r"straight tail .*\+3\.0", frame) and "and 2 more hidden nodes" in frame
    assert "of 8" in playout("snake", "watch", "safe", "--board", 3)


@pytest.mark.parametrize("view", ["wall", "table"])
def test_watching_a_run_changes_none_of_its_files(tmp_path, view):
    def contents(folder):
        return [(folder / name).read_bytes() for name in ("checkpoint.npz", "progress.jsonl", "best.json")]

    train(tmp_path / "plain", *SMALL, "--generations", 4)
    during = train(tmp_path / "watched", *SMALL, "--generations", 4, "--watch", view)
    after = playout("snake", "watch", tmp_path / "watched", *["--table"] * (view == "table"))
    assert contents(tmp_path / "watched") == contents(tmp_path / "plain")
    for frame in (during, after):
        assert f"{json_lines(tmp_path / 'plain/progress.jsonl')[-1]['bestEver']:.2f}" in frame
        assert ("left fruit" in frame and "#1" in frame) == (view == "wall")


def test_watch_says_what_it_cannot_show(tmp_path):
    assert "no such checkpoint" in playout("snake", "watch", tmp_path, status=1)
    assert "cannot read" in playout("snake", "watch", tmp_path / "best.json", status=1)
    assert "unknown policy" in playout("snake", "watch", "careful", status=1)
    assert "--table needs" in playout("snake", "watch", "safe", "--table", status=2)
    assert "shows no game" in playout("snake", "watch", tmp_path, "--table", "--seed", 1, status=2)


def test_the_drawing_has_every_working_link_and_node(tmp_path):
    playout("snake", "draw", save(tmp_path / "net.json", TANGLED), "--out", tmp_path / "net.svg")
    drawing = ElementTree.parse(tmp_path / "net.svg").getroot()
    titles = [title.text for title in drawing.findall("{*}path/{*}title")]
    assert len(titles) == len(TANGLED.links) and {"left tail to left: +3.00", "h5 to straight: -0.01"} <= set(titles)
    assert len({node.get("transform") for node in drawing.findall("{*}g[{*}circle]")}) == 18 + 3 + 5
    assert "does not end in .svg" in playout("snake", "draw", "net.json", "--out", tmp_path / "net.json", status=2)


def test_a_replay_is_refused_unless_its_row_is_true(match, tmp_path):
    replay = ["snake", "replay", match, "--out", tmp_path / "replay.html"]
    playout(*replay, "--arm", "<b>", "--seed", 17)
    assert "&lt;b&gt;, seed 0x00000011: died" in (tmp_path / "replay.html").read_text()
    assert "no game with seed 0x00000063" in playout(*replay, "--seed", 99, status=1)
    row = json_lines(match / "games.jsonl")[0]
    for wrong, message in [({"score": 98}, "claims 98"), ({"columns": "3"}, "not digits")]:
        (match / "games.jsonl").write_text(json.dumps(row | wrong))
        assert message in playout(*replay, status=1)
