"""The examples of the engine's pages, word for word. The pipeline's are with its own tests."""

import re
import tomllib
from pathlib import Path

import click
import pytest

from playout import drop7
from tests.playout.manual import blocks, follow, page, parse, save_files
from tests.playout.support import json_lines, register_games
from tests.trialbook.support import shell


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_engine():
    assert "fair-d2s7 - fair-d1s7" in follow(*blocks("engine.md", "sh"))
    [session] = blocks("engine.md", "console")
    command, shown = session.removeprefix("$ ").split("\n", 1)
    assert follow(command).startswith(shown.rstrip().removesuffix("...").rstrip())


def test_the_api():
    text = page("engine-api.md")
    assert [name for name in drop7.__all__ if f"`{getattr(drop7, name).__name__}" not in text] == []
    exec("\n".join(blocks("engine-api.md", "python")), {})
    assert len(json_lines(Path("runs/lowest/games.jsonl"))) == 2 * 256


def test_writing_a_learner():
    exec(*blocks("training.md", "python"), {})
    rows = json_lines(Path("runs/climb/progress.jsonl"))
    assert len(rows) == 20 and rows[-1]["best"] > rows[0]["best"]


def test_linear_players():
    output = follow("".join(blocks("linear.md", "sh")))
    assert "cem - q" in output and "runs/leaf/weights.txt has these weights" in output and "ranking.jsonl" in output


def test_snake():
    assert "now holds the" in follow("".join(blocks("snake.md", "sh")))
    assert Path("network.svg").is_file() and "safe, seed 0x00000003" in Path("replay.html").read_text(encoding="utf-8")


def test_the_options_that_start_a_cluster():
    """Its port may be in use here, so other tests start their clusters on free ones."""
    from distributed.cli import dask_scheduler, dask_worker

    dask = click.Group(commands={"scheduler": dask_scheduler.main, "worker": dask_worker.main})
    assignment, *lines = blocks("distributed.md", "sh")[1].splitlines()
    private = assignment.removeprefix("private=").strip('"')
    scheduler, worker, play = (
        parse(line.replace("$private", private).removesuffix(" &"), dask=dask).params for line in lines
    )
    assert play["scheduler"] == worker["scheduler"] == f"tcp://{scheduler['host']}:{scheduler['port']}"


def test_a_game_in_a_package_of_its_own_is_played_concluded_and_tuned(tmp_path):
    save_files("extending.md", tmp_path)
    playing, on_record, tuning = blocks("extending.md", "sh")
    package = tmp_path / "playout-pig"
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    # In place of pip, which would change the environment of every other test.
    register_games(package, project["name"], project["entry-points"]["playout.games"])
    script = playing.removeprefix(f"pip install -e {package.name}\n") + f"({on_record})\n" + tuning
    output = shell(tmp_path, "bash", "-ec", script, PYTHONPATH=str(package))
    assert "to-20 - to-5" in output and "Supported as tested" in output
    assert 14 <= int(re.search(r"^Hold at (\d+)$", output, re.MULTILINE)[1]) <= 26
