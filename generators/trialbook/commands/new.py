"""`trialbook init` and `trialbook new`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trialbook.commands.comparison import comparison_options, protocol_from
from trialbook.commands.options import (
    author_options,
    authors_from,
    filing_options,
    open_notebook,
    options,
    records_option,
)
from trialbook.commands.quantities import DURATION, SIZE, Seeds
from trialbook.errors import UserError
from trialbook.files import shown
from trialbook.records.record import Json, Record, without_blanks

if TYPE_CHECKING:
    from trialbook.records.notebook import Notebook

_ROLES = click.Choice(["training", "development", "held-out", "final"])
_common_options = options(filing_options, author_options, records_option)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", help="The site's name. By default, the folder's.")
@click.option("--github-pages", is_flag=True, help="Also write a workflow that publishes the site on each push.")
def init(folder: Path, name: str | None, github_pages: bool) -> None:
    """Make a notebook in FOLDER. Files that are already there are kept."""
    from trialbook.publishing import add_workflow
    from trialbook.scaffold import make_notebook

    advice = make_notebook(folder, name or folder.resolve().name)
    for line in advice + (add_workflow(folder) if github_pages else []):
        click.echo(line)
    click.echo(f"The notebook is ready. In {folder.resolve()}, `mkdocs build` makes site/index.html.")


@click.group()
def new() -> None:
    """Start a record or a page."""


def _create(notebook: "Notebook", kind: str, fields: Json, given: Json) -> Record:
    """`given` holds the options that every kind shares."""
    from trialbook.records.writing import create_record

    filing = {"tags": tuple(dict.fromkeys(given["tag"])), "approach": given["approach"]}
    authors = authors_from(given["author"], given["author_kind"])
    record = create_record(notebook, kind, fields | without_blanks(filing) | {"authors": authors})
    click.echo(f"Created {shown(record.path)}")
    return record


def _ids(notebook: "Notebook", fragments: tuple[str, ...], kind: str | None = None) -> list[str]:
    return list(dict.fromkeys(notebook.find(fragment, kind).id for fragment in fragments))


@new.command()
@click.argument("claim")
@click.option("--title", help="A short title, if the claim is long.")
@click.option("--mechanism", help="Why it might be true.")
@click.option("--falsified-if", multiple=True, help="A finding that would count against it. May be repeated.")
@click.option("--builds-on", multiple=True, metavar="ID", help="An earlier theory or result.")
@click.option("--supersedes", multiple=True, metavar="TH", help="A theory that this one replaces.")
@_common_options
def theory(claim: str, **given: Any) -> None:
    """A CLAIM that experiments can test."""
    notebook = open_notebook(given["records"])
    fields = {
        "title": given["title"],
        "claim": claim,
        "mechanism": given["mechanism"],
        "falsifiedIf": given["falsified_if"],
        "buildsOn": _ids(notebook, given["builds_on"]),
        "supersedes": _ids(notebook, given["supersedes"], "theory"),
    }
    _create(notebook, "theory", without_blanks(fields), given)


@new.command()
@click.argument("title")
@click.option("--hypothesis", help="What you expect, and why.")
@click.option("--theory", multiple=True, metavar="TH", help="A theory that it tests.")
@comparison_options
@click.option("--margin", type=click.FloatRange(0, min_open=True), help="Test non-inferiority, with this margin.")
@click.option("--seeds", type=Seeds(), help="Existing seeds, as FIRST-LAST or FIRST+COUNT.")
@click.option("--fresh-seeds", type=click.IntRange(1), metavar="COUNT", help="Lease seeds that nobody has read.")
@click.option("--units", type=click.IntRange(1), help="Units in each arm, if they are not the leased seeds.")
@click.option("--dataset", multiple=True, metavar="DS", help="A dataset that it reads.")
@click.option(
    "--role", type=_ROLES, help="The data's role: held-out for fresh seeds, else a dataset's, else development."
)
@click.option("--rows", metavar="GLOB", help="The files of rows. It may hold {arm} and {seed}.")
@click.option("--wall", type=DURATION, help="A run's limit of elapsed time, such as 90m.")
@click.option("--memory", type=SIZE, help="A run's limit of memory, such as 4GB.")
@click.option(
    "--protocol",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A JSON file with the whole protocol, in place of the options above.",
)
@click.option("--follows", multiple=True, metavar="ID", help="An experiment or result that this one succeeds.")
@_common_options
def experiment(title: str, protocol: Path | None, follows: tuple[str, ...], records: Path | None, **given: Any) -> None:
    """A draft protocol. Edit its file to say more, then freeze it."""
    from trialbook.files import read_json

    notebook = open_notebook(records)
    common = {key: given.pop(key) for key in ("tag", "approach", "author", "author_kind")}
    if protocol and (clashing := [name for name, value in given.items() if value]):
        raise click.UsageError(
            f"--protocol gives the whole protocol: put --{clashing[0].replace('_', '-')} in its file."
        )
    fields = {
        "title": title,
        "protocol": read_json(protocol) if protocol else _protocol(notebook, **given),
        "follows": _ids(notebook, follows) or None,
    }
    record = _create(notebook, "experiment", fields, common)
    click.echo(f"Read it, add what you wish, then: trialbook freeze {record.short_id}")


def _protocol(
    notebook: "Notebook",
    hypothesis: str | None,
    theory: tuple[str, ...],
    seeds: Json | None,
    fresh_seeds: int | None,
    units: int | None,
    dataset: tuple[str, ...],
    role: str | None,
    rows: str | None,
    wall: float | None,
    memory: float | None,
    **comparison: Any,
) -> Json:
    from trialbook.records.seeds import SEALED_ROLES

    if seeds and fresh_seeds:
        raise click.UsageError("Give --seeds or --fresh-seeds, not both.")
    datasets = _ids(notebook, dataset, "dataset")
    sealed = (found for name in datasets if (found := notebook.records[name].data["role"]) in SEALED_ROLES)
    protocol = {"hypothesis": hypothesis, "theories": _ids(notebook, theory, "theory"), **protocol_from(**comparison)}
    protocol["design"]["units"] = units
    protocol["rows"] = protocol.get("rows", {}) | {"file": rows}
    protocol["data"] = {
        "role": role or ("held-out" if fresh_seeds else next(sealed, "development")),
        "seeds": [seeds] if seeds else [{"count": fresh_seeds}] if fresh_seeds else None,
        "datasets": datasets,
    }
    return without_blanks(protocol | {"limits": {"wallSeconds": wall, "memoryBytes": memory and round(memory)}})


@new.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--role", type=_ROLES, required=True, help="Each read of held-out or final data is counted.")
@click.option("--title", help="By default, the file's name.")
@click.option("--description", help="What it holds and where it came from.")
@click.option("--parent", multiple=True, metavar="DS", help="A dataset that it was made from.")
@click.option("--run", metavar="RUN", help="The run that made it.")
@_common_options
def dataset(path: Path, **given: Any) -> None:
    """Register the file or folder PATH by its hash. It is not copied."""
    import os

    from trialbook.records.datasets import dataset_files, dataset_hash

    notebook = open_notebook(given["records"])
    # A link inside the notebook is how data on another disk gets a path that reveals nothing of this machine.
    place = Path(os.path.normpath(path.absolute()))
    if not place.is_relative_to(notebook.root):
        raise UserError(f"{path} is outside the notebook. Link to it from inside, and register the link.")
    fields = {
        "title": given["title"] or place.name,
        "role": given["role"],
        "description": given["description"],
        "path": place.relative_to(notebook.root).as_posix(),
        "sha256": dataset_hash(path),
        "bytes": sum(file.stat().st_size for file in dataset_files(path)),
        "parents": _ids(notebook, given["parent"], "dataset"),
        "run": given["run"] and notebook.find(given["run"], "run").id,
    }
    _create(notebook, "dataset", without_blanks(fields), given)


@new.command()
@click.argument("seeds", type=Seeds())
@click.option("--outside", required=True, help="Who has read them, and where.")
@click.option("--role", type=_ROLES, default="development", show_default=True, help="What they were used for.")
@click.option("--space", default="default", show_default=True, help="The seed space.")
@_common_options
def lease(seeds: Json, **given: Any) -> None:
    """Declare SEEDS that were read outside this notebook, so that fresh seeds keep clear of them."""
    fields = {key: given[key] for key in ("space", "role", "outside")} | seeds
    _create(open_notebook(given["records"]), "lease", fields, given)


@new.command()
@click.argument("summary")
@click.option("--role", multiple=True, help="A part played, such as software or writing. May be repeated.")
@click.option("--record", multiple=True, metavar="ID", help="A record that the work went into. May be repeated.")
@_common_options
def contribution(summary: str, **given: Any) -> None:
    """Who did what."""
    notebook = open_notebook(given["records"])
    fields = {"summary": summary, "roles": given["role"], "records": _ids(notebook, given["record"])}
    _create(notebook, "contribution", without_blanks(fields), given)


@new.command()
@click.argument("title")
@records_option
def approach(title: str, records: Path | None) -> None:
    """A page for a line of research, which gathers its records."""
    from trialbook.site.starters import start_approach

    click.echo(f"Write in {shown(start_approach(open_notebook(records).docs, title))}")


@new.command()
@click.argument("title")
@records_option
def log(title: str, records: Path | None) -> None:
    """An entry in the research log, dated today."""
    from trialbook.site.starters import start_log_entry

    click.echo(f"Write in {shown(start_log_entry(open_notebook(records).docs, title))}")
