"""What a notebook's mkdocs.yml need not say. Each applies only where the site has no setting of its own."""

from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import Any

from trialbook.site import layout
from trialbook.site.starters import home_page
from trialbook.site.written import role_of


def _palette(media: str, scheme: str, icon: str, name: str) -> dict[str, Any]:
    colours = {"scheme": scheme, "primary": "trialbook", "accent": "trialbook"}
    return {"media": f"(prefers-color-scheme: {media})", **colours, "toggle": {"icon": icon, "name": name}}


THEME: dict[str, Any] = {
    "font": False,  # Material would load its fonts from Google
    "icon": {"logo": "material/notebook-check-outline"},
    "favicon": f"{layout.ASSETS}/icon.svg",
    "features": [
        "navigation.tabs",
        "navigation.sections",
        "navigation.indexes",
        "navigation.prune",
        "content.code.copy",
    ],
    "palette": [
        _palette("light", "default", "material/weather-night", "Switch to the dark theme"),
        _palette("dark", "slate", "material/weather-sunny", "Switch to the light theme"),
    ],
}
# Callouts and maths rest on these, so every site gets them.
NEEDED_EXTENSIONS: dict[str, dict[str, Any]] = {"admonition": {}, "pymdownx.arithmatex": {"generic": True}}
EXTENSIONS: dict[str, dict[str, Any]] = {
    "toc": {"permalink": True},
    "attr_list": {},
    "def_list": {},
    "footnotes": {},
    "md_in_html": {},
    "pymdownx.details": {},
    "pymdownx.superfences": {},
    "pymdownx.tabbed": {"alternate_style": True},
}


def index_in(folder: str, sources: Collection[str]) -> str:
    """The page that stands for a folder."""
    readme = PurePosixPath(folder, "README.md").as_posix()
    return readme if readme in sources else PurePosixPath(folder, "index.md").as_posix()


def supplied_pages(sources: Collection[str], nav: list[Any], site_name: str) -> dict[str, str]:
    """The Markdown of the pages that every notebook has, where nobody has written them."""
    pages = {index_in("", sources): home_page(site_name), layout.GLOSSARY: "# Glossary\n"}
    wanted = {*map(role_of, sources), *_leaves(nav)}
    for folder, title in ((layout.APPROACHES, "Approaches"), (layout.LOG, "Research log")):
        if wanted & {folder, index_in(folder, sources)}:
            pages[index_in(folder, sources)] = f"# {title}\n"
    return {source: text for source, text in pages.items() if source not in sources}


def sections(sources: Collection[str]) -> dict[str, str]:
    """The notebook's own entries in the navigation."""
    entries = {
        "Records": layout.RECORDS_INDEX,
        "Approaches": index_in(layout.APPROACHES, sources),
        "Log": index_in(layout.LOG, sources),
        "Glossary": layout.GLOSSARY,
    }
    return {title: source for title, source in entries.items() if source in sources}


def completed_nav(nav: list[Any], sources: Collection[str]) -> list[Any]:
    """A site's navigation, and after it whichever of the notebook's entries it does not place itself."""
    placed = set(_leaves(nav))
    return [*nav, *({title: source} for title, source in sections(sources).items() if source not in placed)]


def _leaves(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    else:
        for child in node.values() if isinstance(node, dict) else node:
            yield from _leaves(child)
