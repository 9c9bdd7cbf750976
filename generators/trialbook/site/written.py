"""The pages that people write, after Markdown has rendered them."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from trialbook.site import layout
from trialbook.site.log import date_of
from trialbook.site.text import text_of

_HEADING = re.compile(r'<h([23]) id="([^"]+)"[^>]*>(.*?)</h\1>', re.DOTALL)
_FIGURE = re.compile(r'<figure class="tb-figure.*?</figure>', re.DOTALL)
_FIGURE_WORDS = re.compile(r'<div class="tb-figure-(?:title|caption)">.*?</div>', re.DOTALL)


@dataclass(eq=False)
class WrittenPage:
    source: str  # its path in the docs folder
    url: str
    title: str
    meta: dict[str, Any]
    html: str
    summary: str = ""
    added_headings: list[tuple[str, str]] = field(default_factory=list)  # anchor and text, for the contents
    mentions: list[str] = field(default_factory=list)

    def append(self, markup: str, in_place_of: str = "") -> None:
        self.added_headings += headings(markup)
        self.html = self.html.replace(in_place_of, markup, 1) if in_place_of else f"{self.html}\n{markup}"

    def listed(self, key: str) -> list[str]:
        """Front matter that may be one value or several."""
        value = self.meta.get(key) or []
        return [str(item) for item in (value if isinstance(value, list) else [value])]


def role_of(source: str) -> str | None:
    """The folder that gives a page its meaning: explanations, approaches or log. A folder's index has none."""
    path = PurePosixPath(source)
    special = path.parts[0] in (layout.EXPLANATIONS, layout.APPROACHES, layout.LOG)
    return path.parts[0] if special and len(path.parts) > 1 and path.stem not in ("index", "README") else None


def is_gathered(source: str) -> bool:
    """Whether an index lists the page, so that the navigation need not."""
    role = role_of(source)
    return role == layout.APPROACHES or (role == layout.LOG and date_of(source) is not None)


def moved_to_record(page: WrittenPage) -> str:
    """An explanation's HTML for its record's page, which has the one title, and is in another folder."""
    folder = quote(str(PurePosixPath(page.source).parent))
    markup = re.sub(r'(<(?:img|video|source)\b[^>]*? src=")(?![./]|\w+:)', rf"\1../{folder}/", page.html)
    return re.sub(r"<(/?)h1\b", r"<\1h2", markup)


def headings(markup: str) -> list[tuple[str, str]]:
    """The anchor and text of each second-level heading."""
    return [(anchor, text_of(text)) for level, anchor, text in _HEADING.findall(markup) if level == "2"]


def prose_of(markup: str) -> str:
    """The words of a page, without the data of its figures."""
    return text_of(_FIGURE.sub(lambda match: "".join(_FIGURE_WORDS.findall(match[0])), markup))


def sections(markup: str) -> list[tuple[str, str, str]]:
    """The anchor, heading and words of each section. What comes before the first heading has neither."""
    opening, *rest = _HEADING.split(markup)
    parts = [(rest[at + 1], text_of(rest[at + 2]), prose_of(rest[at + 3])) for at in range(0, len(rest), 4)]
    return [("", "", prose_of(re.sub(r"<h1\b.*?</h1>", "", opening, flags=re.DOTALL))), *parts]
