"""A run followed its frozen protocol, and its evidence is as it left it."""

from collections.abc import Iterator

from trialbook.files import sha256_of
from trialbook.findings import Finding
from trialbook.records.kinds import parse_time
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import complete, version_index
from trialbook.records.record import Json, Record
from trialbook.stats.wording import readable


def check_run(notebook: Notebook, run: Record) -> Iterator[Finding]:
    yield from check_evidence(notebook, run)
    if "imported" in run.data:
        message = "The rows were made before this notebook knew of them, so nothing was preregistered."
        yield run.finding("mark", "retrospective", "imported", message)
    experiment = notebook.get(run.data["experiment"], "experiment")
    if experiment is None:
        return
    index = version_index(experiment, run)
    if index is None:
        message = (
            f"It started under the protocol {run.data['protocolSha256'][:12]}, which {experiment.id} no longer holds: "
            "a frozen protocol was edited and hashed again."
        )
        yield run.finding("error", "protocol-edited", "protocolSha256", message, _restore_or_retract("protocol", run))
        return
    version = experiment.data["versions"][index]
    started = run.data.get("startedAt")
    if "imported" not in run.data and started and parse_time(started) < parse_time(version["frozenAt"]):
        message = f"It began at {started}, before its protocol was frozen at {version['frozenAt']}."
        yield run.finding("mark", "late-freeze", "startedAt", message)
    yield from check_budget(run, complete(version["protocol"])["limits"])


def check_evidence(notebook: Notebook, run: Record) -> Iterator[Finding]:
    for index, artifact in enumerate(run.data.get("artifacts", [])):
        field, remedy = f"artifacts[{index}]", _restore_or_retract("file", run)
        if not artifact["retained"]:
            if artifact.get("rows"):
                message = f"The rows {artifact['path']} were not kept, so nothing can be computed from them."
                yield run.finding("warning", "evidence-not-kept", field, message)
            continue
        path = notebook.artifact_path(run, artifact)
        if path is None:
            message = f"{artifact['path']} leads outside the run's folder of artifacts."
            yield run.finding("error", "outside-path", field, message, remedy)
        elif not path.is_file():
            message = f"{path.relative_to(notebook.root).as_posix()} is missing."
            yield run.finding("error", "evidence-missing", field, message, remedy)
        elif (found := sha256_of(path)) != artifact.get("sha256"):
            file, expected = path.relative_to(notebook.root).as_posix(), artifact.get("sha256", "a recorded hash")
            message = f"{file} hashes to {found[:12]}, expected {expected[:15]}."
            yield run.finding("error", "evidence-changed", field, message, remedy)


def check_budget(run: Record, limits: Json) -> Iterator[Finding]:
    stages = run.data.get("stages", [])
    used = {
        "wallSeconds": ("seconds", sum(stage.get("wallSeconds", 0) for stage in stages)),
        "memoryBytes": ("bytes of memory", max((stage.get("peakMemoryBytes", 0) for stage in stages), default=0)),
    }
    overruns = [
        f"It used {readable(amount)} {unit}, and the protocol allows {readable(limits[key])}."
        for key, (unit, amount) in used.items()
        if key in limits and amount > limits[key]
    ]
    if run.data["state"] == "over-limit" and not overruns:
        overruns.append("It was stopped at a limit of the protocol.")
    for message in overruns:
        yield run.finding("mark", "budget-overrun", "stages", message)
    if limits and run.data.get("limitsEnforced") is False:
        message = "It ran where no watchdog could see it, so the protocol's limits were not enforced."
        yield run.finding("mark", "limits-unenforced", "limitsEnforced", message)


def _restore_or_retract(thing: str, run: Record) -> str:
    return f"Restore the {thing} from git, or invalidate the run: `trialbook retract {run.short_id} --reason ...`."
