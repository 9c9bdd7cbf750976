"""What git knows of the code when a stage begins."""

import hashlib
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from trialbook.files import sha256_of
from trialbook.records.kinds import KINDS
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json, Record
from trialbook.records.writing import SCHEMA_FOLDER

_LARGEST_HASHED_UNTRACKED = 2**26  # larger files are data, and are known by name and size


@dataclass(frozen=True)
class Source:
    repository: Path
    commit: str | None  # None before the first commit
    diff: bytes  # the uncommitted changes, with a hash for each untracked file

    @property
    def identity(self) -> Json:
        fields = {"commit": self.commit, "diffSha256": hashlib.sha256(self.diff).hexdigest() if self.diff else None}
        return {key: value for key, value in fields.items() if value}

    def describe(self, experiment: Record, protocol_sha256: str) -> Json:
        """The `source` of a run."""
        committed = self._holds(experiment, protocol_sha256)
        known = {} if committed is None else {"protocolCommitted": committed}
        return {**self.identity, "dirty": bool(self.diff), **known}

    def _holds(self, experiment: Record, protocol_sha256: str) -> bool | None:
        """None if the notebook is not in this repository."""
        if _repository_of(experiment.path.parent) != self.repository:
            return None
        stored = _git(experiment.path.parent, "show", f"HEAD:./{experiment.path.name}")
        try:
            return any(version["sha256"] == protocol_sha256 for version in json.loads(stored or b"{}")["versions"])
        except (ValueError, KeyError, TypeError):
            return False


def read_source(notebook: Notebook, directory: Path) -> Source | None:
    """The state of the repository that holds the directory, or else the notebook. None outside git."""
    repository = _repository_of(directory) or _repository_of(notebook.root)
    if repository is None:
        return None
    written_by_runs = [KINDS[kind].folder for kind in ("run", "lease", "machine", "result")]
    own = [notebook.folder / name for name in (*written_by_runs, "artifacts", "figures/snapshots", SCHEMA_FOLDER)]
    paths = ["--", "."] + [
        f":(exclude,literal){folder.relative_to(repository).as_posix()}"
        for folder in (*own, notebook.work_folder(""))
        if folder.is_relative_to(repository)
    ]
    commit = (_git(repository, "rev-parse", "--verify", "HEAD") or b"").decode().strip() or None
    plain = ("--binary", "--no-color", "--no-ext-diff", "--no-textconv")
    diff = _git(repository, "diff", *plain, "HEAD", *paths) if commit else b""
    listed = _git(repository, "ls-files", "-z", "--others", "--exclude-standard", *([] if commit else ["-c"]), *paths)
    if diff is None or listed is None:  # unknown is better than a false "clean"
        return None
    untracked = (name for name in sorted(listed.split(b"\0")) if name and b"__pycache__/" not in name)
    lines = (b"untracked %s %s\n" % (_fingerprint(repository / os.fsdecode(name)), name) for name in untracked)
    return Source(repository, commit, diff + b"".join(lines))


def source_hash(source: Source | None, command: list[str], directory: Path) -> str:
    """The candidate's hash where the candidate is the code: git's state, and the files that the command names."""
    files = sorted(sha256_of(path) for path in named_paths(command, directory) if path.is_file())
    described = {"git": source.identity if source else None, "files": files or command}
    return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()


def named_paths(command: list[str], directory: Path) -> list[Path]:
    """The readable files and folders that a command names, as a word, after `=` or inside a shell's string."""
    names = (
        name
        for word in command
        for name in (word, word.partition("=")[2], *re.split(r"""[\s=,:;<>|&"'()]+""", word))
        if name
    )
    paths = (directory / os.path.expanduser(name) for name in dict.fromkeys(names))  # noqa: PTH111 (it never raises)
    return list(dict.fromkeys(path.resolve() for path in paths if os.access(path, os.R_OK)))


def _fingerprint(path: Path) -> bytes:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return b"-"
    size = path.stat().st_size
    return (sha256_of(path) if size <= _LARGEST_HASHED_UNTRACKED else f"{size} bytes").encode()


def _repository_of(directory: Path) -> Path | None:
    top = _git(directory, "rev-parse", "--show-toplevel")
    return Path(os.fsdecode(top.rstrip(b"\r\n"))).resolve() if top else None


def _git(directory: Path, *arguments: str) -> bytes | None:
    command = ["git", "--no-optional-locks", *arguments]
    try:
        answer = subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:  # git is not installed
        return None
    return answer.stdout if answer.returncode == 0 else None
