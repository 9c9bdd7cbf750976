"""A position and its analysis, for a terminal."""

import math

import click
from tabulate import tabulate

from playout.drop7.bitboard import CRACKED, SIZE, SOLID
from playout.drop7.positions import Positions
from playout.drop7.search import Analysis

_COLOURS = ("green", "yellow", "bright_red", "red", "magenta", "cyan", "blue")
_SYMBOLS = {0: ".", SOLID: "#", CRACKED: "+"} | {
    number: click.style(str(number), fg=colour, bold=True) for number, colour in enumerate(_COLOURS, 1)
}


def draw_position(position: Positions) -> str:
    notes = [
        f"disc in hand: {_SYMBOLS[position.discs[0]]}",
        f"moves until the rise: {position.moves_left}",
        "",
        "# solid cover",
        "+ cracked cover",
        "",
        "",
    ]
    rows = [" ".join(_SYMBOLS[code] for code in row) for row in position.cells[0]]
    lines = [f"| {row} |   {note}".rstrip() for row, note in zip(rows, notes, strict=True)]
    return "\n".join([*lines, "+" + "-" * (2 * SIZE + 1) + "+", "  " + " ".join(map(str, range(SIZE)))])


def draw_values(position: Positions, analysis: Analysis, played: int | None) -> str:
    values, best = analysis.values[0], analysis.columns[0]
    rows = []
    for column, value in enumerate(values):
        marks = ", ".join(mark for mark, marked in (("best", best), ("played", played)) if marked == column)
        if math.isfinite(value):
            rows.append([column, f"{value:,.2f}", f"{max(0.0, values[best] - value):,.2f}", marks])
        else:
            rows.append([column, "cut" if position.legal[0, column] else "full", "", marks])
    alignment = ["right", "right", "right", "left"]
    return tabulate(rows, ["column", "value", "behind", ""], disable_numparse=True, colalign=alignment)
