"""Each command that writes is killed, or finds its disk full, at every step that changes a file."""

import errno
import json
import os
import shutil
import signal
import sys
import zipfile
from itertools import count

import pytest
from mkdocs.__main__ import cli as mkdocs

from tests.trialbook.figures.support import ROWS, run_with, write_spec
from tests.trialbook.support import Lab
from trialbook.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def stopped_at(step, fault, lab, command, arguments):
    """Runs the command in a fork. Gives its exit code, whether it got as far as that step, and what it printed."""
    log, reached = lab.root.parent / "log", lab.root.parent / "reached"
    reached.unlink(missing_ok=True)
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), reached.exists(), log.read_text()
    code, steps = 70, count()

    def strike(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        changes = writes or (event == "os.rename" and fault == "kill")
        if changes and str(lab.root) in os.path.abspath(str(details[0])) and next(steps) >= step:  # noqa: PTH100
            reached.touch()
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), details[0])

    try:
        sys.stdout = sys.stderr = log.open("w", buffering=1)
        os.chdir(lab.root)
        sys.addaudithook(strike)
        command(arguments)
    except SystemExit as ending:
        code = ending.code
    except BaseException as error:
        print("Traceback", repr(error))
    finally:
        os._exit(code)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """A notebook with something for every command to do."""
    lab = Lab.start(tmp_path_factory.mktemp("started") / "lab")
    run_with(lab, lab.frozen(title="Done"), {"rows.csv": ROWS})
    result = lab.conclude("done")
    run_with(lab, lab.frozen(title="Played"), {"rows.csv": ROWS})
    lab.draft(title="Draft")
    lab.frozen(title="Edited")
    write_spec(lab, "own", "dot", {"record": result}, {"rows": "arms", "x": "arm", "y": "mean"})
    lab("snapshot")
    (lab.root / "old.csv").write_text(ROWS)
    (lab.root / "paper.json").write_text(json.dumps({"arms": f"table {result}", "n": f"value {result} arms[0].n"}))
    return lab, result


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(".partial"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


COMMANDS = [
    "init inner --github-pages",
    "new theory Claim",
    "new log Entry",
    "new dataset old.csv --role training",
    "freeze draft",
    "amend edited --reason Why",
    "note RS Text",
    "retract played --reason Why",
    "conclude played",
    "import old.csv --candidate new --comparator old",
    "explain RS",
    "snapshot",
    "paper paper.json",
]


@pytest.mark.parametrize("fault", ["kill", "full disk"])
@pytest.mark.parametrize("line", COMMANDS)
def test_nothing_is_lost_and_the_command_can_be_repeated(started, tmp_path, line, fault):
    original = Lab(shutil.copytree(started[0].root, tmp_path / "original"))
    if line.startswith("amend"):
        with original.editing("EX-*-edited-*") as record:
            record["protocol"]["hypothesis"] = "A second thought"
    if line == "snapshot":
        write_spec(original, "own", "dot", {"record": started[1]}, {"rows": "arms", "x": "arm", "y": "median"})
    before, errors = contents(original.root), original.codes("error")
    for step in count():
        lab = Lab(shutil.copytree(original.root, tmp_path / str(step) / "lab"))
        code, was_stopped, printed = stopped_at(step, fault, lab, main, line.split())
        if not was_stopped:
            assert code == 0 and step > 0, printed
            break
        assert code == -signal.SIGKILL if fault == "kill" else code == 1 and "No space left" in printed, printed
        after = contents(lab.root)
        assert before.keys() <= after.keys()
        assert all(json.loads(content) for name, content in after.items() if name.endswith(".json"))
        assert lab.codes("error") <= errors
        if line.split()[0] in ("conclude", "import", "init", "snapshot", "paper") or after == before:
            lab(*line.split())
            assert lab.findings("error") == lab.findings("warning") == []


def test_a_run_killed_before_it_is_on_record_leaves_no_lease_behind(started, tmp_path):
    leases, strays = started[0].ids("lease"), 0
    for step in count():
        lab = Lab(shutil.copytree(started[0].root, tmp_path / str(step) / "lab"))
        stopped_at(step, "kill", lab, main, ["run", "edited", "--", "true"])
        if lab.ids("run") != started[0].ids("run"):
            break
        strays += lab.ids("lease") != leases
        lab("status")
        assert lab.ids("lease") == leases
    assert strays


@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_an_export_is_whole_or_absent(lab, fault):
    with zipfile.ZipFile(lab.root / "out.zip", "w") as archive:
        archive.writestr("earlier", "export")
    before = (lab.root / "out.zip").read_bytes()
    step = 1 if fault == "kill" else 0
    assert stopped_at(step, fault, lab, main, ["export", "--out", "out.zip"])[1]
    assert (lab.root / "out.zip").read_bytes() == before


@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_a_site_that_has_a_home_page_is_whole(lab, fault):
    def visible():
        return {name: content for name, content in contents(lab.root / "site").items() if name[0] != "."}

    lab.build()
    (lab.root / "site" / ".git").write_text("gitdir: elsewhere")
    old = visible()
    lab.new("theory", "A claim")
    writes = len(old)
    for step in (0, writes // 2, *([writes + 4, writes + 9] if fault == "kill" else [])):
        code, was_stopped, printed = stopped_at(step, fault, lab, mkdocs, ["build", "--quiet"])
        assert was_stopped and code and "Traceback" not in printed, printed
        assert visible() == old or (fault == "kill" and step > writes and "index.html" not in visible())
    lab.build()
    assert len(visible()) > len(old)
    assert [path.name for path in (lab.root / "site").glob(".*")] == [".git"]
