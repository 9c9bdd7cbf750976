"""The program behind a command, and the versions of the packages that it runs with."""

import json
import os
import re
import shutil
from importlib.metadata import version
from pathlib import Path

from trialbook.errors import UserError
from trialbook.files import sha256_of
from trialbook.runs.probing import ask

_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?", re.IGNORECASE)
_WRAPPERS = {"env", "nice", "nohup", "time", "timeout", "taskset", "stdbuf", "mpirun", "mpiexec", "srun"}
_INTERPRETERS = {"Rscript", "R", "julia", "node", "deno", "ruby", "perl", "java", "cargo", "uv", "octave"}
_LOCK_FILES = (
    *("uv.lock", "poetry.lock", "pixi.lock", "conda-lock.yml", "renv.lock", "Manifest.toml"),
    *("package-lock.json", "Cargo.lock", "go.sum", "Gemfile.lock"),
)
_PYTHON_QUESTION = "import json, sys; print(json.dumps([sys.version.split()[0], sys.path]))"


def _find_program(name: str, directory: Path) -> str | None:
    return shutil.which(str(directory / name) if os.sep in name or "/" in name else name)


def require_program(command: list[str], directory: Path) -> None:
    """A misspelt program must not cost an attempt."""
    if not directory.is_dir():
        raise UserError(f"{directory}: the command's directory is gone. Give the command again, after `--`.")
    name = command[0] if command else None
    if name is None or "{" in name or _find_program(name, directory):
        return
    if (directory / name).is_file():
        raise UserError(f"{name} is not a program on the PATH, or is not executable. Put its interpreter before it.")
    shell = " There is no shell in between: for one, write `-- sh -c '...'`." if re.search(r"[ =|>]", name) else ""
    raise UserError(f"{name}: there is no such program.{shell}")


def package_versions(command: list[str], directory: Path) -> dict[str, str]:
    """Those of the command's own Python, or its interpreter's version; and the hash of each lock file beside it."""
    versions = {name: f"sha256:{sha256_of(directory / name)}" for name in _LOCK_FILES if (directory / name).is_file()}
    interpreter = _interpreter(command, directory)
    if interpreter and _PYTHON.fullmatch(Path(interpreter).name):
        versions |= _python_packages(interpreter, directory)
    elif interpreter and (number := re.search(r"\d+(\.\d+)+", ask([interpreter, "--version"], directory))):
        versions[Path(interpreter).stem] = number[0]
    return dict(sorted((versions | {"trialbook": version("trialbook")}).items()))


def _interpreter(command: list[str], directory: Path) -> str | None:
    """The program that runs the code, looking past wrappers such as `env` and into a script's first lines."""
    if Path(command[0]).name in _WRAPPERS:
        programs = (index for index in range(1, len(command)) if _find_program(command[index], directory))
        return next((_interpreter(command[index:], directory) for index in programs), None)
    program = _find_program(command[0], directory)
    if program is None or _PYTHON.fullmatch(Path(program).name) or Path(program).stem in _INTERPRETERS:
        return program
    if not os.access(program, os.R_OK):
        return None
    with Path(program).open("rb") as file:
        start = os.fsdecode(file.read(1024))
    # Where an environment's path has spaces, pip starts its scripts through a second line.
    if relaunch := re.match(r"""#!/bin/sh\n'''exec' (["']?)(.+?)\1 "\$0\"""", start):
        return _interpreter([relaunch[2]], directory)
    words = start[2:].partition("\n")[0].split() if start.startswith("#!") else []
    return _interpreter(words, directory) if words and words[0] != program else None


def _python_packages(python: str, directory: Path) -> dict[str, str]:
    try:
        release, search_path = json.loads(ask([python, "-c", _PYTHON_QUESTION], directory).rpartition("\n")[2])
    except ValueError:
        return {}
    versions = {"python": release}
    # The folders' names hold both name and version, which is far quicker than reading each one's metadata.
    for folder in search_path:
        for entry in sorted((directory / folder).glob("*-*.*-info")):
            name, number = entry.stem.split("-")[:2]
            versions.setdefault(re.sub(r"[_.]+", "-", name).lower(), number)
    return versions
