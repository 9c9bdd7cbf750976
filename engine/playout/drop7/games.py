"""Seeded games, any number of them in step."""

import numpy as np
import numpy.typing as npt
from numba import types

from playout.compiled import inline, kernel
from playout.drop7.bitboard import (
    BYTES,
    CENTRE_ORDER,
    FLOOR,
    LANES,
    MOVES_PER_RISE,
    PLANES,
    SIZE,
    SLACK,
    WORDS,
    load_boards,
    new_boards,
    occupied,
)
from playout.drop7.draws import K1, REAL_GAME, below, dealt_disc, mix32, mulberry32, reveal_key
from playout.drop7.positions import Positions
from playout.drop7.rules import NO_COLUMN, drop, outcome, outcome_board, resolve, thread_queues
from playout.lanes import Lanes, Vector, lane_numbers, load, minimum, pointer, signed, some, store, to, where
from trialbook.errors import UserError

MAX_MOVES = 2000  # a game still alive then is censored

_BLOCK = 512
_CHOICES = Vector(types.int64, LANES)


class Games:
    """One game for each seed. Each `step` plays a move in every game that is still going.

    `positions` and `step` deal only with those games, whose indices are `playing`. Results are indexed like `seeds`.
    """

    def __init__(self, seeds: npt.ArrayLike, max_moves: int = MAX_MOVES) -> None:
        given = np.atleast_1d(seeds)
        if given.ndim != 1 or given.dtype.kind not in "iu" or ((given < 0) | (given > 0xFFFFFFFF)).any():
            raise UserError("seeds must be one or more whole numbers from 0 to 0xffffffff")
        if not 1 <= max_moves <= MAX_MOVES:
            raise UserError(f"max_moves must be from 1 to {MAX_MOVES}, not {max_moves}")
        count = len(given)
        self.seeds = given.astype(np.uint32)
        self.scores = np.zeros(count, np.int64)
        self.moves = np.zeros(count, np.int64)
        self.illegal = np.zeros(count, np.int64)  # choices of a full or unknown column
        self.censored = np.zeros(count, bool)
        self.playing = np.arange(count)
        self._max_moves = max_moves
        self._history: list[tuple[np.ndarray, np.ndarray]] = []  # per move: who played, and which columns
        self._playing_seeds = np.concatenate([self.seeds, np.zeros(SLACK, np.uint32)])
        boards = new_boards(count)
        boards[:, 3] = FLOOR
        self._deal(boards)

    @property
    def over(self) -> bool:
        return len(self.playing) == 0

    def step(self, columns: npt.ArrayLike) -> None:
        """Drops each disc in hand. An illegal choice is counted, and replaced by the most central legal column."""
        given, count = np.asarray(columns), len(self.playing)
        if self.over:
            raise UserError("every game is over")
        if given.dtype.kind not in "iu" or given.shape not in ((), (count,)):
            raise UserError(f"expected a whole column number for each of {count} games, not {given.dtype}{given.shape}")
        choices, played = np.empty(count + SLACK, np.int64), np.empty(count + SLACK, np.uint8)
        choices[:count] = given
        boards, survivors, move = new_boards(count), np.empty(count, np.int64), len(self._history) + 1
        alive = _play_move(
            self.positions.boards,
            self._playing_seeds,
            self.playing,
            choices,
            move,
            thread_queues(),
            self.scores,
            self.moves,
            self.illegal,
            played,
            boards,
            survivors,
        )
        self._history.append((self.playing, played[:count]))
        if move == self._max_moves:
            self.censored[survivors[:alive]] = True
            alive = 0
        self.playing = survivors[:alive]
        self._deal(boards)

    def columns(self) -> list[str]:
        """The columns played in each game, a digit to a move."""
        digits = np.zeros((len(self.seeds), max(1, len(self._history))), np.uint8)
        for move, (games, played) in enumerate(self._history):
            digits[:, move][games] = played + ord("0")
        return [text.decode() for text in digits.view(f"S{digits.shape[1]}")[:, 0].tolist()]

    def central_columns(self) -> np.ndarray:
        """The first legal column of each game in centre order."""
        columns = np.empty(len(self.playing) + SLACK, np.int64)
        _find_central(self.positions.boards, len(self.playing), columns)
        return columns[: len(self.playing)]

    def random_columns(self) -> np.ndarray:
        """A legal column for each game, at random. The dice are fixed by the seed, but unrelated to its discs."""
        columns = np.empty(len(self.playing) + SLACK, np.int64)
        _roll(self.positions.boards, self._playing_seeds, len(self.playing), len(self._history) + 1, columns)
        return columns[: len(self.playing)]

    def _deal(self, boards: np.ndarray) -> None:
        count, played = len(self.playing), len(self._history)
        discs = np.empty(count + SLACK, np.uint8)
        _deal_discs(self._playing_seeds, count, played + 1, discs)
        self.positions = Positions(boards, discs[:count], MOVES_PER_RISE - played % MOVES_PER_RISE)


@kernel
def _deal_discs(seeds: np.ndarray, count: int, move: int, discs: np.ndarray) -> None:
    for first in range(0, count, LANES):
        store(discs, first, to(BYTES, dealt_disc(load(WORDS, seeds, first), move)))


@kernel
def _play_move(
    boards: np.ndarray,
    seeds: np.ndarray,
    playing: np.ndarray,
    choices: np.ndarray,
    move: int,
    queues: np.ndarray,
    scores: np.ndarray,
    moves: np.ndarray,
    illegal: np.ndarray,
    played: np.ndarray,
    next_boards: np.ndarray,
    survivors: np.ndarray,
) -> int:
    """Returns the number of survivors, whose boards, seeds and indices it moves to the front in their old order."""
    queue, alive = pointer(queues, 0), 0
    for start in range(0, len(playing), _BLOCK):
        stop, dropped = min(len(playing), start + _BLOCK), signed(0)
        for first in range(start, stop, LANES):
            board, seed = load_boards(boards, first), load(WORDS, seeds, first)
            column, full = minimum(to(PLANES, load(_CHOICES, choices, first)), SIZE), occupied(board) | 1 << 8 * SIZE
            refused = full >> (column << 3) & 1 != 0
            if some(refused):
                column = where(refused, _most_central(full), column)
            store(played, first, to(BYTES, column))
            slot, disc = lane_numbers(PLANES) + first, to(PLANES, dealt_disc(seed, move))
            dropped = drop(
                queue, dropped, board, disc, where(slot < stop, column, NO_COLUMN), reveal_key(seed, move), slot, 0
            )

        resolve(queue, dropped, MOVES_PER_RISE - (move - 1) % MOVES_PER_RISE, signed(REAL_GAME))
        for index in range(dropped):
            pointer(survivors, outcome(queue, index).slot)[0] = index  # borrowed, to put the outcomes back in order
        for slot in range(start, stop):
            index, game = pointer(survivors, slot)[0], pointer(playing, slot)[0]
            result, board_after = outcome(queue, index), pointer(next_boards, 4 * alive)
            pointer(scores, game)[0] += result.points
            pointer(moves, game)[0] = move
            pointer(illegal, game)[0] += pointer(played, slot)[0] != pointer(choices, slot)[0]
            board_after[0], board_after[1], board_after[2], board_after[3] = outcome_board(queue, index)
            pointer(seeds, alive)[0], pointer(survivors, alive)[0] = pointer(seeds, slot)[0], game
            alive += not result.game_over
    return alive


@inline
def _most_central(filled: Lanes) -> Lanes:
    column = to(PLANES, 0)
    for rank in range(SIZE - 1, -1, -1):
        column = where(filled & 1 << 8 * CENTRE_ORDER[rank] == 0, CENTRE_ORDER[rank], column)
    return column


@kernel
def _find_central(boards: np.ndarray, count: int, columns: np.ndarray) -> None:
    for first in range(0, count, LANES):
        store(columns, first, to(_CHOICES, _most_central(occupied(load_boards(boards, first)))))


# Upstream numbers the dice of its random player by game, from this seed on. Counting from it everywhere gives the
# published games, and makes a game depend on its seed alone.
_FIRST_DICE_SEED = 0xA5277000
_DICE_DOMAIN = 0x6B661000 ^ 0x504F4C59


@kernel
def _roll(boards: np.ndarray, seeds: np.ndarray, count: int, move: int, columns: np.ndarray) -> None:
    for first in range(0, count, LANES):
        state = mix32((load(WORDS, seeds, first) - _FIRST_DICE_SEED + 1) * K1 ^ _DICE_DOMAIN)
        room, legal = ~occupied(load_boards(boards, first)), to(PLANES, 0)
        for column in range(SIZE):
            legal += room >> 8 * column & 1
        rank = to(PLANES, below(mulberry32(state, to(WORDS, move)), legal))
        seen = chosen = to(PLANES, 0)
        for column in range(SIZE):
            seen += room >> 8 * column & 1
            chosen += to(PLANES, seen <= rank)
        store(columns, first, to(_CHOICES, chosen))
