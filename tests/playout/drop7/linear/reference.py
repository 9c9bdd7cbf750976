"""The six features, Q-learning and the authors' game, slowly and obviously. A column is a list from the floor up."""

import numpy as np

from playout.learn.streams import K2, Stream, mix32
from tests.playout.drop7.reference import Game


def at(columns, x, y):
    return columns[x][y] if 0 <= x < 7 and 0 <= y < len(columns[x]) else 0


def run_through(columns, x, y):
    left = right = x
    while at(columns, left - 1, y):
        left -= 1
    while at(columns, right + 1, y):
        right += 1
    return range(left, right + 1)


def neighbours(x, y):
    return (x, y + 1), (x - 1, y), (x + 1, y), (x, y - 1)


def features(columns, disc, x):
    """None stands for an absent feature."""

    def covers(x, y):
        return sum({8: 1, 9: 2}.get(at(columns, *place), 0) for place in neighbours(x, y))

    heights, y = [len(column) for column in columns], len(columns[x])
    row_dets, col_dets, elem_det = 0, 0, None
    if y < 7:
        run = run_through(columns, x, y)
        row_dets = sum(1 + covers(other, y) for other in run if at(columns, other, y) == len(run))
        col_dets = covers(x, y) + sum(1 + covers(x, below) for below in range(y) if columns[x][below] == y + 1)
        elem_det = 1 + covers(x, y) if disc in (len(run), y + 1) else None
    peak = y == max(heights) and heights.count(y) <= 2
    lowest = 1 if y == min(heights) else None
    return [lowest, row_dets, col_dets, col_dets if peak else None, elem_det if disc == 1 else None, elem_det]


class AuthorsGame(Game):
    def __init__(self, seed, stale_runs):
        super().__init__(seed)
        self.columns, self._stale_runs = [[] for _ in range(7)], stale_runs

    def play(self, column):
        disc = self.disc()
        self.moves += 1
        self.score += 1
        self.over = len(self.columns[column]) == 7
        if self.over:
            return
        self.columns[column].append(disc)
        self._draws = Stream(mix32(self.seed ^ self.moves * K2 ^ 0x5245564C))
        self._waves(self._lengths())
        if self.moves % 5 == 0:
            self.over, before = any(len(cells) == 7 for cells in self.columns), self._lengths()
            if not self.over:
                self.columns = [[8, *cells] for cells in self.columns]
                self._waves(before if self._stale_runs else self._lengths())

    def _lengths(self):
        return {(x, y): len(run_through(self.columns, x, y)) for x in range(7) for y in range(len(self.columns[x]))}

    def _waves(self, lengths):
        while True:
            columns = self.columns
            heights = {(x, y): len(columns[x]) for x in range(7) for y in range(len(columns[x]))}
            for wanted in (heights, lengths):
                for (x, y), number in wanted.items():
                    if at(columns, x, y) == number:
                        columns[x][y] = 0
                        for near, level in neighbours(x, y):
                            if at(columns, near, level) == 9:
                                columns[near][level] = 1 + (7 * int(self._draws.words(1)[0]) >> 32)
                            elif at(columns, near, level) == 8:
                                columns[near][level] = 9
            self.columns = [[code for code in cells if code] for cells in columns]
            if self.columns == columns:
                return
            lengths = self._lengths()


def learn(games, step, regularisation=0.1, points=False, late=False, seed=0x6B660001):
    """The weights after playing the games out. `step` gives the step size from the counts of moves and games."""
    weights, dice, t = np.zeros(6), Stream(mix32(seed ^ 0x4558504C)), 0

    def q(phi):
        return sum(weight * (value or 0) for weight, value in zip(weights, phi, strict=True))

    def all_features(game):
        return [features(game.columns, game.disc(), x) for x in range(7)]

    for begun, game in enumerate(games, 1):
        while not game.over:
            t, before, score = t + 1, all_features(game), game.score
            allowed = [x for x in range(7) if len(game.columns[x]) < 7 or isinstance(game, AuthorsGame)]
            column = max(reversed(allowed), key=lambda x: q(before[x]))
            if dice.words(1)[0] / 2**32 < t**-0.25:
                column = allowed[len(allowed) * int(dice.words(1)[0]) >> 32]
            game.play(column)
            after = all_features(game)
            target = (game.score - score) / 17_000 if points else 1.0 - game.over
            target += 0 if game.over else max(-1, *map(q, after))
            phi = (after if late else before)[column]
            error = q(phi) - target
            for index, value in enumerate(phi):
                if value is not None:
                    weights[index] -= step(t, begun) * (error * value + regularisation * weights[index])
    return weights
