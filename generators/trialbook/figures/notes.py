"""What a reader must be told about a snapshot: that it is partial, thinned or unchecked, and what it cannot show."""

from trialbook.records.kinds import parse_time
from trialbook.records.record import Json
from trialbook.stats.wording import counted


def alerts_on(parts: list[Json]) -> list[str]:
    """What changes how far the figure can be trusted."""
    alerts = []
    if times := [part["partial"] for part in parts if "partial" in part]:
        alerts.append(f"Partial: taken on {parse_time(min(times)):%Y-%m-%d at %H:%M} UTC, before the run had finished.")
    if files := [file["path"] for part in parts if part.get("retained") is False for file in part["files"]]:
        alerts.append(f"Unverified: {', '.join(dict.fromkeys(files))} was not retained, so this cannot be checked.")
    return alerts + list(dict.fromkeys(part["absent"] for part in parts if "absent" in part))


def remarks_on(parts: list[Json]) -> list[str]:
    remarks = []
    thinned = [part for part in parts if "thinned" in part]
    for method in dict.fromkeys(part["thinned"]["method"] for part in thinned):
        alike = [part for part in thinned if part["thinned"]["method"] == method]
        before = sum(part["thinned"]["from"] for part in alike)
        after = sum(len(next(iter(part["columns"].values()))) for part in alike)
        remarks.append(f"Thinned from {before:,} points to {after:,} by {method}.")
    if missing := sum(part.get("missing", 0) for part in parts):
        remarks.append(f"{counted(missing, 'row')} had no value to draw.")
    if nonpositive := sum(part.get("nonpositive", 0) for part in parts):
        remarks.append(f"A log scale has no place for {counted(nonpositive, 'value')} at or below zero.")
    return remarks


def notes_on(parts: list[Json]) -> list[str]:
    return alerts_on(parts) + remarks_on(parts)
