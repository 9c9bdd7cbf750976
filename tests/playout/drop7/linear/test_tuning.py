import numpy as np
import pytest

from playout.drop7 import fair
from playout.drop7.linear.features import NAMES
from playout.drop7.linear.policies import TERMS
from playout.drop7.linear.weights import read_weights
from tests.playout.drop7.linear.support import CEM, analysis, means, weights_file
from tests.playout.support import playout

SMALL = ["--population", 8, "--elites", 3, "--games", 16, "--final-games", 32]


def cem(out, *options, status=0):
    return playout("drop7", "cem", "--out", out, *options, status=status)


def test_the_published_search_finds_the_published_weights(tmp_path):
    cem(tmp_path / "cem")
    found, weights = analysis(tmp_path / "cem")["cem"], tmp_path / "cem/weights.txt"
    assert (found["firstBest"], found["winner"]["fitness"]) == (39.91796875, 43.2548828125)
    assert read_weights(weights, NAMES).round(6).tolist() == CEM
    assert means(tmp_path / "play", f"linear={weights}") == (138_972.55859375, 44.81640625)


@pytest.mark.parametrize("start", ["linear", "fair"])
def test_neither_threads_nor_a_break_change_the_result(tmp_path, start):
    cem(tmp_path / "whole", start, *SMALL, "--generations", 4, "--threads", 1)
    for generations in (2, 4):
        cem(tmp_path / "parts", start, *SMALL, "--generations", generations, "--threads", 3)
    for name in ("weights.txt", "progress.jsonl", "analysis.json"):
        assert (tmp_path / "parts" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_leaf_is_tuned_and_plays_as_it_was_judged(tmp_path):
    spoilt = fair.Weights(direct_potential=-200, latent_chain_potential=-200)
    start = weights_file(tmp_path / "start.txt", spoilt, TERMS)
    sizes = ["--generations", 8, "--population", 24, "--elites", 4, "--games", 32, "--final-games", 256]
    cem(tmp_path / "cem", start, *sizes, "--spread", 2, "--first-seed", 0xA5277000 - 8 * 32)
    tuned = means(tmp_path / "tuned", f"fair-d1s7={tmp_path / 'cem/weights.txt'}")[0]
    assert tuned == analysis(tmp_path / "cem")["cem"]["winner"]["fitness"]
    assert tuned > 1.1 * means(tmp_path / "start", f"fair-d1s7={start}")[0]


def test_the_fair_weights_from_a_file_are_the_fair_leaf(tmp_path):
    path = weights_file(tmp_path / "w.txt", np.array(fair.Weights()), TERMS)
    assert means(tmp_path / "a", f"fair-d2s7={path}", games=8) == means(tmp_path / "b", "fair-d2s7", games=8)


@pytest.mark.parametrize(
    ("options", "message"),
    [("--depth 2", "no effect"), ("--seed-count 100", "reads 8,704 seeds"), ("--elites 65", "population of 64")],
)
def test_a_plan_that_cannot_work_is_refused(tmp_path, options, message):
    assert message in cem(tmp_path, *options.split(), status=1)
