import json
import random
import shutil
import signal
import time

import pytest

from playout.drop7 import nnue
from tests.playout.drop7.evolution.support import PLAN, analysis_of, drop7, lines_of, read_until, results, start_drop7
from tests.playout.manual import blocks, follow, parse, save_files
from tests.trialbook.support import Lab
from trialbook.files import sha256_of


def test_a_pipeline_killed_in_every_stage_ends_as_an_unbroken_one(verified, finished, plan_file):
    chance, unfinished = random.Random(3), 0
    for cue in ("game 2 ", "== leaf-swing", "epoch 0", "generation 0", "generation ", "Stopped by", "== screen"):
        with start_drop7("pipeline", plan_file, "--out", verified, "--threads", 2) as process:
            for line in process.stdout:  # an earlier kill may have come so late that this cue is past
                if line.startswith(cue):
                    break
            time.sleep(chance.uniform(0, 0.02))
            process.kill()
        unfinished += not (verified / "screen/analysis.json").exists()
    assert unfinished >= 4
    drop7("pipeline", plan_file, "--out", verified)
    assert results(verified) == results(finished)
    assert "already holds this match" in drop7("pipeline", plan_file, "--out", verified)
    assert results(verified) == results(finished)


def test_ctrl_c_does_not_wait_for_a_teacher_game_that_would_take_hours(verified, tmp_path):
    (tmp_path / "deep.json").write_text('{"teach": {"depth": 7}}')
    with start_drop7("pipeline", tmp_path / "deep.json", "--out", verified, "--threads", 1) as process:
        try:
            read_until(process, "== teach")
            while not (verified / "teach/settings.json").exists():
                time.sleep(0.01)
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
        assert "run the same command again" in process.stdout.read()
    assert not (verified / "distil").exists()


def test_a_failed_gate_stops_the_pipeline_before_any_seed_is_read(tmp_path, plan_file, monkeypatch):
    failure = {"name": "features", "passed": False, "detail": "an index is out of range"}
    monkeypatch.setattr("playout.drop7.evolution.verify.run_gates", lambda: [failure])
    for _ in range(2):
        assert "Failed: features." in drop7("pipeline", plan_file, "--out", tmp_path, expect=1)
    assert [path.name for path in tmp_path.iterdir()] == ["verify"]


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ([], "expected options for each stage"),
        ({"distill": {}}, "'distill' is not one of this pipeline's stages"),
        ({"evolve": {"generation": 3}}, "and not 'generation'"),
        ({"evolve": {"out": "elsewhere"}}, "and not 'out'"),
        ({"teach": {"depth": [3, 4]}}, "teach: depth takes one value"),
        ({"teach": {"games": False}}, "games takes a value, and not false"),
        ({"teach": {"depth": None}}, "depth takes a value, and not null"),
        ({"teach": {"strata": 1025}}, "teach: Invalid value for '--strata'"),
        ({"screen": {"games": 0}}, "screen: Invalid value for '--games'"),
        ({"evolve": {"sigma": "nan"}}, "Invalid value for '--sigma'"),
        ({"evolve": {"population": 3}}, "needs fewer --elites"),
        ({"evolve": {"plateau-every": 3}}, "no effect without --plateau"),
        ({"screen": {"reference": "fiar-d4s7"}}, "unknown policy 'fiar-d4s7'"),
        ({"screen": {"first-seed": "0xa52e0301"}}, "are not held out"),
        ({"evolve": {"generations": 100_000}}, "are not held out"),
    ],
)
def test_a_bad_plan_is_refused_before_the_first_stage(tmp_path, plan, message):
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    output = drop7("pipeline", tmp_path / "plan.json", "--out", tmp_path / "run", expect=1)
    assert message in output and "plan.json" in output
    assert not (tmp_path / "run").exists()


def test_the_manuals_plan_and_its_continuation(finished, tmp_path, monkeypatch):
    shutil.copytree(finished / "verify", tmp_path / "runs/leaf/verify")  # the gates are slow, and have just passed
    monkeypatch.chdir(tmp_path)
    save_files("training.md", tmp_path)
    plan, continuation, on_record = blocks("training.md", "sh")
    follow(plan + continuation)
    assert len(lines_of(tmp_path / "runs/leaf/screen/games.jsonl")) == 3 * 512
    assert analysis_of(tmp_path / "runs/more")["evolution"]["generations"] == 3
    assert [parse(line).command.name for line in on_record.splitlines()] == ["pipeline", "conclude"]


def test_a_continuation_screens_its_candidate_beside_both_ancestors(verified, finished, tmp_path):
    (tmp_path / "plan.json").write_text(json.dumps({name: PLAN[name] for name in ("evolve", "screen")}))
    drop7("pipeline", tmp_path / "plan.json", "--out", verified, "--from", finished / "evolve")
    hashes = {arm["arm"]: arm.get("weightsSha256") for arm in analysis_of(verified / "screen")["config"]["policies"]}
    assert hashes == {
        "candidate": sha256_of(verified / "evolve/candidate.d7nn"),
        "fair-d1s7": None,
        "warm-start": sha256_of(finished / "distil/warm-start.d7nn"),
        "earlier-winner": sha256_of(finished / "evolve/candidate.d7nn"),
    }


def test_a_candidate_is_screened_once_unchanged_and_on_unread_seeds(evolved, tmp_path):
    def screen(first_seed, out, expect):
        options = ["--depth", 1, "--games", 4, "--first-seed", first_seed, "--out", tmp_path / out]
        return drop7("screen", evolved, *options, expect=expect)

    for read in ("0xa52e030b", "0xa52e051f"):  # the teacher's last game, and the finalists'
        assert "are not held out" in screen(read, "first", 1)
    screen("0xa52e0520", "first", 0)
    assert "has had its one screen" in screen(99, "second", 1)
    nnue.write_weights(evolved / "candidate.d7nn", nnue.initial_weights(1))
    assert "has changed since its hash was recorded" in screen("0xa52e0520", "first", 1)


def test_one_command_runs_an_experiment_on_its_leases_and_registers_the_corpus(tmp_path):
    lab, counts = Lab.start(tmp_path), {"teach": 60, "evolve": 32, "screen": 16}
    parameters = PLAN | {"teach": {"depth": 1, "max-moves": 20}, "screen": {"depth": 1}}
    protocol = {
        "arms": [{"name": name} for name in ("candidate", "fair-d1s7", "warm-start")],
        "parameters": {name: options for name, options in parameters.items() if name != "leaf-swing"},
        "metrics": [{"name": "score"}],
        "design": {"units": 16},
        "contrasts": [{"name": "gain", "candidate": "candidate", "comparator": "fair-d1s7"}],
        "gates": [{"name": "better", "contrast": "gain"}],
        "rows": {"file": "screen/games.jsonl"},
        "stages": ["verify", "teach", "distil", "evolve", "screen"],
        "candidateFile": "evolve/candidate.d7nn",
        "data": {
            "role": "held-out",
            "seeds": [
                {"count": count, "stage": stage, "role": "held-out" if stage == "screen" else "training"}
                for stage, count in counts.items()
            ],
        },
    }
    (tmp_path / "protocol.json").write_text(json.dumps(protocol))
    lab("new", "experiment", "Evolve a leaf", "--protocol", "protocol.json")
    (experiment,) = (path.stem for path in tmp_path.glob("records/experiments/*.json"))
    lab("freeze", experiment)
    for _ in range(2):
        assert "is complete" in lab.shell("playout", "drop7", "pipeline", "--experiment", experiment)
    lab("conclude", experiment)
    lab("check")

    def stored(pattern):
        return [json.loads(path.read_text()) for path in tmp_path.glob(f"records/{pattern}.json")]

    (run,), (dataset,) = stored("runs/*"), stored("datasets/*")
    out, leased = tmp_path / "runs" / run["id"] / "out", {lease["stage"]: lease for lease in stored("seeds/leases/*")}
    assert run["candidate"]["sha256"] == sha256_of(out / "evolve/candidate.d7nn")
    assert dataset["sha256"] == analysis_of(out / "distil")["training"]["corpusSha256"]
    read = [(int(span["first"], 16), span["count"]) for span in analysis_of(out / "evolve")["seedsRead"]]
    assert read == [(leased[stage]["first"], counts[stage]) for stage in ("teach", "evolve")]
    assert int(lines_of(out / "screen/games.jsonl")[0]["seed"], 16) == leased["screen"]["first"]
