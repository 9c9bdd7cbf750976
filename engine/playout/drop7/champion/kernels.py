"""The network's forward pass, its gradient and the step that follows it.

Every filled cell, and every cell where a disc could land, adds up rows of one table: its own three, and a *message*
from each neighbour and from each cell of its column and its row. The positive part of that sum is multiplied by the
cell's *gate*, and the products of all cells are pooled. A dense layer, one for each number of moves left, turns the
pool into the board's *worth*, from 0 to 1.

The table is read as 16-bit integers, in training too. Real numbers are summed in a fixed order and pass through no
library function, so results do not depend on the machine.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from playout.compiled import inline, kernel
from playout.drop7.bitboard import ALL_CELLS, FLOOR, SIZE
from playout.drop7.champion.tokens import (
    BATCH,
    DOWN,
    KINDS,
    RIGHT,
    SETTINGS,
    SHORTS,
    TIMINGS,
    TOKEN_VECTORS,
    Tokens,
    describe,
    new_tokens,
)
from playout.lanes import (
    Lanes,
    Pointer,
    Vector,
    floor,
    items,
    load,
    maximum,
    minimum,
    multiply_add,
    multiply_pairs,
    pointer,
    stack,
    store,
    to,
    where,
)

WIDTH = 64
POOLED = WIDTH // 2  # neighbouring channels are pooled together
ONE = 512  # in the integer table
LARGEST = 3.0  # a cell adds up 21 rows, and that must fit in 16 bits

# Each kind of cell has a row for each of these roles. The rows of the settings and the timings follow.
OWN, GATE, TO_SIDE, TO_BELOW, TO_ABOVE, TO_COLUMN, TO_ROW = range(ROLES := 7)
FIRST_SETTING = KINDS * ROLES
_FIRST_TIMING = FIRST_SETTING + SETTINGS
TABLE_ROWS = _FIRST_TIMING + TIMINGS

# A head has a row for each pooled channel, then these.
BIAS, OUTPUT = POOLED, POOLED + 1
HEAD_ROWS = POOLED + 2

_LEAK = 0.125  # the slope of a hidden unit below zero
_MEMORY = 100  # the number of steps over which a row's typical gradient is judged

_CHANNELS, _REALS = Vector(types.int16, WIDTH), Vector(types.float32, WIDTH)
_POOL, _POOL_REALS = Vector(types.int32, POOLED), Vector(types.float32, POOLED)
_WHOLE, _EIGHT = Vector(types.int32, WIDTH), Vector(types.float32, 8)


class _Pass(NamedTuple):
    """What the forward pass leaves for the backward one."""

    lines: Pointer  # the messages of each column, then from 8 on of each row
    active: Pointer  # [cell]
    pool: Pointer


@kernel
def evaluate(
    boards: np.ndarray, count: int, moves_left: int, table: np.ndarray, heads: np.ndarray, worth: np.ndarray
) -> None:
    tokens = new_tokens(stack(SHORTS, TOKEN_VECTORS))
    state = _Pass(stack(_CHANNELS, 16), stack(_CHANNELS, 56), stack(_POOL_REALS, 1))
    head = pointer(heads, (moves_left - 1) * HEAD_ROWS * WIDTH)
    for first in range(0, count, BATCH):
        describe(boards, first, to(SHORTS, moves_left), tokens)
        for lane in range(min(BATCH, count - first)):
            _pool(_one_board(tokens, lane), _judged_cells(boards, first + lane), table, state)
            worth[first + lane] = _worth(head, _hidden(head, state.pool))


@kernel
def add_gradient(
    boards: np.ndarray,
    moves_left: np.ndarray,
    targets: np.ndarray,
    table: np.ndarray,
    heads: np.ndarray,
    table_gradient: np.ndarray,
    head_gradients: np.ndarray,
    touched: np.ndarray,
) -> float:
    """Adds the gradient of a loss whose slope at the output is worth - target. Returns the sum of squared errors."""
    tokens = new_tokens(stack(SHORTS, TOKEN_VECTORS))
    state = _Pass(stack(_CHANNELS, 16), stack(_CHANNELS, 56), stack(_POOL_REALS, 1))
    squares = 0.0
    for first in range(0, len(targets), BATCH):
        describe(boards, first, load(SHORTS, moves_left, first), tokens)
        for index in range(first, min(first + BATCH, len(targets))):
            board, cells = _one_board(tokens, index - first), _judged_cells(boards, index)
            start = (np.int64(moves_left[index]) - 1) * HEAD_ROWS * WIDTH
            head = pointer(heads, start)
            _pool(board, cells, table, state)
            hidden = _hidden(head, state.pool)
            error = _worth(head, hidden) - targets[index]
            slopes = _back_through_head(head, pointer(head_gradients, start), state.pool, hidden, error)
            _back_through_cells(board, cells, table, state, slopes, table_gradient, touched)
            squares += error * error
    return squares


@kernel
def descend(
    weights: np.ndarray, gradient: np.ndarray, rows: np.ndarray, typical: np.ndarray, steps: np.ndarray, rate: float
) -> None:
    """RMSprop with one scale for each row. Only the given rows take a step, and their gradient is cleared."""
    for row in rows:
        slope = _row(_REALS, gradient, row)
        steps[row] = min(steps[row] + 1, _MEMORY)
        typical[row] += (_total(slope * slope) / WIDTH - typical[row]) / steps[row]
        moved = multiply_add(slope, -rate / np.sqrt(typical[row] + 1e-12), _row(_REALS, weights, row))
        store(weights, row * WIDTH, minimum(maximum(moved, -LARGEST), LARGEST))
        store(gradient, row * WIDTH, to(_REALS, 0))


@kernel
def round_rows(weights: np.ndarray, rows: np.ndarray, table: np.ndarray) -> None:
    for row in rows:
        store(table, row * WIDTH, to(_CHANNELS, to(_WHOLE, floor(_row(_REALS, weights, row) * ONE + 0.5))))


# Forward


@inline
def _one_board(tokens: Tokens, lane: int) -> Tokens:
    """Its tokens are `BATCH` items apart."""
    return Tokens(
        pointer(items(tokens.kinds), lane), pointer(items(tokens.settings), lane), pointer(items(tokens.timings), lane)
    )


@inline
def _judged_cells(boards: np.ndarray, index: int) -> Any:
    planes = pointer(boards, 4 * index)
    filled = np.int64(planes[0] | planes[1] | planes[2] | planes[3])
    return (filled | filled >> DOWN | FLOOR) & ALL_CELLS


@inline
def _role(board: Tokens, cell: int, role: int) -> Any:
    return np.int64(board.kinds[BATCH * cell]) * ROLES + role


@inline
def _near_rows(board: Tokens, cell: int) -> tuple[Any, ...]:
    return (
        _role(board, cell, OWN),
        _role(board, cell - RIGHT, TO_SIDE),
        _role(board, cell + RIGHT, TO_SIDE),
        _role(board, cell - DOWN, TO_BELOW),
        _role(board, cell + DOWN, TO_ABOVE),
        FIRST_SETTING + np.int64(board.settings[BATCH * cell]),
        _FIRST_TIMING + np.int64(board.timings[BATCH * cell]),
    )


@inline
def _pool(board: Tokens, cells: int, table: np.ndarray, state: _Pass) -> None:
    for line in range(SIZE):
        column = row = to(_CHANNELS, 0)
        for along in range(SIZE):
            column += _row(_CHANNELS, table, _role(board, RIGHT * line + along, TO_COLUMN))
            row += _row(_CHANNELS, table, _role(board, RIGHT * along + line, TO_ROW))
        state.lines[line], state.lines[8 + line] = column, row

    pool = to(_POOL, 0)
    while cells:
        cell = trailing_zeros(cells)
        cells &= cells - 1
        total = state.lines[cell >> 3] + state.lines[8 + (cell & 7)]
        near = _near_rows(board, cell)
        for which in range(len(near)):
            total += _row(_CHANNELS, table, near[which])
        state.active[cell] = active = maximum(total, 0)
        pool += multiply_pairs(active, _row(_CHANNELS, table, _role(board, cell, GATE)))
    state.pool[0] = to(_POOL_REALS, pool) * (1 / ONE**2)


@inline
def _hidden(head: Pointer, pool: Pointer) -> Lanes:
    total = _row(_REALS, head, BIAS)
    for channel in range(POOLED):
        total = multiply_add(_row(_REALS, head, channel), items(pool)[channel], total)
    return maximum(total, total * _LEAK)


@inline
def _worth(head: Pointer, hidden: Lanes) -> float:
    output = np.float64(_total(hidden * _row(_REALS, head, OUTPUT)))
    return 0.5 + 0.5 * output / np.sqrt(1 + output * output)


# Backward


@inline
def _back_through_head(head: Pointer, gradient: Pointer, pool: Pointer, hidden: Lanes, error: float) -> Lanes:
    """Returns the slope of the loss at each channel's product."""
    _add(gradient, OUTPUT, hidden * error)
    slope = _row(_REALS, head, OUTPUT) * error
    slope = where(hidden > 0, slope, slope * _LEAK)
    _add(gradient, BIAS, slope)
    slopes = stack(_REALS, 1)
    for channel in range(POOLED):
        _add(gradient, channel, slope * items(pool)[channel])
        items(slopes)[2 * channel] = items(slopes)[2 * channel + 1] = _total(slope * _row(_REALS, head, channel))
    return slopes[0]


@inline
def _back_through_cells(
    board: Tokens, cells: int, table: np.ndarray, state: _Pass, slopes: Lanes, gradient: np.ndarray, touched: np.ndarray
) -> None:
    lines = stack(_REALS, 16)
    for line in range(16):
        lines[line] = to(_REALS, 0)
    slopes *= 1 / ONE
    while cells:
        cell = trailing_zeros(cells)
        cells &= cells - 1
        active, gate = state.active[cell], _role(board, cell, GATE)
        _add_to_table(gradient, touched, gate, slopes * to(_REALS, active))
        slope = slopes * to(_REALS, where(active > 0, _row(_CHANNELS, table, gate), 0))
        for row in _near_rows(board, cell):
            _add_to_table(gradient, touched, row, slope)
        lines[cell >> 3] += slope
        lines[8 + (cell & 7)] += slope
    for line in range(SIZE):
        for along in range(SIZE):
            _add_to_table(gradient, touched, _role(board, RIGHT * line + along, TO_COLUMN), lines[line])
        for along in range(SIZE):
            _add_to_table(gradient, touched, _role(board, RIGHT * along + line, TO_ROW), lines[8 + line])


@inline
def _add_to_table(gradient: np.ndarray, touched: np.ndarray, row: int, slope: Lanes) -> None:
    _add(gradient, row, slope)
    pointer(touched, row)[0] = 1


# Rows


@inline
def _row(kind: Vector, memory: Pointer, row: int) -> Lanes:
    return load(kind, memory, row * WIDTH)


@inline
def _add(memory: Pointer, row: int, addend: Lanes) -> None:
    store(memory, row * WIDTH, _row(_REALS, memory, row) + addend)


@inline
def _total(row: Lanes) -> float:
    memory = stack(_REALS, 1)
    memory[0] = row
    eight = load(_EIGHT, items(memory), 0)
    for start in range(8, WIDTH, 8):
        eight += load(_EIGHT, items(memory), start)
    store(items(memory), 0, eight)
    part = items(memory)
    return (part[0] + part[4] + (part[2] + part[6])) + (part[1] + part[5] + (part[3] + part[7]))
