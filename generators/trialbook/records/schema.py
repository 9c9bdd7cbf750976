"""The JSON Schemas: loading them, their defaults, and their faults in plain words."""

import difflib
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jsonschema_rs

from trialbook.records.kinds import KINDS
from trialbook.records.record import Json

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator, ValidationError

_FOLDER = Path(__file__).parent / "schemas"
_OWN_FORMATS = {kind.format: kind.name for kind in KINDS.values()}
_UPSTREAM_FORMATS = {f"drop7-{'seed-lease' if kind == 'lease' else kind}-v1": kind for kind in KINDS}
FORMATS = _OWN_FORMATS | _UPSTREAM_FORMATS

Fault = tuple[str, str]  # the field, and what is wrong with it


@cache
def schema_for(format_name: str) -> Json:
    """A format's schema with its references written out: it stands alone in an editor, and validates faster."""
    if format_name in _UPSTREAM_FORMATS:
        upstream = _read("upstream.json")
        return {"$schema": upstream["$schema"], "title": format_name, **upstream["$defs"][format_name]}
    return _inline(_read(f"{_OWN_FORMATS[format_name]}.json"))


def protocol_schema() -> Json:
    return schema_for(KINDS["experiment"].format)["properties"]["protocol"]


@cache
def _read(name: str) -> Json:
    return json.loads((_FOLDER / name).read_bytes())


def _inline(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    own = {key: _inline(value) for key, value in node.items() if key != "$ref"}
    if "$ref" not in node:
        return own
    name, pointer = node["$ref"].split("#/")
    target = _read(name)
    for step in pointer.split("/"):
        target = target[step]
    return _inline(target) | own


def with_defaults(value: Any, schema: Json) -> Any:
    """A copy of a valid value with the schema's defaults filled in, so that they are stated in one place."""
    if isinstance(value, dict) and "properties" in schema:
        fields = schema["properties"]
        given = value | {
            name: field["default"] for name, field in fields.items() if "default" in field and name not in value
        }
        return {name: with_defaults(item, fields[name]) for name, item in given.items()}
    if isinstance(value, list):
        return [with_defaults(item, schema.get("items", {})) for item in value]
    if isinstance(value, float) and schema.get("type") == "integer":  # JSON Schema counts 5.0 as an integer
        return int(value)
    return dict(value) if isinstance(value, dict) else value


def format_faults(stored: Json, format_name: str) -> list[Fault]:
    """jsonschema finds the faults. Its compiled twin is forty times as quick to see that there are none."""
    return [] if _compiled(format_name).is_valid(stored) else schema_faults(stored, schema_for(format_name))


def schema_faults(value: Any, schema: Json, under: Iterable[str | int] = ()) -> list[Fault]:
    """Everything that is wrong with a value, for any schema without references."""
    errors = _validator().evolve(schema=schema).iter_errors(value)
    found = ((field_name([*under, *error.absolute_path, *key]), text) for error in errors for key, text in _say(error))
    return list(dict.fromkeys(found))


def field_name(path: Iterable[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """' Did you mean ...?', or nothing if no choice is near."""
    folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word.casefold()[:100], folded, n=1)
    return f" Did you mean {folded[near[0]]!r}?" if near else ""


def brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else text[:77] + "..."


@cache
def _validator() -> "Draft202012Validator":
    from jsonschema import Draft202012Validator, FormatChecker

    formats = FormatChecker(())
    for name, is_valid in _TIME_FORMATS.items():
        formats.checks(name)(is_valid)
    return Draft202012Validator({}, format_checker=formats)


@cache
def _compiled(format_name: str) -> jsonschema_rs.Draft202012Validator:
    return jsonschema_rs.Draft202012Validator(schema_for(format_name), validate_formats=True, formats=_TIME_FORMATS)


def _is_time(text: object, *, zoned: bool) -> bool:
    if not isinstance(text, str):
        return True  # its type is another keyword's concern
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return False
    return 1 < moment.year < 9999 and (moment.tzinfo is not None or not zoned)


_TIME_FORMATS: dict[str, Callable[[object], bool]] = {
    "date-time": partial(_is_time, zoned=True),
    "date-time-any-zone": partial(_is_time, zoned=False),
}


def _say(error: "ValidationError") -> Iterator[tuple[list[str], str]]:
    value: Any = error.instance
    schema: Any = error.schema
    rule: Any = error.validator_value
    if error.validator == "additionalProperties":
        unused = [name for name in schema["properties"] if name not in value]
        for name in value:
            if name not in schema["properties"]:
                yield [name], "There is no such field." + suggestion(name, unused)
    elif error.validator == "required":
        for name in rule:
            if name not in value:
                yield [name], f"It is missing. {schema['properties'][name].get('description', '')}".rstrip()
    else:
        yield [], f"Found {brief(value)}, expected {_expected(str(error.validator), rule, value)}"


def _expected(keyword: str, rule: Any, value: Any) -> str:
    if keyword == "enum":
        hint = suggestion(value, map(str, rule)) if isinstance(value, str) else ""
        return f"one of {', '.join(map(brief, rule))}.{hint}"
    if keyword == "type":
        return f"a value of type {rule if isinstance(rule, str) else ' or '.join(rule)}."
    return {
        "format": "an ISO 8601 time with its zone, such as 2027-01-31T09:30:00Z.",
        "pattern": f"text that matches {rule}",
        "minLength": "some text.",
        "maxLength": f"at most {rule} characters.",
        "minItems": f"at least {rule} entry.",
        "maxItems": f"at most {rule} entries.",
        "uniqueItems": "no entry twice.",
        "minimum": f"at least {rule}.",
        "maximum": f"at most {rule}.",
        "exclusiveMinimum": f"more than {rule}.",
        "exclusiveMaximum": f"less than {rule}.",
    }.get(keyword, f"{keyword} {brief(rule)}.")
