"""Drives the real commands in a temporary notebook."""

import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from trialbook.cli import main
from trialbook.records.kinds import KINDS

BIN = Path(sys.executable).parent
ENVIRONMENT = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "NO_MKDOCS_2_WARNING": "1"}

# Arm "new" scores 1 more than arm "old", with a little noise, on the leased seeds.
SCRIPT = """
import os, random
first, count = int(os.environ["TRIALBOOK_FIRST_SEED"]), int(os.environ["TRIALBOOK_SEED_COUNT"])
with open(os.path.join(os.environ["TRIALBOOK_OUT"], "rows.csv"), "w") as file:
    print("arm,seed,score", file=file)
    for seed in range(first, first + count):
        for arm, gain in (("new", 1), ("old", 0)):
            print(arm, seed, round(10 + gain + random.Random(f"{arm}{seed}").uniform(-0.3, 0.3), 4), sep=",", file=file)
"""


def shell(folder, *command, expect=0, **environment):
    """Run a program as a user with this environment active would, and give all that it printed.

    `expect` is its exit code, or None for any failure.
    """
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=os.environ | ENVIRONMENT | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode != 0 if expect is None else done.returncode == expect, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def trialbook(folder, *arguments, expect=0):
    """The same as `shell(folder, "trialbook", ...)`, but in this process, which is much quicker."""
    with contextlib.chdir(folder):
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == expect, done.output
    return done.output


@dataclass
class Lab:
    root: Path

    @classmethod
    def start(cls, root):
        root.mkdir(parents=True, exist_ok=True)
        trialbook(root, "init", ".")
        (root / "script.py").write_text(SCRIPT)
        return cls(root)

    def __call__(self, *arguments, expect=0):
        return trialbook(self.root, *arguments, expect=expect)

    def shell(self, *command, **options):
        return shell(self.root, *command, **options)

    def git(self, *arguments):
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.org"]
        return shell(self.root, "git", *identity, *arguments)

    def build(self, expect=0):
        return shell(self.root, "mkdocs", "build", "--strict", expect=expect)

    def ids(self, kind):
        """Oldest first."""
        paths = (self.root / "records" / KINDS[kind].folder).glob("*.json")
        return [record["id"] for record in sorted(map(_load, paths), key=lambda record: record["createdAt"])]

    def path(self, record_id):
        (path,) = (
            path for kind in KINDS.values() for path in self.root.glob(f"records/{kind.folder}/{record_id}.json")
        )
        return path

    def read(self, record_id):
        return _load(self.path(record_id))

    @contextlib.contextmanager
    def editing(self, record_id):
        """Change a record by hand, as a user with an editor would."""
        record = self.read(record_id)
        yield record
        self.path(record_id).write_text(json.dumps(record, indent=2))

    def new(self, kind, *arguments):
        return Path(self("new", kind, *arguments).splitlines()[0].removeprefix("Created ")).stem

    def draft(self, *options, title="New beats old", **protocol):
        """An experiment of "new" against "old". Keyword arguments replace parts of its protocol."""
        seeds = () if {"--seeds", "--fresh-seeds", "--units"} & set(options) else ("--seeds", "0-7")
        experiment = self.new("experiment", title, "--candidate", "new", "--comparator", "old", *seeds, *options)
        with self.editing(experiment) as record:
            record["protocol"] |= protocol
        return experiment

    def frozen(self, *options, **protocol):
        experiment = self.draft(*options, **protocol)
        self("freeze", experiment)
        return experiment

    def run(self, experiment, *options, script="script.py", expect=0):
        before = self.ids("run")
        shell(self.root, "trialbook", "run", experiment, *options, "--", sys.executable, script, expect=expect)
        (run,) = set(self.ids("run")) - set(before)
        return run

    def run_rows(self, experiment, text, *options, name="rows.csv"):
        """A run whose command writes just this text."""
        (self.root / "emit.py").write_text(
            f"import os, pathlib\npathlib.Path(os.environ['TRIALBOOK_OUT'], {name!r}).write_text({text!r})\n"
        )
        return self.run(experiment, *options, script="emit.py")

    def conclude(self, experiment, *options):
        (line,) = (line for line in self("conclude", experiment, *options).splitlines() if "(tier: " in line)
        return Path(line.split()[1]).stem

    def study(self, *options, **protocol):
        """The ids of an experiment, its run and its result."""
        experiment = self.frozen(*options, **protocol)
        return experiment, self.run(experiment), self.conclude(experiment)

    def findings(self, severity):
        with contextlib.chdir(self.root):
            done = CliRunner().invoke(main, ["check", "--json"], catch_exceptions=False)
        report = json.loads(done.stdout)
        assert done.exit_code == (1 if report["errors"] else 0)
        return [finding for finding in report["findings"] if finding["severity"] == severity]

    def codes(self, severity):
        return {finding["code"] for finding in self.findings(severity)}


def _load(path):
    return json.loads(path.read_bytes())
