"""The `trialbook` command."""

import sys
from io import TextIOWrapper
from typing import Any

import click

from trialbook.commands import checking, concluding, figures, lifecycle, new, run, sharing, statistics
from trialbook.errors import UserError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of the work, not of the alphabet."""
        return list(self.commands)

    def main(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, TextIOWrapper):  # on Windows a pipe has a code page, which lacks most letters
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise UserError(f"{error.filename or 'A file'}: {error.strerror or error}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="trialbook")
def main() -> None:
    """Keep research records that cannot contradict their evidence.

    Any unique prefix or suffix of an id names a record. `mkdocs build` turns the records into a site.
    """


for command in (
    new.init,
    new.new,
    lifecycle.freeze,
    lifecycle.amend,
    run.run,
    concluding.conclude,
    concluding.import_rows,
    lifecycle.explain,
    figures.snapshot,
    lifecycle.note,
    lifecycle.retract,
    checking.status,
    checking.check,
    statistics.compare,
    statistics.power,
    sharing.export,
    figures.paper,
):
    main.add_command(command)
