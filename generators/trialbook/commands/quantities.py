"""Quantities as people type them on a command line."""

import re
from typing import Any

import click

_SEED = r"(0[xX][0-9a-fA-F]+|\d+)"


class Quantity(click.ParamType):
    """A positive number with an optional unit, such as 90m or 4GB."""

    def __init__(self, name: str, units: dict[str, int]) -> None:
        self.name, self.units = name, units

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", str(value).lower())
        if not match or match[2] not in self.units or not float(match[1]):
            self.fail(
                f"{value!r} is not a positive number with one of the units {', '.join(filter(None, self.units))}."
            )
        amount = float(match[1]) * self.units[match[2]]
        return int(amount) if amount.is_integer() else amount


DURATION = Quantity("duration", {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400})
SIZE = Quantity("size", {"mb": 10**6, "gb": 10**9, "tb": 10**12, "mib": 2**20, "gib": 2**30, "tib": 2**40})


class Seeds(click.ParamType):
    """FIRST-LAST or FIRST+COUNT, as the `first` and `count` of a record."""

    name = "seeds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> dict[str, Any]:
        from trialbook.records.seeds import parse_seed

        match = re.fullmatch(rf"{_SEED}(-|\+){_SEED}", value)
        if not match:
            self.fail(f"{value!r} is neither FIRST-LAST, such as 0-4, nor FIRST+COUNT, such as 0xa000+64.")
        first, other = parse_seed(match[1]), parse_seed(match[3])
        count = other if match[2] == "+" else other - first + 1
        if count < 1:
            self.fail(f"{value!r} holds no seed.")
        return {"first": first if match[1].isdigit() and first < 2**53 else match[1], "count": count}
