"""From a source to the cells that a selection's paths name, as they were written."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trialbook.errors import UserError
from trialbook.evidence.observations import observe
from trialbook.figures.paths import FieldPath, MissingField
from trialbook.figures.sources import Located, document_of
from trialbook.figures.spec import contrast_of
from trialbook.files import BadJson, read_json
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json
from trialbook.tables import column, matching_columns, numbers, read_table

Cells = dict[str, pd.Series]

_WORDS = {"": None, "true": True, "false": False}


class Reader:
    """Reads each source once, however many selections ask for it."""

    def __init__(self, notebook: Notebook, *, working: bool = False) -> None:
        self.notebook, self.working = notebook, working
        self._file = cache(_read_file)
        self._observe = cache(observe)

    def content(self, source: Json, located: Located) -> Any:
        """A table, or a JSON document. None if a JSON file is still being written."""
        record = self.notebook.records[source["record"]]
        if located.path:
            return self._file(located.path, record.data["state"] != "completed")
        if not source.keys() & {"units", "contrast"}:
            return document_of(record)
        observations = self._observe(self.notebook, record)
        if "contrast" in source:
            if not (contrast := contrast_of(self.notebook, source))["paired"]:
                raise UserError(f"The contrast {source['contrast']!r} is not paired, so it has no rows of differences.")
            first, second = observations.compared(contrast)
            rows: list[tuple] = [(observations.label(u), first[u], second[u], first[u] - second[u]) for u in first]
            return _table(rows, ["unit", "candidate", "comparator", "delta"], record.file)
        metrics = [metric["name"] for metric in observations.protocol["metrics"]]
        if source["units"] not in metrics:
            raise MissingField(source["units"], metrics)
        samples = ((arm, sample) for (metric, arm), sample in observations.samples.items() if metric == source["units"])
        rows = [
            (arm, observations.label(unit), value) for arm, sample in samples for unit, value in sample.values.items()
        ]
        return _table(rows, ["arm", "unit", "value"], record.file)


def _table(rows: list[tuple], names: list[str], file: str) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=names, dtype=object)
    table.attrs["file"] = file
    return table


def _read_file(path: Path, unfinished: bool) -> Any:
    if path.suffix.lower() != ".json":
        return read_table(path, partial=unfinished)
    try:
        return read_json(path)
    except BadJson:
        if unfinished:
            return None
        raise


def select(content: Any, selection: Json) -> Cells | None:
    """A series of cells for each field. None where the source holds null, as it does for a stage that did not run."""
    fields = {name: FieldPath(text) for name, text in selection["fields"].items()}
    where = FieldPath(selection["where"]) if "where" in selection else None
    decimal = selection["source"].get("decimal")
    if isinstance(content, pd.DataFrame) and "rows" not in selection:
        if where:
            content = content[np.array([_holds(value) for value in _computed(content, where, decimal)], dtype=bool)]
        return _spread({name: _evaluate(content, path, decimal) for name, path in fields.items()})
    found = as_document(content, decimal)
    if "rows" in selection:
        found = FieldPath(selection["rows"]).search(found)
    if found is None:
        return None
    rows = _as_rows(found, keyed=any("key" in path.names for path in [*fields.values(), where] if path))
    if where:
        rows = [row for row, value in zip(rows, where.search_each(rows), strict=True) if _holds(value)]
    return _spread(
        {name: pd.Series(path.search_each(rows), dtype=object, name=path.text) for name, path in fields.items()}
    )


def as_document(content: Any, decimal: str | None = None) -> Any:
    """A table as a list of objects. Anything else is JSON already."""
    return _objects(content, decimal) if isinstance(content, pd.DataFrame) else content


def _as_rows(found: Any, *, keyed: bool) -> list[Any]:
    if isinstance(found, list):
        return found
    if isinstance(found, dict) and keyed and "key" not in found:
        return [{**(item if isinstance(item, dict) else {"value": item}), "key": key} for key, item in found.items()]
    return [found]


def _holds(value: Any) -> bool:
    """JMESPath's truth, in which 0 is true."""
    return not (value is None or value is False or value != value or value in ("", [], {}))


def _evaluate(table: pd.DataFrame, path: FieldPath, decimal: str | None) -> pd.Series:
    if path.dotted and matching_columns(table.columns, path.dotted):
        return column(table, path.dotted).reset_index(drop=True)
    return _computed(table, path, decimal)


def _computed(table: pd.DataFrame, path: FieldPath, decimal: str | None) -> pd.Series:
    """The path is evaluated once for each distinct value of the columns that it reads."""
    names = path.names
    cased = {name.casefold(): name for name in names if name not in table.columns}
    renamed = table.rename(columns=lambda name: name if name in names else cased.get(name.casefold(), name))
    read = renamed[[name for name in renamed.columns if name in names or name.partition(".")[0] in names]]
    keys = np.array([repr(row) for row in read.to_numpy().tolist()], dtype=object)
    codes, _ = pd.factorize(keys)
    try:
        distinct = path.search_each(_objects(read.iloc[np.unique(codes, return_index=True)[1]], decimal))
    except MissingField as error:
        raise MissingField(path.dotted or error.name, table.columns) from error
    return pd.Series(distinct, dtype=object, name=path.text).take(codes).reset_index(drop=True)


def _objects(table: pd.DataFrame, decimal: str | None) -> list[Json]:
    """Undoes what a table does to JSON: nested objects come back, and a CSV's numbers are numbers."""
    is_csv = "separator" in table.attrs
    rows: list[Json] = [{} for _ in range(len(table))]
    for name in table.columns:
        *parents, leaf = [name] if is_csv else name.split(".")
        for row, value in zip(rows, _typed(table[name], decimal) if is_csv else table[name], strict=True):
            if value == value:
                for parent in parents:
                    if not isinstance(row.get(parent), dict):
                        row[parent] = {}
                    row = row[parent]
                row[leaf] = value
    return rows


def _typed(cells: pd.Series, decimal: str | None) -> list[Any]:
    pairs = zip(cells, numbers(cells, decimal).tolist(), strict=True)
    return [_WORDS.get(cell.casefold(), number if abs(number) < 2**53 else cell) for cell, number in pairs]


def _spread(cells: Cells) -> Cells:
    """A row whose fields are lists becomes a row for each item, and its other fields are repeated."""
    listed = [name for name, values in cells.items() if list in set(map(type, values.to_numpy()))]
    if not listed:
        return cells
    try:
        spread = pd.DataFrame(cells).explode(listed, ignore_index=True)
    except ValueError as error:
        raise UserError(
            f"The lists in {' and '.join(listed)} differ in length, so their items do not pair up."
        ) from error
    return {name: spread[name].rename(str(values.name)) for name, values in cells.items()}
