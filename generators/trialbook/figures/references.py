"""The one syntax for quoting evidence, in a page or a paper: `figure ...`, `table ...` and `value ...`."""

import math
import re
from dataclasses import dataclass
from typing import Any, TypeVar

from trialbook.cache import cached, source_hash
from trialbook.errors import UserError
from trialbook.figures.paths import FieldPath
from trialbook.figures.sources import artifact_named, document_of, is_unfinished, locate, runs_behind, set_aside
from trialbook.figures.store import find_owner, snapshot_path
from trialbook.records.notebook import Notebook
from trialbook.records.record import Record
from trialbook.records.schema import brief
from trialbook.stats.wording import readable

_REFERENCE = re.compile(r"(figure|table|value) (.+?)(?: as ([^\s'\"`\]]+))?")
_LONGEST_FORMAT = 40

Item = TypeVar("Item")


@dataclass(frozen=True)
class Reference:
    verb: str
    target: str
    format: str | None


def parse(text: str) -> Reference:
    lines = text.replace("\N{NO-BREAK SPACE}", " ").strip().splitlines()
    match = _REFERENCE.fullmatch(" ".join(line.strip() for line in lines))
    if match is None:
        raise UserError("Expected `figure NAME`, `table RESULT...` or `value RECORD PATH`.")
    if match[1] == "figure" and match[3]:
        raise UserError("A figure takes no format.")
    return Reference(match[1], match[2].strip(), match[3])


def figure_named(notebook: Notebook, target: str) -> tuple[list[str], str | None]:
    """The owners to look in, and the name of one of their figures or None for all. A result brings its runs'."""
    text, _, name = target.partition("/")
    record = notebook.records.get(owner := find_owner(notebook, text))
    if record is None:
        return [owner], name or None
    runs = runs_behind(notebook, record) if record.kind == "result" else []
    return [each.id for each in (record, *runs) if snapshot_path(notebook, each.id).is_file()], name or None


def chosen(figures: list[Item], names: list[str], name: str | None, target: str) -> list[Item]:
    if found := [figure for figure, its_name in zip(figures, names, strict=True) if name in (None, its_name)]:
        return found
    raise UserError(f"There is no figure {target}. That record's figures are: {', '.join(names) or 'none'}.")


def formatted(value: Any, style: str | None) -> str:
    """`style` is one of Python's format specifications. No format may turn a small number into 0."""
    if style is None:
        return (
            value
            if isinstance(value, str)
            else ("yes" if value else "no")
            if isinstance(value, bool)
            else readable(value)
        )
    if isinstance(value, str | bool):
        raise UserError(f"The value {brief(value)} is not a number, so it takes no format.")
    try:
        if any(int(digits) > _LONGEST_FORMAT for digits in re.findall(r"\d+", style)):
            raise ValueError("it is too wide")
        text = format(int(value) if style.endswith("d") and value == int(value) else value, style)
    except ValueError as error:
        raise UserError(f"{style!r} is no format for {value}: {error}. Try one such as ,.0f or +.2f or .1%.") from error
    if value and not re.search("[1-9]", text):
        raise UserError(f"The format {style} would show {value} as {text}. Give it more digits.")
    return text


@dataclass(frozen=True)
class Quote:
    text: str
    record: Record
    origin: str  # the field, and its exact value
    standing: str | None  # such as "withdrawn", if the record no longer counts
    is_number: bool


def quote(notebook: Notebook, reference: Reference) -> Quote:
    source, _, path = reference.target.partition(" ")
    fragment, _, file = source.partition("/")
    if not path.strip():
        raise UserError("A value needs a record and a path, as in `value RS-1a2b3c4d contrasts[0].meanDelta`.")
    record, field = notebook.find(fragment, "run" if file else None), FieldPath(path.strip())
    value = _from_file(notebook, record, file, field) if file else _single(field.search(document_of(record)), field)
    origin = f"{record.id}{f'/{file}' if file else ''} {field.text} = {value}"
    return Quote(
        formatted(value, reference.format), record, origin, set_aside(notebook, record), type(value) in (int, float)
    )


def _from_file(notebook: Notebook, run: Record, file: str, field: FieldPath) -> Any:
    source = {"record": run.id, "file": file}
    is_hashed_only = not (artifact_named(run, file) or {"retained": True})["retained"]
    if is_hashed_only or is_unfinished(notebook, run):
        cause = "is not retained" if is_hashed_only else "may still change, as the run has not finished"
        raise UserError(f"{file} of {run.id} {cause}, so no value can be quoted from it.")
    located = locate(notebook, source)
    if located.absent:
        raise UserError(located.absent)

    def read() -> Any:
        from trialbook.figures.reading import Reader, as_document

        return _single(field.search(as_document(Reader(notebook).content(source, located))), field)

    return cached("quoted-values", [source_hash("figures", "tables.py"), located.files, field.text], read)


def _single(value: Any, field: FieldPath) -> Any:
    while isinstance(value, list) and len(value) == 1:  # what a filter gives
        (value,) = value
    if value is None or value == [] or (isinstance(value, float) and not math.isfinite(value)):
        raise UserError(f"{field.text} has no value.")
    if isinstance(value, dict):
        raise UserError(f"{field.text} is an object, expected one value. Its fields are: {', '.join(value)}.")
    if isinstance(value, list):
        raise UserError(f"{field.text} is a list of {len(value):,} items, expected one value. Choose one, as in [0].")
    return value
