"""One record, whichever format it was stored in."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from trialbook.findings import Finding, Severity
from trialbook.records.kinds import parse_time

Json = dict[str, Any]


@dataclass(eq=False)
class Record:
    id: str
    kind: str
    path: Path
    file: str  # the path from the notebook's root, as findings show it
    stored: Json = field(repr=False)  # the JSON as it is on disk
    data: Json = field(repr=False)  # the same in Trialbook's format; for our own records, the same object
    title: str = ""
    # Upstream's records state what ours derive: status, validity, assessment, tier and data role, in its own words.
    attested: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def short_id(self) -> str:
        """The last eight digits, which name the record in any command."""
        return self.id[-8:]

    @property
    def upstream(self) -> bool:
        return self.data is not self.stored

    @property
    def retracted(self) -> bool:
        return "retraction" in self.data

    @property
    def created(self) -> datetime:
        return parse_time(self.data["createdAt"])

    def finding(self, severity: Severity, code: str, field: str, message: str, remedy: str = "") -> Finding:
        return Finding(severity, code, self.id, self.file, field, message, remedy)


def without_blanks(value: Any) -> Any:
    """Our format leaves out what is unknown or empty, where others write null or an empty list."""
    if isinstance(value, list | tuple):
        return [without_blanks(item) for item in value]
    if isinstance(value, dict):
        cleaned = {key: without_blanks(item) for key, item in value.items()}
        return {key: item for key, item in cleaned.items() if item not in (None, "", [], {})}
    return value
