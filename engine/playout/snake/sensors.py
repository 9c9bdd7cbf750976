"""What a player sees: six readings for each of the three turns, all from 0 to 1, and all 0 for a fatal turn."""

from typing import Any

from numba import types

from playout.compiled import inline
from playout.lanes import Lanes, Vector, items, lane_numbers, pointer, popcount, some, stack, to, where
from playout.snake.rules import (
    LEFT,
    MAX_WORDS,
    RIGHT,
    STRAIGHT,
    TURNS,
    Game,
    ahead,
    free_cells,
    is_free,
    is_safe,
    segment,
    step,
)

READINGS = (
    "safe",  # the move does not kill
    "fruit",  # it begins a shortest way to the fruit
    "tail",  # there is a way from there to the tail
    "way",  # the length of the shortest such way, as a share of the free cells
    "room",  # the share of the free cells that can be reached from there
    "blocked",  # the share of its three onward neighbours that are wall or snake
)
SAFE, FRUIT, TAIL, WAY, ROOM, BLOCKED = range(len(READINGS))
TURN_NAMES = ("left", "straight", "right")
SENSOR_NAMES = tuple(f"{turn} {reading}" for turn in TURN_NAMES for reading in READINGS)
SENSORS, PER_TURN = len(SENSOR_NAMES), len(READINGS)

_LANES = 4  # one for each turn, and a spare
_BITS = Vector(types.int64, _LANES)
_NO_WAY = 2**20


@inline
def sense(game: Game, readings: Any) -> None:
    """Fills the first 18 places of `readings`."""
    found = stack(_BITS, 3)
    # With a constant number of words the flood stays in registers, so the usual board gets its own copy of it.
    found[0], found[1], found[2] = _flood(game, 2) if game.words == 2 else _flood(game, game.words)
    room, to_tail, to_fruit = items(found), pointer(items(found), _LANES), pointer(items(found), 2 * _LANES)
    nearest = min(to_fruit[LEFT], to_fruit[STRAIGHT], to_fruit[RIGHT], _NO_WAY - 1)
    share = 1 / (free_cells(game) + 2)  # the tail's last two cells count as free
    for turn in range(TURNS):
        safe, tail = room[turn] > 0, to_tail[turn] < _NO_WAY
        cell = ahead(game, turn) if safe else game.head  # a wall's neighbours may lie outside `free`
        heading, first = game.heading + turn - STRAIGHT, turn * PER_TURN
        onward = is_free(game, cell + step(game, heading))
        onward += is_free(game, cell + step(game, heading - 1)) + is_free(game, cell + step(game, heading + 1))
        readings[first + SAFE] = safe
        readings[first + FRUIT] = to_fruit[turn] == nearest
        readings[first + TAIL] = tail
        readings[first + WAY] = tail * to_tail[turn] * share
        readings[first + ROOM] = room[turn] * share
        readings[first + BLOCKED] = safe * (3 - onward) * (1 / 3)


@inline
def _flood(game: Game, words: int) -> tuple[Lanes, Lanes, Lanes]:
    """Spreads a step at a time from the cell of each turn: the cells reached, and the steps to tail and fruit.

    The tail's cell is open, and so is the one before it unless the turn eats, because the tail will have moved on.
    """
    left, straight, right = ahead(game, LEFT), ahead(game, STRAIGHT), ahead(game, RIGHT)
    cells = _by_turn(left, straight, right)
    safe = _by_turn(is_safe(game, left), is_safe(game, straight), is_safe(game, right))
    tail, next_tail = segment(game, game.score), segment(game, max(game.score - 1, 0))
    front, unvisited = stack(_BITS, MAX_WORDS), stack(_BITS, MAX_WORDS)
    room = to(_BITS, 0)
    for word in range(1, words + 1):
        front[word] = where(cells >> 6 == word, safe << (cells & 63), 0)
        vacated = where(cells == game.fruit, 0, to(_BITS, _bit_in(word, next_tail))) | _bit_in(word, tail)
        unvisited[word] = (vacated | game.free[word]) & ~front[word]
        room += popcount(unvisited[word])
    front[words + 1] = to(_BITS, 0)

    row, steps = game.width + 1, 0
    to_tail, to_fruit = to(_BITS, _NO_WAY), to(_BITS, _NO_WAY)
    while True:
        before = at_tail = at_fruit = grown = to(_BITS, 0)
        for word in range(1, words + 1):
            here, after = front[word], front[word + 1]
            at_tail |= here & _bit_in(word, tail)
            at_fruit |= here & _bit_in(word, game.fruit)
            sideways = here << 1 | before >> 63 | here >> 1 | after << 63
            upright = here << row | before >> 64 - row | here >> row | after << 64 - row
            front[word] = (sideways | upright) & unvisited[word]
            unvisited[word] ^= front[word]
            grown |= front[word]
            before = here
        to_tail, to_fruit = where(at_tail != 0, steps, to_tail), where(at_fruit != 0, steps, to_fruit)
        steps += 1
        if not some(grown != 0):
            break
    for word in range(1, words + 1):
        room -= popcount(unvisited[word])
    return room + safe, to_tail, to_fruit


@inline
def _by_turn(left: int, straight: int, right: int) -> Lanes:
    lane = lane_numbers(_BITS)
    return where(lane == LEFT, left, where(lane == STRAIGHT, straight, to(_BITS, right)))


@inline
def _bit_in(word: int, cell: int) -> int:
    return (cell >> 6 == word) << (cell & 63)
