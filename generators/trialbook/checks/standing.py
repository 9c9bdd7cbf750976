"""How each record stands. All of it is derived, so nobody can type a better status than the evidence gives."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from trialbook.records.kinds import KINDS
from trialbook.records.protocol import complete, protocol_of
from trialbook.records.record import Record
from trialbook.records.tiers import TIERS, claimed_tier, lowest
from trialbook.stats.gates import statuses_of

if TYPE_CHECKING:
    from trialbook.checks.audit import Audit

# The highest tier that a result can have with each mark.
_TIER_CAPS = {
    "retrospective": "exploratory",
    "late-freeze": "exploratory",
    "second-attempt": "exploratory",
    "seeds-outside-lease": "exploratory",
    "unfinished-run": "exploratory",
    "read-again": "development",
}
_BACKING = ("no", "clock", "commit", "registration")  # weakest first


@dataclass(frozen=True)
class Standing:
    """A field is None where it does not apply. An upstream record's fields hold its own words."""

    status: str | None = None
    validity: str | None = None  # valid, partial, pending or invalid
    outcome: str | None = None
    assessment: str | None = None
    tier: str | None = None
    data_role: str | None = None
    preregistered: str | None = None  # no, or what backs it: clock, commit or registration
    recomputed: bool | None = None
    reads: int | None = None


def derive_standing(audit: "Audit", record: Record) -> Standing:
    derive = {"theory": _theory, "experiment": _experiment, "run": _run, "result": _result}.get(record.kind, _other)
    standing = derive(audit, record)
    if record.retracted:
        return replace(standing, status=KINDS[record.kind].retracted)
    claims: dict[str, Any] = record.attested
    return replace(standing, **claims)


def _counting_results(audit: "Audit", experiment: Record) -> list[Standing]:
    results = [audit.standing(result.id) for result in audit.notebook.standing_results(experiment)]
    return [result for result in results if result.validity != "invalid"]


def _theory(audit: "Audit", theory: Record) -> Standing:
    experiments = audit.notebook.experiments_of(theory)
    # Abandoning an experiment does not take its result out of the count: only withdrawing the result does.
    results = [result for experiment in experiments for result in _counting_results(audit, experiment)]
    decided = [result for result in results if result.outcome in ("pass", "fail")]
    assessments = {result.assessment for result in decided}
    if len(assessments) > 1:
        assessment = "mixed" if "supported-as-tested" in assessments else "not-supported-as-tested"
    else:
        assessment = next(iter(assessments), None) or ("inconclusive" if results else "untested")
    tiers = [result.tier for result in decided or results if result.tier in TIERS]
    status = "assessed" if results else "under-test" if any(not item.retracted for item in experiments) else "proposed"
    return Standing(
        status="superseded" if audit.notebook.superseded(theory) else status,
        assessment=assessment,
        tier=max(tiers, key=TIERS.index, default=None),
    )


def _experiment(audit: "Audit", experiment: Record) -> Standing:
    notebook, versions = audit.notebook, experiment.data.get("versions")
    protocol = complete(versions[-1]["protocol"] if versions else experiment.data["protocol"])
    runs = [run for run in notebook.runs_of(experiment) if not run.retracted]
    results = [audit.standing(result.id) for result in notebook.standing_results(experiment)]
    states = {run.data["state"] for run in runs}
    latest = (
        results[-1] if results else Standing(tier=None if experiment.upstream else claimed_tier(notebook, protocol))
    )
    if states & {"running", "detached", "waiting"}:
        status = "running"
    elif results and latest.validity != "invalid":
        status = "concluded"
    else:
        status = "awaiting-conclusion" if "completed" in states else "frozen" if versions else "draft"
    unrun = "no" if not versions else "registration" if "registration" in experiment.data else "clock"
    backing = latest.preregistered or _weakest([audit.standing(run.id) for run in runs]) or unrun
    return replace(latest, status=status, data_role=protocol["data"]["role"], preregistered=backing)


def _run(audit: "Audit", run: Record) -> Standing:
    state, codes = run.data["state"], {finding.code for finding in audit.about(run.id)}
    experiment = audit.notebook.get(run.data["experiment"], "experiment")
    if experiment is None or codes & {"retrospective", "late-freeze", "protocol-edited"}:
        backing = "no"
    elif "registration" in experiment.data:
        backing = "registration"
    else:
        backing = "commit" if run.data.get("source", {}).get("protocolCommitted") else "clock"
    validity = "pending" if state in ("running", "detached", "waiting") else "partial"
    if state == "completed" and not run.data.get("missing"):
        validity = "valid"
    return Standing(
        status=state,
        validity="invalid" if run.retracted else validity,
        data_role=_data_role(audit, run),
        preregistered=backing,
        reads=audit.reads.count(run),
    )


def _result(audit: "Audit", result: Record) -> Standing:
    data, findings = result.data, audit.about(result.id)
    runs = [audit.standing(run_id) for run_id in data["runs"] if audit.notebook.get(run_id, "run")]
    void = any(run.validity == "invalid" for run in runs) or "fail" in statuses_of(data["gates"], "validity")
    partial = data.get("problems") or any(contrast.get("problems") for contrast in data.get("contrasts", []))
    codes = {finding.code for finding in findings}
    void = void or "protocol-edited" in codes
    return Standing(
        status="superseded" if audit.notebook.superseded(result) else "current",
        validity="invalid" if void else "partial" if partial else "valid",
        outcome="inconclusive" if void else data["outcome"],
        assessment="invalidated" if void else data["assessment"],
        tier=lowest(data["tier"], *(_TIER_CAPS[code] for code in codes & _TIER_CAPS.keys())),
        data_role=_data_role(audit, result),
        preregistered=_weakest(runs) or "no",
        recomputed=result.id not in audit.contradicted and "not-recomputed" not in codes,
        reads=max((run.reads for run in runs if run.reads), default=None),
    )


def _other(audit: "Audit", record: Record) -> Standing:
    if record.kind not in ("lease", "dataset"):
        return Standing()
    state = "outside" if "outside" in record.data else "opened" if "openedAt" in record.data else "reserved"
    status = state if record.kind == "lease" else None
    return Standing(status=status, data_role=record.data["role"], reads=audit.reads.count(record))


def _data_role(audit: "Audit", record: Record) -> str | None:
    experiment = audit.notebook.get(record.data["experiment"], "experiment")
    if experiment and experiment.upstream:
        return experiment.attested["data_role"]
    protocol = protocol_of(audit.notebook, record)
    return protocol["data"]["role"] if protocol else None


def _weakest(runs: list[Standing]) -> str | None:
    return min((run.preregistered for run in runs if run.preregistered), key=_BACKING.index, default=None)
