"""The first text of the pages that people write."""

import json
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from trialbook.errors import UserError
from trialbook.files import write_text
from trialbook.records.kinds import slug
from trialbook.site import layout

if TYPE_CHECKING:
    from trialbook.records.record import Record

_EXPLANATION = """\
<!--
This text stands above the record. Say in plain words what was asked, what happened and how far to trust it.
A record's id becomes a link. Images, $maths$ and relative links work.
-->
"""
_APPROACH = """\
<!--
Say what this line of research tries, and where it stands.
Records with "approach": "{name}" are listed below by themselves.
-->
"""
_LOG_ENTRY = """\
<!--
Write what happened. Callouts are tallied in the log's index:

!!! positive "What was found"
    figure: The headline figure
    owner: Who follows it up

    More about it.

The kinds are positive, negative, open, running, closed and dead-end.
-->
"""


def start_explanation(docs: Path, record: "Record") -> Path:
    """An explanation that is already there is left as it is."""
    path = docs / layout.EXPLANATIONS / f"{record.id}.md"
    if not path.exists():
        write_text(path, _EXPLANATION)
    return path


def start_approach(docs: Path, title: str) -> Path:
    name = slug(title) or "approach"
    path = docs / layout.APPROACHES / f"{name}.md"
    if path.exists():
        raise UserError(f"{path}: it is already there. Edit it, or choose another title.")
    write_text(path, _front_matter(title) + _APPROACH.format(name=name))
    return path


def start_log_entry(docs: Path, title: str) -> Path:
    stem = f"{date.today()}-{slug(title) or 'entry'}"
    path, number = docs / layout.LOG / f"{stem}.md", 1
    while path.exists():
        number += 1
        path = path.with_stem(f"{stem}-{number}")
    write_text(path, _front_matter(title) + _LOG_ENTRY)
    return path


def start_docs(docs: Path, site_name: str) -> None:
    """Write the home page, unless there is one. The build supplies every other page."""
    if not (docs / layout.HOME).exists():
        write_text(docs / layout.HOME, home_page(site_name))


def home_page(site_name: str) -> str:
    heading = " ".join(site_name.split()).replace("&", "&amp;").replace("<", "&lt;")
    return f"# {heading}\n\n{layout.OVERVIEW_MARKER}\n"


def _front_matter(title: str) -> str:
    return f"---\ntitle: {json.dumps(title, ensure_ascii=False)}\n---\n\n"  # a JSON string is YAML too
