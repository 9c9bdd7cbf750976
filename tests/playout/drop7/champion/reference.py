"""The network written the slow and obvious way, in float64, one board at a time."""

import numpy as np

from playout.drop7.champion import kernels, tokens
from playout.drop7.games import Games


def random_positions(seeds, every=1):
    """Batches of positions from random play, which reaches full columns and long runs quickly."""
    games, batches = Games(seeds), []
    while not games.over:
        batches.append(games.positions)
        games.step(games.random_columns())
    return batches[::every]


def _pair(first, second):
    return max(first, second) * (max(first, second) + 1) // 2 + min(first, second)


def _side(heights, column, elevation, step):
    """The filled cells in a row beside a column, and the column that ends them."""
    end = column + step
    while 0 <= end < 7 and heights[end] >= elevation:
        end += step
    return abs(end - column) - 1, end


def _run(heights, column, elevation):
    return 1 + sum(_side(heights, column, elevation, step)[0] for step in (-1, 1))


def cell_tokens(cells, row, column, moves_left):
    heights, code, elevation = (cells != 0).sum(axis=0).tolist(), int(cells[row, column]), 7 - row
    run, flanks, triggered = _run(heights, column, elevation), [], False
    for step in (-1, 1):
        end = _side(heights, column, elevation, step)[1]
        if not 0 <= end < 7:
            flanks.append(0)
        elif heights[end] == elevation - 1:
            flanks.append(2 if _side(heights, end, elevation, step)[0] else 1)
            dropped = [height + (index == end) for index, height in enumerate(heights)]
            triggered |= _run(dropped, column, elevation) == code
        else:
            flanks.append(3 if heights[end] == elevation - 2 else 4)
    level = 28 * code + _pair(heights[column] - (code != 0), elevation - 1)
    setting = ((7 * code + run - 1) * 15 + _pair(*flanks)) * 4 + min(column, 6 - column)
    return (7 * level + run - 1) * 2 + triggered, setting, 5 * level + moves_left - 1


def output(table, heads, cells, moves_left):
    """The output unit, before it is squashed into a worth."""
    seen = {(row, column): cell_tokens(cells, row, column, moves_left) for row, column in np.ndindex(7, 7)}

    def says(row, column, role):
        return table[seen.get((row, column), [tokens.BORDER])[0] * kernels.ROLES + role]

    products = np.zeros(kernels.WIDTH)
    for (row, column), (_, setting, timing) in seen.items():
        if row == 6 or cells[row + 1, column]:
            total = says(row, column, kernels.OWN) + table[kernels.FIRST_SETTING + setting]
            total += table[kernels.FIRST_SETTING + tokens.SETTINGS + timing]
            total += says(row, column - 1, kernels.TO_SIDE) + says(row, column + 1, kernels.TO_SIDE)
            total += says(row - 1, column, kernels.TO_BELOW) + says(row + 1, column, kernels.TO_ABOVE)
            for along in range(7):
                total += says(along, column, kernels.TO_COLUMN) + says(row, along, kernels.TO_ROW)
            products += np.maximum(total, 0) * says(row, column, kernels.GATE)
    head = heads.reshape(5, kernels.HEAD_ROWS, -1)[moves_left - 1]
    hidden = head[kernels.BIAS] + (products[::2] + products[1::2]) @ head[: kernels.POOLED]
    return np.maximum(hidden, hidden / 8) @ head[kernels.OUTPUT]


def worth(table, heads, cells, moves_left):
    unit = output(table, heads, cells, moves_left)
    return 0.5 + 0.5 * unit / np.sqrt(1 + unit**2)
