"""The Python API."""

import pytest

import trialbook
from trialbook.errors import UserError


def test_records_rows_and_results_as_frames(lab):
    assert trialbook.load(lab.root / "records").results().empty
    experiment = lab.frozen("--wide", "--metric", "loss", "--lower-is-better", "--seeds", "0-2")
    run = lab.run_rows(experiment, "seed,new,old\n0,1.0,2.0\n1,1.5,2.6\n2,0.5,1.7\n")
    result = lab.conclude(experiment)

    book = trialbook.load(lab.root / "records")
    assert [record.id for record in book.records("result")] == [result]
    assert book.record(experiment[-8:]).data["title"] == "New beats old"
    rows = book.rows(result)
    assert list(rows) == ["arm", "seed", "loss"]
    means = rows.groupby("arm")["loss"].mean()
    (row,) = book.results().itertuples()
    assert (row.result, row.outcome, row.n) == (result, "pass", 3)
    assert row.meanDelta == pytest.approx(means["new"] - means["old"]) == -1.1

    (lab.root / "records/artifacts" / run / "rows.csv").write_text("seed,new,old\n0,0,9\n")
    book = trialbook.load(lab.root / "records")
    assert [finding.code for finding in book.findings if finding.severity == "error"] == ["evidence-changed"]
    for read in (book.results, lambda: book.rows(result)):
        with pytest.raises(UserError):
            read()
