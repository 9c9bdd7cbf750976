"""What each open experiment needs next."""

from trialbook.checks.audit import Audit
from trialbook.records.protocol import complete, planned_units
from trialbook.records.record import Json, Record
from trialbook.stats.gates import error_rate
from trialbook.stats.wording import counted, readable


def next_step(report: Audit, experiment: Record) -> str | None:
    """None if the experiment is settled."""
    notebook, name = report.notebook, experiment.short_id
    runs, results = notebook.runs_of(experiment), notebook.standing_results(experiment)
    findings = [finding for record in (experiment, *runs, *results) for finding in report.about(record.id)]
    if error := next((finding for finding in findings if finding.severity == "error"), None):
        return f"{error.message} {error.remedy}"
    if experiment.retracted or experiment.upstream:
        return None
    if not experiment.data.get("versions"):
        advice = power_advice(complete(experiment.data["protocol"]))
        return f"{advice} Freeze it: trialbook freeze {name}".lstrip()
    latest = experiment.data["versions"][-1]
    listed = {run_id for result in results for run_id in result.data["runs"]}
    listed |= {entry["run"] for result in results for entry in result.data.get("excludedRuns", [])}
    unlisted = [run for run in runs if run.id not in listed and not run.retracted]
    if unlisted and unlisted[-1].data["state"] != "completed":
        return _finish(unlisted[-1])
    completed = sum(run.data["state"] == "completed" and not run.retracted for run in runs)
    if results and report.standing(results[-1].id).validity != "invalid" and not unlisted:
        judged_by = results[-1].data.get("postHoc", results[-1].data)["protocolSha256"]
        return None if judged_by == latest["sha256"] else f"Apply its amendment, post hoc: trialbook conclude {name}"
    if completed < complete(latest["protocol"])["design"]["runs"]:
        return f"Run it: trialbook run {name} -- COMMAND"
    if results and not unlisted:
        return f"Its result is invalid. Run it again, or abandon it: trialbook retract {name} --reason ..."
    return f"Conclude it: trialbook conclude {name}"


def _finish(run: Record) -> str:
    name = run.short_id
    return {
        "running": f"Wait for {run.id}, which is running.",
        "detached": f"Collect its run once the jobs have ended: trialbook run --collect {name}",
        "waiting": f"Run its next stage: trialbook run --resume {name} -- COMMAND",
        "over-limit": f"Its run reached a limit. Amend the limit and run again, or: trialbook conclude "
        f"{run.data['experiment'][-8:]} --include {name}",
    }.get(run.data["state"], f"Its run ended early. Carry on: trialbook run --resume {name}")


def power_advice(protocol: Json) -> str:
    """How the planned units compare with those needed, for a complete protocol that states an expected effect."""
    design = protocol["design"]
    if "expected" not in design or not protocol["contrasts"]:
        return ""
    from trialbook.stats.power import units_needed

    contrast, expected = protocol["contrasts"][0], design["expected"]
    alpha = error_rate(contrast["level"], contrast["sides"], contrast.get("family", {"size": 1})["size"])
    needed = units_needed(expected["effect"], expected["sd"], paired=design["paired"], alpha=alpha)
    return (
        f"Finding a gain of {readable(expected['effect'])} with 80% power needs {counted(needed, design['unit'])} "
        f"an arm; the protocol plans {readable(planned_units(protocol) or 0)}."
    )
