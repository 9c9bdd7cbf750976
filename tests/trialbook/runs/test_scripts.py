"""Scripts as they are: placeholders, printed rows, files in the current directory, and --smoke."""

import json
import os

import pytest

from tests.trialbook.runs.helpers import hanging, last_run, out_of, records_text, row_files, script, started, until

ARGUMENTS = "arm, seed = sys.argv[1], int(sys.argv[2]); score = seed * seed / 10 + (arm == 'new') * (1 + seed / 10)\n"
TO_PATH = ARGUMENTS + "open(sys.argv[3], 'a').write(f'score\\n{score}\\n')"
TASKS = ("{arm}", "{seed}")


def assert_concludes(lab, experiment):
    result = lab.read(lab.conclude(experiment))
    assert (result["outcome"], result["contrasts"][0]["n"]) == ("pass", 3)
    assert result["contrasts"][0]["meanDelta"] == pytest.approx(1.1)


@pytest.mark.parametrize(("path", "name"), [("{out}/m.csv", "m.csv"), ("{out}.csv", "out.csv")])
def test_a_command_is_run_for_each_arm_and_seed(lab, path, name):
    experiment = lab.frozen("--seeds", "0-2")
    lab("run", experiment, *script(lab, TO_PATH), *TASKS, path)
    assert row_files(last_run(lab)) == {
        f"tasks/arm={arm}/seed={seed}/{name}": {"arm": arm, "seed": str(seed)}
        for arm in ("new", "old")
        for seed in range(3)
    }
    assert last_run(lab)["stages"][0]["tasks"] == 6
    assert_concludes(lab, experiment)


def test_other_braces_stay_as_typed_and_out_alone_runs_once(lab):
    command = script(lab, "finish(); open('calls', 'a').write(json.dumps(sys.argv[1:]))")
    lab("run", lab.frozen(), *command, "{out}", '{"a": {b}}', "{}", "${seed}", "{SEED}")
    assert json.loads((lab.root / "calls").read_text()) == [str(out_of(lab)), '{"a": {b}}', "{}", "${seed}", "{SEED}"]


def test_an_arms_name_is_never_a_path_or_a_placeholder(lab):
    arms = ["../up", "a b/{seed}"]
    experiment = lab.frozen("--seeds", "0-0", arms=[{"name": arm} for arm in arms], contrasts=[], gates=[])
    lab("run", experiment, *script(lab, "assert sys.argv[1] == env['ARM']; finish()"), "{arm}")
    assert sorted(labels["arm"] for labels in row_files(last_run(lab)).values()) == arms


def test_several_tasks_run_at_once(lab):
    body = """
        pathlib.Path(env["ARM"]).touch()
        while not (os.path.exists("new") and os.path.exists("old")):
            time.sleep(0.01)
        finish()
    """
    lab("run", lab.frozen(limits={"wallSeconds": 30}), "--jobs", 2, *script(lab, body), "{arm}")


@pytest.mark.parametrize(
    ("rows", "body", "words"),
    [
        (
            {"columns": {"score": "{arm}_acc"}},
            "print(f'new_acc,old_acc\\n{1 + 1.1 * int(sys.argv[1])},{sys.argv[1]}')",
            ["{seed}"],
        ),
        (
            {"columns": {"score": "acc"}},
            ARGUMENTS + "print('epoch 1\\n{\"loss\": 2}'); print(json.dumps({'acc': score}, indent=2))",
            TASKS,
        ),
        (
            {},
            ARGUMENTS
            + "(out / 'config.json').write_text('{\"a\": 1}'); print(f'Start, now\\nscore;n\\n{score};1\\nbye')",
            TASKS,
        ),
        ({"file": "results.csv"}, ARGUMENTS + "open('results.csv', 'a').write(f'score\\n{score}\\n')", TASKS),
        (
            {"file": "r/{arm}-{seed}.csv"},
            ARGUMENTS
            + "os.makedirs('r', exist_ok=True); open(f'r/{arm}-{seed}.csv', 'w').write(f'score\\n{score}\\n')",
            TASKS,
        ),
    ],
    ids=["wide and printed", "JSON among chatter", "CSV among chatter", "one name for all", "a name for each"],
)
def test_rows_are_taken_from_where_the_script_puts_them(lab, rows, body, words):
    experiment = lab.frozen("--seeds", "0-2", rows=rows)
    lab("run", experiment, *script(lab, body), *words)
    assert_concludes(lab, experiment)


def test_a_stale_file_is_never_taken(lab):
    stale = lab.root / "results.csv"
    stale.write_text("arm,seed,score\nnew,0,99\n")
    assert "never taken" in lab("run", lab.frozen(rows={"file": "results.csv"}), *script(lab, ""), expect=1)
    run = last_run(lab)["id"]
    append = script(lab, "open('results.csv', 'a').write('old,0,1\\n')")
    assert "Move it away" in lab("run", "--resume", run, *append, expect=1)
    assert stale.exists()
    assert last_run(lab)["artifacts"] == []

    lab("run", "--resume", run, *script(lab, "open('results.csv', 'w').write(rows())"))
    assert "99" not in (out_of(lab) / "results.csv").read_text()


def test_tasks_that_overwrite_each_other_are_stopped(lab):
    experiment = lab.frozen(rows={"file": "results.csv"})
    command = script(lab, "open('results.csv', 'w').write(rows())")
    assert "--jobs 1" in lab("run", experiment, "--jobs", 2, *command, "{arm}", expect=1)
    assert last_run(lab)["artifacts"] == []
    lab("run", "--resume", last_run(lab)["id"], "--jobs", 1)
    assert len(row_files(last_run(lab))) == 2


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("open(sys.argv[1], 'w')", "write {out}/rows.csv"),
        ("open('results.csv', 'w').write(rows())", '"rows": {"file": "results.csv"}'),
        ("print({'score': 1})", "with double quotes"),
        ("(out / 'rows.csv').write_text(rows().replace('score', 'points'))", "points"),
        ("(out / 'rows.csv').write_text(rows().replace('old', 'base'))", "old has no rows"),
    ],
)
def test_a_smoke_test_says_what_to_do(lab, body, advice):
    assert advice in lab("run", lab.draft(), "--smoke", *script(lab, body), "{out}", expect=1)


def test_a_smoke_test_records_nothing_and_spends_nothing_held_out(lab):
    (lab.root / "test.csv").write_text("x\n1\n")
    (lab.root / "toy.csv").write_text("x\n2\n")
    dataset = lab.new("dataset", "test.csv", "--role", "held-out")
    lab.new("lease", "9-11", "--outside", "A colleague", "--role", "final")
    experiment = lab.draft("--seeds", "0-7", "--role", "held-out", "--dataset", dataset)
    before, command = records_text(lab), script(lab, "finish(); open('env', 'w').write(json.dumps(env))")

    assert "Smoke test passed" in lab("run", experiment, "--smoke", *command)
    given = json.loads((lab.root / "env").read_text())
    assert (given["SMOKE"], given["FIRST_SEED"], given["SEED_COUNT"]) == ("1", "12", "2")
    assert "test.csv" not in str(given)
    lab("run", experiment, "--smoke", "--dataset", "toy.csv", *command)
    assert json.loads((lab.root / "env").read_text())["DATASET"] == str(lab.root / "toy.csv")
    assert "never reads" in lab("run", experiment, "--smoke", "--dataset", "test.csv", *command, expect=1)
    assert records_text(lab) == before


def test_a_task_killed_midway_is_redone_cleanly_and_no_other_is(lab):
    body = "open('calls', 'a').write(' '.join(sys.argv[1:3]) + '\\n')\n" + TO_PATH
    body += "\nif (arm, seed) == ('old', 1) and not os.path.exists('second'): hang()"
    experiment = lab.frozen("--seeds", "0-2")
    with started(lab, experiment, "--jobs", "1", *script(lab, body), *TASKS, "{out}/m.csv"):
        hanging(lab)
    until(lambda: last_run(lab)["state"] == "interrupted")
    assert last_run(lab)["missing"] == ["arm=old seed=1", "arm=new seed=2", "arm=old seed=2"]
    assert len(row_files(last_run(lab))) == 3

    (lab.root / "second").touch()
    lab("run", "--resume", last_run(lab)["id"])
    calls = (lab.root / "calls").read_text().splitlines()
    assert calls == ["new 0", "old 0", "new 1", "old 1", "old 1", "new 2", "old 2"]
    assert_concludes(lab, experiment)


def test_redoing_a_task_keeps_what_an_earlier_stage_left_in_its_folder(lab):
    lab("run", lab.frozen(stages=["train", "test"]), *script(lab, "(out / 'model').touch()"), "{arm}")
    run = last_run(lab)["id"]
    lab("run", "--resume", run, *script(lab, "(out / 'half').touch(); 1 / 0"), "{arm}", expect=1)
    assert os.listdir(out_of(lab) / "tasks/arm=new") == ["model"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("sys.exit(4) if env['SEED'] == '1' else finish()", "The task seed=1 exited with code 4."),
        ("env['SEED'] == '1' or finish()", "No rows came from seed=1."),
    ],
)
def test_one_bad_task_is_named_and_does_not_stop_the_rest(lab, body, reason):
    lab("run", lab.frozen("--seeds", "0-3"), *script(lab, body), "{seed}", expect=1)
    run = last_run(lab)
    assert (run["state"], run["stopReason"], run["missing"]) == ("failed", reason, ["seed=1"])
    assert len(row_files(run)) == 3


def test_a_broken_command_is_not_tried_for_every_seed(lab):
    command = script(lab, "open('calls', 'a').write('x'); 1 / 0")
    lab("run", lab.frozen(), "--jobs", 1, *command, "{seed}", expect=1)
    assert (lab.root / "calls").read_text() == "xxx"


@pytest.mark.parametrize(
    ("options", "message"), [(("--units", 4), "no seeds"), (("--fresh-seeds", 10**9), "over the limit")]
)
def test_seeds_that_cannot_be_run_one_by_one_are_refused(lab, options, message):
    assert message in lab("run", lab.frozen(*options), "--", "true", "{seed}", expect=1)
    assert lab.ids("run") == []


def test_a_glob_does_not_take_data_that_an_early_stage_prepares(lab):
    experiment = lab.frozen(stages=["prepare", "test"], rows={"file": "*.csv"})
    lab("run", experiment, *script(lab, "open('data.csv', 'w').write('x')"))
    lab("run", experiment, "--stage", "test", *script(lab, "open('data.csv').read(); open('r.csv', 'w').write(rows())"))
    assert row_files(last_run(lab)) == {"r.csv": {}}
