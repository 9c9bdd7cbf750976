"""Limits, signals, kills and full disks: the tree stops, the record tells the truth, and the run can go on."""

import json
import os
import resource
import shutil
import signal
import time

import psutil
import pytest

from tests.trialbook.runs.helpers import gone, hanging, last_run, out_of, script, started, until

# Its grandchild has a session of its own and a parent that has exited, as a daemon has.
DAEMON = """
    if "RESUME" in env:
        sys.exit(finish())
    if os.fork() == 0:
        os.setsid()
        if os.fork():
            os._exit(0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        hang("daemon")
    (out / "progress.jsonl").write_text("{}\\n")
    hang()
"""


def test_the_wall_limit_kills_a_tree_that_ignores_sigterm(lab):
    command = script(lab, "    signal.signal(signal.SIGTERM, signal.SIG_IGN)" + DAEMON)
    with started(lab, lab.frozen(limits={"wallSeconds": 3}), *command) as process:
        tree = hanging(lab), hanging(lab, "daemon")
        assert process.wait() == 1
    run = last_run(lab)
    assert all(map(gone, tree))
    assert (run["state"], run["stopReason"]) == ("over-limit", "It reached the wall limit of 3 s.")
    assert 3 <= run["stages"][0]["wallSeconds"] < 30
    assert "spent its wall limit" in lab("run", "--resume", run["id"], expect=1)
    assert "budget-overrun" in lab.codes("mark")


def test_a_resumed_run_has_only_the_budget_that_is_left(lab):
    lab("run", lab.frozen(limits={"wallSeconds": 1000}), *script(lab, "hang() if 'RESUME' in env else 1 / 0"), expect=1)
    with lab.editing(last_run(lab)["id"]) as run:
        run["stages"][0]["wallSeconds"] = 999.7
    lab("run", "--resume", run["id"], expect=1)
    assert last_run(lab)["state"] == "over-limit"
    assert 0.3 <= last_run(lab)["stages"][1]["wallSeconds"] < 30


def test_the_memory_limit_is_on_the_sum_of_the_tree(lab):
    command = script(lab, "os.fork(); os.fork(); block = b'x' * 40_000_000; time.sleep(60)")
    lab("run", lab.frozen(limits={"memoryBytes": 120_000_000}), *command, expect=1)
    run = last_run(lab)
    assert run["state"] == "over-limit"
    assert "over the limit of 120 MB" in run["stopReason"]
    assert run["stages"][0]["peakMemoryBytes"] > 120_000_000


def test_memory_that_workers_share_counts_once_and_all_their_time_counts(lab):
    body = """
        block = b"x" * 60_000_000
        for _ in range(3):
            if os.fork() == 0:
                while time.process_time() < 0.1:
                    pass
                time.sleep(0.8)
                os._exit(0)
        [os.wait() for _ in range(3)]
        finish()
    """
    lab("run", lab.frozen(limits={"memoryBytes": 150_000_000}), *script(lab, body))
    (stage,) = last_run(lab)["stages"]
    assert 60_000_000 < stage["peakMemoryBytes"] < 150_000_000
    assert stage["cpuSeconds"] >= 0.28


@pytest.mark.parametrize(("number", "name"), [(signal.SIGINT, "Ctrl-C"), (signal.SIGTERM, "SIGTERM")])
def test_a_signal_stops_the_tree_and_the_run_resumes(lab, number, name):
    with started(lab, lab.frozen(), *script(lab, DAEMON)) as process:
        tree = hanging(lab), hanging(lab, "daemon")
        process.send_signal(number)
        assert process.wait() == 130
    run = last_run(lab)
    assert all(map(gone, tree))
    assert (run["state"], run["stopReason"]) == ("interrupted", f"It was stopped by {name}.")
    assert [entry["path"] for entry in run["artifacts"] if entry["retained"]] == ["progress.jsonl"]
    lab("run", "--resume", run["id"])
    assert [stage["state"] for stage in last_run(lab)["stages"]] == ["interrupted", "completed"]


def test_ctrl_c_reaches_the_command_once_and_exiting_with_0_is_not_finishing(lab):
    body = """
        try:
            hang()
        except KeyboardInterrupt:
            time.sleep(0.5)
            finish()
    """
    with started(lab, lab.frozen(), *script(lab, body), start_new_session=True) as process:
        hanging(lab)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        process.wait()
    assert (last_run(lab)["state"], last_run(lab)["stages"][0]["exitCode"]) == ("interrupted", 0)


def test_a_second_ctrl_c_kills(lab):
    with started(lab, lab.frozen(), *script(lab, "signal.signal(2, signal.SIG_IGN); hang()")) as process:
        hanging(lab)
        process.send_signal(signal.SIGINT)
        until(lambda: "Ctrl-C again" in process.stdout.readline())
        process.send_signal(signal.SIGINT)
        process.wait(8)
    assert last_run(lab)["stages"][0]["exitCode"] == -signal.SIGKILL


def test_ctrl_z_suspends_the_command_too(lab):
    with started(lab, lab.frozen(), *script(lab, "hang()")) as process:
        command = hanging(lab)
        process.send_signal(signal.SIGTSTP)
        until(lambda: command.status() == psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)
        process.send_signal(signal.SIGCONT)
        until(lambda: command.status() != psutil.STATUS_STOPPED)
        process.terminate()
        process.wait()


def heartbeat_knows(lab, process):
    path = out_of(lab).parent / "heartbeat-1.json"
    return path.exists() and process.pid in dict(json.loads(path.read_text())["processes"])


def test_after_sigkill_the_tree_dies_and_the_record_settles_by_itself(lab):
    with started(lab, lab.frozen(), *script(lab, DAEMON), start_new_session=True) as process:
        tree = hanging(lab), hanging(lab, "daemon")
        until(lambda: heartbeat_knows(lab, tree[1]))
        time.sleep(0.5)
        os.killpg(process.pid, signal.SIGKILL)
    until(lambda: last_run(lab)["state"] == "interrupted")
    run = last_run(lab)
    assert all(map(gone, tree))
    assert run["stages"][0]["wallSeconds"] >= 0.5
    assert run["artifacts"][0]["path"] == "progress.jsonl"
    lab("run", "--resume", run["id"])


@pytest.fixture
def orphan(lab):
    """The command of a run whose `trialbook run` and guardian were both killed."""
    with started(lab, lab.frozen(), *script(lab, "finish() if 'RESUME' in env else hang()")) as process:
        command = hanging(lab)
        until(lambda: heartbeat_knows(lab, command))
        (guardian,) = set(psutil.Process(process.pid).children()) - {command}
        guardian.kill()
    yield command
    if not gone(command):
        command.kill()


def test_status_settles_a_run_that_lost_its_guardian_too(lab, orphan):
    time.sleep(0.5)
    assert last_run(lab)["state"] == "running"
    lab("status")
    assert gone(orphan)
    assert last_run(lab)["state"] == "interrupted"
    assert last_run(lab)["stages"][0]["wallSeconds"] >= 0.5


def test_a_run_on_another_host_or_without_its_folder_is_never_presumed_dead(lab, orphan, monkeypatch, tmp_path):
    run, folder = last_run(lab)["id"], out_of(lab).parent
    shutil.move(folder, tmp_path / "away")
    lab("status")
    assert "no working folder here" in lab("run", "--resume", run, expect=1)
    shutil.move(tmp_path / "away", folder)
    monkeypatch.setattr("socket.gethostname", lambda: "elsewhere")
    lab("status")
    assert "--stopped" in lab("run", "--resume", run, expect=1)
    assert last_run(lab)["state"] == "running"

    lab("run", "--resume", run, "--stopped")
    assert [stage["state"] for stage in last_run(lab)["stages"]] == ["interrupted", "completed"]
    assert not gone(orphan)  # another host's process ids mean nothing here


def test_a_full_disk_stops_the_command_and_the_run_resumes(lab):
    lab("run", lab.frozen(), *script(lab, "1 / 0"), expect=1)
    run, log = last_run(lab)["id"], out_of(lab).parent / "log.txt"
    log.unlink()
    log.symlink_to("/dev/full")
    lab("run", "--resume", run, *script(lab, "print('working'); hang()"), expect=1)
    assert (last_run(lab)["state"], last_run(lab)["stopReason"]) == ("failed", "The disk is full.")
    log.unlink()
    lab("run", "--resume", run, *script(lab, "finish()"))


def test_evidence_that_cannot_be_copied_fails_the_run_and_no_work_is_redone(lab):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, resource.RLIM_INFINITY))

    body = """
        import resource
        assert "RESUME" not in env
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        finish()
        (out / "progress.jsonl").write_text("{}\\n" * 2**19)
    """
    with started(lab, lab.frozen(), *script(lab, body), preexec_fn=limit_files) as process:
        assert process.wait() == 1
    run = last_run(lab)
    assert run["state"] == "failed"
    assert "could not be retained" in run["stopReason"]
    assert str(lab.root) not in run["stopReason"]
    assert lab.codes("error") == set()
    lab("run", "--resume", run["id"])
    assert [entry["retained"] for entry in last_run(lab)["artifacts"]] == [True, True]


def test_a_process_left_in_the_background_is_stopped(lab):
    body = "(pathlib.Path('left').write_text(str(pid)), finish()) if (pid := os.fork()) else time.sleep(60)"
    assert "left processes running" in lab("run", lab.frozen(), *script(lab, body))
    assert not psutil.pid_exists(int((lab.root / "left").read_text()))


def test_a_reader_that_goes_away_does_not_cost_the_run(lab):
    with started(lab, lab.frozen(), *script(lab, "print('line\\n' * 50_000); finish()")) as process:
        process.stdout.close()
        process.wait()
    assert last_run(lab)["state"] == "completed"
    assert (out_of(lab).parent / "log.txt").read_text().count("line\n") == 50_000
