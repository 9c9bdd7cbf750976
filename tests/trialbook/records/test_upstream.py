"""The v1 records of drop7-bench."""

import json
import shutil

import pytest

from tests.trialbook.support import Lab, trialbook
from trialbook.records.kinds import KINDS
from trialbook.records.notebook import load_notebook
from trialbook.records.schema import schema_for


def test_they_check_without_error_and_each_oddity_is_reported(shared, tmp_path):
    report = json.loads(trialbook(tmp_path, "check", "--records", shared / "upstream/research", "--json"))
    assert (report["records"], report["errors"], report["protocolHashesVerified"]) == (19, 0, 3)
    assert report["resultsRecomputed"] == 0

    def about(code):
        return {finding["record"][-8:] for finding in report["findings"] if finding["code"] == code}

    assert about("earlier-hash") == {"a76a6cf7", "a52e2000", "a52ea000"}
    assert about("late-freeze") == {"48e4df54"}
    assert about("rehashed") == {"b31e4e7f"}
    assert about("stale-status") == {"c68c07b7"}
    assert about("dangling-reference") >= {"3b4bf7a8", "0f47e46c"}


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif isinstance(value, str | int | float) and not isinstance(value, bool) and value != "":
        yield str(value)


def unknown_fields(value, schema):
    if isinstance(value, list):
        return [name for item in value for name in unknown_fields(item, schema["items"])]
    if isinstance(value, dict) and "properties" in schema:
        known = schema["properties"]
        return [
            found for name in value for found in (unknown_fields(value[name], known[name]) if name in known else [name])
        ]
    return []


def test_they_become_our_model_and_lose_nothing(shared):
    records = load_notebook(shared / "upstream/research").records.values()
    assert {record.kind for record in records} == set(KINDS)
    for record in records:
        assert unknown_fields(record.data, schema_for(KINDS[record.kind].format)) == []
        kept = "\n".join(leaves([record.data, record.attested]))
        stored = {key: value for key, value in record.stored.items() if key not in ("$schema", "amendments")}
        assert [leaf for leaf in leaves(stored) if leaf not in kept] == []


@pytest.fixture
def copy(shared, tmp_path):
    shutil.copytree(shared / "upstream/research", tmp_path / "records", copy_function=shutil.copyfile)
    for folder in [tmp_path / "records", *(tmp_path / "records").rglob("*/")]:
        folder.chmod(0o755)
    return Lab(tmp_path)


def test_an_edited_protocol_is_an_error_and_a_reformatted_one_is_not(copy):
    with copy.editing("EX-*c68c07b7"):
        pass
    assert copy.findings("error") == []
    with copy.editing("EX-*c68c07b7") as record:
        record["gate"]["passCriteria"][0] += " Or thereabouts."
    assert copy.codes("error") == {"protocol-edited"}


def test_an_artifact_that_is_present_must_match_its_hash(copy):
    path = copy.root / copy.read("DS-*")["artifact"]["path"]
    path.parent.mkdir(parents=True)
    path.write_text("not the panel")
    assert copy.codes("error") == {"evidence-changed"}


def test_a_schema_fault_is_an_error_and_the_records_are_read_only(copy):
    assert "read-only" in copy("note", "bd1697c8", "Hello", expect=1)
    with copy.editing("RS-*bd1697c8") as record:
        record["scientificOutcome"] = "passed"
    assert [error["field"] for error in copy.findings("error")] == ["scientificOutcome"]
