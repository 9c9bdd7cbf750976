from tests.playout.drop7.evolution.support import read_until, results, start_drop7
from tests.playout.learn.loopback import loopback_cluster


def test_a_cluster_that_loses_a_worker_leaves_the_same_bytes_as_threads(tmp_path, verified, finished, plan_file):
    with (
        loopback_cluster(tmp_path) as cluster,
        start_drop7("pipeline", plan_file, "--out", verified, "--scheduler", cluster.address) as process,
    ):
        try:
            read_until(process, "generation 0")
            cluster.workers[0].kill()
            assert not (verified / "evolve/analysis.json").exists()
            said = process.communicate(timeout=300)[0]
        finally:
            process.kill()
        assert process.returncode == 0, said
    assert results(verified) == results(finished)
