"""Every check, in one pass."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from trialbook.checks.experiments import check_experiment, check_families
from trialbook.checks.reads import Reads, check_dataset
from trialbook.checks.references import check_orphans, check_references
from trialbook.checks.results import check_result
from trialbook.checks.runs import check_run
from trialbook.checks.standing import Standing, derive_standing
from trialbook.checks.upstream import check_upstream
from trialbook.figures.checks import check_figures
from trialbook.findings import Finding
from trialbook.records.kinds import KINDS
from trialbook.records.notebook import Notebook
from trialbook.records.record import Record


class Audit:
    """The findings about a notebook, and the standing of each record in their light."""

    def __init__(self, notebook: Notebook) -> None:
        self.notebook = notebook
        self.reads = Reads(notebook)
        self.findings: list[Finding] = []
        self.contradicted: set[str] = set()  # records with an error, even one that a retraction has excused
        self._about: defaultdict[str | None, list[Finding]] = defaultdict(list)
        self._standings: dict[str, Standing] = {}

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def about(self, record_id: str) -> list[Finding]:
        """A record's findings. A result also carries the marks of its runs and experiment, beside its verdict."""
        result = self.notebook.get(record_id, "result")
        sources = [*result.data["runs"], result.data["experiment"]] if result else []
        inherited = (finding for source in sources for finding in self._about[source] if finding.severity == "mark")
        # The result's own marks say more about extra runs than the experiment's count does.
        return [*self._about[record_id], *(finding for finding in inherited if finding.code != "extra-runs")]

    def standing(self, record_id: str) -> Standing:
        if record_id not in self._standings:
            self._standings[record_id] = derive_standing(self, self.notebook.records[record_id])
        return self._standings[record_id]

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.findings.append(finding)
            self._about[finding.record].append(finding)

    def check(self, record: Record) -> None:
        """Errors in a record that no longer counts stay on its page as marks. That is every error's way out."""
        findings = list(self._findings_of(record))
        if any(finding.severity == "error" for finding in findings):
            self.contradicted.add(record.id)
            if self._is_set_aside(record):
                findings = [_excused(finding) for finding in findings]
        self.add(findings)

    def _findings_of(self, record: Record) -> Iterator[Finding]:
        yield from check_references(self.notebook, record)
        if record.upstream:
            yield from check_upstream(self.notebook, record)
        elif record.kind == "result":
            yield from check_result(self.notebook, record, self.contradicted)
        elif check := {"experiment": check_experiment, "run": check_run, "dataset": check_dataset}.get(record.kind):
            yield from check(self.notebook, record)

    def _is_set_aside(self, record: Record) -> bool:
        if record.kind != "result":
            return record.retracted
        runs = filter(None, (self.notebook.get(run_id, "run") for run_id in record.data["runs"]))
        return record.retracted or self.notebook.superseded(record) or any(run.retracted for run in runs)


def _excused(finding: Finding) -> Finding:
    return replace(finding, severity="mark", remedy="") if finding.severity == "error" else finding


def audit(notebook: Notebook) -> Audit:
    report = Audit(notebook)
    report.add(notebook.findings)
    for kind in KINDS:  # experiments and runs come before the results that rest on them
        for record in notebook.of_kind(kind):
            report.check(record)
    report.add(report.reads.findings())
    for check in (check_families, check_orphans, check_figures):
        report.add(check(notebook))
    return report
