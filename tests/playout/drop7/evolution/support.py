"""A pipeline small enough for tests, and ways to run Playout's commands."""

import json
import subprocess

from playout.drop7.evolution.pipeline import as_words
from tests.playout.learn import toy
from tests.playout.support import COMMAND, playout

PLAN = {
    "teach": {"depth": 2, "games": 12, "max-moves": 60},
    "leaf-swing": {"depth": 1, "roots": 50},
    "distil": {"epochs": 4, "probe-depth": 1, "probe-roots": 20},
    "evolve": {
        "generations": 4,
        "population": 4,
        "elites": 1,
        "games": 6,
        "depth": 1,
        "finalists": 2,
        "final-games": 8,
    },
    "screen": {"depth": 1, "games": 16},
}


def words(stage, **changes):
    return as_words(PLAN[stage] | {name.replace("_", "-"): value for name, value in changes.items()})


def drop7(*arguments, expect=0):
    return playout("drop7", *arguments, status=expect)


def start_drop7(*arguments):
    command = [*COMMAND, "drop7", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def read_until(process, beginning):
    seen = []
    for line in process.stdout:
        if line.startswith(beginning):
            return
        seen.append(line)
    raise AssertionError(f"no line began with {beginning!r}:\n{''.join(seen)}")


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def analysis_of(folder):
    return json.loads((folder / "analysis.json").read_text())


def results(folder):
    """Every file's bytes, less the timings that `play` puts in its analysis."""
    files = toy.results(folder)
    if "screen/analysis.json" in files:
        files["screen/analysis.json"] = json.loads(files["screen/analysis.json"]) | {"timing": None}
    return files
