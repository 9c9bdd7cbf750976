"""What a person sees of long work. It all goes to standard error, which leaves standard output for results."""

import sys
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from playout.learn.journal import Row


def say(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


def progress_bar(unit: str, done: int, total: int | None, hidden: bool = False) -> "tqdm[Any]":
    """Drawn only on a terminal, so that logs stay readable."""
    return tqdm(unit=unit, initial=done, total=total, disable=hidden or None, leave=False, dynamic_ncols=True)


def progress_line(row: Row) -> str:
    """Every single value of a progress row. Lists stay in the file."""
    return "  ".join(f"{name} {_rounded(value)}" for name, value in _single_values(row))


def _single_values(row: Row) -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _single_values(value)
        elif not isinstance(value, list):
            yield name, value


def _rounded(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if type(value) is int else str(value)
