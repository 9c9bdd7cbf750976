"""References in Markdown. The parser itself decides what is code, so code of every kind is left alone."""

import re
from collections.abc import Callable
from typing import Any, Protocol
from xml.etree.ElementTree import Element, SubElement, tostring

from markdown import Markdown
from markdown.blockprocessors import BlockProcessor
from markdown.extensions import Extension
from markdown.inlinepatterns import InlineProcessor
from markdown.treeprocessors import Treeprocessor

MAX_REFERENCE = 2000
_PENDING_LINK = "tb-value"
REFERENCE = rf"\{{\{{\s*(?P<reference>(?:figure|table|value)\s.{{1,{MAX_REFERENCE}}}?)\}}\}}(?!\}})"
_WHOLE_LINE = re.compile(r"\{\{\s*((?:figure|table)\s(?:(?!\}\}).)+)\}\}")
# Each of these matches code first, to step over it.
_IN_TEXT = rf"\\.|(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)|{REFERENCE}"
_IN_HTML = re.compile(
    rf"<(?P<tag>pre|code|script|style|textarea)\b.*?</(?P=tag)>|<!--.*?-->|<[^>]*>|{REFERENCE}", re.DOTALL
)


class Expander(Protocol):
    def block(self, reference: str) -> str: ...

    def value(self, reference: str) -> Element: ...


def html_of(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")


class References(Extension):
    def __init__(self, current: Callable[[], Expander]) -> None:
        super().__init__()
        self.current = current

    def extendMarkdown(self, md: Markdown) -> None:
        blocks = _Blocks(md, self.current)
        md.parser.blockprocessors.register(blocks, "trialbook-figures", 77)  # after indented code, before tables
        md.inlinePatterns.register(_Values(md, self.current), "trialbook-values", 200)  # before code spans
        md.treeprocessors.register(_RawHtml(md, self.current, blocks.stashed), "trialbook-raw-values", 25)
        md.treeprocessors.register(_Links(md), "trialbook-value-links", -10)


class _Blocks(BlockProcessor):
    """Figures and tables, each on a line of its own."""

    def __init__(self, md: Markdown, current: Callable[[], Expander]) -> None:
        super().__init__(md.parser)
        self.current = current
        self.stashed: set[str] = set()

    def test(self, parent: Element, block: str) -> bool:
        return all(_WHOLE_LINE.fullmatch(line.strip()) for line in block.strip().split("\n"))

    def run(self, parent: Element, blocks: list[str]) -> None:
        for reference in _WHOLE_LINE.findall(blocks.pop(0)):
            html = self.current().block(reference)
            self.stashed.add(html)
            SubElement(parent, "p").text = self.parser.md.htmlStash.store(html)


class _Values(InlineProcessor):
    def __init__(self, md: Markdown, current: Callable[[], Expander]) -> None:
        super().__init__(_IN_TEXT, md)
        self.current = current

    def handleMatch(self, m: re.Match[str], data: str) -> Any:  # type: ignore[override]
        if m["reference"] is None:
            return None, None, None
        element = self.current().value(m["reference"])
        element.tag = _PENDING_LINK if element.tag == "a" else element.tag
        return element, m.start(), m.end()


class _Links(Treeprocessor):
    """A value becomes a link last of all. Its address is final, and a site generator would take it for a source's."""

    def run(self, root: Element) -> None:
        for element in root.iter(_PENDING_LINK):
            element.tag = "a"


class _RawHtml(Treeprocessor):
    """Markdown sets raw HTML aside, and a reference there must not go unnoticed."""

    def __init__(self, md: Markdown, current: Callable[[], Expander], ours: set[str]) -> None:
        super().__init__(md)
        self.current, self.ours = current, ours

    def run(self, root: Element) -> None:
        blocks = self.md.htmlStash.rawHtmlBlocks
        for index, html in enumerate(blocks):
            if isinstance(html, str) and "{{" in html and html not in self.ours:
                blocks[index] = _IN_HTML.sub(self._expand, html)

    def _expand(self, match: re.Match[str]) -> str:
        reference = match["reference"]
        if reference is None:
            return match[0]
        return (
            html_of(self.current().value(reference))
            if reference.startswith("value")
            else self.current().block(reference)
        )
