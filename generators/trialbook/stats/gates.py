"""Gates applied to statistics, and the outcome that they give."""

import operator
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

BOUNDS = {"t-bound": ("tLower", "tUpper"), "bootstrap-bound": ("bootstrapLower", "bootstrapUpper")}
CONTRAST_STATISTICS = (*BOUNDS, "mean", "halves", "worst-quartile")
ARM_STATISTICS = ("t-bound", "mean", "median", "sum", "min", "max")
_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_RAW_KEYS = {**BOUNDS, "mean": ("meanDelta",), "halves": ("firstHalfMeanDelta", "secondHalfMeanDelta")}


def error_rate(level: float, sides: int, family_size: int) -> float:
    """The error rate of each bound, after Bonferroni's correction."""
    return round(1 - level, 15) / family_size / sides  # in floating point, 1 - 0.95 is not quite 0.05


def gain_range(statistic: str, contrast: Json, better: str) -> tuple[float, float] | None:
    """The statistic's lowest and highest value as a gain, which is positive when the candidate is better."""
    worst_quartile = ("q25Delta" if better == "higher" else "q75Delta",)
    values = [contrast.get(key) for key in _RAW_KEYS.get(statistic, worst_quartile)]
    gains = [value if better == "higher" else 0 - value for value in values if value is not None]
    return (min(gains), max(gains)) if gains and contrast["n"] > 1 else None


def judge_contrast(gate: Json, contrast: Json) -> Json:
    """`gate` has its defaults filled in. Gives its status, what was observed, and any parts."""

    def judge(statistics: Json) -> Json:
        return _judge(gate, gain_range(gate["statistic"], statistics, contrast["better"]))

    if gate["everyCase"]:
        return _all_parts(gate, [{"name": case["case"], **judge(case)} for case in contrast.get("cases", [])])
    return judge(contrast)


def judge_arms(gate: Json, summaries: list[Json]) -> Json:
    def judge(summary: Json) -> Json:
        low, high = (summary.get(key) for key in BOUNDS.get(gate["statistic"], [gate["statistic"]] * 2))
        return _judge(gate, None if low is None or high is None else (low, high))

    if "arm" in gate:
        return judge(*summaries)
    return _all_parts(gate, [{"name": summary["arm"], **judge(summary)} for summary in summaries])


def _judge(gate: Json, values: tuple[float, float] | None) -> Json:
    if values is None:
        return {"status": "inconclusive", "observed": None}
    meets = _OPERATORS[gate["operator"]]
    worst, best = values if gate["operator"].startswith(">") else values[::-1]
    if meets(worst, gate["threshold"]):
        status = "pass"
    elif gate["statistic"] in BOUNDS:
        status = gate["unsettled"] if meets(best, gate["threshold"]) else "fail"
    else:
        status = "inconclusive" if "failThreshold" in gate and meets(worst, gate["failThreshold"]) else "fail"
    return {"status": status, "observed": worst}


def _all_parts(gate: Json, parts: list[Json]) -> Json:
    worst = min if gate["operator"].startswith(">") else max
    observed = worst((part["observed"] for part in parts if part["observed"] is not None), default=None)
    return {"status": _all_of(part["status"] for part in parts), "observed": observed, "parts": parts}


def _all_of(statuses: Iterable[str]) -> str:
    seen = set(statuses)
    return "fail" if "fail" in seen else "pass" if seen == {"pass"} else "inconclusive"


def statuses_of(gates: list[Json], role: str) -> list[str]:
    return [gate["status"] for gate in gates if gate.get("role", "deciding") == role]


def outcome_of(gates: list[Json]) -> str:
    if any(status != "pass" for status in statuses_of(gates, "validity")):
        return "inconclusive"
    deciding = statuses_of(gates, "deciding")
    return _all_of(deciding) if deciding else "not-applicable"


def assessment_of(gates: list[Json], contrasts: list[Json]) -> str:
    """A fail only says "not supported", unless a failed gate's own bounds put the candidate behind."""
    outcome = outcome_of(gates)
    if outcome != "fail":
        return "supported-as-tested" if outcome == "pass" else outcome
    failed = {
        gate.get("contrast")
        for gate in gates
        if gate["status"] == "fail" and gate["role"] == "deciding" and gate.get("operator", "").startswith(">")
        if gate["statistic"] in BOUNDS and not gate.get("everyCase") and gate["threshold"] >= 0
    }
    ranges = (
        gain_range("t-bound", contrast, contrast["better"]) for contrast in contrasts if contrast["name"] in failed
    )
    return "contradicted-as-tested" if any(bounds and bounds[1] < 0 for bounds in ranges) else "not-supported-as-tested"
