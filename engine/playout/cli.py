"""The `playout` command. Each game adds its own commands, through the entry points `playout.games`."""

from importlib.metadata import entry_points

import click

from playout.commands.bench import bench
from playout.source import GAMES
from trialbook.cli import Commands
from trialbook.errors import UserError


class Games(Commands):
    """A game is imported only when it is asked for, so a slow or broken one does not affect the others."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *sorted(entry_points(group=GAMES).names - self.commands.keys())]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        targets = {point.value: point for point in entry_points(group=GAMES, name=name)}
        if name in self.commands or not targets:
            return self.commands.get(name)
        if len(targets) > 1:
            return _unusable(name, f"both {' and '.join(sorted(targets))} claim that name. Uninstall one")
        [(target, point)] = targets.items()
        try:
            command = point.load()
        except (Exception, SystemExit) as error:  # importing runs somebody else's code
            return _unusable(name, f"loading {target} raised {type(error).__name__}: {error}")
        return command if isinstance(command, click.Command) else _unusable(name, f"{target} is not a click command")


def _unusable(name: str, cause: str) -> click.Command:
    @click.command(name, add_help_option=False, context_settings={"ignore_unknown_options": True})
    @click.argument("words", nargs=-1)
    def refuse(words: tuple[str, ...]) -> None:
        """Cannot be loaded: run it to see why."""
        raise UserError(f"The game {name} cannot be used: {cause}.")

    return refuse


@click.group(
    cls=Games, commands=[bench], context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="trialbook")
def main() -> None:
    """Play seeded games very fast, and leave rows that Trialbook can check."""
