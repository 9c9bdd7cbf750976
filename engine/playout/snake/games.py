"""Games in progress, as Python sees them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from playout.snake.board import Board
from playout.snake.players import Player
from playout.snake.rules import ENDINGS, FIRST_CELL, GAME, PLAYING, RING, follow, start

_MOVES_AT_A_TIME = 4096

Cell = tuple[int, int]  # column and row, from the top left


class Picture(NamedTuple):
    """One game at one moment."""

    body: list[Cell]  # the head first
    fruit: Cell | None
    score: int
    moves: int
    ending: str


class Games:
    """Seeds are below 2^63. A game depends on nothing but its seed, its board and the turns taken."""

    def __init__(self, board: Board, seeds: Sequence[int]) -> None:
        self.board = board
        self.records = np.empty(len(seeds), GAME)
        start(self.records, np.array(seeds, np.int64), board.width, board.height, board.stall_limit)

    @property
    def over(self) -> bool:
        return PLAYING not in self.records["ending"].tolist()

    def follow(self, turns: Sequence[int]) -> None:
        """Takes the same turns in every game."""
        follow(self.records, np.tile(np.array(turns, np.uint8), (len(self.records), 1)))

    def picture(self, number: int = 0) -> Picture:
        game = self.records[number]
        score, moves, ending = int(game["score"]), int(game["moves"]), ENDINGS[game["ending"]]
        steps = moves - (ending == "died")  # the fatal move leads nowhere
        body = [self._place(cell) for cell in game["trail"][(steps - np.arange(score + 1)) % RING].tolist()]
        return Picture(body, None if ending == "won" else self._place(int(game["fruit"])), score, moves, ending)

    def _place(self, cell: int) -> Cell:
        row, column = divmod(cell - FIRST_CELL, self.board.width + 1)
        return column, row


class Playing(Games):
    """Games and their player."""

    def __init__(self, player: Player, board: Board, seeds: Sequence[int]) -> None:
        super().__init__(board, seeds)
        self.player = player
        self.values = np.zeros((len(seeds), player.memory))

    def advance(self, moves: int) -> np.ndarray:
        """Returns the turns taken, a row for each game. What follows a game's end there means nothing."""
        turns = np.empty((len(self.records), moves), np.uint8)
        self.player.play(self.records, self.values, turns)
        return turns

    def finish(self) -> None:
        for _ in self._to_the_end():
            pass

    def finish_noting_turns(self) -> list[str]:
        """Each game's turns as digits: 0 is left, 1 straight and 2 right."""
        digits = np.hstack(list(self._to_the_end())) + ord("0")
        return [row[:moves].tobytes().decode() for row, moves in zip(digits, self.records["moves"], strict=True)]

    def _to_the_end(self) -> Iterator[np.ndarray]:
        while not self.over:
            yield self.advance(_MOVES_AT_A_TIME)
