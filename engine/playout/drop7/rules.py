"""The rules of a move: the one kernel behind real games and the search.

`drop` queues any number of moves and `resolve` plays them all out, a wave at a time. After each wave the boards that
have settled leave the queue, so no lane waits for a neighbour's longer chain.

A searched move starts as `EVERY_SCENARIO` and is played once for all of them until it first reveals a cover. Only then
does it *fork* into one copy per scenario.
"""

import math
import threading
from typing import NamedTuple

import numpy as np
from numba import types

from playout.compiled import inline, subroutine
from playout.drop7.bitboard import (
    ALL_CELLS,
    FLOOR,
    LANES,
    PLANES,
    TOP_ROW,
    WORDS,
    Board,
    down_to_highest,
    first_in_reading_order,
    occupied,
    whole_columns,
    with_disc,
)
from playout.drop7.draws import REAL_GAME, begin_draw, finish_draw, scenario_count
from playout.lanes import (
    Lanes,
    Pointer,
    Vector,
    append,
    count_true,
    gather,
    lane_numbers,
    load,
    pointer,
    popcount,
    signed,
    some,
    stack,
    store,
    to,
    union,
    where,
)

RULES_VERSION = 1  # moves with the rules' behaviour, never with their speed

CLEAR_BONUS, RISE_BONUS = 70_000, 17_000
WAVE_POINTS = np.array([math.isqrt(49 * wave**5) for wave in range(64)], np.uint64)  # floor(7 wave^2.5)

MAX_STRATA = 1024
EVERY_SCENARIO = 0x7FFF
NO_COLUMN = 7
QUEUE_ROOM = 7 * MAX_STRATA  # the most moves, after forking, that one `resolve` can hold


class Moves(NamedTuple):
    """Moves in progress. Small fields share a word, because every word has to be copied from queue to queue."""

    board: Board
    origin: Lanes  # the key of its draws; from bit _SLOT, the number by which the caller knows the move
    tally: Lanes  # points; then the fields below


class _Sizes(NamedTuple):
    """For each cell, its column's height and its run's length, as three planes each."""

    filled: Lanes
    heights: tuple[Lanes, Lanes, Lanes]
    lengths: tuple[Lanes, Lanes, Lanes]


_ONE_LANE = Vector(types.uint64, 1)

_SLOT = 32
_OVER, _WAVES, _DRAWS, _SCENARIO = 31, 32, 40, 48

# A queue is a row for each word of `Moves`, and one for the discs about to pop. The odd length spreads cache sets.
_ROW = QUEUE_ROOM + 9 * LANES
_ORIGINS, _TALLIES, _POPS = 4 * _ROW, 5 * _ROW, 6 * _ROW
_SETTLED, _POPPING, _FORKING = 0, 7 * _ROW, 14 * _ROW


_thread = threading.local()


def thread_queues() -> np.ndarray:
    """This thread's working memory. It holds nothing between kernels."""
    if not hasattr(_thread, "queues"):
        _thread.queues = np.empty(21 * _ROW, np.uint64)
    return _thread.queues


@inline
def drop(
    queues: Pointer, count: int, board: Board, disc: Lanes, column: Lanes, key: Lanes, slot: Lanes, scenario: int
) -> int:
    """Queues a move for each lane whose column has room, after `count` others. Returns the new count."""
    cell = _landing_cell(board, column)
    moves = Moves(with_disc(board, cell, disc), to(PLANES, key) | slot << _SLOT, to(PLANES, scenario << _SCENARIO))
    return _enqueue(queues, _SETTLED, count, moves, cell != 0)


@subroutine
def resolve(queues: Pointer, count: int, moves_left: int, sampling: int) -> int:
    """Plays the dropped moves to their end. Returns the number of outcomes, which come in no particular order."""
    for phase in range(2 if moves_left == 1 else 1):
        popping, count = _find_popping(queues, count, phase == 1)
        while popping:
            popping, count, forking = _wave(queues, _POPPING, popping, 0, count, sampling)
            popping, count, _ = _wave(queues, _FORKING, forking, popping, count, sampling)
    for first in range(0, count, LANES):
        moves = _read(queues, _SETTLED + first)
        store(
            queues, _TALLIES + first, where(occupied(moves.board) == ALL_CELLS, moves.tally | 1 << _OVER, moves.tally)
        )
    return count


@subroutine
def play_alone(planes: Board, disc: int, column: int, key: Lanes, moves_left: int) -> tuple[Board, int, bool]:
    """One legal move of a real game, for a learner that cannot wait for a batch. Boards are four plain numbers.

    It takes the steps of `resolve` in a single lane and with no queues. Returns the board, the points and whether the
    game is over.
    """
    nothing = to(_ONE_LANE, 0)
    board = Board(nothing | planes.ones, nothing | planes.twos, nothing | planes.fours, nothing | planes.covers)
    board = with_disc(board, _landing_cell(board, nothing | column), nothing | disc)
    tally, draws = nothing, signed(0)
    for phase in range(2 if moves_left == 1 else 1):
        if phase == 1:
            board, _, tally = _rise(Moves(board, nothing, tally))
        while True:
            pops = _pops(board, _measure(occupied(board)))
            if not some(pops != 0):
                break
            board, revealed = _hit_covers(board, pops)
            while some(revealed != 0):
                cell, draws = first_in_reading_order(revealed), draws + 1
                shown = finish_draw(begin_draw(key, to(WORDS, draws), REAL_GAME), to(WORDS, 0), REAL_GAME)
                board, revealed = with_disc(board, cell, nothing | union(to(PLANES, shown))), revealed ^ cell
            board = _fall(board, nothing, pops)[0]
            tally = _count_wave(tally, pops, occupied(board))
    after = Board(union(board.ones), union(board.twos), union(board.fours), union(board.covers))
    return after, union(tally) & (1 << _OVER) - 1, some((tally & 1 << _OVER != 0) | (occupied(board) == ALL_CELLS))


class Outcome(NamedTuple):
    slot: int
    scenario: int
    points: int
    game_over: bool


@inline
def outcome(queues: Pointer, index: int) -> Outcome:
    tally = signed(queues[_TALLIES + index])
    slot = signed(queues[_ORIGINS + index]) >> _SLOT
    return Outcome(slot, tally >> _SCENARIO, tally & (1 << _OVER) - 1, tally >> _OVER & 1 != 0)


@inline
def outcome_board(queues: Pointer, index: int) -> Board:
    """One board, as four plain numbers."""
    return Board(queues[index], queues[_ROW + index], queues[2 * _ROW + index], queues[3 * _ROW + index])


@inline
def outcome_boards(queues: Pointer, first: int) -> tuple[Board, Lanes]:
    """A vector of boards, and the mask of those whose game is over."""
    moves = _read(queues, _SETTLED + first)
    return moves.board, moves.tally & 1 << _OVER != 0


@inline
def _find_popping(queues: Pointer, count: int, rise_first: bool) -> tuple[int, int]:
    popping = settled = 0
    for first in range(0, count, LANES):
        moves = _read(queues, _SETTLED + first)
        if rise_first:
            moves = _rise(moves)
        pops = _pops(moves.board, _measure(occupied(moves.board)))
        popping, settled = _route(queues, popping, settled, moves, pops, lane_numbers(PLANES) < count - first)
    return popping, settled


@inline
def _wave(queues: Pointer, source: int, count: int, popping: int, settled: int, sampling: int) -> tuple[int, int, int]:
    """Plays one wave of every move in a queue. Returns the lengths of the popping, settled and forking queues."""
    cells, draws = stack(PLANES, 49), stack(WORDS, 49)
    forking = 0
    for first in range(0, count, LANES):
        moves, pops = _read(queues, source + first), load(PLANES, queues, source + _POPS + first)
        live = lane_numbers(PLANES) < count - first
        pops = where(live, pops, 0)
        board, revealed = _hit_covers(moves.board, pops)

        if source == _POPPING:
            forks = (revealed != 0) & (moves.tally >> _SCENARIO == EVERY_SCENARIO)
            if some(forks):
                append(queues, _FORKING + _POPS + forking, pops, forks)
                forking = _enqueue(queues, _FORKING, forking, moves, forks)
                live &= ~forks
                revealed = where(forks, 0, revealed)

        board, fallen = _fall(board, revealed, pops)
        sizes = _measure(occupied(board) | fallen)
        tally = _count_wave(moves.tally, pops, sizes.filled)

        # Draws go to the revealed cells in their reading order before the fall, which keeps the order in a column.
        reveals = 0
        while some(revealed != 0):
            cell = first_in_reading_order(revealed)
            revealed ^= cell
            in_column = fallen & whole_columns(cell)
            cells[reveals] = in_column & -in_column
            fallen ^= cells[reveals]
            tally = where(cell != 0, tally + (1 << _DRAWS), tally)
            draws[reveals] = begin_draw(to(WORDS, moves.origin), to(WORDS, tally >> _DRAWS) & 0xFF, sampling)
            reveals += 1

        for scenario in range(scenario_count(sampling) if source == _FORKING else 1):
            if source == _FORKING:
                tally = tally & (1 << _SCENARIO) - 1 | scenario << _SCENARIO
            shown = board
            for reveal in range(reveals):
                disc = finish_draw(draws[reveal], to(WORDS, tally >> _SCENARIO), sampling)
                shown = with_disc(shown, cells[reveal], to(PLANES, disc))
            after = Moves(shown, moves.origin, tally)
            popping, settled = _route(queues, popping, settled, after, _pops(shown, sizes), live)
    return popping, settled, forking


@inline
def _landing_cell(board: Board, column: Lanes) -> Lanes:
    filled = occupied(board)
    return (filled >> 1 | FLOOR) & ~filled & ALL_CELLS & 0xFF << (column << 3)


@inline
def _count_wave(tally: Lanes, pops: Lanes, filled_after: Lanes) -> Lanes:
    tally += 1 << _WAVES
    tally += popcount(pops) * (gather(WAVE_POINTS, tally >> _WAVES & 63) & 0xFFFFFFFF)
    return where(filled_after == 0, tally + CLEAR_BONUS, tally)


@inline
def _measure(filled: Lanes) -> _Sizes:
    # A column's height follows from the row of its top disc.
    tops = filled & ~(filled << 1)
    heights = (
        whole_columns(tops & TOP_ROW * 0b1010101),
        whole_columns(tops & TOP_ROW * 0b0110011),
        whole_columns(tops & TOP_ROW * 0b0001111),
    )

    # starts_k marks the cells where k filled cells in a row begin. Widened k - 1 times it covers the runs of k or
    # more, and the bits of a run's length are sums of those modulo 2, here in Horner's form.
    starts_2 = filled & filled >> 8
    starts_3 = starts_2 & starts_2 >> 8
    starts_4 = starts_2 & starts_2 >> 16
    starts_5 = starts_3 & starts_3 >> 16
    starts_6 = starts_4 & starts_4 >> 16
    starts_7 = starts_4 & starts_4 >> 24
    fours = _widen(starts_4)
    fours |= fours << 16
    twos = _widen(starts_2 ^ _widen(_widen(starts_4 ^ _widen(_widen(starts_6)))))
    ones = filled ^ twos ^ _widen(_widen(starts_3 ^ _widen(_widen(starts_5 ^ _widen(_widen(starts_7))))))
    return _Sizes(filled, heights, (ones, twos, fours))


@inline
def _pops(board: Board, sizes: _Sizes) -> Lanes:
    """The discs whose number is their column's height or their run's length."""
    not_height = board.ones ^ sizes.heights[0] | board.twos ^ sizes.heights[1] | board.fours ^ sizes.heights[2]
    not_length = board.ones ^ sizes.lengths[0] | board.twos ^ sizes.lengths[1] | board.fours ^ sizes.lengths[2]
    return sizes.filled & ~board.covers & ~(not_height & not_length)


@inline
def _widen(cells: Lanes) -> Lanes:
    return cells | cells << 8


@inline
def _hit_covers(board: Board, pops: Lanes) -> tuple[Board, Lanes]:
    """Cracks the covers beside popping discs. Returns the board, with the revealed cells blank, and those cells."""
    above, below, left, right = pops >> 1, pops << 1, pops >> 8, pops << 8
    hit = (above | below | left | right) & board.covers
    hit_twice = above & below | left & right | (above | below) & (left | right)
    revealed = hit & (board.ones | hit_twice)
    return Board((board.ones | hit) & ~revealed, board.twos, board.fours, board.covers & ~revealed), revealed


@inline
def _fall(board: Board, marks: Lanes, holes: Lanes) -> tuple[Board, Lanes]:
    """Closes the holes, one per column at a time. The marked cells fall with the rest."""
    while True:
        moving = down_to_highest(holes)
        board = Board(
            _lower(board.ones, moving),
            _lower(board.twos, moving),
            _lower(board.fours, moving),
            _lower(board.covers, moving),
        )
        marks = _lower(marks, moving)
        holes &= ~moving
        if not some(holes != 0):
            return board, marks


@inline
def _lower(plane: Lanes, moving: Lanes) -> Lanes:
    return plane & ~moving | plane << 1 & moving


@inline
def _rise(moves: Moves) -> Moves:
    """Pushes in a row of solid covers. A board with a full column stays as it is, and its game is over."""
    board = moves.board
    rises = occupied(board) & TOP_ROW == 0
    risen = Board(
        where(rises, board.ones >> 1, board.ones),
        where(rises, board.twos >> 1, board.twos),
        where(rises, board.fours >> 1, board.fours),
        where(rises, board.covers >> 1 | FLOOR, board.covers),
    )
    return Moves(risen, moves.origin, where(rises, moves.tally + RISE_BONUS, moves.tally | 1 << _OVER))


@inline
def _route(queues: Pointer, popping: int, settled: int, moves: Moves, pops: Lanes, live: Lanes) -> tuple[int, int]:
    """Sends each live move to the popping or the settled queue, and returns their new lengths."""
    goes_on = live & (pops != 0)
    append(queues, _POPPING + _POPS + popping, pops, goes_on)
    return (
        _enqueue(queues, _POPPING, popping, moves, goes_on),
        _enqueue(queues, _SETTLED, settled, moves, live & ~goes_on),
    )


@inline
def _enqueue(queues: Pointer, queue: int, length: int, moves: Moves, chosen: Lanes) -> int:
    end = pointer(queues, queue + length)
    for plane in range(4):
        append(end, plane * _ROW, moves.board[plane], chosen)
    append(end, _ORIGINS, moves.origin, chosen)
    append(end, _TALLIES, moves.tally, chosen)
    return length + count_true(chosen)


@inline
def _read(queues: Pointer, at: int) -> Moves:
    board = Board(
        load(PLANES, queues, at),
        load(PLANES, queues, at + _ROW),
        load(PLANES, queues, at + 2 * _ROW),
        load(PLANES, queues, at + 3 * _ROW),
    )
    return Moves(board, load(PLANES, queues, at + _ORIGINS), load(PLANES, queues, at + _TALLIES))
