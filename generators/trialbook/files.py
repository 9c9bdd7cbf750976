"""Atomic writes, strict JSON, hashes, and paths that stay inside a folder."""

import hashlib
import json
import math
import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from trialbook.errors import UserError

MAX_JSON_BYTES = 64 * 2**20
MAX_JSON_DEPTH = 64
_PAUSES = (0.05, 0.2, 1.0)


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that replaces `path` only once it is complete and on disk."""
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"{path}: cannot write: {error.strerror}") from error


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while a reader or a virus scanner has the old file open, which does not last."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    partial.replace(path)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


class BadJson(UserError):
    """A file that is not strict JSON; `cause` is the message without the file's name."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.cause = cause


def read_json(path: Path) -> Any:
    """Read JSON, refusing what Python would let through: repeated keys, NaN, infinities and endless nesting."""
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise ValueError(f"the file is larger than the limit of {MAX_JSON_BYTES // 2**20} MB")
        value = json.loads(
            path.read_bytes(), object_pairs_hook=unique_keys, parse_constant=_finite, parse_float=_finite
        )
        _limit_depth(value)
        json.dumps(value, ensure_ascii=False).encode()
    except OSError as error:
        raise BadJson(path, f"cannot read: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise BadJson(path, f"not JSON at line {error.lineno}, column {error.colno}: {error.msg}") from error
    except UnicodeDecodeError as error:
        raise BadJson(path, f"not UTF-8 at byte {error.start}: save it as UTF-8") from error
    except UnicodeEncodeError as error:
        raise BadJson(path, f"the escape {error.object[error.start]!a} is only half of a character") from error
    except RecursionError as error:
        raise BadJson(path, TOO_DEEP) from error
    except ValueError as error:
        raise BadJson(path, str(error)) from error
    return value


TOO_DEEP = f"nested deeper than the limit of {MAX_JSON_DEPTH} levels"


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} appears twice in one object")
            seen.add(key)
    return members


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is not a number that JSON can hold")
    return number


def _limit_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_JSON_DEPTH):
        members = chain.from_iterable(node.values() if type(node) is dict else node for node in level)
        level = [item for item in members if type(item) in (dict, list)]
        if not level:
            return
    raise ValueError(TOO_DEEP)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def inside(folder: Path, relative: str) -> Path | None:
    """`folder / relative`, or None if `..`, an absolute path or a link leads out of the folder."""
    path = folder / relative
    try:
        return path if path.resolve().is_relative_to(folder.resolve()) else None
    except (OSError, RuntimeError, ValueError):  # a loop of links, or a name that no file can have
        return None


def shown(path: Path) -> str:
    """A path as a message gives it: from the current directory, if it is under that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
