import json

import pytest
from jsonschema import Draft202012Validator

from tests.trialbook.support import trialbook
from trialbook.records.kinds import KINDS
from trialbook.records.protocol import protocol_hash
from trialbook.records.schema import FORMATS, schema_for


def fields(schema, path=""):
    for name, field in schema.get("properties", {}).items():
        yield f"{path}{name}", field
        yield from fields(field.get("items", field), f"{path}{name}.")


@pytest.mark.parametrize("name", FORMATS)
def test_every_schema_is_a_valid_json_schema(name):
    Draft202012Validator.check_schema(schema_for(name))


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_our_schemas_describe_every_field_and_know_no_game(kind):
    schema = schema_for(kind.format)
    assert [name for name, field in fields(schema) if not field.get("description")] == []
    assert not any(word in json.dumps(schema).lower() for word in ("game", "drop7", "snake"))


def test_every_kind_can_be_made_and_points_an_editor_at_its_schema(lab):
    (lab.root / "test.csv").write_text("x\n1\n")
    theory = lab.new("theory", "Größer ist besser", "--author", "Test Model", "--author-kind", "model")
    lab.new("dataset", "test.csv", "--role", "held-out")
    lab.new("contribution", "Wrote the script.", "--role", "software", "--record", theory[:2])
    lab.study("--theory", theory[-8:])
    for kind in KINDS:
        (record_id,) = lab.ids(kind)
        record = lab.read(record_id)
        schema = json.loads((lab.path(record_id).parent / record["$schema"]).read_text())
        Draft202012Validator(schema).validate(record)
    assert lab.read(theory)["authors"] == [{"name": "Test Model", "kind": "model"}]
    assert lab("check").endswith("1 protocol hash verified, 1 result recomputed; 0 errors, 0 marks, 0 warnings\n")


def test_the_protocol_hash_is_pinned():
    # The SHA-256 of {"arms":[{"name":"é"}],"limits":{"wallSeconds":60}} in UTF-8. Stored records depend on it.
    assert (
        protocol_hash({"limits": {"wallSeconds": 60.0}, "arms": [{"name": "é"}]})
        == "580516afa93e94fa162079ac090076a5e441bda936c305be53cbc62c3f6efd8c"
    )


@pytest.mark.parametrize(
    ("old", "new", "field", "cause"),
    [
        ('"hypothesis"', '"hypotesis"', "protocol.hypotesis", "Did you mean 'hypothesis'?"),
        ('"higher"', '"Higher"', "protocol.metrics[0].better", "Did you mean 'higher'?"),
        ('"title"', '"title": "x", "title"', "", "the key 'title' appears twice"),
        ('"threshold": 0', '"threshold": NaN', "", "NaN is not a number"),
        ('"threshold": 0', '"threshold": 0,', "", "not JSON at line"),
        ('"threshold": 0', '"threshold": "0"', "protocol.gates[0].threshold", "type number"),
        ('"threshold": 0', '"failThreshold": -1', "protocol.gates[0].failThreshold", "no effect"),
        ('"candidate": "new"', '"candidate": "neww"', "protocol.contrasts[0].candidate", "Did you mean 'new'?"),
        ('Z",', '",', "createdAt", "with its zone"),
        ("experiment-v1", "experiment-v9", "format", "upgrade"),
        ('"title"', '"details": {"a": ' + "[" * 99 + "]" * 99 + '}, "title"', "", "nested deeper"),
        ('"title"', '"details": {"a": "\\ud800"}, "title"', "", "half of a character"),
    ],
)
def test_a_faulty_record_is_an_error_with_its_file_field_and_cause(lab, old, new, field, cause):
    path = lab.path(lab.draft("--hypothesis", "It helps."))
    text = path.read_text()
    path.write_text(text.replace(old, new, 1))
    (error,) = lab.findings("error")
    assert (error["file"], error["field"]) == (f"records/experiments/{path.name}", field)
    assert cause in error["message"]
    assert cause in lab("freeze", "EX", expect=1)
    path.write_text(text)
    assert lab.findings("error") == []


def test_an_invalid_record_stops_the_build(lab):
    experiment = lab.draft()
    with lab.editing(experiment) as record:
        record["titel"] = record.pop("title")
    output = lab.build(expect=1)
    assert f"{experiment}.json: titel: There is no such field. Did you mean 'title'?" in output


def test_a_duplicate_id_is_an_error(lab):
    path = lab.path(lab.new("theory", "A claim."))
    copy = path.with_name("zz copy.json")
    copy.write_bytes(path.read_bytes())
    assert lab.codes("error") == {"duplicate-id"}
    fresh = path.stem[:-8] + "0123abcd"
    copy.write_text(copy.read_text().replace(path.stem, fresh))
    assert lab.codes("error") == {"misplaced"}
    copy.rename(path.with_stem(fresh))
    assert lab.findings("error") == []


def test_a_reference_that_dangles_is_a_warning_and_one_of_the_wrong_kind_an_error(lab):
    theory, experiment = lab.new("theory", "A claim."), lab.draft()
    for target, errors, warnings in [
        ("TH-20200101-gone-0123abcd", set(), {"dangling-reference"}),
        (experiment, {"wrong-kind"}, set()),
        (theory, set(), set()),
    ]:
        with lab.editing(experiment) as record:
            record["protocol"]["theories"] = [target]
        assert (lab.codes("error"), lab.codes("warning")) == (errors, warnings)
        lab("freeze", experiment, expect=int(target != theory))


def test_an_ambiguous_id_lists_the_choices(lab):
    first, second = lab.draft(title="Alpha"), lab.draft(title="Beta")
    output = lab("freeze", "EX", expect=1)
    assert first in output and second in output
    assert second in lab("freeze", "beta")


def test_check_without_a_notebook_is_bad_usage(tmp_path):
    assert "no such folder" in trialbook(tmp_path, "check", "--records", "nowhere", expect=2)


def test_init_keeps_what_is_there(tmp_path):
    (tmp_path / ".gitignore").write_text("*.pt")
    (tmp_path / "mkdocs.yml").write_text("site_name: Mine\n")
    for _ in range(2):
        assert "add `trialbook` to its plugins" in trialbook(tmp_path, "init", ".")
    assert (tmp_path / ".gitignore").read_text() == "*.pt\n/runs/\n/site/\n.*.partial\n"
    assert (tmp_path / "mkdocs.yml").read_text() == "site_name: Mine\n"


def test_a_title_in_any_script_prints_through_a_narrow_code_page(lab):
    lab.draft(title="深さ")
    assert "\\u6df1" in lab.shell("trialbook", "status", PYTHONIOENCODING="cp1252")
