"""What a protocol must satisfy beyond its schema: names that resolve, and no setting that would be ignored."""

from collections import Counter
from collections.abc import Iterable, Iterator

import rfc8785

from trialbook.records.protocol import complete, protocol_hash
from trialbook.records.record import Json
from trialbook.records.schema import Fault, protocol_schema, schema_faults, suggestion
from trialbook.stats.gates import ARM_STATISTICS, BOUNDS, CONTRAST_STATISTICS


def experiment_faults(experiment: Json) -> list[Fault]:
    """Faults of the working protocol and of each earlier version, in a record that fits its schema."""
    faults = [(f"protocol.{field}".rstrip("."), text) for field, text in _faults(experiment["protocol"])]
    for index, version in enumerate(experiment.get("versions", [])):
        if version["protocol"] != experiment["protocol"]:
            found = schema_faults(version["protocol"], protocol_schema()) or _faults(version["protocol"])
            faults += [(f"versions[{index}].protocol.{field}".rstrip("."), text) for field, text in found]
    return faults


def _faults(stored: Json) -> Iterator[Fault]:
    try:
        protocol_hash(stored)
    except rfc8785.CanonicalizationError as error:
        yield "", f"It cannot be hashed: {error}. Write a very large whole number as a string."
    protocol = complete(stored)
    names = {part: [item["name"] for item in protocol[part]] for part in ("arms", "metrics", "contrasts", "gates")}
    for part, listed in names.items():
        for name, count in Counter(listed).items():
            if count > 1:
                yield part, f"The name {name!r} is used {count} times, expected once."
    yield from _design_faults(protocol, names)
    for index, contrast in enumerate(protocol["contrasts"]):
        for key, part in (("candidate", "arms"), ("comparator", "arms"), ("metric", "metrics")):
            yield from _unknown(f"contrasts[{index}].{key}", contrast.get(key, ""), names[part])
        if contrast["candidate"] == contrast["comparator"]:
            yield f"contrasts[{index}]", "It compares an arm with itself, expected two arms."
    for index, (gate, written) in enumerate(zip(protocol["gates"], stored.get("gates", []), strict=True)):
        for field, text in _gate_faults(gate, written, protocol, names):
            yield f"gates[{index}].{field}".rstrip("."), text


def _design_faults(protocol: Json, names: dict[str, list[str]]) -> Iterator[Fault]:
    design = protocol["design"]
    labels = ["arm", *(design[key] for key in ("unit", "case", "repeat") if key in design)]
    for name, count in Counter([*labels, *set(names["metrics"])]).items():
        if count > 1:
            yield "design", f"{name!r} names two things among the arm, unit, case, repeat and metrics."
    for name in protocol["rows"]["columns"]:
        yield from _unknown("rows.columns", name, [*labels, *names["metrics"]])
    if "cases" in design and "case" not in design:
        yield "design.case", "It is missing. With `cases`, it names their column."
    budget = design.get("budget", {"metrics": []})
    for name in budget["metrics"]:
        yield from _unknown("design.budget.metrics", name, names["metrics"])
    if "equal" in budget:
        yield from _unknown("design.budget.equal", budget["equal"], budget["metrics"])
    for index, request in enumerate(protocol["data"]["seeds"]):
        if "stage" in request:
            yield from _unknown(f"data.seeds[{index}].stage", request["stage"], protocol["stages"])


def _gate_faults(gate: Json, written: Json, protocol: Json, names: dict[str, list[str]]) -> Iterator[Fault]:
    subjects = [key for key in ("contrast", "metric", "attested") if key in gate]
    if len(subjects) != 1:
        yield "", f"It has {' and '.join(subjects) or 'none'} of contrast, metric and attested, expected exactly one."
        return
    usable = {"name", "text", "role", *subjects}
    if "attested" not in gate:
        usable |= {"statistic", "operator", "threshold", "everyCase" if "contrast" in gate else "arm"}
        usable.add("unsettled" if gate["statistic"] in BOUNDS else "failThreshold")
        statistics = CONTRAST_STATISTICS if "contrast" in gate else ARM_STATISTICS
        yield from _unknown("statistic", gate["statistic"], statistics)
    for key in written:
        if key not in usable:
            yield key, "It would have no effect on this kind of gate. Remove it."
    for key, part in (("contrast", "contrasts"), ("metric", "metrics"), ("arm", "arms")):
        if key in gate:
            yield from _unknown(key, gate[key], names[part])
    by_case = [contrast["name"] for contrast in protocol["contrasts"] if contrast["byCase"]]
    if gate["everyCase"] and not ("case" in protocol["design"] and gate.get("contrast") in by_case):
        yield "everyCase", "It needs `design.case`, and a contrast that is reported by case."
    slack = gate["threshold"] - gate.get("failThreshold", gate["threshold"])
    if slack < 0 if gate["operator"].startswith(">") else slack > 0:
        yield "failThreshold", "It is stricter than the threshold, expected a weaker one."


def _unknown(field: str, name: str, known: Iterable[str]) -> Iterator[Fault]:
    choices = list(known)
    if name not in choices:
        listed = ", ".join(map(repr, choices[:20])) or "none (none is declared)"
        yield field, f"Found {name!r}, expected one of {listed}.{suggestion(name, choices)}"
