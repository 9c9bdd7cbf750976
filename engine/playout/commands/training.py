"""Options that the commands which train share."""

import math
from pathlib import Path
from typing import Any

import click

from playout.commands.options import Seed
from trialbook.commands.options import Decorator

EXISTING = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
SHOW_DEFAULTS = {"show_default": True}

out_option = click.option(
    "--out", type=FOLDER, required=True, envvar="TRIALBOOK_OUT", help="The folder to fill, or to go on in."
)


class Rate(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        rate = super().convert(value, param, ctx)
        return self.fail("nan is not a number.", param, ctx) if math.isnan(rate) else rate


def first_seed_option(default: str | None, help: str) -> Decorator:
    return click.option("--first-seed", type=Seed(), default=default, envvar="TRIALBOOK_FIRST_SEED", help=help)


def count_option(
    name: str, default: int | None, help: str, least: int = 1, most: int = 10**6, **more: Any
) -> Decorator:
    return click.option(name, type=click.IntRange(least, most), default=default, metavar="N", help=help, **more)


seed_count_option = count_option(
    "--seed-count", None, "Refuse a plan that needs more seeds.", most=2**32, envvar="TRIALBOOK_SEED_COUNT"
)
