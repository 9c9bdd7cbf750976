"""Finished work as it comes: a file of rows, an export from MLflow, or a folder that Playout wrote."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from trialbook.errors import UserError
from trialbook.evidence.observations import Observations, observe_files
from trialbook.evidence.rows import as_text
from trialbook.files import read_json
from trialbook.records.protocol import complete
from trialbook.records.protocol_rules import experiment_faults
from trialbook.records.record import Json
from trialbook.records.schema import protocol_schema, schema_faults, suggestion
from trialbook.tables import read_table

_TIME_COLUMNS = ("start_time", "end_time", "date", "timestamp")


@dataclass
class Source:
    original: Path  # as the user named it
    rows: Path
    table: pd.DataFrame
    extras: list[Path] = field(default_factory=list)  # retained beside the rows
    limitations: list[str] = field(default_factory=list)

    @property
    def stem(self) -> str:
        return self.original.resolve().name if self.original.is_dir() else self.original.stem


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    rows = path / "games.jsonl" if path.is_dir() else path
    if not rows.is_file():
        raise UserError(f"{path}: a folder must hold games.jsonl, as `playout --out` leaves it. Otherwise name files.")
    source = Source(path, rows, read_table(rows))
    if source.table.empty:
        raise UserError(f"{rows}: it has no rows.")
    if path.is_dir():
        source.extras = [path / name for name in ("analysis.json", "progress.jsonl") if (path / name).is_file()]
    with tempfile.TemporaryDirectory() as scratch:
        if is_mlflow(source.table):
            _keep_finished_runs(source, Path(scratch) / f"{rows.stem}.csv")
        yield source


def observe_source(source: Source, stored: Json) -> Observations:
    """The source's values under a protocol that was made for it. An arm or column that it lacks is an error."""
    if faults := schema_faults(stored, protocol_schema()) or experiment_faults({"protocol": stored}):
        raise UserError(f"{source.original}: the options do not fit together: {faults[0][1]}")
    try:
        observations = observe_files(complete(stored), {source.rows: {}})
    except UserError as error:
        raise UserError(error.message.replace(str(source.rows), str(source.original))) from error
    for message in observations.rows.absent.values():
        raise UserError(message)
    present = set(observations.rows.arms)
    for arm in stored["arms"]:
        if arm["name"] not in present:
            arms = sorted(present | observations.rows.other_arms)
            hint = suggestion(arm["name"], arms)
            raise UserError(
                f"{source.original}: there is no arm {arm['name']!r}. It has: {', '.join(arms[:40])}.{hint}"
            )
    return observations


def is_mlflow(table: pd.DataFrame) -> bool:
    return {"run_id", "experiment_id", "status"} <= set(table.columns)


def _keep_finished_runs(source: Source, copy: Path) -> None:
    """A failed run's last logged value is not its result, and MLflow's own columns name the user and their folders."""
    table = source.table
    finished = table["status"] == "FINISHED"
    if not finished.all():
        named = ", ".join(f"{row.run_id} ({row.status})" for row in table[~finished].itertuples())
        source.limitations.append(f"These MLflow runs did not finish, and are left out: {named}.")
    private = [name for name in table.columns if name == "artifact_uri" or name.startswith("tags.mlflow.")]
    source.table = table[finished].drop(columns=[name for name in private if name != "tags.mlflow.runName"])
    source.table.to_csv(copy, index=False, sep=table.attrs.get("separator", ","), lineterminator="\n")
    source.rows = copy


def own_times(source: Source) -> tuple[datetime | None, datetime, str]:
    """When the work began (if known) and ended, and what says so."""
    analysis = next((read_json(path) for path in source.extras if path.name == "analysis.json"), None)
    timing = analysis.get("timing") if isinstance(analysis, dict) else None
    texts = [as_text(timing.get(key)) for key in ("startedAt", "endedAt")] if isinstance(timing, dict) else []
    for name in source.table.columns:
        if name.casefold() in _TIME_COLUMNS:
            texts += map(as_text, source.table[name].drop_duplicates())
    try:
        times = [datetime.fromisoformat(text) for text in texts if text]
    except ValueError:  # 01/02/2024 could be either month, so it dates nothing
        times = []
    if not times:
        return None, datetime.fromtimestamp(source.original.stat().st_mtime, UTC), "file"
    if len({time.tzinfo is None for time in times}) > 1:
        raise UserError(f"{source.original}: some of its times have a zone and some have none. Give --date.")
    zoned = [time if time.tzinfo else time.replace(tzinfo=UTC) for time in times]
    return min(zoned), max(zoned), "data"
