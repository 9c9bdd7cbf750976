"""The files of a new notebook."""

import json
from pathlib import Path

from trialbook.files import write_bytes, write_text
from trialbook.records.notebook import Notebook
from trialbook.records.writing import write_schemas
from trialbook.site.starters import start_docs


def make_notebook(root: Path, name: str) -> list[str]:
    """Write whatever is missing, and return advice about files that were left as they are."""
    advice = []
    config = root / "mkdocs.yml"
    if not config.exists():
        write_text(config, mkdocs_config(name))
    elif b"trialbook" not in config.read_bytes():
        advice.append(f"{config} was already there: add `trialbook` to its plugins.")
    write_schemas((root / "records").resolve())
    start_docs(Notebook(root / "records").docs, name)
    # The leading slash matters: a bare `runs/` would hide records/runs too. A kill can leave a partial file.
    _add_lines(root / ".gitignore", ["/runs/", "/site/", ".*.partial"])
    return advice


def mkdocs_config(name: str) -> str:
    return f"site_name: {json.dumps(name, ensure_ascii=False)}\ntheme:\n  name: material\nplugins:\n  - trialbook\n"


def _add_lines(path: Path, lines: list[str]) -> None:
    content = path.read_bytes() if path.exists() else b""
    if lacking := [line.encode() for line in lines if line.encode() not in content.splitlines()]:
        ending = b"" if content.endswith(b"\n") or not content else b"\n"
        write_bytes(path, content + ending + b"".join(line + b"\n" for line in lacking))
