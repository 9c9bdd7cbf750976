"""What lists, links and headings say of each record."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from trialbook.checks.audit import Audit
from trialbook.checks.standing import Standing
from trialbook.findings import Finding
from trialbook.records.kinds import ID_PATTERN, KINDS
from trialbook.records.protocol import complete, protocol_of
from trialbook.records.record import Json, Record
from trialbook.site import layout, text
from trialbook.stats import wording

_NOT_SEARCHED = ("$schema", "format")
_FREE_FORM = ("metrics", "parameters", "packages", "tools", "details")  # their keys are the author's words too


@dataclass(frozen=True)
class Place:
    """A page that can be linked to."""

    url: str
    title: str
    label: str


@dataclass(eq=False)
class Entry:
    record: Record
    id: str
    kind: str
    label: str
    url: str
    title: str  # without the kind that a run's or result's own title starts with
    standing: Standing
    findings: list[Finding]
    protocol: Json | None
    lead: str
    words: str  # all of its text
    tags: list[str] = field(default_factory=list)
    approach: str | None = None
    mentions: list[str] = field(default_factory=list)  # ids in its prose
    mentioned_in: list[Place] = field(default_factory=list)

    @property
    def marks(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "mark"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def set_aside(self) -> str | None:
        """Why a page that quotes this record must be flagged."""
        if self.record.retracted or self.standing.status == "superseded":
            return self.standing.status
        return "invalidated" if self.standing.validity == "invalid" and self.kind != "experiment" else None


class Catalogue:
    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.notebook = audit.notebook
        self.entries: dict[str, Entry] = {}
        self.of_kind: dict[str, list[Entry]] = {}  # oldest first
        self.of_approach: defaultdict[str, list[Entry]] = defaultdict(list)
        self.approaches: dict[str, Place] = {}  # those that have a page
        self.findings = list(audit.findings)  # the build adds its warnings about written pages
        self._protocols: dict[tuple[str, str | None], Json | None] = {}
        for kind in KINDS:  # what a record inherits from comes before it
            self.of_kind[kind] = [self._add(record) for record in self.notebook.of_kind(kind)]
        for entry in self.entries.values():
            self._find_mentions(entry)
        self.newest_first = sorted(self.entries.values(), key=lambda entry: entry.record.created)[::-1]

    def all(self, records: list[Record]) -> list[Entry]:
        return [self.entries[record.id] for record in records]

    def _add(self, record: Record) -> Entry:
        label = KINDS[record.kind].label
        protocol = self._protocol(record)
        entry = self.entries[record.id] = Entry(
            record,
            record.id,
            record.kind,
            label,
            layout.record_url(record.id),
            record.title if "title" in record.data else record.title.removeprefix(f"{label}: "),
            self.audit.standing(record.id),
            self.audit.about(record.id),
            protocol,
            _lead(record, protocol),
            _words(record),
        )
        if record.kind == "result" and entry.set_aside:
            entry.lead = f"This result is {entry.set_aside} and no longer counts. It read: {entry.lead}"
        parent_ids = protocol.get("theories", []) if protocol and record.kind == "experiment" else []
        parents = [self.entries[key] for key in (*parent_ids, record.data.get("experiment")) if key in self.entries]
        tags = [*record.data.get("tags", []), *(tag for parent in parents for tag in parent.tags)]
        entry.tags = list(dict.fromkeys(" ".join(tag.split()) for tag in tags))
        entry.approach = record.data.get("approach") or next(filter(None, (item.approach for item in parents)), None)
        if entry.approach:
            self.of_approach[entry.approach].append(entry)
        return entry

    def _protocol(self, record: Record) -> Json | None:
        if record.kind == "experiment":
            return complete(record.data["protocol"])
        if record.kind not in ("run", "result"):
            return None
        version = (record.data["experiment"], record.data.get("protocolSha256"))
        if version not in self._protocols:
            self._protocols[version] = protocol_of(self.notebook, record)
        return self._protocols[version]

    def _find_mentions(self, entry: Entry) -> None:
        linked = {entry.id, *(link.target for link in self.notebook.links(entry.id))}
        found = dict.fromkeys(ID_PATTERN.findall(entry.words))
        entry.mentions = [key for key in found if key in self.entries and key not in linked]
        for key in entry.mentions:
            self.entries[key].mentioned_in.append(Place(entry.url, entry.title, entry.label))


def _words(record: Record) -> str:
    """Sentences come before names and hashes, so that a search's snippet is likely to be one."""
    fields = {key: value for key, value in record.stored.items() if key not in _NOT_SEARCHED}
    # Each version is a whole copy of the protocol, apart from its hash and reason.
    fields["versions"] = [[version["sha256"], version.get("reason")] for version in fields.get("versions", [])]
    strings: dict[str, None] = {}
    _collect(fields, strings, keys=False)
    own = [string for string in strings if string not in (record.id, record.title)]
    return " · ".join(sorted(own, key=lambda string: " " not in string))


def _collect(value: Any, strings: dict[str, None], keys: bool) -> None:
    if keys and isinstance(value, dict):
        strings.update(dict.fromkeys(value))
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, str):
            strings[item] = None
        elif isinstance(item, (dict, list)):
            _collect(item, strings, keys or key in _FREE_FORM)


def _lead(record: Record, protocol: Json | None) -> str:
    data = record.data
    if record.kind == "result":
        return wording.verdict_sentence(data, protocol["design"]["unit"] if protocol else "unit")
    if record.kind == "experiment" and protocol:
        arms = ", ".join(arm["name"] for arm in protocol["arms"])
        return text.shorten(protocol.get("hypothesis") or f"Compares {arms}.")
    if record.kind == "run":
        return _run_lead(data)
    if record.kind == "lease":
        return f"{wording.counted(int(data['count']), 'seed')} for {data['role']} use, in the space “{data['space']}”."
    if record.kind == "dataset":
        return text.shorten(data.get("description") or f"Data for {data['role']} use, known by its hash.")
    if record.kind == "machine":
        parts = [wording.counted(int(data["logicalCpus"]), "logical processor")] if "logicalCpus" in data else []
        parts += [f"{text.size(data['memoryBytes'])} of memory"] if "memoryBytes" in data else []
        return f"A {data.get('system', '')} machine{' with ' if parts else ''}{' and '.join(parts)}."
    return text.shorten(data.get("claim") or data.get("summary", ""))


def _run_lead(data: Json) -> str:
    if "imported" in data:
        return f"Imported from {data['imported']['source']}: the work was done before this notebook knew of it."
    state = {
        "running": "Still running",
        "detached": "Handed to a cluster, and not yet collected",
        "waiting": "Waiting for its next stage",
        "over-limit": "Stopped at a limit",
    }.get(data["state"], data["state"].capitalize())
    seconds = [stage["wallSeconds"] for stage in data.get("stages", []) if "wallSeconds" in stage]
    spent = f" after {text.duration(sum(seconds))}" if seconds else ""
    reason = f" Why it stopped: {data['stopReason']}" if "stopReason" in data and data["state"] != "completed" else ""
    return text.shorten(f"{state}{spent}.{reason}")
