"""Asking another program a question that it may not be able to answer."""

import subprocess
from pathlib import Path

_PATIENCE_SECONDS = 20


def ask(command: list[str], directory: Path | None = None) -> str:
    """What it prints, or nothing if it is absent, fails or hangs."""
    try:
        answer = subprocess.run(
            command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return (answer.stdout or answer.stderr).decode(errors="replace").strip()
