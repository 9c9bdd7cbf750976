"""A finished match in numbers: `analysis.json`, and the tables that `play` prints."""

from typing import Any

import numpy as np
from tabulate import tabulate

from playout.matches.arms import Match
from playout.matches.journal import Portion
from playout.matches.rows import SUMMARISED

_FAULTS = ("illegal", "incomplete", "censored")
_MOST_DIFFERENCES = 1024  # listed game by game


def analyse(match: Match, portions: list[Portion]) -> dict[str, Any]:
    """The `arms` and `contrasts` of `analysis.json`."""
    # SciPy is slow to import, and nothing needs it before the last game ends.
    from trialbook.stats.contrasts import paired
    from trialbook.stats.summary import summarise

    arms, scores = {}, {}
    for index, arm in enumerate(match.arms):
        own = sorted((portion for portion in portions if portion.arm == index), key=lambda part: part.seeds.start)
        numbers = {name: np.concatenate([portion.numbers[name] for portion in own]) for name in own[0].numbers}
        scores[arm.label] = numbers["score"]
        arms[arm.label] = {"games": len(match.seeds)} | {
            name: summarise(values) if name in SUMMARISED else values.sum().item() for name, values in numbers.items()
        }
    candidate, *comparators = scores
    contrasts = []
    for comparator in comparators:
        contrast = {"candidate": candidate, "comparator": comparator, "metric": "score"}
        contrasts.append(contrast | paired(scores[candidate], scores[comparator]))
        if len(match.seeds) <= _MOST_DIFFERENCES:
            contrasts[-1]["differences"] = (scores[candidate] - scores[comparator]).tolist()
    return {"arms": arms, "contrasts": contrasts}


def arm_timings(match: Match, portions: list[Portion]) -> dict[str, Any]:
    timings = {}
    for index, arm in enumerate(match.arms):
        own = [portion for portion in portions if portion.arm == index]
        seconds = sum(portion.cpu_seconds for portion in own)
        decisions = sum(int(portion.numbers["moves"].sum()) for portion in own)
        timings[arm.label] = {"cpuSeconds": seconds, "cpuMsPerDecision": 1000 * seconds / max(1, decisions)}
    return timings


def tables(analysis: dict[str, Any]) -> str:
    faults = [fault for fault in _FAULTS if any(fault in arm for arm in analysis["arms"].values())]
    arms = [
        {
            "arm": label,
            "games": f"{arm['games']:,}",
            "mean score": _rounded(arm["score"]["mean"]),
            "sd": _rounded(arm["score"]["sd"]),
            "median": _rounded(arm["score"]["median"]),
            "mean moves": _rounded(arm["moves"]["mean"]),
            **{fault: f"{arm.get(fault, 0):,}" for fault in faults},
            "CPU ms a move": f"{analysis['timing']['arms'][label]['cpuMsPerDecision']:.3g}",
        }
        for label, arm in analysis["arms"].items()
    ]
    contrasts = [_contrast_row(contrast) for contrast in analysis["contrasts"]]
    return "\n\n".join(_table(rows) for rows in (arms, contrasts) if rows)


def _contrast_row(contrast: dict[str, Any]) -> dict[str, str]:
    method = "bootstrap" if "bootstrapLower" in contrast else "t"
    return {
        "paired difference in score": f"{contrast['candidate']} - {contrast['comparator']}",
        "mean": _rounded(contrast["meanDelta"]),
        f"95% lower ({method})": _rounded(contrast.get(f"{method}Lower")),
        "95% upper": _rounded(contrast.get(f"{method}Upper")),
        **{outcome: f"{contrast[outcome]:,}" for outcome in ("wins", "ties", "losses")},
    }


def _table(rows: list[dict[str, str]]) -> str:
    return tabulate(rows, "keys", disable_numparse=True, colalign=["left", *["right"] * (len(rows[0]) - 1)])


def _rounded(number: float | None) -> str:
    return "none" if number is None else f"{number:,.2f}"
