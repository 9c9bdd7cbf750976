"""The rules of snake, on a walled board.

The snake starts one cell long. Each move it turns left, goes straight or turns right. Eating the fruit scores 1 and
adds a cell. Wall or body kills, but the cell that the tail is leaving is safe. A full board wins.

A cell's number is its bit in `free`: rows follow each other with one wall cell between them, and an empty word lies
before and after the board. So a step is an addition, and the walls are simply cells that are never free.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from playout.compiled import inline, kernel, subroutine
from playout.lanes import Vector, popcount, to, union
from playout.snake.board import MAX_SIDE

RULES_VERSION = 1

TURNS = 3
LEFT, STRAIGHT, RIGHT = range(TURNS)
ENDINGS = ("playing", "won", "died", "stalled")
PLAYING, WON, DIED, STALLED = range(len(ENDINGS))

FIRST_CELL = 64
MAX_WORDS = 2 + -(-MAX_SIDE * (MAX_SIDE + 1) // 64)
RING = MAX_SIDE**2  # a power of two

GAME = np.dtype(
    [
        *((name, np.int64) for name in ("seed", "width", "height", "words", "stall_limit")),
        *((name, np.int64) for name in ("head", "heading", "fruit", "score", "moves", "hunger", "ending")),
        ("free", np.int64, MAX_WORDS),  # a bit for each cell without wall or snake
        ("trail", np.int16, RING),  # a ring of the cells that the head has been on, by move
    ]
)
Game: TypeAlias = Any  # one GAME record

_WORD = Vector(types.int64, 1)
_START_DRAW, _HEADING_DRAW, _FIRST_FRUIT_DRAW = 1, 2, 3


@kernel
def start(games: Any, seeds: Any, width: int, height: int, stall_limit: int) -> None:
    for number in range(len(games)):
        game = games[number]
        game.seed, game.width, game.height, game.stall_limit = seeds[number], width, height, stall_limit
        game.score, game.moves, game.hunger, game.ending = 0, 0, 0, PLAYING
        game.words = (height * (width + 1) + 63) // 64
        for word in range(MAX_WORDS):
            game.free[word] = 0
        for row in range(height):
            for column in range(width):
                _flip(game, FIRST_CELL + row * (width + 1) + column)
        game.head = game.trail[0] = _free_cell(game, _draw(game, _START_DRAW, width * height))
        _flip(game, game.head)
        game.heading = _first_heading(game)
        _drop_fruit(game)


@kernel
def follow(games: Any, turns: Any) -> None:
    """Takes the given turns, a row of them for each game, as far as the game goes."""
    for number in range(len(games)):
        for count in range(turns.shape[1]):
            if games[number].ending == PLAYING:
                move(games[number], turns[number, count])


@inline
def move(game: Game, turn: int) -> None:
    cell = ahead(game, turn)
    if not is_safe(game, cell):
        game.ending = DIED
        game.moves += 1
        return
    if cell != game.fruit:
        _flip(game, segment(game, game.score))
    _flip(game, cell)
    game.moves += 1
    game.hunger += 1
    game.head = game.trail[game.moves & (RING - 1)] = cell
    game.heading = (game.heading + turn - STRAIGHT) & 3
    if cell == game.fruit:
        game.score += 1
        game.hunger = 0
        if free_cells(game):
            _drop_fruit(game)
        else:
            game.ending = WON
    elif game.hunger == game.stall_limit:
        game.ending = STALLED


@inline
def step(game: Game, heading: int) -> int:
    """What a step adds to a cell's number. Headings go clockwise from up."""
    size = 1 if heading & 1 else game.width + 1
    return size if (heading + 1) & 2 else -size


@inline
def ahead(game: Game, turn: int) -> int:
    return game.head + step(game, game.heading + turn - STRAIGHT)


@inline
def segment(game: Game, behind: int) -> int:
    """The cell that is so many behind the head. The tail is `score` behind."""
    return game.trail[(game.moves - behind) & (RING - 1)]


@inline
def is_free(game: Game, cell: int) -> int:
    return game.free[np.uint64(cell) >> 6] >> (cell & 63) & 1


@inline
def is_safe(game: Game, cell: int) -> int:
    return is_free(game, cell) | (cell == segment(game, game.score))


@inline
def free_cells(game: Game) -> int:
    return game.width * game.height - 1 - game.score


@inline
def _flip(game: Game, cell: int) -> None:
    game.free[np.uint64(cell) >> 6] ^= 1 << (cell & 63)


@subroutine
def _draw(game: Game, number: int, limit: int) -> int:
    """Output `number` of SplitMix64 from the game's seed, scaled to below `limit`. All players meet the same draws."""
    word = np.uint64(game.seed) + np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> 27) * np.uint64(0x94D049BB133111EB)
    return np.int64((word ^ word >> 31) >> 32) * limit >> 32  # type: ignore[return-value]


@inline
def _first_heading(game: Game) -> int:
    neighbours = 0
    for heading in range(4):
        neighbours |= is_free(game, game.head + step(game, heading)) << heading
    return _set_bit(neighbours, _draw(game, _HEADING_DRAW, _count_bits(neighbours)))


@subroutine
def _drop_fruit(game: Game) -> None:
    game.fruit = _free_cell(game, _draw(game, _FIRST_FRUIT_DRAW + game.score, free_cells(game)))


@subroutine
def _free_cell(game: Game, rank: int) -> int:
    """Free cell number `rank`, in reading order."""
    word = 1
    while rank >= _count_bits(game.free[word]):
        rank -= _count_bits(game.free[word])
        word += 1
    return 64 * word + _set_bit(game.free[word], rank)


@inline
def _set_bit(bits: int, rank: int) -> int:
    for _ in range(rank):
        bits &= bits - 1
    return trailing_zeros(bits)


@inline
def _count_bits(bits: int) -> int:
    return union(popcount(to(_WORD, bits)))
