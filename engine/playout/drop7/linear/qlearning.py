"""Q-learning of the six weights, under Hardcore's rules or the authors'."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from playout.drop7.bitboard import FLOOR
from playout.drop7.games import MAX_MOVES
from playout.drop7.linear import episodes
from playout.drop7.linear.episodes import Clock, Update, Variant
from playout.drop7.linear.features import FEATURES
from playout.learn.streams import mix32
from trialbook.errors import UserError

SCHEDULES = {
    "per-move": episodes.PER_MOVE,
    "constant": episodes.CONSTANT,
    "per-game": episodes.PER_GAME,
    "slow": episodes.SLOW,
}

_AUTHORS_MAX_MOVES = 200
_EXPLORING_DOMAIN = 0x4558504C
_NO_UPDATE, _START = Update(episodes.CONSTANT, 0.0, 0.0, False, False), Clock(0, 0, 0, 0)


class Played(NamedTuple):
    score: np.ndarray
    moves: np.ndarray
    censored: np.ndarray


@dataclass(frozen=True)
class Game:
    authors: bool = False  # their rules: discs pop one at a time, a full column loses, and the score is the moves
    empty_opening: bool = False
    stale_runs: bool = False  # their first accident: after a rise, the first wave uses the run lengths from before it

    def __post_init__(self) -> None:
        if self.stale_runs and not self.authors:
            raise UserError("stale runs are an accident of the authors' rules, and Hardcore has none")

    def play(self, weights: npt.ArrayLike | None, seeds: npt.ArrayLike, openings: np.ndarray | None = None) -> Played:
        """Greedy games, or random ones without weights. `openings` has bit planes for each game."""
        mode, given = (episodes.RANDOM, np.zeros(FEATURES)) if weights is None else (episodes.GREEDY, weights)
        return _play(self, mode, _NO_UPDATE, _START, np.array(given, np.float64), seeds, openings)[0]


AUTHORS_GAME = Game(authors=True, empty_opening=True, stale_runs=True)


@dataclass(frozen=True)
class Learning:
    seed: int = 0x6B660001  # of exploration
    schedule: str = "per-move"
    rate: float = 1.0  # multiplies the schedule
    regularisation: float = 0.1
    reward: str = "survival"
    late_features: bool = False  # the authors' second accident: the update reads the position after the move


class QLearner:
    """Learns from each move as it plays. After it has `diverged`, its weights mean nothing."""

    def __init__(self, game: Game = Game(), learning: Learning = Learning()) -> None:
        if game.authors and learning.reward == "points":
            raise UserError("the authors' game has no points to reward")
        self.game, self.weights, self.diverged = game, np.zeros(FEATURES), False
        self.clock = Clock(0, 0, mix32(learning.seed ^ _EXPLORING_DOMAIN), 0)
        rates = float(learning.rate), float(learning.regularisation)
        self._update = Update(SCHEDULES[learning.schedule], *rates, learning.reward == "points", learning.late_features)

    def train(self, seeds: npt.ArrayLike, openings: np.ndarray | None = None) -> Played:
        """The games that it finished, which are fewer than the seeds only if it diverged."""
        before = self.clock.games
        played, self.clock, self.diverged = _play(
            self.game, episodes.LEARNING, self._update, self.clock, self.weights, seeds, openings
        )
        return Played(*(field[: self.clock.games - before - self.diverged] for field in played))


def _play(
    game: Game,
    mode: int,
    update: Update,
    clock: Clock,
    weights: np.ndarray,
    seeds: npt.ArrayLike,
    openings: np.ndarray | None,
) -> tuple[Played, Clock, bool]:
    if weights.shape != (FEATURES,):
        raise UserError(f"a linear policy takes {FEATURES} weights")
    if openings is None:
        openings = np.array([[0, 0, 0, 0 if game.empty_opening else FLOOR]], np.uint64)
    variant = Variant(game.authors, game.stale_runs, _AUTHORS_MAX_MOVES if game.authors else MAX_MOVES)
    words = np.array(seeds, np.uint32, ndmin=1)
    results = np.zeros((len(Played._fields), len(words)), np.int64)
    clock, diverged = episodes.play(variant, mode, update, clock, words, openings.view(np.int64), weights, results)
    return Played(*results), clock, diverged
