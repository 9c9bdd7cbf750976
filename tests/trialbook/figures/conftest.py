import shutil

import pytest

from tests.trialbook.figures.support import learning_files, lines, study_with
from tests.trialbook.support import Lab

FILES = {
    **learning_files(),
    "log.csv": "step,loss,val/acc,note\n1,0.9,0.5,a\n2,0.5,,b\n3,0.25,0.75,c\n",
    "flags.csv": "Kept,V\nTRUE,1\nfalse,2\n,3\n",
    "steps.jsonl": lines(
        {"step": n, "arm": "ab"[n % 2], "m": {"v": n * n}, "at": f"2027-01-0{n + 1}"} for n in range(6)
    ),
    "report.json": {"curve": {"t": [1, 2, 3], "v": [4, 5, 6]}, "by": {"p": 1, "q": 2}, "later": None, "tiny": 2e-5},
}


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    lab = Lab.start(tmp_path_factory.mktemp("study") / "lab")
    arms = [{"name": "new", "parameters": {"rate": 0.1, "depth": 3}}, {"name": "old", "parameters": {"depth": 3}}]
    return lab, *study_with(lab, FILES, arms=arms)


@pytest.fixture
def study(finished, tmp_path):
    """A notebook of one's own with a finished run, and the ids of that run and its result."""
    lab, run, result = finished
    return Lab(shutil.copytree(lab.root, tmp_path / "study")), run, result
