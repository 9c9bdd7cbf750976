"""Files that each released format wrote. Never change or remake them: add a folder for a new version."""

import shutil
from pathlib import Path

from tests.trialbook.support import Lab

HERE = Path(__file__).parent


def test_a_notebook_of_version_1_checks_builds_and_takes_new_work(tmp_path):
    """Its rows are made up, to reach every statistic, fault of rows and kind of snapshot."""
    lab = Lab.start(shutil.copytree(HERE / "notebook-v1", tmp_path / "lab"))
    assert lab.findings("error") == lab.findings("warning") == []
    assert lab.codes("mark") == {"amended-after-data", "retrospective", "seeds-outside-lease"}
    figures = (path.stem for path in lab.root.glob("records/figures/*.json"))
    (lab.root / "docs" / "figures.md").write_text("".join(f"{{{{ figure {name} }}}}\n\n" for name in figures))
    lab.build()
    assert (lab.root / "site/figures/index.html").read_text().count("<figure") == 8
    assert "Unchanged" in lab("conclude", "unpaired")
    lab.study("--fresh-seeds", "4")
    assert lab.findings("error") == []
