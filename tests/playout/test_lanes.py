"""Each vector operation against NumPy."""

import itertools

import numpy as np
import pytest
from numba import njit, types
from numba.core.errors import TypingError

from playout import lanes
from playout.lanes import Vector, load, store, to, view

WIDE, WORDS, BYTES = Vector(types.uint64, 8), Vector(types.uint32, 8), Vector(types.uint8, 32)
SIGNED, REALS, SINGLES = Vector(types.int32, 8), Vector(types.float64, 8), Vector(types.float32, 8)
RANDOM = np.random.default_rng(7)


def test_integer_operators_wrap_like_numpys():
    def formula(a, b):
        mixed = (a * 0x9E3779B9 + b - 7 ^ a >> 5 | 1 << (b & 31)) & ~(a << 3)
        mixed += -b % 7
        return mixed

    compiled = njit(formula)

    @njit
    def run(rows):
        store(rows, 0, compiled(load(WORDS, rows, 0), load(WORDS, rows, 8)))

    rows = RANDOM.integers(2**32, size=(2, 8), dtype=np.uint32)
    expected = formula(*rows)
    run(rows)
    assert (rows[0] == expected).all()


def test_comparisons_follow_the_sign_of_the_lanes():
    @njit
    def run(values, out):
        a = load(SIGNED, values, 0)
        store(out, 0, lanes.where(a < 2, lanes.maximum(a, -3), lanes.minimum(a, 5)))
        huge = to(WORDS, a) > 100
        return lanes.mask_bits(huge), lanes.count_true(~huge & (a != 0)), lanes.some(a >= 9), lanes.some(a == 8)

    values, out = np.array([-9, -1, 0, 1, 2, 4, 6, 9], np.int32), np.zeros(8, np.int32)
    assert run(values, out) == (0b11, 5, True, False)
    assert out.tolist() == [-3, -1, 0, 1, 2, 4, 5, 5]


def test_floats_round_as_stated():
    @njit
    def run(values, singles, out):
        a = load(REALS, values, 0)
        store(out, 0, lanes.floor(a / 3) + to(REALS, to(SIGNED, -a) + lanes.lane_numbers(SIGNED)))
        store(out, 8, lanes.multiply_add(to(REALS, 1 + 2.0**-30), 1 - 2.0**-30, to(REALS, -1)))
        return lanes.add_up(load(SINGLES, singles, 0))

    values, out = RANDOM.normal(0, 50, 8), np.zeros((2, 8))
    assert run(values, np.array([1e8, 1, 1, 1, -1e8, 1, 1, 1], np.float32), out) == 6  # from the left it would be 3
    assert (out[0] == np.floor(values / 3) + np.trunc(-values) + np.arange(8)).all()
    assert (out[1] == -(2.0**-60)).all()  # rounded twice it would be 0


def test_bits_and_memory():
    @njit
    def run(values, order, out):
        a, kept = load(WIDE, values, 0), lanes.stack(WIDE, 2)
        lanes.prefetch(values, 3)
        kept[1] = lanes.swap_bytes(a)
        store(out, 0, lanes.popcount(a))
        store(lanes.pointer(out, 8), 0, lanes.gather(lanes.items(kept), load(WORDS, order, 0) + 8))
        store(out, 16, view(WIDE, view(REALS, a) * -1))
        return lanes.union(a & 0xF0F)

    values, order = RANDOM.normal(size=8).view(np.uint64), RANDOM.permutation(8).astype(np.uint32)
    out = np.zeros((3, 8), np.uint64)
    assert run(values, order, out) == np.bitwise_or.reduce(values & 0xF0F)
    assert (out == [np.bitwise_count(values), values.byteswap()[order], values ^ 1 << 63]).all()


def test_branchless_chooses():
    choose = njit(lambda number: lanes.branchless(number < 3, number, -1))
    assert [choose(number) for number in (-(2**40), 2, 3)] == [-(2**40), 2, -1]


def test_append_under_every_mask():
    @njit
    def run(values, chosen, out):
        lanes.append(out, 1, load(WIDE, values, 0), load(WORDS, chosen, 0) != 0)

    values = RANDOM.integers(1, 2**64, size=8, dtype=np.uint64)
    for chosen in map(np.array, itertools.product([False, True], repeat=8)):
        out = np.zeros(10, np.uint64)
        run(values, chosen.astype(np.uint32), out)
        assert out[1 : 1 + chosen.sum()].tolist() == values[chosen].tolist()
        assert out[0] == out[9] == 0


@pytest.mark.parametrize(("kind", "width"), [(WIDE, 4), (WORDS, 8), (BYTES, 32)])
def test_load_columns_transposes(kind, width):
    count = kind.count

    @njit
    def run(rows, out):
        for index, column in enumerate(lanes.load_columns(kind, rows, width, width)):
            store(out, index * count, column)

    rows = RANDOM.integers(256, size=(count + 1, width)).astype(kind.dtype.name)
    out = np.zeros((width, count), rows.dtype)
    run(rows, out)
    assert (out == rows[1:].T).all()


@pytest.mark.parametrize("mistake", [lambda a: lanes.some(load(WIDE, a, 0) == 0), lambda a: to(WIDE, 1) + to(WORDS, 1)])
def test_mixing_lane_types_does_not_compile(mistake):
    with pytest.raises(TypingError):
        njit(mistake)(np.zeros(16, np.uint32))
