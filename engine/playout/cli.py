"""The `playout` command."""

import click

from playout.commands.bench import bench
from playout.commands.drop7 import drop7
from playout.drop7.champion.command import train_champion
from playout.drop7.evolution import commands as evolution
from playout.drop7.linear import commands as linear
from playout.drop7.panel import commands as panel
from playout.snake.commands import snake
from trialbook.cli import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="trialbook")
def main() -> None:
    """Play seeded games very fast, and leave rows that Trialbook can check."""


main.add_command(bench)
main.add_command(drop7)
main.add_command(snake)
drop7.add_command(train_champion)
for command in (*evolution.COMMANDS, *linear.COMMANDS, *panel.COMMANDS):
    drop7.add_command(command)
