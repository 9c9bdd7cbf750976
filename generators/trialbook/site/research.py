"""What the notebook adds to written pages: links, flags, and the lists that gather themselves."""

from pathlib import PurePosixPath
from typing import Any

from markupsafe import Markup

from trialbook.errors import UserError
from trialbook.figures.embedding import PageFigures
from trialbook.site import glossary, layout
from trialbook.site.catalogue import Catalogue, Place
from trialbook.site.defaults import index_in
from trialbook.site.log import LogEntry, date_of, dress_callouts, first_paragraph
from trialbook.site.overviews import home_lists, index_of
from trialbook.site.reference import reference_tables
from trialbook.site.rendering import Templates
from trialbook.site.text import shorten, text_of
from trialbook.site.written import WrittenPage, is_gathered, role_of

LABELS = {layout.APPROACHES: "Approach", layout.LOG: "Log"}


class Research:
    def __init__(self, catalogue: Catalogue, templates: Templates) -> None:
        self._catalogue = catalogue
        self._templates = templates
        self._summaries: dict[str, str] = {}  # of approaches
        self.log: list[LogEntry] = []
        self.terms: list[glossary.Term] = []

    def read(self, page: WrittenPage, file: str, figures: PageFigures) -> None:
        """Link the page's ids and dress its callouts, and note what the other pages will say of it."""
        page.html, mentions = self._templates.linker.page(page.html, file)
        if layout.REFERENCE_MARKER in page.html:
            reference = self._templates.render("written/reference.html", tables=reference_tables())
            page.append(reference, layout.REFERENCE_MARKER)
        role, date = role_of(page.source), date_of(page.source)
        stated = text_of(figures.inline(" ".join(page.listed("summary")))) if role in LABELS else ""
        page.mentions = list(dict.fromkeys([*mentions, *sorted(figures.quoted)]))
        page.html, callouts = dress_callouts(
            page.html, lambda callout: self._templates.render("written/callout.html", callout=callout)
        )
        if role is None or not is_gathered(page.source):
            return
        page.summary = summary = stated or shorten(first_paragraph(page.html))
        if role == layout.APPROACHES:
            name = PurePosixPath(page.source).stem
            self._catalogue.approaches[name] = Place(page.url, page.title, LABELS[role])
            self._summaries[name] = summary
        elif date:
            if not page.meta.get("date", day := date.date().isoformat()).startswith(day):
                raise UserError(f"{file}: its name dates it {day}, and its `date` says {page.meta['date']}.")
            self.log.append(LogEntry(date, page.url, page.title, summary, callouts))
        heading = self._templates.render(
            "written/heading.html", page=page, label=LABELS[role], date=date, titled="<h1" in page.html
        )
        page.html = f"{heading}{page.html}"

    def flag(self, mentions: list[str]) -> Markup:
        """A notice for a page that quotes or mentions a record that no longer counts."""
        entries = (self._catalogue.entries.get(record_id) for record_id in mentions)
        set_aside = [entry for entry in entries if entry and entry.set_aside]
        return self._templates.render("written/flag.html", entries=set_aside) if set_aside else Markup()

    def gather(self, pages: dict[str, WrittenPage]) -> None:
        """Add the lists, once every page has been read."""
        render = self._templates.render
        self.log.sort(key=lambda entry: (entry.date, entry.url), reverse=True)
        for page in pages.values():
            below_title = page.html.find("</h1>") + len("</h1>") if "</h1>" in page.html else 0
            page.html = f"{page.html[:below_title]}{self.flag(page.mentions)}{page.html[below_title:]}"
            if role_of(page.source) == layout.APPROACHES:
                entries = self._catalogue.of_approach.get(PurePosixPath(page.source).stem, [])
                newest = sorted(entries, key=lambda entry: entry.record.created)[::-1]
                page.append(render("written/approach.html", name=PurePosixPath(page.source).stem, **index_of(newest)))
            if layout.OVERVIEW_MARKER in page.html:
                page.append(render("overviews/home.html", **self.home()), layout.OVERVIEW_MARKER)
        if self._summaries and (index := pages.get(index_in(layout.APPROACHES, pages))):
            index.append(render("written/approaches.html", summaries=self._summaries))
        if self.log and (index := pages.get(index_in(layout.LOG, pages))):
            index.append(render("written/log.html", log=self.log))
        if page_of_terms := pages.get(layout.GLOSSARY):
            own = glossary.own_terms(page_of_terms.html)
            standard = glossary.standard_terms(own)
            page_of_terms.append(render("written/glossary.html", terms=standard, has_own=bool(own)))
            self.terms = own + standard

    def home(self) -> dict[str, Any]:
        return home_lists(self._catalogue) | {"log": self.log, "summaries": self._summaries}
