"""Finished work, brought in as it is."""

import json
import os
import random
import sys
from datetime import UTC, datetime

import trialbook
from tests.trialbook.support import Lab, shell

ARMS = ("--candidate", "new", "--comparator", "old")


def rows(seed, header="arm,seed,accuracy"):
    generator = random.Random(seed)
    lines = (
        f"{arm},{n},{base + generator.random() / 50:.4f}\n"
        for arm, base in (("new", 0.8), ("old", 0.7))
        for n in range(5)
    )
    return f"{header}\n{''.join(lines)}"


def test_forty_files_become_a_site_with_a_chart_each_in_three_commands(tmp_path):
    names = [f"study-{number}.csv" for number in range(40)]
    for number, name in enumerate(names):
        (tmp_path / name).write_text(rows(number))
        os.utime(tmp_path / name, (0, datetime(2021, 3, 1 + number % 28, tzinfo=UTC).timestamp()))
    shell(tmp_path, "trialbook", "init", ".")
    shell(tmp_path, "trialbook", "import", *names, *ARMS)
    shell(tmp_path, "mkdocs", "build", "--strict")

    lab = Lab(tmp_path)
    assert len(lab.ids("result")) == 40
    for result in lab.ids("result"):
        assert result.startswith("RS-202103")
        page = (tmp_path / f"site/records/{result}.html").read_text()
        assert "tb-figure" in page and "retrospective" in page.lower()
    results = trialbook.load(tmp_path / "records").results()
    assert results[["outcome", "tier", "preregistered", "recomputed"]].drop_duplicates().values.tolist() == [
        ["pass", "exploratory", "no", True]
    ]
    run = lab.ids("run")[0]
    assert not {"source", "machine", "stages"} & set(lab.read(run))
    assert "unknown" in (tmp_path / f"site/records/{run}.html").read_text().lower()

    before = sorted((tmp_path / "records").rglob("*"))
    assert lab("import", *names, *ARMS).count("already imported") == 40
    assert sorted((tmp_path / "records").rglob("*")) == before


def test_a_bad_file_writes_nothing_and_holds_up_no_other(lab):
    (lab.root / "bad.csv").write_text(rows(0).replace("old", "older"))
    (lab.root / "good.csv").write_text(rows(1))
    assert "bad.csv: there is no arm 'old'" in lab(
        "import", "bad.csv", "good.csv", *ARMS, "--metric", "accuracy", expect=1
    )
    assert [len(lab.ids(kind)) for kind in ("experiment", "run", "result")] == [1, 1, 1]


def test_an_import_that_broke_off_goes_on(lab):
    (lab.root / "rows.csv").write_text(rows(1))
    lab("import", "rows.csv", *ARMS, "--date", "2019-05-06")
    lab.path(lab.ids("result")[0]).unlink()
    lab("import", "rows.csv", *ARMS, "--date", "2019-05-06")
    assert [len(lab.ids(kind)) for kind in ("experiment", "run", "result")] == [1, 1, 1]
    assert lab.read("RS-*")["createdAt"].startswith("2019-05-06")


def test_json_lines_keep_the_dates_that_they_hold(lab):
    lines = [
        {"arm": arm, "seed": seed, "score": seed + gain, "date": f"2020-02-0{seed + 1}T10:00:00+01:00"}
        for arm, gain in (("new", 1), ("old", 0))
        for seed in range(3)
    ]
    (lab.root / "rows.jsonl").write_text("\n".join(map(json.dumps, lines)))
    lab("import", "rows.jsonl", *ARMS)
    run = lab.read("RUN-*")
    assert (run["startedAt"], run["endedAt"]) == ("2020-02-01T09:00:00.000Z", "2020-02-03T09:00:00.000Z")

    lines[0]["date"] = "2020-02-01T10:00:00"
    (lab.root / "rows.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert "some of its times have a zone" in lab("import", "rows.jsonl", *ARMS, expect=1)


def test_a_bare_playout_folder(lab):
    lab.shell("playout", "drop7", "play", "random", "centre", "--first-seed", "7", "--games", "32", "--out", "played")
    lab("import", "played", "--candidate", "random", "--comparator", "centre")
    run = lab.read("RUN-*")
    assert [artifact["path"] for artifact in run["artifacts"]] == ["games.jsonl", "analysis.json"]
    assert run["imported"] == {"source": "played", "datedBy": "data"}
    assert lab.read("RS-*")["contrasts"][0]["n"] == 32
    assert (lab.codes("error"), lab.codes("mark")) == (set(), {"retrospective"})


MLFLOW = """
import mlflow
mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.set_experiment("tuning")
def log(optimiser, seed, accuracy, status="FINISHED"):
    mlflow.start_run()
    mlflow.log_params({"optimiser": optimiser, "seed": seed})
    mlflow.log_metric("accuracy", accuracy)
    mlflow.end_run(status)
log("new", 2, 0.1, "FAILED")
for seed in range(5):
    log("new", seed, 0.9 + seed / 100)
    log("old", seed, 0.8 + seed / 200)
mlflow.search_runs().to_csv("export.csv")
"""


def test_an_export_from_a_real_mlflow(lab):
    lab.shell(sys.executable, "-c", MLFLOW, MLFLOW_DISABLE_TELEMETRY="true", DO_NOT_TRACK="true")
    assert str(lab.root) in (lab.root / "export.csv").read_text()
    lab("import", "export.csv", *ARMS)
    result = lab.read("RS-*")
    (contrast,) = result["contrasts"]
    assert (contrast["metric"], contrast["n"], round(contrast["meanDelta"], 9)) == ("accuracy", 5, 0.11)
    assert result["outcome"] == "pass"
    assert "(FAILED)" in result["limitations"][0]
    assert lab.read("RUN-*")["imported"]["datedBy"] == "data"
    assert not any(
        str(lab.root).encode() in path.read_bytes() for path in lab.root.glob("records/**/*.*") if path.is_file()
    )
    assert "already imported" in lab("import", "export.csv", *ARMS)
    assert lab.findings("error") == []
