"""One stage of a run: what its command is given, and the environment that says so."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from trialbook.records.notebook import Notebook
from trialbook.records.record import Json
from trialbook.records.seeds import SEALED_ROLES, SeedRange
from trialbook.runs.datasets import Dataset
from trialbook.runs.folder import Launch, WorkFolder

_PREFIX = "TRIALBOOK_"
_USERS_OWN = ("TRIALBOOK_CACHE",)


@dataclass
class Stage:
    notebook: Notebook
    run_id: str
    protocol: Json
    folder: WorkFolder
    launch: Launch
    seeds: list[Json]  # the leases that this stage may read
    datasets: list[Dataset] = field(default_factory=list)
    resumed: bool = False
    smoke: bool = False

    @property
    def is_last(self) -> bool:
        return self.launch.stage == self.protocol["stages"][-1]

    @property
    def off_limits(self) -> tuple[Path, Path]:
        """The notebook's own folders, where no script's stray file is looked for."""
        return self.notebook.folder, self.notebook.work_folder("")

    @property
    def arms(self) -> list[str]:
        return [arm["name"] for arm in self.protocol["arms"]]

    @property
    def main_seeds(self) -> list[SeedRange]:
        """What {seed} runs over: the leases of one role. One that names this stage leads, then the data's own."""
        ranked = sorted(
            self.seeds, key=lambda held: ("stage" not in held, held["role"] != self.protocol["data"]["role"])
        )
        return [SeedRange.of(held) for held in ranked if held["role"] == ranked[0]["role"]]

    def variables(self, arm: str | None = None, seed: int | None = None) -> dict[str, str]:
        """For the whole stage, or narrowed to one task."""
        of_arm: Json = next(
            (entry.get("parameters", {}) for entry in self.protocol["arms"] if entry["name"] == arm), {}
        )
        values = {
            "RUN": self.run_id,
            "STAGE": self.launch.stage,
            "OUT": self.folder.task_out(arm, seed),
            "RUN_OUT": self.folder.out,
            "ARMS": arm or ",".join(self.arms),
            "ARM": arm,
            "SEED": seed,
            **self._seed_variables(seed),
            "PARAMETERS": json.dumps(self.protocol.get("parameters", {}) | of_arm | self.launch.parameters),
            "DATASET": self.datasets[0].path if self.datasets else None,
            "DATASETS": json.dumps({data.record.id: str(data.path) for data in self.datasets})
            if self.datasets
            else None,
            "SHARDS": self.launch.shards,
            "RESUME": 1 if self.resumed and arm is None and seed is None else None,  # a task always starts afresh
            "SMOKE": 1 if self.smoke else None,
        }
        return {_PREFIX + name: str(value) for name, value in values.items() if value is not None}

    def environment(self, arm: str | None = None, seed: int | None = None) -> dict[str, str]:
        # What an earlier `--detach` left in the shell must not pass for this run's.
        inherited = {
            name: value for name, value in os.environ.items() if name in _USERS_OWN or not name.startswith(_PREFIX)
        }
        return {"PYTHONUNBUFFERED": "1", **inherited, **self.variables(arm, seed)}

    def _seed_variables(self, seed: int | None) -> Json:
        if not self.seeds:
            return {}
        main = self.main_seeds[0] if seed is None else SeedRange(seed, 1)
        listed = [
            {"role": held["role"], "space": held["space"], "first": SeedRange.of(held).first, "count": held["count"]}
            for held in self.seeds
        ]
        values: Json = {"FIRST_SEED": main.first, "SEED_COUNT": main.count, "LEASES": json.dumps(listed)}
        for held in listed if len(listed) > 1 else []:
            role = held["role"].upper().replace("-", "_")
            values.setdefault(f"{role}_FIRST_SEED", held["first"])
            values.setdefault(f"{role}_SEED_COUNT", held["count"])
        return values


def may_read_sealed(protocol: Json, stage: str) -> bool:
    """Where a stage makes the candidate, held-out data that names no stage waits for the last one."""
    return "candidateFile" not in protocol or stage == protocol["stages"][-1]


def reads(protocol: Json, stage: str, seeds: Json) -> bool:
    """Whether a stage is given the seeds of a request or lease."""
    if "stage" in seeds:
        return seeds["stage"] == stage
    return seeds["role"] not in SEALED_ROLES or may_read_sealed(protocol, stage)
