"""A notebook from somebody else cannot reach outside its folder, or run anything on its reader's machine."""

import hashlib
import sys
import zipfile

import pytest

from tests.trialbook.figures.support import ROWS, snapshot_file, study_with, write_spec

SECRET = "step,loss\n1,271828\n"
# Ends the command if it opens anything in the folder that the test keeps outside the notebook.
WATCHED = """
import os, runpy, sys
def watch(event, details):
    if event == "open" and isinstance(details[0], (str, os.PathLike)) and "/private/" in os.path.realpath(details[0]):
        print("Traceback: it read", details[0], flush=True)
        os._exit(9)
sys.addaudithook(watch)
del sys.argv[0]
runpy.run_module(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def private(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "log.csv").write_text(SECRET)
    return tmp_path / "private"


def watched(lab, *command, expect=0):
    return lab.shell(sys.executable, "-c", WATCHED, *command, expect=expect)


def test_the_watch_can_fail(lab, private):
    with pytest.raises(AssertionError, match="it read"):
        watched(lab, "trialbook", "compare", private / "log.csv", "--candidate", "a", "--comparator", "b")


def test_a_dataset_outside_is_not_read_by_any_path_or_link(lab, private):
    (lab.root / "data").mkdir()
    (lab.root / "data" / "log.csv").symlink_to(private / "log.csv")
    (lab.root / "folder").symlink_to(private)
    for path in ("../private/log.csv", str(private / "log.csv"), "data", "data/log.csv", "folder", "folder/log.csv"):
        with lab.editing(lab.new("dataset", "script.py", "--role", "training")) as record:
            record |= {"path": path, "sha256": hashlib.sha256(SECRET.encode()).hexdigest()}
    watched(lab, "mkdocs", "build")
    assert [warning["code"] for warning in lab.findings("warning")] == ["evidence-not-kept"] * 6


def test_a_snapshot_does_not_lead_the_build_into_a_working_folder(lab, private):
    run, result = study_with(lab, {"log.csv": "step,loss\n1,2\n"})
    write_spec(lab, "f", "line", {"record": run, "file": "log.csv"}, {"x": "step", "y": "loss"})
    lab("snapshot")
    lab.path(result).unlink()
    with lab.editing(run) as record:
        record["state"] = "interrupted"
    out = lab.root / "runs" / run / "out"
    out.rename(out.with_name("was"))
    out.symlink_to(private)
    assert "271828" not in watched(lab, "mkdocs", "build", expect=1)


def test_a_linked_record_spec_or_snapshot_is_neither_read_nor_exported(lab, private):
    _, result = study_with(lab)
    lab("retract", result, "--reason", "So that its snapshot's faults are excused.")
    snapshot_file(lab, result).unlink()
    snapshot_file(lab, result).symlink_to(private / "log.csv")
    watched(lab, "trialbook", "export", "--out", "all.zip")
    with zipfile.ZipFile(lab.root / "all.zip") as archive:
        assert not any(SECRET.encode() in archive.read(name) for name in archive.namelist())
    for name in ("theories/linked.json", "figures/linked.json"):
        (lab.root / "records" / name).parent.mkdir(exist_ok=True)
        (lab.root / "records" / name).symlink_to(private / "log.csv")
    assert watched(lab, "trialbook", "check", expect=1).count("links outside the notebook") == 3


@pytest.mark.parametrize("address", ["javascript:alert(1)", " https://a.example", "data:text/html,<b>", "//a.example"])
def test_a_link_in_a_record_is_a_web_address(lab, address):
    with lab.editing(lab.new("dataset", "script.py", "--role", "training")) as record:
        record["url"] = address
    with lab.editing(lab.draft()) as record:
        record["registration"] = address
    assert sorted(error["field"] for error in lab.findings("error")) == ["registration", "url"]


def test_retained_tables_that_hold_a_formula_are_published_as_plain_text(lab):
    formulas = ["a,=1+1\n", '\ufeff"@SUM(1)",b\n', "a;-2+3\n", "a\t +cmd|x\n", "a,b\r\n1,-A1\r\n"]
    files = {f"formula{number}.csv": text for number, text in enumerate(formulas)}
    run, _ = study_with(lab, files | {"numbers.csv": 'a-b,c\n-1.5e-3,"+2"\n-,-inf\nx=1,-.5'})
    lab.build()
    folder = lab.root / "site" / "records" / "artifacts" / run
    assert {path.name for path in folder.iterdir()} == {"rows.csv", "numbers.csv", *(f"{name}.txt" for name in files)}
    assert (folder / "rows.csv").read_text() == ROWS
