"""From one file to a valid record, or to the findings that say why it is not one."""

from pathlib import Path
from typing import Any

from trialbook.files import BadJson, inside, read_json
from trialbook.findings import Finding
from trialbook.records import upstream
from trialbook.records.kinds import KINDS, kind_of_id, parse_time
from trialbook.records.protocol_rules import experiment_faults
from trialbook.records.record import Record
from trialbook.records.schema import FORMATS, Fault, brief, format_faults, suggestion


def load_record(path: Path, root: Path) -> Record | list[Finding]:
    file = path.relative_to(root).as_posix()
    if path.is_symlink() and inside(root, file) is None:
        return [Finding("error", "outside-path", None, file, "", "It links outside the notebook.", "Copy it in.")]
    try:
        stored = read_json(path)
    except BadJson as error:
        return [Finding("error", "json", None, file, "", f"{error.cause}.", "Correct the file.")]
    if faults := record_faults(stored):
        return [Finding("error", "schema", None, file, field, text, "Correct the file.") for field, text in faults]
    kind = FORMATS[stored["format"]]
    data, attested = (stored, {}) if stored["format"] == KINDS[kind].format else upstream.convert(kind, stored)
    try:
        parse_time(data["createdAt"])
    except ValueError:  # some upstream records are dated by their id alone
        return [Finding("error", "schema", None, file, "", "Its id holds no real time.", "Correct the file.")]
    return Record(data["id"], kind, path, file, stored, data, attested=attested)


def record_faults(stored: Any) -> list[Fault]:
    """Everything that is wrong with one record taken alone."""
    if not isinstance(stored, dict):
        return [("", f"Found {brief(stored)}, expected a JSON object.")]
    name = stored.get("format")
    if not isinstance(name, str) or name not in FORMATS:
        if str(name).rpartition("-v")[0] in {known.rpartition("-v")[0] for known in FORMATS}:
            return [("format", f"Found {brief(name)}, a version that this Trialbook does not know: upgrade it.")]
        hint = suggestion(str(name), FORMATS)
        return [("format", f'Found {brief(name)}, expected a format such as "trialbook-theory-v1".{hint}')]
    kind = KINDS[FORMATS[name]]
    faults = format_faults(stored, name)
    if faults or name != kind.format:
        return faults
    if kind_of_id(stored["id"]) != kind.name:
        return [("id", f"Found {brief(stored['id'])}, expected an id that starts with {kind.prefix}-.")]
    return experiment_faults(stored) if kind.name == "experiment" else []
