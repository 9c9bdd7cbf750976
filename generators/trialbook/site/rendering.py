"""The Jinja environment: Trialbook's templates, and a site's own in their place."""

import marshal
import shlex
import sys
from collections.abc import Callable, MutableMapping
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from jinja2 import BytecodeCache, Environment, FileSystemLoader, TemplateSyntaxError, Undefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from trialbook.cache import cached, source_hash
from trialbook.errors import UserError
from trialbook.records.kinds import KINDS, format_time
from trialbook.records.record import Json
from trialbook.records.seeds import SEALED_ROLES
from trialbook.site import inline, layout, nested, text
from trialbook.site.badges import badges_of, tone_of
from trialbook.site.catalogue import Catalogue
from trialbook.site.log import tally
from trialbook.site.overviews import INDEXES, REPORTS
from trialbook.stats import wording


class _Environment(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja tries an attribute before a key. For JSON that is slow, and wrong for a key called `items`."""
        found = obj.get(attribute, nested.MISSING) if isinstance(obj, dict) else getattr(obj, attribute, nested.MISSING)
        return self.undefined(obj=obj, name=attribute) if found is nested.MISSING else found

    def make_globals(self, d: MutableMapping[str, Any] | None) -> dict[str, Any]:
        """A plain dictionary, since every render copies it."""
        return {**self.globals, **(d or {})}


class CompiledTemplates(BytecodeCache):
    """Compiling the templates takes longer than rendering hundreds of pages, so their code is kept, by their text."""

    def get_bucket(self, environment: Environment, name: str, filename: str | None, source: str) -> Bucket:
        def compiled() -> str:
            return marshal.dumps(environment.compile(source, name, filename)).hex()

        setup = [sys.version, jinja2.__version__, source_hash("site/rendering.py"), sorted(environment.extensions)]
        bucket = Bucket(environment, name, "")
        bucket.code = marshal.loads(bytes.fromhex(cached("templates", [setup, name, filename, source], compiled)))
        return bucket


class Templates:
    def __init__(self, catalogue: Catalogue, overrides: list[Path]) -> None:
        self.linker = inline.Linker(catalogue)
        loader = FileSystemLoader([*overrides, layout.PACKAGE / "templates"], encoding="utf-8-sig")
        self._jinja = _Environment(
            loader=loader,
            bytecode_cache=CompiledTemplates(),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.filters |= {
            "linked": self.linker.text,
            "value": self.linker.value,
            "definitions": self.linker.definitions,
            "number": inline.number,
            "observed": inline.observed,
            "paragraphs": text.paragraphs,
            "shorten": text.shorten,
            "words": text.words,
            "times": text.times,
            "day": text.day,
            "minute": text.minute,
            "instant": format_time,
            "duration": inline.duration,
            "size": inline.size,
            "cells": inline.cells,
            "commands": inline.commands,
            "exactly": inline.exactly,
            "shell": shlex.join,
            "quoted": partial(quote, safe="", errors="replace"),
            "text_of": text.text_of,
            "by_depth": nested.by_depth,
            "stated": lambda pairs: [pair for pair in pairs if not isinstance(pair[1], Undefined | None)],
            "tally": tally,
            "by_metric": _by_metric,
            "counted": wording.counted,
            "tone": tone_of,
            "grid": nested.as_grid,
            # These look the same wherever they stand, and so are rendered once.
            "badge": self._once("badge"),
            "badges": self._once("badges"),
            "link": self._once("link"),
            "dated_link": self._once("dated_link"),
            "row": self._once("row"),
        }
        self.sections = self._once("sections")
        self._jinja.tests["flat"] = nested.is_flat
        self._jinja.globals |= {
            "ROOT": layout.ROOT,
            "KINDS": KINDS,
            "SEALED_ROLES": SEALED_ROLES,
            "INDEXES": INDEXES,
            "REPORTS": REPORTS,
            "catalogue": catalogue,
            "badges_of": badges_of,
            "wording": wording,
        }

    def render(self, name: str, /, **context: Any) -> Markup:
        try:
            return Markup(self._jinja.get_template(name).render(context))
        except TemplateSyntaxError as error:
            raise UserError(f"{error.filename}: line {error.lineno}: {error.message}") from error

    def _once(self, macro: str) -> Callable[..., Markup]:
        return cache(lambda *values: getattr(self._jinja.get_template("fragments.html").module, macro)(*values))


def _by_metric(summaries: list[Json]) -> dict[str, list[Json]]:
    """In the protocol's order, which Jinja's `groupby` would lose."""
    groups: dict[str, list[Json]] = {}
    for summary in summaries:
        groups.setdefault(summary["metric"], []).append(summary)
    return groups


def error_page(message: str) -> str:
    """What `mkdocs serve` shows in place of every page while the notebook has an error."""
    jinja = Environment(loader=FileSystemLoader(layout.PACKAGE / "templates"), autoescape=True)
    return jinja.get_template("error.html").render(message=message)
