"""The fair leaf: eighteen weighted terms that judge how near each disc is to popping, for 32 boards at a time.

A lane is a board, and a *cell* is a bit number of `bitboard`. Cells that matter on none of the 32 boards are skipped.
A skipped cell would have added exactly zero, so a board's value never depends on its neighbours in the batch.

Every chance here is built from powers of a half, so as much as possible is done on their exponents, in narrow
integer lanes. Only then come float64 lanes, a quarter of the boards at a time, which keeps them in registers.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.np.unsafe.ndarray import to_fixed_tuple

from playout.compiled import inline, kernel
from playout.drop7.bitboard import LANES, PLANES, SIZE, TOP_ROW, load_boards
from playout.lanes import (
    Lanes,
    Pointer,
    Vector,
    items,
    lane_numbers,
    load_columns,
    maximum,
    minimum,
    multiply_add,
    pointer,
    popcount,
    some,
    stack,
    store,
    to,
    union,
    view,
    where,
)


class Weights(NamedTuple):
    open_columns: float = 180.0
    height_load: float = -20.0
    solid_cells: float = -620.0
    cracked_cells: float = -220.0
    numbered_cells: float = -18.0
    high_low_numbers: float = -90.0
    direct_potential: float = 1600.0
    latent_chain_potential: float = 700.0
    cracked_exposure: float = 100.0
    solid_exposure: float = 40.0
    adjacent_ones: float = -550.0
    triple_twos: float = -750.0
    dead_low_numbers: float = -120.0
    covered_height_risk: float = -95.0
    low_number_height_risk: float = -85.0
    danger_height_squared: float = -1250.0
    rise_pressure: float = -35.0
    next_disc_vertical_options: float = 220.0


_TERMS = len(Weights._fields)
_BATCH = 32
_BYTES = Vector(types.uint8, _BATCH)
_SHORTS = Vector(types.int16, _BATCH)
_REALS = Vector(types.float64, _BATCH // 4)  # quarter q holds boards q, q + 4, q + 8, ...
_REAL_BITS = Vector(types.uint64, _BATCH // 4)
_CENSUS = Vector(types.uint32, _BATCH)
_DISC_COUNTS, _DISC_VALUES = Vector(types.int32, 8), Vector(types.float64, 8)

_NEVER = 63  # the exponent that stands for a chance of zero
_NO_GROWTH = _NEVER << 6 | _NEVER  # a growth key is the smaller exponent, then the larger: smaller keys grow sooner
_RIGHT, _DOWN = 8, 1  # steps between cells
_SORTING_NETWORK = (
    (0, 6), (2, 3), (4, 5), (0, 2), (1, 4), (3, 6), (0, 1), (2, 5),
    (3, 4), (1, 2), (4, 6), (2, 3), (4, 5), (1, 2), (3, 4), (5, 6),
)  # fmt: skip


class _Cells(NamedTuple):
    """The cells where at least one board of the batch has..."""

    number: int
    low: int
    solid: int
    cracked: int
    line_across: int  # the start of a pair of 1s or of three 2s
    line_down: int


class _Batch(NamedTuple):
    """Working memory. Real numbers take four entries each, one per quarter."""

    solid: Pointer  # [column]: a bit for each row
    cracked: Pointer  # [column]
    heights: Pointer  # [column]
    numbers: Pointer  # [cell]: 0 unless a numbered disc
    growth_across: Pointer  # [cell]: an exponent
    keys: Pointer  # [cell]
    sorted_columns: Pointer  # [8 * column + rank]: keys
    ready: Pointer  # [cell], real
    out_across: Pointer  # [cell], real
    out_down: Pointer  # [cell], real
    total: Pointer  # real


@kernel
def evaluate(boards: np.ndarray, count: int, moves_left: int, weight_list: np.ndarray, values: np.ndarray) -> None:
    """Fills in values[board, disc in hand]."""
    weights = Weights(*to_fixed_tuple(weight_list, _TERMS))
    ready, out_across, out_down = stack(_REALS, 288), stack(_REALS, 288), stack(_REALS, 288)
    for entry in range(288):  # `ready` has a border of zeros, a column wide, on each side
        ready[entry] = out_across[entry] = out_down[entry] = to(_REALS, 0)
    batch = _Batch(
        solid=stack(_BYTES, 7),
        cracked=stack(_BYTES, 7),
        heights=stack(_BYTES, 7),
        numbers=stack(_BYTES, 72),
        growth_across=stack(_BYTES, 56),
        keys=stack(_SHORTS, 56),
        sorted_columns=stack(_SHORTS, 56),
        ready=pointer(ready, 4 * _RIGHT),
        out_across=out_across,
        out_down=out_down,
        total=stack(_REALS, 4),
    )
    stale = 0  # cells whose `ready` an earlier batch has set
    for first in range(0, count, _BATCH):
        cells = _survey(boards, first)
        _unpack(batch, boards, first)
        stale &= ~cells.number
        while stale:
            for quarter in range(4):
                batch.ready[4 * trailing_zeros(stale) + quarter] = to(_REALS, 0)
            stale &= stale - 1
        stale = cells.number

        _add_shape(batch, weights, cells, moves_left)
        _find_growth(batch, cells)
        _add_potential(batch, weights, cells)
        _add_covers(batch, weights, cells)
        _add_lines(batch, weights, cells.line_across, _RIGHT, batch.out_down)
        _add_lines(batch, weights, cells.line_down, _DOWN, batch.out_across)
        _write_values(batch, weights, pointer(values, 8 * first))


@inline
def _survey(boards: np.ndarray, first: int) -> _Cells:
    number = low = solid = cracked = across = down = to(PLANES, 0)
    for start in range(first, first + _BATCH, LANES):
        board = load_boards(boards, start)
        small = ~(board.fours | board.covers)
        ones, twos = board.ones & ~board.twos & small, board.twos & ~board.ones & small
        number |= (board.ones | board.twos | board.fours) & ~board.covers
        low |= ones | twos
        solid |= board.covers & ~board.ones
        cracked |= board.covers & board.ones
        across |= ones & ones >> _RIGHT | twos & twos >> _RIGHT & twos >> 2 * _RIGHT
        down |= ones & ones >> _DOWN | twos & twos >> _DOWN & twos >> 2 * _DOWN
    return _Cells(union(number), union(low), union(solid), union(cracked), union(across), union(down))


@inline
def _unpack(batch: _Batch, boards: np.ndarray, first: int) -> None:
    planes = load_columns(_BYTES, boards, 4 * first, 32)
    for column in range(SIZE):
        ones, twos, fours, covers = planes[column], planes[8 + column], planes[16 + column], planes[24 + column]
        batch.heights[column] = popcount(ones | twos | fours | covers)
        batch.solid[column], batch.cracked[column] = covers & ~ones, covers & ones
        ones &= ~covers
        for row in range(SIZE):
            bit = 1 << row
            number = where(ones & bit == bit, to(_BYTES, 1), 0) | where(twos & bit == bit, to(_BYTES, 2), 0)
            batch.numbers[8 * column + row] = number | where(fours & bit == bit, to(_BYTES, 4), 0)
        batch.numbers[8 * column + SIZE] = to(_BYTES, 0)
    for cell in range(56, 72):  # where lines end
        batch.numbers[cell] = to(_BYTES, 0)


@inline
def _add_shape(batch: _Batch, weights: Weights, cells: _Cells, moves_left: int) -> None:
    """Starts the total with the terms that only count things."""
    open_columns = numbered = solid = cracked = high_lows = to(_BYTES, 0)
    tallest = to(_BYTES, 4)
    sixfold_load = cubes = low_risk = to(_SHORTS, 0)
    for column in range(SIZE):
        height = batch.heights[column]
        open_columns += to(_BYTES, height != SIZE)
        tallest = maximum(tallest, height)
        numbered += height
        solid += popcount(batch.solid[column])
        cracked += popcount(batch.cracked[column])
        wide = to(_SHORTS, height)
        cubes += wide * wide * wide
        sixfold_load += wide * (wide + 1) * (2 * wide + 1)
    for row in range(5):
        if cells.low & TOP_ROW << row:
            lows = to(_BYTES, 0)
            for column in range(SIZE):
                lows += to(_BYTES, _is_low(batch.numbers[8 * column + row]))
            low_risk += to(_SHORTS, lows) * (5 - row) ** 2
            if row < 3:
                high_lows += lows
    danger = to(_SHORTS, tallest - 4)

    for quarter in range(4):
        batch.total[quarter] = to(_REALS, 0)
    _add_count(batch, weights.open_columns, open_columns)
    _add_count(batch, weights.height_load / 6, sixfold_load)
    _add_count(batch, weights.solid_cells, solid)
    _add_count(batch, weights.cracked_cells, cracked)
    _add_count(batch, weights.numbered_cells, numbered - solid - cracked)
    _add_count(batch, weights.high_low_numbers, high_lows)
    _add_count(batch, weights.low_number_height_risk, low_risk)
    _add_count(batch, weights.danger_height_squared, danger * danger)
    _add_count(batch, weights.rise_pressure / moves_left, cubes)


@inline
def _find_growth(batch: _Batch, cells: _Cells) -> None:
    """Fills in how far each disc is from growing into a pop, and sorts the keys of each column."""
    costs, walls, spans = stack(_BYTES, 8), stack(_BYTES, 9), stack(_BYTES, 7)
    walls[0] = walls[SIZE + 1] = costs[0] = to(_BYTES, 0)
    for row in range(SIZE):
        if not cells.number & TOP_ROW << row:
            for column in range(SIZE):
                batch.keys[8 * column + row] = to(_SHORTS, _NO_GROWTH)
            continue
        elevation = SIZE - row
        for column in range(SIZE):
            missing = maximum(batch.heights[column], elevation) - batch.heights[column]
            costs[column + 1] = costs[column] + missing  # of filling every column so far up to this row
            walls[column + 1] = where(missing == 0, to(_BYTES, 0xFF), 0)  # a span cannot end beside one
            spans[column] = to(_BYTES, 0)
        numbers = pointer(batch.numbers, row)
        _fit_spans(costs, walls, numbers, spans, 2)
        _fit_spans(costs, walls, numbers, spans, 3)
        _fit_spans(costs, walls, numbers, spans, 4)
        _fit_spans(costs, walls, numbers, spans, 5)
        _fit_spans(costs, walls, numbers, spans, 6)
        _fit_spans(costs, walls, numbers, spans, 7)
        for column in range(SIZE):
            across = minimum(spans[column] - 1, _NEVER)  # a cost of 0 wraps round, here and below
            down = _growth_down(numbers[8 * column], batch.heights[column])
            batch.growth_across[8 * column + row] = across
            batch.keys[8 * column + row] = to(_SHORTS, minimum(across, down)) << 6 | to(_SHORTS, maximum(across, down))
    for column in range(SIZE):
        if cells.number >> 8 * column & 0xFF:
            line = pointer(batch.sorted_columns, 8 * column)
            for row in range(SIZE):
                line[row] = batch.keys[8 * column + row]
            _sort(line)


@inline
def _fit_spans(costs: Pointer, walls: Pointer, numbers: Pointer, spans: Pointer, length: int) -> None:
    """Gives each disc of a row that is numbered `length` the cost of the cheapest such span around it."""
    for column in range(SIZE):
        cheapest = to(_BYTES, 0xFF)
        for start in range(SIZE):
            if start <= column < start + length <= SIZE:
                end = start + length
                cheapest = minimum(cheapest, costs[end] - costs[start] | walls[start] | walls[end + 1])
        spans[column] |= where(numbers[8 * column] == length, cheapest, 0)


@inline
def _growth_down(number: Lanes, height: Lanes) -> Lanes:
    return minimum(number - height - 1, _NEVER)


@inline
def _sort(line: Pointer) -> None:
    for first, second in _SORTING_NETWORK:
        line[first], line[second] = minimum(line[first], line[second]), maximum(line[first], line[second])


@inline
def _add_potential(batch: _Batch, weights: Weights, cells: _Cells) -> None:
    """Adds the terms of single discs, and fills in `ready` and, for discs in lines, `out`."""
    sorted_row, lengths, ends = stack(_SHORTS, 7), stack(_BYTES, 7), stack(_BYTES, 7)
    across, down, zeros = stack(_REALS, 4), stack(_REALS, 4), pointer(batch.ready, -4)
    lined = cells.line_across | cells.line_across << _RIGHT | cells.line_across << 2 * _RIGHT
    lined |= cells.line_down | cells.line_down << _DOWN | cells.line_down << 2 * _DOWN
    for row in range(SIZE):
        pending = cells.number & TOP_ROW << row
        if pending:
            _sort_runs(batch, row, sorted_row, lengths, ends)
        while pending:
            cell = trailing_zeros(pending)
            pending &= pending - 1
            column = cell >> 3
            number, key, height = batch.numbers[cell], batch.keys[cell], batch.heights[column]
            too_long, too_tall = _exceeds(lengths[column], number), _exceeds(height, number)
            grow_across = _halves(batch.growth_across[cell])
            grow_down = _halves(_growth_down(number, height))
            ready = pointer(batch.ready, 4 * cell)
            for quarter in range(4):
                ready[quarter] = _either(_chance(grow_across, quarter), _chance(grow_down, quarter))
                batch.total[quarter] = multiply_add(weights.direct_potential, ready[quarter], batch.total[quarter])

            if some(too_long):
                excess = where(too_long, lengths[column] - number - 1, _NEVER)
                _find_shrinkage(sorted_row, key, ends[column] - number - 1, excess, across)
            if some(too_tall):
                excess = where(too_tall, height - number - 1, _NEVER)
                _find_shrinkage(pointer(batch.sorted_columns, 8 * column), key, excess, excess, down)
            shrink_across, shrink_down = across if some(too_long) else zeros, down if some(too_tall) else zeros
            if some(too_long | too_tall):
                for quarter in range(4):
                    shrink = _either(shrink_across[quarter], shrink_down[quarter])
                    ready[quarter] = _either(ready[quarter], shrink)
                    batch.total[quarter] = multiply_add(weights.latent_chain_potential, shrink, batch.total[quarter])
                if cells.low >> cell & 1:
                    _add_shortfall(batch, weights.dead_low_numbers, too_long & too_tall & _is_low(number), ready)

            if lined >> cell & 1:
                for quarter in range(4):  # a disc cannot both grow and shrink along one line, so these chances add up
                    batch.out_across[4 * cell + quarter] = _chance(grow_across, quarter) + shrink_across[quarter]
                    batch.out_down[4 * cell + quarter] = _chance(grow_down, quarter) + shrink_down[quarter]


@inline
def _sort_runs(batch: _Batch, row: int, sorted_row: Pointer, lengths: Pointer, ends: Pointer) -> None:
    """Sorts the keys of each run within its own columns, and gives each cell its run's length and end."""
    start = to(_BYTES, 0)
    for column in range(SIZE):
        gap = batch.heights[column] < SIZE - row
        lengths[column] = where(gap, column, start)
        sorted_row[column] = to(_SHORTS, lengths[column]) << 12 | batch.keys[8 * column + row]
        start = where(gap, column + 1, start)
    end = to(_BYTES, SIZE)
    for column in range(SIZE - 1, -1, -1):
        end = where(batch.heights[column] < SIZE - row, column, end)
        ends[column], lengths[column] = end, end - lengths[column]
    _sort(sorted_row)
    for column in range(SIZE):
        sorted_row[column] &= _NO_GROWTH


@inline
def _find_shrinkage(sorted_line: Pointer, own_key: Lanes, rank: Lanes, exponent: Lanes, result: Pointer) -> None:
    """2^-exponent times the growth of the disc that has `rank` among the others in a line."""
    ranks = to(_SHORTS, rank)
    odd, second_pair, third_pair = ranks << 15 < 0, ranks << 14 < 0, ranks << 13 < 0
    even_key = where(third_pair, sorted_line[4], where(second_pair, sorted_line[2], sorted_line[0]))
    odd_key = where(third_pair, sorted_line[5], where(second_pair, sorted_line[3], sorted_line[1]))
    next_even_key = where(third_pair, sorted_line[6], where(second_pair, sorted_line[4], sorted_line[2]))
    at_rank, following = where(odd, odd_key, even_key), where(odd, next_even_key, odd_key)
    key = where(own_key <= at_rank, following, at_rank)

    scale = to(_SHORTS, exponent)
    sooner, later = (key >> 6) + scale, key & _NEVER
    first, second, both = _halves(sooner), _halves(later + scale), _halves(sooner + later)
    for quarter in range(4):
        result[quarter] = _chance(first, quarter) + _chance(second, quarter) - _chance(both, quarter)


@inline
def _add_covers(batch: _Batch, weights: Weights, cells: _Cells) -> None:
    exposed = cells.number << _RIGHT | cells.number >> _RIGHT | cells.number << _DOWN | cells.number >> _DOWN
    for is_cracked in range(2):
        pending, columns = (cells.cracked, batch.cracked) if is_cracked else (cells.solid, batch.solid)
        risk = to(_SHORTS, 0)  # in twentieths
        while pending:
            cell = trailing_zeros(pending)
            pending &= pending - 1
            column, row = cell >> 3, cell & 7
            present = to(_SHORTS, columns[column]) & 1 << row != 0
            risk += where(present, to(_SHORTS, (SIZE - row) ** 2 * (33 if column == 0 or column == 6 else 20)), 0)
            if not exposed >> cell & 1:
                continue
            counted = _indicator(present)
            for quarter in range(4):
                ready = pointer(batch.ready, 4 * cell + quarter)
                above, below, left, right = ready[-4 * _DOWN], ready[4 * _DOWN], ready[-4 * _RIGHT], ready[4 * _RIGHT]
                if is_cracked:
                    exposure = weights.cracked_exposure * _either(_either(above, below), _either(left, right))
                else:
                    upright, level = maximum(above, below), maximum(left, right)
                    second = maximum(minimum(upright, level), maximum(minimum(above, below), minimum(left, right)))
                    exposure = (0.35 * weights.solid_exposure) * maximum(upright, level)
                    exposure = multiply_add(0.65 * weights.solid_exposure, second, exposure)
                batch.total[quarter] = multiply_add(_chance(counted, quarter), exposure, batch.total[quarter])
        _add_count(batch, weights.covered_height_risk / 20 * (0.72 if is_cracked else 1), risk)


@inline
def _add_lines(batch: _Batch, weights: Weights, starts: int, step: int, out: Pointer) -> None:
    """Adds the pairs of 1s and the lines of 2s that run along `step`. `out` is each disc's way out across it."""
    best = stack(_REALS, 4)
    while starts:
        cell = trailing_zeros(starts)
        starts &= starts - 1
        numbers = pointer(batch.numbers, cell)
        pair = (numbers[0] == 1) & (numbers[step] == 1)
        line = (numbers[0] == 2) & (numbers[step] == 2) & (numbers[2 * step] == 2)
        if cell >= step:
            line &= numbers[-step] != 2
        for quarter in range(4):
            best[quarter] = maximum(out[4 * cell + quarter], out[4 * (cell + step) + quarter])
        if some(pair):
            _add_shortfall(batch, weights.adjacent_ones, pair, best)
        if some(line):
            surplus, at = to(_SHORTS, 0), cell + 2 * step
            while some(line):
                surplus += to(_SHORTS, line)
                for quarter in range(4):
                    best[quarter] = maximum(best[quarter], _chance(_indicator(line), quarter) * out[4 * at + quarter])
                at += step
                line &= batch.numbers[at] == 2
            for quarter in range(4):
                weight = weights.triple_twos * _real(surplus * surplus, quarter)
                batch.total[quarter] = multiply_add(weight, 1 - best[quarter], batch.total[quarter])


@inline
def _write_values(batch: _Batch, weights: Weights, values: Pointer) -> None:
    """Adds the one term that depends on the disc in hand."""
    census = stack(_CENSUS, 1)  # four bits for each height: the number of such columns
    census[0] = to(_CENSUS, 0)
    for column in range(SIZE):
        census[0] += 1 << (to(_CENSUS, batch.heights[column]) << 2)
    shifts = lane_numbers(_DISC_COUNTS) * 4 - 4 & 31
    for board in range(_BATCH):
        options = to(_DISC_VALUES, items(census)[board] >> shifts & 15)
        total = to(_DISC_VALUES, items(pointer(batch.total, board & 3))[board >> 2])
        store(values, 8 * board, multiply_add(weights.next_disc_vertical_options, options, total))


@inline
def _is_low(number: Lanes) -> Lanes:
    return number - 1 < 2


@inline
def _exceeds(length: Lanes, number: Lanes) -> Lanes:
    """Whether there is a number, and the length is greater."""
    return number - 1 < maximum(length, 1) - 1


@inline
def _either(first: Lanes, second: Lanes) -> Lanes:
    """The chance of at least one of two independent events."""
    return multiply_add(-first, second, first + second)


@inline
def _halves(exponent: Lanes) -> Lanes:
    """2^-exponent, or 0 from `_NEVER` on, as the top 16 bits of a float64. The other bits are zero."""
    wide = to(_SHORTS, exponent)
    return where(wide < _NEVER, 1023 - wide << 4, 0)


@inline
def _indicator(mask: Lanes) -> Lanes:
    """1.0 or 0.0, as `_halves` writes them."""
    return where(mask, to(_SHORTS, 1023 << 4), 0)


@inline
def _chance(halves: Lanes, quarter: int) -> Lanes:
    return view(_REALS, view(_REAL_BITS, halves) << 48 - 16 * quarter & 0xFFFF << 48)


@inline
def _real(counts: Lanes, quarter: int) -> Lanes:
    """Under the exponent of 2^52, the low bits of a float64 count in ones."""
    return view(_REALS, view(_REAL_BITS, counts) >> 16 * quarter & 0xFFFF | 1023 + 52 << 52) - 2.0**52


@inline
def _add_count(batch: _Batch, weight: float, counts: Lanes) -> None:
    for quarter in range(4):
        batch.total[quarter] = multiply_add(weight, _real(to(_SHORTS, counts), quarter), batch.total[quarter])


@inline
def _add_shortfall(batch: _Batch, weight: float, mask: Lanes, chances: Pointer) -> None:
    """Adds weight * (1 - chance) in the lanes of the mask."""
    for quarter in range(4):
        shortfall = multiply_add(-weight, chances[quarter], to(_REALS, weight))
        batch.total[quarter] = multiply_add(_chance(_indicator(mask), quarter), shortfall, batch.total[quarter])
