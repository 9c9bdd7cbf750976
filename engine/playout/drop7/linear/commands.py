"""The six-feature learners and the cross-entropy method as `playout drop7` commands."""

from pathlib import Path
from typing import Any

import click

from playout.commands.options import Seed, worker_options
from playout.commands.play import plays_match
from playout.commands.training import (
    SHOW_DEFAULTS,
    Rate,
    count_option,
    first_seed_option,
    out_option,
    seed_count_option,
)
from playout.matches.arms import Match
from trialbook.errors import UserError

_CONSTANT_RATE = 0.001
_STALE_RUNS = "The authors' first accident: the first wave after a rise uses the run lengths from before it."


@click.command("q-learn", context_settings=SHOW_DEFAULTS)
@out_option
@first_seed_option("0xa5200000", "The games take consecutive seeds.")
@count_option("--games", 50_000, "In all, over all sittings.", most=10**9, envvar="TRIALBOOK_SEED_COUNT")
@click.option("--seed", type=Seed(), default="0x6b660001", help="Of exploration.")
@click.option(
    "--schedule",
    type=click.Choice(["per-move", "constant", "per-game", "slow"]),
    default="per-move",
    help="The step size is the rate times 1/moves, 1, 1/games or 1/(1 + moves/50,000).",
)
@click.option("--rate", type=Rate(0, 10, min_open=True), help=f"[default: 1, or {_CONSTANT_RATE} if constant]")
@click.option("--regularisation", type=Rate(0, 10), default=0.1, help="The pull of each weight toward 0.")
@click.option(
    "--reward",
    type=click.Choice(["survival", "points"]),
    default="survival",
    help="1 for each move survived, or the move's points / 17,000.",
)
@click.option(
    "--rules",
    type=click.Choice(["hardcore", "authors"]),
    default="hardcore",
    help="The authors' simplified game turns the next three on.",
)
@click.option("--empty-opening/--covered-opening", default=None, help="Start without the row of covers.")
@click.option("--stale-runs/--fresh-runs", default=None, help=_STALE_RUNS)
@click.option(
    "--late-features/--timely-features",
    default=None,
    help="Their second: the update reads the features from the position after the move.",
)
def q_learn(out: Path, first_seed: int, games: int, rules: str, **options: Any) -> None:
    """Learn the six Klein-Friedmann weights, for the policy linear=WEIGHTS."""
    from playout.drop7.linear.qlearning import Game, Learning
    from playout.drop7.linear.training import train
    from playout.drop7.linear.weights import WEIGHTS

    authors = rules == "authors"
    options["rate"] = options["rate"] or (_CONSTANT_RATE if options["schedule"] == "constant" else 1.0)
    options = {name: authors if value is None else value for name, value in options.items()}
    game = Game(authors, options.pop("empty_opening"), options.pop("stale_runs"))
    found = train(out, game, Learning(**options), first_seed, games)
    if found["diverged"]:
        raise UserError(
            f"Learning diverged at move {found['moves']:,}, in game {found['games']:,}, so there are no weights. "
            f"Try a smaller --rate. The record of it is in {out}"
        )
    _show_weights(found["weights"], out / WEIGHTS, f"from {found['moves']:,} moves in {found['games']:,} games")


@click.command("play-authors")
@plays_match
@click.option("--stale-runs/--fresh-runs", default=True, show_default=True, help=_STALE_RUNS)
def play_authors(policies: list[tuple[str, str]], seeds: range, stale_runs: bool) -> Match:
    """Play random or linear=WEIGHTS in Klein and Friedmann's simplified game, which scores the moves played."""
    from playout.drop7.linear.matches import authors_match

    return authors_match(policies, seeds, stale_runs)


@click.command(context_settings=SHOW_DEFAULTS)
@click.argument("start", default="linear")
@out_option
@first_seed_option("0xa5200000", "Of the games. Each generation and the re-selection take new ones.")
@seed_count_option
@click.option("--seed", type=Seed(), default="0x6b660010", help="Of the candidates.")
@count_option("--generations", 30, "In all, over all sittings.")
@count_option("--population", 64, "Candidates in a generation.", least=2, most=10**4)
@count_option("--elites", 8, "The fittest, which give the next mean and spread.", least=2)
@count_option("--games", 256, "For each candidate in each generation.")
@count_option("--final-games", 1024, "For each of the last elites and the best ever, to choose the winner.")
@click.option(
    "--spread",
    type=Rate(0, 1000, min_open=True),
    help="The first standard deviation: for six features 1, times the length of START if it has one; for a leaf 0.5, "
    "times the size of each weight.",
)
@click.option("--objective", type=click.Choice(["moves", "score"]), help="[default: moves, or score for a leaf]")
@click.option("--depth", type=click.IntRange(1, 10), help="Of the search that a leaf plays in.  [default: 1]")
@worker_options
def cem(start: str, out: Path, seed_count: int | None, threads: int | None, scheduler: str | None, **plan: Any) -> None:
    """Tune linear weights on whole games by the cross-entropy method.

    START is `linear` (the six features, from 0), `fair` (the fair leaf's 18 weights), or a weights file of either kind.
    """
    from playout.drop7.linear import tuning
    from playout.drop7.linear.weights import WEIGHTS
    from playout.learn.workers import open_workers

    with open_workers(threads, scheduler) as workers:
        found = tuning.tune(tuning.read_start(start), out, tuning.Tuning(**plan), workers, seed_count)
    fitness = f"{found['settings']['objective']} of {found['winner']['fitness']:,.2f}"
    _show_weights(found["winner"]["weights"], out / WEIGHTS, f"which won the re-selection with mean {fitness}")


@click.command(context_settings=SHOW_DEFAULTS)
@out_option
@first_seed_option("0xa5200000", "Each replicate takes the next 48 + 4 x --tests seeds.")
@count_option("--replicates", 16, "New learners for each arm.", most=10**4)
@count_option("--tests", 12, "Games on each reserved case.", most=1000)
def curriculum(out: Path, first_seed: int, replicates: int, tests: int) -> None:
    """Train Q-learners on their weakest starting boards, or on all alike, at the same budget of 48 games."""
    from statistics import fmean

    from playout.drop7.linear.curriculum import ROWS, run_screen
    from playout.learn.curriculum import ARMS

    rows = run_screen(out, first_seed, replicates, tests)
    for arm in ARMS:
        click.echo(f"{arm:<12}{fmean(row['score'] for row in rows if row['arm'] == arm):.2f} moves on reserved cases")
    click.echo(f"\n{ROWS} is in {out}")


def _show_weights(weights: dict[str, float], path: Path, origin: str) -> None:
    for name, weight in weights.items():
        click.echo(f"{name:<28}{weight:>16.6f}")
    click.echo(f"\n{path} has these weights, {origin}.")


COMMANDS = (q_learn, play_authors, cem, curriculum)
