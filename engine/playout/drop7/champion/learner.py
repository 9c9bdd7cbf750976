"""Learning from nothing: play a batch of games with the network, fit it to what they showed, and repeat.

No schedule depends on the length of the run, so a longer run passes through every shorter one. The network that is
kept is a running average, which takes the place of letting the step size fall to zero.
"""

import math
from dataclasses import dataclass

import numpy as np

from playout.drop7.bitboard import SLACK, new_boards
from playout.drop7.champion import kernels
from playout.drop7.champion.kernels import FIRST_SETTING, GATE, HEAD_ROWS, OUTPUT, ROLES, TABLE_ROWS, TO_SIDE, WIDTH
from playout.drop7.champion.lessons import Lessons, play_and_learn
from playout.drop7.champion.network import Network, aligned_rows
from playout.drop7.games import Games
from playout.learn.checkpoint import State
from playout.learn.loop import Report
from playout.learn.streams import Stream, mix32

_BATCH = 512  # boards to an update
_HEAD_SHARE = 0.04  # of the step size: every board moves the heads, and all their inputs pull together
_SLOWING = 200  # the step size falls with the square root of 1 + steps / this
_AVERAGED_SHARE = 1 / 20  # of the steps so far, which the running average remembers

# Half-widths of the first weights.
_TABLE_SPREAD, _HEAD_SPREAD, _OUTPUT_SPREAD, _FIRST_GATE = 0.06, 0.17, 0.035, 0.25


@dataclass(frozen=True)
class Recipe:
    first_seed: int  # of the games; it also fixes the first weights and the shuffling
    games: int = 256  # to a step
    rate: float = 0.003
    trace: float = 0.5
    keep_luck: bool = False
    messages: bool = True  # without them, a cell knows only its own tokens


class _Rows:
    """Weights, with what the optimiser remembers of them."""

    def __init__(self, weights: np.ndarray) -> None:
        self.weights, self.average = weights, weights.copy()
        self.gradient = aligned_rows(len(weights), np.float32)
        self.typical = np.zeros(len(weights))
        self.steps = np.zeros(len(weights), np.int64)

    def descend(self, rows: np.ndarray, rate: float) -> None:
        kernels.descend(self.weights, self.gradient, rows, self.typical, self.steps, rate)

    def state(self) -> State:
        return {"weights": self.weights, "average": self.average, "typical": self.typical, "steps": self.steps}

    def restore(self, state: State) -> None:
        for name, array in self.state().items():
            array[...] = state[name]


class Learner:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.steps, self.moves = recipe, 0, 0
        self._network = Network()
        self._learned = np.ones(TABLE_ROWS, bool)
        self._learned[:FIRST_SETTING].reshape(-1, ROLES)[:, TO_SIDE:] = recipe.messages

        table, heads, stream = aligned_rows(TABLE_ROWS, np.float32), self._network.heads, Stream(recipe.first_seed)
        table[...] = _TABLE_SPREAD * _signed_fractions(stream, TABLE_ROWS) * self._learned[:, None]
        table[GATE:FIRST_SETTING:ROLES] = np.resize([_FIRST_GATE, -_FIRST_GATE], WIDTH)  # the pool starts near zero
        heads[...] = _HEAD_SPREAD * _signed_fractions(stream, len(heads))
        heads[OUTPUT::HEAD_ROWS] *= _OUTPUT_SPREAD / _HEAD_SPREAD
        self._table, self._heads = _Rows(table), _Rows(heads)
        kernels.round_rows(table, np.arange(TABLE_ROWS), self._network.table)

    def ask(self) -> np.ndarray:
        return self.recipe.first_seed + self.steps * self.recipe.games + np.arange(self.recipe.games)

    def tell(self, seeds: np.ndarray) -> Report:
        games = Games(seeds)
        lessons = play_and_learn(games, self._network, self.recipe.trace, self.recipe.keep_luck)
        loss = self._fit(lessons, Stream(mix32(int(seeds[0]))))
        self.steps, self.moves = self.steps + 1, self.moves + len(lessons.targets)
        for rows in (self._table, self._heads):
            rows.average += (rows.weights - rows.average) / np.float32(1 + self.steps * _AVERAGED_SHARE)
        return Report({"mean": round(games.scores.mean()), "trainLoss": float(f"{loss:.4g}"), "moves": self.moves})

    def averaged_network(self) -> Network:
        network = Network()
        kernels.round_rows(self._table.average, np.arange(TABLE_ROWS), network.table)
        network.heads[...] = self._heads.average
        return network

    def state(self) -> State:
        return {"steps": self.steps, "moves": self.moves, "table": self._table.state(), "heads": self._heads.state()}

    def restore(self, state: State) -> None:
        self.steps, self.moves = state["steps"], state["moves"]
        self._table.restore(state["table"])
        self._heads.restore(state["heads"])
        kernels.round_rows(self._table.weights, np.arange(TABLE_ROWS), self._network.table)

    def _fit(self, lessons: Lessons, stream: Stream) -> float:
        """One shuffled pass. Returns the mean squared error of worth."""
        count, network = len(lessons.targets), self._network
        order = np.argsort(stream.words(count), kind="stable")
        boards, moves_left, targets = new_boards(count), np.ones(count + SLACK, np.uint16), lessons.targets[order]
        boards[:count], moves_left[:count] = lessons.boards[order], lessons.moves_left[order]

        rate = self.recipe.rate / math.sqrt(1 + self.steps / _SLOWING)
        batches, squares = max(1, count // _BATCH), 0.0
        for batch in range(batches):
            first, stop = count * batch // batches, count * (batch + 1) // batches
            touched = np.zeros(TABLE_ROWS, bool)
            squares += kernels.add_gradient(
                boards[first:],
                moves_left[first:],
                targets[first:stop],
                network.table,
                network.heads,
                self._table.gradient,
                self._heads.gradient,
                touched.view(np.uint8),
            )
            rows = np.flatnonzero(touched & self._learned)
            self._table.descend(rows, rate)
            kernels.round_rows(self._table.weights, rows, network.table)
            self._heads.descend(np.arange(len(network.heads)), rate * _HEAD_SHARE)
        return squares / count


def _signed_fractions(stream: Stream, rows: int) -> np.ndarray:
    """Uniform from -1 to 1. Gaussians would rest on a logarithm, whose last digit differs between machines."""
    return stream.words(rows * WIDTH).reshape(rows, WIDTH) / 2.0**31 - 1
