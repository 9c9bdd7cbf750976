import math

import pytest

from playout.drop7.linear.features import NAMES
from playout.drop7.linear.weights import read_weights, write_weights
from tests.playout.drop7.linear.support import CEM, weights_file
from tests.playout.support import playout
from trialbook.errors import UserError


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: "name,value\n" + text.replace(" ", ",").upper(),
        lambda text: "# mine\n" + "\n".join(reversed(text.replace(" ", "\t").splitlines())),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, saved):
    path = weights_file(tmp_path / "w.txt", CEM)
    path.write_bytes(saved(path.read_text()).encode())
    assert read_weights(path, NAMES).tolist() == CEM


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.276587", "nan", "line 3: expected a name and a finite number"),
        ("0.276587", "0,276587", "line 3: expected a name and a finite number"),
        ("0.276587", "1e308", "line 3"),
        ("row_dets", "col_dets", "line 4: col_dets has a weight already"),
        ("row_dets", "rows", "it lacks row_dets; it has rows"),
        ("row_dets", "\udcff", "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, old, new, message):
    path = weights_file(tmp_path / "w.txt", CEM)
    path.write_bytes(path.read_text().replace(old, new).encode(errors="surrogateescape"))
    output = playout("drop7", "play", f"linear={path}", "--first-seed", 1, "--out", tmp_path / "out", status=1)
    assert str(path) in output
    assert message in output


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_weights_that_are_not_finite_are_never_written(tmp_path, bad):
    with pytest.raises(UserError, match="diverged"):
        write_weights(tmp_path / "w.txt", NAMES, [*CEM[:5], bad])
    assert not list(tmp_path.iterdir())
