"""The Jinja templates of figures and tables."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

# Stands for the way to the site's root in cached HTML. Users' text is escaped, so it can never hold this.
ROOT = Markup("<root>")


@cache
def _environment() -> Environment:
    loader = FileSystemLoader(Path(__file__).parent / "templates")
    return Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(root=ROOT, **values)


def record_url(record_id: str) -> str:
    return f"records/{record_id}.html"
