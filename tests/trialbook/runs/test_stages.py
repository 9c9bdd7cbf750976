import hashlib
import json

import pytest

from tests.trialbook.runs.helpers import last_run, leases, out_of, script

TRAIN = "(out / 'best.bin').write_text('weights'); (out / 'train.txt').write_text(json.dumps(env))"


@pytest.fixture
def experiment(lab):
    seeds = [{"count": 5, "role": "training"}, {"count": 3}]
    return lab.frozen(stages=["train", "screen"], candidateFile="best.bin", data={"role": "held-out", "seeds": seeds})


def test_held_out_seeds_open_only_after_the_candidate_is_recorded(lab, experiment):
    assert "due is 'train'" in lab("run", experiment, "--stage", "screen", "--", "true", expect=1)
    assert "--stage screen" in lab("run", experiment, "--stage", "train", *script(lab, TRAIN))
    training, held_out = leases(lab)
    assert (last_run(lab)["state"], "openedAt" in training, "openedAt" in held_out) == ("waiting", True, False)
    assert "candidate" not in last_run(lab)
    assert str(held_out["first"]) not in (out_of(lab) / "train.txt").read_text()
    assert "needs a command" in lab("run", "--resume", last_run(lab)["id"], expect=1)
    assert "unfinished (waiting)" in lab("run", experiment, *script(lab, TRAIN), expect=1)

    screen = script(lab, "finish(); (out / 'screen.txt').write_text(json.dumps(env))")
    lab("run", experiment, "--stage", "screen", *screen)
    run, given = last_run(lab), json.loads((out_of(lab) / "screen.txt").read_text())
    assert [(stage["name"], stage["state"]) for stage in run["stages"]] == [
        ("train", "completed"),
        ("screen", "completed"),
    ]
    assert run["candidate"]["sha256"] == hashlib.sha256(b"weights").hexdigest()
    assert run["candidate"]["recordedAt"] <= leases(lab)[1]["openedAt"]
    assert given["FIRST_SEED"] == given["HELD_OUT_FIRST_SEED"] == str(held_out["first"])
    assert (given["TRAINING_FIRST_SEED"], given["TRAINING_SEED_COUNT"]) == (str(training["first"]), "5")
    assert "RESUME" not in given
    assert lab.read(lab.conclude(experiment))["tier"] == "held-out"


def test_without_the_candidate_file_the_lease_stays_closed(lab, experiment):
    lab("run", experiment, *script(lab, ""))
    assert "stays closed" in lab("run", "--resume", last_run(lab)["id"], *script(lab, "finish()"), expect=1)
    assert last_run(lab)["state"] == "waiting"
    assert "openedAt" not in leases(lab)[1]


def test_a_candidate_that_changes_during_the_screen_ends_the_run_for_good(lab, experiment):
    lab("run", experiment, *script(lab, TRAIN))
    run = last_run(lab)["id"]
    lab("run", "--resume", run, *script(lab, "finish(); (out / 'best.bin').write_text('tuned')"), expect=1)
    assert last_run(lab)["state"] == "failed"
    assert "candidate's file changed" in last_run(lab)["stopReason"]
    (out_of(lab) / "best.bin").write_text("weights")
    assert "candidate changed" in lab("run", "--resume", run, expect=1)


def test_a_candidate_that_changes_before_a_resume_must_be_restored(lab, experiment):
    lab("run", experiment, *script(lab, TRAIN))
    run = last_run(lab)["id"]
    lab("run", "--resume", run, *script(lab, "finish() if 'RESUME' in env else sys.exit(1)"), expect=1)
    (out_of(lab) / "best.bin").write_text("tuned")
    assert "no longer the candidate" in lab("run", "--resume", run, expect=1)
    (out_of(lab) / "best.bin").write_text("weights")
    lab("run", "--resume", run)


def test_outside_git_the_candidate_is_the_files_that_the_command_names(lab):
    experiment, hashes = lab.frozen("--fresh-seeds", 2), []
    for body in ("finish()", "finish()", "finish() # edited"):
        lab("run", experiment, "--again", *script(lab, body))
        hashes.append(last_run(lab)["candidate"]["sha256"])
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_later_stage_records_source_that_has_changed(lab, experiment):
    lab.git("init", "-q")
    train = script(lab, TRAIN)
    lab.git("add", "-A")
    lab.git("commit", "-qm", "Start")
    lab("run", experiment, *train)
    lab("run", experiment, "--stage", "screen", *script(lab, "finish()"))
    run = last_run(lab)
    assert not run["source"]["dirty"]
    assert ["diffSha256" in stage for stage in run["stages"]] == [False, True]


def test_a_smoke_test_goes_through_the_stages(lab, experiment):
    lab("run", experiment, "--smoke", *script(lab, TRAIN))
    lab("run", experiment, "--smoke", "--stage", "screen", *script(lab, "(out / 'best.bin').read_text(); finish()"))
