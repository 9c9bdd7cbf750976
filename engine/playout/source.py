"""Fingerprints of the code of the engine and its games."""

import functools
import hashlib
import re
from itertools import takewhile
from pathlib import Path

GAMES = "playout.games"  # the group of entry points

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^ *(?:from|import) (playout[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


@functools.cache
def source_hash(file: str) -> str:
    """Changes with a file and all of Playout that it imports, however indirectly, but not with where they are.

    A file of another package stands for the whole of that package.
    """
    path = Path(file)
    packages = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))
    return _hash({path, *packages[-1].rglob("*.py")} if packages and _PACKAGE not in packages else {path})


@functools.cache
def playout_hash() -> str:
    """Changes with any of Playout's code."""
    return _hash(set(_PACKAGE.rglob("*.py")))


def _hash(pending: set[Path]) -> str:
    reached: set[Path] = set()
    while pending:
        reached |= pending
        pending = {imported for path in pending for imported in _read(path)[1]} - reached
    return hashlib.sha256(b"".join(sorted(_read(path)[0] for path in reached))).hexdigest()[:16]


@functools.cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the files of Playout that it imports."""
    text = path.read_text(encoding="utf-8")
    modules = set()
    for module, names in _IMPORT.findall(text):
        folder = _PACKAGE.parent.joinpath(*module.split("."))
        if folder.is_dir():
            named = [folder / name for name in re.findall(r"\w+", names)]
            modules |= {module if module.with_suffix(".py").is_file() else folder for module in named}
            modules |= {module for module in named if module.is_dir()}
        else:
            modules.add(folder)
    files = [file for module in modules for file in (module.with_suffix(".py"), module / "__init__.py")]
    return hashlib.sha256(text.encode()).digest(), [file for file in files if file.is_file()]
