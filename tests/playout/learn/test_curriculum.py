from collections import Counter

import numpy as np
import pytest

from playout.learn.curriculum import ARMS, Encounter, screen
from playout.learn.streams import Stream
from trialbook.stats.bootstrap import percentile_bounds
from trialbook.stats.gates import error_rate

SCORES = {"a": 5, "b": 1, "c": 1, "d": 9, "e": 3, "f": 7, "x": 20, "y": 30}


class Diary(list):
    def meet(self, case, seed, learn):
        self.append((case, seed, learn))
        return Encounter(SCORES[case], steps=10)


def taught(arm, seed=1000):
    diary = Diary()
    return diary, list(screen(arm, diary, "abcdef", "xy", seed, tests=2))


@pytest.mark.parametrize(("arm", "training"), list(zip(ARMS, (48, 24, 24), strict=True)))
def test_every_arm_spends_the_same_budget_on_the_same_seeds_and_never_learns_a_reserved_case(arm, training):
    diary, rows = taught(arm)
    assert [seed for _, seed, _ in diary] == list(range(1000, 1052))
    assert sum(learn for *_, learn in diary) == training
    assert {case for case, *_ in diary[:48]} == set("abcdef")
    assert [(case, learn) for case, _, learn in diary[48:]] == [(case, False) for case in "xxyy"]
    budget = {"training": training, "probes": 48 - training, "encounters": 48, "steps": 480}
    assert rows == [{"case": case, "test": test, "score": SCORES[case]} | budget for case in "xy" for test in (0, 1)]


@pytest.mark.parametrize("seed", range(10))
def test_only_the_adaptive_arm_heeds_its_probes(seed):
    adaptive, uniform = (taught(arm, seed)[0][:48] for arm in ("adaptive24", "uniform24"))
    for start in range(0, 48, 6):
        assert adaptive[start : start + 3] == uniform[start : start + 3]
        cases = [case for case, *_ in adaptive[start : start + 6]]
        assert cases[3:] == [min(sorted(cases[:3]), key=SCORES.get)] * 3
    assert Counter(case for case, _, learn in uniform if learn) == dict.fromkeys("abcdef", 4)


def test_the_published_primary_interval_reproduces():
    """From curriculum-budget-v1 of rblalock/npc-self-learning, which draws its resamples with Mulberry32."""
    differences = np.array([-11, -6, -1, -19, -7, -15, -5, 11, -3, 6, -4, -4, -3, 0, 6, -17]) / 4
    resampled = differences[Stream(260021).words(12_000 * 16).reshape(-1, 16) >> 28].mean(axis=1)
    assert percentile_bounds(resampled, error_rate(0.95, 2, 6)) == pytest.approx((-2.42194, 0.21875), abs=5e-6)
    assert percentile_bounds(resampled, error_rate(0.95, 2, 1))[1] < 0  # without the family, it would exclude zero
