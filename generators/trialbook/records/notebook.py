"""A folder of records, loaded and linked."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from trialbook.errors import UserError
from trialbook.findings import Finding
from trialbook.records.kinds import KINDS
from trialbook.records.links import Link, links_of
from trialbook.records.loading import load_record
from trialbook.records.record import Json, Record
from trialbook.records.titles import title_of


class Notebook:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.root = self.folder.parent  # paths in records start here
        self.records: dict[str, Record] = {}
        self.findings: list[Finding] = []  # about files that did not load, or are misplaced
        self._links: dict[str, list[Link]] = {}
        self._backlinks: defaultdict[str, list[Link]] = defaultdict(list)
        self._by_short_id: defaultdict[str, set[str]] = defaultdict(set)

    @cached_property
    def settings(self) -> dict[str, str]:
        """The top-level settings of mkdocs.yml that are text."""
        import yaml

        path = self.root / "mkdocs.yml"
        try:
            # BaseLoader reads every value as text, and runs none of the Python tags that the file may hold.
            stated = yaml.load(path.read_bytes(), yaml.BaseLoader) if path.is_file() else {}
        except yaml.YAMLError as error:
            raise UserError(f"{path}: {error}") from error
        pairs = stated.items() if isinstance(stated, dict) else ()
        return {key: value for key, value in pairs if isinstance(value, str)}

    @property
    def docs(self) -> Path:
        return self.root / self.settings.get("docs_dir", "docs")

    def published_files(self) -> list[str]:
        """Paths in the docs folder, less those that MkDocs leaves out of a site."""
        from pathspec import GitIgnoreSpec

        stated = (line for key in ("exclude_docs", "draft_docs") for line in self.settings.get(key, "").splitlines())
        left_out = GitIgnoreSpec.from_lines([".*", "/templates/", *stated])
        names = (path.relative_to(self.docs).as_posix() for path in self.docs.rglob("*") if path.is_file())
        return [name for name in sorted(names) if not left_out.match_file(name)]

    def add(self, record: Record) -> None:
        """Add a record, or replace the one with its id."""
        self._unlink(record)
        record.title = title_of(record, self.records)
        self.records[record.id] = record
        self._by_short_id[record.short_id].add(record.id)
        self._links[record.id] = links_of(record)
        for link in self._links[record.id]:
            self._backlinks[link.target].append(link)

    def remove(self, record: Record) -> None:
        self._unlink(record)
        self._by_short_id[record.short_id].remove(record.id)
        del self.records[record.id]

    def _unlink(self, record: Record) -> None:
        for link in self._links.pop(record.id, []):
            self._backlinks[link.target].remove(link)

    def get(self, record_id: str | None, kind: str) -> Record | None:
        record = self.records.get(record_id or "")
        return record if record and record.kind == kind else None

    def of_kind(self, kind: str) -> list[Record]:
        """Oldest first."""
        return _oldest_first([record for record in self.records.values() if record.kind == kind])

    def find(self, fragment: str, kind: str | None = None) -> Record:
        """The one record whose id starts or ends with the fragment, or failing that, holds it."""
        if exact := self.records.get(fragment):
            if kind and exact.kind != kind:
                raise UserError(f"{fragment} is a record of kind {exact.kind}, expected {kind}.")
            return exact
        part = fragment.casefold()
        # Pages quote thousands of short ids, and must not pay for a search of all records each time.
        near = (self.records[name] for name in self._by_short_id.get(part) or self.records)
        ids = {record.id.casefold(): record for record in near if kind in (None, record.kind)}
        matches = [record for name, record in ids.items() if name.startswith(part) or name.endswith(part)]
        matches = matches or [record for name, record in ids.items() if part in name]
        if len(matches) == 1:
            return matches[0]
        if matches:
            listed = "".join(f"\n  {record.id}  {record.title}" for record in _oldest_first(matches)[-10:])
            raise UserError(f"{fragment!r} matches {len(matches)} records. Give more of the id:{listed}")
        if broken := [finding for finding in self.findings if part in Path(finding.file).stem.casefold()]:
            raise UserError("\n".join(map(str, broken)))
        raise UserError(f"No {kind or 'record'} in {self.folder.name}/ matches {fragment!r}.")

    def links(self, record_id: str) -> list[Link]:
        return self._links[record_id]

    def backlinks(self, record_id: str) -> list[Link]:
        return self._backlinks.get(record_id, [])

    def referrers(self, record: Record, kind: str, field: str) -> list[Record]:
        """The records of a kind that name this one in a field, oldest first."""
        sources = (self.get(link.source, kind) for link in self.backlinks(record.id) if link.field == field)
        return _oldest_first([source for source in sources if source])

    def runs_of(self, experiment: Record) -> list[Record]:
        return self.referrers(experiment, "run", "experiment")

    def results_of(self, experiment: Record) -> list[Record]:
        return self.referrers(experiment, "result", "experiment")

    def experiments_of(self, theory: Record) -> list[Record]:
        return self.referrers(theory, "experiment", "protocol.theories")

    def superseded(self, record: Record) -> bool:
        return any(later is not record for later in self.referrers(record, record.kind, "supersedes"))

    def standing_results(self, experiment: Record) -> list[Record]:
        """Its results that are neither withdrawn nor replaced."""
        return [result for result in self.results_of(experiment) if not (result.retracted or self.superseded(result))]

    def holds(self, path: Path) -> bool:
        """False if a link or `..` leads out of the notebook."""
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def artifact_folder(self, run_id: str) -> Path:
        return self.folder / "artifacts" / run_id

    def artifact_path(self, run: Record, artifact: Json) -> Path | None:
        """Where the retained copy belongs. None if it was not retained, or its path has a link or `..`."""
        if not artifact["retained"]:
            return None
        folder = self.artifact_folder(run.id)
        path = folder / artifact["path"]
        # The notebook's folder is already resolved, so any link or `..` on the way shows as a difference.
        is_plain = "\0" not in artifact["path"] and os.path.realpath(path) == str(path)
        return path if is_plain and path.is_relative_to(folder) else None

    def work_folder(self, run_id: str) -> Path:
        """A run's uncommitted working folder. Its command writes to `out` there."""
        return self.root / "runs" / run_id


def load_notebook(folder: Path | str) -> Notebook:
    """Load every record. A file that is not a valid record becomes findings, so that all are reported in one pass."""
    notebook = Notebook(Path(folder))
    if not notebook.folder.is_dir():
        raise UserError(f"{folder}: there is no such folder of records. `trialbook init DIR` makes a notebook.")
    # The order of KINDS puts an experiment before the runs and results that borrow its title.
    for kind in KINDS.values():
        if not notebook.holds(notebook.folder / kind.folder):
            raise UserError(f"{folder}/{kind.folder}: it links outside the notebook. Copy the records in.")
        for path in sorted((notebook.folder / kind.folder).glob("[!.]*.[jJ][sS][oO][nN]")):
            loaded = load_record(path, notebook.root)
            notebook.findings += _admit(notebook, loaded) if isinstance(loaded, Record) else loaded
    return notebook


def _admit(notebook: Notebook, record: Record) -> list[Finding]:
    if twin := notebook.records.get(record.id):
        message = f"{twin.file} has the same id, expected one file for each id."
        return [record.finding("error", "duplicate-id", "id", message, "Give the copy its own id and file name.")]
    notebook.add(record)
    home = notebook.folder / KINDS[record.kind].folder / f"{record.id}.json"
    if record.path.with_suffix(".json") == home:
        return []
    message = f"By its id and kind the file belongs at {home.relative_to(notebook.root).as_posix()}."
    return [record.finding("warning" if record.upstream else "error", "misplaced", "id", message, "Move it there.")]


def _oldest_first(records: list[Record]) -> list[Record]:
    return sorted(records, key=lambda record: (record.created, record.id))
