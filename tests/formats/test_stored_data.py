"""Files that each released format wrote. Never change or remake them: add a folder for a new version."""

import shutil
from pathlib import Path

from tests.playout.support import playout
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


def test_a_checkpoint_of_version_1_resumes_and_its_weights_play(tmp_path):
    old = shutil.copytree(HERE / "training-v1", tmp_path / "old")
    playout(
        "drop7", "play", f"linear={old / 'weights.txt'}", "--first-seed", 1, "--games", 2, "--out", tmp_path / "play"
    )
    assert "Resuming" in playout("drop7", "q-learn", "--games", 40, "--out", old)
    playout("drop7", "q-learn", "--games", 40, "--out", tmp_path / "new")
    assert (old / "weights.txt").read_text() == (tmp_path / "new/weights.txt").read_text()


def test_weights_of_a_later_version_are_refused(tmp_path):
    (tmp_path / "weights.txt").write_text((HERE / "training-v1/weights.txt").read_text().replace("-v1", "-v2"))
    options = ("--first-seed", 1, "--out", tmp_path / "play")
    assert "upgrade it" in playout("drop7", "play", f"linear={tmp_path / 'weights.txt'}", *options, status=1)
