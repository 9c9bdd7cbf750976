"""Where two JSON values differ."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from trialbook.records.schema import field_name


@dataclass(frozen=True)
class Change:
    field: str
    before: Any  # None where the field was added
    after: Any  # None where it was removed

    def is_within(self, tolerance: float) -> bool:
        """Whether both are numbers, apart by no more than this share of their size."""
        are_numbers = all(type(value) in (int, float) and abs(value) < 1e300 for value in (self.before, self.after))
        return are_numbers and math.isclose(self.before, self.after, rel_tol=tolerance)


def differences(before: Any, after: Any, path: tuple[str | int, ...] = ()) -> Iterator[Change]:
    if repr(before) == repr(after):  # `==` would take true for 1
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from differences(before.get(key), after.get(key), (*path, key))
    elif isinstance(before, list) and isinstance(after, list):
        for index in range(max(len(before), len(after))):
            old, new = (items[index] if index < len(items) else None for items in (before, after))
            yield from differences(old, new, (*path, index))
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield Change(field_name(path), before, after)
