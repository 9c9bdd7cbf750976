"""Picking columns by their values. A tie goes to the first in centre order on the canonical board."""

import numpy as np

from playout.compiled import kernel
from playout.drop7.bitboard import CENTRE_ORDER, SIZE
from playout.drop7.positions import Positions

TIE = 1e-6  # values this close are equal, whatever the order of their sums


def choose(positions: Positions, values: np.ndarray) -> np.ndarray:
    """The best column of each position by values[position, column], or -1 if all are -inf."""
    return rank(values, positions.mirrored, 1)[:, 0]


def rank(values: np.ndarray, mirrored: np.ndarray, width: int) -> np.ndarray:
    """(n, width): the best columns, best first, then -1 once only -inf is left."""
    columns = np.empty((len(values), width), np.int64)
    _rank(np.ascontiguousarray(values, np.float64), mirrored, columns)
    return columns


@kernel
def _rank(values: np.ndarray, mirrored: np.ndarray, columns: np.ndarray) -> None:
    for node in range(len(columns)):
        taken = 0
        for place in range(columns.shape[1]):
            best, chosen = -np.inf, -1
            for column in range(SIZE):
                best = max(best, -np.inf if taken >> column & 1 else values[node, column])
            for order in range(SIZE - 1, -1, -1):
                column = SIZE - 1 - CENTRE_ORDER[order] if mirrored[node] else CENTRE_ORDER[order]
                if (values[node, column] >= best - TIE) & (best > -np.inf) & (taken >> column & 1 == 0):
                    chosen = column
            columns[node, place] = chosen
            taken |= 1 << chosen if chosen >= 0 else 0
