"""Retained evidence as the site publishes it: the same bytes, under a name that no program will run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from trialbook.files import inside
from trialbook.records.notebook import Notebook
from trialbook.records.record import Record
from trialbook.site import layout

# A browser runs nothing in these. Any other artifact gets a name that makes it plain text or a download.
_INERT = frozenset(".json .jsonl .txt .log .png .jpg .jpeg .gif .webp .pdf .gz .zip".split())  # noqa: SIM905
_SPREADSHEETS = (".csv", ".tsv")
_CELL_START = rb'[,;\t\r\n](?:\xef\xbb\xbf)?[ "]*+'  # by any separator, since the reader's locale chooses it
_NUMBER_TO_CELL_END = rb'(?:[\d.]*+(?:[eE][+-]?\d+)?|inf|Infinity)[ "]*+(?:[,;\t\r\n]|\Z)'
_FORMULA = re.compile(_CELL_START + rb"(?:[=@]|[+-](?!" + _NUMBER_TO_CELL_END + rb"))")


@dataclass(frozen=True)
class Evidence:
    name: str
    source: Path
    destination: str  # from the top of the site

    @property
    def url(self) -> str:
        return quote(self.destination)


def evidence_of(notebook: Notebook, record: Record) -> Iterator[Evidence]:
    """The retained artifacts that a record itself lists."""
    if record.kind == "run":
        found = [(item["path"], notebook.artifact_path(record, item)) for item in record.data.get("artifacts", [])]
    else:
        rows = record.stored.get("perGameArtifact", {})  # upstream's; only a hash vouches for what the path names
        found = [(rows["path"], inside(notebook.root, rows["path"]))] if rows.get("path") and rows["sha256"] else []
    for name, path in found:
        if path and path.is_file():
            steps = [re.sub(r"^\.|[\\:]", "_", step) for step in PurePosixPath(name).parts if step != "/"]
            suffix = "" if _is_inert(path) else ".txt" if _is_text(path) else ".bin"
            yield Evidence(name, path, f"{layout.RECORDS}/artifacts/{record.id}/{'/'.join(steps)}{suffix}")


def _is_inert(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in _SPREADSHEETS:
        return suffix in _INERT
    with path.open("rb") as file:
        blocks = (b"\n" + b"".join(lines) for lines in iter(lambda: file.readlines(2**22), []))
        return not any(b"\0" in block or _FORMULA.search(block) for block in blocks)  # UTF-16 could hide one


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\0" not in file.read(4096)
