"""A move of Klein and Friedmann's simplified game, in which discs pop one at a time.

Heights and run lengths are measured when a wave begins. Covers are hit at once, so a disc that is revealed may pop in
the same wave. Nothing scores. A cell is a bit number of `bitboard`, and here each has a byte for its code.
"""

from numba import types

from playout.compiled import inline, subroutine
from playout.drop7.bitboard import CRACKED, SIZE, SOLID, TOP_ROW, WORDS, Board, occupied
from playout.drop7.draws import REAL_GAME, begin_draw, finish_draw
from playout.lanes import (
    Lanes,
    Pointer,
    Vector,
    items,
    lane_numbers,
    mask_bits,
    pointer,
    signed,
    stack,
    to,
    view,
    where,
)

_CODES = Vector(types.uint8, 64)
_COPIES = Vector(types.uint64, 8)
_BOTTOM, _RIGHT = SIZE - 1, 8


@subroutine
def play_move(board: Board, disc: int, column: int, key: Lanes, rises: bool, stale_runs: bool) -> tuple[Board, bool]:
    """The board after the move, and whether the game is over. A drop on a full column loses.

    With `stale_runs`, the first wave after a rise tests each cell against the run length that it had before the rise.
    """
    if occupied(board) >> _RIGHT * column & 1:
        return board, True
    memory = stack(_CODES, 4)  # the codes between two empty borders, then the run lengths
    memory[0], memory[1], memory[2] = to(_CODES, 0), _unpack(board), to(_CODES, 0)
    cells, lengths = items(pointer(memory, 1)), items(pointer(memory, 3))
    cells[_RIGHT * column + _BOTTOM - _height(cells, column)] = disc
    _measure_runs(cells, lengths)
    draws = _settle(cells, lengths, key, signed(0))
    if rises:
        if mask_bits(memory[1] != 0) & TOP_ROW:
            return _pack(memory[1]), True
        for top in range(0, _RIGHT * SIZE, _RIGHT):
            for cell in range(top, top + _BOTTOM):
                cells[cell] = cells[cell + 1]
            cells[top + _BOTTOM] = SOLID
        if not stale_runs:
            _measure_runs(cells, lengths)
        _settle(cells, lengths, key, draws)
    return _pack(memory[1]), False


@subroutine
def _settle(cells: Pointer, lengths: Pointer, key: Lanes, draws: int) -> int:
    """Plays waves until one pops nothing, and returns the number of reveals so far."""
    while True:
        popped = False
        for by_run in (False, True):
            for column in range(SIZE):
                height = _height(cells, column)  # pops in other columns leave it as the wave found it
                for cell in range(_RIGHT * column + _BOTTOM, _RIGHT * column - 1, -1):
                    if cells[cell] != 0 and cells[cell] == (lengths[cell] if by_run else height):
                        cells[cell], popped = 0, True
                        draws = _hit_covers(cells, cell, key, draws)
        if not popped:
            return draws
        _fall(cells)
        _measure_runs(cells, lengths)


@inline
def _hit_covers(cells: Pointer, cell: int, key: Lanes, draws: int) -> int:
    shown = stack(WORDS, 1)
    for neighbour in (cell - 1, cell - _RIGHT, cell + _RIGHT, cell + 1):
        if cells[neighbour] == SOLID:
            cells[neighbour] = CRACKED
        elif cells[neighbour] == CRACKED:
            draws += 1
            shown[0] = finish_draw(begin_draw(key, to(WORDS, draws), REAL_GAME), to(WORDS, 0), REAL_GAME)
            cells[neighbour] = items(shown)[0]
    return draws


@inline
def _height(cells: Pointer, column: int) -> int:
    height = 0
    for row in range(SIZE):
        height += cells[_RIGHT * column + row] != 0
    return height


@inline
def _measure_runs(cells: Pointer, lengths: Pointer) -> None:
    for row in range(SIZE):
        length = 0
        for cell in range(row, _RIGHT * SIZE, _RIGHT):
            length = length + 1 if cells[cell] else 0
            lengths[cell] = length
        for cell in range(row + _RIGHT * (SIZE - 1), -1, -_RIGHT):  # the last of each run has counted it all
            length = max(length, lengths[cell]) if cells[cell] else 0
            lengths[cell] = length


@inline
def _fall(cells: Pointer) -> None:
    for top in range(0, _RIGHT * SIZE, _RIGHT):
        free = top + _BOTTOM
        for cell in range(top + _BOTTOM, top - 1, -1):
            code, cells[cell] = cells[cell], 0
            cells[free] = code
            free -= code != 0


@inline
def _unpack(board: Board) -> Lanes:
    codes, row_bits = to(_CODES, 0), 1 << (lane_numbers(_CODES) & 7)
    for plane in range(4):
        columns = to(_COPIES, board[plane]) >> lane_numbers(_COPIES) * 8 & 0xFF
        codes |= where(view(_CODES, columns * 0x0101010101010101) & row_bits != 0, to(_CODES, 1 << plane), 0)
    return codes


@inline
def _pack(codes: Lanes) -> Board:
    return Board(mask_bits(codes & 1 != 0), mask_bits(codes & 2 != 0), mask_bits(codes & 4 != 0), mask_bits(codes > 7))
