"""The players. Each plays a batch of games on, by at most so many moves, and can note the turns that it takes."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from playout.compiled import inline, kernel, subroutine
from playout.learn.neat.network import Network, activate
from playout.snake.rules import PLAYING, STRAIGHT, TURNS, Game, ahead, move
from playout.snake.sensors import BLOCKED, FRUIT, PER_TURN, SAFE, SENSORS, TAIL, WAY, sense


class Player(Protocol):
    @property
    def memory(self) -> int:
        """How many values it keeps for each game. The first 18 are the sensors of its last move."""

    def play(self, games: np.ndarray, values: np.ndarray, turns: np.ndarray) -> None:
        """Makes up to one move for each column of `turns`, and writes it there. Both arrays have a row per game."""


@dataclass(frozen=True)
class NetworkPlayer:
    """Takes the turn with the largest output, the first of them on a tie."""

    network: Network

    @property
    def memory(self) -> int:
        return len(self.network.slots)

    def play(self, games: np.ndarray, values: np.ndarray, turns: np.ndarray) -> None:
        _play_network(games, values, turns, *self.network.arrays)


class SafePlayer:
    """Takes a shortest way to the fruit if it can reach its tail after eating, and else the longest way to its tail."""

    memory = 2 * SENSORS  # the second half is for rehearsals

    def play(self, games: np.ndarray, values: np.ndarray, turns: np.ndarray) -> None:
        _play_safely(games, values, turns, np.empty(1, games.dtype))


@kernel
def _play_network(games: Any, values: Any, turns: Any, nodes: Any, links: Any) -> None:
    for number in range(len(games)):
        game, memory = games[number], values[number]
        for count in range(turns.shape[1]):
            if game.ending != PLAYING:
                break
            sense(game, memory)
            activate(nodes, links, memory)
            turn = 0
            for other in range(1, TURNS):
                turn = other if memory[SENSORS + other] > memory[SENSORS + turn] else turn
            turns[number, count] = turn
            move(game, turn)


@kernel
def _play_safely(games: Any, values: Any, turns: Any, spare: Any) -> None:
    for number in range(len(games)):
        game, readings = games[number], values[number]
        cleared = -1  # the score at which a rehearsal last ended well: that way is then followed to the fruit
        for count in range(turns.shape[1]):
            if game.ending != PLAYING:
                break
            sense(game, readings)
            if cleared != game.score:
                spare[0] = game
                cleared = game.score if _can_eat_safely(spare[0], readings[SENSORS:]) else -1
            turn = _towards_fruit(readings) if cleared == game.score else _best(readings, TAIL, WAY)
            turns[number, count] = turn
            move(game, turn)


@subroutine
def _can_eat_safely(rehearsal: Game, readings: Any) -> bool:
    while rehearsal.ending == PLAYING:
        sense(rehearsal, readings)
        turn = _towards_fruit(readings)
        if not readings[turn * PER_TURN + FRUIT]:
            break
        if ahead(rehearsal, turn) == rehearsal.fruit:
            return readings[turn * PER_TURN + TAIL] > 0
        move(rehearsal, turn)
    return False


@inline
def _towards_fruit(readings: Any) -> int:
    return _best(readings, FRUIT, BLOCKED)


@subroutine
def _best(readings: Any, foremost: int, then: int) -> int:
    """The safe turn with the highest of one reading, and among those, of another."""
    best, highest = STRAIGHT, 0.0
    for turn in range(TURNS):
        first = turn * PER_TURN
        merit = 4 * readings[first + SAFE] + 2 * readings[first + foremost] + readings[first + then]
        if merit > highest:
            best, highest = turn, merit
    return best
