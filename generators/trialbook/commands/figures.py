"""`trialbook snapshot` and `trialbook paper`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from trialbook.commands.options import open_notebook, records_option
from trialbook.errors import UserError

if TYPE_CHECKING:
    from trialbook.figures.snapshots import Taken
    from trialbook.records.notebook import Notebook


@click.command()
@click.argument("figures", nargs=-1, metavar="[FIGURE]...")
@records_option
def snapshot(figures: tuple[str, ...], records: Path | None) -> None:
    """Extract the values that figures draw from their sources.

    FIGURE is the name of a spec in records/figures, or the id of a result or run, for its standard figures.
    With none, every snapshot is brought up to date.
    """
    from trialbook.figures.reading import Reader
    from trialbook.figures.snapshots import all_owners, take_snapshot
    from trialbook.figures.store import find_owner, write_figure_schema

    notebook = open_notebook(records)
    owners = [find_owner(notebook, figure) for figure in figures] or all_owners(notebook)
    failures, current = [], 0
    for owner in owners:
        try:
            taken = take_snapshot(Reader(notebook, working=True), owner)
        except UserError as error:
            failures.append(error.message)
            continue
        if figures or taken.changed:
            _report(notebook, owner, taken)
        elif taken.figures:
            current += 1
    write_figure_schema(notebook)
    if not figures:
        click.echo(f"Snapshots already up to date: {current}.")
    if failures:
        raise UserError("\n".join(failures))


def _report(notebook: "Notebook", owner: str, taken: "Taken") -> None:
    from trialbook.figures.notes import notes_on
    from trialbook.figures.store import snapshot_path

    path = snapshot_path(notebook, owner).relative_to(notebook.root)
    click.echo(f"{'Wrote' if taken.changed else 'Unchanged:'} {path}" if taken.figures else f"{owner} has no figures.")
    notes = (note for figure in taken.figures.values() for note in notes_on(list(figure["parts"].values())))
    for note in (*dict.fromkeys(notes), *taken.skipped):
        click.echo(f"  {note}")


@click.command()
@click.argument("manifest", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="By default, `generated` beside MANIFEST."
)
@records_option
def paper(manifest: Path, out: Path | None, records: Path | None) -> None:
    """Write a paper's figures as PDF, its tables as LaTeX and its quoted values as macros.

    MANIFEST is a JSON object that gives each of them a name and a reference, as in
    {"gain": "value RS-1a2b3c4d contrasts[0].meanDelta as +,.0f", "ladder": "figure ladder"}.
    """
    from trialbook.checks.audit import audit
    from trialbook.figures.paper import paper_files
    from trialbook.files import write_bytes

    notebook = open_notebook(records)
    if errors := audit(notebook).errors:
        raise UserError("The notebook has errors, so nothing was written.\n" + "\n".join(map(str, errors)))
    for name, content in paper_files(notebook, manifest).items():
        path = (out or manifest.parent / "generated") / name
        write_bytes(path, content)
        click.echo(f"Wrote {path}")
