import sys
import threading
import time

import pytest

from playout.learn import cluster
from playout.learn.workers import open_workers
from tests.playout.learn.loopback import loopback_cluster
from tests.playout.learn.toy import Traveller, sightings
from trialbook.errors import UserError


def test_a_player_reaches_each_worker_once_and_faults_are_named(tmp_path, monkeypatch):
    with loopback_cluster(tmp_path) as running, open_workers(scheduler=running.address) as workers:
        seen = set()
        for pause in (2.5, 0):  # longer than dask's memory manager waits before it drops a spare copy
            seen |= {sighting for games in workers.play(sightings, [Traveller()], range(60)) for sighting in games}
            time.sleep(pause)
        assert sorted(process for process, _ in seen) == sorted(worker.pid for worker in running.workers)

        with monkeypatch.context() as patch, pytest.raises(UserError, match="another version of Playout"):
            patch.setattr(cluster, "_version", lambda games: ["older"])
            workers.play(sightings, [Traveller()], range(1))

        threading.Timer(0.3, running.scheduler.kill).start()
        with pytest.raises(UserError, match="scheduler went away"):
            workers.play(sightings, [Traveller()], range(10_000))
        with pytest.raises(UserError, match="scheduler went away"):
            workers.play(sightings, [Traveller()], range(1))
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with pytest.raises(UserError, match="no dask scheduler answers"), open_workers(scheduler=running.address):
        pass


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "playout.learn.cluster")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r"trialbook\[cluster\]"), open_workers(scheduler="tcp://127.0.0.1:1"):
        pass
