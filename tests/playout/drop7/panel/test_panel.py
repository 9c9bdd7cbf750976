import shutil

import numpy as np
import pandas as pd
import pytest

from playout.drop7.leaves import FairLeaf
from playout.drop7.linear.policies import read_leaf
from playout.drop7.panel.priors import LinearPrior
from playout.drop7.panel.ranking import judge
from playout.drop7.panel.ridge import Examples, ridge
from playout.drop7.panel.siblings import NAMES, ONE_PLY, sibling_features
from playout.drop7.panel.table import read_panel
from playout.drop7.policies import play_games
from playout.drop7.search import Cut, Search
from tests.playout.drop7.linear.support import CEM, analysis, weights_file
from tests.playout.drop7.reference import random_positions
from tests.playout.support import json_lines, playout

GAMES = 7


def build(out, games=GAMES, *options, status=0):
    return playout("drop7", "panel", "--out", out, "--games", games, "--depth", 3, *options, status=status)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    build(out := tmp_path_factory.mktemp("panel"))
    return out


@pytest.fixture(scope="module")
def fits(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("ridge")
    playout("drop7", "ridge", folder, "--out", out, "--linear", weights_file(out / "cem.txt", CEM))
    return out


def test_pandas_opens_a_panel_of_the_games_that_the_search_plays(folder):
    rows, played = pd.read_csv(folder / "panel.csv"), play_games("fair-d3s7", [0xA5200004, 0xA5200005])
    chosen = rows[rows["played"]].groupby("game")
    assert chosen.size().tolist()[4:6] == chosen["moves_to_go"].first().tolist()[4:6] == played.moves.tolist()
    assert [game["score"] for game in json_lines(folder / "games.jsonl")][4:6] == played.score.tolist()
    best = rows.groupby(["game", "move"])["value_d3"].max()
    assert rows["value_d3"][rows["played"]].tolist() == pytest.approx(best.tolist(), abs=1e-6)


def test_its_values_are_the_searchs_own_on_canonical_boards(folder):
    roots = read_panel(folder)[::5]
    assert not roots.of_roots(lambda positions: positions.mirrored).any()
    assert (roots.of_roots(lambda positions: Search(2).analyse(positions).values) == roots.values[:, 1]).all()
    one_ply = roots.of_roots(lambda positions: Search(1).column_values(positions, seed_depth=3)[0])
    assert (roots.features @ ONE_PLY)[roots.legal] == pytest.approx(one_ply[roots.legal], abs=1e-6)


def test_only_missing_games_are_played_and_the_bytes_are_the_same(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    for name in ("panel.csv", "analysis.json", "games/0xa5200004.csv"):
        (copy / name).unlink()
    kept = (copy / "games/0xa5200000.csv").stat().st_mtime_ns
    build(copy, GAMES, "--threads", 1)
    assert (copy / "panel.csv").read_bytes() == (folder / "panel.csv").read_bytes()
    assert (copy / "games/0xa5200000.csv").stat().st_mtime_ns == kept
    assert "other settings" in build(copy, GAMES, "--first-seed", 1, status=1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: [*lines[:50], lines[50][:90]], "cut short"),
        (lambda lines: lines[:3] + lines[4:], "one row for each legal column"),
        (lambda lines: lines + lines[-1:], "comes twice"),
        (lambda lines: [line.replace("-v1", "-v2") for line in lines], "playout-panel-v1"),
        (lambda lines: ["a,b", "1,2"], "no column 'format'"),
        (
            lambda lines: [line for line in lines if line.split(",")[1:5:3] != ["6", "1"]],
            "game 6 lacks some",
        ),
        (lambda lines: [line.replace("0000000/", "0/") for line in lines], "a board is 49 digits"),
        (lambda lines: [line.replace("0xa5200001", "") for line in lines], "one seed of its own"),
        (
            lambda lines: [*lines[:2], lines[2].replace(",0,", ",0.5,", 1)],
            "its game is '0.5'",
        ),
    ],
)
def test_a_damaged_panel_is_refused(folder, tmp_path, spoil, message):
    (tmp_path / "panel.csv").write_text("\n".join(spoil((folder / "panel.csv").read_text().splitlines())))
    output = playout("drop7", "ridge", tmp_path, "--out", tmp_path / "out", status=1)
    assert message in output and "panel.csv" in output


def test_a_panel_saved_by_a_german_spreadsheet_gives_the_same_fits(folder, fits, tmp_path):
    text = (folder / "panel.csv").read_text().replace(",", ";").replace(".", ",") + ";" * 48 + "\n"
    (tmp_path / "panel.csv").write_text(text, encoding="utf-8-sig", newline="\r\n")
    playout("drop7", "ridge", tmp_path, "--out", tmp_path / "out")
    assert (tmp_path / "out/prior.txt").read_bytes() == (fits / "prior.txt").read_bytes()


def test_a_fit_of_no_games_is_refused(folder, tmp_path):
    assert "at least 4 games" in playout("drop7", "ridge", folder, "--fit-games", 0, "--out", tmp_path, status=1)


@pytest.mark.parametrize("command", ["ridge .", "rank . centre", "verify", "q-learn", "curriculum", "panel"])
def test_no_command_replaces_the_results_of_another(folder, tmp_path, monkeypatch, command):
    monkeypatch.chdir(folder)
    playout("drop7", "play", "centre", "--first-seed", 0, "--games", 1, "--out", tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "of other work" in playout("drop7", *command.split(), "--out", tmp_path, status=1)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_ridge_meets_its_optimality_condition_and_drops_constants():
    random = np.random.default_rng(1)
    features = np.column_stack([random.normal(5, [1, 100, 0.01], (400, 3)), np.ones(400)])
    targets = features @ [2, 0.03, -100, 0] + 7 + random.normal(0, 0.1, 400)
    fit = ridge(Examples(features, targets, np.arange(400) // 50))
    assert fit.weights == pytest.approx([2, 0.03, -100, 0], rel=0.02)
    residuals = features @ fit.weights + fit.intercept - targets
    assert features.T @ residuals / 400 == pytest.approx(-fit.penalty * features.var(axis=0) * fit.weights, abs=1e-9)


def test_folds_by_whole_game_see_through_features_that_only_name_the_game():
    random, games = np.random.default_rng(2), np.arange(24).repeat(40)
    features, targets = random.normal(size=(24, 16))[games], random.normal(size=24)[games]
    assert ridge(Examples(features, targets, games)).penalty >= 1
    assert ridge(Examples(features, targets, np.arange(len(games)))).penalty <= 0.01


def test_held_out_games_do_not_touch_the_fits(folder, fits, tmp_path):
    rows = pd.read_csv(folder / "panel.csv")
    rows.loc[rows["game"] >= 4, "value_d3"] /= 2
    rows.to_csv(tmp_path / "panel.csv", index=False)
    playout("drop7", "ridge", tmp_path, "--out", tmp_path / "out")
    for name in ("prior.txt", "floored-prior.txt", "leaf.txt"):
        assert (tmp_path / "out" / name).read_bytes() == (fits / name).read_bytes()
    assert analysis(tmp_path / "out")["ridge"]["fits"]["raw"] != analysis(fits)["ridge"]["fits"]["raw"]


def test_the_refitted_leaf_gives_the_fitted_values_and_plays(folder, fits):
    roots, leaf = read_panel(folder).split(None)[1], read_leaf(fits / "leaf.txt")
    roots = roots[roots.exact.max(axis=1) > -50_000]
    best = roots.exact.max(axis=1)
    explained = 1 - ((roots.of_roots(leaf) - best) ** 2).mean() / best.var()
    assert explained == pytest.approx(analysis(fits)["ridge"]["fits"]["leaf"]["heldOutR2"])
    games = [play_games(policy, range(16)) for policy in (f"fair-d2s7={fits / 'leaf.txt'}", "fair-d2s7", "random")]
    assert games[0].columns != games[1].columns
    assert games[0].score.mean() > games[2].score.mean()


def test_choices_are_judged_by_exact_values_with_ties_in_centre_order():
    exact = np.array([[10, 50, 30, 20, 50, 0, -np.inf]] * 3)
    scores = np.array([[0, 0, 0, 0, 1, 0, 9], [0] * 7, [5, 0, 3, 2, 0, 0, 0]], float)
    assert judge(scores, exact).to_numpy().tolist() == [[1, 1, 0, 0], [0, 1, 30, 0.6], [0, 0, 40, 0.8]]


def test_rank_reports_each_held_out_game_and_searches_nothing_twice(folder, fits, tmp_path):
    rankers = ["centre", "one-ply", "fair-d3s7", "fair-d3s7p7", "fair-d3s7p2", f"r:pruned-d3s7p2={fits / 'prior.txt'}"]
    playout("drop7", "rank", folder, *rankers, "--out", tmp_path)
    arms, rows = analysis(tmp_path)["ranking"]["arms"], pd.DataFrame(json_lines(tmp_path / "ranking.jsonl"))
    top1 = {label: arm["top1"] for label, arm in arms.items()}
    assert top1["fair-d3s7"] == top1["fair-d3s7p7"] == {"mean": 1, "lower": 1, "upper": 1}
    assert top1["centre"]["upper"] < top1["one-ply"]["lower"] < top1["one-ply"]["mean"] < top1["fair-d3s7p2"]["mean"]
    assert arms["centre"]["workRatio"] < arms["one-ply"]["workRatio"] < arms["r"]["workRatio"] < 0.4
    own = rows[rows["arm"] == "one-ply"]
    assert own["seed"].tolist() == ["0xa5200004", "0xa5200005", "0xa5200006"]
    assert np.average(own["top1"], weights=own["roots"]) == pytest.approx(top1["one-ply"]["mean"])

    saved = {file: file.stat().st_mtime_ns for file in (tmp_path / "searched").iterdir()}
    playout("drop7", "rank", folder, "fair-d3s7", "fair-d3s7p2", "--against", "fair-d3s7p2", "--out", tmp_path)
    assert {file: file.stat().st_mtime_ns for file in (tmp_path / "searched").iterdir()} == saved
    arms = analysis(tmp_path)["ranking"]["arms"]
    assert arms["fair-d3s7"]["top1"]["mean"] < arms["fair-d3s7p2"]["top1"]["mean"] == 1


@pytest.mark.parametrize("moves_left", [1, 4])
def test_a_prior_scores_alike_in_the_search_and_on_the_panel(moves_left):
    nodes = random_positions(moves_left, 60, moves_left).canonical()
    prior = LinearPrior(np.random.default_rng(3).normal(size=len(NAMES)))
    assert prior(nodes, 3)[0][nodes.legal] == pytest.approx(prior.on_panel(sibling_features(nodes, 3))[nodes.legal])


@pytest.mark.parametrize("size", [len(CEM), len(NAMES)])
@pytest.mark.parametrize("seed", range(1, 6))
def test_any_prior_at_width_7_is_the_full_search_and_no_pruned_value_exceeds_it(size, seed):
    nodes, random = random_positions(seed, 8, seed), np.random.default_rng(seed)
    prior, full = LinearPrior(random.normal(size=size)), Search(4, 2, FairLeaf()).analyse(nodes).values

    def pruned(*widths):
        return Search(4, 2, cuts=[None, *(Cut(prior, int(width)) for width in widths)]).analyse(nodes).values

    assert pruned(7, 7).tobytes() == full.tobytes()
    narrow = pruned(*random.integers(1, 4, 2))
    assert (narrow <= full).all()
    assert (narrow < full).any()
