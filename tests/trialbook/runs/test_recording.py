"""What a run's record says of its source, machine, packages, seeds, data and files."""

import hashlib
import json
import os
import platform
import subprocess
import sys
import venv

import pytest

from tests.trialbook.runs.helpers import last_run, leases, out_of, row_files, script
from tests.trialbook.support import BIN
from trialbook.runs.artifacts import LISTING, MOST_LISTED


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_a_run_records_what_happened_and_can_be_concluded(lab):
    experiment = lab.frozen("--fresh-seeds", 4, parameters={"depth": 3})
    body = "print('to out'); print('to err', file=sys.stderr); finish(); (out / 'env.txt').write_text(json.dumps(env))"
    said = lab("run", experiment, "--param", "rate=0.1", *script(lab, body), "a b", "$HOME", "--help")

    run, (lease,) = last_run(lab), leases(lab)
    given = json.loads((out_of(lab) / "env.txt").read_text())
    assert (given["RUN"], given["STAGE"], given["ARMS"]) == (run["id"], "main", "new,old")
    assert (given["FIRST_SEED"], given["SEED_COUNT"]) == (str(lease["first"]), "4")
    assert json.loads(given["PARAMETERS"]) == {"depth": 3, "rate": "0.1"}
    assert not {"RESUME", "SMOKE"} & given.keys()
    assert lease["fresh"] and lease["role"] == "held-out"
    assert run["candidate"]["recordedAt"] <= lease["openedAt"]
    (stage,) = run["stages"]
    assert stage["command"][-4:] == ["job.py", "a b", "$HOME", "--help"]
    assert (run["state"], stage["exitCode"], run["limitsEnforced"]) == ("completed", 0, True)
    assert run["parameters"] == {"rate": "0.1"}
    assert "source" not in run  # outside git it is unknown
    log = (out_of(lab).parent / "log.txt").read_text()
    assert all(words in text for words in ("to out", "to err") for text in (said, log))
    assert lab.read(lab.conclude(experiment))["runs"] == [run["id"]]
    assert lab.codes("error") == lab.codes("mark") == set()


def test_source_state_ignores_what_runs_write_and_sees_all_else(lab):
    command = script(lab, "finish()")
    lab.git("init", "-q")
    experiment = lab.draft()
    lab.git("add", "-A")
    lab.git("commit", "-qm", "Draft")
    lab("freeze", experiment)

    def source():
        lab("run", experiment, "--again", *command)
        return last_run(lab)["source"]

    assert source().items() >= {"dirty": True, "protocolCommitted": False}.items()
    lab.git("commit", "-qam", "Freeze")
    assert source() == {"commit": lab.git("rev-parse", "HEAD").strip(), "dirty": False, "protocolCommitted": True}
    (lab.root / "helper.py").write_text("a = 1")
    untracked = source()
    assert untracked["dirty"]
    assert untracked["diffSha256"] == sha256((out_of(lab).parent / "source-1.diff").read_bytes())
    (lab.root / "helper.py").write_text("a = 2")
    assert source()["diffSha256"] != untracked["diffSha256"]
    assert len(lab.ids("machine")) == 1
    assert last_run(lab)["earlierRuns"] == lab.ids("run")[:-1]


def test_packages_are_those_of_the_commands_own_python(lab, tmp_path):
    venv.create(tmp_path / "env")
    (next((tmp_path / "env").glob("lib/*/site-packages")) / "Tiny_Lib-1.2.3.dist-info").mkdir()
    script(lab, "finish()")
    tool = lab.root / "tool"
    tool.write_text(f"#!{tmp_path}/env/bin/python\n{(lab.root / 'job.py').read_text()}")
    tool.chmod(0o755)
    (lab.root / "renv.lock").write_text("{}")
    lab("run", lab.frozen(), "--", "env", "A=1", "./tool")

    packages = last_run(lab)["packages"]
    assert packages.keys() == {"python", "tiny-lib", "trialbook", "renv.lock"}
    assert (packages["python"], packages["tiny-lib"]) == (platform.python_version(), "1.2.3")


def test_evidence_is_retained_the_rest_is_hashed_and_links_are_not_followed(lab):
    (lab.root / "private").mkdir()
    (lab.root / "private/rows.csv").write_text("arm,seed,score\nnew,0,99\n")
    body = """
        finish()
        (out / "deep/er").mkdir(parents=True)
        for name in ("deep/er/analysis.json", "deep/progress.jsonl", "deep/plot.svg", "weights.bin"):
            (out / name).write_text("{}")
        (out / "file.csv").symlink_to(pathlib.Path("private/rows.csv").resolve())
        (out / "folder").symlink_to(pathlib.Path("private").resolve())
        (out / "latest.csv").symlink_to("rows.csv")
        os.mkfifo(out / "pipe.csv")
    """
    lab("run", lab.frozen(rows={"keep": ["*.svg"]}), *script(lab, body))

    run = last_run(lab)
    kept = {"rows.csv", "deep/er/analysis.json", "deep/progress.jsonl", "deep/plot.svg"}
    assert {entry["path"] for entry in run["artifacts"] if entry["retained"]} == kept
    hashed = [entry for entry in run["artifacts"] if not entry["retained"]]
    assert hashed == [{"path": "weights.bin", "sha256": sha256(b"{}"), "bytes": 2, "retained": False}]
    assert row_files(run) == {"rows.csv": {}}
    assert (lab.root / "records/artifacts/.gitattributes").read_text() == "* -text\n"
    assert lab.codes("error") == set()


def test_many_files_go_into_one_retained_list(lab):
    body = f"finish(); [(out / f'{{n}}.bin').write_text(str(n)) for n in range({MOST_LISTED + 1})]"
    lab("run", lab.frozen(), *script(lab, body))

    run = last_run(lab)
    assert [entry["path"] for entry in run["artifacts"]] == ["rows.csv", LISTING]
    listing = lab.root / "records/artifacts" / run["id"] / LISTING
    assert len(listing.read_text().splitlines()) == MOST_LISTED + 1
    assert f"{sha256(b'7')}  7.bin\n" in listing.read_text()


def test_a_dataset_is_verified_and_handed_over(lab):
    data = lab.root / "test.csv"
    data.write_text("x\n1\n")
    dataset = lab.new("dataset", "test.csv", "--role", "held-out")
    experiment = lab.frozen("--dataset", dataset)
    command = script(lab, "assert open(env['DATASET']).read() == 'x\\n1\\n'; finish()")

    data.rename(lab.root / "moved.csv")
    assert "--dataset PATH" in lab("run", experiment, *command, expect=1)
    data.write_text("x\n2\n")
    assert "test.csv has the hash" in lab("run", experiment, *command, expect=1)
    assert "none of the protocol's" in lab("run", experiment, "--dataset", "test.csv", *command, expect=1)
    assert lab.ids("run") == []
    lab("run", experiment, "--dataset", "moved.csv", *command)
    assert last_run(lab)["datasets"] == [{"id": dataset, "sha256": sha256(b"x\n1\n")}]


@pytest.mark.parametrize("word", ["copy.txt", "--data=copy.txt", "cat < copy.txt | wc"])
def test_held_out_data_under_another_name_counts_as_read(lab, word):
    for name in ("test.csv", "copy.txt"):
        (lab.root / name).write_text("x\n1\n")
    dataset = lab.new("dataset", "test.csv", "--role", "held-out")
    experiment, command = lab.frozen(), script(lab, "finish()")

    assert "never reads held-out data" in lab("run", experiment, "--smoke", *command, word, expect=1)
    lab("run", experiment, *command, word)
    assert [read["id"] for read in last_run(lab)["datasets"]] == [dataset]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--", "no-such-program"], 1, "no such program"),
        (["--", "script.py"], 1, "Put its interpreter before it"),
        (["--", "python script.py > rows.csv"], 1, "no shell in between"),
        (["python", "script.py"], 2, "Put `--` before"),
        ([], 2, "Give the command"),
        (["--stage", "other", "--", "true"], 1, "the protocol's stages are main"),
        (["--jobs", "2", "--", "true"], 1, "--jobs needs"),
        (["--smoke", "--detach"], 2, "cannot be used with"),
        (["--shards", "3", "--", "true"], 2, "--shards needs --detach"),
        (["--param", "rate", "--", "true"], 2, "NAME=VALUE"),
    ],
)
def test_a_mistyped_command_costs_nothing(lab, arguments, code, message):
    assert message in lab("run", lab.frozen("--fresh-seeds", 4), *arguments, expect=code)
    assert lab.ids("run") == lab.ids("lease") == list(lab.root.glob("runs/RUN-*")) == []


def test_only_a_frozen_protocol_runs(lab):
    assert "Freeze it first" in lab("run", lab.draft(), "--", "true", expect=1)


def test_recovery_is_cheap_to_import():
    question = "import sys, trialbook.runs.recovery; print({'psutil', 'pandas', 'numpy', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", question], text=True).strip() == "set()"


def test_at_a_terminal_the_command_has_one_for_its_progress_bar(lab):
    ours, theirs = os.openpty()
    command = [
        BIN / "trialbook",
        "run",
        lab.frozen(),
        *script(lab, "print(sys.stderr.isatty(), file=sys.stderr); finish()"),
    ]
    subprocess.run(command, cwd=lab.root, stderr=theirs, check=True)
    with os.fdopen(ours, "rb") as terminal:
        assert b"True\r\n" in [terminal.readline(), terminal.readline()]
    assert (out_of(lab).parent / "log.txt").read_bytes().endswith(b"\nTrue\n")
    os.close(theirs)
