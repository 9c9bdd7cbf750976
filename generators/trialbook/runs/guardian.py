"""A second process that stops the command and settles the record if `trialbook run` itself is killed.

It reads heartbeats from a pipe. The system closes that pipe when its writer dies, however it dies.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trialbook.runs.heartbeat import Heartbeat

_SAVE_EVERY_SECONDS = 1
_LOCK_PATIENCE_SECONDS = 2


@contextmanager
def guarded(heartbeat_file: Path, records: Path) -> Iterator[Callable[[Heartbeat], None]]:
    """Gives the function that reports a heartbeat. Leaving by an exception counts as dying."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, heartbeat_file, records],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    pipe = process.stdin
    assert pipe is not None

    def report(heartbeat: Heartbeat) -> None:
        try:
            pipe.write(heartbeat.to_line().encode())
        except OSError:  # the guardian was killed, so the file is all that would be left
            heartbeat.save(heartbeat_file)

    with pipe:
        yield report
        process.kill()
        process.wait()


def _watch(heartbeat_file: Path, records: Path) -> None:
    latest, saved, next_save = None, None, 0.0
    for line in sys.stdin:
        latest = Heartbeat.from_line(line) or latest
        if latest and (saved is None or time.monotonic() > next_save or bool(latest.processes) != saved):
            latest.save(heartbeat_file)
            saved, next_save = bool(latest.processes), time.monotonic() + _SAVE_EVERY_SECONDS
    if latest:
        latest.stop_survivors()

    from trialbook.errors import UserError
    from trialbook.records.notebook import load_notebook
    from trialbook.runs.recovery import settle_if_dead

    with suppress(UserError):  # `status` tries again
        if latest and heartbeat_file.parent.is_dir():
            latest.save(heartbeat_file)
        notebook = load_notebook(records)
        if run := notebook.get(heartbeat_file.parent.name, "run"):
            settle_if_dead(notebook, run, _LOCK_PATIENCE_SECONDS)


if __name__ == "__main__":
    _watch(*map(Path, sys.argv[1:]))
