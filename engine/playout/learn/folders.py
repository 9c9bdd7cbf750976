"""A folder that one process at a time works in, and the settings that its work was begun with."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock, Timeout

from playout.learn.display import say
from playout.learn.interrupts import catching_interrupts
from trialbook.errors import UserError
from trialbook.files import read_json, write_json

Settings: TypeAlias = dict[str, Any]

ANALYSIS = "analysis.json"  # what every command writes last

_FORMAT = "playout-settings-v1"


class OtherSettings(UserError):
    pass


class OtherResults(UserError):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"{folder} holds the {ANALYSIS} of other work, which this would replace. Use a new folder.")


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Locks the folder, clears away what a killed write left, and catches the first Ctrl-C."""
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout as error:
        raise UserError(f"{folder}: another process is working in this folder.") from error
    except OSError as error:
        raise UserError(f"{folder}: cannot write: {error.strerror}") from error
    try:
        clear_partial_files(folder)
        with catching_interrupts():
            yield
    finally:
        lock.release()


def clear_partial_files(folder: Path) -> None:
    for leftover in folder.glob(".*.partial"):
        leftover.unlink()


def settings_of(plan: Any) -> Settings:
    """A dataclass's fields, named as the command line names its options."""
    return {name.replace("_", "-"): value for name, value in asdict(plan).items()}


def hold_settings(folder: Path, method: str, settings: Settings, changeable: Collection[str] = ()) -> None:
    """For resumable work that has no checkpoint: keeps its settings in the folder, and refuses others."""
    path, header = folder / "settings.json", {"format": _FORMAT, "method": method}
    if path.exists():
        saved = read_json(path)
        if not isinstance(saved, dict) or not isinstance(saved.get("settings"), dict) or saved | header != saved:
            raise UserError(f"{path}: expected settings of {method} in the format {_FORMAT}. Use a new folder.")
        if reconcile(path, saved["settings"], settings, changeable=changeable) == saved["settings"]:
            return
    elif (folder / ANALYSIS).exists():
        raise OtherResults(folder)
    write_json(path, header | {"settings": settings})


def reconcile(
    source: Path, saved: Settings, asked: Settings, kept: Collection[str] = (), changeable: Collection[str] = ()
) -> Settings:
    """The settings to resume with. Any difference is refused, unless its name is `kept` or `changeable`."""
    asked = json.loads(json.dumps(asked))
    differing = [name for name in asked | saved if saved.get(name) != asked.get(name)]

    def shown(name: str) -> str:
        return f"{name} is {json.dumps(saved.get(name))} there, not {json.dumps(asked.get(name))}"

    if refused := [name for name in differing if name not in kept and name not in changeable]:
        raise OtherSettings(
            f"{source} was made with other settings: {'; '.join(map(shown, refused))}. "
            "Repeat those settings to go on, or use a new folder."
        )
    for name in differing:
        say(f"{source}: {shown(name)}. Going on with the {'saved' if name in kept else 'new'} value.")
    return asked | {name: saved.get(name) for name in differing if name in kept}
