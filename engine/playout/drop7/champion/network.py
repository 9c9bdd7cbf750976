"""The network as a leaf of the search, and its file."""

import hashlib
import struct
from pathlib import Path
from typing import Any, Self

import numpy as np

from playout.drop7.bitboard import MOVES_PER_RISE
from playout.drop7.champion import kernels
from playout.drop7.champion.kernels import HEAD_ROWS, TABLE_ROWS, WIDTH
from playout.drop7.leaves import Leaf
from trialbook.errors import UserError
from trialbook.files import write_bytes

FULL_WORTH = 800_000.0  # the points that a worth of 1 stands for: about twice what the best boards are judged at

_FORMAT = b"D7CHAMP1"
_HEADER = _FORMAT + struct.pack("<II", TABLE_ROWS, WIDTH)
_CACHE_LINE = 64


def aligned_rows(rows: int, dtype: type[np.generic]) -> np.ndarray:
    """Zeros that start on a cache line. Otherwise half of all vectors would straddle two."""
    size = rows * WIDTH * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(rows, WIDTH)


class Network(Leaf):
    """Judges a board by the discounted points still to come, before the next disc is dealt. A lost game is worth 0."""

    def __init__(self) -> None:
        self.table = aligned_rows(TABLE_ROWS, np.int16)
        self.heads = aligned_rows(MOVES_PER_RISE * HEAD_ROWS, np.float32)

    def points(self, boards: np.ndarray, count: int, moves_left: int) -> np.ndarray:
        worth = np.empty(count)
        kernels.evaluate(boards, count, moves_left, self.table, self.heads, worth)
        return FULL_WORTH * worth

    def fill(self, boards: np.ndarray, wanted: np.ndarray, count: int, moves_left: int, values: np.ndarray) -> None:
        values[:count] = self.points(boards, count, moves_left)[:, None]

    def describe(self) -> dict[str, Any]:
        content = self._content()
        return {"leaf": "champion", "weightsSha256": hashlib.sha256(content).hexdigest(), "weightsBytes": len(content)}

    def write(self, path: Path) -> None:
        write_bytes(path, self._content())

    @classmethod
    def read(cls, path: Path) -> Self:
        network = cls()
        heads_at = len(_HEADER) + network.table.nbytes
        size = heads_at + network.heads.nbytes
        try:
            with path.open("rb") as file:
                content = file.read(size + 1)
        except OSError as error:
            raise UserError(f"{path}: cannot read: {error.strerror}") from error
        if not content.startswith(_FORMAT):
            raise UserError(f"{path}: expected the format {_FORMAT.decode()}, which `train-champion` writes.")
        if not content.startswith(_HEADER) or len(content) != size:
            raise UserError(f"{path}: expected {size:,} bytes, for {TABLE_ROWS:,} rows of {WIDTH} weights.")
        network.table.reshape(-1)[:] = np.frombuffer(content[len(_HEADER) : heads_at], "<i2")
        network.heads.reshape(-1)[:] = np.frombuffer(content[heads_at:], "<f4")
        if not (np.abs(network.heads) <= kernels.LARGEST).all():
            raise UserError(f"{path}: it is damaged: a weight is not a number within ±{kernels.LARGEST:g}.")
        return network

    def _content(self) -> bytes:
        return _HEADER + self.table.astype("<i2").tobytes() + self.heads.astype("<f4").tobytes()
