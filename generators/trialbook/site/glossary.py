"""The glossary: a notebook's own terms, and those of Trialbook that it does not define itself."""

import json
import re
import tomllib
from dataclasses import dataclass
from functools import cache

from trialbook.records.kinds import slug
from trialbook.site import layout
from trialbook.site.text import text_of

_ENTRY = re.compile(r'<h[23] id="([^"]+)"[^>]*>((?:(?!</h[23]>).)*)</h[23]>\s*<p>(.*?)</p>', re.DOTALL)


@dataclass(frozen=True)
class Term:
    heading: str  # one name, or several with commas between them
    anchor: str
    meaning: str

    @property
    def names(self) -> list[str]:
        return [name.strip() for name in self.heading.split(",") if name.strip()]


def own_terms(markup: str) -> list[Term]:
    """Each heading of the glossary page that has a paragraph right below it."""
    return [Term(text_of(heading), anchor, text_of(meaning)) for anchor, heading, meaning in _ENTRY.findall(markup)]


def standard_terms(own: list[Term]) -> list[Term]:
    taken = {name.casefold() for term in own for name in term.names}
    return [term for term in _standard() if not taken & {name.casefold() for name in term.names}]


@cache
def _standard() -> list[Term]:
    meanings = tomllib.loads((layout.PACKAGE / "glossary.toml").read_text(encoding="utf-8"))
    return [Term(heading, f"term-{slug(heading.split(',')[0])}", meaning) for heading, meaning in meanings.items()]


def terms_script(terms: list[Term], page_url: str) -> str:
    """The data that `assets/terms.js` explains words from."""
    entries = [[term.names, term.meaning, f"{page_url}#{term.anchor}"] for term in terms]
    return f"window.trialbookTerms = {json.dumps(entries)};\n"
