"""The reference to the record formats, from their schemas."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from trialbook.records.kinds import KINDS
from trialbook.records.record import Json
from trialbook.records.schema import schema_for


@dataclass(frozen=True)
class Field:
    path: str
    type: str
    required: bool
    default: str
    description: str


@dataclass(frozen=True)
class Table:
    anchor: str
    title: str
    description: str
    fields: list[Field]


def reference_tables() -> list[Table]:
    """The fields that every kind shares, and then each kind's own."""
    schemas = {kind: schema_for(kind.format) for kind in KINDS.values()}
    fields = {kind: list(_fields(schema, "")) for kind, schema in schemas.items()}
    shared = [field for field in fields[KINDS["theory"]] if all(field in own for own in fields.values())]
    return [Table("every-record", "Every record", "These fields mean the same in all eight kinds.", shared)] + [
        Table(kind.name, kind.label, schema["description"], [field for field in fields[kind] if field not in shared])
        for kind, schema in schemas.items()
    ]


def _fields(schema: Json, prefix: str) -> Iterator[Field]:
    for name, field in schema.get("properties", {}).items():
        default = json.dumps(field["default"]) if field.get("default") not in (None, [], {}) else ""
        yield Field(prefix + name, _type(field), name in schema.get("required", ()), default, field["description"])
        yield from (
            _fields(field["items"], f"{prefix}{name}[].") if "items" in field else _fields(field, f"{prefix}{name}.")
        )


def _type(field: Json) -> str:
    if choices := field.get("enum") or ("const" in field and [field["const"]]):
        return " | ".join(map(str, choices))
    if "items" in field:
        return f"list of {_type(field['items'])}"
    if field.get("format") == "date-time":
        return "time"
    return field["type"] if isinstance(field["type"], str) else " or ".join(field["type"])
