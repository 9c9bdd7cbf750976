"""Weights files: a line `name value` for each weight. The names tell what kind of weights they are."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from trialbook.errors import UserError
from trialbook.files import write_text

WEIGHTS = "weights.txt"  # in the folder of a learner

_HEADER = "# playout-weights-v1"  # a file without one, as people write it, is of this version too
_MAX_BYTES = 2**16
_LARGEST = 1e100  # so that no sum of weighted terms overflows
_SEPARATORS = re.compile(r"[\s,;=:]+")


def write_weights(path: Path, names: Sequence[str], weights: Iterable[float]) -> None:
    values = [float(weight) for weight in weights]
    if not all(abs(value) <= _LARGEST for value in values):
        raise UserError(f"{path}: not written, because the weights have diverged: {values}")
    lines = [_HEADER, *(f"{name} {value!r}" for name, value in zip(names, values, strict=True))]
    write_text(path, "".join(f"{line}\n" for line in lines))


def read_weights(path: Path, *kinds: Sequence[str]) -> np.ndarray:
    """The weights in the order of one of the lists of names, whichever the file has."""
    found = _read_pairs(path)
    names = min(kinds, key=lambda kind: len(found.keys() ^ {name.lower() for name in kind}))
    lowered = [name.lower() for name in names]
    missing = [name for name in names if name.lower() not in found]
    unknown = [name for name in found if name not in lowered]
    if missing or unknown:
        faults = [f"it lacks {', '.join(missing)}"] * bool(missing)
        faults += [f"it has {', '.join(unknown)}, which do not belong here"] * bool(unknown)
        raise UserError(f"{path}: {'; '.join(faults)}.")
    return np.array([found[name] for name in lowered])


def _read_pairs(path: Path) -> dict[str, float]:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise UserError(f"{path}: a file of linear weights is at most {_MAX_BYTES // 1024} KB of text.")
        lines = content.decode("utf-8-sig").splitlines()
    except OSError as error:
        raise UserError(f"{path}: cannot read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: not UTF-8 at byte {error.start}: save it as UTF-8") from error
    if (stated := re.match(r"# playout-weights-v\d+", "".join(lines[:1]))) and stated[0] != _HEADER:
        raise UserError(f"{path}: it is in the format {stated[0][2:]}, which this version does not know: upgrade it.")
    found: dict[str, float] = {}
    for number, line in enumerate(lines, 1):
        words = [word.strip('"') for word in _SEPARATORS.split(line.partition("#")[0].lower()) if word]
        if words in ([], ["name", "value"]):
            continue
        try:
            name, text = words
            value = float(text)
        except ValueError:
            value = math.nan
        if not abs(value) <= _LARGEST:
            raise UserError(f"{path}, line {number}: expected a name and a finite number such as -0.5, not {line!r}.")
        if name in found:
            raise UserError(f"{path}, line {number}: {name} has a weight already.")
        found[name] = value
    return found
