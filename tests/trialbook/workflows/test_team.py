"""Two clones of one notebook."""

import json
from pathlib import Path

import pytest
import yaml

from tests.trialbook.support import Lab


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """Two clones that have each frozen, amended, run and concluded, on the same held-out seeds."""
    folder = tmp_path_factory.mktemp("team")
    origin = Lab.start(folder / "origin")
    origin.git("init", "--quiet", "--initial-branch", "main")
    commit(origin, "Start")
    clones = []
    for name in ("one", "two"):
        origin.git("clone", "--quiet", ".", folder / name)
        lab = Lab(folder / name)
        experiment = lab.frozen("--role", "held-out", title=f"Study {name}")
        commit(lab, "Freeze")
        with lab.editing(experiment) as record:
            record["protocol"]["hypothesis"] = f"It helps, says {name}."
        lab("amend", experiment, "--reason", "State the hypothesis.")
        commit(lab, "Amend")
        assert lab.read(lab.run(experiment))["source"]["protocolCommitted"]
        lab.conclude(experiment)
        commit(lab, "Conclude")
        clones.append(lab)
    return clones


def commit(lab, message):
    lab.git("add", ".")
    lab.git("commit", "--quiet", "--message", message)


@pytest.mark.parametrize("joining", [("merge", "--no-edit"), ("rebase",), ("merge", "--squash")], ids=" ".join)
def test_their_work_joins_without_conflict_and_the_site_builds(team, joining, tmp_path):
    one, two = team
    one.git("clone", "--quiet", ".", tmp_path / "joined")
    lab = Lab(tmp_path / "joined")
    lab.git("fetch", "--quiet", two.root, "main")
    lab.git(*joining, "FETCH_HEAD")
    assert len(lab.ids("result")) == 2
    (mark,) = lab.findings("mark")
    assert (mark["code"], mark["record"]) == ("read-again", *two.ids("run"))
    lab.build()


def test_fresh_seeds_that_collided_are_a_mark(lab):
    lab.study("--fresh-seeds", "8")
    # What a merge would bring in if another clone had drawn overlapping seeds.
    (ours,) = lab.ids("lease")
    theirs = lab.read(ours) | {"id": ours[:-8] + "0123abcd"}
    del theirs["run"]
    lab.path(ours).with_stem(theirs["id"]).write_text(json.dumps(theirs))
    assert "seed-collision" in lab.codes("mark")
    lab.build()


def test_the_pre_commit_hook_stops_a_contradiction(lab, tmp_path):
    manifest = Path(__file__).parents[3] / ".pre-commit-hooks.yaml"
    lab.shell("pre-commit", "validate-manifest", manifest, PRE_COMMIT_HOME=str(tmp_path / "home"))
    # The hook as shipped, but in this environment, so that the test installs nothing.
    hooks = [hook | {"language": "system"} for hook in yaml.safe_load(manifest.read_text())]
    (lab.root / ".pre-commit-config.yaml").write_text(yaml.safe_dump({"repos": [{"repo": "local", "hooks": hooks}]}))
    lab.git("init", "--quiet")
    experiment = lab.frozen()
    for threshold, code in ((0, 0), (-5, 1)):
        with lab.editing(experiment) as record:
            record["protocol"]["gates"][0]["threshold"] = threshold
        lab.git("add", ".")
        output = lab.shell("pre-commit", "run", expect=code, PRE_COMMIT_HOME=str(tmp_path / "home"))
    assert "protocol-edited" in output
