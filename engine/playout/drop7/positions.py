"""Positions: all that a player may know."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from playout.compiled import kernel
from playout.drop7.bitboard import (
    BYTES,
    CRACKED,
    LANES,
    MOVES_PER_RISE,
    SIZE,
    SLACK,
    canonical,
    load_boards,
    new_boards,
    store_boards,
)
from playout.lanes import store, to
from trialbook.errors import UserError

_PLANE_BITS = np.arange(4, dtype=np.uint8)


@dataclass(frozen=True, eq=False)
class Positions:
    """A batch of positions with the same number of moves left until the next rise."""

    boards: np.ndarray  # bit planes, with their slack (see `bitboard`)
    discs: np.ndarray  # (n,) uint8: the disc in hand
    moves_left: int

    def __post_init__(self) -> None:
        if len(self.boards) < len(self.discs) + SLACK:  # kernels would read past the end
            raise ValueError("make `boards` with bitboard.new_boards, which leaves slack after them")

    @classmethod
    def of(cls, cells: npt.ArrayLike, discs: npt.ArrayLike, moves_left: int) -> Self:
        """From cell codes of shape (n, 7, 7) or (7, 7), top row first, and a disc for each board or one for all."""
        codes, hands = np.asarray(cells), np.asarray(discs)
        if codes.shape[-2:] != (SIZE, SIZE) or not np.isin(codes, range(CRACKED + 1)).all():
            raise UserError("a board is 7 rows of 7 codes: 0 empty, 1-7 numbered, 8 solid, 9 cracked")
        codes = codes.astype(np.uint8).reshape(-1, SIZE, SIZE)
        floating = np.argwhere((codes[:, :-1] != 0) & (codes[:, 1:] == 0))
        if len(floating):
            raise UserError(f"a disc floats over an empty cell in column {floating[0, 2]}; rows go from the top down")
        if hands.size not in (1, len(codes)) or not np.isin(hands, range(1, SIZE + 1)).all():
            raise UserError("each board needs a disc in hand from 1 to 7")
        if moves_left not in range(1, MOVES_PER_RISE + 1):
            raise UserError(f"moves left must be from 1 to {MOVES_PER_RISE}, not {moves_left}")
        boards = new_boards(len(codes))
        bits = codes.transpose(0, 2, 1)[:, None] >> _PLANE_BITS[:, None, None] & 1
        _column_bytes(boards, len(codes))[...] = np.packbits(bits, axis=-1, bitorder="little")[..., 0]
        return cls(boards, np.resize(hands, len(codes)).astype(np.uint8), int(moves_left))

    @classmethod
    def parse(cls, boards: str | Iterable[str], discs: npt.ArrayLike, moves_left: int) -> Self:
        """From boards written as 49 digits in reading order. Spaces and slashes may separate the rows."""
        cells = []
        for board in [boards] if isinstance(boards, str) else boards:
            digits = "".join(board.replace("/", " ").split())
            if len(digits) != SIZE * SIZE or not (digits.isascii() and digits.isdigit()):
                raise UserError(f"a board is 49 digits, top row first; {board!r} has {len(digits)} characters")
            cells.append(list(map(int, digits)))
        return cls.of(np.reshape(cells, (-1, SIZE, SIZE)), discs, moves_left)

    def __len__(self) -> int:
        return len(self.discs)

    def __getitem__(self, chosen: Any) -> "Positions":
        """A copy of some of the batch, by index, slice or mask."""
        indices = np.atleast_1d(np.arange(len(self))[chosen])
        boards = new_boards(len(indices))
        boards[: len(indices)] = self.boards[indices]
        return Positions(boards, self.discs[indices], self.moves_left)

    @cached_property
    def cells(self) -> np.ndarray:
        """(n, 7, 7) uint8 codes, top row first: 0 empty, 1-7 numbered, 8 solid cover, 9 cracked cover."""
        bits = np.unpackbits(_column_bytes(self.boards, len(self)), axis=-1, bitorder="little")
        codes = bits[:, 0] | bits[:, 1] * 2 | bits[:, 2] * 4 | bits[:, 3] * 8
        return np.ascontiguousarray(codes.reshape(-1, SIZE, 8)[..., :SIZE].transpose(0, 2, 1))

    @cached_property
    def heights(self) -> np.ndarray:
        """(n, 7) int64."""
        planes = self.boards[: len(self)].T
        filled = planes[0] | planes[1] | planes[2] | planes[3]
        return np.bitwise_count(filled.view(np.uint8).reshape(-1, 8)[:, :SIZE]).astype(np.int64)

    @property
    def legal(self) -> np.ndarray:
        """(n, 7) bool: the columns with room."""
        return self.heights < SIZE

    def canonical(self) -> "Positions":
        """Each board or its mirror image, whichever has the codes that come first in reading order."""
        return Positions(self._oriented[0], self.discs, self.moves_left)

    @property
    def mirrored(self) -> np.ndarray:
        """(n,) bool: where `canonical` takes the mirror image."""
        return self._oriented[1]

    @cached_property
    def _oriented(self) -> tuple[np.ndarray, np.ndarray]:
        boards, mirrored = new_boards(len(self)), np.empty(len(self) + SLACK, np.uint8)
        _make_canonical(self.boards, len(self), boards, mirrored)
        return boards, mirrored[: len(self)].view(bool)

    def board_text(self, index: int = 0) -> str:
        """One board as 49 digits."""
        return "".join(map(str, self.cells[index].flat))


def _column_bytes(boards: np.ndarray, count: int) -> np.ndarray:
    """A view of shape (board, plane, column)."""
    return boards[:count].view(np.uint8).reshape(count, 4, 8)[..., :SIZE]


@kernel
def _make_canonical(boards: np.ndarray, count: int, result: np.ndarray, mirrored: np.ndarray) -> None:
    for first in range(0, count, LANES):
        board, flipped = canonical(load_boards(boards, first))
        store_boards(result, first, board)
        store(mirrored, first, to(BYTES, flipped))
