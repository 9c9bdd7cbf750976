import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playout.learn.workers import Threads, open_workers
from trialbook.errors import UserError


@given(st.integers(0, 5), st.integers(0, 40), st.integers(1, 4))
def test_results_come_back_by_player_and_seed(players, seeds, threads):
    results = Threads(threads).play(
        lambda who, some: [(who, seed) for seed in some], range(players), range(9, 9 + seeds)
    )
    assert results == [[(who, seed) for seed in range(9, 9 + seeds)] for who in range(players)]


def test_tasks_shrink_to_single_games_so_that_no_thread_idles_at_the_end():
    sizes = Threads(2).play(lambda _, some: [len(some)] * len(some), range(34), range(32))
    assert sizes[0] == [32] * 32
    assert sizes[-1][-12:] == [1] * 12


def test_tasks_run_side_by_side():
    meeting = threading.Barrier(3, timeout=60)
    assert sorted(place for _, place in Threads(3).finished(lambda *_: meeting.wait(), [(0, 0)] * 3)) == [0, 1, 2]


def test_a_failed_task_fails_the_call():
    with pytest.raises(ZeroDivisionError):
        Threads(2).play(lambda _, seeds: [1 / seed for seed in seeds], [None], range(9))


def test_threads_with_a_scheduler_are_refused():
    with pytest.raises(UserError, match="--threads has no effect"), open_workers(2, "tcp://127.0.0.1:1"):
        pass
