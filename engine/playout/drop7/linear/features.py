"""Klein and Friedmann's six features of a drop, and their weighted sum Q. Nothing is simulated.

A lane is a column of one board. The eighth lane is spare.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from playout.compiled import inline, kernel
from playout.drop7.bitboard import LANES, PLANES, SIZE, TOP_ROW, Board, occupied
from playout.drop7.positions import Positions
from playout.lanes import (
    Lanes,
    Pointer,
    Vector,
    items,
    lane_numbers,
    pointer,
    popcount,
    signed,
    stack,
    store,
    to,
    where,
)

NAMES = ("min_eq_elem_True", "row_dets", "col_dets", "max_eq_elem", "1_dets", "elem_det")
FEATURES = len(NAMES)

REALS = Vector(types.float64, LANES)
_COUNTS = Vector(types.int32, LANES)


class Drops(NamedTuple):
    """The features of each column, in the order of `NAMES`. An absent feature is 0."""

    values: tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]
    is_peak: Lanes  # where max_eq_elem is present, which its value does not tell


def features(positions: Positions) -> np.ndarray:
    """(n, 7, 6): the features of each column, full ones too."""
    table = np.empty((len(positions), FEATURES, LANES))
    _tabulate(positions.boards, positions.discs, table)
    return table[..., :SIZE].transpose(0, 2, 1)


def q_values(positions: Positions, weights: np.ndarray) -> np.ndarray:
    """(n, 7): Q of each column, full ones too."""
    values = np.empty((len(positions), LANES))
    _weigh_all(positions.boards, positions.discs, weights, values)
    return values[:, :SIZE]


def greedy_columns(positions: Positions, weights: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The best legal column of each position, by the row of `weights` that `owners` names for it."""
    columns = np.empty(len(positions), np.int64)
    _choose_all(positions.boards, positions.discs, weights, owners, columns)
    return columns


@inline
def board_at(boards: np.ndarray, index: int) -> Board:
    """One board, as four plain numbers."""
    planes = pointer(boards, 4 * index)
    return Board(planes[0], planes[1], planes[2], planes[3])


@inline
def drops(planes: Board, disc: Lanes) -> Drops:
    nothing, shift = to(PLANES, 0), lane_numbers(PLANES) * 8
    board = Board(nothing | planes.ones, nothing | planes.twos, nothing | planes.fours, nothing | planes.covers)
    filled = occupied(board)
    column = filled >> shift & 0xFF
    elevation = popcount(column) + 1
    has_room, depth = elevation <= SIZE, 8 - elevation  # the column's top disc is in row `depth`

    # Rows are shifted to the top, where each cell has a byte to count in.
    as_high, higher = (filled | TOP_ROW << 7) >> depth & TOP_ROW, _landing_row(filled, depth)
    others = as_high & as_high - 1
    is_peak = (higher == 0) & (others & others - 1 == 0)
    landing = where(has_room, 1 << shift, 0)
    run = _run(landing, higher)
    length = popcount(run)

    cracked = board.covers & board.ones
    beside = _landing_row(board.covers, depth) + _landing_row(cracked, depth)
    below = (board.covers >> depth & TOP_ROW) + (cracked >> depth & TOP_ROW)
    above = _landing_row(board.covers << 1, depth) + _landing_row(cracked << 1, depth)
    worth = TOP_ROW + (beside << 8) + (beside >> 8) + below + above  # of popping each cell: 1, and its covers
    own_worth = where(has_room, worth >> shift & 0xFF, 1)

    in_row = _landing_row(_numbered(board, length), depth) & run
    row_dets = _sum_of_bytes(worth & (in_row << 8) - in_row)
    in_column = where(has_room, _numbered(board, elevation) & filled & 0xFF << shift, 0)
    col_dets = own_worth - 1 + _column_worth(in_column, board.covers, cracked)
    elem_det = where(has_room & ((disc == length) | (disc == elevation)), own_worth, 0)

    col_real, elem_real = _real(col_dets), _real(elem_det)
    lowest = where(as_high == TOP_ROW, to(REALS, 1), 0)
    return Drops(
        (lowest, _real(row_dets), col_real, where(is_peak, col_real, 0), where(disc == 1, elem_real, 0), elem_real),
        is_peak,
    )


@inline
def weigh(found: Drops, weights: Pointer) -> Lanes:
    """Q. The order of the sum decides ties, so it is the published one."""
    total = found.values[0] * weights[0]
    for feature in range(1, FEATURES):
        total += found.values[feature] * weights[feature]
    return total


@inline
def open_columns(board: Board) -> int:
    """Bit 8c is set if column c has room."""
    return ~signed(occupied(board)) & TOP_ROW


@inline
def best_column(values: Lanes, allowed: int) -> tuple[int, float]:
    """The column of greatest value, the rightmost on a tie, and that value. `allowed` is as from `open_columns`."""
    stored = stack(REALS, 1)
    stored[0] = where(to(PLANES, allowed) >> lane_numbers(PLANES) * 8 & 1 != 0, values, -np.inf)
    chosen, best = 0, items(stored)[0]
    for column in range(1, SIZE):
        value = items(stored)[column]
        chosen = column if value >= best else chosen
        best = max(best, value)
    return chosen, best


@inline
def _landing_row(plane: Lanes, depth: Lanes) -> Lanes:
    return plane << 1 >> depth & TOP_ROW


@inline
def _run(start: Lanes, row: Lanes) -> Lanes:
    """The start, and the unbroken cells of the row on both sides of it."""
    pairs = row & row >> 8
    fours = pairs & pairs >> 16
    left = start | row & start >> 8
    left |= pairs & left >> 16
    left |= fours & left >> 32
    right = start | row & start << 8
    right |= pairs << 8 & right << 16
    return left | right | fours << 24 & right << 32


@inline
def _numbered(board: Board, number: Lanes) -> Lanes:
    """The discs with a number from 1 to 7."""
    differ = board.ones ^ -(number & 1) | board.twos ^ -(number >> 1 & 1) | board.fours ^ -(number >> 2 & 1)
    return ~(differ | board.covers)


@inline
def _column_worth(cells: Lanes, covers: Lanes, cracked: Lanes) -> Lanes:
    """For some cells of one column: 1 each, 1 for each solid neighbour and 2 for each cracked one."""
    apart, under = cells << 8 | cells >> 8 | cells >> 1, cells << 1  # only those above and below can coincide
    solid = popcount(apart & covers | cells) + popcount(under & covers)
    return solid + popcount(apart & cracked) + popcount(under & cracked)


@inline
def _sum_of_bytes(counts: Lanes) -> Lanes:
    counts += counts >> 32
    counts += counts >> 16
    return counts + (counts >> 8) & 0xFF


@inline
def _real(counts: Lanes) -> Lanes:
    return to(REALS, to(_COUNTS, counts))


@kernel
def _tabulate(boards: np.ndarray, discs: np.ndarray, table: np.ndarray) -> None:
    for index in range(len(discs)):
        found = drops(board_at(boards, index), to(PLANES, discs[index]))
        for feature in range(FEATURES):
            store(table, LANES * (FEATURES * index + feature), found.values[feature])


@kernel
def _weigh_all(boards: np.ndarray, discs: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    for index in range(len(discs)):
        found = drops(board_at(boards, index), to(PLANES, discs[index]))
        store(values, LANES * index, weigh(found, pointer(weights, 0)))


@kernel
def _choose_all(
    boards: np.ndarray, discs: np.ndarray, weights: np.ndarray, owners: np.ndarray, columns: np.ndarray
) -> None:
    for index in range(len(discs)):
        board = board_at(boards, index)
        values = weigh(drops(board, to(PLANES, discs[index])), pointer(weights, FEATURES * owners[index]))
        columns[index] = best_column(values, open_columns(board))[0]
