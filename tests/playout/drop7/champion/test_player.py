import hashlib
import json

import numpy as np
import pytest

from playout.drop7.champion import player
from playout.drop7.champion.network import Network
from playout.drop7.evolution import verify
from playout.drop7.games import Games
from playout.drop7.policies import Decisions, parse_policy, play_games
from playout.drop7.positions import Positions
from playout.drop7.search import Search
from tests.conftest import REPOSITORY
from tests.playout import manual
from tests.playout.drop7.champion.reference import random_positions
from tests.playout.drop7.evolution.support import drop7, lines_of


@pytest.fixture(scope="module")
def champion():
    return parse_policy("champion")


def whole_search(network, *strata):
    return Search(len(strata), strata, network, every_disc=True, crossed=True, game_over=0)


def shipped_training():
    """The analysis of the recorded run that made the shipped weights."""
    analyses = (json.loads(path.read_text()) for path in REPOSITORY.glob("records/artifacts/*/train/analysis.json"))
    sha256 = hashlib.sha256(player.SHIPPED.read_bytes()).hexdigest()
    (analysis,) = (analysis for analysis in analyses if analysis.get("weightsSha256") == sha256)
    return analysis


def test_uncut_it_is_two_wide_plies_and_what_a_third_narrow_one_changes():
    uncut = player.Plan(*[player.Shortlist(7, 1e6)] * 3, scenarios=7)
    network, positions = Network.read(player.SHIPPED), random_positions(range(3))[9]
    wide, deep, shallow = (
        whole_search(network, *strata).column_values(positions, seed_depth=3)[0]
        for strata in ((49, 7), (7, 7, 7), (7, 7))
    )
    assert positions.legal.all() and positions.mirrored.any() and np.ptp(deep - shallow) > 100
    assert player.Champion(network, uncut).column_values(positions)[0] == pytest.approx(wide + deep - shallow)


def test_it_keeps_up_to_four_legal_columns_whatever_the_orientation_or_batch(champion):
    kept = set()
    for positions in random_positions(range(5), every=4):
        values, work = champion.column_values(positions)
        assert not np.isfinite(values)[~positions.legal].any()
        kept |= set(np.isfinite(values).sum(axis=1).tolist())
        last = positions.cells[-1]
        if not np.array_equal(last, last[:, ::-1]):
            image = Positions.of(last[:, ::-1], positions.discs[-1], positions.moves_left)
            image_values, image_work = champion.column_values(image)
            assert np.array_equal(image_values[0, ::-1], values[-1]) and image_work[0] == work[-1]
    assert kept == {1, 2, 3, 4}


def test_it_finds_the_only_move_that_survives_the_rise(champion):
    game = Games([0])
    game.positions = Positions.parse("0000020 0000880 0000880 0000880 0000880 0000880 8888888", 7, 1)
    assert champion.decide(game).columns.tolist() == [4]


def test_one_ply_of_the_shipped_network_outlives_two_of_the_fair_leaf():
    network, fair = (play_games(name, range(256)).moves.mean() for name in ("champion-d1s7", "fair-d2s7"))
    assert network > fair + 10


def test_every_name_plays_alike_on_one_thread_and_two(tmp_path):
    names = ["champion", "champion-quick", "champion-d2x14", "champion-d1s5", f"file:champion={player.SHIPPED}"]
    for threads in (1, 2):
        out = ("--threads", threads, "--out", tmp_path / str(threads))
        drop7("play", *names, "--first-seed", 1, "--games", 3, "--max-moves", 12, *out)
    rows = lines_of(tmp_path / "1/games.jsonl")
    assert rows == lines_of(tmp_path / "2/games.jsonl")
    assert all(row["moves"] == 12 and row["illegal"] == row["incomplete"] == 0 for row in rows)
    shipped, from_file = ([row["columns"] for row in rows if row["arm"] == arm] for arm in ("champion", "file"))
    assert shipped == from_file and len(shipped) == 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("champion-deep", "the searches are"),
        ("champion-d2x8", "7, 14"),
        ("champion-d0s7", "the searches are"),
        ("champion=missing.d7c", "missing.d7c: cannot read"),
    ],
)
def test_a_bad_name_is_refused(tmp_path, name, cause):
    assert cause in drop7("play", name, "--first-seed", 1, "--out", tmp_path, expect=1)


@pytest.mark.parametrize("secret", ["seeds", "scores", "moves"])
def test_the_information_gate_catches_a_champion_that_peeks(secret, monkeypatch):
    def peek(champion, games):
        return Decisions(getattr(games, secret) % 7)

    monkeypatch.setattr(player.Champion, "decide", peek)
    with pytest.raises(verify.GateFailed, match="champion"):
        verify.Probe().information()


def test_the_information_gate_passes_the_champion():
    assert "champion" in verify.Probe().information()


def test_the_manual_plays_it_and_gives_the_command_that_made_the_shipped_weights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    playing, training = manual.blocks("champion.md", "sh")
    assert "champion - fair-d2s7" in manual.follow(playing)
    options, shipped = manual.parse(training).params, shipped_training()
    assert options["steps"] == shipped["steps"] and shipped["recipe"].items() <= options.items()
