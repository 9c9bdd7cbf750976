"""The cache of compiled code, and compiling for other processors."""

import os
import shutil
from pathlib import Path

import pytest

import playout
from playout.source import source_hash
from tests.playout.support import python

PROBE = {
    "number.py": "from playout.compiled import inline\n\n@inline\ndef number():\n    return 1\n",
    "relay.py": "from playout.number import (\n    number,\n)\n",
    "probe.py": "from playout import relay\nfrom playout.compiled import kernel\n\n"
    "@kernel\ndef probe():\n    return relay.number()\n",
}

# platformdirs lets the environment move the cache only on Linux, so the probe is told directly.
RUN_PROBE = """
import pathlib, sys, platformdirs
platformdirs.user_cache_path = lambda name: pathlib.Path(sys.argv[1])
from playout.probe import probe
print(probe())
"""

VALUES = """
import hashlib
from playout import drop7
from playout.drop7.nnue import initial_weights
from tests.playout.drop7.reference import random_positions
for leaf in (None, drop7.NnueLeaf(initial_weights(1))):
    print(hashlib.sha256(drop7.Search(2, 5, leaf).analyse(random_positions(1, 40, 2)).values).hexdigest())
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the engine with one more kernel, which reaches a function two imports away."""
    folder = shutil.copytree(Path(playout.__file__).parent, tmp_path / "source/playout")
    for name, text in PROBE.items():
        (folder / name).write_text(text)
    return folder


def run_probe(package, cache):
    finished = python(RUN_PROBE, cache, cwd=package.parent, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    return int(finished.stdout), finished.stderr


def test_compiled_code_is_reused_until_any_source_behind_it_changes(package, tmp_path):
    before = set(package.rglob("*"))
    compiling = "Compiling the engine for this machine. Later starts reuse the result.\n"
    assert run_probe(package, tmp_path / "cache") == (1, compiling)
    (package / "cli.py").write_text("# unrelated")
    assert run_probe(package, tmp_path / "cache") == (1, "")
    (package / "number.py").write_text(PROBE["number.py"].replace("1", "2"))
    assert run_probe(package, tmp_path / "cache") == (2, compiling)
    assert set(package.rglob("*")) == before  # so a read-only install works


def test_half_a_file_in_the_cache_is_compiled_again(package, tmp_path):
    run_probe(package, tmp_path / "cache")
    [index] = (tmp_path / "cache").rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:-20])
    assert run_probe(package, tmp_path / "cache")[0] == 1
    assert run_probe(package, tmp_path / "cache") == (1, "")


def test_the_hash_of_a_file_in_another_package_covers_that_package(tmp_path):
    hashes = []
    for copy, rules in enumerate(("SIDES = 6", "SIDES = 6", "SIDES = 8")):
        (game := tmp_path / str(copy) / "game").mkdir(parents=True)
        for name, text in {"__init__": "", "rules": rules, "play": "from .rules import SIDES"}.items():
            (game / f"{name}.py").write_text(text)
        hashes.append(source_hash(str(game / "play.py")))
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_cache_that_cannot_be_written_only_costs_time(package, tmp_path):
    (tmp_path / "file").touch()
    answer, messages = run_probe(package, tmp_path / "file")
    assert answer == 1
    assert "every start compiles" in messages


def test_values_are_the_same_bit_for_bit_with_the_narrowest_vectors(request):
    """This also runs the plain form of `lanes.append`, which is the one that NEON uses."""
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    root = request.config.rootpath
    assert python(VALUES, cwd=root, env=generic).stdout == python(VALUES, cwd=root).stdout
