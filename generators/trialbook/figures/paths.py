"""JMESPath, made strict: a field that does not exist is an error that lists those that do, and never a quiet null."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from trialbook.errors import UserError
from trialbook.records.schema import suggestion

Node = Any  # of jmespath's syntax tree: a dict with a type, a value and children

_MOST_LISTED = 60


class MissingField(UserError):
    def __init__(self, name: str, existing: Iterable[str]) -> None:
        names = list(existing)
        listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
        super().__init__(f"There is no field {name!r}. The fields are: {listed or 'none'}.{suggestion(name, names)}")
        self.name = name


class FieldPath:
    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self._tree: Node = jmespath.compile(text).parsed
        except (JMESPathError, RecursionError) as error:
            cause = str(error).splitlines()[0].removesuffix(", for expression:").rstrip(":")
            hint = 'A name with a space, hyphen or slash goes in double quotes, as in "val/loss".'
            raise UserError(f"{text!r} is not a JMESPath: {cause}. {hint}") from error

    @property
    def names(self) -> set[str]:
        """Every field that it mentions, at any depth."""
        return {node["value"] for node in _walk(self._tree) if node["type"] == "field"}

    @property
    def dotted(self) -> str | None:
        """`a.b` for a path that only steps through fields, which is what a table calls that column."""
        nodes = list(_walk(self._tree))
        if any(node["type"] not in ("field", "subexpression") for node in nodes):
            return None
        return ".".join(node["value"] for node in nodes if node["type"] == "field")

    def search(self, document: Any) -> Any:
        return self.search_each([document])[0]

    def search_each(self, rows: Iterable[Any]) -> list[Any]:
        """A field may be missing from some rows, but not from all."""
        interpreter = _Watchful()
        try:
            values = [interpreter.visit(self._tree, row) for row in rows]
        except (JMESPathError, TypeError, ValueError, RecursionError) as error:
            raise UserError(f"{self.text!r} cannot be evaluated: {str(error)[:200]}") from error
        if any(value is not None for value in values) and self._tree["type"] == "or_expression":
            return values  # `a || b` expects one side to be missing
        for node in _walk(self._tree):
            if id(node) in interpreter.missed and id(node) not in interpreter.found:
                if id(node) in interpreter.met_list:
                    raise UserError(
                        f"In {self.text!r}, {node['value']!r} is asked of a list. Put [0] or [*] before it."
                    )
                raise MissingField(node["value"], interpreter.missed[id(node)])
        return values


class _Watchful(TreeInterpreter):
    def __init__(self) -> None:
        super().__init__()
        self.found: set[int] = set()
        self.met_list: set[int] = set()
        self.missed: dict[int, dict[str, None]] = {}  # for each field node, the keys that stood in its place

    def visit_field(self, node: Node, value: Any) -> Any:
        if isinstance(value, dict) and node["value"] in value:
            self.found.add(id(node))
            return value[node["value"]]
        if isinstance(value, list):
            self.met_list.add(id(node))
        if value is not None:
            self.missed.setdefault(id(node), {}).update(dict.fromkeys(value if isinstance(value, dict) else ()))
        return None


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += [child for child in reversed(node["children"]) if isinstance(child, dict)]


def quoted(name: str) -> str:
    """A field's name as a path."""
    return name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)


def literal(value: str | float) -> str:
    if isinstance(value, str) and not {"'", "\\"} & set(value):
        return f"'{value}'"
    return "`" + json.dumps(value, ensure_ascii=False).replace("`", "\\u0060") + "`"
