import json

import numpy as np
import pytest

from playout.drop7.champion import kernels
from playout.drop7.champion.learner import Learner
from playout.drop7.champion.network import Network
from playout.drop7.policies import play_games
from playout.learn.interrupts import Interrupted
from tests.playout.drop7.evolution.support import drop7, lines_of

KEPT = ("champion.d7c", "checkpoint.npz", "progress.jsonl", "analysis.json")


def train(folder, *options, steps=4, expect=0):
    return drop7("train-champion", "--out", folder, "--steps", steps, "--games", 24, *options, expect=expect)


def contents(folder):
    return [(folder / name).read_bytes() for name in KEPT]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train(folder)
    return folder


def test_a_few_seconds_of_training_outlive_the_linear_policies(tmp_path):
    drop7("train-champion", "--out", tmp_path, "--steps", 40, "--games", 64)
    assert play_games(f"champion-d1s7={tmp_path / 'champion.d7c'}", range(200)).moves.mean() > 50


def test_the_analysis_names_the_weights_and_counts_the_moves(unbroken):
    analysis, rows = json.loads((unbroken / "analysis.json").read_text()), lines_of(unbroken / "progress.jsonl")
    assert [row["step"] for row in rows] == [1, 2, 3, 4]
    assert (analysis["games"], analysis["moves"]) == (96, rows[-1]["moves"])
    assert analysis["weightsSha256"] == Network.read(unbroken / "champion.d7c").describe()["weightsSha256"]


def test_a_short_run_goes_on_into_a_longer_one(unbroken, tmp_path):
    train(tmp_path, steps=1)
    assert "Resuming" in train(tmp_path)
    assert contents(tmp_path) == contents(unbroken)


def test_ctrl_c_leaves_weights_and_a_run_that_resumes_exactly(unbroken, tmp_path, monkeypatch):
    sound = Learner.ask

    def ask(learner):
        if learner.steps == 2:
            raise Interrupted
        return sound(learner)

    with monkeypatch.context() as patch:
        patch.setattr(Learner, "ask", ask)
        train(tmp_path, expect=130)
    Network.read(tmp_path / "champion.d7c")
    train(tmp_path)
    assert contents(tmp_path) == contents(unbroken)


@pytest.mark.parametrize(
    "option", [("--rate", 0.001), ("--trace", 0.9), ("--keep-luck",), ("--no-messages",), ("--first-seed", 5)]
)
def test_each_option_changes_the_weights_and_is_refused_on_resuming(unbroken, tmp_path, option):
    train(tmp_path, *option)
    assert contents(tmp_path)[0] != contents(unbroken)[0]
    assert "other settings" in train(tmp_path, steps=5, expect=1)


def test_without_messages_none_is_ever_learned(tmp_path):
    train(tmp_path, "--no-messages")
    roles = (
        Network.read(tmp_path / "champion.d7c").table[: kernels.FIRST_SETTING].reshape(-1, kernels.ROLES, kernels.WIDTH)
    )
    assert np.flatnonzero(roles.any(axis=(0, 2))).tolist() == [kernels.OWN, kernels.GATE]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--seed-count", 95), "more than the 95 seeds"),
        (("--first-seed", "0xfffffff0"), "0xffffffff"),
    ],
)
def test_an_impossible_plan_is_refused_before_any_work(tmp_path, options, cause):
    assert cause in train(tmp_path / "run", *options, expect=1)
    assert not (tmp_path / "run").exists()


def test_fewer_steps_than_were_done_are_refused_with_nothing_lost(unbroken):
    before = contents(unbroken)
    assert "4 steps already" in train(unbroken, steps=2, expect=1)
    assert contents(unbroken) == before
