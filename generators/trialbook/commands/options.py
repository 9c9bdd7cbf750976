"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from trialbook.records.notebook import Notebook

records_option = click.option(
    "--records",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of records. By default, `records` here or in the nearest folder above that has one.",
)


def open_notebook(records: Path | None) -> "Notebook":
    from trialbook.records.notebook import load_notebook

    nearest = (folder / "records" for folder in (Path.cwd(), *Path.cwd().parents) if (folder / "records").is_dir())
    return load_notebook(records or next(nearest, Path("records")))
