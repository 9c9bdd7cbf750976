"""The `playout` command. Each game adds its own commands, through the entry points `playout.games`."""

from importlib.metadata import entry_points

import click

from playout.commands.bench import bench
from trialbook.cli import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="trialbook")
def main() -> None:
    """Play seeded games very fast, and leave rows that Trialbook can check."""


main.add_command(bench)
for game in sorted(entry_points(group="playout.games")):
    main.add_command(game.load(), game.name)
