import shutil

import numpy as np
import pytest

from playout.drop7 import nnue
from playout.drop7.policies import play_games
from playout.learn.loop import saved_training
from tests.playout.drop7.evolution.support import analysis_of, drop7, lines_of, results, words
from trialbook.files import sha256_of

FIRST = 0xA52E0500


def population_of(folder):
    return saved_training(folder, "evolve")["learner"]["population"]


def test_all_players_of_a_generation_share_its_own_block_of_seeds(finished):
    rows, details = (lines_of(finished / "evolve" / name) for name in ("progress.jsonl", "details.jsonl"))
    for generation, row in enumerate(rows):
        seeds = range(FIRST + 6 * generation, FIRST + 6 * generation + 6)
        scores = {line["player"]: line["scores"] for line in details if line["generation"] == generation}
        assert scores["fair"] == play_games("fair-d1s7", seeds).score.tolist()
        assert scores["warm-start"] == play_games(f"nnue-d1s7={finished}/distil/warm-start.d7nn", seeds).score.tolist()
        assert row["fitness"] == pytest.approx([np.mean(scores[str(slot)]) for slot in range(4)])
        assert row["margin"] == pytest.approx(np.mean(row["fitness"]) - np.mean(scores["fair"]))
    assert rows[0]["fitness"][0] == rows[0]["controls"]["warm-start"]


def test_the_candidate_is_the_finalist_that_did_best_on_the_next_seeds(finished):
    folder, analysis = finished / "evolve", analysis_of(finished / "evolve")
    found, fitness = analysis["evolution"], lines_of(folder / "progress.jsonl")[-1]["fitness"]
    assert [finalist["fitness"] for finalist in found["finalists"]] == sorted(fitness, reverse=True)[:2]
    replayed = play_games(f"nnue-d1s7={folder}/candidate.d7nn", range(FIRST + 24, FIRST + 32))
    assert replayed.score.mean() == max(finalist["meanScore"] for finalist in found["finalists"])
    assert analysis["sha256"]["candidate.d7nn"] == sha256_of(folder / "candidate.d7nn")


def test_the_folder_holds_one_population_however_long_the_run(finished):
    files = results(finished / "evolve")
    assert sum(map(len, files.values())) < 1.05 * (4 + 2) * len(files["candidate.d7nn"])


def test_a_continuation_starts_from_the_generation_that_would_have_come_next(tmp_path, finished):
    drop7("evolve", finished / "distil", "--out", tmp_path / "short", *words("evolve", generations=3))
    drop7("evolve", tmp_path / "short", "--out", tmp_path / "next", *words("evolve", generations=1))
    np.testing.assert_array_equal(population_of(tmp_path / "next"), population_of(finished / "evolve"))
    seeds = range(FIRST + 26, FIRST + 32)  # after the three blocks and the final games
    winner = play_games(f"nnue-d1s7={tmp_path}/short/candidate.d7nn", seeds)
    assert lines_of(tmp_path / "next/progress.jsonl")[0]["controls"]["earlier-winner"] == winner.score.mean()
    assert analysis_of(tmp_path / "next")["evolution"]["settings"]["seed"] == 0x0E701E59


@pytest.mark.parametrize(
    ("limit", "reason", "generations"),
    [({"budget": "0.000001"}, "time budget", 1), ({"plateau": 3, "anneal": 2, "generations": 9}, "plateau", 3)],
)
def test_each_limit_ends_in_a_frozen_candidate(tmp_path, finished, limit, reason, generations):
    drop7("evolve", finished / "distil/warm-start.d7nn", "--out", tmp_path, *words("evolve", **limit))
    found = analysis_of(tmp_path)["evolution"]
    assert (found["stoppedBy"], found["generations"]) == (reason, generations)
    assert nnue.read_weights(tmp_path / "candidate.d7nn").any()


def test_a_stop_file_freezes_a_candidate_once_there_is_a_generation(tmp_path, evolved, finished):
    (evolved / "analysis.json").unlink()
    (evolved / "STOP").touch()
    said = drop7("evolve", finished / "distil", "--out", evolved, *words("evolve", generations=99))
    assert "frozen after 4 generations (STOP file)" in said
    (tmp_path / "STOP").touch()
    assert "before its first step" in drop7(
        "evolve", finished / "distil", "--out", tmp_path, *words("evolve"), expect=1
    )


def test_a_frozen_run_takes_no_more_generations(evolved, finished):
    before = results(evolved)
    said = drop7("evolve", finished / "distil", "--out", evolved, *words("evolve", generations=5), expect=1)
    assert "generations is 4 there, not 5" in said
    assert "its own folder" in drop7("evolve", evolved, "--out", evolved, *words("evolve"), expect=1)
    assert results(evolved) == before


def test_a_plan_may_not_read_past_its_lease(tmp_path, finished, monkeypatch):
    monkeypatch.setenv("TRIALBOOK_SEED_COUNT", "31")
    assert "need 32 seeds, not 31" in drop7(
        "evolve", finished / "distil", "--out", tmp_path, *words("evolve"), expect=1
    )


def test_damaged_weights_and_checkpoints_are_named(tmp_path, evolved, finished):
    def evolve(start, out):
        return drop7("evolve", start, "--out", out, *words("evolve"), expect=1)

    fitted = shutil.copytree(finished / "distil", tmp_path / "fit")
    for path in (fitted / "warm-start.d7nn", evolved / "checkpoint.npz"):
        path.write_bytes(path.read_bytes()[:100_000])
    assert "warm-start.d7nn: truncated" in evolve(fitted / "warm-start.d7nn", tmp_path / "a")
    assert "warm-start.d7nn: it is missing or has changed" in evolve(fitted, tmp_path / "b")
    assert "checkpoint.npz: the checkpoint is damaged" in evolve(finished / "distil", evolved)
    assert "checkpoint.npz: the checkpoint is damaged" in evolve(evolved, tmp_path / "c")
