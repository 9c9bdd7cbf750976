"""Command-line options that every training command shares. Light to import, so that `--help` stays quick."""

import click

from trialbook.commands.options import options

worker_options = options(
    click.option("--threads", type=click.IntRange(1, 1024), help="By default, one for each core."),
    click.option("--scheduler", metavar="ADDRESS", help="Play the games on this dask.distributed cluster instead."),
)
"""For `workers.open_workers(threads, scheduler)`."""
