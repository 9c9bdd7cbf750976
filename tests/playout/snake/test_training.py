import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from playout.learn.workers import Threads
from playout.snake import training
from playout.snake.training import Purpose, game_seeds
from tests.playout.learn.loopback import loopback_cluster
from tests.playout.snake.support import RECKLESS, SMALL, STRONG, by_weights, save, train
from tests.playout.support import json_lines, playout


def results(folder, names=("checkpoint.npz", "progress.jsonl", "best.json")):
    return [(folder / name).read_bytes() for name in names]


def analysis(folder):
    return json.loads((folder / "analysis.json").read_text())


def test_training_learns_and_the_kept_network_plays_as_reported(tmp_path):
    output = train(tmp_path / "run", "--seed", 7, "--population", 60, "--generations", 25, "--board", "6x6")
    first, *_, last = json_lines(tmp_path / "run/progress.jsonl")
    assert last["meanScore"] > 3 * first["meanScore"]
    assert (
        f"generation 25  fitness {last['best']:.2f}  best ever {last['bestEver']:.2f}  "
        f"best score {last['bestScore']:.2f}  best game {last['bestGame']}  "
        f"nodes {last['nodes']}  links {last['links']}  species {last['species']}\n"
    ) in output
    picked = analysis(tmp_path / "run")
    assert picked["kept"]["pickMean"] == max(candidate["pickMean"] for candidate in picked["candidates"])
    assert [candidate["name"] for candidate in picked["candidates"][:2]] == ["last best", "best ever"]
    assert len(picked["candidates"]) == last["species"] + 1
    assert picked["kept"]["score"]["mean"] != picked["kept"]["pickMean"]
    policy = f"kept:neat={tmp_path / 'run/best.json'}"
    playout("snake", "play", policy, "--first-seed", 0, "--games", 300, "--board", 6, "--out", tmp_path / "play")
    played = analysis(tmp_path / "play")["arms"]["kept"]["score"]["mean"]
    assert played > 25 and played == pytest.approx(picked["kept"]["score"]["mean"], abs=2)


def test_a_generation_shares_its_boards_and_no_others_do(tmp_path, monkeypatch):
    calls, play = [], Threads.play
    monkeypatch.setattr(Threads, "play", lambda *given: calls.append(given[2:]) or play(*given))
    train(tmp_path, *SMALL, "--generations", 3, "--games", 4)
    assert [(len(players), len(seeds)) for players, seeds in calls[:3]] == [(30, 4)] * 3
    assert [len(seeds) for _, seeds in calls[3:]] == [300, 300]
    seeds = [seed for _, some in calls for seed in some] + game_seeds(1, Purpose.PICKING, 300)
    assert len(set(seeds)) == len(seeds) and min(seeds) >= 2**32


@pytest.mark.parametrize("kind", ["--feed-forward", "--recurrent"])
def test_a_resumed_run_on_other_threads_equals_an_unbroken_one(tmp_path, kind):
    train(tmp_path / "whole", *SMALL, kind, "--seed", 3, "--generations", 12)
    train(tmp_path / "parts", *SMALL, kind, "--seed", 3, "--generations", 5)
    (tmp_path / "parts/best.json").unlink()  # it would be one more candidate
    output = train(tmp_path / "parts", "--generations", 7, "--threads", 3)
    assert "5 generations done" in output and "Going on with" not in output
    assert results(tmp_path / "parts") == results(tmp_path / "whole")


def test_flags_that_differ_from_the_checkpoint_are_announced(tmp_path):
    train(tmp_path, *SMALL, "--generations", 1)
    output = train(tmp_path, "--generations", 1, "--recurrent", "--set", "add_link=0.5")
    assert "recurrent is false there, not true. Going on with the saved value" in output
    assert "add_link is 0.04 there, not 0.5. Going on with the new value" in output
    assert [analysis(tmp_path)["settings"][name] for name in ("recurrent", "add_link")] == [False, 0.5]


def test_a_worse_run_leaves_the_saved_network_and_a_better_one_replaces_it(tmp_path):
    strong = save(tmp_path / "a/best.json", by_weights(STRONG), "5x5").read_bytes()
    assert "stays as it was" in train(tmp_path / "a", "--population", 3, "--board", 5, "--generations", 1)
    assert (tmp_path / "a/best.json").read_bytes() == strong
    weak = save(tmp_path / "b/best.json", by_weights([-weight for weight in RECKLESS]), "5x5").read_bytes()
    assert "now holds" in train(tmp_path / "b", *SMALL, "--generations", 2)
    assert (tmp_path / "b/best.json").read_bytes() != weak


def test_a_tie_goes_to_the_saved_network(tmp_path):
    train(tmp_path, *SMALL, "--generations", 2)
    train(tmp_path, "--generations", 0)
    saved, *others = analysis(tmp_path)["candidates"]
    assert saved["pickMean"] == max(other["pickMean"] for other in others)
    assert analysis(tmp_path)["kept"]["name"] == "already saved"


def test_a_saved_network_that_cannot_be_judged_stops_the_run_before_it_starts(tmp_path):
    save(tmp_path / "best.json", by_weights(STRONG), "8x8")
    assert "picked on a 8x8 board" in train(tmp_path, *SMALL, status=1)
    (tmp_path / "best.json").write_text("{")
    assert "best.json: not JSON" in train(tmp_path, *SMALL, status=1)
    assert (tmp_path / "best.json").read_text() == "{" and not (tmp_path / "checkpoint.npz").exists()


def test_warnings_reach_the_terminal_and_the_progress_file(tmp_path):
    output = train(tmp_path, *SMALL, "--generations", 31, "--games", 1, "--set", "threshold=50")
    assert "warning: the species have collapsed" in output
    assert sum("warnings" in row for row in json_lines(tmp_path / "progress.jsonl")) == 1
    for view in ([], ["--table"]):
        assert "warning at generation 30: the species" in playout("snake", "watch", tmp_path, *view)


def test_minutes_lift_the_default_number_of_generations(tmp_path):
    train(tmp_path / "a", "--population", 2, "--board", 3, "--minutes", 0.01, "--checkpoint-every", 10**6)
    assert analysis(tmp_path / "a")["ended"] == "time budget"
    train(tmp_path / "b", *SMALL, "--minutes", 10, "--generations", 2)
    assert analysis(tmp_path / "b")["generations"] == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--board", "2x40"], "each from 3 to 32"),
        (["--set", "links=1"], "there is no setting 'links'"),
        (["--set", "add_link=nan"], "a number from 0 to 1"),
        (["--set", "species=2.5"], "a whole number"),
    ],
)
def test_bad_options_are_refused(tmp_path, words, message):
    assert message in train(tmp_path / "run", *words, status=2)
    assert not (tmp_path / "run").exists()


def test_ctrl_c_during_the_pick_does_not_cost_it(tmp_path, monkeypatch):
    candidates = training._candidates
    monkeypatch.setattr(training, "_candidates", lambda learner: signal.raise_signal(2) or candidates(learner))
    assert "now holds" in train(tmp_path, *SMALL, "--generations", 1, status=130)


@contextmanager
def training_process(folder, *words):
    command = [sys.executable, "-m", "playout", "snake", "train", "--out", folder, "--generations", 10**6, *words]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        try:
            progress = folder / "progress.jsonl"
            while not (progress.exists() and progress.read_text().count("\n") >= 3):
                assert run.poll() is None, run.stdout.read()
                time.sleep(0.01)
            yield run
        finally:
            run.kill()


def test_ctrl_c_saves_and_picks_and_watching_meanwhile_changes_nothing(tmp_path):
    with training_process(tmp_path / "stopped", *SMALL, "--checkpoint-every", 2) as run:
        assert "#1" in playout("snake", "watch", tmp_path / "stopped")
        run.send_signal(signal.SIGINT)
        assert "now holds" in run.communicate()[0] and run.returncode == 130
    train(tmp_path / "whole", *SMALL, "--generations", analysis(tmp_path / "stopped")["generations"])
    assert results(tmp_path / "stopped") == results(tmp_path / "whole")


def test_a_second_ctrl_c_kills_and_the_run_resumes_exactly(tmp_path):
    slow_to_pick = ["--population", 30, "--board", 18, "--games", 1, "--threads", 1]
    with training_process(tmp_path / "killed", *slow_to_pick, "--checkpoint-every", 2) as run:
        while run.poll() is None:
            run.send_signal(signal.SIGINT)
            time.sleep(0.02)
    assert run.returncode == -signal.SIGINT and not (tmp_path / "killed/best.json").exists()
    train(tmp_path / "killed", "--generations", 1)
    train(tmp_path / "whole", *slow_to_pick, "--generations", analysis(tmp_path / "killed")["generations"])
    assert results(tmp_path / "killed") == results(tmp_path / "whole")


def test_a_cluster_gives_what_threads_give(tmp_path):
    with loopback_cluster(tmp_path, workers=1) as cluster:
        for name, workers in {"threads": ["--threads", 2], "cluster": ["--scheduler", cluster.address]}.items():
            train(tmp_path / name, "--population", 6, "--board", 4, "--generations", 2, *workers)
            policy = f"neat={tmp_path / name / 'best.json'}"
            playout("snake", "play", "safe", policy, "--first-seed", 0, *workers, "--out", tmp_path / name / "play")
    names = "checkpoint.npz", "best.json", "play/games.jsonl"
    assert results(tmp_path / "cluster", names) == results(tmp_path / "threads", names)
