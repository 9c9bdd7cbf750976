import pytest

from playout.drop7.linear.features import NAMES
from playout.drop7.linear.weights import read_weights
from tests.playout.drop7.linear.reference import AuthorsGame, learn
from tests.playout.drop7.linear.support import analysis, means
from tests.playout.drop7.reference import Game
from tests.playout.support import playout


def q_learn(out, *options, status=0):
    return playout("drop7", "q-learn", "--out", out, *options, status=status)


def learned(out, *options):
    q_learn(out, *options)
    return out / "weights.txt"


def test_the_published_training_gives_the_published_weights_and_games(tmp_path):
    weights = learned(tmp_path / "q")
    assert read_weights(weights, NAMES).round(6).tolist() == [
        7.03442,
        0.470422,
        0.709308,
        -0.162544,
        0.708434,
        0.321064,
    ]
    assert means(tmp_path / "play", f"linear={weights}") == (107_147.1328125, 35.7890625)


def test_a_constant_step_gives_the_published_games(tmp_path):
    weights = learned(tmp_path / "q", "--schedule", "constant")
    assert means(tmp_path / "play", f"linear={weights}") == (108_917.98046875, 36.28515625)


def empty_opening(seed):
    game = Game(seed)
    game.columns = [[] for _ in range(7)]
    return game


def per_move(moves, games):
    return 1 / moves


@pytest.mark.parametrize(
    ("options", "game", "learning"),
    [
        ("--schedule per-game --rate 0.01", Game, {"step": lambda moves, games: 0.01 / games}),
        ("--schedule slow --rate 0.01", Game, {"step": lambda moves, games: 0.01 / (1 + moves / 50_000)}),
        ("--reward points --seed 5", Game, {"points": True, "seed": 5}),
        ("--empty-opening --late-features --regularisation 0", empty_opening, {"late": True, "regularisation": 0}),
        ("--rules authors", lambda seed: AuthorsGame(seed, stale_runs=True), {"late": True}),
        ("--rules authors --fresh-runs --timely-features", lambda seed: AuthorsGame(seed, stale_runs=False), {}),
    ],
)
def test_each_option_learns_what_the_definition_does(tmp_path, options, game, learning):
    weights = learned(tmp_path, "--first-seed", 100, "--games", 40, *options.split())
    expected = learn(map(game, range(100, 140)), **{"step": per_move} | learning)
    assert read_weights(weights, NAMES) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("schedule", ["per-game", "slow"])
def test_divergence_is_reported_and_leaves_no_weights(tmp_path, schedule):
    for _ in range(2):  # asking again must not carry on from the wreck
        assert "diverged at move" in q_learn(tmp_path, "--schedule", schedule, status=1)
        found = analysis(tmp_path)["qLearning"]
        assert (found["diverged"], found["games"]) == (True, 2)
        assert "weights" not in found
        assert not (tmp_path / "weights.txt").exists()


def test_a_run_that_goes_on_ends_as_an_unbroken_one(tmp_path):
    learned(tmp_path / "parts", "--games", 1300)
    parts, whole = learned(tmp_path / "parts", "--games", 2500), learned(tmp_path / "whole", "--games", 2500)
    assert parts.read_bytes() == whole.read_bytes()
    assert "2,500 games already" in q_learn(tmp_path / "parts", "--games", 10, status=1)
    assert "other settings" in q_learn(tmp_path / "parts", "--late-features", status=1)


@pytest.mark.parametrize(
    ("options", "message"), [("--stale-runs", "Hardcore has none"), ("--rules authors --reward points", "no points")]
)
def test_an_option_that_cannot_apply_is_refused(tmp_path, options, message):
    assert message in q_learn(tmp_path, *options.split(), status=1)


@pytest.mark.parametrize(
    ("training", "rules", "moves"),
    [
        (None, "--stale-runs", 31.7),
        ("--games 50000", "--stale-runs", 49.0),
        ("--games 300", "--stale-runs", 49.0),
        ("--games 5000 --regularisation 0", "--stale-runs", 49.0),
        (None, "--fresh-runs", 30.5),
        ("--games 5000", "--fresh-runs", 46.6),
        ("--games 5000 --timely-features", "--stale-runs", 44.2),
    ],
)
def test_the_authors_report_reproduces_and_needs_both_accidents(tmp_path, training, rules, moves):
    policy = (
        f"linear={learned(tmp_path / 'q', '--rules', 'authors', rules, *training.split())}" if training else "random"
    )
    score, lasted = means(tmp_path / "play", policy, rules, command="play-authors", games=10_000)
    assert score == lasted == pytest.approx(moves, abs=0.4)


def test_a_search_cannot_play_the_authors_game(tmp_path):
    assert "cannot play" in playout(
        "drop7", "play-authors", "fair-d1s7", "--first-seed", 1, "--out", tmp_path, status=1
    )
