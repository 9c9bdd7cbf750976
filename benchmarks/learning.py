"""Time distilling, a generation on one and two threads and on dask, and Ctrl-C; then project to larger clusters.

    python -m benchmarks.learning [--depth 2] [--generations 2]

It needs the `dev` extra and two idle cores. `--depth 3` makes the generation the published one, some 25 times longer.
"""

import heapq
import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import psutil
from tabulate import tabulate

from playout.drop7.policies import play_games
from playout.learn.workers import open_workers, portions
from tests.playout.learn.loopback import Loopback, loopback_cluster
from tests.playout.support import json_lines

UPSTREAM_GENERATION_SECONDS = 9500
PLAYOUT = [sys.executable, "-m", "playout", "drop7"]

Figure = tuple[str, str, str]  # what was measured, its value, and a remark


def drop7(*arguments: object) -> None:
    subprocess.run([*PLAYOUT, *map(str, arguments)], check=True, capture_output=True)


def cpu_seconds(processes: list[psutil.Process]) -> list[float]:
    return [sum(process.cpu_times()[:2]) for process in processes]


def distilling(folder: Path) -> Figure:
    drop7("teach", "--out", folder / "teach", "--depth", 2, "--games", 340)
    drop7("distil", folder / "teach", "--out", folder / "distil", "--probe-depth", 1)
    roots = json.loads((folder / "distil/analysis.json").read_text())["training"]["roots"]["training"]
    seconds = statistics.median(line["cpuSeconds"] for line in json_lines(folder / "distil/timings.jsonl"))
    return f"an epoch over {roots:,} roots", f"{seconds:.2f} CPU s", f"{2 * roots / 20_000 / seconds:.1f}x the target"


def evolution(folder: Path, name: str, depth: int, generations: int, *options: object) -> subprocess.Popen[str]:
    """Starts `evolve` at the published size, but for its depth."""
    sizes = ["--depth", depth, "--generations", generations, "--finalists", 1, "--final-games", 1]
    command = [*PLAYOUT, *map(str, ["evolve", folder / "distil", "--out", folder / name, *sizes, *options])]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def generation(
    folder: Path, name: str, depth: int, generations: int, *options: object, helpers: Sequence[subprocess.Popen] = ()
) -> list[float]:
    """The wall and CPU seconds of one whole turn of the loop: breeding, games and the checkpoint.

    The first generation is left out, since it loads compiled code. The CPU is the command's, then each helper's.
    """
    with evolution(folder, name, depth, generations + 1, *options) as process:
        assert process.stderr
        watched = [psutil.Process(each.pid) for each in (process, *helpers)]
        marks = [
            [time.perf_counter(), *cpu_seconds(watched)] for line in process.stderr if line.startswith("generation ")
        ]
    if process.returncode:
        sys.exit(f"evolve failed on {name}")
    return [(last - first) / generations for first, last in zip(marks[0], marks[-1], strict=True)]


def ctrl_c(folder: Path) -> Figure:
    with evolution(folder, "interrupted", 3, 1) as process:
        while not (folder / "interrupted/checkpoint.npz").exists():
            time.sleep(0.05)
        time.sleep(1)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.wait()
    return "Ctrl-C in a published-size generation", f"{time.perf_counter() - began:.2f} s", "target: under 2 s"


def seconds_a_move(folder: Path) -> float:
    policy = f"nnue-d3s7={folder / 'distil/warm-start.d7nn'}"
    play_games(policy, [0], max_moves=1)
    began = time.process_time()
    moves = play_games(policy, range(8)).moves.sum()
    return (time.process_time() - began) / moves


def makespan(moves: list[list[int]], cores: int) -> int:
    """In moves: when the last of a generation's tasks ends, if each goes to the first free core."""
    free = [0] * cores
    for player, part in portions(len(moves), len(moves[0]), cores):
        heapq.heapreplace(free, free[0] + sum(moves[player][part]))
    return max(free)


def seconds_a_task(cluster: Loopback, count: int = 500) -> float:
    """The CPU of the busier of this process and the scheduler, on tasks that do nothing."""
    watched = [psutil.Process(), psutil.Process(cluster.scheduler.pid)]
    with open_workers(scheduler=cluster.address) as workers:
        before = cpu_seconds(watched)
        list(workers.finished(max, [(0, 1)] * count))
        return max(last - first for first, last in zip(before, cpu_seconds(watched), strict=True)) / count


def projections(folder: Path, serial_seconds: float, a_task: float) -> Iterator[Figure]:
    """Depth 3, from the lengths of the games just played. Only the games are taken to run in parallel."""
    moves = [line["moves"] for line in json_lines(folder / "dask/details.jsonl") if line["generation"] == 0]
    cost, total = seconds_a_move(folder), sum(map(sum, moves))
    ratio = UPSTREAM_GENERATION_SECONDS / (cost * total)
    yield "projected: depth-3 games, 1 core", f"{cost * total:.0f} s", f"upstream's take {ratio:.0f}x as long"
    for cores in (32, 512):
        games, tasks = cost * makespan(moves, cores), len(list(portions(len(moves), len(moves[0]), cores)))
        wall = serial_seconds + max(games, a_task * tasks)
        parts = f"games {games:.1f} s, scheduling {a_task * tasks:.1f} s, serial {serial_seconds:.1f} s"
        yield f"projected: {cores} cores", f"{wall:.1f} s", f"{cost * total / wall:.0f}x one core ({parts})"


@click.command(help=__doc__)
@click.option("--depth", type=click.IntRange(1, 10), default=2, show_default=True)
@click.option(
    "--generations", type=click.IntRange(1), default=2, show_default=True, help="Timed, after one that is not."
)
def main(depth: int, generations: int) -> None:
    size = depth, generations
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [distilling(folder)]
        one, one_cpu = generation(folder, "one", *size, "--threads", 1)
        two, two_cpu = generation(folder, "two", *size, "--threads", 2)
        with loopback_cluster(folder) as cluster:
            helpers = [cluster.scheduler, *cluster.workers]
            dask, own, scheduler, *workers = generation(
                folder, "dask", *size, "--scheduler", cluster.address, helpers=helpers
            )
            a_task = seconds_a_task(cluster)
        dask_cpu = own + scheduler + sum(workers)
        rows += [
            (f"a depth-{depth} generation, 1 thread", f"{one:.1f} s", f"{one_cpu:.1f} CPU s"),
            ("2 threads", f"{two:.1f} s", f"{one / two:.2f}x, {two_cpu:.1f} CPU s, cores {two_cpu / two / 2:.0%} busy"),
            (
                "2 dask workers",
                f"{dask:.1f} s",
                f"{dask - two:+.1f} s and {dask_cpu - two_cpu:+.1f} CPU s on 2 threads",
            ),
            ("an empty dask task", f"{1000 * a_task:.1f} CPU ms", ""),
            ctrl_c(folder),
            *projections(folder, own + scheduler, a_task),
        ]
    click.echo(tabulate(rows, disable_numparse=True))


if __name__ == "__main__":
    main()
