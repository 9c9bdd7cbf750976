"""The kinds of record, their folders and their ids."""

import hashlib
import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime


@dataclass(frozen=True)
class Kind:
    name: str
    label: str
    folder: str
    prefix: str
    named: bool  # whether its ids hold words of the title, or only a time
    retracted: str = "withdrawn"  # the status after `retract`

    @property
    def format(self) -> str:
        return f"trialbook-{self.name}-v1"


KINDS = {
    kind.name: kind
    for kind in (
        Kind("theory", "Theory", "theories", "TH", named=True, retracted="abandoned"),
        Kind("experiment", "Experiment", "experiments", "EX", named=True, retracted="abandoned"),
        Kind("run", "Run", "runs", "RUN", named=False, retracted="invalidated"),
        Kind("result", "Result", "results", "RS", named=False),
        Kind("lease", "Seed lease", "seeds/leases", "SL", named=False),
        Kind("dataset", "Dataset", "datasets", "DS", named=True),
        Kind("machine", "Machine profile", "system-profiles", "MACH", named=False),
        Kind("contribution", "Contribution", "contributions", "CT", named=False),
    )
}
_KIND_OF_PREFIX = {kind.prefix: kind.name for kind in KINDS.values()}

ID_PATTERN = re.compile(r"(?:(?:TH|EX|DS)-\d{8}(?:-[a-z0-9]+)+|(?:RUN|RS|CT|SL|MACH)-\d{8}T\d{6}Z)-[0-9a-f]{8}")
_SLUG_LENGTH = 40


def kind_of_id(text: str) -> str | None:
    """The kind that an id names, or None for text that is no id."""
    return _KIND_OF_PREFIX[text.partition("-")[0]] if ID_PATTERN.fullmatch(text) else None


def new_id(kind: str, at: str, title: str = "", *, after: str = "") -> str:
    """The ending is random, or follows from the id `after`, so that two clones need no shared counter."""
    ending = hashlib.sha256(after.encode()).hexdigest()[:8] if after else secrets.token_hex(4)
    moment = parse_time(at).astimezone(UTC)
    middle = f"{moment:%Y%m%d}-{slug(title) or kind}" if KINDS[kind].named else f"{moment:%Y%m%dT%H%M%SZ}"
    return f"{KINDS[kind].prefix}-{middle}-{ending}"


def slug(title: str) -> str:
    """The title's first words in lower-case ASCII, joined by hyphens. It is empty if there are none."""
    letters = "".join(letter for letter in unicodedata.normalize("NFKD", title) if not unicodedata.combining(letter))
    words = "-".join(re.findall(r"[a-z0-9]+", letters.lower()))
    return words if len(words) <= _SLUG_LENGTH else words[: _SLUG_LENGTH + 1].rsplit("-", 1)[0]


def now() -> str:
    return format_time(datetime.now(UTC))


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    """Our own times always have a zone. Upstream's may not, and are then taken as UTC."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
