"""Checkpoints: JSON data and NumPy arrays in one zip file, written atomically, with no pickle.

The same state always gives the same bytes, and the zip's checksums catch damage.
"""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from trialbook.errors import UserError
from trialbook.files import atomic_file

FORMAT = "playout-checkpoint-v1"

State: TypeAlias = dict[str, Any]
"""JSON data, with NumPy arrays allowed at any depth. Tuples come back as lists, and keys as strings."""

_INDEX = "checkpoint.json"
_ARRAY = "$array"


def write_checkpoint(path: Path, state: State) -> None:
    with atomic_file(path) as file, zipfile.ZipFile(file, "w") as archive:

        def set_aside(value: object) -> object:
            if isinstance(value, np.generic):
                return value.item()
            if not isinstance(value, np.ndarray):
                raise TypeError(f"a checkpoint holds JSON data and arrays, not {type(value).__name__}")
            name = f"{len(archive.namelist())}.npy"
            with archive.open(_member(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, value, allow_pickle=False)
            return {_ARRAY: name}

        archive.writestr(_member(_INDEX), json.dumps({"format": FORMAT, "state": state}, default=set_aside))


def read_checkpoint(path: Path) -> State:
    try:
        with zipfile.ZipFile(path) as archive:

            def fetch(value: dict[str, Any]) -> Any:
                if _ARRAY not in value:
                    return value
                with archive.open(value[_ARRAY]) as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                    if member.read():  # reading to the end is also what checks the checksum
                        raise ValueError("an array is longer than its header says")
                    return array

            stored = json.loads(archive.read(_INDEX), object_hook=fetch)
    except FileNotFoundError as error:
        raise UserError(f"{path}: there is no such checkpoint.") from error
    except (zipfile.BadZipFile, zlib.error, OSError, KeyError, ValueError, EOFError, RuntimeError) as error:
        raise UserError(
            f"{path}: the checkpoint is damaged ({error}). Restore it from a copy, or train into a new folder."
        ) from error
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise UserError(f"{path}: expected the format {FORMAT}. Another program or version wrote it.")
    return stored["state"]


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)  # dated 1980, whatever the clock says
    member.create_system = 3  # and marked as from Unix, on Windows too
    return member
