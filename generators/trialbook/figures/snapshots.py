"""Taking a snapshot."""

import json
from contextlib import suppress
from dataclasses import dataclass, field

from trialbook.errors import UserError
from trialbook.figures.charts.kinds import draw
from trialbook.figures.checks import check_owner
from trialbook.figures.extraction import extract
from trialbook.figures.learning_specs import learning_specs
from trialbook.figures.reading import Reader
from trialbook.figures.result_specs import result_specs
from trialbook.figures.sources import EvidenceAway, is_unfinished, set_aside
from trialbook.figures.spec import selections
from trialbook.figures.store import (
    BadFile,
    Figure,
    read_snapshot,
    read_spec,
    selections_in,
    snapshot_path,
    spec_names,
    spec_path,
    write_snapshot,
)
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json

MAX_SNAPSHOT_BYTES = 199_000


@dataclass
class Taken:
    figures: dict[str, Json] = field(default_factory=dict)
    changed: bool = False
    skipped: list[str] = field(default_factory=list)  # why a run's files gave no learning figure


def take_snapshot(reader: Reader, owner: str) -> Taken:
    notebook, taken = reader.notebook, Taken()
    record = notebook.records.get(owner)
    earlier: dict[str, Json] = {}
    with suppress(BadFile):
        earlier = read_snapshot(notebook, owner)
    if record is None:
        spec = read_spec(notebook, owner)
        parts = _parts(reader, owner, spec, earlier.get(owner))
        try:  # a figure that cannot be drawn is refused now, and not by the build
            draw(notebook, Figure(owner, owner, spec, parts), {})
        except UserError as error:
            raise UserError(f"{spec_path(notebook, owner)}: {error.message}") from error
        if len(json.dumps(parts, ensure_ascii=False, separators=(",", ":")).encode()) > MAX_SNAPSHOT_BYTES:
            raise UserError(f"{spec_path(notebook, owner)}: its snapshot would pass 200 KB. Draw fewer series.")
        taken.figures[owner] = {"parts": parts}
    elif record.kind == "result":
        specs = result_specs(notebook, record)
        wanted = {name: selections(notebook, spec) for name, spec in specs.items()}
        if earlier and selections_in(earlier) == wanted and not check_owner(notebook, owner):  # the check is cached
            return Taken(earlier)
        for name, spec in specs.items():
            taken.figures[name] = {"parts": _parts(reader, owner, spec, earlier.get(name))}
    elif record.upstream or _runs_elsewhere(reader, owner):
        return Taken(earlier)
    else:
        try:
            specs = learning_specs(reader, record, taken.skipped)
        except EvidenceAway as error:
            return Taken(earlier, skipped=[error.message])
        for name, spec in specs.items():
            try:
                taken.figures[name] = {"spec": spec, "parts": _parts(reader, owner, spec, earlier.get(name))}
            except UserError as error:  # a program may use these fields' names for something else
                taken.skipped.append(f"{name}: {error.message}")
    if taken.figures:
        taken.changed = write_snapshot(notebook, owner, taken.figures)
    else:
        snapshot_path(notebook, owner).unlink(missing_ok=True)
    return taken


def _runs_elsewhere(reader: Reader, record_id: str) -> bool:
    notebook = reader.notebook
    return is_unfinished(notebook, notebook.records[record_id]) and not notebook.work_folder(record_id).is_dir()


def _parts(reader: Reader, owner: str, spec: Json, earlier: Json | None) -> dict[str, Json]:
    where = owner if owner in reader.notebook.records else spec_path(reader.notebook, owner)
    parts, place = {}, "source"
    try:
        for place, selection in selections(reader.notebook, spec).items():
            before = next(
                (part for part in (earlier or {"parts": {}})["parts"].values() if part["selection"] == selection), None
            )
            parts[place] = _part(reader, selection, before)
    except UserError as error:
        raise UserError(f"{where}: {place}: {error.message}") from error
    return parts


def _part(reader: Reader, selection: Json, before: Json | None) -> Json:
    """A clone without the run's working folder keeps what was taken where that folder was."""
    if before and _runs_elsewhere(reader, selection["source"]["record"]):
        return before
    try:
        return extract(reader, selection)
    except EvidenceAway:
        if before and before.get("retained") is False:
            return before
        raise


def all_owners(notebook: Notebook) -> list[str]:
    """Every spec, and every result and run that still counts."""
    records = [*notebook.of_kind("result"), *notebook.of_kind("run")]
    return [*spec_names(notebook), *(record.id for record in records if not set_aside(notebook, record))]
