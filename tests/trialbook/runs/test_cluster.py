import os
import subprocess

from tests.trialbook.runs.helpers import last_run, leases, out_of, row_files
from tests.trialbook.support import Lab, shell

# One task of an array job.
JOB = """
seed=$((TRIALBOOK_FIRST_SEED + $1))
printf 'arm,seed,score\\nnew,%s,2.%s\\nold,%s,1\\n' $seed $1 $seed > "$TRIALBOOK_OUT/shard-$1.csv"
"""


def run_array(lab, indices):
    (lab.root / "job.sh").write_text(JOB)
    command = ["sh", "-c", '. "$0" && sh job.sh "$1"', out_of(lab).parent / "environment.sh"]
    jobs = [subprocess.Popen([*command, str(index)], cwd=lab.root) for index in indices]
    assert not any([job.wait() for job in jobs])  # noqa: C419 (wait for all)


def test_fifty_tasks_write_at_once_and_the_missing_are_named(lab):
    experiment = lab.frozen("--fresh-seeds", 50, limits={"wallSeconds": 60})
    lab("run", experiment, "--detach", "--shards", 50)
    run, first = last_run(lab)["id"], leases(lab)[0]["first"]
    assert "openedAt" in leases(lab)[0]
    run_array(lab, set(range(50)) - {7, 8, 31})
    lab("status")

    assert "Missing: shard 7 to 8" in lab("run", "--collect", run, expect=1)
    assert last_run(lab)["state"] == "detached"
    assert last_run(lab)["missing"] == [
        "shard 7 to 8",
        "shard 31",
        f"seed {first + 7} to {first + 8} (offset 7 to 8 in the lease) of new, old",
        f"seed {first + 31} (offset 31 in the lease) of new, old",
    ]
    assert "--collect" in lab("conclude", experiment, expect=1)

    run_array(lab, [7, 8, 31])
    lab("run", "--collect", run)
    record = last_run(lab)
    assert (record["state"], record["limitsEnforced"], len(row_files(record))) == ("completed", False, 50)
    assert not {"missing", "machine", "packages"} & record.keys()
    assert "wallSeconds" not in record["stages"][0]
    assert lab.read(lab.conclude(experiment))["outcome"] == "pass"
    assert lab.codes("mark") == {"limits-unenforced"}
    assert "expected a detached run" in lab("run", "--collect", run, expect=1)


def test_a_shell_can_evaluate_what_detach_prints(tmp_path):
    lab = Lab.start(tmp_path / "it's a café")
    line = f'eval "$(trialbook run {lab.frozen()} --detach -- echo Submitted job 1)" && touch "$TRIALBOOK_OUT/here"'
    assert "Submitted job 1" in shell(lab.root, "sh", "-ec", line)
    assert (out_of(lab) / "here").exists()


def test_a_shard_that_was_cut_short_is_not_read_as_whole(lab):
    experiment = lab.frozen("--seeds", "0-2")
    lab("run", experiment, "--detach")
    run_array(lab, range(3))
    shard = out_of(lab) / "shard-1.csv"
    shard.write_text(shard.read_text()[:-1])
    run = last_run(lab)["id"]
    assert "shard-1.csv, which stops in mid-line" in lab("run", "--collect", run, expect=1)

    shard.write_text("")
    lab("run", "--collect", run, "--partial")
    assert last_run(lab)["state"] == "interrupted"
    assert last_run(lab)["missing"][-1] == "seed 1 of new, old"


def test_a_job_for_each_task_is_submitted_and_only_the_missing_again(lab, monkeypatch):
    sbatch = lab.root / "sbatch"
    sbatch.write_text('#!/bin/sh\necho "$1" >> queue\n[ "$1" = "$LOST" ] || echo \'{"score": 1}\' > "$2/m.json"\n')
    sbatch.chmod(0o755)
    monkeypatch.setenv("PATH", f"{lab.root}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("LOST", "old1")
    lab("run", lab.frozen("--seeds", "0-1"), "--detach", "--", "sbatch", "{arm}{seed}", "{out}")
    run = last_run(lab)["id"]
    lab("run", "--collect", run, expect=1)
    assert last_run(lab)["missing"] == ["arm=old seed=1"]

    monkeypatch.delenv("LOST")
    lab("run", "--resume", run, "--detach")
    lab("run", "--collect", run)
    assert (lab.root / "queue").read_text().split() == ["new0", "old0", "new1", "old1", "old1"]


def test_a_failed_submission_is_recorded_and_can_be_made_again(lab):
    lab("run", lab.frozen(), "--detach", "--", "false", expect=1)
    assert last_run(lab)["stopReason"] == "The submission exited with code 1."
    lab("run", "--resume", last_run(lab)["id"], "--detach", "--", "true")
    assert last_run(lab)["state"] == "detached"


def test_a_detached_stage_is_followed_by_one_that_runs_here(lab):
    experiment = lab.frozen(stages=["train", "test"])
    lab("run", experiment, "--detach")
    lab("run", "--collect", last_run(lab)["id"])
    assert last_run(lab)["state"] == "waiting"
    shell(lab.root, "trialbook", "run", experiment, "--stage", "test", "--", "python", "script.py")
    assert (last_run(lab)["state"], last_run(lab)["limitsEnforced"]) == ("completed", False)
