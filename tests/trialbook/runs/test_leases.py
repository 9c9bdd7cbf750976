from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.trialbook.runs.helpers import hanging, last_run, leases, script, started
from trialbook.errors import UserError
from trialbook.records.seeds import SeedRange
from trialbook.runs.leases import draw_fresh

RANGES = st.builds(SeedRange, st.integers(0, 2**31), st.integers(1, 2**27))


@given(st.integers(1, 2**26), st.lists(RANGES, max_size=8))
def test_fresh_seeds_touch_nothing_that_is_taken(count, taken):
    drawn = SeedRange(draw_fresh(count, taken), count)
    assert drawn.end <= 2**31
    assert not any(map(drawn.overlaps, taken))


def test_a_full_space_is_refused():
    with pytest.raises(UserError, match="no room"):
        draw_fresh(1, [SeedRange(0, 2**31)])


def test_fresh_seeds_avoid_outside_leases_and_seeds_that_any_protocol_names(lab):
    gap = 2**30
    lab.new("lease", f"0+{gap}", "--outside", "An earlier paper")
    lab.draft("--seeds", f"{gap + 4}+{2**30}", title="A draft")
    lab("run", lab.frozen("--fresh-seeds", 4), *script(lab, "finish()"))
    assert leases(lab)[0]["first"] == gap


def test_runs_begun_at_once_get_different_seeds(lab):
    lab.new("lease", f"0+{2**31 - 3}", "--outside", "An earlier paper")  # so that only a lock can keep them apart
    experiment, command = lab.frozen("--fresh-seeds", 1, metrics=[], contrasts=[], gates=[]), script(lab, "")
    with ExitStack() as stack:
        runs = [stack.enter_context(started(lab, experiment, "--again", *command)) for _ in range(3)]
        assert [run.wait() for run in runs] == [0, 0, 0]
    firsts = sorted(lab.read(lease)["first"] for lease in lab.ids("lease")[1:])
    assert firsts == [2**31 - 3, 2**31 - 2, 2**31 - 1]
    assert sorted(len(lab.read(run)["earlierRuns"]) for run in lab.ids("run")) == [0, 1, 2]


def test_a_live_run_keeps_its_named_seeds_and_is_not_taken_for_dead(lab):
    experiment, command = lab.frozen(), script(lab, "hang()")
    with started(lab, experiment, *command) as process:
        hanging(lab)
        assert "never share a seed" in lab("run", experiment, "--again", *command, expect=1)
        assert "still running" in lab("run", "--resume", last_run(lab)["id"], expect=1)
        assert last_run(lab)["state"] == "running"
        process.terminate()
        process.wait()


def test_another_attempt_must_be_asked_for(lab):
    experiment = lab.frozen("--fresh-seeds", 2)
    lab("run", experiment, *script(lab, "sys.exit(3)"), expect=1)
    run = last_run(lab)
    assert (run["state"], run["stopReason"]) == ("failed", "The command exited with code 3.")

    command = script(lab, "assert env['RESUME'] == '1'; finish()", "fixed.py")
    assert f"--resume {run['id'][-8:]}" in lab("run", experiment, *command, expect=1)
    lab("run", "--resume", run["id"][-8:], *command)
    assert [stage["state"] for stage in last_run(lab)["stages"]] == ["failed", "completed"]
    assert not {"stopReason", "missing"} & last_run(lab).keys()
    assert "nothing left to do" in lab("run", "--resume", run["id"], expect=1)
    assert "plans 1 run, and has 1" in lab("run", experiment, *command, expect=1)
    assert len(lab.ids("lease")) == 1

    lab("run", experiment, "--again", *script(lab, "finish()"))
    assert last_run(lab)["earlierRuns"] == [run["id"]]


def test_a_run_that_a_result_rests_on_is_not_resumed(lab):
    experiment = lab.frozen()
    lab("run", experiment, *script(lab, "finish(); sys.exit(1)"), expect=1)
    result = lab.conclude(experiment, "--include", last_run(lab)["id"])
    assert result in lab("run", "--resume", last_run(lab)["id"], expect=1)
