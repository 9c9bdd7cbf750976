"""The snapshots that nobody has to ask for."""

from contextlib import suppress

from trialbook.errors import UserError
from trialbook.figures.reading import Reader
from trialbook.figures.snapshots import take_snapshot
from trialbook.figures.sources import runs_behind
from trialbook.figures.store import read_snapshot, spec_names
from trialbook.records.notebook import Notebook
from trialbook.records.record import Record


def snapshot_result(notebook: Notebook, result: Record) -> None:
    """Snapshot a result and its runs, and take again each figure that caught one of those runs still going."""
    reader = Reader(notebook, working=True)
    for record in (result, *runs_behind(notebook, result)):
        take_snapshot(reader, record.id)
    for name in spec_names(notebook):
        with suppress(UserError):  # `check` reports a broken figure, which must not stand in a verdict's way
            parts = [part for figure in read_snapshot(notebook, name).values() for part in figure["parts"].values()]
            if any(
                "partial" in part and part["selection"]["source"]["record"] in result.data["runs"] for part in parts
            ):
                take_snapshot(reader, name)
