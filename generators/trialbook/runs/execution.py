"""Running a stage's tasks, several at a time, under the watchdog."""

import errno
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress

from trialbook.errors import UserError
from trialbook.records.kinds import now
from trialbook.runs.adoption import Strays, shares_a_file
from trialbook.runs.output import Log, error_pipe, open_log
from trialbook.runs.processes import adopting_orphans
from trialbook.runs.stage import Stage
from trialbook.runs.tasks import Task, uses
from trialbook.runs.watchdog import Ending, Watchdog

DISK_FULL = "The disk is full."
_HOPELESS_FAILURES = 3  # with no success among them, the command is at fault and not a seed
_LINGER_SECONDS = 2


def execute(stage: Stage, tasks: list[Task], watchdog: Watchdog) -> Ending:
    """Run the tasks that are not done. No process is left when it returns."""
    with adopting_orphans(), open_log(stage.folder.log) as log:
        log.note(f"=== {now()} stage {stage.launch.stage}: {shlex.join(stage.launch.command)}")
        try:
            return _Execution(stage, tasks, watchdog, log).run()
        finally:
            watchdog.clear()


def exit_ending(code: int, subject: str = "The command") -> Ending:
    how = f"exited with code {code}"
    with suppress(ValueError):
        how = f"was killed by {signal.Signals(-code).name}"
    return Ending("failed", f"{subject} {how}.", code)


def _jobs(stage: Stage) -> int:
    if stage.launch.jobs:
        return stage.launch.jobs
    if shares_a_file(stage) and not uses(stage.launch.command, "out"):
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Execution:
    def __init__(self, stage: Stage, tasks: list[Task], watchdog: Watchdog, log: Log) -> None:
        self._stage, self._watchdog, self._log = stage, watchdog, log
        self._waiting = deque(task for task in tasks if not task.done)
        self._total = len(tasks)
        self._done = self._total - len(self._waiting)
        self._jobs = min(_jobs(stage), len(self._waiting))
        self._running: set[int] = set()
        self._failures: list[Ending] = []
        self._last_code: int | None = None

    def run(self) -> Ending:
        watchdog = self._watchdog
        while self._running or self._may_start():
            while self._may_start() and len(self._running) < self._jobs:
                self._start(self._waiting.popleft())
            watchdog.watch(self._running)
            self._stop_if_log_failed()
        self._outwait_stragglers()
        if watchdog.ending:
            return Ending(watchdog.ending.state, watchdog.ending.reason, self._last_code)
        if not self._failures:
            return Ending("completed", exit_code=self._last_code)
        first, others = self._failures[0], len(self._failures) - 1
        return Ending("failed", f"{first.reason} {others:,} more failed." if others else first.reason, first.exit_code)

    def _may_start(self) -> bool:
        hopeless = not self._done and len(self._failures) >= _HOPELESS_FAILURES
        return bool(self._waiting) and not hopeless and self._watchdog.ending is None

    def _start(self, task: Task) -> None:
        command = task.command()
        try:
            task.begin()
            strays = Strays(task)
            task.stdout.touch()
            with error_pipe(interactive=not task.label) as (errors, their_errors):
                process = subprocess.Popen(
                    command,
                    cwd=self._stage.launch.directory,
                    env=self._stage.environment(task.arm, task.seed),
                    stdin=subprocess.DEVNULL if task.label else None,
                    stdout=subprocess.PIPE,
                    stderr=their_errors,
                    start_new_session=True,
                )
        except (OSError, UserError) as error:
            self._give_up(error, f"{command[0]} could not be started")
            return
        self._running.add(process.pid)
        self._watchdog.add(process.pid)
        pumps = [
            self._log.follow(process.stdout, sys.stdout, task.label, task.stdout),
            self._log.follow(errors, sys.stderr, task.label, None),
        ]

        def wait() -> None:
            process.wait()
            self._log.drain(pumps)
            self._watchdog.post(lambda: self._ended(task, process, strays))

        threading.Thread(target=wait, daemon=True).start()

    def _ended(self, task: Task, process: subprocess.Popen[bytes], strays: Strays) -> None:
        self._running.remove(process.pid)
        code = self._last_code = process.returncode
        self._stop_if_log_failed()
        try:
            if self._stage.folder.disk_is_full():  # a script may exit with 0 and its rows cut short
                raise UserError(DISK_FULL)
            strays.take(alone=self._jobs == 1)
            # A command that was told to stop may exit with 0 too, its work half done.
            if code == 0 and self._watchdog.ending is None:
                task.finish()
        except (OSError, UserError) as error:
            self._give_up(error, "The command's files could not be gathered")
        if self._watchdog.ending:
            return
        if code == 0:
            self._done += 1
            status = f"{self._done:,} of {self._total:,} done: {task.label}"
        else:
            self._failures.append(exit_ending(code, f"The task {task.label}" if task.label else "The command"))
            status = self._failures[-1].reason or ""
        if task.label:
            self._log.note(status, echo=True)

    def _outwait_stragglers(self) -> None:
        """Background processes get a moment to finish, or what is left of the grace after a signal."""
        watchdog, deadline = self._watchdog, time.monotonic() + _LINGER_SECONDS
        watchdog.sample()
        while watchdog.tree.members and (watchdog.ending or time.monotonic() < deadline) and not watchdog.has_killed:
            watchdog.watch(())
        if watchdog.tree.members and not watchdog.ending:
            self._log.note(
                "The command left processes running, and they were stopped. If they are part of its work, "
                "have it wait for them, or use --detach.",
                echo=True,
            )

    def _stop_if_log_failed(self) -> None:
        if self._log.fault:
            self._give_up(self._log.fault, "The log could not be written")

    def _give_up(self, error: OSError | UserError, context: str) -> None:
        if self._stage.folder.disk_is_full() or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            reason = DISK_FULL
        else:
            reason = error.message if isinstance(error, UserError) else f"{context}: {error.strerror}."
        self._watchdog.stop(Ending("failed", reason))
