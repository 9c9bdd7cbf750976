"""The workflow that publishes a notebook on GitHub Pages."""

import json
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from trialbook.files import write_text

WORKFLOW = Path(".github", "workflows", "pages.yml")


def add_workflow(root: Path) -> list[str]:
    """Write it unless it is there, and return what is left for the user to do."""
    path, source = root / WORKFLOW, _installed_from()
    if path.exists():
        return [f"{path} was already there, and is left as it is."]
    template = Path(__file__).with_name("github-pages.yml").read_text(encoding="utf-8")
    write_text(path, template.replace("SOURCE_HERE", json.dumps(source or "${{ vars.TRIALBOOK_SOURCE }}")))
    advice = [f"Wrote {path}. In the repository's settings, choose GitHub Actions as the source of Pages."]
    if source is None:
        advice.append(
            "This Trialbook was not installed from a public git address. Set the repository variable TRIALBOOK_SOURCE "
            "to one, as git+https://ADDRESS@COMMIT, or to the path of a wheel that you commit."
        )
    return advice


def _installed_from() -> str | None:
    """Never the bare name, under which a package index may hold somebody else's code."""
    origin = json.loads(distribution("trialbook").read_text("direct_url.json") or "{}")
    address, commit = urlsplit(origin.get("url", "")), origin.get("vcs_info", {}).get("commit_id")
    is_public = address.scheme == "https" and "@" not in address.netloc
    return f"git+{address.geturl()}@{commit}" if commit and is_public else None
