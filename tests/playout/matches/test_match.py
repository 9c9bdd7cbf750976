import json
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from playout import drop7
from playout.matches.arms import Arm, Match
from playout.matches.match import JOURNAL, play_match
from tests.playout.learn.loopback import loopback_cluster
from tests.playout.support import COMMAND, json_lines, playout
from trialbook.errors import UserError
from trialbook.stats.contrasts import paired

PLAY = ["drop7", "play", "fair-d2s5", 'my "100%":random', "centre", "--first-seed", "0xffffff00", "--games", 40]


def results(folder):
    analysis = json.loads((folder / "analysis.json").read_text())
    del analysis["timing"]
    return (folder / "games.jsonl").read_bytes(), analysis


def counting_match(calls, fail_at=None):
    """A game that is not Drop7, and remembers which seeds it played."""

    def play(seeds):
        if fail_at in seeds:
            raise KeyboardInterrupt
        calls.extend(seeds)
        return {"score": np.array(seeds) / 4, "moves": np.ones(len(seeds), int), "note": ['a "b"\n'] * len(seeds)}

    return Match("count", 1, "source", [Arm("quarter", {}, play, in_step=5)], range(100, 130))


def test_rows_analysis_and_tables_agree(tmp_path):
    output = playout(*PLAY, "--out", tmp_path)
    rows, analysis = json_lines(tmp_path / "games.jsonl"), results(tmp_path)[1]
    labels = ["fair-d2s5", 'my "100%"', "centre"]
    assert [(row["arm"], row["seed"]) for row in rows] == [
        (arm, hex(0xFFFFFF00 + k)) for arm in labels for k in range(40)
    ]
    assert list(rows[0]) == ["arm", "seed", "score", "moves", "columns", "work", "illegal", "incomplete", "censored"]

    scores = np.array([row["score"] for row in rows]).reshape(3, 40)
    assert [arm["score"]["mean"] for arm in analysis["arms"].values()] == scores.mean(axis=1).tolist()
    assert analysis["arms"]["fair-d2s5"]["work"] == sum(row["work"] for row in rows) > 0
    assert [contrast["comparator"] for contrast in analysis["contrasts"]] == labels[1:]
    assert analysis["contrasts"][1].items() >= paired(scores[0], scores[2]).items()
    assert analysis["contrasts"][1]["differences"] == (scores[0] - scores[2]).tolist()
    assert f"{scores[0].mean():,.2f}" in output
    assert f"{analysis['contrasts'][1]['bootstrapLower']:,.2f}" in output


def test_results_are_the_same_on_any_number_of_threads(tmp_path):
    for threads in (1, 2, 5):
        playout(*PLAY, "--threads", threads, "--out", tmp_path / str(threads))
    assert results(tmp_path / "1") == results(tmp_path / "2") == results(tmp_path / "5")


def test_results_are_the_same_on_a_cluster(tmp_path):
    playout(*PLAY, "--out", tmp_path / "local")
    with loopback_cluster(tmp_path, workers=1) as cluster:
        playout(*PLAY, "--scheduler", cluster.address, "--out", tmp_path / "cluster")
    assert results(tmp_path / "cluster") == results(tmp_path / "local")


def test_a_run_supplies_the_folder_and_seeds(tmp_path):
    run = {"TRIALBOOK_OUT": str(tmp_path), "TRIALBOOK_FIRST_SEED": "255", "TRIALBOOK_SEED_COUNT": "2"}
    playout("drop7", "play", "centre", env=run)
    assert [row["seed"] for row in json_lines(tmp_path / "games.jsonl")] == ["0x000000ff", "0x00000100"]


def test_a_killed_command_goes_on_to_the_same_results(tmp_path):
    arguments = [
        "drop7",
        "play",
        "centre",
        "fair-d2s7",
        "--first-seed",
        "7",
        "--games",
        "300",
        "--threads",
        "2",
        "--out",
    ]
    playout(*arguments, tmp_path / "whole")
    journal = tmp_path / "killed" / JOURNAL
    with subprocess.Popen([*COMMAND, *arguments, journal.parent]) as process:
        while process.poll() is None and not (journal.exists() and journal.stat().st_size > 10_000):
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "killed/games.jsonl").exists()
    assert "going on from" in playout(*arguments, journal.parent)
    assert results(journal.parent) == results(tmp_path / "whole")
    assert not journal.exists()


@pytest.mark.parametrize(("cut", "first_replayed"), [(0, 115), (1, 110), (40, 110), (440, 110), (600, 105)])
def test_only_what_a_kill_cut_short_is_played_again(tmp_path, cut, first_replayed):
    play_match(counting_match([]), tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        play_match(counting_match([], fail_at=117), tmp_path, threads=1)
    saved = (tmp_path / JOURNAL).read_bytes()
    (tmp_path / JOURNAL).write_bytes(saved[: len(saved) - cut])
    calls = []
    assert play_match(counting_match(calls), tmp_path, threads=3)["timing"]["resumed"]
    assert sorted(calls) == list(range(first_replayed, 130))
    assert results(tmp_path) == results(tmp_path / "whole")


def one_arm(play):
    return Match("mine", 1, "source", [Arm("only", {}, play, in_step=2)], range(2))


def test_fields_may_be_plain_sequences_of_any_kind(tmp_path):
    fields = {"score": [0.5, 2.0], "moves": (1, 2), "won %": np.array([True, False]), "end": np.array(["a", "é"])}
    analysis = play_match(one_arm(lambda _: fields), tmp_path, threads=1)
    row = {"arm": "only", "seed": "0x00000001", "score": 2.0, "moves": 2, "won %": 0, "end": "é"}
    assert json_lines(tmp_path / "games.jsonl")[1] == row and analysis["arms"]["only"]["won %"] == 1


def test_unsigned_scores_have_negative_differences(tmp_path):
    arms = [Arm(str(n), {}, lambda _, n=n: {"score": np.full(2, n, np.uint8), "moves": [1, 1]}, 2) for n in (1, 2)]
    [contrast] = play_match(Match("mine", 1, "source", arms, range(2)), tmp_path, threads=1)["contrasts"]
    assert contrast["differences"] == [-1, -1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"score": [1, np.nan]}, "'score' a finite number or a text for each seed"),
        ({"score": [1]}, "for each seed"),
        ({"note": [None, "a"]}, "'note' a finite number"),
        ({"moves": ["1", "2"]}, "must give a number 'moves'"),
        ({"seed": [1, 2]}, "fills in itself"),
    ],
)
def test_bad_fields_are_refused_and_the_corrected_game_can_use_the_folder(tmp_path, change, cause):
    fields = {"score": [1, 2], "moves": [1, 1]}
    with pytest.raises(UserError, match=cause):
        play_match(one_arm(lambda _: fields | change), tmp_path, threads=1)
    assert play_match(replace(one_arm(lambda _: fields), engine="corrected"), tmp_path, threads=1)["arms"]


def test_a_disk_that_fills_loses_no_saved_game(tmp_path):
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (15_000, 15_000)); import playout.__main__"
    playout(*PLAY, "--out", tmp_path / "whole")
    words = [*map(str, PLAY), "--threads=8", f"--out={tmp_path / 'full'}"]
    stopped = subprocess.run([sys.executable, "-c", limited, *words], capture_output=True, text=True)
    assert (
        stopped.returncode == 1 and f"{JOURNAL}: cannot write" in stopped.stderr and "Traceback" not in stopped.stderr
    )
    assert "going on from" in playout(*words)
    assert results(tmp_path / "full") == results(tmp_path / "whole")


def test_a_finished_match_is_not_played_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    playout(*PLAY)
    (analysis,) = tmp_path.glob("runs/drop7-*/analysis.json")
    before = analysis.read_bytes()
    assert "nothing was played" in playout(*PLAY)
    assert analysis.read_bytes() == before


def test_other_results_are_never_overwritten(tmp_path):
    playout(*PLAY, "--out", tmp_path)
    before = results(tmp_path)
    assert "games is 40 there, not 41" in playout(*PLAY, "--games", 41, "--out", tmp_path, status=1)
    assert "other settings: policies is" in playout(*PLAY, "random", "--out", tmp_path, status=1)
    assert results(tmp_path) == before

    (tmp_path / "games.jsonl").write_text("mine\n")
    assert "has changed since" in playout(*PLAY, "--out", tmp_path, status=1)
    (tmp_path / "analysis.json").write_text("[]")
    assert "not in the format" in playout(*PLAY, "--out", tmp_path, status=1)
    (tmp_path / "analysis.json").unlink()
    assert "holds only one of" in playout(*PLAY, "--out", tmp_path, status=1)
    assert (tmp_path / "games.jsonl").read_text() == "mine\n"


def test_an_unfinished_match_is_not_mixed_with_another(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        play_match(counting_match([], fail_at=117), tmp_path, threads=1)
    assert 'game is "count" there' in playout(*PLAY, "--out", tmp_path, status=1)


def test_python_code_is_never_taken_to_be_unchanged(tmp_path):
    drop7.play({"mine": lambda positions: 3}, 0, 2, tmp_path)
    with pytest.raises(UserError, match="Python code may have changed"):
        drop7.play({"mine": lambda positions: 2}, 0, 2, tmp_path)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["center"], 1, "unknown policy 'center'. The policies are random, centre, fair-dDsN"),
        (["fair-d0s7"], 1, "depth must be from 1 to 10"),
        (["fair-d1s1025"], 1, "strata must be a number from 1 to 1024"),
        (["fair-d2s7w97"], 1, "work limit must be at least 98"),
        (["fair-d4s7p3"], 1, "a width for each ply"),
        (["nnue-d1s7=missing.bin"], 1, "missing.bin: cannot read"),
        (["centre", "centre"], 1, "two arms are called 'centre'"),
        (["centre", "--first-seed", "0xffffffff"], 1, "do not all lie in"),
        (["centre", "--games", 10**30], 1, "from 1 to 10,000,000"),
        (["centre", "--first-seed", "a52ea000"], 2, "not a whole number"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(tmp_path, arguments, status, cause):
    assert cause in playout("drop7", "play", "--first-seed", 0, "--out", tmp_path / "out", *arguments, status=status)
    assert not (tmp_path / "out").exists()
