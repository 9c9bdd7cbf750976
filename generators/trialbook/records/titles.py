"""Titles for the records that do not need one of their own."""

import textwrap

from trialbook.records.kinds import KINDS
from trialbook.records.record import Record
from trialbook.records.seeds import SeedRange

_LONGEST = 120


def title_of(record: Record, known: dict[str, Record]) -> str:
    data = record.data
    if "title" in data:
        return data["title"]
    if record.kind in ("run", "result") and data["experiment"] in known:
        return f"{KINDS[record.kind].label}: {known[data['experiment']].title}"
    if record.kind == "lease" and "first" in data and data["count"]:
        return f"Seeds {SeedRange.of(data)}"
    if record.kind == "machine":
        return ", ".join(data[key] for key in ("cpu", "system") if key in data) or record.id
    if text := data.get("claim") or data.get("summary"):
        shortened = textwrap.shorten(text[: 4 * _LONGEST], _LONGEST, placeholder="…")
        return shortened if shortened.strip("…") else text[:_LONGEST] + "…"  # text without spaces, such as Chinese
    return record.id
