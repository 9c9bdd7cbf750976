"""What the network sees: three small numbers for each cell, which say how it stands to its column and its run.

None of them tells left from right, so a board and its mirror image get mirrored tokens and exactly the same value.
A lane is a board. A *cell* is a bit number of `bitboard`.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from playout.compiled import inline
from playout.drop7.bitboard import CRACKED, MOVES_PER_RISE, SIZE
from playout.lanes import Lanes, Pointer, Vector, load_columns, maximum, minimum, pointer, popcount, stack, to, where

BATCH = 32
SHORTS = Vector(types.uint16, BATCH)
RIGHT, DOWN = 8, 1  # steps between cells

_BYTES = Vector(types.uint8, BATCH)
_CODES = CRACKED + 1
_LEVELS = 28  # pairs of a cell's elevation and its column's height, for a filled cell or for an empty one
_FLANK_PAIRS = 15  # unordered pairs of the five ways in which a run can end
_EDGE_DISTANCES = 4
_OUT_OF_REACH = 16  # more than any run's length

BORDER = _CODES * _LEVELS * SIZE * 2  # the kind of whatever lies outside the board
KINDS = BORDER + 1
SETTINGS = _CODES * SIZE * _FLANK_PAIRS * _EDGE_DISTANCES
TIMINGS = _CODES * _LEVELS * MOVES_PER_RISE


class Tokens(NamedTuple):
    """Each is indexed by cell. An empty cell's run is the one that it would be in if it were filled."""

    kinds: Pointer  # code, elevation, column height, run length, and whether one drop beside the run would pop it
    settings: Pointer  # code, run length, how the run ends on each side, and distance from the nearer wall
    timings: Pointer  # code, elevation, column height, and moves left


TOKEN_VECTORS = 72 + 2 * 56  # kinds have a border, a column wide, on each side


@inline
def new_tokens(memory: Pointer) -> Tokens:
    """Lays out `TOKEN_VECTORS` vectors of `SHORTS`."""
    for cell in range(72):
        memory[cell] = to(SHORTS, BORDER)
    return Tokens(pointer(memory, RIGHT), pointer(memory, 72), pointer(memory, 128))


@inline
def describe(boards: np.ndarray, first: int, moves_left: Lanes, tokens: Tokens) -> None:
    """Fills in the tokens of `BATCH` boards."""
    planes, heights = load_columns(_BYTES, boards, 4 * first, 32), stack(SHORTS, 7)
    for column in range(SIZE):
        filled = planes[column] | planes[8 + column] | planes[16 + column] | planes[24 + column]
        heights[column] = to(SHORTS, popcount(filled))

    left, right = stack(SHORTS, 21), stack(SHORTS, 21)
    for row in range(SIZE):
        elevation = SIZE - row
        _look_back(heights, elevation, 0, 1, left)
        _look_back(heights, elevation, SIZE - 1, -1, right)
        for column in range(SIZE):
            code = to(SHORTS, 0)
            for plane in range(4):
                code |= (to(SHORTS, planes[8 * plane + column]) >> row & 1) << plane
            height = heights[column]
            level = code * _LEVELS + where(code == 0, _pair(height, elevation - 1), _pair(height - 1, elevation - 1))
            others = left[column] + right[column]
            lacking = code - others - 1
            triggered = (lacking == left[14 + column]) | (lacking == right[14 + column])
            flanks = _pair(left[7 + column], right[7 + column])

            cell, edge_distance = RIGHT * column + row, min(column, SIZE - 1 - column)
            tokens.kinds[cell] = (level * SIZE + others) * 2 + to(SHORTS, triggered)
            tokens.settings[cell] = ((code * SIZE + others) * _FLANK_PAIRS + flanks) * _EDGE_DISTANCES + edge_distance
            tokens.timings[cell] = level * MOVES_PER_RISE + moves_left - 1


@inline
def _look_back(heights: Pointer, elevation: int, column: int, step: int, found: Pointer) -> None:
    """Walks along a row, and notes three things about what lies behind each column.

    found[column]       the filled cells in a row
    found[7 + column]   what ends them: 0 the wall, 1 a gap that one disc fills, 2 the same with more cells beyond it,
                        3 a gap two deep, 4 a deeper one
    found[14 + column]  the cells that one disc in that gap would add to the run
    """
    run, flank, gain = to(SHORTS, 0), to(SHORTS, 0), to(SHORTS, _OUT_OF_REACH)
    for _ in range(SIZE):
        found[column], found[7 + column], found[14 + column] = run, flank, gain
        gap = elevation - minimum(heights[column], elevation)
        flank = where(gap == 0, flank, where(gap == 1, minimum(run, 1), minimum(gap, 3)) + 1)
        gain = where(gap == 0, gain, where(gap == 1, run + 1, _OUT_OF_REACH))
        run = where(gap == 0, run + 1, 0)
        column += step


@inline
def _pair(first: Lanes, second: Lanes) -> Lanes:
    """Numbers the unordered pairs of 0, 1, 2, ..."""
    larger = maximum(first, second)
    return (larger * (larger + 1) >> 1) + minimum(first, second)
