"""A deep search plays whole games, and labels every legal column of every root with its value."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean

from playout.drop7.evolution import corpus
from playout.drop7.games import Games
from playout.drop7.policies import parse_policy
from playout.drop7.search import Search
from playout.drop7.stages import seed_range, seed_span, write_analysis
from playout.learn.display import progress_bar, say
from playout.learn.folders import clear_partial_files, hold_settings, settings_of, working_in
from playout.learn.journal import Journal, Row
from playout.learn.loop import TIMINGS
from playout.learn.workers import Task, Workers
from trialbook.errors import UserError


@dataclass(frozen=True)
class Teaching:
    first_seed: int
    games: int
    depth: int
    strata: int
    max_moves: int
    budget: float | None  # seconds, over all sittings. It only stops new games from starting.

    @property
    def teacher(self) -> str:
        return f"fair-d{self.depth}s{self.strata}"


def teach(out: Path, plan: Teaching, workers: Workers) -> Row:
    folder = out / corpus.FOLDER
    parse_policy(plan.teacher)  # refuses a search that the engine does not have
    with working_in(out):
        seeds = seed_range(plan.first_seed, plan.games)
        if (held := len(list(folder.glob("0x*.jsonl")))) > plan.games:
            raise UserError(f"{folder} already holds {held:,} games, more than --games {plan.games}. Use a new folder.")
        hold_settings(out, "teach", settings_of(plan), changeable=("games", "budget"))
        clear_partial_files(folder)
        unplayed = [seed for seed in seeds if not corpus.game_file(folder, seed).exists()]
        clock = _Clock(out / TIMINGS, plan.budget)

        def tasks() -> Iterator[Task]:
            return ((plan, seed) for seed in unplayed if not clock.is_spent)

        with (
            progress_bar("game", plan.games - len(unplayed), plan.games) as bar,
            closing(workers.finished(_label_game, tasks())) as finished,
        ):
            for done, (_, (rows, seconds)) in enumerate(finished, 1):
                game, left = rows[-1], len(unplayed) - done
                corpus.write_game(folder, int(game["seed"], 16), rows)
                clock.add(game["seed"], seconds)
                result = f"{game['seed']} scored {game['score']:,} in {game['moves']:,} moves"
                say(f"game {plan.games - left:,} of {plan.games:,}: {result}.{clock.projection(left, workers.count())}")
                bar.update()
        return write_analysis(out, **_summary(corpus.read_corpus(folder), plan))


def _label_game(plan: Teaching, seed: int) -> tuple[list[Row], float]:
    began, teacher = time.perf_counter(), Search(plan.depth, plan.strata)
    game, rows = Games([seed], plan.max_moves), []
    while not game.over:
        analysis = teacher.analyse(game.positions)
        rows.append(corpus.root_row(game, analysis))
        game.step(analysis.columns)
    return [*rows, corpus.closing_row(game, plan.teacher)], time.perf_counter() - began


class _Clock:
    """The timings of the games, which are kept out of the corpus so that its hash depends on the games alone."""

    def __init__(self, path: Path, budget: float | None) -> None:
        self._journal, self._budget = Journal(path), budget
        self._game_seconds: list[float] = []
        self._elapsed = 0.0
        for line in self._journal.rewind_lines():
            with suppress(ValueError, KeyError, TypeError):
                timing = json.loads(line)
                self._game_seconds.append(float(timing["wallSeconds"]))
                self._elapsed = float(timing["elapsedSeconds"])
        self._origin = time.perf_counter() - self._elapsed

    @property
    def is_spent(self) -> bool:
        return self._budget is not None and self._elapsed >= self._budget

    def add(self, seed: str, seconds: float) -> None:
        self._elapsed = time.perf_counter() - self._origin
        self._game_seconds.append(seconds)
        self._journal.append([{"seed": seed, "wallSeconds": seconds, "elapsedSeconds": self._elapsed}])

    def projection(self, games_left: int, workers: int) -> str:
        if not games_left:
            return ""
        if self.is_spent:
            return " The time budget is spent, so no new game starts."
        seconds = fmean(self._game_seconds) * max(1, games_left / workers)
        if self._budget is not None and self._elapsed + seconds > self._budget:
            return (
                f" The rest need about {_span(seconds)}, but the budget ends in {_span(self._budget - self._elapsed)}."
            )
        return f" About {_span(seconds)} to go, until {datetime.now() + timedelta(seconds=seconds):%a %H:%M}."


def _span(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))


def _summary(taught: corpus.Corpus, plan: Teaching) -> Row:
    games = taught.games
    teacher = {
        "policy": plan.teacher,
        "games": len(games),
        "planned": plan.games,
        "roots": len(taught.roots),
        "capped": sum(game["censored"] for game in games),
        "meanScore": fmean(game["score"] for game in games),
        "episodes": [
            {"seed": game["seed"], "length": game["moves"], "score": game["score"], "capped": game["censored"]}
            for game in games
        ],
    }
    return {"teacher": teacher, "seedsRead": [seed_span(taught.seeds)]}
