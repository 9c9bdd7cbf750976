"""Which parts of freely nested JSON read best as a table."""

from dataclasses import dataclass
from typing import Any

_SHORT_LIST = 12


@dataclass(frozen=True)
class Grid:
    columns: list[str]
    rows: list[tuple[str, list[Any]]]  # a row's name, which is empty in a list, and its cells
    named: bool


MISSING = object()
Member = tuple[str | int, Any]


def is_flat(value: Any) -> bool:
    """Whether a value fits in one cell."""
    if isinstance(value, list):
        return len(value) <= _SHORT_LIST and not any(isinstance(item, dict | list) for item in value)
    return not (isinstance(value, dict) and value)


def by_depth(value: Any) -> tuple[list[Member], list[Member]]:
    """The members that fit in a cell, and the others. Those of a list are named by number."""
    flat: list[Member] = []
    deep: list[Member] = []
    for member in value.items() if isinstance(value, dict) else enumerate(value, 1):
        (flat if is_flat(member[1]) else deep).append(member)
    return flat, deep


def as_grid(value: Any) -> Grid | None:
    """Several objects with mostly the same keys, one to a row."""
    named = isinstance(value, dict)
    members = list(value.items()) if named else [("", item) for item in value]
    if len(members) < 2 or not all(isinstance(member, dict) and member for _, member in members):
        return None
    columns = list(dict.fromkeys(key for _, member in members for key in member))
    cells = [cell for _, member in members for cell in member.values()]
    if 3 * len(cells) < 2 * len(columns) * len(members) or any(isinstance(cell, dict) and cell for cell in cells):
        return None
    rows = [(name, [member.get(key, MISSING) for key in columns]) for name, member in members]
    if named and len(columns) > len(rows):  # a few arms with many figures each read better side by side
        turned = [(key, [row[index] for _, row in rows]) for index, key in enumerate(columns)]
        return Grid([name for name, _ in rows], turned, named)
    return Grid(columns, rows, named)
