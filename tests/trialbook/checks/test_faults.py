"""Each test makes a fault, sees it caught, and takes the way out."""

import json
import shutil

import pytest

import trialbook
from tests.trialbook.support import Lab
from trialbook.records.protocol import protocol_hash


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab.start(tmp_path_factory.mktemp("finished"))
    theory = lab.new("theory", "New things are better.")
    return lab, lab.study("--theory", theory, "--fresh-seeds", "8", "--wall", "60")


@pytest.fixture
def study(finished, tmp_path):
    """A notebook with one passed experiment on held-out seeds, and the ids of it, its run and its result."""
    lab, ids = finished
    return Lab(shutil.copytree(lab.root, tmp_path / "lab")), *ids


def standing(lab, record_id):
    return trialbook.load(lab.root / "records").standing(record_id)


def test_an_honest_study_has_no_finding_and_its_status_is_derived(study):
    lab, experiment, _, result = study
    assert lab.findings("error") + lab.findings("mark") + lab.findings("warning") == []
    found = standing(lab, result)
    assert (found.validity, found.outcome, found.tier) == ("valid", "pass", "held-out")
    assert (found.preregistered, found.recomputed, found.reads) == ("clock", True, 1)
    assert standing(lab, experiment).status == "concluded"
    assert standing(lab, "TH").assessment == "supported-as-tested"


def test_crlf_and_reformatting_raise_no_error(study):
    lab, *_ = study
    for path in (lab.root / "records").rglob("*.json"):
        if "artifacts" not in path.parts:
            text = json.dumps(json.loads(path.read_text()), sort_keys=True, indent="\t")
            text = text.replace('"wallSeconds": 60\n', '"wallSeconds": 6e1\n').replace('"count": 8', '"count": 8.0')
            path.write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())
    assert lab.findings("error") == []


def test_a_checkout_that_converts_line_ends_leaves_evidence_alone(study, tmp_path):
    lab, _, _, result = study
    lab.git("init", "--quiet")
    lab.git("add", ".")
    lab.git("commit", "--quiet", "--message", "Study")
    lab.git("-c", "core.autocrlf=true", "clone", "--quiet", ".", tmp_path / "windows")
    clone = Lab(tmp_path / "windows")
    assert b"\r\n" in clone.path(result).read_bytes()
    assert clone.findings("error") == []


def test_an_edited_protocol_and_an_amendment_after_data(study):
    lab, experiment, _, result = study
    with lab.editing(experiment) as record:
        record["protocol"]["gates"][0]["threshold"] = 50
    (error,) = lab.findings("error")
    assert (error["code"], error["field"]) == ("protocol-edited", "protocol.gates[0].threshold")
    assert "edited after it was frozen" in lab("conclude", experiment, expect=1)

    assert "Data had been read" in lab("amend", experiment, "--reason", "Aim higher.")
    assert (lab.codes("error"), lab.codes("mark")) == (set(), {"amended-after-data"})
    assert "post hoc" in lab("status")
    again = lab.read(lab.conclude(experiment))
    assert (again["outcome"], again["postHoc"]["outcome"], again["supersedes"]) == ("pass", "fail", [result])
    with lab.editing(again["id"]) as record:
        record["postHoc"]["outcome"] = "pass"
    assert lab.codes("error") == {"outcome-differs"}


def test_an_amendment_before_data_leaves_no_mark(lab):
    experiment = lab.frozen()
    assert "nothing has changed" in lab("amend", experiment, "--reason", "None.", expect=1)
    with lab.editing(experiment) as record:
        record["protocol"]["gates"][0]["threshold"] = 50
    assert "No data had been read" in lab("amend", experiment, "--reason", "Aim higher.")
    lab.run(experiment)
    assert lab.read(lab.conclude(experiment))["outcome"] == "fail"
    assert lab.findings("mark") == []
    assert [version["protocol"]["gates"][0]["threshold"] for version in lab.read(experiment)["versions"]] == [0, 50]


@pytest.mark.parametrize("rehashed", [False, True])
def test_a_frozen_version_edited_even_if_rehashed(study, rehashed):
    lab, experiment, run, result = study
    with lab.editing(experiment) as record:
        record["protocol"]["gates"][0]["threshold"] = -50
        record["versions"][0]["protocol"] = record["protocol"]
        if rehashed:
            record["versions"][0]["sha256"] = protocol_hash(record["protocol"])
    assert "protocol-edited" in lab.codes("error")
    assert "protocol-edited" in lab.build(expect=1)
    lab("retract", run if rehashed else experiment, "--reason", "The frozen text is lost.")
    assert lab.codes("error") == set()
    assert "protocol-edited" in lab.codes("mark")
    assert standing(lab, result).validity == "invalid"
    lab.build()


def test_a_run_that_began_before_the_freeze(study):
    lab, _, run, result = study
    with lab.editing(run) as record:
        record["startedAt"] = "2020-01-01T00:00:00+02:00"
    assert (lab.codes("error"), lab.codes("mark")) == (set(), {"late-freeze"})
    assert (standing(lab, result).tier, standing(lab, result).preregistered) == ("exploratory", "no")


def test_running_again_until_it_passes(study):
    lab, experiment, first, _ = study
    second = lab.run(experiment, "--again")
    assert lab.codes("mark") == {"extra-runs", "later-run"}
    assert "--exclude" in lab("conclude", experiment, expect=1)
    result = lab.conclude(experiment, "--exclude", first, "I did not like it.")
    assert lab.read(result)["excludedRuns"] == [{"run": first, "reason": "I did not like it."}]
    assert lab.codes("mark") == {"extra-runs", "second-attempt"}
    assert standing(lab, result).tier == "exploratory"

    with lab.editing(result) as record:
        del record["excludedRuns"]
    assert lab.codes("error") == {"run-not-listed"}
    lab.path(first).unlink()  # the later run remembers it
    assert lab.codes("error") == {"run-not-listed"}
    again = lab.conclude(experiment)
    assert (lab.read(again)["runs"], lab.codes("error")) == ([second], set())
    assert standing(lab, again).tier == "exploratory"


def test_a_run_that_broke_before_any_row_is_listed_and_costs_no_tier(lab):
    experiment = lab.frozen("--fresh-seeds", "8")
    broken = lab.run(experiment, script="missing.py", expect=None)
    assert "--resume" in lab("status")
    lab.run(experiment, "--again")
    result = lab.conclude(experiment)
    assert [entry["run"] for entry in lab.read(result)["excludedRuns"]] == [broken]
    assert "false-start" in lab.codes("mark")
    assert standing(lab, result).tier == "held-out"


@pytest.mark.parametrize("code", ["evidence-changed", "evidence-missing"])
def test_evidence_changed_or_deleted(study, code):
    lab, experiment, run, result = study
    rows = lab.root / "records/artifacts" / run / "rows.csv"
    rows.write_text(rows.read_text() + "\n") if code == "evidence-changed" else rows.unlink()
    assert lab.codes("error") == {code}
    assert standing(lab, result).recomputed is False
    assert code in lab("conclude", experiment, expect=1)
    lab("retract", run, "--reason", "Its rows are lost.")
    assert (lab.codes("error"), lab.codes("mark")) == (set(), {code, "invalid-run"})
    assert (standing(lab, result).validity, standing(lab, result).outcome) == ("invalid", "inconclusive")
    assert standing(lab, "TH").assessment == "untested"
    lab.build()


def test_deleting_a_run_does_not_switch_its_result_s_checks_off(study):
    lab, _, run, result = study
    lab.path(run).unlink()
    assert lab.codes("error") == {"evidence-missing"}
    lab("retract", result, "--reason", "Its run is lost.")
    assert lab.codes("error") == set()


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (lambda result: result["contrasts"][0].update(meanDelta=1.5), "statistic-differs"),
        (lambda result: result["contrasts"][0].update(bootstrapLower=0.99), "statistic-differs"),
        (lambda result: result["arms"][0].update(n=80), "statistic-differs"),
        (lambda result: result["gates"][0].update(threshold=0.5), "gates-differ"),
        (lambda result: result["gates"].clear(), "gates-differ"),
        (lambda result: result.update(outcome="fail"), "outcome-differs"),
        (lambda result: result.update(assessment="inconclusive"), "outcome-differs"),
        (lambda result: result.update(tier="final"), "tier-unsupported"),
    ],
)
def test_a_result_that_differs_from_its_rows_or_protocol(study, edit, code):
    lab, experiment, _, result = study
    with lab.editing(result) as record:
        edit(record)
    assert lab.codes("error") == {code}
    again = lab.conclude(experiment)
    assert (lab.codes("error"), lab.codes("mark")) == (set(), {code})
    assert (standing(lab, result).status, standing(lab, again).status) == ("superseded", "current")


def test_seeds_played_outside_the_lease(lab):
    experiment = lab.frozen("--seeds", "0-2")
    lab.run_rows(experiment, "arm,seed,score\n" + "".join(f"new,{seed},9\nold,{seed},1\n" for seed in (0, 1, 77)))
    result = lab.read(lab.conclude(experiment))
    assert result["outcome"] == "inconclusive"
    (mark,) = lab.findings("mark")
    assert (mark["code"], mark["message"][-3:]) == ("seeds-outside-lease", "77.")


def test_held_out_seeds_read_again(study):
    lab, _, _, first = study
    lease = lab.read("SL-*")
    for count in (2, 3):
        _, run, result = lab.study("--seeds", f"{lease['first']}+8", "--role", "held-out")
        assert (standing(lab, result).tier, standing(lab, result).reads) == ("development", count)
    marks = {mark["record"]: mark["message"] for mark in lab.findings("mark")}
    assert len(marks) == 2
    assert "read 3 of 3" in marks[run]
    assert (standing(lab, first).tier, standing(lab, first).reads) == ("held-out", 3)


def test_seeds_read_outside_the_notebook_count_as_read(lab):
    lab.new("lease", "0-99", "--outside", "An earlier paper.")
    _, _, result = lab.study("--role", "held-out")
    assert (lab.codes("mark"), standing(lab, result).tier) == ({"read-again"}, "development")


def test_a_held_out_dataset_is_known_by_its_hash(lab):
    tiers = []
    for name in ("test.csv", "renamed.csv"):
        (lab.root / name).write_text("x\n1\n")
        dataset = lab.new("dataset", name, "--role", "held-out")
        tiers.append(standing(lab, lab.study("--dataset", dataset)[2]).tier)
    assert tiers == ["held-out", "development"]
    assert "read 2 of 2" in lab.findings("mark")[0]["message"]

    (lab.root / "renamed.csv").write_text("x\n2\n")
    assert lab.codes("error") == {"evidence-changed"}
    (lab.root / "renamed.csv").unlink()
    assert (lab.codes("error"), lab.codes("warning")) == (set(), {"evidence-not-kept"})


def test_a_tier_that_the_data_does_not_support_cannot_be_frozen(lab):
    assert "supports development at most" in lab("freeze", lab.draft(tier="held-out"), expect=1)


def test_a_budget_overrun(study):
    lab, _, run, result = study
    with lab.editing(run) as record:
        record["stages"][0]["wallSeconds"] = 61.5
    (mark,) = lab.findings("mark")
    assert (mark["code"], mark["message"]) == ("budget-overrun", "It used 61.5 seconds, and the protocol allows 60.")
    assert trialbook.load(lab.root / "records").results()["marks"].tolist() == [["budget-overrun"]]
    assert standing(lab, result).outcome == "pass"


def test_a_result_on_an_unfinished_run_cannot_pass(lab):
    script = lab.root / "script.py"
    whole = script.read_text()
    script.write_text(whole + "raise SystemExit(3)\n")
    experiment = lab.frozen()
    run = lab.run(experiment, expect=None)
    assert "no completed run" in lab("conclude", experiment, expect=1)
    result = lab.conclude(experiment, "--include", run)
    assert (lab.codes("mark"), standing(lab, result).validity) == ({"unfinished-run"}, "partial")
    assert lab.read(result)["outcome"] == "inconclusive"

    script.write_text(whole)
    lab("retract", result, "--reason", "The run will be finished.")
    lab.shell("trialbook", "run", "--resume", run)
    assert lab.read(lab.conclude(experiment))["outcome"] == "pass"
    assert lab.codes("error") == set()


def test_a_family_with_more_members_than_it_was_corrected_for(lab):
    contrast = {"name": "new-vs-old", "candidate": "new", "comparator": "old", "family": {"name": "all", "size": 2}}
    for marks in (set(), set(), {"family-overfull"}):
        lab.frozen(contrasts=[contrast])
        assert lab.codes("mark") == marks


def test_conclude_refuses_evidence_that_git_ignores(lab):
    lab.git("init", "--quiet")
    (lab.root / ".gitignore").write_text("/runs/\n*.csv\n")
    experiment = lab.frozen()
    lab.run(experiment)
    assert "!/records/**" in lab("conclude", experiment, expect=1)
    (lab.root / ".gitignore").write_text("/runs/\n*.csv\n!/records/**\n")
    lab.conclude(experiment)


def test_an_artifact_path_cannot_leave_the_notebook(study, tmp_path):
    lab, _, run, _ = study
    rows = lab.root / "records/artifacts" / run / "rows.csv"
    rows.symlink_to(shutil.move(rows, tmp_path / "elsewhere.csv"))
    assert lab.codes("error") == {"outside-path"}


def test_a_withdrawn_result_keeps_its_page_and_flags_the_pages_that_quote_it(study):
    lab, experiment, _, result = study
    quote = f'{{{{ value {result} contrast."new-vs-old".meanDelta }}}}'
    (lab.root / "docs/claim.md").write_text(f"# Claim\n\nWe gained {quote}.\n")
    lab("note", result, "Checked twice.")
    lab("retract", result, "--reason", "The scorer had a bug.")
    lab.build()
    page = (lab.root / f"site/records/{result}.html").read_text()
    assert "Checked twice." in page and "The scorer had a bug." in page
    assert "withdrawn" in (lab.root / "site/claim/index.html").read_text().lower()
    assert standing(lab, "TH").assessment == "untested"
    assert f"trialbook conclude {experiment[-8:]}" in lab("status")


def test_status_follows_an_experiment_through_its_life(lab):
    experiment = lab.draft()
    assert "trialbook freeze" in lab("status")
    lab("freeze", experiment)
    assert "trialbook run" in lab("status")
    lab.run(experiment)
    assert "trialbook conclude" in lab("status")
    lab.conclude(experiment)
    assert lab("status") == "0 of 1 experiment open.\n"
