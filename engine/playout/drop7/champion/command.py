"""`playout drop7 train-champion`."""

from pathlib import Path
from typing import Any

import click

from playout.commands.training import (
    SHOW_DEFAULTS,
    Rate,
    count_option,
    first_seed_option,
    out_option,
    seed_count_option,
)
from trialbook.errors import UserError


@click.command(context_settings=SHOW_DEFAULTS)
@out_option
@count_option("--steps", 11500, "In all, over all sittings. The default gives the shipped weights.")
@count_option("--games", 256, "To a step.", most=8192)
@first_seed_option("0x10000000", "The games take consecutive seeds. It also fixes the first weights.")
@seed_count_option
@click.option("--rate", type=Rate(0, 1, min_open=True), default=0.003, help="The first step size.")
@click.option("--trace", type=Rate(0, 1), default=0.5, help="The λ of TD(λ).")
@click.option("--keep-luck", is_flag=True, help="Learn from the discs that were revealed, not from their average.")
@click.option("--messages/--no-messages", default=True, help="Whether cells hear from their neighbours and lines.")
def train_champion(out: Path, steps: int, seed_count: int | None, **options: Any) -> None:
    """Train the champion's network from nothing, on one core.

    The same command resumes, or with more steps goes on. A file named STOP in the --out folder ends the run early.
    """
    from playout.drop7.champion.learner import Recipe
    from playout.drop7.champion.training import WEIGHTS, train

    recipe = Recipe(**options)
    if seed_count and steps * recipe.games > seed_count:
        raise UserError(f"{steps:,} steps of {recipe.games:,} games need more than the {seed_count:,} seeds given.")
    found = train(out, recipe, steps)
    click.echo(
        f"{out / WEIGHTS} has learned from {found['moves']:,} moves in {found['steps']:,} steps "
        f"({found['stoppedBy']}).\nSHA-256 {found['weightsSha256']}"
    )
