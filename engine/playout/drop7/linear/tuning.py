"""`cem`: the cross-entropy method on whole games, for the six features or for the terms of a leaf."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from playout.drop7 import fair
from playout.drop7.games import Games
from playout.drop7.linear.features import FEATURES, NAMES, greedy_columns
from playout.drop7.linear.policies import TERMS, TERMS_AND_INTERCEPT, leaf_of
from playout.drop7.linear.weights import WEIGHTS, read_weights, write_weights
from playout.drop7.policies import play_games
from playout.drop7.search import Search
from playout.drop7.stages import seed_range, seed_span, write_analysis
from playout.learn.cem import CrossEntropy
from playout.learn.folders import settings_of
from playout.learn.journal import Row
from playout.learn.loop import open_training
from playout.learn.stopping import StepLimit
from playout.learn.workers import Workers
from trialbook.errors import UserError

_KINDS = {len(names): names for names in (NAMES, TERMS, TERMS_AND_INTERCEPT)}
_GAMES_IN_STEP = 4096  # of six-feature players: enough to hide Python's share, few enough to stay in the cache
_CHECKPOINT_GAMES = 200_000  # six-feature games take microseconds, so a checkpoint for each generation would show


@dataclass(frozen=True)
class Tuning:
    first_seed: int
    seed: int
    generations: int
    population: int
    elites: int
    games: int
    final_games: int
    spread: float | None
    objective: str | None
    depth: int | None


def read_start(start: str) -> np.ndarray:
    if start in ("linear", "fair"):
        return np.zeros(FEATURES) if start == "linear" else np.array(fair.Weights())
    return read_weights(Path(start).expanduser(), *_KINDS.values())


def tune(start: np.ndarray, out: Path, plan: Tuning, workers: Workers, seed_count: int | None = None) -> Row:
    """Leaves the winner's weights in `out`, and returns the `cem` section of its analysis."""
    names, is_leaf = _KINDS[len(start)], len(start) != FEATURES
    if plan.depth and not is_leaf:
        raise UserError("--depth has no effect on the six features, which search nothing.")
    seeds = seed_range(plan.first_seed, plan.generations * plan.games + plan.final_games)
    if seed_count is not None and seed_count < len(seeds):
        raise UserError(f"This plan reads {len(seeds):,} seeds, but only {seed_count:,} are given.")
    judge = _Judge((plan.depth or 1) if is_leaf else None, plan.objective or ("score" if is_leaf else "moves"))
    spread = plan.spread or (0.5 if is_leaf else 1.0)
    # A leaf's terms have very different scales, which their first weights tell. The six features have much the same.
    scales = np.maximum(np.abs(start), 1) if is_leaf else np.full(FEATURES, np.linalg.norm(start) or 1)
    optimiser = CrossEntropy(start, spread * scales, plan.seed, plan.population, plan.elites)
    settings = settings_of(plan) | settings_of(judge) | {"spread": spread, "start": start.tolist()}

    with open_training(out, "cem", settings, changeable=("generations", "final-games")) as training:
        if (done := len(training.history.rows)) > plan.generations:
            raise UserError(f"{out}: it has {done:,} generations already. Ask for as many, or use a new folder.")

        def fresh_fitness(candidates: np.ndarray, games: int = plan.games) -> list[float]:
            return judge.fitness(candidates, seeds[optimiser.generation * plan.games :][:games], workers)

        ending = training.run(
            optimiser,
            fresh_fitness,
            stop=[StepLimit(plan.generations)],
            checkpoint_every=1 if is_leaf else max(1, _CHECKPOINT_GAMES // (plan.population * plan.games)),
        )
        ending.require_result(out)
        finalists = optimiser.finalists()
        means = fresh_fitness(finalists, plan.final_games)
        winner = finalists[np.argmax(means)]
        if not is_leaf:  # only the direction matters
            winner = winner / np.linalg.norm(winner)
        write_weights(out / WEIGHTS, names, winner)
        found = {
            "settings": settings,
            "generations": len(ending.rows),
            "stoppedBy": ending.reason,
            "firstBest": ending.rows[0]["best"],
            "finalists": means,
            "winner": {"fitness": max(means), "weights": dict(zip(names, winner.tolist(), strict=True))},
        }
        write_analysis(out, cem=found, seedsRead=[seed_span(seeds[: len(ending.rows) * plan.games + plan.final_games])])
    return found


@dataclass(frozen=True)
class _Judge:
    depth: int | None  # of the search that a leaf plays in
    objective: str

    def fitness(self, candidates: np.ndarray, seeds: range, workers: Workers) -> list[float]:
        together = 1 if self.depth else max(1, min(_GAMES_IN_STEP // len(seeds), len(candidates) // workers.count()))
        tasks = ((self, (candidates[first:][:together], seeds)) for first in range(0, len(candidates), together))
        with closing(workers.finished(_means, tasks)) as finished:
            return [mean for _, means in sorted(finished) for mean in means]


def _means(judge: _Judge, task: tuple[np.ndarray, range]) -> list[float]:
    candidates, seeds = task[0], np.arange(task[1].start, task[1].stop)
    if judge.depth:
        results = play_games(Search(judge.depth, leaf=leaf_of(candidates[0])), seeds)
        scores, moves = results.score, results.moves
    else:
        games, owners = Games(np.tile(seeds, len(candidates))), np.arange(len(candidates)).repeat(len(seeds))
        while not games.over:
            games.step(greedy_columns(games.positions, candidates, owners[games.playing]))
        scores, moves = games.scores, games.moves
    return (scores if judge.objective == "score" else moves).reshape(len(candidates), -1).mean(axis=1).tolist()
