"""Times `playout snake train` as a user runs it, and scores what it keeps. Run it on a quiet machine.

python benchmarks/snake.py [--threads 2] [--first-seed 11]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from tabulate import tabulate

SEEDS, GAMES = 5, 1000
TARGET_SECONDS = 20
PUBLISHED = {"after 100 generations": 64.88, "at best": 94.10}  # from a game whose sensors and stall limit are unknown


def snake(*words: object, out: Path) -> tuple[float, dict]:
    """The wall time of a whole command, start-up included, and its analysis."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "playout", "snake", *map(str, words), "--out", str(out)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise click.ClickException(done.stderr)
    return time.perf_counter() - began, json.loads((out / "analysis.json").read_text(encoding="utf-8"))


@click.command(help=__doc__)
@click.option("--threads", default=2, show_default=True)
@click.option("--first-seed", default=11, show_default=True, help="Seeds 1 to 3 were used to tune the defaults.")
def main(threads: int, first_seed: int) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        snake("train", "--generations", 1, "--population", 2, out=Path(scratch, "compile"))
        for seed in range(first_seed, first_seed + SEEDS):
            run = Path(scratch, str(seed))
            size = ["--population", 150, "--generations", 100]
            wall, trained = snake("train", "--seed", seed, *size, "--threads", threads, out=run)
            games = ["--first-seed", 0, "--games", GAMES, "--threads", threads]
            _, played = snake("play", f"neat:neat={run / 'best.json'}", "safe", *games, out=run / "play")
            scores = [played["arms"][arm]["score"]["mean"] for arm in ("neat", "safe")]
            move_time = 1e6 * played["timing"]["arms"]["neat"]["cpuMsPerDecision"]
            rows.append([seed, wall, trained["timing"]["cpuSeconds"], *scores, move_time])
    medians = [statistics.median(column) for column in list(zip(*rows, strict=True))[1:]]
    headers = ["seed", "wall s", "CPU s", f"mean of {GAMES:,} games", "safe player", "CPU ns a move"]
    click.echo(tabulate([*rows, ["median", *medians]], headers, floatfmt=".2f"))
    wall, _, score, *_ = medians
    click.echo(f"\nUnder {TARGET_SECONDS} s on {threads} threads: {'yes' if wall < TARGET_SECONDS else 'NO'}")
    for when, published in PUBLISHED.items():
        click.echo(f"Above the published {published:.2f} ({when}): {'yes' if score > published else 'NO'}")


if __name__ == "__main__":
    main()
