import numpy as np
import pytest

from playout.learn.cem import CrossEntropy
from trialbook.errors import UserError


def test_it_climbs_to_a_peak_and_never_stops_moving():
    peak, optimiser = np.array([1.0, -0.5, 0.25]), CrossEntropy(np.zeros(3), np.full(3, 2.0), seed=1)
    for _ in range(25):
        candidates = optimiser.ask()
        assert (candidates == optimiser.ask()).all()
        optimiser.tell(-((candidates - peak) ** 2).sum(axis=1))
    assert optimiser.mean == pytest.approx(peak, abs=0.01)
    assert optimiser.spread.tolist() == [0.002] * 3


def test_the_finalists_are_the_last_elites_and_the_best_ever():
    optimiser = CrossEntropy(np.zeros(2), np.ones(2), seed=1, population=4, elites=2)
    first = optimiser.ask()
    optimiser.tell([0, 9, 1, 2])
    second = optimiser.ask()
    optimiser.tell([3, 1, 3, 4])
    assert optimiser.finalists().tolist() == [second[3].tolist(), second[0].tolist(), first[1].tolist()]


@pytest.mark.parametrize("fitness", [[1, 2, 3], [1, 2, 3, np.nan]])
def test_a_missing_fitness_is_refused(fitness):
    with pytest.raises(UserError, match="finite fitness"):
        CrossEntropy(np.zeros(2), np.ones(2), seed=1, population=4, elites=2).tell(fitness)
