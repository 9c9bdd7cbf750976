"""The one reader of rows: CSV as people really save it, JSON Lines, and JSON.

Cells stay as they were written, so a seed never turns into a float and an arm called NA stays an arm.
`numbers` converts a column when it is known to hold numbers.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from trialbook.errors import UserError
from trialbook.files import MAX_JSON_DEPTH, TOO_DEEP, read_json, unique_keys
from trialbook.records.schema import suggestion

MAX_TABLE_BYTES = 2**30
MAX_LINE = 2**24  # characters
MAX_COLUMNS = 10_000
MAX_CELLS = 10**8  # the blank ones too, which cost nothing in a file and as much as any in memory
_SEPARATORS = "\t;,|"  # on a tie the earlier wins, since a comma may be a decimal mark
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_NOT_TEXT = "it is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8."
_SAMPLE_LINES = 50
_CHUNK_ROWS = 20_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))  # by the wrong separator, a whole line is one field


def read_table(path: Path, *, partial: bool = False) -> pd.DataFrame:
    """With `partial`, the file may still be being written, and a last line without its line end is left out."""
    with _reading(path):
        is_json = path.suffix.lower() in _JSON_SUFFIXES
        table = _frame(path, _json_rows(path, partial)) if is_json else _read_csv(path, partial)
    table.attrs["file"] = str(path)
    return table


def column_names(path: Path) -> list[str]:
    """The columns that a file's first rows have, without reading the rest."""
    with _reading(path):
        if path.suffix.lower() in _JSON_SUFFIXES:
            return list(_frame(path, islice(_json_rows(path, partial=False), _CHUNK_ROWS)).columns)
        return _csv_layout(path)[2]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise UserError(f"{path}: it is larger than the limit of 1 GB for one file of rows. Split it.")
        yield
    except OSError as error:
        raise UserError(f"{path}: cannot read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: {_NOT_TEXT}") from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise UserError(f"{path}: {str(error).strip().removeprefix('Error tokenizing data. C error: ')}") from error


def _json_rows(path: Path, partial: bool) -> Iterator[tuple[int, Any]]:
    if path.suffix.lower() == ".json":
        value = read_json(path)
        yield from enumerate(value if isinstance(value, list) else [value], 1)
        return
    with path.open(encoding="utf-8-sig", errors="replace" if partial else "strict") as file:
        for number, line in enumerate(_lines(path, file), 1):
            if line.strip() and (line.endswith("\n") or not partial):
                try:
                    yield number, _decode_row(line)
                except RecursionError as error:
                    raise UserError(f"{path}: line {number} is {TOO_DEEP}.") from error
                except ValueError as error:
                    raise UserError(f"{path}: line {number} is not JSON: {getattr(error, 'msg', error)}") from error


_decode_row = json.JSONDecoder(object_pairs_hook=unique_keys).decode


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    for line in iter(lambda: file.readline(MAX_LINE + 1), ""):
        if len(line) > MAX_LINE:
            raise UserError(f"{path}: a line is longer than the limit of {MAX_LINE:,} characters.")
        yield line


def _limit_size(path: Path, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(f"{path}: it has more than the limit of {MAX_COLUMNS:,} columns.")
    if rows * columns > MAX_CELLS:
        raise UserError(f"{path}: with its {columns:,} columns it has more than the limit of {MAX_CELLS:,} cells.")


def _frame(path: Path, numbered: Iterator[tuple[int, Any]]) -> pd.DataFrame:
    """Nested objects become columns with dots in their names."""
    frames: list[pd.DataFrame] = []
    names: set[str] = set()
    while chunk := list(islice(numbered, _CHUNK_ROWS)):
        for number, row in chunk:
            if not isinstance(row, dict):
                raise UserError(f"{path}: row {number} is not a JSON object.")
        rows = [dict(_flatten(path, row)) if dict in map(type, row.values()) else row for _, row in chunk]
        names.update(*rows)
        _limit_size(path, len(frames) * _CHUNK_ROWS + len(rows), len(names))
        frames.append(pd.DataFrame(rows, dtype=object))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _flatten(path: Path, row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    # pandas' json_normalize would turn a column of whole numbers with a gap into floats.
    pending = [(name, value, 1) for name, value in row.items()]
    for name, value, depth in pending:
        if depth > MAX_JSON_DEPTH:
            raise UserError(f"{path}: a row is {TOO_DEEP}.")
        if isinstance(value, dict):
            pending += [(f"{name}.{key}", item, depth + 1) for key, item in value.items()]
        else:
            yield name, value


def _csv_layout(path: Path) -> tuple[str, int, list[str]]:
    """The separator, the number of rows above the header, and the header."""
    with path.open(encoding="utf-8-sig") as file:
        sample = list(islice(_lines(path, file), _SAMPLE_LINES))
    if not any(line.strip() for line in sample):
        return ",", 0, []
    if any("\0" in line for line in sample):
        raise UserError(f"{path}: {_NOT_TEXT}")
    separator = max(_SEPARATORS, key=lambda mark: _regularity(sample, mark))
    rows = list(csv.reader(sample, delimiter=separator, skipinitialspace=True))
    _limit_size(path, len(rows), max(map(len, rows)))
    skipped = _rows_above_header(rows)
    return separator, skipped, [cell.strip() for cell in rows[skipped]]


def _read_csv(path: Path, partial: bool) -> pd.DataFrame:
    separator, skipped, names = _csv_layout(path)
    if not names:
        return pd.DataFrame()
    with path.open(encoding="utf-8-sig") as file:
        _limit_size(path, sum(1 for _ in _lines(path, file)), len(names))
        file.seek(0)
        cells = pd.read_csv(
            file, sep=separator, header=None, skiprows=skipped, dtype=object, na_filter=False, skipinitialspace=True
        )
    if partial and not _ends_with_line_end(path):
        cells = cells.iloc[: max(1, len(cells) - 1)]
    grid = np.frompyfunc(str.strip, 1, 1)(cells.to_numpy())
    header, body = grid[0], grid[1:]
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise UserError(f"{path}: {count} columns are called {name!r}. Give each its own name.")
    # A header that comes again is what joining shards with `cat` leaves.
    body = body[(body != "").any(axis=1) & (body != header).any(axis=1)]
    names = [name or f"column {index}" for index, name in enumerate(header, 1)]
    table = pd.DataFrame(body, columns=names, dtype=object)
    table.attrs["separator"] = separator
    return table


def _ends_with_line_end(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, 2)
        return file.read(1) in b"\r\n"


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines this separator splits into the same number of cells."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(widths.values(), default=0)


def _rows_above_header(rows: list[list[str]]) -> int:
    """The header is the first row of words that fills the table's width. Titles and comments come before it."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    widest = max(map(len, filled))

    def likeness(index: int) -> tuple[bool, bool, bool]:
        cells = filled[index]
        may_be_header = len(cells) >= min(2, widest) and not (len(cells) < widest and cells[0].startswith("#"))
        worded = not any(_STYLES["."].fullmatch(cell) or _STYLES[","].fullmatch(cell) for cell in cells)
        return may_be_header, worded, len(cells) + (not rows[index] or not rows[index][0].strip()) >= widest

    return max(range(len(rows)), key=likeness)


def matching_columns(columns: Iterable[str], name: str) -> list[str]:
    """The exact name; or else those that differ in letter case, or that add a prefix such as `metrics.`."""
    names, folded = list(columns), name.casefold()
    return (
        [column for column in names if column == name]
        or [column for column in names if column.casefold() == folded]
        or [column for column in names if column.casefold().endswith(f".{folded}")]
    )


def column(table: pd.DataFrame, name: str) -> pd.Series:
    found = matching_columns(table.columns, name)
    if len(found) == 1:
        return table[found[0]]
    if found:
        raise UserError(f"{table.attrs['file']}: {name!r} could be any of the columns {', '.join(found)}.")
    listed = ", ".join(table.columns[:40]) or "none"
    hint = suggestion(name, table.columns)
    raise UserError(f"{table.attrs['file']}: there is no column {name!r}. The columns are: {listed}.{hint}")


def _number_pattern(point: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group} '’\u00a0\u202f]\d{{3}})+|\d+)"
    return re.compile(rf"[+\-−]?(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][+-]?\d+)?")


_STYLES = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TRUTH = {"true": 1.0, "false": 0.0}


def numbers(cells: pd.Series, decimal: str | None = None) -> np.ndarray:
    """A column as floats, with NaN for whatever is not a finite number. True and false count as 1 and 0."""
    values = cells.to_numpy(dtype=object)
    plain = decimal == "." or (decimal is None and cells.attrs.get("separator") != ";")
    try:
        result = values.astype(np.float64) if plain else None
    except (ValueError, TypeError, OverflowError):
        result = None
    if result is None:
        decimal = decimal or _decimal_mark(cells)
        result = np.array([_number(value, decimal) for value in values], dtype=np.float64)
    return np.where(np.isfinite(result), result, np.nan)


def _decimal_mark(cells: pd.Series) -> str:
    """Refuses to guess: 1,234 is a thousand times larger in London than in Berlin."""
    texts = [cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)]
    point, comma = ([text for text in texts if _STYLES[mark].fullmatch(text)] for mark in ".,")
    only_point, only_comma = sorted(set(point) - set(comma)), sorted(set(comma) - set(point))
    place = f"{cells.attrs.get('file', 'the table')}: column {cells.name!r}"
    if only_point and only_comma:
        raise UserError(f"{place} mixes decimal marks, as in {only_point[0]!r} and {only_comma[0]!r}. Use one.")
    if only_point or only_comma:
        return "." if only_point else ","
    if point and (cells.attrs.get("separator") == ";" or any("," in text for text in point)):
        raise UserError(
            f"{place} holds {point[0]!r}, where the mark could be a decimal mark or separate thousands. "
            "Save it with decimal points and commas between cells, or name the mark: --decimal for `compare` and "
            "`import`, `rows.decimal` in a protocol."
        )
    return "."


def _number(value: Any, decimal: str) -> float:
    if isinstance(value, str):
        if not _STYLES[decimal].fullmatch(value):
            return _TRUTH.get(value.casefold(), np.nan)
        return float(re.sub(rf"[^\deE+\-{decimal}]", "", value.replace("−", "-")).replace(",", "."))
    return float(value) if isinstance(value, int | float) and abs(value) < 1e308 else np.nan
