"""A result says what its protocol makes of its rows, and hides no run."""

from collections.abc import Iterator

from trialbook.checks.experiments import attempts_at
from trialbook.errors import UserError
from trialbook.evidence.verdict import METHOD, OUTSIDE_LEASE, row_artifacts, verdict
from trialbook.findings import Finding
from trialbook.records.changes import Change, differences
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import complete, frozen_version
from trialbook.records.record import Json, Record
from trialbook.records.schema import brief
from trialbook.records.tiers import claimed_tier, lowest
from trialbook.stats.gates import assessment_of
from trialbook.stats.wording import counted

_COMPUTED = ("arms", "contrasts", "gates", "problems", "otherArms", "outcome", "assessment")
_FROM_T_QUANTILE = ("tLower", "tUpper", "tQuantile", "observed")  # its last digits vary with SciPy's version
_MOST_DIFFERENCES = 10


def check_result(notebook: Notebook, result: Record, unsound: set[str]) -> Iterator[Finding]:
    """`unsound` holds the runs and experiments that have an error of their own."""
    experiment = notebook.get(result.data["experiment"], "experiment")
    runs = [run for run_id in result.data["runs"] if (run := notebook.get(run_id, "run"))]
    yield from _run_marks(result, runs)
    if experiment is None or len(runs) < len(result.data["runs"]) or experiment.upstream:
        # `conclude` wrote this result beside them, so they were deleted: that must not switch the checks off.
        message = "Its experiment or one of its runs is missing, so its numbers rest on nothing."
        yield result.finding("error", "evidence-missing", "runs", message, f"Restore them, or {_withdraw(result)}")
        return
    yield from _check_attempts(notebook, result, experiment)
    if experiment.retracted:
        yield result.finding("mark", "abandoned", "experiment", "Its experiment was abandoned.")
    for run in runs:
        if any(run.data[key] != result.data[key] for key in ("experiment", "protocolSha256")):
            message = f"{run.id} started under another experiment or version of the protocol."
            yield result.finding("error", "wrong-protocol", "protocolSha256", message, _conclude_again(result))
            return
    if unsound & {experiment.id, *result.data["runs"]}:
        message = "It was not recomputed, because its protocol or evidence is not intact."
        yield result.finding("warning", "not-recomputed", "", message)
        return
    yield from _recompute(notebook, result, experiment, runs, result.data, "")
    if "postHoc" in result.data:
        yield from _recompute(notebook, result, experiment, runs, result.data["postHoc"], "postHoc")


def _run_marks(result: Record, runs: list[Record]) -> Iterator[Finding]:
    for run in runs:
        if run.retracted:
            message = f"It rests on {run.id}, which was invalidated: {run.data['retraction']['reason']}"
            yield result.finding("mark", "invalid-run", "runs", message)
        elif run.data["state"] != "completed":
            yield result.finding("mark", "unfinished-run", "runs", f"It rests on {run.id}, which did not finish.")
    for problem in result.data.get("problems", []):
        if problem.startswith(OUTSIDE_LEASE):
            yield result.finding("mark", "seeds-outside-lease", "problems", problem)


def _check_attempts(notebook: Notebook, result: Record, experiment: Record) -> Iterator[Finding]:
    excluded = [entry["run"] for entry in result.data.get("excludedRuns", [])]
    attempts = sorted({*attempts_at(notebook, experiment), *excluded})
    used = filter(None, (notebook.get(run_id, "run") for run_id in result.data["runs"]))
    remembered = {earlier for run in used for earlier in run.data.get("earlierRuns", [])}
    left_out = []
    for run_id in attempts:
        run = notebook.get(run_id, "run")
        if run_id in result.data["runs"]:
            continue
        if run_id in excluded:
            left_out.append(run)
        elif run_id in remembered or (run and run.created < result.created):
            message = f"{run_id} is a run of this experiment, and is neither used nor left out with a reason."
            yield result.finding("error", "run-not-listed", "excludedRuns", message, _conclude_again(result))
        elif not notebook.superseded(result):
            message = f"{run_id} began after this result, and is not covered by it."
            yield result.finding("mark", "later-run", "runs", message, _conclude_again(result))
    if left_out:
        # A run that broke before it wrote a row told its author nothing about the outcome.
        seen = sum(run is None or bool(row_artifacts(run)) for run in left_out)
        message = f"It leaves out {len(left_out)} of the experiment's {counted(len(attempts), 'run')}; "
        message += f"{seen} of those had rows." if seen else "none of those had rows."
        yield result.finding("mark", "second-attempt" if seen else "false-start", "excludedRuns", message)
    if len(standing := notebook.standing_results(experiment)) > 1 and result in standing:
        message = f"The experiment has {len(standing)} results that were concluded apart from each other."
        yield result.finding("mark", "rival-results", "", message, _conclude_again(result))


def _recompute(
    notebook: Notebook, result: Record, experiment: Record, runs: list[Record], stated: Json, under: str
) -> Iterator[Finding]:
    remedy = _conclude_again(result)
    version = frozen_version(experiment, stated["protocolSha256"])
    if version is None or result.data["method"] != METHOD:
        message = "It names a version of the protocol or of the method that does not exist."
        yield result.finding("error", "wrong-protocol", under or "method", message, remedy)
        return
    protocol = complete(version["protocol"])
    try:
        computed = verdict(notebook, protocol, runs, attestations_in(stated), strict=False)
    except UserError as error:
        yield result.finding("error", "evidence-missing", "runs", error.message, _withdraw(result).capitalize())
        return
    if not under:
        computed["assessment"] = assessment_of(computed["gates"], computed["contrasts"])
        supported = claimed_tier(notebook, protocol)
        if lowest(stated["tier"], supported) != stated["tier"]:
            message = f"It claims {stated['tier']}, and its protocol and data support {supported} at most."
            yield result.finding("error", "tier-unsupported", "tier", message, remedy)
    changes = differences(computed, {key: stated[key] for key in _COMPUTED if key in stated}, (under,) if under else ())
    real = [change for change in changes if not _is_rounding(change)]
    # The verdict's own fields come last, and matter most.
    for change in real[-_MOST_DIFFERENCES:]:
        code, source = _kind_of_difference(change.field.removeprefix("postHoc."))
        message = f"Found {brief(change.after)}, but {source} {brief(change.before)}."
        yield result.finding("error", code, change.field, message, remedy)


def attestations_in(stated: Json) -> dict[str, Json]:
    """What a person said of each attested gate: the only part of a verdict that is not computed."""
    return {
        gate["name"]: {key: gate[key] for key in ("status", "statement")}
        for gate in stated["gates"]
        if "attested" in gate and "statement" in gate
    }


def _is_rounding(change: Change) -> bool:
    tolerance = 1e-6 if change.field.endswith(_FROM_T_QUANTILE) else 1e-9
    return isinstance(change.before, float) and change.is_within(tolerance)


def _kind_of_difference(field: str) -> tuple[str, str]:
    if field in ("outcome", "assessment"):
        return "outcome-differs", "its gates give"
    if field.startswith("gates") and not field.endswith(("status", "observed", "statement")):
        return "gates-differ", "the protocol has"
    return "statistic-differs", "its rows give"


def _conclude_again(result: Record) -> str:
    return f"Conclude again: `trialbook conclude {result.data['experiment'][-8:]}`."


def _withdraw(result: Record) -> str:
    return f"withdraw the result: `trialbook retract {result.short_id} --reason ...`."
