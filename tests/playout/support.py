"""Running the `playout` command, in this process or in its own."""

import json
import subprocess
import sys

from click.testing import CliRunner

from playout.cli import main

COMMAND = [sys.executable, "-m", "playout"]


def playout(*arguments, env=None, status=0):
    """The command's output. Anything but a clean exit with `status` fails the test."""
    result = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def python(code, *arguments, **options):
    finished = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert finished.returncode == 0, finished.stderr
    return finished


def register_games(folder, package, games):
    """What installing a package does for its entry points, if `folder` is on the path."""
    (info := folder / f"{package.replace('-', '_')}-1.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[playout.games]\n" + "".join(f"{k} = {v}\n" for k, v in games.items()))


def json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
