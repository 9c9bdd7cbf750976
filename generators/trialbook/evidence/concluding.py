"""From an experiment's runs to its result."""

import subprocess
from dataclasses import dataclass, field

from trialbook.checks.experiments import attempts_at
from trialbook.checks.results import attestations_in
from trialbook.checks.runs import check_run
from trialbook.errors import UserError
from trialbook.evidence.verdict import METHOD, row_artifacts, verdict
from trialbook.figures.standard import snapshot_result
from trialbook.records.lifecycle import frozen_protocol
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import complete, frozen_version
from trialbook.records.record import Json, Record
from trialbook.records.tiers import claimed_tier
from trialbook.records.writing import create_record
from trialbook.stats.gates import assessment_of

_WRITTEN_BY_A_PERSON = ("summary", "action", "limitations")


@dataclass
class Judgement:
    """All that a person adds to a result. What they said in the result that it replaces carries over."""

    include: list[str] = field(default_factory=list)  # unfinished runs to use all the same
    exclude: dict[str, str] = field(default_factory=dict)  # run id: reason
    attestations: dict[str, Json] = field(default_factory=dict)  # gate name: its status and statement
    fields: Json = field(default_factory=dict)  # summary, action, limitations, authors


def conclude(notebook: Notebook, experiment: Record, judgement: Judgement) -> tuple[Record, bool]:
    """The result, and whether it is new. Concluding again with nothing changed writes no second result."""
    latest = frozen_protocol(experiment)
    earlier = notebook.standing_results(experiment)
    runs, excluded = _select_runs(notebook, experiment, judgement, earlier)
    _require_sound_evidence(notebook, runs)
    version = frozen_version(experiment, runs[0].data["protocolSha256"])
    assert version is not None  # check_run reports a run whose version is gone
    protocol, amended = complete(version["protocol"]), version["sha256"] != latest["sha256"]

    same_runs = [result.data for result in earlier if result.data["runs"] == [run.id for run in runs]]
    previous = same_runs[-1] if same_runs else {"gates": []}
    attestations = attestations_in(previous.get("postHoc", previous)) | attestations_in(previous)
    attestations |= judgement.attestations
    _require_attestations([protocol, complete(latest["protocol"])], attestations, judgement)

    def judged(by: Json, *, strict: bool) -> Json:
        rules = complete(by["protocol"])
        relevant = {gate["name"]: attestations[gate["name"]] for gate in rules["gates"] if gate["name"] in attestations}
        return {"protocolSha256": by["sha256"], **verdict(notebook, rules, runs, relevant, strict=strict)}

    computed = judged(version, strict=not amended)
    kept = _WRITTEN_BY_A_PERSON if previous.get("outcome") == computed["outcome"] else ("limitations",)
    fields = {
        "experiment": experiment.id,
        "runs": [run.id for run in runs],
        "excludedRuns": excluded or None,
        "method": METHOD,
        **computed,
        "assessment": assessment_of(computed["gates"], computed["contrasts"]),
        "tier": claimed_tier(notebook, protocol),
        "postHoc": judged(latest, strict=True) if amended else None,
        **{key: previous[key] for key in kept if key in previous},
        **judgement.fields,
    }
    compared = {*fields, "problems", "otherArms"} - {"authors"}
    is_new = len(earlier) != 1 or any(earlier[0].data.get(key) != fields.get(key) for key in compared)
    supersedes = [result.id for result in earlier] or None
    result = create_record(notebook, "result", fields | {"supersedes": supersedes}) if is_new else earlier[0]
    snapshot_result(notebook, result)
    return result, is_new


def _select_runs(
    notebook: Notebook, experiment: Record, judgement: Judgement, earlier: list[Record]
) -> tuple[list[Record], list[Json]]:
    attempts = attempts_at(notebook, experiment)
    for run_id in (*judgement.include, *judgement.exclude):
        if run_id not in attempts:
            raise UserError(f"{run_id} is not a run of {experiment.id}.")
        if run_id in judgement.include and (run_id in judgement.exclude or notebook.records[run_id].retracted):
            raise UserError(f"{run_id} cannot be included, because it is excluded or was invalidated.")
    stated = {entry["run"]: entry["reason"] for result in earlier for entry in result.data.get("excludedRuns", [])}
    include = {run_id for result in earlier for run_id in result.data["runs"]} | {*judgement.include}
    runs, excluded = [], []
    for run_id in attempts:
        run = notebook.get(run_id, "run")
        reason = judgement.exclude.get(run_id) or _reason_to_leave_out(run, run_id in include)
        if (
            not reason
            and run_id not in judgement.include
            and not stated.get(run_id, _UNFINISHED).startswith(_UNFINISHED)
        ):
            reason = stated[run_id]
        if reason:
            excluded.append({"run": run_id, "reason": reason})
        elif run:
            runs.append(run)
    _require_planned_runs(experiment, runs, excluded)
    return runs, excluded


_UNFINISHED = "It did not finish"


def _reason_to_leave_out(run: Record | None, included: bool) -> str | None:
    if run is None:
        return "Its record is missing."
    if run.retracted:
        return f"It was invalidated: {run.data['retraction']['reason']}"
    state = run.data["state"]
    if state in ("running", "detached"):
        step = f"collect it with `trialbook run --collect {run.short_id}`" if state == "detached" else "wait for it"
        raise UserError(f"{run.id} is still {state}: {step}, or leave it out with --exclude {run.short_id} REASON.")
    return None if state == "completed" or included else f"{_UNFINISHED}: {run.data.get('stopReason', state)}"


def _require_planned_runs(experiment: Record, runs: list[Record], excluded: list[Json]) -> None:
    if not runs:
        reasons = "".join(f"\n  {entry['run']}: {entry['reason']}" for entry in excluded)
        way = "Resume one, or use what it left with --include RUN." if excluded else "Start one with `trialbook run`."
        raise UserError(f"{experiment.id} has no completed run. {way}{reasons}")
    listed = "".join(f"\n  {run.id}" for run in runs)
    way = f"Give a reason for each one to leave out, with --exclude RUN REASON. The result will show it.{listed}"
    if len({run.data["protocolSha256"] for run in runs}) > 1:
        raise UserError(f"The runs started under different versions of the protocol. {way}")
    version = frozen_version(experiment, runs[0].data["protocolSha256"])
    if version and len(runs) > (planned := complete(version["protocol"])["design"]["runs"]):
        raise UserError(f"There are {len(runs)} runs to use, and the protocol plans {planned}. {way}")


def _require_sound_evidence(notebook: Notebook, runs: list[Record]) -> None:
    if errors := [finding for run in runs for finding in check_run(notebook, run) if finding.severity == "error"]:
        raise UserError("\n".join(map(str, errors)))
    paths = [notebook.artifact_path(run, artifact) for run in runs for artifact in run.data.get("artifacts", [])]
    require_not_ignored(notebook, [path.relative_to(notebook.root).as_posix() for path in paths if path])
    for run in runs:
        if run.data["state"] != "completed" and not row_artifacts(run):
            raise UserError(f"{run.id} did not finish and left no rows, so there is nothing to conclude.")


def require_not_ignored(notebook: Notebook, paths: list[str]) -> None:
    """Evidence that git ignores would be missing from every clone."""
    command = ["git", "check-ignore", "--stdin", "-z"]
    try:
        answer = subprocess.run(command, input="\0".join(paths).encode(), cwd=notebook.root, capture_output=True)
    except FileNotFoundError:  # without git, nothing is ignored
        return
    if answer.returncode == 0:
        first = answer.stdout.decode().split("\0")[0]
        raise UserError(
            f"{first}: git ignores this evidence, so it would be missing from every clone. "
            f"Add the line `!/{notebook.folder.name}/**` at the end of .gitignore."
        )


def _require_attestations(protocols: list[Json], attestations: dict[str, Json], judgement: Judgement) -> None:
    gates = {gate["name"]: gate for protocol in protocols for gate in protocol["gates"] if "attested" in gate}
    for name in judgement.attestations.keys() - gates.keys():
        raise UserError(f"{name!r} is not an attested gate. Those are: {', '.join(gates) or 'none'}.")
    if lacking := [gate for name, gate in gates.items() if name not in attestations and gate["role"] != "reported"]:
        listed = "".join(f"\n  {gate['name']}: {gate['attested']}" for gate in lacking)
        raise UserError(f"Judge each of these with --attest NAME pass|fail|inconclusive 'what you saw':{listed}")
