import json
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from playout.learn.checkpoint import read_checkpoint, write_checkpoint
from playout.learn.loop import Report, open_training
from playout.learn.stopping import History, Plateau, StepLimit, TimeLimit
from tests.conftest import REPOSITORY
from tests.playout.learn.toy import results, train
from trialbook.errors import UserError


@pytest.fixture
def start():
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "tests.playout.learn.toy", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, cwd=REPOSITORY, **pipes))
        assert processes[-1].stdout.readline() == "ready\n"
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


class Counter:
    """A learner that does its work in `tell`, as Q-learning does, and whose state is plain JSON."""

    def __init__(self, values):
        self.values, self.genes = values, {"seen": []}

    def ask(self):
        return len(self.genes["seen"])

    def tell(self, step):
        self.genes["seen"].append(step)
        return Report({"margin": self.values[step]}, ["it is negative"] if self.values[step] < 0 else ())

    def state(self):
        return self.genes

    def restore(self, state):
        self.genes = state


def count(folder, values, stop, **options):
    with open_training(folder, "counter", {}) as training:
        return training.run(Counter(values), stop=stop, **options)


def test_a_run_killed_at_random_moments_ends_as_an_unbroken_one(tmp_path, start):
    generations, chance, steps_at_kills = 150, random.Random(5), set()
    train(tmp_path / "unbroken", [StepLimit(generations)], quiet=True)
    for _ in range(10):
        process = start(tmp_path / "killed", generations)
        for _ in range(chance.randrange(12)):
            process.stderr.readline()
        time.sleep(chance.uniform(0, 0.01))
        process.kill()
        process.wait()
        steps_at_kills.add(results(tmp_path / "killed").get("progress.jsonl", b"").count(b"\n"))
    assert len(steps_at_kills - {generations}) >= 3
    start(tmp_path / "killed", generations).communicate()
    assert results(tmp_path / "killed") == results(tmp_path / "unbroken")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_first_interrupt_keeps_all_finished_steps_and_lets_the_pick_run(tmp_path, start, number):
    process = start(tmp_path / "stopped", 1000, 0.01)
    assert process.stderr.readline().startswith("generation 0  best ")
    process.send_signal(number)
    assert process.communicate()[0] == "picking after interrupted\npicked\n"
    done = (tmp_path / "stopped/progress.jsonl").read_text().count("\n")
    train(tmp_path / "unbroken", [StepLimit(done)])
    assert results(tmp_path / "stopped") == results(tmp_path / "unbroken")


def test_the_first_interrupt_does_not_wait_for_a_long_game_and_the_second_kills(tmp_path, start):
    process = start(tmp_path, 1, 3600, 3600)
    while not (tmp_path / "checkpoint.npz").exists():
        time.sleep(0.01)
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.stdout.readline() == "picking after interrupted\n"
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT


def test_more_steps_count_from_the_checkpoint(tmp_path):
    for _ in range(2):
        ending = count(tmp_path, range(100), [StepLimit(3, more=True)], unit="epoch", first=1)
    assert ending.rows == [{"epoch": step + 1, "margin": step} for step in range(6)]
    assert count(tmp_path, range(100), [StepLimit(6)]).rows == ending.rows


def test_an_observer_sees_every_row_and_warnings_are_shown_and_kept(tmp_path, capsys):
    seen = []
    count(tmp_path, [-1, 2.5, 12345.6, 4], [StepLimit(4)], observer=seen.append, line_every=3)
    assert seen == [json.loads(line) for line in (tmp_path / "progress.jsonl").read_text().splitlines()]
    assert seen[0]["warnings"] == ["it is negative"]
    assert capsys.readouterr().err == "warning: it is negative\ngeneration 2  margin 12,346\n"


def test_a_stop_file_ends_the_run_between_steps(tmp_path):
    ending = count(
        tmp_path, range(9), [StepLimit(9)], observer=lambda row: row["margin"] and (tmp_path / "STOP").touch()
    )
    assert (ending.reason, len(ending.rows)) == ("STOP file", 2)


def test_a_time_budget_spans_sittings(tmp_path):
    count(tmp_path, range(9), [StepLimit(2)])
    (tmp_path / "timings.jsonl").write_text('{"wallSeconds": 40}\n{"wallSeconds": 30}\n{"wallSec')
    spent = count(tmp_path, range(9), [StepLimit(9), TimeLimit(60)])
    assert (spent.reason, len(spent.rows)) == ("time budget", 2)
    assert count(tmp_path, range(9), [StepLimit(9), TimeLimit(600)]).reason == "limit"


def test_the_plateau_rule_repeats_the_published_checks_and_is_final(tmp_path, shared):
    margins = json.loads((shared / "vectors/plateau-margins.json").read_text())
    count(tmp_path, margins, [StepLimit(120), Plateau("margin")], checkpoint_every=50, quiet=True)
    ending = count(tmp_path, margins, [StepLimit(1000), Plateau("margin")], checkpoint_every=50, quiet=True)
    checks = {row["generation"]: row["plateau"] for row in ending.rows if "plateau" in row}
    published = {
        99: {"slope": 238.6249, "error": 127.0788, "lower": 29.5988, "upper": 447.6509, "stop": False},
        149: {"slope": 37.3143, "error": 119.2761, "lower": -158.8775, "upper": 233.5060, "stop": True},
    }
    assert checks == {generation: pytest.approx(check, abs=5e-5) for generation, check in published.items()}
    again = count(tmp_path, margins, [StepLimit(1000), Plateau("margin")])
    assert (again.reason, len(again.rows)) == ("plateau", 150)


def test_a_flat_series_is_a_plateau():
    assert Plateau("margin", 5).findings(History([{"margin": -123456.7}] * 5))["plateau"]["stop"]


def test_a_differing_setting_is_refused_unless_it_is_kept_or_changeable(tmp_path, capsys):
    begun = {"size": (1, 2), "recurrent": True, "limit": 1}
    train(tmp_path, [StepLimit(1)], begun)
    before = results(tmp_path)
    with pytest.raises(UserError, match=r"size is \[1, 2\] there, not \[1, 3\]; extra is null there, not 5"):
        train(tmp_path, [StepLimit(2)], begun | {"size": (1, 3), "extra": 5})
    assert results(tmp_path) == before
    asked = begun | {"recurrent": False, "limit": 2}
    with open_training(tmp_path, "toy", asked, kept=["recurrent"], changeable=["limit"]) as training:
        assert training.settings == {"size": [1, 2], "recurrent": True, "limit": 2}
    said = capsys.readouterr().err
    assert "recurrent is true there, not false. Going on with the saved value." in said
    assert "limit is 1 there, not 2. Going on with the new value." in said


def test_a_folder_of_another_method_or_process_or_without_its_checkpoint_is_left_alone(tmp_path):
    train(tmp_path, [StepLimit(1)])
    with pytest.raises(UserError, match="checkpoint of toy, not of counter"):
        count(tmp_path, [], [])
    with open_training(tmp_path, "toy", {}), pytest.raises(UserError, match="another process"):
        train(tmp_path, [StepLimit(2)])
    (tmp_path / "checkpoint.npz").unlink()
    with pytest.raises(UserError, match=r"no checkpoint\.npz"):
        train(tmp_path, [StepLimit(2)])
    assert (tmp_path / "progress.jsonl").read_text().count("\n") == 1


def test_an_edited_progress_file_is_refused_and_nothing_is_cut(tmp_path):
    train(tmp_path, [StepLimit(2)])
    progress = tmp_path / "progress.jsonl"
    progress.write_bytes(progress.read_bytes().replace(b'"idle":0.0', b'"idle":9.0'))
    before = results(tmp_path)
    with pytest.raises(UserError, match=r"progress\.jsonl: it is not as the checkpoint left it"):
        train(tmp_path, [StepLimit(3)])
    assert results(tmp_path) == before


def test_damage_to_any_byte_of_a_checkpoint_is_reported_or_harmless(tmp_path):
    path, weights = tmp_path / "checkpoint.npz", np.arange(12, dtype=np.float32).reshape(3, 4)
    write_checkpoint(path, {"genomes": [{"weights": weights, "rate": np.float64(0.1)}]})
    whole, refusals = path.read_bytes(), 0
    flips = [whole[:at] + bytes([whole[at] ^ mask]) + whole[at + 1 :] for at in range(len(whole)) for mask in (1, 0x48)]
    for damaged in [*flips, *(whole[:length] for length in range(0, len(whole), 7))]:
        path.write_bytes(damaged)
        try:
            (genome,) = read_checkpoint(path)["genomes"]
        except UserError as error:
            assert error.message.startswith(f"{path}: the checkpoint is damaged")
            refusals += 1
        else:
            assert genome["rate"] == 0.1
            np.testing.assert_array_equal(genome["weights"], weights, strict=True)
    assert refusals > len(whole)


def test_a_checkpoint_never_pickles(tmp_path):
    with pytest.raises(ValueError, match="allow_pickle"):
        write_checkpoint(tmp_path / "checkpoint.npz", {"genomes": np.array([object()])})
    assert not list(tmp_path.iterdir())
