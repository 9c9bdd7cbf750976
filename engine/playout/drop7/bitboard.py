"""Boards as bit planes, several boards to a vector.

A board is four 64-bit *planes*, one for each bit of its cell codes. In a plane, byte c is column c and bit r of that
byte is row r, counted from the top. Bit 7 of each byte and all of byte 7 stay clear, so shifts do not wrap:

    0   8  16  24  32  40  48      top row       << 1 moves a cell down
    1   9  17  25  33  41  49                    << 8 moves it right
    .   .   .   .   .   .   .
    6  14  22  30  38  46  54      floor

In memory, boards are the rows of an (n, 4) array, with `SLACK` spare rows after them for the last vector to read.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from playout.compiled import inline
from playout.lanes import Lanes, Vector, as_bytes, items, load_columns, pointer, stack, swap_bytes, to, view_like, where

SIZE = 7
SOLID, CRACKED = 8, 9
MOVES_PER_RISE = 5
CENTRE_ORDER = (3, 2, 4, 1, 5, 0, 6)

TOP_ROW = 0x01010101010101
FLOOR = TOP_ROW << 6
ALL_CELLS = TOP_ROW * 0x7F

LANES = 8
SLACK = 32
PLANES = Vector(types.uint64, LANES)
WORDS = Vector(types.uint32, LANES)
BYTES = Vector(types.uint8, LANES)


class Board(NamedTuple):
    ones: Lanes  # on a cover, this bit means cracked
    twos: Lanes
    fours: Lanes
    covers: Lanes


def new_boards(count: int) -> np.ndarray:
    """Room for `count` boards and their slack."""
    return np.zeros((count + SLACK, 4), np.uint64)


@inline
def load_boards(boards: np.ndarray, first: int) -> Board:
    ones, twos, fours, covers = load_columns(PLANES, boards, 4 * first, 4)
    return Board(ones, twos, fours, covers)


@inline
def store_boards(boards: np.ndarray, first: int, board: Board) -> None:
    planes = stack(PLANES, 4)
    planes[0], planes[1], planes[2], planes[3] = board
    for lane in range(LANES):
        for plane in range(4):
            pointer(boards, 4 * (first + lane))[plane] = items(planes)[LANES * plane + lane]


@inline
def occupied(board: Board) -> Lanes:
    return board.ones | board.twos | board.fours | board.covers


@inline
def with_disc(board: Board, cell: Lanes, disc: Lanes) -> Board:
    """The board with a numbered disc in an empty cell."""
    return Board(
        board.ones | cell & -(disc & 1),
        board.twos | cell & -(disc >> 1 & 1),
        board.fours | cell & -(disc >> 2),
        board.covers,
    )


@inline
def whole_columns(cells: Lanes) -> Lanes:
    """All eight bits of every column that holds one of the cells."""
    columns = as_bytes(cells)
    return view_like(cells, where(columns != 0, columns | 0xFF, 0))


@inline
def down_to_highest(cells: Lanes) -> Lanes:
    """In every column that holds one of the cells: the highest of them, and all that is above it."""
    columns = as_bytes(cells)
    return view_like(cells, where(columns != 0, columns ^ columns - 1, 0))


@inline
def first_in_reading_order(cells: Lanes) -> Lanes:
    rows = cells | cells >> 32
    rows |= rows >> 16
    rows |= rows >> 8
    row = rows & -rows
    row |= row << 8
    row |= row << 16
    row |= row << 32
    cells &= row
    return cells & -cells


@inline
def _mirror(plane: Lanes) -> Lanes:
    return swap_bytes(plane) >> 8


@inline
def canonical(board: Board) -> tuple[Board, Lanes]:
    """Of each board and its mirror image, the one whose codes come first; and the mask of those mirrored."""
    image = Board(_mirror(board.ones), _mirror(board.twos), _mirror(board.fours), _mirror(board.covers))
    differ = greater = to(PLANES, 0)
    for plane in range(4):  # a higher bit of the code overrules the lower ones
        unequal = board[plane] ^ image[plane]
        greater = greater & ~unequal | board[plane] & unequal
        differ |= unequal
    mirrored = first_in_reading_order(differ) & greater != 0
    chosen = Board(
        where(mirrored, image.ones, board.ones),
        where(mirrored, image.twos, board.twos),
        where(mirrored, image.fours, board.fours),
        where(mirrored, image.covers, board.covers),
    )
    return chosen, mirrored
