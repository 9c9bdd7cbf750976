"""What every game's `play` command shares."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trialbook.commands.options import options

if TYPE_CHECKING:
    from playout.matches.arms import Match


class Seed(click.ParamType):
    name = "seed"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value).strip().lower()
        if re.fullmatch(r"0x[0-9a-f]{1,16}|[0-9]{1,20}", text):
            seed = int(text, 16 if "x" in text else 10)
            if seed < 2**32:
                return seed
        return self.fail(f"{value!r} is not a whole number from 0 to 0xffffffff", param, ctx)


play_options = options(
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
    click.option("--threads", type=click.IntRange(1, 1024), help="By default, one for each core."),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        envvar="TRIALBOOK_OUT",
        show_envvar=True,
        help="The folder for games.jsonl and analysis.json. By default, one under runs/ named after the settings.",
    ),
)


def play_and_report(match: "Match", out: Path | None, threads: int | None, scheduler: str | None = None) -> None:
    from playout.matches.analysis import tables
    from playout.matches.match import ANALYSIS, ROWS, default_folder, play_match

    folder = out or default_folder(match)
    click.echo(tables(play_match(match, folder, threads, scheduler)))
    click.echo(f"\n{ROWS} and {ANALYSIS} are in {folder}")
