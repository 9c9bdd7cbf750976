"""Tables of arms, contrasts and gates, from one result or across several experiments."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from trialbook.errors import UserError
from trialbook.figures.references import Reference, formatted
from trialbook.figures.sources import runs_behind, set_aside
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import protocol_of
from trialbook.records.record import Json, Record
from trialbook.stats.wording import gate_text, level_text


@dataclass(frozen=True)
class Cell:
    text: str
    exact: str = ""  # of a number
    record: str = ""  # that it links to


@dataclass
class Table:
    columns: list[str]
    rows: list[list[Cell]]
    records: list[str]
    note: str
    alerts: list[str] = field(default_factory=list)

    @property
    def numeric(self) -> list[bool]:
        return [any(row[index].exact for row in self.rows) for index in range(len(self.columns))]


Row = dict[str, Cell]


def table_for(notebook: Notebook, reference: Reference) -> Table:
    """The target is `RESULT... [arms|contrasts|gates] [of METRIC]`. An experiment stands for its latest result."""
    subjects, _, metric = reference.target.partition(" of ")
    words = subjects.split()
    subject = words.pop() if words[-1] in _SUBJECTS else "arms"
    if not words or (metric and subject == "gates"):
        raise UserError("Expected `table RESULT... [arms|contrasts] [of METRIC]` or `table RESULT... gates`.")
    results = list(dict.fromkeys(_result_for(notebook, word) for word in words))
    rows_of, note = _SUBJECTS[subject]
    rows: list[Row] = []
    for result in results:
        protocol = None if result.upstream else protocol_of(notebook, result)
        if protocol is None:
            raise UserError(f"{result.id} holds no computed statistics. Draw its `metrics` with a figure.")
        found = list(rows_of(notebook, result, protocol, metric.strip(), reference.format))
        if not found:
            metrics = ", ".join(entry["name"] for entry in protocol["metrics"]) or "none"
            raise UserError(
                f"{result.id} has no {subject}" + (f" of {metric}. Its metrics are: {metrics}." if metric else ".")
            )
        lead = {"experiment": Cell(result.title, record=result.id)} if len(results) > 1 else {}
        rows += [lead | row for row in found]
    alerts = [
        f"{word.title()}: {result.id} no longer counts." for result in results if (word := set_aside(notebook, result))
    ]
    alerts += [f"Incomplete: {result.id}: {problem}" for result in results for problem in _problems(result)[:1]]
    columns = _columns(rows)
    cells = [[row.get(column, Cell("")) for column in columns] for row in rows]
    return Table(
        [column.removeprefix(_SETTING) for column in columns], cells, [result.id for result in results], note, alerts
    )


def _problems(result: Record) -> list[str]:
    return [problem for holder in (result.data, *result.data["arms"]) for problem in holder.get("problems", [])]


def _result_for(notebook: Notebook, fragment: str) -> Record:
    record = notebook.find(fragment)
    if record.kind == "experiment" and (standing := notebook.standing_results(record)):
        return standing[-1]
    if record.kind != "result":
        raise UserError(f"{record.id} is neither a result nor an experiment that has one.")
    return record


_SETTING = "\0"  # keeps a parameter called `mean` apart from the statistic


def _columns(rows: list[Row]) -> list[str]:
    """Parameters come after the arm, and only those that tell the rows apart."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    settings = [name for name in names if name.startswith(_SETTING) and len({row.get(name) for row in rows}) > 1]
    others = [name for name in names if not name.startswith(_SETTING)]
    split = others.index("arm") + 1 if settings else 0
    return others[:split] + settings + others[split:]


def _number(value: float | None, style: str | None = None) -> Cell:
    return Cell("") if value is None else Cell(formatted(value, style), str(value))


def _setting(value: Any) -> Cell:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return Cell(text, text if isinstance(value, int | float) and not isinstance(value, bool) else "")


def _arms(notebook: Notebook, result: Record, protocol: Json, metric: str, style: str | None) -> Iterator[Row]:
    common = dict(protocol.get("parameters", {}))
    for run in runs_behind(notebook, result):
        common |= run.data.get("parameters", {})
    settings = {arm["name"]: common | arm.get("parameters", {}) for arm in protocol["arms"]}
    for summary in result.data["arms"]:
        if summary["metric"] == (metric or protocol["metrics"][0]["name"]):
            statistics = {"mean": "mean", "lower": "tLower", "upper": "tUpper", "median": "median"}
            yield {
                "arm": Cell(summary["arm"]),
                **{_SETTING + name: _setting(value) for name, value in settings.get(summary["arm"], {}).items()},
                "metric": Cell(summary["metric"]),
                "n": _number(summary["n"]),
                **{heading: _number(summary.get(key), style) for heading, key in statistics.items()},
            }


def _contrasts(notebook: Notebook, result: Record, protocol: Json, metric: str, style: str | None) -> Iterator[Row]:
    statistics = {"difference": "meanDelta", "lower": "tLower", "upper": "tUpper", "floor": "detectionFloor"}
    for contrast in result.data["contrasts"]:
        if metric in ("", contrast["metric"]):
            yield {
                **{name: Cell(contrast[name]) for name in ("candidate", "comparator", "metric")},
                "n": _number(contrast["n"]),
                **{heading: _number(contrast.get(key), style) for heading, key in statistics.items()},
                "level": Cell(level_text(contrast)),
            }


def _gates(notebook: Notebook, result: Record, protocol: Json, metric: str, style: str | None) -> Iterator[Row]:
    for gate in result.data["gates"]:
        role = gate.get("role", "deciding") + (", attested" if "attested" in gate else "")
        yield {
            "gate": Cell(gate["name"]),
            "rule": Cell(gate_text(gate, result.data["contrasts"])),
            "role": Cell(role),
            "observed": _number(gate.get("observed"), style),
            "status": Cell(gate["status"]),
        }


_SUBJECTS = {
    "arms": (_arms, "Lower and upper are one-sided 95% t bounds of the mean."),
    "contrasts": (_contrasts, "The candidate's mean less the comparator's, with its t bounds and detection floor."),
    "gates": (_gates, ""),
}
