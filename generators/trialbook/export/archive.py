"""An export is a notebook of its own. A part is checked and built alone, so nothing else can reach its site."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from trialbook.checks.audit import Audit, audit
from trialbook.errors import UserError
from trialbook.export.anonymity import Anonymiser
from trialbook.export.pages import all_pages, chosen_pages, page_text
from trialbook.export.selection import closure, stand_in_leases, standalone
from trialbook.figures.store import files_of
from trialbook.files import atomic_file, write_bytes, write_json, write_text
from trialbook.records.kinds import KINDS
from trialbook.records.notebook import Notebook, load_notebook
from trialbook.records.record import Record
from trialbook.scaffold import make_notebook
from trialbook.stats.wording import counted

_READ_ME = """\
Open site/index.html to read this notebook. It needs no server and no network.

To check it for yourself, install Trialbook and run `trialbook check` in this folder. That recomputes every result from
the rows in records/artifacts. `mkdocs build` makes a site from them.
"""


def export_notebook(notebook: Notebook, chosen: list[Record], out: Path, *, anonymous: bool) -> Iterator[str]:
    """Write the zip, and say what is in it. With nothing chosen, it is the whole notebook."""
    report = audit(notebook)
    selected = closure(notebook, chosen) if chosen else set(notebook.records)
    if anonymous:
        selected -= {record.id for record in notebook.of_kind("contribution")}
    if errors := [finding for finding in report.errors if finding.record in selected or not chosen]:
        raise UserError("\n".join([*map(str, errors), "Nothing was exported."]))
    settings = notebook.settings
    anonymiser = Anonymiser(notebook, settings.get("repo_url"), settings.get("site_author")) if anonymous else None
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "notebook")
        copy = _copy_records(report, selected, root / "records", anonymiser)
        for name, content in (chosen_pages(notebook, copy) if chosen else all_pages(notebook)).items():
            if anonymiser and name.endswith(".md"):
                content = anonymiser.page(page_text(name, content)).encode()
            write_bytes(root / "docs" / name, content)
        make_notebook(root, "Anonymous notebook" if anonymous else settings.get("site_name", notebook.root.name))
        write_text(root / "README.txt", _READ_ME)
        remaining = list(_remaining_names(root, anonymiser)) if anonymiser else []
        # The whole notebook keeps its own navigation, theme and hooks.
        is_own_site = not (chosen or anonymous) and notebook.settings and notebook.folder.name == "records"
        _build_site(notebook.root if is_own_site else root, root / "site")
        _zip(root, out)
    yield f"Wrote {out} with {counted(len(selected), 'record')}."
    yield from remaining


def _copy_records(report: Audit, selected: set[str], folder: Path, anonymiser: Anonymiser | None) -> Notebook:
    notebook = report.notebook
    files = files_of(notebook, selected)
    folder.mkdir(parents=True)
    for record in (notebook.records[record_id] for record_id in sorted(selected)):
        stored = standalone(report, record, selected)
        write_json(
            folder / KINDS[record.kind].folder / record.path.name, anonymiser.record(stored) if anonymiser else stored
        )
        kept = (notebook.artifact_path(record, artifact) for artifact in record.data.get("artifacts", []))
        files += [path for path in kept if path and path.is_file()]
    for lease in stand_in_leases(report, selected):
        write_json(folder / KINDS["lease"].folder / f"{lease['id']}.json", lease)
    for path in files:
        target = folder / path.relative_to(notebook.folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    write_text(folder / "artifacts" / ".gitattributes", "* -text\n")
    return load_notebook(folder)


def _remaining_names(root: Path, anonymiser: Anonymiser) -> Iterator[str]:
    for path in sorted(file for file in root.rglob("*") if file.is_file()):
        name = path.relative_to(root).as_posix()
        if found := anonymiser.reveals(f"{name}\n{path.read_bytes().decode(errors='replace')}"):
            yield f"Not anonymous: {name} still holds {found!r}, in a part that cannot be changed."


def _build_site(root: Path, site: Path) -> None:
    command = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", str(site)]
    environment = os.environ | {"NO_MKDOCS_2_WARNING": "1", "PYTHONIOENCODING": "utf-8"}
    built = subprocess.run(command, cwd=root, env=environment, capture_output=True, encoding="utf-8")
    if built.returncode:
        raise UserError(f"The export's site did not build, so nothing was exported:\n{built.stderr.strip()}")


def _zip(root: Path, out: Path) -> None:
    with atomic_file(out) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(root.rglob("*")):
            if path.is_file():
                archive.write(path, path.relative_to(root.parent))
