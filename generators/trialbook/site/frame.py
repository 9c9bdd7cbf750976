"""The theme's header, navigation and footer, rendered once and put around every page in records/.

Rendering them for each page is most of what a Material build costs.
"""

import re

from markupsafe import escape

TITLE, DESCRIPTION, CONTENT, NAME = (f"TRIALBOOKSLOT{slot}" for slot in ("TITLE", "DESCRIPTION", "CONTENT", "NAME"))
_SLOT = re.compile(f"({TITLE}|{DESCRIPTION}|{CONTENT}|{NAME})")
_HEADER_END = re.compile(r'<div class="md-header__source">|</nav>|</header>|</body>')


class Frame:
    def __init__(self, page: str) -> None:
        self._parts = _SLOT.split(re.sub(r"\n\s+", "\n", page))

    def around(self, content: str, name: str, title: str, description: str) -> str:
        values = {CONTENT: content, NAME: name, TITLE: escape(title), DESCRIPTION: escape(description)}
        return "".join([values.get(part, part) if index % 2 else part for index, part in enumerate(self._parts)])


def with_search(page: str, button: str, dialog: str) -> str:
    """Put the box in the header. Doing it here, not in a template, leaves a site's own header as it is."""
    place = _HEADER_END.search(page, max(0, page.find("md-header__inner")))
    if place is None:
        return page
    head, scripts, tail = page[place.start() :].partition('<script id="__config"')
    return f"{page[: place.start()]}{button}{head}{dialog}{scripts}{tail}"


def without_repository_request(page: str) -> str:
    """Material's script asks the repository's host for its stars, if it finds this attribute."""
    return page.replace(' data-md-component="source"', "")
