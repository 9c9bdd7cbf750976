"""A run's working folder. It is never committed, so it alone may hold paths, host names and secrets."""

import os
import shutil
import socket
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from trialbook.errors import UserError
from trialbook.files import read_json, write_bytes, write_json

_LAUNCH_FORMAT = "trialbook-launch-v1"
_RESERVE_BYTES = 2**19
_NEARLY_FULL_BYTES = 2**14


@dataclass
class Launch:
    """A stage as it was asked for, saved so that `--resume` can repeat it."""

    command: list[str]
    stage: str = ""  # empty until it is known which stage is next
    jobs: int | None = None
    detached: bool = False
    shards: int | None = None
    datasets: list[str] = field(default_factory=list)
    parameters: dict[str, str] = field(default_factory=dict)
    directory: str = field(default_factory=lambda: str(Path.cwd()))
    host: str = field(default_factory=socket.gethostname)


@dataclass(frozen=True)
class WorkFolder:
    path: Path

    @property
    def out(self) -> Path:
        return self.path / "out"

    @property
    def log(self) -> Path:
        return self.path / "log.txt"

    def task_out(self, arm: str | None, seed: int | None) -> Path:
        """The folder of a command that is run for one arm or seed. Its path labels the rows in it."""
        levels = [
            f"{name}={quote(str(value), safe='')}"
            for name, value in (("arm", arm), ("seed", seed))
            if value is not None
        ]
        return self.out.joinpath("tasks", *levels) if levels else self.out

    def heartbeat(self, execution: int) -> Path:
        """One for each entry in the record's `stages`, so that a late write never describes another."""
        return self.path / f"heartbeat-{execution}.json"

    def save_launch(self, launch: Launch) -> None:
        write_json(self.path / "launch.json", {"format": _LAUNCH_FORMAT, **asdict(launch)})

    def launch(self) -> Launch | None:
        path = self.path / "launch.json"
        if not path.is_file():
            return None
        stored = read_json(path)
        if stored.pop("format", None) != _LAUNCH_FORMAT:
            raise UserError(f"{path}: expected the format {_LAUNCH_FORMAT}. Another version of Trialbook wrote it.")
        return Launch(**stored)

    def claim(self, patience: float = 0) -> FileLock | None:
        """The lock that a live `trialbook run` holds, or None if one does. The system frees it when its holder dies."""
        lock = FileLock(self.path / "alive.lock")
        try:
            lock.acquire(timeout=patience)
        except Timeout:
            return None
        except OSError as error:
            raise UserError(f"{lock.lock_file}: cannot write: {error.strerror}") from error
        return lock

    def reserve_space(self) -> None:
        """Hold some disk back, so that the record can still be written when the command has filled the rest."""
        write_bytes(self.path / "reserve", os.urandom(_RESERVE_BYTES))

    def release_space(self) -> None:
        (self.path / "reserve").unlink(missing_ok=True)

    def disk_is_full(self) -> bool:
        return self.path.is_dir() and shutil.disk_usage(self.path).free < _NEARLY_FULL_BYTES


def plain_files(folder: Path) -> list[str]:
    """Paths of the regular files in a folder, at any depth. Links are not followed."""
    if folder.is_symlink():
        return []
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path.relative_to(folder).as_posix() for path in paths if path.is_file() and not path.is_symlink())


def cause_of(error: UserError | OSError) -> str:
    return error.message if isinstance(error, UserError) else error.strerror or str(error)


def say(text: str) -> None:
    """Our own words go to standard error, so that standard output is the command's alone."""
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:  # a closed terminal must not cost the run its record
        return
