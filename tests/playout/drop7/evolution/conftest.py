import json
import shutil

import pytest

from tests.playout.drop7.evolution.support import PLAN, drop7


@pytest.fixture(scope="package")
def plan_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("plan") / "plan.json"
    path.write_text(json.dumps(PLAN))
    return path


@pytest.fixture(scope="package")
def finished(tmp_path_factory, plan_file):
    """The folder of an unbroken pipeline. Tests must not change it."""
    folder = tmp_path_factory.mktemp("finished")
    drop7("pipeline", plan_file, "--out", folder, "--threads", 1)
    return folder


@pytest.fixture
def verified(tmp_path, finished):
    """A folder for a pipeline, in which the gates have already passed."""
    shutil.copytree(finished / "verify", tmp_path / "run/verify")
    return tmp_path / "run"


@pytest.fixture
def evolved(tmp_path, finished):
    """A copy of a finished evolution that has not been screened."""
    return shutil.copytree(finished / "evolve", tmp_path / "evolved", ignore=shutil.ignore_patterns(".screened"))
