"""Taking authors and repository links out of an export, without touching anything that a hash covers."""

import re
from typing import Any

from trialbook.errors import UserError
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json

_FORGES = r"(?:https?://|git@)?(?:[\w-]+\.)*(?:github\.(?:com|io)|gitlab\.com|bitbucket\.org|codeberg\.org|osf\.io)"
_PROSE: tuple[str, ...] = (
    "title",
    "claim",
    "mechanism",
    "falsifiedIf",
    "evidence",
    "description",
    "outside",
    "summary",
    "action",
)
_PROSE += (
    "limitations",
    "validation",
    "notes",
    "retraction",
    "details",
    "tags",
    "stages",
    "parameters",
    "excludedRuns",
)
# The lines of a log entry that name people, with any list under them.
_CREDIT = re.compile(r"^[ \t]*(?:owner|authors?|contributors):.*\n(?:[ \t]*- .*\n)*", re.MULTILINE | re.IGNORECASE)
# A commit's hash leads to its repository through any code search.
_IDENTIFYING = ("authors", "registration", "url", "commit", "commits")


class Anonymiser:
    def __init__(self, notebook: Notebook, repository: str | None, site_author: str | None) -> None:
        authors = (author for record in notebook.records.values() for author in record.data.get("authors", []))
        people = {author["name"] for author in authors if author.get("kind", "human") in ("human", "mixed")}
        names = sorted(filter(None, {*people, site_author}), key=len, reverse=True)
        places = [_FORGES, *([re.escape(repository.rstrip("/"))] if repository else [])]
        self._links = re.compile(rf"(?:{'|'.join(places)})(?:[/:][^\s)\]>\"']*)?", re.IGNORECASE)
        self._names = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?!\w)")

    def text(self, text: str) -> str:
        unlinked = re.sub(rf"\[([^\]]*)\]\(\s*(?i:{self._links.pattern})[^)]*\)", r"\1", text)
        return self._names.sub("(name removed)", self._links.sub("(link removed)", unlinked))

    def page(self, markdown: str) -> str:
        return self.text(_CREDIT.sub("", markdown))

    def reveals(self, text: str) -> str | None:
        found = self._names.search(text) or self._links.search(text)
        return found[0] if found else None

    def record(self, stored: Json) -> Json:
        if not stored["format"].startswith("trialbook-"):
            raise UserError(f"Records in the format {stored['format']} hash their author, so cannot be made anonymous.")
        for holder in (stored, stored.get("source", {}), *stored.get("stages", [])):
            for key in _IDENTIFYING:
                holder.pop(key, None)
        for version in stored.get("versions", []):
            if "reason" in version:
                version["reason"] = self.text(version["reason"])
        for gate in (*stored.get("gates", []), *stored.get("postHoc", {}).get("gates", [])):
            if "attested" in gate and "statement" in gate:
                gate["statement"] = self.text(gate["statement"])
        cleaned = stored | {key: self._everywhere(stored[key]) for key in _PROSE if key in stored}
        return cleaned | ({"tags": list(dict.fromkeys(cleaned["tags"]))} if "tags" in cleaned else {})

    def _everywhere(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._everywhere(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._everywhere(item) for item in value]
        return self.text(value) if isinstance(value, str) else value
