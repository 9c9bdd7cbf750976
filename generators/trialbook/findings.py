"""What a check reports."""

from dataclasses import dataclass
from typing import Literal

# An error is a contradiction and stops the build. A mark is an unwelcome fact that stays beside the verdict.
# A warning is something that cannot be checked.
Severity = Literal["error", "mark", "warning"]


@dataclass(frozen=True)
class Finding:
    severity: Severity
    code: str
    record: str | None  # the id of the record that it is about
    file: str  # from the notebook's root
    field: str
    message: str  # what was found, and what was expected
    remedy: str

    def __str__(self) -> str:
        place = f"{self.file}: {self.field}" if self.field else self.file
        return f"{self.severity} [{self.code}] {place}: {self.message} {self.remedy}".rstrip()
