"""Records, rows and results for a Python session or a Jupyter notebook.

>>> import trialbook
>>> book = trialbook.load("records")
>>> book.results()  # a frame with a row for each contrast of each result
>>> book.rows("0d1e2f3a")  # the rows behind one result
"""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from trialbook.checks.audit import audit
from trialbook.checks.standing import Standing
from trialbook.errors import UserError
from trialbook.evidence.observations import observe
from trialbook.findings import Finding
from trialbook.records.kinds import KINDS
from trialbook.records.notebook import load_notebook
from trialbook.records.record import Record

_CONTRAST_COLUMNS = ["candidate", "comparator", "metric", "better", "n", "meanDelta", "tLower", "tUpper"]
_CONTRAST_COLUMNS += ["bootstrapLower", "bootstrapUpper", "detectionFloor", "level"]


class Book:
    """A checked notebook. It reads the folder once, and never writes to it."""

    def __init__(self, records: Path | str = "records") -> None:
        self._notebook = load_notebook(records)
        self._audit = audit(self._notebook)

    @property
    def findings(self) -> list[Finding]:
        """All that `trialbook check` reports."""
        return list(self._audit.findings)

    def records(self, kind: str | None = None) -> list[Record]:
        """All records, or those of a kind such as "result", oldest first within each kind."""
        if kind is not None and kind not in KINDS:
            raise UserError(f"{kind!r} is not a kind of record. The kinds are: {', '.join(KINDS)}.")
        return [record for name in ([kind] if kind else KINDS) for record in self._notebook.of_kind(name)]

    def record(self, record_id: str) -> Record:
        """The record named by an id, or by a unique part of one. Its fields are in `.data`."""
        return self._notebook.find(record_id)

    def standing(self, record_id: str) -> Standing:
        """What the record's badges say."""
        return self._audit.standing(self.record(record_id).id)

    def rows(self, result_id: str) -> pd.DataFrame:
        """A result's rows in long form, whatever their files' layout: arm, unit, any case and repeat, and metrics."""
        result = self._notebook.find(result_id, "result")
        if broken := self._audit.contradicted & set(result.data["runs"]):
            raise UserError(f"The evidence of {min(broken)} is not intact. `trialbook check` says why.")
        observations = observe(self._notebook, result)
        rows, design = observations.rows, observations.protocol["design"]
        labels: dict[str, list] = {"unit": rows.units, "case": rows.cases, "repeat": rows.repeats}
        named = {design[key]: values for key, values in labels.items() if key in design}
        return pd.DataFrame({"arm": rows.arms, **named, **rows.values})

    def results(self) -> pd.DataFrame:
        """A row for each contrast of each result, with its standing and marks. A result with none has one row."""
        self._refuse_contradictions()
        table = [
            {
                "result": result.id,
                "experiment": result.data["experiment"],
                "title": result.title,
                "date": result.created,
                **asdict(self._audit.standing(result.id)),
                "marks": sorted({item.code for item in self._audit.about(result.id) if item.severity == "mark"}),
                "contrast": contrast.get("name"),
                **{key: contrast.get(key) for key in _CONTRAST_COLUMNS},
            }
            for result in self._notebook.of_kind("result")
            for contrast in result.data.get("contrasts") or [{}]
        ]
        head = ["result", "experiment", "title", "date", *asdict(Standing()), "marks", "contrast"]
        return pd.DataFrame(table, columns=[*head, *_CONTRAST_COLUMNS])

    def _refuse_contradictions(self) -> None:
        if errors := self._audit.errors:
            raise UserError(f"The notebook has errors, so its numbers cannot be trusted. The first is:\n{errors[0]}")
