"""Values and record ids within a line of text. Whatever comes from a record is escaped here."""

import json
import re
from collections.abc import Iterable
from html import escape
from typing import Any

from markupsafe import Markup

from trialbook.errors import UserError
from trialbook.records.kinds import ID_PATTERN
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json
from trialbook.site import layout, text
from trialbook.site.catalogue import Catalogue
from trialbook.site.nested import MISSING
from trialbook.stats.wording import observed_text, readable

_ID = rf"(?<![A-Za-z0-9]){ID_PATTERN.pattern}(?![A-Za-z0-9])(?!/[a-z])"  # but not as a folder in a path
_ID_OR_HASH = re.compile(rf"{_ID}|(?<= )[0-9a-f]{{40,64}}\b")
_EIGHT_DIGITS = re.compile(r"[- ][0-9a-f]{8}")  # quick to look for, and both have them
_ID_IN_HTML = re.compile(
    r"<(a|pre|script|style|svg|math|textarea|h[1-6])\b.*?</\1>|<!--.*?-->|<figure class=\"tb-figure.*?</figure>"
    rf"|<code>(?P<quoted>{_ID})</code>|<code\b.*?</code>|<[^>]*>|(?P<bare>{_ID})",
    re.DOTALL,
)
_TARGET = re.compile(rf'(<a [^>]*?href=")(?:record:([\w-]+)|({ID_PATTERN.pattern}))(?=["#])')
_RECORD_LINK = re.compile(rf'href="[^":]*?(?:{layout.ROOT})?(?:[^":]*/)?({ID_PATTERN.pattern})\.html')


def number(value: float | None, signed: bool = False) -> Markup:
    """Readable, with the exact value at hand if that is any different."""
    return Markup(_number(value, signed))


def observed(gate: Json) -> Markup:
    value, shown = gate.get("observed"), observed_text(gate)
    return number(value) if shown == readable(value) else Markup(shown)


def _number(value: float | None, signed: bool = False) -> str:
    if value is None:
        return "n/a"
    if isinstance(value, int):
        return f"{value:+,}" if signed and value else f"{value:,}"
    shown = readable(value, signed=signed)
    return shown if float(shown.replace(",", "")) == value else _rounded(shown, repr(value))


def _rounded(shown: str, exact: str) -> str:
    return f'<data class="tb-number" value="{exact}" title="{exact}">{shown}</data>'


def duration(seconds: float) -> Markup:
    return Markup(_rounded(text.duration(seconds), f"{seconds} s"))


def size(count: int) -> Markup:
    return Markup(_rounded(text.size(count), f"{count} bytes"))


def cells(holder: Json, *keys: str) -> Markup:
    return Markup("".join([f"<td>{_number(holder.get(key))}</td>" for key in keys]))


def exactly(value: Any) -> str:
    """For a difference between protocols, in which rounding could hide the change."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def commands(message: str) -> Markup:
    """One of Trialbook's own messages, with what it puts in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(message)))


def with_record_links(notebook: Notebook, markup: str) -> str:
    """Point each link to `record:ID`, or to a bare id, at that record's page."""

    def retarget(match: re.Match[str]) -> str:
        try:
            record = notebook.find(match[2] or match[3])
        except UserError as error:
            raise UserError(f"A link leads nowhere. {error.message}") from error
        return f"{match[1]}{layout.ROOT}{layout.record_url(record.id)}"

    return _TARGET.sub(retarget, markup)


class Linker:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def text(self, words: str) -> Markup:
        """A record's text, with each id in it as a link, and each long hash folded up."""
        return Markup(self._text(words))

    def value(self, value: Any) -> Markup:
        """Any JSON value that fits in a cell."""
        return Markup(self._value(value))

    def definitions(self, pairs: Iterable[tuple[Any, Any]]) -> Markup:
        """The inside of a <dl>. These are most of a page, and a template's loop takes several times as long."""
        return Markup("".join([f"<dt>{escape(str(name))}</dt><dd>{self._value(value)}</dd>" for name, value in pairs]))

    def _text(self, words: str) -> str:
        markup = escape(words)
        return _ID_OR_HASH.sub(self._dress, markup) if _EIGHT_DIGITS.search(markup) else markup

    def _dress(self, match: re.Match[str]) -> str:
        found = match[0]
        return self._link(found) if "-" in found else f'<span class="tb-hash" title="{found}">{found}</span>'

    def _value(self, value: Any) -> str:
        if isinstance(value, str):
            return value if isinstance(value, Markup) else self._text(value)
        if isinstance(value, list):
            return "; ".join(map(self._value, value)) or "none"  # numbers have commas of their own
        if value is None or isinstance(value, bool | dict):
            return "yes" if value is True else "no" if value is False else "none"
        return "" if value is MISSING else _number(value)

    def page(self, markup: str, file: str) -> tuple[str, list[str]]:
        """A written page with its ids linked, and the records that it mentions or links to."""

        def link(match: re.Match[str]) -> str:
            return self._link(record_id) if (record_id := match["quoted"] or match["bare"]) else match[0]

        try:
            markup = with_record_links(self._catalogue.notebook, markup)
        except UserError as error:
            raise UserError(f"{file}: {error.message}") from error
        if not ID_PATTERN.search(markup):
            return markup, []
        markup = _ID_IN_HTML.sub(link, markup)
        return markup, [key for key in dict.fromkeys(_RECORD_LINK.findall(markup)) if key in self._catalogue.entries]

    def _link(self, record_id: str) -> str:
        entry = self._catalogue.entries.get(record_id)
        if entry is None:
            return f'<span class="tb-id tb-id--absent" title="Not in this notebook">{record_id}</span>'
        return f'<a class="tb-id" href="{layout.ROOT}{entry.url}" title="{escape(entry.record.title)}">{record_id}</a>'
