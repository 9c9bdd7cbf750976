"""One value for each metric, arm and unit, with everything that is missing or doubled named."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from trialbook.errors import UserError
from trialbook.evidence.row_files import Labels
from trialbook.evidence.rows import Rows, Unit, read_rows, unit_order
from trialbook.evidence.verdict import row_files_of
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import planned_units, protocol_of
from trialbook.records.record import Json, Record
from trialbook.stats.wording import counted

_MOST_NAMED = 20


@dataclass
class Sample:
    """One arm's values of one metric, in the canonical order of units. A unit with any fault has no value."""

    values: dict[Unit, float] = field(default_factory=dict)
    by_case: dict[str, dict[Unit, float]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


@dataclass
class Observations:
    protocol: Json
    rows: Rows
    samples: dict[tuple[str, str], Sample]  # by metric and arm

    def label(self, unit: Unit) -> str:
        return self.rows.spelling.get(unit) or str(unit) or "(blank)"

    def name_units(self, units: Iterable[Unit]) -> str:
        ordered = sorted(units, key=unit_order)
        more = f" and {len(ordered) - _MOST_NAMED:,} more" if len(ordered) > _MOST_NAMED else ""
        return ", ".join(map(self.label, ordered[:_MOST_NAMED])) + more

    def seeds(self) -> set[Unit]:
        design = self.protocol["design"]
        if design["unit"] == "seed":
            return set(self.rows.units)
        return set(self.rows.repeats) if design.get("repeat") == "seed" else set()

    def compared(self, contrast: Json, case: str | None = None) -> tuple[dict[Unit, float], dict[Unit, float]]:
        """The candidate's and the comparator's values by unit. In a paired design both have the same units."""
        first, second = (
            sample.values if case is None else sample.by_case.get(case, {})
            for sample in (self.samples[contrast["metric"], contrast[side]] for side in ("candidate", "comparator"))
        )
        if not self.protocol["design"]["paired"]:
            return first, second
        shared = [unit for unit in first if unit in second]
        return {unit: first[unit] for unit in shared}, {unit: second[unit] for unit in shared}


def observe(notebook: Notebook, result: Record) -> Observations:
    """The values behind one of our own results."""
    protocol = protocol_of(notebook, result)
    runs = [notebook.get(run_id, "run") for run_id in result.data["runs"]]
    if result.upstream or protocol is None or None in runs:
        raise UserError(f"{result.file}: its protocol and rows are not all in this notebook.")
    return observe_files(protocol, row_files_of(notebook, [run for run in runs if run]))


def observe_files(protocol: Json, files: dict[Path, Labels]) -> Observations:
    rows = read_rows(protocol, files)
    observations = Observations(protocol, rows, {})
    cases = protocol["design"].get("cases") or sorted(set(rows.cases))
    positions: dict[str, dict[Unit, dict[str, list[int]]]] = {
        arm["name"]: defaultdict(dict) for arm in protocol["arms"]
    }
    for position, (arm, unit, case) in enumerate(zip(rows.arms, rows.units, rows.cases, strict=True)):
        positions[arm][unit].setdefault(case, []).append(position)
    for arm, by_unit in positions.items():
        faults = _structural_faults(observations, by_unit, cases)
        faulty = set().union(*faults.values())
        sound = {unit: by_unit[unit] for unit in sorted(by_unit.keys() - faulty, key=unit_order)}
        problems = [f"{arm} has {fault}: {observations.name_units(units)}." for fault, units in sorted(faults.items())]
        problems += _count_problems(protocol, arm, len(by_unit), rows.other_arms)
        for metric in rows.values:
            observations.samples[metric, arm] = _sample(observations, metric, arm, sound, cases, problems)
    return observations


def _structural_faults(
    observations: Observations, by_unit: dict[Unit, dict[str, list[int]]], cases: list[str]
) -> dict[str, set[Unit]]:
    design, expected = observations.protocol["design"], set(cases)
    noun = design["unit"]
    wanted = design.get("repeats", None if "repeat" in design else 1)
    faults: defaultdict[str, set[Unit]] = defaultdict(set)
    for unit, by_case in by_unit.items():
        if unit == "":
            faults[f"rows with no {noun}"].add(unit)
        for case in by_case.keys() ^ expected:
            faults[f"{'no row for the' if case in expected else 'the unplanned'} case {case!r} at {noun}"].add(unit)
        for positions in by_case.values():
            if "repeat" in design and len({observations.rows.repeats[at] for at in positions}) < len(positions):
                faults[f"the same {design['repeat']} twice at {noun}"].add(unit)
            elif wanted is not None and len(positions) != wanted:
                faults[f"duplicate rows for {noun}" if wanted == 1 else f"not {wanted} repeats at {noun}"].add(unit)
    return faults


def _count_problems(protocol: Json, arm: str, found: int, other_arms: set[str]) -> list[str]:
    planned = planned_units(protocol)
    if not found:
        others = f" The rows have the arms {', '.join(sorted(other_arms)[:_MOST_NAMED])}." if other_arms else ""
        return [f"{arm} has no rows.{others}"]
    if planned not in (None, found):
        return [f"{arm} has {counted(found, protocol['design']['unit'])}, and the protocol plans {planned:,}."]
    return []


def _sample(
    observations: Observations,
    metric: str,
    arm: str,
    sound: dict[Unit, dict[str, list[int]]],
    cases: list[str],
    problems: list[str],
) -> Sample:
    values, design = observations.rows.values[metric], observations.protocol["design"]
    sample = Sample(by_case={case: {} for case in cases} if "case" in design else {}, problems=list(problems))
    of_cases = [[_mean_at(values, by_case[case]) for by_case in sound.values()] for case in cases]
    means = of_cases[0] if len(cases) == 1 else list(map(_mean, zip(*of_cases, strict=True)))
    sample.values = {unit: mean for unit, mean in zip(sound, means, strict=True) if not math.isnan(mean)}
    for by_unit, of_case in zip(sample.by_case.values(), of_cases, strict=False):
        by_unit |= {unit: mean for unit, mean in zip(sound, of_case, strict=True) if unit in sample.values}
    if gaps := sound.keys() - sample.values.keys():
        sample.problems.append(
            f"{arm} has no number for {metric} at {design['unit']}: {observations.name_units(gaps)}."
        )
    return sample


def _mean_at(values: list[float], positions: list[int]) -> float:
    return values[positions[0]] + 0.0 if len(positions) == 1 else _mean([values[at] for at in positions])


def _mean(values: Sequence[float]) -> float:
    """fsum is exact, so the order of the rows changes nothing."""
    return math.fsum(values) / len(values)


def preview(protocol: Json, files: dict[Path, Labels]) -> list[str]:
    """What is wrong with the wiring between a command and its protocol. The number of units is not judged."""
    if not protocol["metrics"]:
        return []
    if not files:
        return [f"The command left no rows: expected {protocol['rows'].get('file', 'a CSV or JSON Lines file')}."]
    design = {key: value for key, value in protocol["design"].items() if key != "units"}
    try:
        observations = observe_files(protocol | {"design": design, "data": {"seeds": []}}, files)
    except UserError as error:
        return [error.message]
    absent = observations.rows.absent
    samples = (sample for (metric, _), sample in observations.samples.items() if metric not in absent)
    return [*absent.values(), *dict.fromkeys(problem for sample in samples for problem in sample.problems)]
