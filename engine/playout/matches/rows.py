"""Finished games as lines of `games.jsonl`."""

import json
from collections.abc import Iterator
from json.encoder import encode_basestring_ascii
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from playout.matches.arms import Fields
from trialbook.errors import UserError

SUMMARISED = ("score", "moves")  # every other number of a row is a count, and is summed

Columns: TypeAlias = dict[str, np.ndarray | list[str]]  # numbers as int64 or float64, and texts

_RESERVED = ("arm", "seed", "games")


def as_columns(label: str, seeds: range, fields: Fields) -> Columns:
    """What an arm returned, in the types that give the same rows and sums before and after a resume."""
    columns: Columns = {}
    for name, given in fields.items():
        if name in _RESERVED:
            raise UserError(f"The arm {label!r} gave a field {name!r}, which Playout fills in itself.")
        if isinstance(given, list) and len(given) == len(seeds) and set(map(type, given)) == {str}:
            columns[name] = given
            continue
        values = np.asarray(given)
        kind = values.dtype.kind
        if values.shape != (len(seeds),) or kind not in "biufU" or (kind == "f" and not np.isfinite(values).all()):
            raise UserError(
                f"The arm {label!r} must give {name!r} a finite number or a text for each seed, "
                f"and did not for the {len(seeds):,} from {seeds.start:#010x}."
            )
        columns[name] = values.tolist() if kind == "U" else values.astype(float if kind == "f" else int, copy=False)
    if lacking := [name for name in SUMMARISED if name not in numbers_of(columns)]:
        raise UserError(f"The arm {label!r} must give a number {lacking[0]!r} for each game.")
    return columns


def numbers_of(columns: Columns) -> dict[str, np.ndarray]:
    return {name: values for name, values in columns.items() if isinstance(values, np.ndarray)}


def format_rows(label: str, seeds: range, columns: Columns) -> bytes:
    """One template for all the rows is several times faster than `json.dumps` of each."""
    arm, *names = (json.dumps(text).replace("%", "%%") for text in (label, *columns))
    template = '{"arm":' + arm + ',"seed":"0x%08x"' + "".join(f",{name}:%s" for name in names) + "}\n"
    cells = (
        values.tolist() if isinstance(values, np.ndarray) else map(encode_basestring_ascii, values)
        for values in columns.values()
    )
    return "".join(map(template.__mod__, zip(seeds, *cells, strict=True))).encode()


def recorded_games(path: Path, seed: int | None) -> Iterator[dict[str, Any]]:
    """The rows of one seed, or all of them."""
    name = "" if seed is None else f"{seed:#010x}"
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if line.strip() and name in line.lower():  # parsing a million rows would take seconds
                    row = _parse(path, number, line)
                    if name in ("", str(row.get("seed")).lower()):
                        yield row
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: not UTF-8 text") from error


def _parse(path: Path, number: int, line: str) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{path}: line {number} is not a JSON object") from error
