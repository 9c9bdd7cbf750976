"""A real dask scheduler and its workers, as processes that listen on 127.0.0.1 only."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass
class Loopback:
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@contextmanager
def loopback_cluster(folder, workers=2):
    from distributed import Client

    file, processes = folder / "scheduler.json", []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *_LOOPBACK, "--scheduler-file", str(file)]
        processes.append(subprocess.Popen(command, cwd=Path(__file__).parents[3], stdout=log, stderr=log))

    with (folder / "dask.log").open("w") as log:
        try:
            start("scheduler", "--port", "0")
            for _ in range(workers):
                start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder))
            while not (file.exists() and file.read_text().rstrip().endswith("}")):
                assert processes[0].poll() is None, (folder / "dask.log").read_text()
                time.sleep(0.05)
            address = json.loads(file.read_text())["address"]
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(workers, timeout=120)
            yield Loopback(address, processes[0], processes[1:])
        finally:
            for process in processes:
                process.kill()
                process.wait()
