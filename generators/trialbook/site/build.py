"""One build of a notebook's site, in the order that a site generator calls for it."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from markupsafe import Markup

from trialbook.checks.audit import audit
from trialbook.errors import UserError
from trialbook.figures.embedding import Figures, PageFigures
from trialbook.findings import Finding
from trialbook.records.notebook import load_notebook
from trialbook.records.schema import schema_for, suggestion
from trialbook.site import layout, overviews, record_pages
from trialbook.site.catalogue import Catalogue, Entry, Place
from trialbook.site.downloads import evidence_of
from trialbook.site.frame import Frame
from trialbook.site.glossary import terms_script
from trialbook.site.log import date_of
from trialbook.site.maths import draw_maths
from trialbook.site.rendering import Templates
from trialbook.site.research import LABELS, Research
from trialbook.site.search import SearchIndex
from trialbook.site.written import WrittenPage, headings, moved_to_record, prose_of, role_of, sections
from trialbook.stats.wording import counted


@dataclass(frozen=True)
class Settings:
    records: Path
    docs: str  # the docs folder's name, for messages
    overrides: list[Path]
    search: bool
    maths: bool  # false where the site draws maths with a script of its own


class Site:
    def __init__(self, settings: Settings) -> None:
        """Load and check the records. Any error stops here, before the last good site is touched."""
        report = audit(load_notebook(settings.records))
        _stop_on(report.errors)
        self.settings = settings
        self.catalogue = Catalogue(report)
        self.templates = Templates(self.catalogue, settings.overrides)
        self.figures = Figures(report.notebook)
        self.notices: list[Finding] = []  # warnings about written pages
        self._research = Research(self.catalogue, self.templates)
        self._search = SearchIndex()
        self._explains: dict[str, str] = {}  # a source, and the id of its record
        self._explanations: dict[str, WrittenPage] = {}
        self._pages: dict[str, WrittenPage] = {}
        self._figure_pages: dict[str, PageFigures] = {}

    def match_explanations(self, sources: Iterable[str]) -> dict[str, str]:
        """The record that each explanation belongs to. Files that are not what their folder expects are reported."""
        known = {record_id.casefold(): record_id for record_id in self.catalogue.entries}
        source_of: dict[str, str] = {}
        for source in sources:
            role, stem = role_of(source), PurePosixPath(source).stem
            if role == layout.EXPLANATIONS and (record_id := known.get(stem.casefold())):
                if (other := source_of.setdefault(record_id, source)) != source:
                    raise UserError(f"{self._file(source)}: {other} explains the same record. Make them one file.")
            elif role == layout.EXPLANATIONS:
                hint = suggestion(stem, (key for key in known.values() if key[:2] == stem[:2].upper() or stem in key))
                self._notice(
                    "orphan-explanation", source, "It matches no record.", f"Name it after a record's id.{hint}"
                )
            elif role == layout.LOG and not date_of(source):
                self._notice("undated-entry", source, "The log leaves it out.", "Start its name with YYYY-MM-DD.")
        self._explains = {source: record_id for record_id, source in source_of.items()}
        return self._explains

    def open_page(self, source: str, url: str) -> None:
        """Call this before a page's Markdown is rendered."""
        self._figure_pages[source] = self.figures.page(url, self._file(source))

    def dress(self, pages: list[WrittenPage]) -> None:
        """Finish the written pages in place, once all are rendered."""
        for page in pages:
            self._read(page)
        _stop_on(self.figures.findings)
        for name, entries in self.catalogue.of_approach.items():
            if name not in self.catalogue.approaches:
                message = f"{entries[0].id} names this approach, and it has no page."
                self._notice("approach-without-page", f"{layout.APPROACHES}/{name}.md", message, "Write it.")
        self.catalogue.findings += self.notices
        self._research.gather(self._pages)
        for page in self._pages.values():
            page.html = layout.rooted(f"{self._figure_pages[page.source].head}{page.html}", page.url)

    def _read(self, page: WrittenPage) -> None:
        if self.settings.maths:
            page.html = draw_maths(page.html, self._file(page.source))
        self._research.read(page, self._file(page.source), self._figure_pages[page.source])
        if explained := self.catalogue.entries.get(self._explains.get(page.source, "")):
            page.html = moved_to_record(page)
            page.mentions = [key for key in page.mentions if key not in (explained.id, *explained.mentions)]
            self._explanations[explained.id] = page
            place = Place(explained.url, explained.title, explained.label)
        else:
            self._pages[page.source] = page
            place = Place(page.url, page.title, LABELS.get(role_of(page.source) or "", "Page"))
            self._index(page, place.label)
        for record_id in page.mentions:
            if mentioned := self.catalogue.entries.get(record_id):
                mentioned.mentioned_in.append(place)

    def _index(self, page: WrittenPage, kind: str) -> None:
        for anchor, heading, words in sections(page.html):
            if not anchor:
                words = " ".join([words, "" if page.summary in words else page.summary, *page.listed("tags")])
                self._search.add(kind, page.url, page.title, words)
            elif page.source != layout.GLOSSARY:
                self._search.add(kind, f"{page.url}#{anchor}", f"{heading} · {page.title}", words)

    def urls(self) -> Iterator[str]:
        """Of the pages that `write` makes."""
        yield from (f"{layout.RECORDS}/{name}.html" for name in overviews.NAMES)
        yield from (entry.url for entry in self.catalogue.entries.values())

    def summary(self) -> str:
        severities = [finding.severity for finding in self.catalogue.findings]
        marks, warnings = (counted(severities.count(severity), severity) for severity in ("mark", "warning"))
        records = counted(len(self.catalogue.entries), "record")
        return f"{records} checked, with {marks} and {warnings}: see {layout.RECORDS}/integrity.html"

    def write(self, frame: Frame, folder: Path) -> None:
        """Write every page in records/, the files that they link to, and the search index."""
        made: set[Path] = set()
        for url, content in self._files(frame):
            path = folder / url
            try:
                if path.parent not in made:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    made.add(path.parent)
                if isinstance(content, Path):
                    shutil.copyfile(content, path)
                else:
                    # JSON can hold half of a surrogate pair, and UTF-8 cannot.
                    path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
            except OSError as error:
                raise UserError(f"{path}: cannot write: {error.strerror}") from error

    def _files(self, frame: Frame) -> Iterator[tuple[str, str | bytes | Path]]:
        entries = self.catalogue.newest_first[::-1]
        evidence = {entry.id: list(evidence_of(self.catalogue.notebook, entry.record)) for entry in entries}
        for entry in entries:
            page = self._explanations.get(entry.id)
            figures = self._figure_pages[page.source] if page else self.figures.page(entry.url, entry.record.file)
            content = self._record_page(entry, figures, record_pages.context_of(self.catalogue, entry, evidence))
            yield from figures.take_files().items()
            yield entry.url, frame.around(content, entry.id, entry.record.title, entry.lead)
            yield record_pages.json_url(entry.record), entry.record.path
            yield from ((item.destination, item.source) for item in evidence[entry.id])
        for name in {entry.record.stored["format"] for entry in entries}:
            yield record_pages.schema_url(name), json.dumps(schema_for(name), indent=2)
        for view in overviews.overviews(self.catalogue, self._research.home()):
            url = f"{layout.RECORDS}/{view.name}.html"
            body = self.templates.render(f"overviews/{view.template}.html", title=view.title, **view.context)
            content = layout.rooted(f"{self.templates.sections(view.name)}{body}", url)
            yield url, frame.around(content, view.name, view.title, view.title)
            self._search.add("Page", url, view.title, "")
        yield from self.figures.assets().items()
        glossary_url = self._pages[layout.GLOSSARY].url if self._research.terms else ""
        yield f"{layout.ASSETS}/glossary.js", terms_script(self._research.terms, glossary_url)
        for term in self._research.terms:
            self._search.add("Term", f"{glossary_url}#{term.anchor}", term.heading, term.meaning)
        if self.settings.search:
            yield from ((f"{layout.ASSETS}/search/{name}", script) for name, script in self._search.files())

    def _record_page(self, entry: Entry, figures: PageFigures, context: dict[str, Any]) -> str:
        page = self._explanations.get(entry.id)
        words = prose_of(page.html) if page else ""
        explanation = Markup(page.html) if page and (words or re.search(r"<(img|figure|svg)\b", page.html)) else None
        article = self.templates.render(
            f"records/{entry.kind}.html",
            explanation=explanation,
            explanation_file=self._file(page.source if page else f"{layout.EXPLANATIONS}/{entry.id}.md"),
            flag=self._research.flag([*entry.mentions, *(page.mentions if page else [])]),
            figures=figures.of_record(entry.record),
            **context,
        )
        has_numbers = 'class="tb-number"' in article
        rail = self.templates.render(
            "records/rail.html", headings=headings(article), has_numbers=has_numbers, **context
        )
        marks = " ".join(finding.message for finding in entry.findings)
        self._search.add(entry.label, entry.url, entry.title, f"{entry.lead} {words} {entry.words} {marks}", entry.id)
        bar = self.templates.sections(overviews.INDEXES[entry.kind][0])
        return layout.rooted(f'{figures.head}{bar}<div class="tb-record">{article}{rail}</div>', entry.url)

    def _file(self, source: str) -> str:
        return f"{self.settings.docs}/{source}"

    def _notice(self, code: str, source: str, message: str, remedy: str) -> None:
        self.notices.append(Finding("warning", code, None, self._file(source), "", message, remedy))


def _stop_on(findings: list[Finding]) -> None:
    if errors := [str(finding) for finding in findings if finding.severity == "error"]:
        raise UserError("\n".join(errors))
