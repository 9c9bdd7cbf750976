"""`trialbook export`."""

from pathlib import Path

import click

from trialbook.commands.options import open_notebook, records_option


@click.command()
@click.argument("record_ids", metavar="[ID]...", nargs=-1)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, metavar="ZIP", help="The file.")
@click.option("--anonymous", is_flag=True, help="Remove authors, commits and repository links.")
@records_option
def export(record_ids: tuple[str, ...], out: Path, anonymous: bool, records: Path | None) -> None:
    """Zip records with what they rest on, their evidence and a site. With no ID, the whole notebook."""
    from trialbook.export.archive import export_notebook

    notebook = open_notebook(records)
    chosen = [notebook.find(fragment) for fragment in record_ids]
    for line in export_notebook(notebook, chosen, out, anonymous=anonymous):
        click.echo(line)
