"""The NNUE leaf: 8,902 binary features of a canonical position, then layers of 64, 32 and 1 units."""

import hashlib
import math
import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from playout.compiled import inline, kernel
from playout.drop7.bitboard import LANES, PLANES, SIZE, canonical, load_boards, store_boards
from playout.drop7.leaves import Leaf
from playout.drop7.positions import Positions
from playout.lanes import (
    Lanes,
    Pointer,
    Vector,
    add_up,
    items,
    load,
    mask_bits,
    maximum,
    multiply_add,
    pointer,
    signed,
    stack,
    to,
)
from playout.learn.streams import Stream
from trialbook import files
from trialbook.errors import UserError

FEATURES, WIDE, NARROW = 8902, 64, 32
POINTS_PER_UNIT = 17_000.0

# Where each group of features begins.
_CELLS, _DISC, _MOVES_LEFT, _PAIRS_ACROSS, _PAIRS_DOWN = 0, 489, 496, 502, 4702

_SHAPES = ((FEATURES, WIDE), (WIDE,), (NARROW, WIDE), (NARROW,), (NARROW,), (1,))
WEIGHT_COUNT = sum(map(math.prod, _SHAPES))
_HEADER = struct.Struct("<8sII")
_MAGIC = b"D7NNUE01"
_FILE_BYTES = _HEADER.size + 4 * WEIGHT_COUNT
_LARGEST_WEIGHT = 1e10  # below this, no sum can overflow float32


class Layers(NamedTuple):
    w0: np.ndarray
    b0: np.ndarray
    w1: np.ndarray
    b1: np.ndarray
    w2: np.ndarray
    b2: np.ndarray


def layers(weights: np.ndarray) -> Layers:
    """Views of a flat array of weights in file order."""
    parts = np.split(weights, np.cumsum([math.prod(shape) for shape in _SHAPES[:-1]]))
    return Layers(*(part.reshape(shape) for part, shape in zip(parts, _SHAPES, strict=True)))


def initial_weights(seed: int) -> np.ndarray:
    weights, stream = np.zeros(WEIGHT_COUNT, np.float32), Stream(seed)
    net = layers(weights)
    for matrix, deviation in ((net.w0, 0.02), (net.w1, math.sqrt(2 / WIDE)), (net.w2, 0.05)):
        matrix[...] = (deviation * stream.gaussians(matrix.size)).reshape(matrix.shape)
    return weights


def features(positions: Positions) -> np.ndarray:
    """(n, 135) int32: the features that are on, for each board as it is given."""
    count, cells = len(positions), positions.cells.astype(np.int32)
    pairs = 100 * np.arange(42, dtype=np.int32)
    groups = (
        _CELLS + 10 * np.arange(49, dtype=np.int32) + cells.reshape(count, 49),
        _DISC + positions.discs[:, None].astype(np.int32),
        np.full((count, 1), _MOVES_LEFT + positions.moves_left, np.int32),
        _PAIRS_ACROSS + pairs + (10 * cells[:, :, :-1] + cells[:, :, 1:]).reshape(count, 42),
        _PAIRS_DOWN + pairs + (10 * cells[:, :-1] + cells[:, 1:]).reshape(count, 42),
    )
    return np.hstack(groups)


def read_weights(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            content = file.read(_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: cannot read: {error.strerror}") from error
    if len(content) < _HEADER.size or not content.startswith(_MAGIC):
        raise UserError(f"{path}: not an NNUE weights file, which starts with {_MAGIC.decode()} and its layer sizes")
    _, wide, narrow = _HEADER.unpack_from(content)
    if (wide, narrow) != (WIDE, NARROW):
        raise UserError(f"{path}: its layers have {wide} and {narrow} units, but this net has {WIDE} and {NARROW}")
    if len(content) < _FILE_BYTES:
        raise UserError(f"{path}: truncated: it has {len(content):,} of {_FILE_BYTES:,} bytes")
    if len(content) > _FILE_BYTES:
        raise UserError(f"{path}: longer than the {_FILE_BYTES:,} bytes of an NNUE weights file")
    return _checked(np.frombuffer(content, "<f4", offset=_HEADER.size).copy(), str(path))


def write_weights(path: Path, weights: npt.ArrayLike) -> None:
    files.write_bytes(path, _file_content(_checked(weights, str(path))))


def _file_content(weights: np.ndarray) -> bytes:
    return _HEADER.pack(_MAGIC, WIDE, NARROW) + weights.astype("<f4").tobytes()


def _checked(given: npt.ArrayLike, name: str) -> np.ndarray:
    weights = np.ascontiguousarray(given, np.float32)
    if weights.shape != (WEIGHT_COUNT,):
        raise UserError(f"{name}: expected {WEIGHT_COUNT:,} weights in one row, not the shape {weights.shape}")
    if not np.abs(weights).max() <= _LARGEST_WEIGHT:
        index = int(np.argmin(np.abs(weights) <= _LARGEST_WEIGHT))
        raise UserError(
            f"{name}: weight {index} is {weights[index]}; each must be finite and within ±{_LARGEST_WEIGHT:g}"
        )
    return weights


class NnueLeaf(Leaf):
    """From the weights in file order."""

    def __init__(self, weights: npt.ArrayLike) -> None:
        given = _checked(weights, "the network")
        room = np.empty(WEIGHT_COUNT + 16, np.float32)
        start = -room.ctypes.data % 64 // 4  # rows that start on a cache line load faster
        self.weights = room[start : start + WEIGHT_COUNT]
        self.weights[:] = given
        net = layers(self.weights)
        self._net = tuple(net._replace(w1=np.ascontiguousarray(net.w1.T)))

    def __reduce__(self) -> tuple[Any, ...]:
        return NnueLeaf, (self.weights,)

    def fill(self, boards: np.ndarray, wanted: np.ndarray, count: int, moves_left: int, values: np.ndarray) -> None:
        _evaluate(boards, wanted, count, moves_left, *self._net, values)

    def describe(self) -> dict[str, Any]:
        return {"leaf": "nnue", "weightsSha256": hashlib.sha256(_file_content(self.weights)).hexdigest()}


_WIDE, _NARROW = Vector(types.float32, WIDE), Vector(types.float32, NARROW)
_MEMO_BITS = 9
_MEMO = 1 << _MEMO_BITS
_MEMO_VECTORS = _MEMO // LANES
_GROUP = 3  # positions that go through the second layer together: their sums fill AVX2's registers


@kernel
def _evaluate(
    boards: np.ndarray,
    wanted: np.ndarray,
    count: int,
    moves_left: int,
    w0: np.ndarray,
    b0: np.ndarray,
    w1_by_input: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
    values: np.ndarray,
) -> None:
    """The first layer is summed by *strips* of two columns. Boards of one search share most strips, so recent ones are
    remembered. A strip's sum is the same whether it is remembered or not, so no value depends on the batch.
    """
    keys, sums = items(stack(PLANES, _MEMO_VECTORS)), stack(_WIDE, _MEMO)
    for entry in range(_MEMO):
        keys[entry] = -1
    some_boards = items(stack(PLANES, 4))
    inputs, places = stack(_WIDE, _GROUP), items(stack(PLANES, 1))
    start = load(_WIDE, b0, 0) + _row(w0, _MOVES_LEFT + moves_left)
    waiting = active = 0
    for index in range(count):
        if index % LANES == 0:
            store_boards(some_boards, 0, canonical(load_boards(boards, index))[0])
        board, total = pointer(some_boards, 4 * (index % LANES)), start
        for column in range(SIZE - 1):
            strip = 0
            for plane in range(4):
                strip |= (signed(board[plane]) >> 8 * column & 0xFFFF) << 16 * plane
            key = strip | (column & 1) << 7 | (column & 2) << 14 | (column & 4) << 21  # in the planes' spare bits
            entry = key * 0x2545F4914F6CDD1D >> 64 - _MEMO_BITS & _MEMO - 1
            if signed(keys[entry]) != key:
                keys[entry], sums[entry] = key, _strip_sum(w0, strip, column)
            total += sums[entry]

        discs = signed(wanted[index])
        while discs:
            disc = trailing_zeros(discs)
            discs &= discs - 1
            inputs[waiting] = hidden = maximum(total + _row(w0, _DISC + disc), 0)
            places[waiting] = 8 * index + disc
            active |= mask_bits(hidden > 0)
            waiting += 1
            if waiting == _GROUP:
                _finish(inputs, active, places, w1_by_input, b1, w2, b2, values)
                waiting = active = 0
    if waiting:
        for spare in range(waiting, _GROUP):
            inputs[spare], places[spare] = inputs[0], places[0]
        _finish(inputs, active, places, w1_by_input, b1, w2, b2, values)


@inline
def _row(w0: np.ndarray, feature: int) -> Lanes:
    return load(_WIDE, w0, WIDE * feature)


@inline
def _strip_sum(w0: np.ndarray, strip: int, column: int) -> Lanes:
    """The pairs across the strip, and all within its left column. The last strip takes its right column too."""
    total = to(_WIDE, 0)
    for side in range(2 if column == SIZE - 2 else 1):
        above = 0
        for row in range(SIZE):
            cell, code = SIZE * row + column + side, _code(strip, 8 * side + row)
            total += _row(w0, _CELLS + 10 * cell + code)
            if row > 0:
                total += _row(w0, _PAIRS_DOWN + 100 * (cell - SIZE) + 10 * above + code)
            if side == 0:
                total += _row(w0, _PAIRS_ACROSS + 100 * (6 * row + column) + 10 * code + _code(strip, 8 + row))
            above = code
    return total


@inline
def _code(strip: int, bit: int) -> int:
    """The multiplication gathers a bit from each of the four planes."""
    return (strip >> bit & 0x0001000100010001) * 0x0001000200040008 >> 48 & 15


@inline
def _finish(
    inputs: Pointer,
    active: int,
    places: Pointer,
    w1_by_input: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
    values: np.ndarray,
) -> None:
    """The last two layers for a group. Inputs that are zero throughout the group would add nothing, and are skipped."""
    first = second = third = load(_NARROW, b1, 0)
    while active:
        unit = trailing_zeros(active)
        active &= active - 1
        weights, signals = load(_NARROW, w1_by_input, NARROW * unit), pointer(items(inputs), unit)
        first = multiply_add(signals[0], weights, first)
        second = multiply_add(signals[WIDE], weights, second)
        third = multiply_add(signals[2 * WIDE], weights, third)
    for member, sums in enumerate((first, second, third)):
        output = b2[0] + add_up(maximum(sums, 0) * load(_NARROW, w2, 0))
        pointer(values, signed(places[member]))[0] = POINTS_PER_UNIT * output
