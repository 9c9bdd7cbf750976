"""The manual's commands, word for word, each in the setting that its page describes."""

import json
import re
import sys
from types import SimpleNamespace

import pytest
import yaml

from playout.cli import main as playout
from tests.conftest import REPOSITORY
from tests.trialbook.figures.support import ROWS
from tests.trialbook.support import ENVIRONMENT, SCRIPT, Lab, shell
from trialbook.cli import main as trialbook

MANUAL = REPOSITORY / "docs" / "manual"
TRAIN = """
import sys
given = dict(zip(sys.argv[1::2], sys.argv[2::2]))
is_better = given.get("--method", given.get("--optimiser")) == "adam"
open(given["--out"], "w").write(f"accuracy\\n{0.8 + is_better * (0.1 + int(given['--seed']) / 1000)}\\n")
"""


def blocks(page, language="sh"):
    path = REPOSITORY / page if page == "README.md" else MANUAL / page
    return re.findall(rf"^```{language}\b.*\n((?s:.*?))^```$", path.read_text(encoding="utf-8"), re.MULTILINE)


def follow(lab, *scripts, **environment):
    return shell(lab.root, "bash", "-ec", "".join(scripts), **environment)


def test_the_readme(tmp_path):
    _, notebook, engine = blocks("README.md")  # CI is the first
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "train.py").write_text(TRAIN)
    assert "Supported as tested" in shell(tmp_path, "bash", "-ec", notebook)
    assert (tmp_path / "lab/site/index.html").is_file()
    assert "fair-d2s7" in shell(tmp_path, "bash", "-ec", engine)
    assert (tmp_path / "runs/snake/best.json").is_file()


def test_scripts(lab):
    (lab.root / "train.py").write_text(TRAIN)
    output = follow(lab, *blocks("scripts.md"))
    assert "Smoke test passed" in output
    assert "Supported as tested" in output


def test_running(tmp_path):
    plain, stages, resuming = blocks("running.md")
    labs = [Lab.start(tmp_path / name) for name in ("plain", "stages", "resuming")]
    for lab in labs:
        lab.frozen(**{"stages": ["train", "screen"]} if lab.root.name == "stages" else {})
        for name in ("evaluate", "screen", "fixed"):
            (lab.root / f"{name}.py").write_text(SCRIPT)
        (lab.root / "train.py").write_text("")
    labs[2].run("EX", script="train.py", expect=1)
    for lab, script in zip(labs, (plain, stages, f"! {resuming}"), strict=True):
        follow(lab, script)
        assert lab.read("RUN-*")["state"] == "completed"
    assert [stage["state"] for stage in labs[2].read("RUN-*")["stages"]] == ["failed", "failed", "completed"]


def test_a_cluster(lab):
    commands, job = blocks("cluster.md")
    (lab.root / "job.sh").write_text(job)
    (lab.root / "bin").mkdir()
    programs = {
        "sbatch": 'for task in $(seq 0 "${1##*-}"); do SLURM_ARRAY_TASK_ID=$task sh "$2"; done',
        "python": r'printf "arm,seed,score\nnew,$3,$3\nold,$3,0\n" > "$5"',  # fifty real ones would be slow
    }
    for name, text in programs.items():
        (lab.root / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
        (lab.root / "bin" / name).chmod(0o755)
    lab.frozen("--fresh-seeds", "50")
    follow(lab, commands, PATH=f"{lab.root / 'bin'}:{ENVIRONMENT['PATH']}")
    assert "over 50 paired seeds" in lab("conclude", "EX")


def test_importing(tmp_path):
    files, from_mlflow = blocks("importing.md")
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "first.csv").write_text(ROWS)
    runs = [f"{arm}{seed},0,FINISHED,{arm},{seed},{seed * len(arm)}\n" for arm in ("adam", "sgd") for seed in range(4)]
    header = "run_id,experiment_id,status,params.method,params.seed,metrics.accuracy\n"
    (tmp_path / "runs.csv").write_text(header + "".join(runs))
    assert follow(Lab(tmp_path), files, from_mlflow).count("imported as") == 2


def test_statistics(lab):
    (lab.root / "rows.csv").write_text(ROWS.replace("score", "accuracy"))
    output = follow(lab, *blocks("statistics.md"))
    assert "+2.875" in output
    assert "27 units" in output
    contrasts = [{"name": name, "candidate": "new", "comparator": "old"} for name in ("main", "time")]
    (gates,) = blocks("statistics.md", "json")
    metrics = [{"name": "score"}, {"name": "crashes"}]
    lab.frozen(contrasts=contrasts, metrics=metrics, design={"case": "task"}, **json.loads(f"{{{gates}}}"))


def test_writing_reviewing_and_the_python_api(lab):
    lab.study()
    follow(lab, *blocks("writing.md"), *blocks("reviewing.md"))
    assert lab.read("TH-*")["approach"] == "deeper-search"
    assert (lab.root / "docs/approaches/deeper-search.md").is_file()
    assert (lab.root / "review.zip").is_file()
    assert re.search(r"new +8", lab.shell(sys.executable, "-c", *blocks("python.md", "python")))


def test_publishing(lab):
    assert "Set the repository variable" in follow(lab, *blocks("publishing.md"))
    workflow = yaml.safe_load((lab.root / ".github/workflows/pages.yml").read_text())
    install, build = (step["run"] for step in workflow["jobs"]["build"]["steps"] if "run" in step)
    assert "Set this repository variable" in follow(lab, install, expect=None, TRIALBOOK_SOURCE="")
    follow(lab, build)
    assert (lab.root / workflow["jobs"]["build"]["steps"][-1]["with"]["path"] / "index.html").is_file()


@pytest.mark.parametrize(
    ("address", "source"),
    [
        ("https://example.org/lab/trialbook.git", "git+https://example.org/lab/trialbook.git@abc123"),
        ("https://token@example.org/lab/trialbook.git", "${{ vars.TRIALBOOK_SOURCE }}"),
        ("file:///somewhere/trialbook", "${{ vars.TRIALBOOK_SOURCE }}"),
    ],
)
def test_the_workflow_pins_only_a_public_address(lab, monkeypatch, address, source):
    origin = json.dumps({"url": address, "vcs_info": {"vcs": "git", "commit_id": "abc123"}})
    monkeypatch.setattr("trialbook.publishing.distribution", lambda _: SimpleNamespace(read_text=lambda _: origin))
    lab("init", ".", "--github-pages")
    assert yaml.safe_load((lab.root / ".github/workflows/pages.yml").read_text())["env"]["TRIALBOOK_SOURCE"] == source


def test_every_command_and_option_that_a_page_mentions_exists():
    pages = [REPOSITORY / "README.md", *(REPOSITORY / "docs").rglob("*.md")]
    mentions = [found for page in pages for found in re.findall(r"`((?:trialbook|playout) [^`]+)`", page.read_text())]
    assert len(mentions) > 40
    for mention in mentions:
        program, *words = mention.partition(" -- ")[0].split()
        command = {"trialbook": trialbook, "playout": playout}[program]
        while words and hasattr(command, "commands") and words[0][0].islower():
            command = command.get_command(None, words.pop(0))
            assert command, mention
        options = {"--help", *(name for option in command.params for name in (*option.opts, *option.secondary_opts))}
        assert words[:1] == ["NAME"] or {word for word in words if word.startswith("--")} <= options, mention


def test_every_page_with_commands_is_run_by_some_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in (REPOSITORY / "tests").rglob("test_*.py"))
    pages = [page.name for page in MANUAL.glob("*.md") if blocks(page.name, "(?:sh|console|python)")]
    assert [page for page in pages if page not in tests] == []
