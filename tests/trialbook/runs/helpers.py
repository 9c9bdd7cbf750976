"""Small commands to wrap, and `trialbook run` as a process that can be signalled."""

import contextlib
import os
import subprocess
import sys
import textwrap
import time

import psutil

from tests.trialbook.support import BIN, ENVIRONMENT
from trialbook.runs.processes import is_alive

PRELUDE = """
import json, os, pathlib, signal, subprocess, sys, time
env = {name[10:]: value for name, value in os.environ.items() if name.startswith("TRIALBOOK_")}
out = pathlib.Path(env["OUT"])
def rows():
    first = int(env["FIRST_SEED"])
    seeds = range(first, first + int(env["SEED_COUNT"]))
    lines = [f"{arm},{seed},{len(str(seed * 7)) + (arm == 'new')}" for seed in seeds for arm in env["ARMS"].split(",")]
    return "arm,seed,score\\n" + "".join(line + "\\n" for line in lines)
def finish():
    (out / "rows.csv").write_text(rows())
def hang(name="pid"):
    pathlib.Path(name + ".new").write_text(str(os.getpid()))
    os.replace(name + ".new", name)
    time.sleep(60)
"""


def script(lab, body, name="job.py"):
    """The command that runs this Python, which may use the names in PRELUDE."""
    (lab.root / name).write_text(PRELUDE + textwrap.dedent(body))
    return ["--", sys.executable, "-S", name]


def last_run(lab):
    return lab.read(lab.ids("run")[-1])


def leases(lab):
    return [lab.read(lease) for lease in last_run(lab)["leases"]]


def out_of(lab):
    return lab.root / "runs" / lab.ids("run")[-1] / "out"


def row_files(run):
    return {entry["path"]: entry.get("labels", {}) for entry in run["artifacts"] if entry.get("rows")}


def records_text(lab):
    """All that would be committed: each file's path and content."""
    files = [path for path in (lab.root / "records").rglob("*") if path.is_file() and ".schemas" not in path.parts]
    return "".join(f"{path.relative_to(lab.root)}\n{path.read_text()}" for path in files)


def until(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


def hanging(lab, name="pid"):
    """The process that called `hang`, once it has."""
    until((lab.root / name).exists)
    process = psutil.Process(int((lab.root / name).read_text()))
    (lab.root / name).unlink()
    return process


def gone(process):
    return not is_alive(process)


@contextlib.contextmanager
def started(lab, *arguments, **options):
    command = [BIN / "trialbook", "run", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=lab.root, env=os.environ | ENVIRONMENT, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()
