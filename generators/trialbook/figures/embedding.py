"""What a site needs of figures: their HTML, the references in its prose, and the files to publish.

An unchanged figure comes from the cache, and then neither Altair, vl-convert nor pandas is loaded.
"""

import json
import re
from functools import cache, cached_property, partial
from pathlib import Path
from xml.etree.ElementTree import Element

from markdown.util import AtomicString
from markupsafe import Markup, escape

from trialbook.cache import cached
from trialbook.errors import UserError
from trialbook.figures.charts.look import theme_css
from trialbook.figures.charts.vega import library_versions, template, vega_script
from trialbook.figures.checks import CONTRADICTIONS, check_owner
from trialbook.figures.colours import arm_slots, series_names
from trialbook.figures.prose import REFERENCE, References, html_of
from trialbook.figures.references import chosen, figure_named, parse, quote
from trialbook.figures.rendering import ASSETS, render_figure
from trialbook.figures.result_tables import table_for
from trialbook.figures.sources import runs_behind
from trialbook.figures.store import fingerprint, load_figures, records_under, snapshot_path
from trialbook.figures.templating import ROOT, record_url, render
from trialbook.findings import Finding
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json, Record

_ASSET_FOLDER = Path(__file__).parent / "assets"


class Figures:
    """One for each build. Unless it `draws`, it only finds out whether references resolve."""

    def __init__(self, notebook: Notebook, *, draws: bool = True) -> None:
        self.notebook, self._draws = notebook, draws
        self.findings: list[Finding] = []  # about references that did not resolve
        self.extension = References(lambda: self._current)
        self.files: dict[str, str] = {}  # pictures and CSVs that no page has taken
        self.templates: set[str] = set()
        self.has_charts = self.has_references = False
        self._current = PageFigures(self, "", "")
        self._fingerprint = cache(partial(fingerprint, notebook))
        self._findings_of = cache(partial(check_owner, notebook))

    def page(self, url: str, file: str) -> "PageFigures":
        """Open a page. From now on `extension` expands references for it."""
        self._current = PageFigures(self, url, file)
        return self._current

    @cached_property
    def _slots(self) -> dict[str, int]:
        return arm_slots(self.notebook)

    def rendered(self, owner: str) -> list[Json]:
        notebook = self.notebook
        if not self._draws:
            return self._withheld(owner) or [_undrawn(figure.name) for figure in load_figures(notebook, owner)]
        names = [summary["arm"] for record in records_under(notebook, owner) for summary in record.data.get("arms", [])]
        key = self._fingerprint(owner)
        if not notebook.get(owner, "result"):  # a result's names are known without reading its snapshot
            if withheld := self._withheld(owner):
                return withheld
            names += series_names(notebook, owner, key)
        arms = {name: self._slots[name] for name in names if name in self._slots}

        def draw() -> list[Json]:
            if withheld := self._withheld(owner):
                return withheld
            return [
                render_figure(notebook, figure, number, arms)
                for number, figure in enumerate(load_figures(notebook, owner), 1)
            ]

        return cached("figures", [key, arms, library_versions()], draw)

    def _withheld(self, owner: str) -> list[Json]:
        """A snapshot that is wrong is never drawn, even where a retraction lets the site build."""
        if not any(finding.code in CONTRADICTIONS for finding in self._findings_of(owner)):
            return []
        records = [record.id for record in records_under(self.notebook, owner)]
        return [_undrawn(None) | {"html": render("withheld.html", owner=owner), "records": records}]

    def assets(self) -> dict[str, bytes]:
        """By their path in the site. Call it after every page."""
        texts = dict(self.files)
        if self.has_charts:
            templates = json.dumps({name: template(name) for name in sorted(self.templates)}, separators=(",", ":"))
            texts[f"{ASSETS}/lib/vega.js"] = f"/*! Licences: vega-licences.txt */\n{vega_script()}"
            texts[f"{ASSETS}/lib/vega-licences.txt"] = _asset("vega-licences.txt")
            texts[f"{ASSETS}/lib/charts.js"] = f"window.trialbookCharts = {templates};\n{_asset('charts.js')}"
        if self.has_references:
            texts[f"{ASSETS}/lib/figures.css"] = theme_css() + _asset("figures.css")
        return {path: text.encode() for path, text in sorted(texts.items())}


def _undrawn(name: str | None) -> Json:
    return {"name": name, "html": "", "files": {}, "templates": [], "records": []}


def _asset(name: str) -> str:
    return (_ASSET_FOLDER / name).read_text(encoding="utf-8")


class PageFigures:
    def __init__(self, figures: Figures, url: str, file: str) -> None:
        self.quoted: set[str] = set()  # the records that its references name
        self._paths: list[str] = []  # of its charts' files
        self._has_figures = False
        self._figures, self._notebook, self._file = figures, figures.notebook, file
        self._root = "../" * url.count("/")

    @property
    def head(self) -> Markup:
        """Read it last, and put it before the page's content."""
        if not (self._has_figures or self.quoted):
            return Markup()
        self._figures.has_references = True
        return Markup(self._rooted(render("head.html", assets=ASSETS, has_charts=bool(self._paths))))

    def take_files(self) -> dict[str, str]:
        """Hand over its pictures and CSVs, so that a large site does not hold them all at once."""
        files = self._figures.files
        return {path: files.pop(path) for path in self._paths if path in files}

    def of_record(self, record: Record) -> Markup:
        """The standard figures of a run, or of a result and its runs."""
        runs = runs_behind(self._notebook, record) if record.kind == "result" else []
        owners = [owner.id for owner in (record, *runs) if snapshot_path(self._notebook, owner.id).is_file()]
        return Markup("".join(self._show(figure) for owner in owners for figure in self._figures.rendered(owner)))

    def inline(self, text: str) -> Markup:
        """Plain text as HTML, with its values filled in."""
        pieces = re.split(REFERENCE, text, flags=re.DOTALL)
        return Markup(
            "".join(html_of(self.value(piece)) if index % 2 else escape(piece) for index, piece in enumerate(pieces))
        )

    def block(self, text: str) -> str:
        try:
            reference = parse(text)
            if reference.verb == "table":
                table = table_for(self._notebook, reference)
                self.quoted.update(table.records)
                return self._rooted(render("table.html", table=table, numeric=table.numeric, record_url=record_url))
            owners, name = figure_named(self._notebook, reference.target)
            figures = [figure for owner in owners for figure in self._figures.rendered(owner)]
            withheld = [figure for figure in figures if figure["name"] is None]
            figures = withheld or chosen(figures, [figure["name"] for figure in figures], name, reference.target)
        except UserError as error:
            return html_of(self._unresolved(text, error))
        self.quoted.update(record for figure in figures for record in figure["records"])
        return "<div>" + "".join(map(self._show, figures)) + "</div>"

    def value(self, text: str) -> Element:
        try:
            reference = parse(text)
            if reference.verb != "value":
                raise UserError(f"A {reference.verb} needs a paragraph of its own, with a blank line on each side.")
            found = quote(self._notebook, reference)
        except UserError as error:
            return self._unresolved(text, error)
        self.quoted.add(found.record.id)
        link = Element(
            "a", {"class": "tb-value", "href": self._root + record_url(found.record.id), "title": found.origin}
        )
        link.text = AtomicString(found.text + (f" ({found.standing})" if found.standing else ""))
        return link

    def _show(self, figure: Json) -> str:
        self._has_figures = True
        self._paths += figure["files"]
        self._figures.files |= figure["files"]
        self._figures.templates.update(figure["templates"])
        self._figures.has_charts |= bool(figure["files"])
        return self._rooted(figure["html"])

    def _rooted(self, html: str) -> str:
        return html.replace(ROOT, self._root)

    def _unresolved(self, text: str, error: UserError) -> Element:
        written = f"{{{{ {' '.join(text.split())} }}}}"
        remedy = "Correct the reference, or put it in backticks to show it as text."
        finding = Finding("error", "reference-unresolved", None, self._file, written, error.message, remedy)
        if finding not in self._figures.findings:
            self._figures.findings.append(finding)
        element = Element("code")
        element.text = AtomicString(written)
        return element
