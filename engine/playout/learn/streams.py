"""Random numbers as the published methods draw them, so that their runs can be repeated digit for digit."""

import numpy as np
from numpy.typing import NDArray

K1, K2 = 0x9E3779B9, 0x85EBCA6B
_WORD = 2**32
_MULBERRY_STEP = 0x6D2B79F5
_BLOCK = 2**14  # Gaussians made at once: few enough that NumPy's temporary arrays stay in the processor's cache


def mix32(value: int) -> int:
    """The lowbias32 hash of the low 32 bits of a number."""
    word = value % _WORD
    word = (word ^ word >> 16) * 0x7FEB352D % _WORD
    word = (word ^ word >> 15) * 0x846CA68B % _WORD
    return word ^ word >> 16


class Stream:
    """The Mulberry32 generator. `Stream(other.state)` carries on where `other` is."""

    def __init__(self, seed: int) -> None:
        self.state = seed % _WORD

    def words(self, count: int) -> NDArray[np.uint32]:
        word = np.arange(1, count + 1, dtype=np.uint32) * np.uint32(_MULBERRY_STEP) + np.uint32(self.state)
        self.state = (self.state + count * _MULBERRY_STEP) % _WORD
        word = (word ^ word >> 15) * (word | 1)
        word ^= word + (word ^ word >> 7) * (word | 61)
        return word ^ word >> 14

    def gaussians(self, count: int) -> NDArray[np.float64]:
        """Standard normal numbers by Box and Muller's method, from two words each."""
        normal = np.empty(count)
        for start in range(0, count, _BLOCK):
            uniform = (self.words(2 * min(_BLOCK, count - start)) + 1.0) / (_WORD + 1)
            normal[start : start + _BLOCK] = np.sqrt(-2 * np.log(uniform[::2])) * np.cos(2 * np.pi * uniform[1::2])
        return normal

    def permutation(self, count: int) -> list[int]:
        """0 .. count - 1 shuffled by Fisher and Yates's method, from the last place down."""
        order = list(range(count))
        for last, word in zip(range(count - 1, 0, -1), self.words(max(0, count - 1)).tolist(), strict=True):
            other = word % (last + 1)
            order[last], order[other] = order[other], order[last]
        return order
