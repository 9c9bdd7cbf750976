"""The steps in a record's life: freeze, amend, note and retract."""

from trialbook.errors import UserError
from trialbook.records.kinds import KINDS, now
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import complete, planned_units, protocol_hash
from trialbook.records.record import Json, Record
from trialbook.records.tiers import claimed_tier
from trialbook.records.writing import editing, require_writable


def frozen_protocol(experiment: Record) -> Json:
    """The version that a new run starts under."""
    version = _latest_version(experiment)
    if protocol_hash(experiment.data["protocol"]) != version["sha256"]:
        raise UserError(
            f"{experiment.file}: the protocol was edited after it was frozen. "
            f"Undo the edit, or record it with `trialbook amend {experiment.short_id} --reason ...`."
        )
    return version


def freeze(notebook: Notebook, experiment: Record) -> Json:
    _require_open(experiment)
    if experiment.data.get("versions"):
        raise UserError(f"{experiment.id} is already frozen. Edit it and use `trialbook amend` to change it.")
    return _add_version(notebook, experiment, {})


def amend(notebook: Notebook, experiment: Record, reason: str) -> Json:
    if protocol_hash(experiment.data["protocol"]) == _latest_version(experiment)["sha256"]:
        raise UserError(f"{experiment.file}: nothing has changed. Edit `protocol` there first, then amend.")
    return _add_version(notebook, experiment, {"reason": reason})


def new_version(protocol: Json, **extra: str) -> Json:
    return {"sha256": protocol_hash(protocol), "frozenAt": now(), **extra, "protocol": protocol}


def add_note(notebook: Notebook, record: Record, text: str) -> None:
    with editing(notebook, record) as stored:
        stored.setdefault("notes", []).append({"at": now(), "text": text})


def retract(notebook: Notebook, record: Record, reason: str) -> None:
    if record.retracted:
        raise UserError(f"{record.id} is already {KINDS[record.kind].retracted}. Use `trialbook note` to say more.")
    with editing(notebook, record) as stored:
        stored["retraction"] = {"at": now(), "reason": reason}


def _require_open(experiment: Record) -> None:
    require_writable(experiment)
    if experiment.retracted:
        raise UserError(f"{experiment.id} was abandoned. Start another with `trialbook new experiment`.")


def _latest_version(experiment: Record) -> Json:
    _require_open(experiment)
    if not experiment.data.get("versions"):
        raise UserError(f"{experiment.id} is a draft. Freeze it first: `trialbook freeze {experiment.short_id}`.")
    for index, version in enumerate(experiment.data["versions"]):
        if protocol_hash(version["protocol"]) != version["sha256"]:
            raise UserError(f"{experiment.file}: versions[{index}] no longer matches its hash. Restore it from git.")
    return experiment.data["versions"][-1]


def _add_version(notebook: Notebook, experiment: Record, extra: Json) -> Json:
    if faults := _unready(notebook, experiment):
        raise UserError(f"{experiment.file} is not ready to be frozen:" + "".join(f"\n  {fault}" for fault in faults))
    version = new_version(experiment.data["protocol"], **extra)
    with editing(notebook, experiment) as stored:
        stored.setdefault("versions", []).append(version)
    return version


def _unready(notebook: Notebook, experiment: Record) -> list[str]:
    """Faults that a draft may have, and that would be permanent once frozen."""
    protocol = complete(experiment.data["protocol"])
    faults = [
        f"{link.field}: {link.target} is not a {' or '.join(link.kinds)} in this notebook."
        for link in notebook.links(experiment.id)
        if link.field.startswith("protocol.") and not any(notebook.get(link.target, kind) for kind in link.kinds)
    ]
    decided_by_rows = any(gate["role"] == "deciding" and "attested" not in gate for gate in protocol["gates"])
    if decided_by_rows and planned_units(protocol) is None:
        faults.append("protocol.design.units: Say how many units each arm will have, or lease seeds in `data.seeds`.")
    tier = claimed_tier(notebook, protocol)
    if protocol.get("tier", tier) != tier:
        faults.append(f"protocol.tier: It claims {protocol['tier']}, and its data supports {tier} at most.")
    return faults
