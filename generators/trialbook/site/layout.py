"""Where things are, in the docs folder and in the built site."""

from pathlib import Path

PACKAGE = Path(__file__).parent

HOME = "index.md"
EXPLANATIONS = "explanations"
APPROACHES = "approaches"
LOG = "log"
GLOSSARY = "glossary.md"

RECORDS = "records"
RECORDS_INDEX = f"{RECORDS}/index.md"
ASSETS = "assets/trialbook"

# Templates start their links with this, so that a fragment rendered once serves pages at any depth.
ROOT = "trialbook:/"

OVERVIEW_MARKER = "<!-- trialbook: overview -->"
REFERENCE_MARKER = "<!-- trialbook: reference -->"


def record_url(record_id: str) -> str:
    return f"{RECORDS}/{record_id}.html"


def rooted(markup: str, url: str) -> str:
    """Make links relative to the page at `url`, so that the site can be moved. Text has its quotes escaped."""
    return markup.replace(f'href="{ROOT}', 'href="' + "../" * url.count("/"))
