"""Specs and snapshots on disk.

A snapshot has one owner: a spec, known by its name, or a result or run, known by its id. There is no index.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from trialbook.cache import cached, source_hash
from trialbook.errors import UserError
from trialbook.figures.result_specs import result_specs
from trialbook.figures.sources import EvidenceAway, digest, is_unfinished, runs_behind, set_aside
from trialbook.figures.spec import figure_schema, selections, spec_faults
from trialbook.files import BadJson, read_json, sha256_of, write_json, write_text
from trialbook.records.kinds import kind_of_id
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json, Record
from trialbook.records.schema import Fault, suggestion

SNAPSHOT_FORMAT = "trialbook-snapshot-v1"
_NAME = re.compile(r"\w[\w.-]*")


@dataclass
class Figure:
    owner: str
    name: str
    spec: Json
    parts: dict[str, Json]  # by their place in the spec, such as series[0]

    def records(self, notebook: Notebook) -> list[Record]:
        ids = [part["selection"]["source"]["record"] for part in self.parts.values()]
        named = [notebook.find(self.spec["source"]["record"], "result")] if self.spec["kind"] == "paired" else []
        return list(dict.fromkeys([*named, *(notebook.records[id_] for id_ in ids if id_ in notebook.records)]))


class BadFile(UserError):
    def __init__(self, path: Path, faults: list[Fault]) -> None:
        super().__init__(
            "\n".join(f"{path}: {field}: {text}" if field else f"{path}: {text}" for field, text in faults)
        )
        self.path, self.faults = path, faults


def spec_path(notebook: Notebook, name: str) -> Path:
    return notebook.folder / "figures" / f"{name}.json"


def snapshot_path(notebook: Notebook, owner: str) -> Path:
    return notebook.folder / "figures" / "snapshots" / f"{owner}.json"


def spec_names(notebook: Notebook) -> list[str]:
    return sorted(path.stem for path in (notebook.folder / "figures").glob("[!.]*.json"))


def snapshot_owners(notebook: Notebook) -> list[str]:
    return sorted(path.stem for path in (notebook.folder / "figures" / "snapshots").glob("[!.]*.json"))


def find_owner(notebook: Notebook, text: str) -> str:
    """A spec by its name or file, or else a result or run by a part of its id."""
    name, names = Path(text).name.removesuffix(".json"), spec_names(notebook)
    if name in names:
        return name
    try:
        record = notebook.find(text)
        if record.kind in ("result", "run"):
            return record.id
        cause = f" {record.id} is no result or run, so it has no standard figures."
    except UserError as error:
        cause = f" {error.message}"
    raise UserError(
        f"There is no figure {text!r}. The figures are: {', '.join(names) or 'none'}.{suggestion(name, names)}{cause}"
    )


def write_figure_schema(notebook: Notebook) -> None:
    """Put the schema where a spec's `$schema` points, for completion in an editor."""
    if (notebook.folder / "figures").is_dir():
        write_json(notebook.folder / ".schemas" / "figure.json", figure_schema())


def _read(notebook: Notebook, path: Path) -> Json:
    if not notebook.holds(path):
        raise BadFile(path, [("", "It links outside the notebook. Copy it in.")])
    try:
        return read_json(path)
    except BadJson as error:
        raise BadFile(path, [("", f"{error.cause}.")]) from error


def read_spec(notebook: Notebook, name: str) -> Json:
    path = spec_path(notebook, name)
    if not _NAME.fullmatch(name) or kind_of_id(name):
        raise BadFile(
            path, [("", "A figure's name has only letters, digits, dots and hyphens, and is no record's id.")]
        )
    spec = _read(notebook, path)
    if faults := cached("figure-specs", [source_hash("figures"), spec], lambda: spec_faults(spec)):
        raise BadFile(path, faults)
    return spec


def read_snapshot(notebook: Notebook, owner: str) -> dict[str, Json]:
    """Each figure's `parts` by its name, and for a run its `spec` too."""
    path = snapshot_path(notebook, owner)
    if not path.is_file():
        raise BadFile(path, [("", "The figure has no snapshot.")])
    stored = _read(notebook, path)
    if not isinstance(stored, dict) or stored.get("format") != SNAPSHOT_FORMAT:
        raise BadFile(path, [("format", f"Expected {SNAPSHOT_FORMAT}.")])
    # This guards even a snapshot whose source is not at hand.
    if not isinstance(stored.get("figures"), dict) or stored.get("sha256") != digest(stored["figures"]):
        raise BadFile(path, [("figures", "It was edited after it was taken from its source.")])
    return stored["figures"]


def write_snapshot(notebook: Notebook, owner: str, figures: dict[str, Json]) -> bool:
    """Whether the file changed."""
    stored = {"format": SNAPSHOT_FORMAT, "sha256": digest(figures), "figures": figures}
    text = json.dumps(stored, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    text = text.replace('{"selection":', '\n{"selection":') + "\n"  # a line for each part keeps diffs readable
    path = snapshot_path(notebook, owner)
    if path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == text.encode():
        return False
    write_text(path, text)
    return True


def load_figures(notebook: Notebook, owner: str) -> list[Figure]:
    """An owner's figures. It is an error if a spec now makes other selections than its snapshot was taken for.

    Nobody wrote a result's specs. If another version of Trialbook chose otherwise, its rows are read afresh.
    """
    record = notebook.records.get(owner)
    specs = result_specs(notebook, record) if record and record.kind == "result" else {}
    if record is None:
        specs = {owner: read_spec(notebook, owner)}
    wanted = {name: _selections(notebook, owner, spec) for name, spec in specs.items()}
    stored, path = read_snapshot(notebook, owner), snapshot_path(notebook, owner)
    if record and record.kind == "run":
        return [Figure(owner, name, entry["spec"], entry["parts"]) for name, entry in stored.items()]
    if selections_in(stored) == wanted:
        return [Figure(owner, name, spec, stored[name]["parts"]) for name, spec in specs.items()]
    if record:
        with suppress(EvidenceAway):
            return [Figure(owner, name, spec, _afresh(notebook, wanted[name])) for name, spec in specs.items()]
    raise BadFile(path, [("selection", "It was taken for other sources or fields than the figure now names.")])


def selections_in(stored: dict[str, Json]) -> dict[str, Json]:
    """What each figure of a snapshot was taken for."""
    return {
        name: {place: part["selection"] for place, part in entry["parts"].items()} for name, entry in stored.items()
    }


def _afresh(notebook: Notebook, wanted: dict[str, Json]) -> dict[str, Json]:
    from trialbook.figures.extraction import extract
    from trialbook.figures.reading import Reader

    reader = Reader(notebook)
    return {place: extract(reader, selection) for place, selection in wanted.items()}


def _selections(notebook: Notebook, owner: str, spec: Json) -> dict[str, Json]:
    try:
        return selections(notebook, spec)
    except UserError as error:
        raise BadFile(spec_path(notebook, owner), [("source", error.message)]) from error


def records_under(notebook: Notebook, owner: str) -> list[Record]:
    """The records that an owner's figures name as their sources."""
    if record := notebook.records.get(owner):
        return [record]
    spec = read_spec(notebook, owner)
    ids = [selection["source"]["record"] for selection in _selections(notebook, owner, spec).values()]
    return [notebook.find(fragment) for fragment in dict.fromkeys(ids)] or [
        notebook.find(spec["source"]["record"], "result")
    ]


def record_state(notebook: Notebook, record: Record) -> list:
    """All that is read of a record, for the key of a cache. Artifacts are known by their recorded hashes."""
    runs = [run.stored for run in runs_behind(notebook, record)] if record.kind == "result" else []
    experiment = notebook.get(record.data.get("experiment"), "experiment")
    versions = experiment.data.get("versions") if experiment else None
    return [record.stored, runs, versions, set_aside(notebook, record), is_unfinished(notebook, record)]


def fingerprint(notebook: Notebook, owner: str) -> str:
    """Changes whenever the owner's figures, or the code that checks and draws them, could."""
    paths = [snapshot_path(notebook, owner), *([] if owner in notebook.records else [spec_path(notebook, owner)])]
    contents = [sha256_of(path) if path.is_file() and notebook.holds(path) else None for path in paths]
    code = source_hash("figures", "evidence", "stats", "tables.py")
    states = [record_state(notebook, record) for record in records_under(notebook, owner)]
    return digest([code, owner, contents, states])


def files_of(notebook: Notebook, record_ids: set[str]) -> list[Path]:
    """The specs and snapshots that rest on these records alone."""
    paths = [snapshot_path(notebook, record_id) for record_id in sorted(record_ids)]
    for name in spec_names(notebook):
        with suppress(BadFile):  # nobody can say what a broken figure rests on
            if {record.id for record in load_figures(notebook, name)[0].records(notebook)} <= record_ids:
                paths += [spec_path(notebook, name), snapshot_path(notebook, name)]
    return [path for path in paths if path.is_file() and notebook.holds(path)]
