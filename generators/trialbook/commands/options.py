"""Options that several commands share."""

import subprocess
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from trialbook.records.notebook import Notebook

Decorator = Callable[[Any], Any]


class _Name(click.types.StringParamType):
    envvar_list_splitter = ";"  # a name has spaces in it


records_option = click.option(
    "--records",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of records. By default, `records` here or in the nearest folder above that has one.",
)


def open_notebook(records: Path | None) -> "Notebook":
    from trialbook.records.notebook import load_notebook

    return load_notebook(records or _nearest_records())


def _nearest_records() -> Path:
    nearest = (folder / "records" for folder in (Path.cwd(), *Path.cwd().parents) if (folder / "records").is_dir())
    return next(nearest, Path("records"))


def options(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, listed in the order given."""
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


author_options = options(
    click.option(
        "--author", multiple=True, envvar="TRIALBOOK_AUTHOR", type=_Name(), help="By default, git's user.name."
    ),
    click.option(
        "--author-kind",
        envvar="TRIALBOOK_AUTHOR_KIND",
        type=click.Choice(["human", "model", "tool", "mixed"]),
        help="What the author is, if not human.",
    ),
)
filing_options = options(
    click.option("--tag", multiple=True, help="A word to filter by. May be repeated."),
    click.option("--approach", help="The line of research: the name of a page in docs/approaches."),
)


def authors_from(author: tuple[str, ...], author_kind: str | None) -> list[dict[str, str]] | None:
    names = author or filter(None, [_git_user()])
    return [{"name": name, **({"kind": author_kind} if author_kind else {})} for name in names] or None


def _git_user() -> str:
    try:
        return subprocess.run(["git", "config", "user.name"], capture_output=True, encoding="utf-8").stdout.strip()
    except FileNotFoundError:
        return ""
