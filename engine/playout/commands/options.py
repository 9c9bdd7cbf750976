"""Options that playing and training share."""

import re
from typing import Any

import click

from trialbook.commands.options import options


class Seed(click.ParamType):
    name = "seed"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value).strip().lower()
        if re.fullmatch(r"0x[0-9a-f]{1,16}|[0-9]{1,20}", text):
            seed = int(text, 16 if "x" in text else 10)
            if seed < 2**32:
                return seed
        return self.fail(f"{value!r} is not a whole number from 0 to 0xffffffff", param, ctx)


worker_options = options(
    click.option("--threads", type=click.IntRange(1, 1024), help="By default, one for each core."),
    click.option("--scheduler", metavar="ADDRESS", help="Play the games on this dask.distributed cluster instead."),
)
"""For `workers.open_workers(threads, scheduler)`."""
