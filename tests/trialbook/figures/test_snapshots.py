import hashlib
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.trialbook.figures.support import (
    ROWS,
    figure_html,
    lines,
    open_page,
    part_of,
    payload_of,
    run_with,
    snapshot_file,
    study_with,
    write_spec,
)
from trialbook.figures.store import files_of, read_snapshot, write_snapshot
from trialbook.records.notebook import load_notebook

XY = {"x": "step", "y": "loss"}


def take(lab, run, file, series, kind="line", **rest):
    write_spec(lab, "f", kind, {"record": run[-8:], "file": file}, series, **rest)
    lab("snapshot", "f")
    return part_of(lab, "f")


def forge(lab, owner, name, place, column):
    """Change one number, and make the file's own hash agree."""
    notebook = load_notebook(lab.root / "records")
    figures = read_snapshot(notebook, owner)
    figures[name]["parts"][place]["columns"][column][0] += 1
    write_snapshot(notebook, owner, figures)


@pytest.mark.parametrize(
    ("file", "series", "kind", "columns"),
    [
        ("log.csv", {"x": "step", "y": '"val/acc"'}, "line", {"x": [1, 2, 3], "y": [0.5, None, 0.75]}),
        ("log.csv", {"where": "loss < `0.6`", **XY}, "line", {"x": [2, 3], "y": [0.5, 0.25]}),
        ("flags.csv", {"where": "kept", "y": "v"}, "line", {"x": [0], "y": [1]}),
        ("log.csv", {"rows": "[-1:]", "x": "note", "y": "loss"}, "bar", {"x": ["c"], "y": [0.25]}),
        ("steps.jsonl", {"where": "arm == 'b'", "x": "step", "y": "m.v"}, "line", {"x": [1, 3, 5], "y": [1, 9, 25]}),
        (
            "steps.jsonl",
            {"x": "arm", "y": "m.v", "aggregate": "median", "band": "range"},
            "dot",
            {"x": ["a", "b"], "y": [4, 9], "n": [3, 3], "lo": [0, 1], "hi": [16, 25]},
        ),
        ("steps.jsonl", {"x": "step"}, "histogram", {"x": [*range(6)], "y": [1] * 6, "end": [*range(1, 7)]}),
        ("report.json", {"x": "curve.t", "y": "curve.v"}, "line", {"x": [1, 2, 3], "y": [4, 5, 6]}),
        ("report.json", {"rows": "curve.v", "y": "@"}, "sparkline", {"x": [0, 1, 2], "y": [4, 5, 6]}),
        ("report.json", {"rows": "by", "x": "key", "y": "value"}, "bar", {"x": ["p", "q"], "y": [1, 2]}),
    ],
)
def test_a_snapshot_holds_just_the_selected_values_with_their_source(study, file, series, kind, columns):
    lab, run, _ = study
    part = take(lab, run, file, series, kind)
    assert part["columns"] == columns
    sha256 = hashlib.sha256((lab.root / "records" / "artifacts" / run / file).read_bytes()).hexdigest()
    assert part["files"] == [{"run": run, "path": file, "sha256": sha256}]
    assert part["selection"]["fields"]["x" if "x" in series else "y"] in series.values()
    assert lab.findings("error") == []


@pytest.mark.parametrize(
    ("file", "series", "rest", "words"),
    [
        (
            "log.csv",
            {"x": "step", "y": "los"},
            {},
            "no field 'los'. The fields are: step, loss, val/acc, note. Did you",
        ),
        ("log.csv", {"where": "nte == 'a'", **XY}, {}, "no field 'nte'. The fields are: step, loss"),
        ("report.json", {"rows": "curve.w", "y": "@"}, {}, "no field 'w'. The fields are: t, v."),
        ("report.json", {"y": "curve.v.first"}, {}, "is asked of a list"),
        ("logs.csv", XY, {}, "has no file 'logs.csv'. Its files are: "),
        ("log.csv", {"x": "step", "y": "note"}, {}, "y must be a number, but 'note' holds \"a\""),
        ("log.csv", {"x": "step", "y": "val/acc"}, {}, "goes in double quotes"),
        ("log.csv", {"where": "note == 'z'", **XY}, {}, "selects no rows"),
        ("rows.csv", {"x": "seed", "y": "score"}, {}, "Several rows have x = 0"),
        ("log.csv", XY, {"x": {"scale": "time"}}, "expected an ISO 8601 time"),
        ("log.csv", {"value": "loss", **XY}, {}, "series[0].value: A line figure does not use it"),
        ("log.csv", XY, {"tilte": "x"}, "tilte: There is no such field"),
    ],
)
def test_a_bad_spec_is_refused_with_its_file_and_cause(study, file, series, rest, words):
    lab, run, _ = study
    write_spec(lab, "f", "line", {"record": run, "file": file}, series, **rest)
    said = lab("snapshot", "f", expect=1)
    assert words in said
    assert "f.json" in said
    assert not snapshot_file(lab, "f").exists()


def test_a_figure_combines_runs_and_is_drawn_without_their_working_folders(study):
    lab, first, _ = study
    second, _ = study_with(lab, {"log.csv": "step;loss\r\n1;0,7\r\n2;0,1\r\n"})
    sources = [{"record": run, "file": "log.csv"} for run in (first, second)]
    write_spec(lab, "f", "line", sources[0], {"name": "one", **XY}, {"name": "two", "source": sources[1], **XY})
    lab("snapshot")
    shutil.rmtree(lab.root / "runs")
    html = figure_html(lab, "f")
    assert payload_of(html)["rows"][2:] == [["one", "3", "0.25"], ["two", "1", "0.7"], ["two", "2", "0.1"]]
    assert f"records/{first}.html" in html
    assert f"records/{second}.html" in html
    notebook = load_notebook(lab.root / "records")
    assert [path.stem for path in files_of(notebook, {first})] == [first]
    assert [path.stem for path in files_of(notebook, {first, second})] == [first, "f", "f"]


def test_conclude_gives_a_result_its_figures_and_those_of_its_learning_run(study):
    lab, run, result = study
    notebook = load_notebook(lab.root / "records")
    (contrast,) = lab.read(result)["contrasts"]
    assert list(read_snapshot(notebook, result)) == [contrast["name"], "arms"]
    assert list(read_snapshot(notebook, run)) == ["teacher", "loss", "fitness", "candidates"]
    assert np.mean(part_of(lab, result, contrast["name"], "source")["columns"]["y"]) == contrast["meanDelta"]
    assert part_of(lab, run, "fitness", "markers[1]")["columns"]["value"] == [29]
    assert "already up to date: 2" in lab("snapshot")


def test_an_unpaired_contrast_by_case_where_lower_is_better(lab):
    rows = [
        (arm, f"{arm}{n}", case, 5 + (arm == "old") + n / 10)
        for arm in ("new", "old")
        for n in range(3)
        for case in "xy"
    ]
    text = "arm,unit,case,loss\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    options = (
        "--units",
        "3",
        "--unit",
        "unit",
        "--unpaired",
        "--case",
        "case",
        "--metric",
        "loss",
        "--lower-is-better",
    )
    experiment = lab.frozen(*options, "--margin", "0.5")
    lab.run_rows(experiment, text)
    result = lab.conclude(experiment)
    name = lab.read(result)["contrasts"][0]["name"]
    html = figure_html(lab, f"{result}/{name}")
    assert len(payload_of(html)["plots"]) == 1
    assert "gate at 0.5" in html  # a gain of -0.5 is a loss higher by 0.5
    assert [row[:2] for row in payload_of(figure_html(lab, f"{result}/{name}-cases"))["rows"]] == [
        ["x", "-1"],
        ["y", "-1"],
    ]


def test_a_run_still_going_gives_a_partial_snapshot_that_conclude_replaces(lab):
    experiment = lab.frozen(stages=["train", "screen"], rows={"file": "rows.csv", "keep": ["*"]})
    progress = lines({"generation": n, "mean": n + 10} for n in range(3))
    run = run_with(lab, experiment, {"progress.jsonl": progress[:-9]}, "--stage", "train")
    write_spec(lab, "live", "line", {"record": run, "file": "progress.jsonl"}, {"x": "generation", "y": "mean"})
    write_spec(
        lab, "later", "strip", {"record": run, "file": "rows.csv", "stage": "screen"}, {"x": "arm", "y": "score"}
    )
    assert "Partial: taken on 20" in lab("snapshot")
    assert part_of(lab, "live")["columns"]["y"] == part_of(lab, run, "fitness")["columns"]["y"] == [10, 11]
    assert "Partial: taken on 20" in figure_html(lab, "live")
    later = figure_html(lab, "later")
    assert "The stage screen has left no artifact" in later
    assert not any(tag in later for tag in ("<script", "<img", "<table"))
    assert lab.findings("error") == []

    (lab.root / "given" / experiment / "progress.jsonl").write_text(progress)
    (lab.root / "given" / experiment / "rows.csv").write_text(ROWS)
    lab.shell("trialbook", "run", "--resume", run, "--stage", "screen", "--", "python", "leave.py")
    assert "snapshot-partial" in lab.codes("warning")
    lab.conclude(experiment)
    assert part_of(lab, "live")["columns"]["y"] == part_of(lab, run, "fitness")["columns"]["y"] == [10, 11, 12]
    assert "Partial" not in figure_html(lab, "live") + figure_html(lab, run)
    assert len(payload_of(figure_html(lab, "later"))["rows"]) == 16
    assert lab.findings("warning") == []


def test_a_null_stage_says_so_and_foreign_progress_fields_do_not_stop_conclude(lab):
    files = {"analysis.json": {"teacher": None}, "progress.jsonl": lines([{"generation": "first", "mean": 1}])}
    run, _ = study_with(lab, files)
    html = figure_html(lab, run)
    assert "holds no data at teacher" in html
    assert "<script" not in html
    assert "must be a number" in lab("snapshot", run)


def test_a_snapshot_that_disagrees_is_an_error_until_it_is_taken_again(study):
    lab, run, result = study
    take(lab, run, "log.csv", XY)
    forge(lab, "f", "f", "series[0]", "y")
    forge(lab, result, "arms", "series[0]", "y")
    errors = lab.findings("error")
    assert [error["code"] for error in errors] == ["snapshot-differs"] * 2
    assert "columns.y[0] it has 1.9, and the source gives 0.9" in errors[0]["message"]
    lab("snapshot")
    assert lab.findings("error") == []

    path = snapshot_file(lab, "f")
    path.write_text(json.dumps(json.loads(path.read_text()), indent=4), newline="\r\n")
    write_spec(lab, "f", "line", {"record": run, "file": "log.csv"}, XY, title="Another title")
    for record in (run, result):
        with lab.editing(record) as stored:
            stored.pop("authors", None)
    lab("note", result, "A note changes no figure.")
    assert lab.findings("error") == []
    path.write_text(path.read_text().replace("0.25", "0.2"))
    assert lab.codes("error") == {"snapshot-stale"}
    lab("snapshot")
    write_spec(lab, "f", "line", {"record": run, "file": "log.csv"}, XY | {"y": "step"})
    assert lab.codes("error") == {"snapshot-stale"}


def test_a_result_snapshot_from_a_version_with_other_standard_figures_still_opens(study):
    lab, _, result = study
    drawn = payload_of(figure_html(lab, f"{result}/arms"))
    notebook = load_notebook(lab.root / "records")
    write_snapshot(notebook, result, {"another": read_snapshot(notebook, result)["new-vs-old"]})
    assert lab.findings("error") == lab.findings("warning") == []
    assert payload_of(figure_html(lab, f"{result}/arms")) == drawn


def test_times_with_and_without_a_zone_are_not_mixed(lab):
    files = {
        "mixed.csv": "at,v\n2027-01-02T09:00+09:00,1\n2027-01-02 08:00,2\n",
        "zoned.csv": "at,v\n2027-01-02T09:00+09:00,1\n2027-01-02T01:00Z,2\n",
        "plain.csv": "at,v\n2027-01-02,1\n2027-01-02 01:00,2\n",
    }
    run, _ = study_with(lab, files)
    for name in files:
        write_spec(lab, name[:-4], "line", {"record": run, "file": name}, {"x": "at", "y": "v"}, x={"scale": "time"})
    assert "with and without a zone" in lab("snapshot", expect=1)
    assert part_of(lab, "zoned")["columns"] == part_of(lab, "plain")["columns"]


def test_a_withdrawn_result_blocks_nothing_and_its_wrong_snapshot_is_not_drawn(study):
    lab, run, result = study
    forge(lab, result, "arms", "series[0]", "y")
    lab("retract", result, "--reason", "It was wrong.")
    assert lab.findings("error") == []
    assert "are not shown" in figure_html(lab, f"{result}/arms")
    lab("retract", run, "--reason", "Its files were lost.")
    shutil.rmtree(lab.root / "records" / "artifacts" / run)
    assert lab.findings("error") == []
    assert f"Invalidated: {run}" in figure_html(lab, f"{run}/loss")


def test_a_result_without_its_snapshot_is_a_warning(study):
    lab, _, result = study
    snapshot_file(lab, result).unlink()
    assert lab.codes("warning") == {"snapshot-missing"}
    lab("snapshot", result[-8:])
    assert lab.findings("warning") == []


def test_a_million_rows_give_a_small_snapshot_that_keeps_its_spikes(lab):
    values = np.random.default_rng(5).normal(size=1_000_000).round(6)
    spikes = {123_457: 40, 500_001: -35, 999_998: 25}
    values[list(spikes)] = list(spikes.values())
    text = "step,loss\n" + "".join(f"{step},{value}\n" for step, value in enumerate(values.tolist()))
    run, _ = study_with(lab, {"big.csv": text}, rows={"file": "rows.csv"})
    part = take(lab, run, "big.csv", XY)
    assert snapshot_file(lab, "f").stat().st_size < 200_000
    assert spikes.items() <= dict(zip(part["columns"]["x"], part["columns"]["y"], strict=True)).items()
    assert "Thinned from 1,000,000 points to " in (html := figure_html(lab, "f"))
    assert "min-max buckets" in html

    shutil.rmtree(lab.root / "runs")  # the file was recorded by its hash alone
    assert "Unchanged" in lab("snapshot", "f")
    assert lab.codes("warning") == {"snapshot-unverified"}
    assert "Unverified: big.csv was not retained" in html


@pytest.mark.parametrize(
    ("kind", "series"),
    [
        ("scatter", {"x": "a", "y": "y", "by": "arm", "point": "id"}),
        ("strip", {"x": "arm", "y": "y", "point": "id"}),
        ("line", {"x": "a", "y": "y", "lo": "a", "by": "arm"}),
        ("vega-lite", {"fields": {"a": "a", "y": "y", "id": "id"}}),
    ],
)
def test_every_way_of_thinning_keeps_real_rows_and_the_outliers(study, kind, series):
    lab, _, result = study
    noise = np.random.default_rng(1)
    rows = pd.DataFrame({"a": noise.random(12_000), "y": noise.normal(size=12_000), "arm": list("pq") * 6000})
    rows["id"] = [f"a-long-name-of-unit-{n:020}" for n in rows.index]
    rows.loc[[77, 9000], "y"] = 50, -50
    with lab.editing(result) as stored:
        stored["metrics"] = {"rows": rows.to_dict("records")}
    own = {"vegaLite": {"mark": "point"}} if kind == "vega-lite" else {}
    write_spec(lab, "f", kind, {"record": result}, {"rows": "metrics.rows", **series}, **own)
    assert "Thinned from 12,000" in lab("snapshot", "f")
    assert {50, -50} <= set(part_of(lab, "f")["columns"]["y"]) <= set(rows["y"])
    assert snapshot_file(lab, "f").stat().st_size < 200_000


def test_specs_alone_draw_upstreams_training_curve_and_arms(lab, shared):
    result = "RS-20260903T163321Z-733076b5"
    (lab.root / "records" / "results").mkdir(exist_ok=True)
    shutil.copy(shared / "upstream" / "research" / "results" / f"{result}.json", lab.root / "records" / "results")
    blocks = {"rows": "metrics.training.tenGenerationBlocks"}
    write_spec(
        lab,
        "training",
        "line",
        {"record": result},
        blocks | {"name": "population", "y": "populationMean", "hi": "best", "point": "generations"},
        blocks | {"name": "top four", "y": "top4Mean"},
        x={"label": "block of ten generations"},
    )
    write_spec(lab, "arms", "bar", {"record": result}, {"rows": "metrics.arms", "x": "key", "y": "mean"})
    lab("snapshot")
    assert lab.findings("error") == []
    curve, arms = (payload_of(figure_html(lab, name)) for name in ("training", "arms"))
    assert len(curve["plots"][0]["data"]["line"]) == 30
    assert curve["rows"][14] == ["population", "140-149", "14", "231,986", "280,942"]
    assert len(arms["plots"][0]["data"]["bar"]) == 5
    assert dict(arms["rows"])["candidate"] == "251,667"


@pytest.mark.parametrize(
    ("chart", "words"),
    [
        ({"mark": "bar", "data": {"values": [{"y": 99}]}}, "Leave `data` out"),
        ({"mark": "image", "encoding": {"url": {"field": "y"}}}, "loads nothing"),
        ({"mark": "barr"}, "not valid Vega-Lite"),
    ],
)
def test_own_vega_lite_must_be_valid_and_bring_no_data(study, chart, words):
    lab, run, _ = study
    write_spec(lab, "f", "vega-lite", {"record": run, "file": "log.csv"}, {"fields": {"y": "loss"}}, vegaLite=chart)
    assert words in lab("snapshot", "f", expect=1)


def test_own_vega_lite_keeps_the_provenance_and_the_arms_colours(study):
    lab, run, _ = study
    chart = {"mark": "point", "encoding": {"x": {"field": "v", "type": "quantitative"}, "color": {"field": "who"}}}
    series = {"rows": "reverse(@)", "fields": {"who": "arm", "v": "score"}}
    take(lab, run, "rows.csv", series, "vega-lite", vegaLite=chart)
    html = figure_html(lab, "f")
    (colours,) = (scale for scale in payload_of(html)["plots"][0]["spec"]["scales"] if scale["name"] == "color")
    assert (colours["domain"], colours["range"]) == (["old", "new"], ["var(--tb-chart-1)", "var(--tb-chart-0)"])
    assert f"records/{run}.html" in html


def test_a_csv_download_cannot_run_as_a_formula(study):
    lab, run, _ = study
    take(lab, run, "log.csv", {"x": "join('', ['=', note, '; @b'])", "y": "loss"}, "bar")
    _, page = open_page(lab)
    page.block("figure f")
    assert page.take_files()["assets/figures/f.csv"].splitlines()[1] == "'=a;' @b,0.9"


def test_a_paired_spec_colours_its_arms_as_the_results_own_figure_does(lab):
    contrasts = [{"name": "back", "candidate": "old", "comparator": "new"}]
    _, result = study_with(lab, contrasts=contrasts, gates=[])
    write_spec(lab, "f", "paired", {"record": result, "contrast": "back"})
    lab("snapshot")
    assert payload_of(figure_html(lab, "f"))["plots"] == payload_of(figure_html(lab, f"{result}/back"))["plots"]
