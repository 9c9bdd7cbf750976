"""What a protocol says of some runs. `conclude` stores this, and every check computes it again.

It is cached by content, and loads pandas and SciPy only on a miss.
"""

from pathlib import Path

from trialbook.cache import cached, source_hash
from trialbook.errors import UserError
from trialbook.evidence.row_files import Labels
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import verdict_requests
from trialbook.records.record import Json, Record
from trialbook.records.seeds import SeedRange
from trialbook.stats.wording import counted

METHOD: Json = {"version": 1, "seed": "0xb0071eaf"}
OUTSIDE_LEASE = "Seeds were played outside the lease"
_UNREADABLE = "The rows cannot be read as this version of the protocol describes them."


def row_artifacts(run: Record) -> list[Json]:
    return [artifact for artifact in run.data.get("artifacts", []) if artifact.get("rows")]


def row_files_of(notebook: Notebook, runs: list[Record]) -> dict[Path, Labels]:
    files = {}
    for run in runs:
        for artifact in row_artifacts(run):
            path = notebook.artifact_path(run, artifact)
            if path is None:
                raise UserError(f"{run.file}: its rows {artifact['path']} are not retained in the notebook.")
            files[path] = artifact.get("labels", {})
    return files


def verdict(
    notebook: Notebook, protocol: Json, runs: list[Record], attestations: dict[str, Json], *, strict: bool
) -> Json:
    """The caller has verified the runs' artifacts against their hashes, which are what the cache knows them by.

    Rows that cannot be read are an error if `strict`, and otherwise leave every computed gate undecided.
    """
    files = row_files_of(notebook, runs)
    problems = _run_problems(protocol, runs)
    leased = _leased(notebook, protocol, runs)

    def compute() -> Json:
        from trialbook.evidence.analysis import analyse
        from trialbook.evidence.observations import observe_files

        try:
            observations = observe_files(protocol, files if protocol["metrics"] else {})
        except UserError:
            if strict:
                raise
            observations = observe_files(protocol, {})
            problems.append(_UNREADABLE)
        if leased is not None:
            seeds = observations.seeds()
            if stray := [seed for seed in seeds if isinstance(seed, str) or not any(seed in span for span in leased)]:
                problems.append(f"{OUTSIDE_LEASE}: {observations.name_units(stray)}.")
        return analyse(observations, problems, attestations, int(METHOD["seed"], 16))

    artifacts = [row_artifacts(run) for run in runs]
    code = source_hash("evidence", "stats", "tables.py", "records/protocol.py")
    return cached("verdicts", [code, protocol, artifacts, problems, str(leased), attestations, strict], compute)


def _run_problems(protocol: Json, runs: list[Record]) -> list[str]:
    problems = [f"{run.id} did not finish." for run in runs if run.data["state"] != "completed"]
    problems += [f"{run.id} lacks {', '.join(run.data['missing'][:20])}." for run in runs if run.data.get("missing")]
    if len(runs) != protocol["design"]["runs"]:
        problems.append(
            f"It rests on {counted(len(runs), 'run')}, and the protocol plans {protocol['design']['runs']}."
        )
    return problems


def _leased(notebook: Notebook, protocol: Json, runs: list[Record]) -> list[SeedRange] | None:
    """The seeds that the rows may hold, or None if the protocol asks for none."""
    requests = verdict_requests(protocol)
    if not requests:
        return None
    leases = (notebook.get(lease_id, "lease") for run in runs for lease_id in run.data.get("leases", []))
    fresh_roles = {request["role"] for request in requests if "first" not in request}
    # Named seeds are taken from the protocol itself, where the hash protects them.
    return [SeedRange.of(request) for request in requests if "first" in request] + [
        SeedRange.of(lease.data) for lease in leases if lease and lease.data["role"] in fresh_roles
    ]
