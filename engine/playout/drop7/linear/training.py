"""`q-learn`: Q-learning under the shared loop, a block of games to a step."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from playout.drop7.linear.episodes import Clock
from playout.drop7.linear.features import NAMES
from playout.drop7.linear.qlearning import Game, Learning, QLearner
from playout.drop7.linear.weights import WEIGHTS, write_weights
from playout.drop7.stages import seed_range, seed_span, write_analysis
from playout.learn.checkpoint import State
from playout.learn.folders import settings_of
from playout.learn.journal import Row
from playout.learn.loop import Report, open_training
from playout.learn.stopping import History, StopRule
from trialbook.errors import UserError

_BLOCK = 1000  # games to a line of progress
_BLOCKS_PER_CHECKPOINT = 100


def train(out: Path, game: Game, learning: Learning, first_seed: int, games: int) -> Row:
    """Leaves the weights in `out`, unless learning diverged. Returns the `qLearning` section of its analysis."""
    blocks = _Blocks(QLearner(game, learning), seed_range(first_seed, games))
    settings = settings_of(game) | settings_of(learning) | {"first-seed": f"{first_seed:#010x}"}
    with open_training(out, "q-learning", settings) as training:
        if training.history.rows and (done := training.history.rows[-1]["games"]) > games:
            raise UserError(f"{out}: it has learned from {done:,} games already. Ask for as many, or use a new folder.")
        ending = training.run(
            blocks,
            stop=[_Diverged(), _GameLimit(games)],
            unit="block",
            first=1,
            checkpoint_every=_BLOCKS_PER_CHECKPOINT,
            line_every=max(10, games // _BLOCK // 20),
            line=lambda row: f"{row['games']:,} games, the latest lasting {row['meanMoves']:.2f} moves",
        )
        ending.require_result(out)
        learner = blocks.learner
        found = {"settings": settings, "games": learner.clock.games, "moves": learner.clock.moves}
        found |= {"stoppedBy": ending.reason, "diverged": learner.diverged}
        if learner.diverged:
            (out / WEIGHTS).unlink(missing_ok=True)  # from a shorter run, which the analysis no longer describes
        else:
            write_weights(out / WEIGHTS, NAMES, learner.weights)
            found["weights"] = ending.rows[-1]["weights"]
        write_analysis(out, qLearning=found, seedsRead=[seed_span(blocks.seeds[: learner.clock.games])])
    return found


@dataclass
class _Blocks:
    learner: QLearner
    seeds: range

    def ask(self) -> range:
        return self.seeds[self.learner.clock.games :][:_BLOCK]

    def tell(self, seeds: range) -> Report:
        learner, moves_before = self.learner, self.learner.clock.moves
        games = len(learner.train(np.arange(seeds.start, seeds.stop)).moves) + learner.diverged
        fields = {
            "games": learner.clock.games,
            "moves": learner.clock.moves,
            "meanMoves": (learner.clock.moves - moves_before) / games,
        }
        weights = dict(zip(NAMES, learner.weights.tolist(), strict=True))
        return Report(fields | ({"diverged": True} if learner.diverged else {"weights": weights}))

    def state(self) -> State:
        return {"weights": self.learner.weights, "clock": self.learner.clock, "diverged": self.learner.diverged}

    def restore(self, state: State) -> None:
        self.learner.weights, self.learner.diverged = state["weights"], state["diverged"]
        self.learner.clock = Clock(*state["clock"])


class _Diverged(StopRule):
    reason = "divergence"

    def is_met(self, history: History) -> bool:
        return bool(history.rows) and "diverged" in history.rows[-1]


@dataclass(frozen=True)
class _GameLimit(StopRule):
    games: int
    reason = "limit"

    def last_step(self, history: History) -> int:
        played = history.rows[-1]["games"] if history.rows else 0
        return len(history.rows) + len(range(played, self.games, _BLOCK))

    def is_met(self, history: History) -> bool:
        return len(history.rows) >= self.last_step(history)
