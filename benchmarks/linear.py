"""Time Q-learning and the published cross-entropy search, and price the pruning experiments that are still open.

    python -m benchmarks.linear [--prices]

Times are CPU seconds, on one thread, once the engine is compiled.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
from tabulate import tabulate

from playout.drop7.games import Games
from playout.drop7.linear.qlearning import AUTHORS_GAME, Game, Learning, QLearner
from playout.drop7.panel.ranking import parse_search
from playout.drop7.policies import parse_policy
from trialbook.files import read_json

UPSTREAM_MOVES_PER_SECOND = 1.4e6  # as published, on another machine
FIRST_SEED = 0xA5200000


def training_speed(game: Game, learning: Learning) -> float:
    QLearner(game, learning).train(FIRST_SEED)
    learner, began = QLearner(game, learning), time.thread_time()
    learner.train(FIRST_SEED + np.arange(50_000))
    return learner.clock.moves / (time.thread_time() - began)


def command(*arguments: str) -> tuple[float, Any]:
    """The CPU seconds of the whole process, start-up included, and its analysis. The first of two runs compiles."""
    for _ in range(2):
        with tempfile.TemporaryDirectory() as out:
            before = sum(os.times()[2:4])
            drop7 = [sys.executable, "-m", "playout", "drop7"]
            subprocess.run([*drop7, *arguments, "--out", out], check=True, capture_output=True)
            seconds, analysis = sum(os.times()[2:4]) - before, read_json(Path(out, "analysis.json"))
    return seconds, analysis


def learners() -> Iterator[tuple[str, str]]:
    hardcore = training_speed(Game(), Learning())
    yield "Q-learning, Hardcore", f"{hardcore / 1e6:.1f}M moves/s, {hardcore / UPSTREAM_MOVES_PER_SECOND:.1f}x upstream"
    yield (
        "Q-learning, the authors' game",
        f"{training_speed(AUTHORS_GAME, Learning(late_features=True)) / 1e6:.1f}M moves/s",
    )
    for games in (50_000, 500_000):
        seconds, analysis = command("q-learn", "--games", str(games))
        yield (
            f"q-learn --games {games}",
            f"{seconds:.2f} s, {analysis['qLearning']['moves'] / seconds / 1e6:.1f}M moves/s",
        )
    yield "cem, the published search", f"{command('cem', '--threads', '1')[0]:.2f} s"


def prices() -> Iterator[tuple[str, str]]:
    """A decision's cost, at every 12th position of one game."""
    game, positions, player = Games([FIRST_SEED]), [], parse_policy("fair-d3s7")
    while not game.over:
        positions.append(game.positions)
        game.step(player.decide(game).columns)
    for name in ("fair-d4s7", "fair-d4s7p33", "fair-d5s7p222", "fair-d5s7"):
        search, sample = parse_search(name), positions[6 :: 48 if name == "fair-d5s7" else 12]
        began = time.thread_time()
        for position in sample:
            search.analyse(position)
        yield name, f"{1000 * (time.thread_time() - began) / len(sample):,.0f} ms a decision, over {len(sample)}"


@click.command(help=__doc__)
@click.option("--prices", "searches", is_flag=True, help="Time the searches instead of the learners.")
def main(searches: bool) -> None:
    click.echo(tabulate(prices() if searches else learners()))


if __name__ == "__main__":
    main()
