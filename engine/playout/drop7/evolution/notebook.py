"""The pipeline on record: every stage of a frozen experiment under `trialbook run`, and its corpus as a dataset."""

import os
import subprocess
import sys
from pathlib import Path

import click

from playout.drop7 import stages
from playout.drop7.evolution import corpus
from playout.learn.interrupts import catching_interrupts, check_interrupt
from trialbook.commands.options import open_notebook
from trialbook.errors import UserError
from trialbook.records.datasets import dataset_hash
from trialbook.records.notebook import Notebook
from trialbook.records.record import Record
from trialbook.runs.folder import WorkFolder


def holding(folder: Path) -> Notebook:
    """The nearest notebook, which can only register what lies inside it."""
    notebook = open_notebook(None)
    if not Path(os.path.normpath(folder.absolute())).is_relative_to(notebook.root):
        raise UserError(f"{folder} is outside the notebook at {notebook.root}, so it cannot be registered there.")
    return notebook


def register_corpus(notebook: Notebook, taught: Path, *options: str) -> None:
    """Does nothing if these very games are registered."""
    folder, teacher = taught / corpus.FOLDER, stages.read_analysis(taught, "teacher")["teacher"]
    if dataset_hash(folder) in (dataset.data["sha256"] for dataset in notebook.of_kind("dataset")):
        return
    title = f"Teacher corpus of {teacher['policy']}"
    description = (
        f"{teacher['games']:,} games with {teacher['roots']:,} roots, each with the teacher's value of every legal "
        f"column. One JSON Lines file for each game, in the format {corpus.FORMAT}."
    )
    _trialbook(
        "new", "dataset", str(folder), "--role=training", "--title", title, "--description", description, *options
    )


def run_experiment(fragment: str, worker_options: list[str]) -> None:
    """Starts the experiment's run, or goes on with it, until its last stage is done."""
    stage = ["--", sys.executable, "-m", "playout", "drop7", "pipeline", *worker_options]
    while True:
        notebook = open_notebook(None)
        experiment = notebook.find(fragment, "experiment")
        run = next((run for run in reversed(notebook.runs_of(experiment)) if not run.retracted), None)
        if run and _has_finished(run, "teach"):
            filing = [f"--approach={experiment.data['approach']}"] if "approach" in experiment.data else []
            taught = WorkFolder(notebook.work_folder(run.id)).out / "teach"
            if taught.exists():  # not in a checkout that has only the records
                register_corpus(notebook, taught, f"--run={run.id}", *filing)
        if run and run.data["state"] == "completed":
            click.echo(f"{run.id} is complete. Next: trialbook conclude {experiment.short_id}")
            return
        _trialbook("run", *(["--resume", run.id] if run else [experiment.id]), *stage)


def _has_finished(run: Record, name: str) -> bool:
    return any(stage["name"] == name and stage.get("state") == "completed" for stage in run.data.get("stages", []))


def _trialbook(*arguments: str) -> None:
    with catching_interrupts():  # Ctrl-C reaches it from the terminal too, and it needs a moment to write its record
        code = subprocess.run([sys.executable, "-m", "trialbook", *arguments]).returncode
        if code:
            raise click.exceptions.Exit(code)
        check_interrupt()
