"""Whole games of a six-feature player, one move after another, so that it can learn between any two."""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from playout.compiled import inline, kernel
from playout.drop7.bitboard import LANES, MOVES_PER_RISE, PLANES, SIZE, TOP_ROW, WORDS, Board
from playout.drop7.draws import dealt_disc, mulberry32, reveal_key
from playout.drop7.linear import authors
from playout.drop7.linear.features import (
    FEATURES,
    REALS,
    Drops,
    best_column,
    board_at,
    drops,
    open_columns,
    weigh,
)
from playout.drop7.rules import RISE_BONUS, play_alone
from playout.lanes import Lanes, Pointer, items, lane_numbers, mask_bits, pointer, signed, stack, to, union

GREEDY, RANDOM, LEARNING = range(3)
PER_MOVE, CONSTANT, PER_GAME, SLOW = range(4)

DIVERGED = 1e12  # no game is worth more than 2,000 moves, so an error of this size has left all meaning behind
_SLOW_MOVES = 50_000
_RANDOM_DOMAIN = 0x504F4C59
_ROW_DETS, _COL_DETS, _MAX_EQ_ELEM = 1, 2, 3


class Variant(NamedTuple):
    authors: bool  # their rules, in place of Hardcore's
    stale_runs: bool
    max_moves: int


class Update(NamedTuple):
    schedule: int
    rate: float  # multiplies the schedule
    regularisation: float
    rewards_points: bool
    late_features: bool


class Clock(NamedTuple):
    """All that learning carries from game to game, besides the weights."""

    moves: int
    games: int
    dice: int  # the seed of exploration's generator
    rolls: int


@kernel
def play(
    variant: Variant,
    mode: int,
    update: Update,
    clock: Clock,
    seeds: np.ndarray,
    openings: np.ndarray,
    weights: np.ndarray,
    results: np.ndarray,
) -> tuple[Clock, bool]:
    """Fills in results[:, game]: points, moves and whether it was censored. `openings` has a board or one per game.

    Returns the new clock, and whether learning diverged. If so, it stopped before the update that showed it.
    """
    moves, games, dice, rolls = clock
    learned = pointer(weights, 0)
    for game in range(len(seeds)):
        games += 1
        seed, board = to(WORDS, seeds[game]), board_at(openings, min(game, len(openings) - 1))
        if mode == RANDOM:
            dice, rolls = signed(seeds[game]) ^ _RANDOM_DOMAIN, 0
        disc = to(PLANES, dealt_disc(seed, 1))
        here, score, move, over = drops(board, disc), 0, 0, False
        while not over and move < variant.max_moves:
            move, moves = move + 1, moves + 1
            allowed = TOP_ROW if variant.authors else open_columns(board)
            column = best_column(weigh(here, learned), allowed)[0]
            if mode != GREEDY:
                whether, which = _two_words(dice, rolls)
                rolls += 1
                if mode == RANDOM or whether / 2.0**32 < 1 / math.sqrt(math.sqrt(moves)):
                    column, rolls = _random_column(which, allowed), rolls + 1

            board, points, over = _move(variant, board, union(disc), column, reveal_key(seed, move), move)
            score += points
            disc = to(PLANES, dealt_disc(seed, move + 1))
            before, here = here, drops(board, disc)
            if mode == LEARNING:
                target = points / RISE_BONUS if update.rewards_points else 1.0 - over
                if not over:
                    target += max(-1.0, best_column(weigh(here, learned), TOP_ROW)[1])
                blamed = here if update.late_features else before
                if not _learn(learned, blamed, column, target, _step(update, moves, games), update.regularisation):
                    return Clock(moves, games, dice, rolls), True
        results[0, game], results[1, game], results[2, game] = score, move, not over
    return Clock(moves, games, dice, rolls), False


@inline
def _move(variant: Variant, board: Board, disc: int, column: int, key: Lanes, move: int) -> tuple[Board, int, bool]:
    moves_left = MOVES_PER_RISE - (move - 1) % MOVES_PER_RISE
    if variant.authors:
        board, over = authors.play_move(board, disc, column, key, moves_left == 1, variant.stale_runs)
        return board, 1, over
    return play_alone(board, disc, column, key, moves_left)


@inline
def _two_words(dice: int, rolls: int) -> tuple[int, int]:
    words = stack(WORDS, 1)
    words[0] = mulberry32(to(WORDS, dice), lane_numbers(WORDS) + (rolls + 1))
    return signed(items(words)[0]), signed(items(words)[1])


@inline
def _random_column(word: int, allowed: int) -> int:
    count = 0
    for column in range(SIZE):
        count += allowed >> 8 * column & 1
    for _ in range(count * word >> 32):
        allowed &= allowed - 1
    return trailing_zeros(allowed) >> 3


@inline
def _step(update: Update, moves: int, games: int) -> float:
    if update.schedule == PER_MOVE:
        return update.rate / moves
    if update.schedule == PER_GAME:
        return update.rate / games
    return update.rate / (1 + moves / _SLOW_MOVES) if update.schedule == SLOW else update.rate


@inline
def _learn(weights: Pointer, found: Drops, column: int, target: float, step: float, regularisation: float) -> bool:
    """Moves each present feature's weight toward the target. Returns False instead if learning has diverged."""
    stored = stack(REALS, 7)
    for feature in range(FEATURES):
        stored[feature] = found.values[feature]
    stored[FEATURES] = weigh(found, weights)
    values = pointer(items(stored), column)
    error = values[LANES * FEATURES] - target
    if not abs(error) < DIVERGED:
        return False
    for feature in range(FEATURES):
        value = values[LANES * feature]
        present = (value != 0) | (feature == _ROW_DETS) | (feature == _COL_DETS)
        present |= (feature == _MAX_EQ_ELEM) & (mask_bits(found.is_peak) >> column & 1 != 0)
        weights[feature] -= present * step * (error * value + regularisation * weights[feature])
    return True
