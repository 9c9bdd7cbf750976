"""`playout drop7`."""

from pathlib import Path

import click

from playout.commands.play import play_and_report, play_options


@click.group()
def drop7() -> None:
    """Play, analyse and learn Drop7 (Hardcore rules)."""


@drop7.command()
@play_options
@click.option("--max-moves", type=click.IntRange(1, 2000), default=2000, show_default=True, help="Censor a game here.")
def play(
    policies: tuple[str, ...], first_seed: int, games: int, threads: int | None, out: Path | None, max_moves: int
) -> None:
    """Play each policy on the same seeds, and compare the first with the others.

    \b
    random, centre     a random legal column, or the most central one
    fair-d3s7          expectimax of any depth and strata, with the fair leaf
    nnue-d3s7=WEIGHTS  the same search with a neural leaf
    fair-d5s7w1000000  either search, as deep as a work limit for each move allows

    Games are saved as they finish. After a kill, the same command plays the rest.
    """
    from playout.drop7.matches import drop7_match
    from playout.matches.arms import labelled

    play_and_report(drop7_match(labelled(policies), range(first_seed, first_seed + games), max_moves), out, threads)
