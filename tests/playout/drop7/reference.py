"""Drop7's seeded games, slowly and obviously, and random boards to try things on."""

import numpy as np

from playout.drop7 import Positions
from playout.learn.streams import K1, K2, Stream, mix32


class Game:
    """A column is a list of codes from the floor up."""

    def __init__(self, seed):
        self.seed, self.columns = seed, [[8] for _ in range(7)]
        self.score = self.moves = self.clears = 0
        self.over = False

    def disc(self):
        return 1 + (7 * mix32(self.seed ^ (self.moves + 1) * K1 ^ 0x4E455854) >> 32)

    def cells(self):
        return [[self._at(x, y) for x in range(7)] for y in reversed(range(7))]

    def play(self, column):
        self.columns[column].append(self.disc())
        self.moves += 1
        self._draws, self._wave = Stream(mix32(self.seed ^ self.moves * K2 ^ 0x5245564C)), 0
        self._settle()
        if self.moves % 5 == 0:
            self.over = any(len(cells) == 7 for cells in self.columns)
            if not self.over:
                self.columns = [[8, *cells] for cells in self.columns]
                self.score += 17_000
                self._settle()
        self.over |= all(len(cells) == 7 for cells in self.columns)

    def _at(self, x, y):
        return self.columns[x][y] if 0 <= x < 7 and y < len(self.columns[x]) else 0

    def _run(self, x, y):
        left = right = x
        while self._at(left - 1, y):
            left -= 1
        while self._at(right + 1, y):
            right += 1
        return right - left + 1

    def _settle(self):
        while True:
            places = [(x, y) for y in reversed(range(7)) for x in range(7) if self._at(x, y)]
            pops = {(x, y) for x, y in places if self._at(x, y) in (len(self.columns[x]), self._run(x, y))}
            if not pops:
                break
            self._wave += 1
            self.score += len(pops) * int(7 * self._wave**2.5)
            for x, y in places:
                hits = len(pops & {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)})
                if hits == 1 and self._at(x, y) == 8:
                    self.columns[x][y] = 9
                elif hits and self._at(x, y) >= 8:
                    self.columns[x][y] = 1 + (7 * int(self._draws.words(1)[0]) >> 32)
            self.columns = [
                [c for y, c in enumerate(cells) if (x, y) not in pops] for x, cells in enumerate(self.columns)
            ]
        if not any(self.columns):
            self.score += 70_000
            self.clears += 1


def random_positions(seed, count, moves_left):
    """From nearly empty to nearly full, each with its own mix of codes. Many have pops pending, as no game's would."""
    random, boards = np.random.default_rng(seed), []
    for _ in range(count):
        heights = random.binomial(7, random.uniform(0.05, 0.95, 7 if random.random() < 0.3 else 1), 7)
        heights[random.integers(7)] %= 7
        codes = random.choice(np.arange(1, 10), (7, 7), p=random.dirichlet(np.full(9, random.choice([0.3, 3]))))
        boards.append(np.where(np.arange(7, 0, -1)[:, None] <= heights, codes, 0))
    return Positions.of(boards, random.integers(1, 8, count), moves_left)
