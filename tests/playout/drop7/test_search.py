import json
import pickle
import re
import shutil
import subprocess

import numpy as np
import pytest

from playout.drop7 import Cut, FairLeaf, Positions, Search, fair_terms, play_games
from playout.drop7.policies import parse_policy
from tests.playout.drop7.reference import random_positions
from tests.playout.support import json_lines
from trialbook.errors import UserError


@pytest.fixture(scope="module")
def baseline(shared, tmp_path_factory):
    """Asks the independent C implementation about positions. Gives its answers and its mean work."""
    if not shutil.which("cc"):
        pytest.skip("the baseline needs a C compiler")
    program = tmp_path_factory.mktemp("baseline") / "baseline"
    subprocess.run(["cc", "-O2", "-ffp-contract=off", shared / "baseline/baseline.c", "-lm", "-o", program], check=True)

    def ask(positions, *arguments):
        lines = "".join(
            f"{positions.board_text(at)} {disc} {positions.moves_left}\n" for at, disc in enumerate(positions.discs)
        )
        answer = subprocess.run(
            [program, *map(str, arguments)], input=lines, capture_output=True, text=True, check=True
        )
        work = re.search(r"work_per_decision (\d+)", answer.stderr)
        return [json.loads(line) for line in answer.stdout.splitlines()], work and int(work[1])

    return ask


def position_of(row):
    return Positions.parse(row["board"], row["disc"], row["movesLeft"])


def assert_agrees(found, rows):
    expected = [[-np.inf if value is None else value for value in row["values"]] for row in rows]
    np.testing.assert_allclose(found.values, expected, rtol=0, atol=1e-7)
    assert found.columns.tolist() == [row["column"] for row in rows]


def test_the_leaf_vectors(shared):
    for row in json_lines(shared / "vectors/fair-leaf.jsonl"):
        assert fair_terms(position_of(row))[0] == pytest.approx(row["terms"], abs=1e-9)
        assert FairLeaf()(position_of(row))[0] == pytest.approx(row["value"], abs=1e-8)


def test_the_search_vectors(shared):
    for row in json_lines(shared / "vectors/search-values.jsonl"):
        assert_agrees(Search(row["depth"], row["strata"]).analyse(position_of(row)), [row])


@pytest.mark.parametrize("moves_left", [1, 4])
def test_the_leaf_agrees_with_the_baseline_on_random_boards(baseline, moves_left):
    positions = random_positions(moves_left, 4000, moves_left)
    rows, _ = baseline(positions, "leaf")
    np.testing.assert_allclose(fair_terms(positions), [row["terms"] for row in rows], rtol=0, atol=1e-10)


@pytest.mark.parametrize("moves_left", [1, 2, 5])
@pytest.mark.parametrize(
    ("depth", "strata", "count"),
    [(1, 7, 1500), (1, 1, 200), (1, 1024, 9), (2, 7, 100), (2, 12, 30), (3, 3, 30), (5, 1, 9)],
)
def test_the_search_agrees_with_the_baseline_on_random_boards(baseline, depth, strata, count, moves_left):
    positions = random_positions([depth, strata, moves_left], count, moves_left)
    assert_agrees(Search(depth, strata).analyse(positions), baseline(positions, "values", depth, strata)[0])


def test_work_is_a_unit_for_each_move_and_leaf(baseline):
    positions = random_positions(3, 12, 1)
    for index in range(12):  # at one ply, the baseline's cache saves nothing
        assert Search(1, 5).analyse(positions[index]).work[0] == baseline(positions[index], "values", 1, 5)[1]
    opening = Positions.parse("0" * 42 + "8" * 7, 3, 5)
    assert Search(3).analyse(opening).work[0] == 49 + 49**2 + 2 * 49**3


def test_values_and_work_never_depend_on_the_batch():
    positions = random_positions(4, 70, 2)
    assert FairLeaf()(positions).tolist() == [FairLeaf()(positions[index])[0] for index in range(70)]
    together = Search(2).analyse(positions)
    for index in range(70):
        alone = Search(2).analyse(positions[index])
        assert (alone.values[0].tolist(), alone.work[0]) == (together.values[index].tolist(), together.work[index])


def test_a_mirrored_position_has_the_mirrored_answer():
    positions = random_positions(5, 60, 3)
    positions = positions[(positions.cells != positions.cells[..., ::-1]).any(axis=(1, 2))]
    found = Search(2).analyse(positions)
    image = Search(2).analyse(Positions.of(positions.cells[..., ::-1], positions.discs, 3))
    assert (found.values == image.values[:, ::-1]).all()
    assert (found.columns == 6 - image.columns).all()


@pytest.mark.parametrize("limit", [98, 3000, 4949, 100_000, 10**9])
def test_under_a_work_limit_the_deepest_finished_search_answers(limit):
    positions = random_positions(6, 16, 2)
    plain = [Search(depth).analyse(positions) for depth in (1, 2, 3)]
    spent = np.cumsum([found.work for found in plain], axis=0)
    found = Search(3, work_limit=limit).analyse(positions)
    assert found.depths.tolist() == (spent <= limit).sum(axis=0).tolist()
    assert found.work.tolist() == np.minimum(spent[-1], limit).tolist()
    assert found.values.tolist() == [plain[depth - 1].values[at].tolist() for at, depth in enumerate(found.depths)]


def test_a_work_limit_abandons_a_search_far_too_deep_to_finish():
    results = play_games("fair-d10s7w20000", [1], max_moves=3)
    assert (results.incomplete[0], results.work[0]) == (3, 60_000)


def test_width_seven_is_the_full_search_and_pruning_never_raises_a_value():
    positions = random_positions(7, 12, 3)
    full = Search(4, 2).analyse(positions)
    assert (parse_policy("fair-d4s2p77").search.analyse(positions).values == full.values).all()
    pruned = parse_policy("fair-d4s2p21").search.analyse(positions)
    assert (pruned.values <= full.values).all()
    assert (pruned.values < full.values).any()
    assert pruned.work.sum() < full.work.sum() / 4


def test_a_cut_keeps_the_priors_best_columns_within_its_margin():
    positions = random_positions(8, 40, 3)
    full, scores = Search(2).analyse(positions), Search(1).column_values(positions, seed_depth=2)[0]
    best = scores.max(axis=1, keepdims=True)
    kept = np.isfinite(Search(2, cuts=[Cut(Search(1), margin=500)]).analyse(positions).values)
    assert (kept == (scores >= best - 500)).all()

    narrow = Search(2, cuts=[Cut(Search(1), width=2)]).analyse(positions).values
    kept = np.isfinite(narrow)
    assert (kept.sum(axis=1) == np.minimum(2, positions.legal.sum(axis=1))).all()
    assert (narrow[kept] == full.values[kept]).all()
    assert (np.where(kept, scores, np.inf).min(axis=1) >= np.where(kept, -np.inf, scores).max(axis=1) - 1e-6).all()

    settled = Search(2, cuts=[Cut(Search(1), width=1, settles=True)]).analyse(positions)
    assert settled.values.max(axis=1) == pytest.approx(best[:, 0], abs=1e-6)
    assert settled.work.max() <= 98


def test_a_function_as_prior_breaks_ties_in_centre_order():
    opening = Positions.parse("0" * 42 + "8" * 7, 3, 5)
    found = Search(1, cuts=[Cut(lambda nodes, depth: np.zeros((len(nodes), 7)), width=4)]).analyse(opening)
    assert np.flatnonzero(np.isfinite(found.values[0])).tolist() == [1, 2, 3, 4]


def test_every_disc_averages_over_all_seven_whatever_the_strata():
    opening = Positions.parse("0" * 42 + "8" * 7, 3, 5)  # a 3 pops nothing here
    found = Search(1, 2, lambda leaves: leaves.discs**2.0, every_disc=True).analyse(opening)
    assert found.values[0].tolist() == [20.0] * 7
    after = Positions.parse(["0" * 35 + "0003000" + "8" * 7] * 7, range(1, 8), 4)
    below = Search(1, 3, every_disc=True).analyse(after)
    found = Search(2, (1, 3), every_disc=True).analyse(opening)
    assert found.values[0, 3] == pytest.approx(below.values.max(axis=1).mean())
    assert found.work[0] == 7 * (1 + below.work.sum())


def test_crossed_scenarios_give_two_reveals_every_pair_of_discs():
    """A 2 dropped in the middle pops, and reveals the cracked covers on either side."""
    position, seen = Positions.parse("0" * 35 + "0090900" + "8888888", 2, 5), set()

    def leaf(leaves):
        seen.update(tuple(sorted(row[[2, 4]].tolist())) for row in leaves.cells[:, 5])
        return np.zeros(len(leaves))

    middle_only = [Cut(lambda nodes, depth: np.zeros((1, 7)), width=1)]
    Search(1, 49, leaf, cuts=middle_only, crossed=True).analyse(position)
    assert seen >= {(a, b) for a in range(3, 8) for b in range(a, 8)}  # a 1 or a 2 would pop in turn

    positions = random_positions(10, 50, 1)
    assert (Search(2, crossed=True).analyse(positions).values == Search(2).analyse(positions).values).all()


def test_a_leaf_in_numpy_sees_canonical_positions_and_plays_like_a_compiled_one():
    def leaf(positions):
        assert not positions.mirrored.any()
        return -20 * (positions.heights * (positions.heights + 1) * (2 * positions.heights + 1)).sum(axis=1) / 6

    compiled = FairLeaf([0, -20, *[0] * 16])
    assert play_games(Search(2, 5, leaf), range(6)).columns == play_games(Search(2, 5, compiled), range(6)).columns


@pytest.mark.parametrize("leaf", [lambda positions: 0.0, lambda positions: np.full(len(positions), np.nan)])
def test_a_leaf_that_answers_badly_is_refused(leaf):
    with pytest.raises(UserError, match="a finite value for each"):
        play_games(Search(1, leaf=leaf), [1])


def test_a_search_can_be_sent_to_another_process():
    search, positions = parse_policy("fair-d3s3p2").search, random_positions(9, 5, 5)
    assert (pickle.loads(pickle.dumps(search)).analyse(positions).values == search.analyse(positions).values).all()
