"""The research log: dated entries, and the callouts that its index tallies."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePosixPath

from markupsafe import Markup

from trialbook.site.text import text_of

CALLOUT_KINDS = ("positive", "negative", "open", "running", "closed", "dead-end")
# An admonition as Python-Markdown writes it, up to the end of any "figure:" and "owner:" lines that open it.
_CALLOUT = re.compile(
    r'<div class="admonition (positive|negative|open|running|closed|dead[- ]end)">\s*'
    r'(?:<p class="admonition-title">(.*?)</p>\s*)?'
    r"(?:<p>((?:(?:figure|owner):(?:(?!</p>).)*\n?)+)(</p>)?)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Callout:
    kind: str
    anchor: str
    title: Markup
    figure: Markup
    owner: Markup


@dataclass
class LogEntry:
    date: datetime
    url: str
    title: str
    summary: str
    callouts: list[Callout]


def tally(entries: list[LogEntry]) -> list[tuple[str, int]]:
    counts = Counter(callout.kind for entry in entries for callout in entry.callouts)
    return [(kind, counts[kind]) for kind in CALLOUT_KINDS if counts[kind]]


def date_of(source: str) -> datetime | None:
    """The date that starts the file's name."""
    try:
        return datetime.strptime(PurePosixPath(source).name[:10], "%Y-%m-%d").replace(tzinfo=UTC)
    except ValueError:
        return None


def dress_callouts(markup: str, heading: Callable[[Callout], str]) -> tuple[str, list[Callout]]:
    """Give each callout the opening that `heading` renders, and list them."""
    callouts: list[Callout] = []

    def dress(match: re.Match[str]) -> str:
        kind, title, lines, closed = match.groups("")
        fields = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines.split("\n"))}
        figure, owner = Markup(fields.get("figure", "")), Markup(fields.get("owner", ""))
        callouts.append(Callout(kind.replace(" ", "-"), f"callout-{len(callouts) + 1}", Markup(title), figure, owner))
        return f"{heading(callouts[-1])}{'<p>' if lines and not closed else ''}"

    return _CALLOUT.sub(dress, markup), callouts


def first_paragraph(markup: str) -> str:
    match = re.search(r"<p>(.*?)</p>", markup, re.DOTALL)
    return text_of(match[1]) if match else ""
