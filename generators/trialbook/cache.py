"""Results kept by the content that they were computed from, never by a file's time.

The cache is in the user's own cache folder, so a notebook that somebody sends cannot bring forged entries.
"""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path

Value = TypeVar("Value")
_DEFAULT_FOLDER = user_cache_path("trialbook")
_remembering: set[str] = set()


def cached(namespace: str, key: Any, compute: Callable[[], Value]) -> Value:
    """`compute()`, or what it gave before for this key. The key and the value must be JSON data.

    The key should include `source_hash` of the code that computes the value.
    """
    folder = Path(os.environ.get("TRIALBOOK_CACHE") or _DEFAULT_FOLDER, namespace)
    path = folder / hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    with suppress(OSError, ValueError):  # an entry that was cut short is not JSON, and is computed again
        return _remembered(path) if namespace in _remembering else _read(path)
    value = compute()
    with suppress(OSError):  # a read-only home only costs time
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([value]))
    return value


def remember(*namespaces: str) -> None:
    """For a server: keep these entries in memory too. Their callers then share each value, and must not change it."""
    _remembering.update(namespaces)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())[0]


_remembered = lru_cache(maxsize=500)(_read)


@cache
def source_hash(*parts: str) -> str:
    """A hash of files and folders of this package, such as `source_hash("stats", "tables.py")`."""
    digest = hashlib.sha256()
    for part in parts:
        path = Path(__file__).parent / part
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(file.read_bytes())
    return digest.hexdigest()
