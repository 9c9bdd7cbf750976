"""Times the Drop7 engine beside the C baseline, and prints each ratio next to its target.

    python benchmarks/engine.py [ROW...]

Our time is the CPU time of the whole `playout drop7 play --threads 1` command, start-up and statistics included, over
its moves. The baseline is too slow to play as many games, so it decides an even sample of those games' positions, and
must choose the same columns. The rows `threads` and `start` use the wall clock, and need a quiet machine.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from playout.commands.options import Seed
from playout.compiled import target
from playout.drop7 import Games, nnue

SHARED = Path(__file__).parents[2] / "shared"
PLAYOUT = [sys.executable, "-m", "playout", "drop7"]
SHARE = 1.0 if "AVX-512" in target() else 0.5  # of each speed target, for narrower vectors


class Size(NamedTuple):
    games: int
    max_moves: int
    sample: int  # of positions, for the baseline
    goal: float


SEARCHES = {
    "fair-d1s7": Size(32_768, 2000, 5000, 10),
    "fair-d2s7": Size(1024, 2000, 2000, 10),
    "fair-d3s5": Size(80, 2000, 200, 10),
    "fair-d3s7": Size(48, 2000, 150, 25),
    "fair-d4s5": Size(6, 60, 16, 10),
    "fair-d4s7": Size(8, 25, 8, 20),
}


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    goal: float
    detail: str
    at_most: bool = False

    def __str__(self) -> str:
        verdict = "met" if (self.value <= self.goal if self.at_most else self.value >= self.goal) else "MISSED"
        goal = f"{'at most' if self.at_most else 'at least'} {self.goal:g}"
        return f"{self.name:<24}{self.value:>8.2f} {self.unit:<15}{goal:<15}{verdict:<8}{self.detail}"


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float
    output: str


class Played(NamedTuple):
    cost: Cost
    analysis: dict[str, Any]
    rows: Path

    @property
    def moves(self) -> float:
        return float(next(iter(self.analysis["arms"].values()))["moves"]["sum"])

    @property
    def ms_a_move(self) -> float:
        return 1000 * self.cost.cpu_seconds / self.moves


def measure(*command: Any) -> Cost:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{command} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output)


@dataclass
class Bench:
    folder: Path
    first_seed: int
    scale: int
    played: dict[tuple[str, int], Played] = field(default_factory=dict)
    baseline_times: dict[str, float] = field(default_factory=dict)

    def play(self, policy: str, games: int, max_moves: int = 2000, threads: int = 1) -> Played:
        if (policy, threads) not in self.played:
            out = Path(tempfile.mkdtemp(dir=self.folder))
            command = [*PLAYOUT, "play", policy, "--first-seed", self.first_seed, "--threads", threads]
            measure(*command, "--games", 1, "--max-moves", 1, "--out", out / "compiling")
            cost = measure(*command, "--games", games * self.scale, "--max-moves", max_moves, "--out", out)
            analysis = json.loads((out / "analysis.json").read_text())
            self.played[policy, threads] = Played(cost, analysis, out / "games.jsonl")
        return self.played[policy, threads]

    def play_search(self, policy: str, threads: int = 1) -> Played:
        return self.play(policy, SEARCHES[policy].games, SEARCHES[policy].max_moves, threads)

    def ask_baseline(self, policy: str, positions: list[str], columns: list[int]) -> float:
        """Its CPU ms a decision, as it reports them."""
        command = [str(self.folder / "baseline"), "values", *re.findall(r"\d+", policy)]
        answer = subprocess.run(command, input="\n".join(positions), capture_output=True, text=True, check=True)
        if [json.loads(line)["column"] for line in answer.stdout.splitlines()] != columns:
            raise click.ClickException(f"{policy} and the baseline chose different columns")
        return float(answer.stderr.split()[-1])

    def baseline_ms(self, policy: str) -> float:
        if policy not in self.baseline_times:
            sample = sample_moves(self.play_search(policy).rows, SEARCHES[policy].sample * self.scale)
            self.baseline_times[policy] = self.ask_baseline(policy, *sample)
        return self.baseline_times[policy]

    def search(self, policy: str) -> Iterator[Figure]:
        ours, theirs = self.play_search(policy), self.baseline_ms(policy)
        detail = f"{ours.ms_a_move:.4g} against {theirs:.4g} ms; {ours.moves:,.0f} moves; {ours.cost.megabytes:.0f} MB"
        yield Figure(policy, theirs / ours.ms_a_move, "x baseline", SHARE * SEARCHES[policy].goal, detail)

    def deepest(self) -> Iterator[Figure]:
        """The baseline takes a minute or two on most positions, so this starts from the one with the smallest tree."""
        positions = (SHARED / "vectors/bench-positions.txt").read_text().splitlines()[3 : 3 + self.scale]
        measure(*PLAYOUT, "analyse", *positions[0].split(), "--policy", "fair-d2s7")  # compiles
        costs = [measure(*PLAYOUT, "analyse", *line.split(), "--policy", "fair-d5s7", "--json") for line in positions]
        ours = 1000 * float(np.mean([cost.cpu_seconds for cost in costs]))
        theirs = self.ask_baseline("fair-d5s7", positions, [json.loads(cost.output)["column"] for cost in costs])
        detail = f"{ours:,.0f} against {theirs:,.0f} ms; positions: {len(costs)}, each a whole `analyse` command"
        yield Figure("fair-d5s7", theirs / ours, "x baseline", SHARE * 20, detail)
        yield Figure("fair-d5s7 memory", max(cost.megabytes for cost in costs), "MB", 500, "whole process", True)

    def neural(self) -> Iterator[Figure]:
        nnue.write_weights(self.folder / "net.bin", nnue.initial_weights(0x0E701E53))
        ours, theirs = self.play(f"nnue-d3s7={self.folder / 'net.bin'}", 24).ms_a_move, self.baseline_ms("fair-d3s7")
        yield Figure("nnue-d3s7", theirs / ours, "x baseline", SHARE * 5, f"{ours:.4g} against fair's {theirs:.4g} ms")

    def simple(self, policy: str) -> Iterator[Figure]:
        played = self.play(policy, 1_000_000)
        playing, whole = played.analysis["timing"]["arms"][policy]["cpuSeconds"], played.cost.cpu_seconds
        yield Figure(
            policy, played.moves / playing / 1e6, "M moves/s", SHARE * 20, "play alone, Python's share included"
        )
        yield Figure(
            f"{policy} rows", whole / playing - 1, "x playing", 10, f"all else in a {whole:.1f} s command", True
        )

    def threads(self) -> Iterator[Figure]:
        for policy in ("fair-d1s7", "fair-d2s7", "fair-d3s7", "fair-d4s7"):
            one, two = (self.play_search(policy, count).analysis for count in (1, 2))
            if one["rowsSha256"] != two["rowsSha256"]:
                raise click.ClickException(f"{policy} gave other rows on two threads")
            slow, fast = one["timing"]["wallSeconds"], two["timing"]["wallSeconds"]
            yield Figure(
                f"{policy}, two threads", slow / fast, "x one", 1.8, f"{fast:.2f} against {slow:.2f} s of play"
            )

    def start(self) -> Iterator[Figure]:
        environment = os.environ | {"XDG_CACHE_HOME": str(self.folder / "cache")}
        for name, goal in (("first start", 30), ("later start", 1)):
            out, began = self.folder / name, time.monotonic()
            command = [*PLAYOUT, "play", "fair-d3s7", "--first-seed=0", "--games=1", "--max-moves=1", f"--out={out}"]
            with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
                while process.poll() is None and not (out / "games.jsonl").exists():
                    time.sleep(0.005)
                seconds = time.monotonic() - began
            if process.returncode:
                raise click.ClickException(f"{command} failed")
            yield Figure(name, seconds, "s", goal, "until the row of a one-move d3s7 game is on disk", True)


def sample_moves(path: Path, count: int) -> tuple[list[str], list[int]]:
    """Evenly spaced positions of recorded games, as the baseline reads them, and the columns played."""
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    firsts = np.cumsum([0, *(row["moves"] for row in rows)])
    played = np.frombuffer("".join(row["columns"] for row in rows).encode(), np.uint8) - ord("0")
    picked = ((np.arange(count) + 0.5) * len(played) / count).astype(int)
    games, positions, columns = Games([int(row["seed"], 16) for row in rows]), [], []
    for move in range(int(np.diff(firsts).max())):
        at, now = firsts[games.playing] + move, games.positions
        for index in np.flatnonzero(np.isin(at, picked)):
            positions.append(f"{now.board_text(index)} {now.discs[index]} {now.moves_left}")
            columns.append(int(played[at[index]]))
        games.step(played[at])
    return positions, columns


ROWS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    **{policy: partial(Bench.search, policy=policy) for policy in SEARCHES},
    "fair-d5s7": Bench.deepest,
    "nnue-d3s7": Bench.neural,
    **{policy: partial(Bench.simple, policy=policy) for policy in ("centre", "random")},
    "threads": Bench.threads,
    "start": Bench.start,
}


@click.command(help=__doc__)
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--first-seed", type=Seed(), default="0xbe9c0000", show_default=True)
@click.option("--scale", type=click.IntRange(1, 10), default=1, help="Multiplies the games and positions of each row.")
def main(rows: tuple[str, ...], first_seed: int, scale: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", "-march=native", "-ffp-contract=off"]
        measure("cc", *flags, SHARED / "baseline/baseline.c", "-lm", "-o", Path(folder, "baseline"))
        click.echo(f"{target()}; load average {os.getloadavg()[0]:.1f}; speed targets x {SHARE:g}")
        bench = Bench(Path(folder), first_seed, scale)
        for row in rows or ROWS:
            for figure in ROWS[row](bench):
                click.echo(figure)


if __name__ == "__main__":
    main()
