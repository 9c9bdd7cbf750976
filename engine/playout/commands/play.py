"""What every game's `play` command shares."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from playout.commands.options import Seed, worker_options
from playout.matches.arms import Match, labelled
from trialbook.commands.options import options

_match_options = options(
    click.argument("policies", metavar="[LABEL:]POLICY...", nargs=-1, required=True),
    click.option(
        "--first-seed",
        type=Seed(),
        required=True,
        envvar="TRIALBOOK_FIRST_SEED",
        show_envvar=True,
        help="Decimal or 0x hex. The games take consecutive seeds.",
    ),
    click.option(
        "--games",
        type=click.IntRange(1),
        default=64,
        show_default=True,
        envvar="TRIALBOOK_SEED_COUNT",
        show_envvar=True,
        help="For each policy.",
    ),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        envvar="TRIALBOOK_OUT",
        show_envvar=True,
        help="The folder for games.jsonl and analysis.json. By default, one under runs/ named after the settings.",
    ),
    worker_options,
)


def plays_match(make_match: Callable[..., Match]) -> Callable[..., None]:
    """Makes a command of a function from `policies`, `seeds` and its own options to a match.

    `policies` are pairs of an arm's label and its policy as typed, and `seeds` is a range.
    """

    @_match_options
    @functools.wraps(make_match)
    def command(
        policies: tuple[str, ...],
        first_seed: int,
        games: int,
        out: Path | None,
        threads: int | None,
        scheduler: str | None,
        **own: Any,
    ) -> None:
        match = make_match(policies=labelled(policies), seeds=range(first_seed, first_seed + games), **own)
        play_and_report(match, out, threads, scheduler)

    return command


def play_and_report(match: Match, out: Path | None, threads: int | None, scheduler: str | None) -> None:
    from playout.learn.folders import ANALYSIS
    from playout.matches.analysis import tables
    from playout.matches.match import ROWS, default_folder, play_match

    folder = out or default_folder(match)
    click.echo(tables(play_match(match, folder, threads, scheduler)))
    click.echo(f"\n{ROWS} and {ANALYSIS} are in {folder}")
