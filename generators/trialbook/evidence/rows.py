"""Files in any layout, long, wide or one for each arm, brought into one long form under the protocol's names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trialbook.errors import UserError
from trialbook.evidence.row_files import Labels
from trialbook.records.record import Json
from trialbook.tables import column, matching_columns, numbers, read_table

Unit = int | str

_WHOLE = re.compile(r"([+-]?\d{1,30})(?:[.,]0{0,2})?")
_HEX = re.compile(r"0[xX][0-9a-fA-F]{1,30}")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")


@dataclass
class Rows:
    """Parallel lists, with one entry for each row of an arm that the protocol names."""

    arms: list[str] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    cases: list[str] = field(default_factory=list)
    repeats: list[Unit] = field(default_factory=list)
    values: dict[str, list[float]] = field(default_factory=dict)  # by metric; NaN where there is no number
    spelling: dict[Unit, str] = field(default_factory=dict)  # of the units that were written in hex
    other_arms: set[str] = field(default_factory=set)
    absent: dict[str, str] = field(default_factory=dict)  # for each metric whose column a file lacks, the message


def read_rows(protocol: Json, files: dict[Path, Labels]) -> Rows:
    rows = Rows(values={metric["name"]: [] for metric in protocol["metrics"]})
    arms = [arm["name"] for arm in protocol["arms"]]
    columns = protocol["rows"]["columns"]
    wide = any("{arm}" in columns.get(metric, "") for metric in rows.values)
    for path, labels in files.items():
        table = read_table(path)
        if table.empty:
            continue
        if wide:
            for arm in [labels["arm"]] if "arm" in labels else arms:
                _add(rows, protocol, table, labels, arm)
        else:
            for arm, part in _by_arm(table, labels, arms, columns.get("arm", "arm")):
                if arm in arms:
                    _add(rows, protocol, table, labels, arm, part)
                elif arm:
                    rows.other_arms.add(arm)
                else:
                    raise UserError(f"{path}: row {part.argmax() + 1} of its data has no arm.")
    return rows


def _by_arm(table: pd.DataFrame, labels: Labels, arms: list[str], name: str) -> Iterator[tuple[str, np.ndarray]]:
    """Each arm of a long table, with a mask of its rows."""
    if not matching_columns(table.columns, name) and ("arm" in labels or len(arms) == 1):
        yield labels.get("arm", arms[0]), np.ones(len(table), dtype=bool)
        return
    codes, spellings = pd.factorize(np.array([as_text(cell) for cell in column(table, name)], dtype=object))
    if "arm" in labels and len(spellings) == 1 and spellings[0] not in arms:  # the script's own name for this arm
        yield labels["arm"], codes == 0
        return
    folded = {_fold(arm): arm for arm in arms}
    seen: dict[str, str] = {}
    for code, spelling in enumerate(spellings):
        arm = spelling if spelling in arms else folded.get(_fold(spelling), spelling)
        if arm in seen:
            raise UserError(
                f"{table.attrs['file']}: the arms {seen[arm]!r} and {spelling!r} differ only in letter case or spaces. "
                "Spell them alike if they are one arm, or name both as arms if they are two."
            )
        seen[arm] = spelling
        yield arm, codes == code


def _add(
    rows: Rows, protocol: Json, table: pd.DataFrame, labels: Labels, arm: str, part: np.ndarray | slice = slice(None)
) -> None:
    design, columns = protocol["design"], protocol["rows"]["columns"]
    count = len(table.index[part])

    def texts(name: str | None) -> list[str]:
        if name is None or (name in labels and not matching_columns(table.columns, columns.get(name, name))):
            return [labels.get(name or "", "")] * count
        return [as_text(cell) for cell in column(table, columns.get(name, name)).to_numpy()[part]]

    def units(name: str | None) -> list[Unit]:
        written = texts(name)
        keys = {text: _unit(text, table, name) for text in dict.fromkeys(written)}
        rows.spelling |= {key: text.lower() for text, key in keys.items() if _HEX.fullmatch(text)}
        return [keys[text] for text in written]

    rows.arms += [arm] * count
    rows.units += units(design["unit"])
    rows.cases += texts(design.get("case"))
    rows.repeats += units(design.get("repeat"))
    for index, (metric, values) in enumerate(rows.values.items()):
        try:
            cells = column(table, columns.get(metric, metric).replace("{arm}", arm))
        except UserError as error:
            if index == 0:
                raise
            rows.absent[metric] = error.message
            values += [np.nan] * count
        else:
            values += numbers(cells, protocol["rows"].get("decimal"))[part].tolist()


def as_text(cell: Any) -> str:
    return cell.strip() if isinstance(cell, str) else "" if cell is None or cell != cell else str(cell)


def _unit(text: str, table: pd.DataFrame, name: str | None) -> Unit:
    """7, 7.0 and 0x7 are one unit."""
    if whole := _WHOLE.fullmatch(text):
        return int(whole[1])
    if _ROUNDED.fullmatch(text):
        raise UserError(
            f"{table.attrs['file']}: the {name} {text!r} was rounded to a float, probably by a spreadsheet. "
            "Save that column as text."
        )
    return int(text, 16) if _HEX.fullmatch(text) else text


def _fold(name: str) -> str:
    return " ".join(name.casefold().split())


def unit_order(unit: Unit) -> tuple[bool, Unit]:
    """The canonical order of units: numbers by value, then text by code point."""
    return isinstance(unit, str), unit
