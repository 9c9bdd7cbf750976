"""Which of a run's files hold its rows, and what their paths say about them."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from trialbook.errors import UserError
from trialbook.files import inside
from trialbook.records.record import Json

Labels = dict[str, str]

_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_NEVER_ROWS = ("analysis.json", "progress.jsonl")
_TASK_FOLDER = re.compile(r"tasks/(?:arm=(?P<arm>[^/]+)/)?(?:seed=(?P<seed>\d+)/)?")


def find_rows(protocol: Json, out: Path) -> dict[str, Labels]:
    """The files of rows by their path in `out`, each with the arm or seed that its path gives."""
    paths = (path.relative_to(out).as_posix() for path in sorted(out.rglob("*")) if path.is_file())
    pattern = _file_pattern(protocol)
    found = {}
    for path in paths:
        task = _TASK_FOLDER.match(path)
        labels = {key: unquote(value) for key, value in task.groupdict().items() if value} if task else {}
        if pattern:
            match = pattern.fullmatch(path[task.end() :] if task and labels else path) or pattern.fullmatch(path)
            if match and inside(out, path):
                found[path] = labels | match.groupdict()
        elif _looks_like_rows(PurePosixPath(path)) and inside(out, path):
            found[path] = labels
    if pattern or not protocol["metrics"]:
        return found
    # If no file has the metric, keep them all: the error about the missing column can then name what they hold.
    return {path: labels for path, labels in found.items() if may_hold_metric(protocol, out / path)} or found


def _looks_like_rows(path: PurePosixPath) -> bool:
    hidden = any(part.startswith(".") for part in path.parts)
    return path.suffix.lower() in _TABLE_SUFFIXES and path.name not in _NEVER_ROWS and not hidden


def _file_pattern(protocol: Json) -> re.Pattern[str] | None:
    if "file" not in protocol["rows"]:
        return None
    arms = "|".join(re.escape(arm["name"]) for arm in protocol["arms"])
    tokens = {"{arm}": f"(?P<arm>{arms})", "{seed}": r"(?P<seed>0[xX][0-9a-fA-F]+|\d+)"}
    tokens |= {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
    parts = []
    for piece in re.split(r"(\{arm\}|\{seed\}|\*\*/|\*|\?)", protocol["rows"]["file"].removeprefix("./")):
        parts.append(tokens.get(piece, re.escape(piece)))
        if piece in ("{arm}", "{seed}"):
            tokens[piece] = f"(?P={piece[1:-1]})"
    return re.compile("".join(parts))


def may_hold_metric(protocol: Json, path: Path) -> bool:
    from trialbook.tables import column_names, matching_columns

    metric = protocol["metrics"][0]["name"]
    template = protocol["rows"]["columns"].get(metric, metric)
    try:
        columns = column_names(path)
    except UserError:
        return path.suffix.lower() != ".json"  # damaged rows must be reported, not passed over
    return any(matching_columns(columns, template.replace("{arm}", arm["name"])) for arm in protocol["arms"])
