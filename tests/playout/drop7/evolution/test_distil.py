import shutil

import numpy as np
import pytest

from playout.drop7 import nnue
from playout.drop7.evolution.corpus import read_corpus
from playout.drop7.evolution.fitting import Adam, add_gradient, huber_loss, predict
from playout.learn.streams import mix32
from tests.playout.drop7.evolution.support import analysis_of, drop7, lines_of, results, words


@pytest.fixture(scope="module")
def corpus(finished):
    return read_corpus(finished / "teach")


@pytest.fixture(scope="module")
def batch(corpus):
    """Errors on both sides of the Huber loss's bend."""
    return corpus.roots[:64].map(nnue.features), np.linspace(-2, 2, 64, dtype=np.float32)


def slow_loss(weights, features, targets):
    net = nnue.layers(weights.astype(np.float64))
    hidden = np.maximum(net.b0 + net.w0[features].sum(axis=1), 0)
    size = np.abs(net.b2 + np.maximum(net.b1 + hidden @ net.w1.T, 0) @ net.w2 - targets)
    return np.where(size < 1, size**2 / 2, size - 0.5).mean()


def test_the_net_that_is_fitted_is_the_one_that_plays(corpus):
    weights = nnue.initial_weights(5)
    fitted = predict(weights, corpus.roots.map(lambda positions: nnue.features(positions.canonical())))
    np.testing.assert_allclose(17_000 * fitted, corpus.roots.map(nnue.NnueLeaf(weights)), atol=0.02)


@pytest.mark.parametrize("layer", nnue.Layers._fields)
def test_the_gradient_matches_finite_differences(batch, layer):
    weights = nnue.initial_weights(5)
    gradient, direction = np.zeros_like(weights), np.zeros(len(weights))
    part = getattr(nnue.layers(direction), layer)
    part[...] = np.random.default_rng(1).normal(size=part.shape)
    errors = add_gradient(weights, batch[0], batch[1] + 0.3, gradient)
    ahead, behind = (slow_loss(weights + step * direction, batch[0], batch[1] + 0.3) for step in (1e-8, -1e-8))
    assert gradient @ direction == pytest.approx((ahead - behind) / 2e-8, rel=1e-3)
    assert huber_loss(errors) == pytest.approx(ahead, rel=1e-5)


def test_adam_updates_every_weight_with_bias_correction(batch):
    adam, mean, square = Adam(nnue.initial_weights(5), 3e-4), 0, 0
    for update, part in enumerate((slice(0, 20), slice(20, 40), slice(40, 64)), 1):
        before, gradient = adam.weights.copy(), np.zeros_like(adam.weights)
        add_gradient(before, batch[0][part], batch[1][part], gradient)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient.astype(np.float64) ** 2
        adam.learn(batch[0][part], batch[1][part])
        step = 3e-4 * mean / (1 - 0.9**update) / (np.sqrt(square / (1 - 0.999**update)) + 1e-8)
        np.testing.assert_allclose(adam.weights, before - step, atol=1e-7)


def test_the_warm_start_is_the_epoch_that_did_best_on_whole_held_games(tmp_path, finished, corpus):
    drop7("distil", finished / "teach", "--out", tmp_path, *words("distil", epochs=8, rate=0.02))
    found, losses = (
        analysis_of(tmp_path)["training"],
        [row["validationLoss"] for row in lines_of(tmp_path / "progress.jsonl")],
    )
    held = np.concatenate([[mix32(int(game["seed"], 16)) % 5 == 0] * game["moves"] for game in corpus.games])
    assert found["roots"] == {"training": (~held).sum(), "validation": held.sum()}
    assert found["best"]["epoch"] == np.argmin(losses) < 7
    weights, targets = nnue.read_weights(tmp_path / "warm-start.d7nn"), corpus.values[held].max(axis=1) / 17_000
    assert slow_loss(weights, corpus.roots[held].map(nnue.features), targets) == pytest.approx(min(losses), rel=1e-4)


def test_the_probe_finds_no_regret_in_the_teacher_itself(tmp_path, finished):
    """Were its values in another frame than its boards, mirrored roots would show some."""
    folder = shutil.copytree(finished / "distil", tmp_path / "fit")
    drop7("distil", finished / "teach", "--out", folder, *words("distil", probe_depth=2))
    probe = analysis_of(folder)["training"]["probe"]
    assert probe["fair"] == {"top1": 1, "regret": pytest.approx(0, abs=1e-6)}
    assert probe["top1"] < 1
    assert probe["regret"] > 1


def test_more_epochs_go_on_exactly_but_another_corpus_is_refused(tmp_path, finished):
    source, out = shutil.copytree(finished / "teach", tmp_path / "teach"), tmp_path / "fit"
    for epochs in (1, 4):
        drop7("distil", source, "--out", out, *words("distil", epochs=epochs))
    assert results(out) == results(finished / "distil")
    assert "already has 4 epochs" in drop7("distil", source, "--out", out, *words("distil", epochs=2), expect=1)
    (source / "corpus/0xa52e0300.jsonl").unlink()
    assert "other settings: corpus is" in drop7("distil", source, "--out", out, *words("distil"), expect=1)


def test_a_corpus_with_no_validation_game_is_refused(tmp_path):
    drop7("teach", "--out", tmp_path, "--depth", 1, "--games", 1)
    assert "Teach some more games" in drop7("distil", tmp_path, "--out", tmp_path / "fit", expect=1)
