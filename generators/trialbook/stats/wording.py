"""Numbers, gates and verdicts in plain words, the same in the terminal and on the site."""

import math
from collections.abc import Sequence
from typing import Any

from trialbook.stats.gates import BOUNDS

Json = dict[str, Any]

_OPERATORS = {">": "above", ">=": "at least", "<": "below", "<=": "at most"}
_ASSESSMENTS = {
    "supported-as-tested": "Supported as tested",
    "not-supported-as-tested": "Not supported as tested",
    "contradicted-as-tested": "Contradicted as tested",
    "inconclusive": "Inconclusive",
    "not-applicable": "Reported without a verdict",
}


def readable(value: float | None, *, signed: bool = False) -> str:
    """Whole numbers in full, and others to four significant digits or more. A small number never rounds to 0."""
    if value is None:
        return "not available"
    sign = "+" if signed and value else ""
    if abs(value) >= 1e15 or 0 < abs(value) < 1e-4:
        return f"{value:{sign}.4g}"
    if value == int(value) or abs(value) >= 1000:
        return f"{value or 0:{sign},.0f}"
    decimals = 3 - math.floor(math.log10(abs(value)))
    return f"{value:{sign},.{decimals}f}".rstrip("0").rstrip(".")


def observed_text(gate: Json) -> str:
    """With all the digits that it takes to show on which side of the threshold it lies."""
    observed, threshold = gate.get("observed"), gate["threshold"]
    if observed is None:
        return readable(None)
    rounded = float(readable(observed).replace(",", ""))
    is_faithful = (rounded > threshold, rounded < threshold) == (observed > threshold, observed < threshold)
    return readable(observed) if is_faithful else as_written(observed)


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 or noun.endswith("s") else "es" if noun.endswith(("sh", "ch", "x")) else "s"
    return f"{count:,} {noun}{ending}"


def level_text(contrast: Json) -> str:
    """Such as "one-sided 95%", for a computed contrast."""
    return f"{'one' if contrast['sides'] == 1 else 'two'}-sided {100 * contrast['level']:.5g}%"


def gate_text(gate: Json, contrasts: list[Json]) -> str:
    """The rule of a gate whose defaults are filled in. `contrasts` are the complete protocol's, or the result's."""
    if "attested" in gate:
        return gate["attested"]
    statistic, threshold = gate["statistic"], gate["threshold"]
    upward = gate["operator"].startswith(">")
    bound = f"the {'lower' if upward else 'upper'} {statistic.replace('-', ' ')} of the mean"
    if "contrast" in gate:
        contrast = next(contrast for contrast in contrasts if contrast["name"] == gate["contrast"])
        gain = f"gain in {contrast['metric']} of {contrast['candidate']} over {contrast['comparator']}"
        subject = {
            "mean": f"the mean {gain}",
            "halves": f"in both halves of the units, the mean {gain}",
            "worst-quartile": f"at the worst quartile, the {gain}",
        }.get(statistic, f"{bound} {gain}")
        scope = "for every case, " if gate.get("everyCase") else ""
    else:
        names = {"sum": "the total", "min": "the least", "max": "the greatest", "t-bound": bound}
        subject = f"{names.get(statistic, f'the {statistic}')} {gate['metric']}"
        scope = f"for {gate.get('arm', 'every arm')}, "
    text = f"{scope}{subject} is {_OPERATORS[gate['operator']]} {as_written(threshold)}"
    if "contrast" in gate and statistic in BOUNDS and upward and threshold < 0:
        text += f" (non-inferiority, with a margin of {as_written(-threshold)})"
    if "failThreshold" in gate:
        text += f" (inconclusive as far as {as_written(gate['failThreshold'])})"
    return text[0].upper() + text[1:]


def as_written(threshold: float) -> str:
    return f"{threshold:,}".removesuffix(".0")


def contrast_sentence(contrast: Json, unit: str = "unit", gates: Sequence[Json] = ()) -> str:
    """What a computed contrast shows. A difference that could not be resolved is never called no difference.

    The bounds are t bounds, unless the `gates` that decide on this contrast use only the bootstrap's.
    """
    candidate, comparator, metric = contrast["candidate"], contrast["comparator"], contrast["metric"]
    if contrast["n"] == 0:
        return f"No {unit} has a {metric} for both {candidate} and {comparator}."
    deciding = (gate for gate in gates if gate.get("contrast") == contrast["name"] and gate["role"] == "deciding")
    by_bootstrap = {gate["statistic"] for gate in deciding} & BOUNDS.keys() == {"bootstrap-bound"}
    method = "bootstrap" if by_bootstrap and "bootstrapLower" in contrast else "t"
    delta, lower, upper = contrast["meanDelta"], contrast.get(f"{method}Lower"), contrast.get(f"{method}Upper")
    sample = counted(contrast["n"], f"paired {unit}") if contrast["paired"] else _unpaired_sample(contrast, unit)
    sentence = f"Mean {metric} of {candidate} less {comparator} is {readable(delta, signed=True)} over {sample}"
    if lower is None or upper is None:
        return f"{sentence}; one {unit} gives no bounds."
    sentence += f" ({level_text(contrast)} {method} bounds {readable(lower)} to {readable(upper)})"
    if contrast.get("problems"):
        return f"{sentence}, but the rows are incomplete."
    if lower > 0 or upper < 0:
        return (
            f"{sentence}, so {candidate} is {'better' if (delta > 0) == (contrast['better'] == 'higher') else 'worse'}."
        )
    if contrast["standardError"] == 0:
        return f"{sentence}: the arms gave equal values throughout this sample."
    floor = readable(contrast["detectionFloor"])
    if abs(delta) < contrast["detectionFloor"]:
        return f"{sentence}. That is below the detection floor of {floor}, so this sample cannot tell which is better."
    return f"{sentence}. The bounds include zero, so this sample cannot tell which is better."


def _unpaired_sample(contrast: Json, unit: str) -> str:
    if contrast["nCandidate"] == contrast["nComparator"]:
        return f"{counted(contrast['n'], unit)} an arm"
    return f"{contrast['nCandidate']:,} and {counted(contrast['nComparator'], unit)}"


def primary_contrast(result: Json) -> Json | None:
    """The contrast of the first gate that decided the outcome; or else of a deciding gate; or else the first."""
    deciding = [gate for gate in result["gates"] if gate.get("role", "deciding") == "deciding"]
    deciding.sort(key=lambda gate: gate["status"] != result["outcome"])
    name = next((gate["contrast"] for gate in deciding if "contrast" in gate), None)
    return next((contrast for contrast in result.get("contrasts", []) if name in (None, contrast["name"])), None)


def verdict_sentence(result: Json, unit: str = "unit") -> str:
    """A result's data in a sentence or three: its assessment, its gates, and the figure that decided it."""
    deciding = [gate for gate in result["gates"] if gate.get("role", "deciding") == "deciding"]
    sentence = _ASSESSMENTS[result["assessment"]]
    if unmet := [gate for gate in result["gates"] if gate.get("role") == "validity" and gate["status"] != "pass"]:
        sentence += f": the validity gate {unmet[0]['name']} was not met"
    elif deciding:
        passed = sum(gate["status"] == "pass" for gate in deciding)
        sentence += f": {passed} of {counted(len(deciding), 'deciding gate')} passed"
        if attested := sum("attested" in gate for gate in deciding):
            sentence += f" ({'all' if attested == len(deciding) else attested} attested, not computed)"
    if result.get("problems"):
        return f"{sentence}. {result['problems'][0]}"
    on_arms = [gate for gate in deciding if "metric" in gate and gate["status"] == result["outcome"]]
    if on_arms and not any("contrast" in gate and gate["status"] == result["outcome"] for gate in deciding):
        gate, verb = on_arms[0], {"pass": "Met", "fail": "Not met"}.get(result["outcome"], "Undecided")
        rule = gate_text(gate, [])
        return f"{sentence}. {verb}: {rule[0].lower()}{rule[1:]} (observed {observed_text(gate)})."
    contrast = primary_contrast(result)
    return f"{sentence}. {contrast_sentence(contrast, unit, deciding)}" if contrast else f"{sentence}."
