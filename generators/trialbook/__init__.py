"""A research notebook that cannot misreport."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trialbook.api import Book


def load(records: Path | str = "records") -> "Book":
    """Load and check a folder of records."""
    from trialbook.api import Book  # it loads pandas, which the commands must be able to start without

    return Book(records)
