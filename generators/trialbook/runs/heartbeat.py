"""What a stage has used so far, kept where it outlives the process that measures it."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from trialbook.errors import UserError
from trialbook.files import write_text
from trialbook.runs.processes import is_alive, kill_all

_FORMAT = "trialbook-heartbeat-v1"
_SAME_START_SECONDS = 1  # a process's start time moves when the clock is corrected


@dataclass
class Heartbeat:
    at: float = field(default_factory=time.time)
    wall_seconds: float = 0
    cpu_seconds: float = 0
    peak_memory: int = 0
    processes: list[tuple[int, float]] = field(default_factory=list)  # pid and start time, since pids are reused

    def to_line(self) -> str:
        return json.dumps({"format": _FORMAT, **asdict(self)}) + "\n"

    @classmethod
    def from_line(cls, line: str) -> "Heartbeat | None":
        with suppress(ValueError):  # its writer was killed in mid-line
            stored = json.loads(line)
            if stored.pop("format") == _FORMAT:
                return cls(**stored)
        return None

    @classmethod
    def read(cls, path: Path) -> "Heartbeat | None":
        return cls.from_line(path.read_text()) if path.is_file() else None

    def save(self, path: Path) -> None:
        with suppress(UserError):  # on a full disk the last one stands
            write_text(path, self.to_line())

    def stop_survivors(self) -> None:
        """Kill the processes that are still going, and count the time that they ran on."""
        survivors = []
        for pid, started in self.processes:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if abs(process.create_time() - started) < _SAME_START_SECONDS and is_alive(process):
                    survivors.append(process)
        if survivors:
            kill_all(survivors)
            stopped = time.time()
            self.wall_seconds += max(stopped - self.at, 0)
            self.at = stopped
        self.processes = []
