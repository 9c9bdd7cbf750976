"""A command with {arm} or {seed} is run once for each. This keeps track of which of those tasks are done."""

import re
import secrets
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from trialbook.errors import UserError
from trialbook.files import read_json, write_json
from trialbook.runs.folder import plain_files
from trialbook.runs.stage import Stage

MOST_TASKS = 10_000
_FORMAT = "trialbook-task-v1"
# In `{out}.csv` the user means a file of this task, so it goes inside the folder and not beside it.
# `${seed}` is a shell's own variable.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(arm|seed|out)\}(?P<suffix>(?=[._-][\w{]))?")


@dataclass(frozen=True, eq=False)
class Task:
    stage: Stage
    arm: str | None = None
    seed: int | None = None

    @property
    def label(self) -> str:
        """Empty for a command that is run only once."""
        return " ".join(
            f"{name}={value}" for name, value in (("arm", self.arm), ("seed", self.seed)) if value is not None
        )

    @property
    def out(self) -> Path:
        return self.stage.folder.task_out(self.arm, self.seed)

    @property
    def stdout(self) -> Path:
        return self._file("stdout")

    @property
    def done(self) -> bool:
        return self._file("done").exists()

    def command(self) -> list[str]:
        def fill(match: re.Match[str]) -> str:
            out = self.out if match["suffix"] is None else self.out / "out"
            return str({"arm": self.arm, "seed": self.seed, "out": out}[match[1]])

        return [_PLACEHOLDER.sub(fill, word) for word in self.stage.launch.command]

    def begin(self) -> None:
        self.set_aside()
        self.out.mkdir(parents=True, exist_ok=True)
        write_json(
            self._file("begun"), {"format": _FORMAT, "earlierFiles": plain_files(self.out) if self.label else []}
        )

    def finish(self) -> None:
        self._file("done").touch()

    def reopen(self) -> None:
        self._file("done").unlink(missing_ok=True)

    def set_aside(self) -> None:
        """Move what an unfinished try left out of the run's files. A command run once keeps its checkpoints."""
        if not self.label or self.done or not self._file("begun").exists():
            return
        earlier = set(read_json(self._file("begun"))["earlierFiles"])
        aside = self.stage.folder.path / "unfinished" / f"{self._name}-{secrets.token_hex(3)}"
        for path in set(plain_files(self.out)) - earlier:
            (aside / path).parent.mkdir(parents=True, exist_ok=True)
            (self.out / path).replace(aside / path)
        for parent in sorted((path for path in self.out.rglob("*") if not path.is_symlink()), reverse=True):
            if parent.is_dir() and not any(parent.iterdir()):
                parent.rmdir()

    @property
    def _name(self) -> str:
        return quote(self.label or "command", safe="= ")

    def _file(self, suffix: str) -> Path:
        return self.stage.folder.path / "stages" / quote(self.stage.launch.stage, safe="") / f"{self._name}.{suffix}"


def uses(command: list[str], placeholder: str) -> bool:
    return any(match[1] == placeholder for word in command for match in _PLACEHOLDER.finditer(word))


def require_runnable(stage: Stage) -> None:
    """Refuse placeholders that the protocol cannot fill, before anything is recorded."""
    launch = stage.launch
    by_arm, by_seed = uses(launch.command, "arm"), uses(launch.command, "seed")
    if by_seed and not stage.seeds:
        raise UserError(
            f"The command uses {{seed}}, and the protocol gives the stage {launch.stage!r} no seeds. "
            'Ask for some in `data.seeds`, such as [{"first": 0, "count": 5}].'
        )
    if by_arm and len({arm.casefold() for arm in stage.arms}) < len(stage.arms):
        raise UserError("Two arms differ only in letter case, so on macOS and Windows they would share a folder.")
    if launch.jobs and not (by_arm or by_seed):
        raise UserError("--jobs needs a command with {seed} or {arm}. Any other is run once.")
    count = (len(stage.arms) if by_arm else 1) * (sum(seeds.count for seeds in stage.main_seeds) if by_seed else 1)
    if count > MOST_TASKS:
        raise UserError(
            f"The command would be run {count:,} times, over the limit of {MOST_TASKS:,}. "
            "Have it loop over TRIALBOOK_FIRST_SEED and TRIALBOOK_SEED_COUNT instead of using {seed}."
        )


def tasks_of(stage: Stage) -> list[Task]:
    """Seed by seed, so that a run which is cut short still holds whole pairs."""
    command = stage.launch.command
    arms: list[str | None] = [*stage.arms] if uses(command, "arm") else [None]
    ranges = [range(seeds.first, seeds.end) for seeds in stage.main_seeds] if uses(command, "seed") else [[None]]
    return [
        Task(stage, arm, seed) for seed in dict.fromkeys(seed for seeds in ranges for seed in seeds) for arm in arms
    ]
