"""Front matter of explanations, approaches and log entries, where MkDocs would misread it without a word."""

import re
from typing import Any

import yaml

from trialbook.errors import UserError

FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(\w.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
MAX_FRONT_MATTER = 64_000  # characters
_SHOWN = ("title", "summary", "authors", "tags", "date")


def split_page(text: str, file: str) -> tuple[str, dict[str, Any]]:
    """The Markdown, and the front matter with its keys in lower case.

    MkDocs shows faulty front matter as text, and takes a first line such as "Result: a gain" out of the page.
    """
    match = FRONT_MATTER.match(text)
    if match is None or ":" not in match[1]:
        return text, {}
    if len(match[1]) > MAX_FRONT_MATTER:
        raise UserError(f"{file}: its front matter is longer than the limit of {MAX_FRONT_MATTER:,} characters.")
    hint = "Put a value in double quotes if it holds a colon or starts with a brace."
    try:
        typed, as_text = (yaml.load(match[1], loader) for loader in (yaml.SafeLoader, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise UserError(f"{file}: its front matter is not YAML: {' '.join(str(error).split())}. {hint}") from error
    if not isinstance(typed, dict):
        raise UserError(f"{file}: its front matter is not a list of `name: value` lines.")
    # What is shown stays as it was typed. YAML would make False of the tag `no`, and 1.1 of the title 1.10.
    shown = {key.casefold(): value for key, value in as_text.items() if key.casefold() in _SHOWN and value}
    for key, value in shown.items():
        items = value if isinstance(value, list) and key in ("authors", "tags") else [value]
        if not all(isinstance(item, str) for item in items):
            raise UserError(f"{file}: `{key}` in its front matter must be text. {hint}")
    others = {key: value for key, value in typed.items() if str(key).casefold() not in _SHOWN}
    return text[match.end() :], others | shown
