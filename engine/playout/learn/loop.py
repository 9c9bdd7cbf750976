"""The one training loop: progress, checkpoints, exact resume, stop rules and Ctrl-C, for any learner.

with open_training(folder, "genetic", {"population": 32}) as training:
    learner = MyLearner(training.settings)
    ending = training.run(learner, evaluate, stop=[StepLimit(100)])
    ...  # pick a winner: this still runs after a first Ctrl-C, and a second one kills it
"""

import json
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from playout.learn.checkpoint import State, read_checkpoint, write_checkpoint
from playout.learn.display import progress_bar, progress_line, say
from playout.learn.folders import ANALYSIS, OtherResults, Settings, reconcile, working_in
from playout.learn.interrupts import Interrupted, check_interrupt
from playout.learn.journal import EMPTY, Journal, Row, json_lines
from playout.learn.stopping import History, StopFile, StopRule
from trialbook.errors import UserError
from trialbook.stats.wording import counted

CHECKPOINT = "checkpoint.npz"
PROGRESS = "progress.jsonl"
DETAILS = "details.jsonl"
TIMINGS = "timings.jsonl"  # the only file that depends on the clock

INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Report:
    """What a learner has to say about one step."""

    fields: Row  # its line of progress.jsonl
    warnings: Sequence[str] = ()  # printed, and kept in that line
    details: Sequence[Row] = ()  # lines for details.jsonl, such as the result of each game


class Learner(Protocol):
    """`ask` proposes work and `tell` learns from its results.

    One that learns as it plays, such as Q-learning, asks for its next games and plays them in `tell`. Ctrl-C waits
    for `tell`, so keep that under a second or so.
    """

    def ask(self) -> Any:
        """Must leave `state` unchanged, because an interrupted step is dropped and asked for again."""

    def tell(self, results: Any) -> Report: ...

    def state(self) -> State:
        """Everything that the next steps depend on, random generators included."""

    def restore(self, state: State) -> None: ...


@dataclass(frozen=True)
class Ending:
    reason: str  # INTERRUPTED, or that of the stop rule that was met
    rows: list[Row]  # all of progress.jsonl

    @property
    def interrupted(self) -> bool:
        return self.reason == INTERRUPTED

    def require_result(self, folder: Path) -> None:
        """For a caller that picks no winner from an interrupted run, or from one that never began."""
        if self.interrupted:
            raise Interrupted
        if not self.rows:
            raise UserError(f"{folder}: the {self.reason} stopped the run before its first step.")


@contextmanager
def open_training(
    folder: Path, method: str, settings: Settings, *, kept: Collection[str] = (), changeable: Collection[str] = ()
) -> Iterator["Training"]:
    """Starts a run in `folder`, or resumes the one that is there.

    `settings` is JSON data: all that the results depend on. One that differs from the checkpoint's is refused, unless
    it is named in `kept` (the checkpoint's value wins) or `changeable` (the new one wins). Both are announced.
    """
    with working_in(folder):
        saved = saved_training(folder, method) if (folder / CHECKPOINT).exists() else None
        if saved:
            settings = reconcile(folder / CHECKPOINT, saved["settings"], settings, kept, changeable)
        elif (folder / PROGRESS).exists():
            raise UserError(f"{folder}: it has a {PROGRESS} but no {CHECKPOINT} to resume from. Use a new folder.")
        elif (folder / ANALYSIS).exists():
            raise OtherResults(folder)
        yield Training(folder, method, settings, saved)


def saved_training(folder: Path, method: str) -> State:
    """A run's checkpoint, with its `settings`, its number of `steps` and the state of its `learner`."""
    saved = read_checkpoint(folder / CHECKPOINT)
    if saved.get("method") != method:
        raise UserError(f"{folder / CHECKPOINT}: it is a checkpoint of {saved.get('method')}, not of {method}.")
    return saved


class Training:
    def __init__(self, folder: Path, method: str, settings: Settings, saved: State | None) -> None:
        self.folder, self.method, self.settings = folder, method, settings
        self.resumes = saved is not None
        self._journals = {name: Journal(folder / name) for name in (PROGRESS, DETAILS)}
        self._timings = Journal(folder / TIMINGS)
        self._saved_learner = saved["learner"] if saved else None
        self._saved_steps = saved["steps"] if saved and saved["settings"] == settings else None
        marks = saved["journals"] if saved else dict.fromkeys(self._journals, EMPTY)
        self._journals[DETAILS].rewind(marks[DETAILS])
        rows = [json.loads(line) for line in self._journals[PROGRESS].rewind(marks[PROGRESS])]
        self.history = History(rows, len(rows), _total_seconds(self._timings.rewind_lines(len(rows))))

    def run(
        self,
        learner: Learner,
        evaluate: Callable[[Any], Any] = lambda asked: asked,
        *,
        stop: Sequence[StopRule],
        unit: str = "generation",
        first: int = 0,
        checkpoint_every: int = 1,
        line_every: int = 1,
        line: Callable[[Row], str] = progress_line,
        observer: Callable[[Row], None] | None = None,
        quiet: bool = False,
    ) -> Ending:
        """Repeats `learner.tell(evaluate(learner.ask()))` until a rule, a STOP file in the folder or Ctrl-C ends it.

        Each progress row begins with the step's number under the name `unit`, counted from `first`. `observer` is
        given each row, between steps. `quiet` leaves the terminal to it.
        """
        self._start(learner, unit, quiet)
        rules, rows = [*stop, StopFile(self.folder)], self.history.rows
        limits = [limit for rule in rules if (limit := rule.last_step(self.history)) is not None]
        reason: str | None = None
        with progress_bar(unit, len(rows), min(limits, default=None), quiet) as bar, suppress(Interrupted):
            while not (reason := next((rule.reason for rule in rules if rule.is_met(self.history)), None)):
                check_interrupt()
                began = time.perf_counter(), time.process_time()
                self._record({unit: first + len(rows)}, learner.tell(evaluate(learner.ask())), rules)
                self._record_time({unit: rows[-1][unit]}, began)
                if len(rows) % checkpoint_every == 0:
                    self._save(learner)
                if not quiet:
                    _show(rows[-1], line if len(rows) % line_every == 0 else None)
                if observer:
                    observer(rows[-1])
                bar.update()
        if len(rows) != self._saved_steps:
            self._save(learner)
        return Ending(reason or INTERRUPTED, rows)

    def _start(self, learner: Learner, unit: str, quiet: bool) -> None:
        if self._saved_learner is not None:
            learner.restore(self._saved_learner)
            self._saved_learner, done = None, len(self.history.rows)
            if not quiet:
                say(f"Resuming {self.folder} with {counted(done, unit)} done.")
        if self._saved_steps is None:  # progress.jsonl must never stand without a checkpoint of its settings
            self._save(learner)

    def _record(self, step: Row, report: Report, rules: Sequence[StopRule]) -> None:
        row = step | report.fields | ({"warnings": report.warnings} if report.warnings else {})
        row = json.loads(json_lines([row]))  # rules must see the same row now as after a resume
        self.history.rows.append(row)
        for rule in rules:
            row |= rule.findings(self.history)
        self._journals[DETAILS].append(step | detail for detail in report.details)
        self._journals[PROGRESS].append([row])

    def _record_time(self, step: Row, began: tuple[float, float]) -> None:
        wall, cpu = time.perf_counter() - began[0], time.process_time() - began[1]
        self._timings.append([step | {"wallSeconds": round(wall, 6), "cpuSeconds": round(cpu, 6)}])
        self.history.seconds += wall

    def _save(self, learner: Learner) -> None:
        for journal in self._journals.values():
            journal.sync()
        self._saved_steps = len(self.history.rows)
        marks = {name: journal.mark for name, journal in self._journals.items()}
        run = {"method": self.method, "settings": self.settings, "steps": self._saved_steps, "journals": marks}
        write_checkpoint(self.folder / CHECKPOINT, run | {"learner": learner.state()})


def _show(row: Row, line: Callable[[Row], str] | None) -> None:
    if line:
        say(line(row))
    for warning in row.get("warnings", ()):
        say(f"warning: {warning}")


def _total_seconds(timings: list[bytes]) -> float:
    total = 0.0
    for line in timings:
        with suppress(ValueError, KeyError, TypeError):  # no result rests on a timing, so a bad one stops nothing
            total += json.loads(line)["wallSeconds"]
    return total
