"""The size of a board. Light to import, so that `--help` stays quick."""

import re
from typing import NamedTuple

MIN_SIDE, MAX_SIDE = 3, 32
_STALL_MOVES_PER_CELL = 3


class Board(NamedTuple):
    width: int = 10
    height: int = 10

    @classmethod
    def parse(cls, text: str) -> "Board":
        """Reads `12x8`, or `12` for a square."""
        match = re.fullmatch(r"(\d{1,4})(?:[x×](\d{1,4}))?", text.strip().lower())
        sides = [int(match[1]), int(match[2] or match[1])] if match else [0]
        if not all(MIN_SIDE <= side <= MAX_SIDE for side in sides):
            raise ValueError(f"{text!r} is not a board: give WIDTHxHEIGHT, each from {MIN_SIDE} to {MAX_SIDE}")
        return cls(*sides)

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def top_score(self) -> int:
        return self.width * self.height - 1

    @property
    def stall_limit(self) -> int:
        """So many moves without fruit end a game."""
        return _STALL_MOVES_PER_CELL * self.width * self.height

    @property
    def most_moves(self) -> int:
        return self.top_score * self.stall_limit
