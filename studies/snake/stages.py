"""The study's two stages, for `trialbook run`. All the work is done by `playout snake` commands."""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from trialbook.files import read_json, sha256_of, write_text

PROTOCOL = read_json(Path(__file__).with_name("protocol.json"))
TRAINED = {arm["name"]: PROTOCOL["parameters"] | arm["parameters"] for arm in PROTOCOL["arms"] if "parameters" in arm}
GAMES = PROTOCOL["design"]["repeats"]
OUT = Path(os.environ["TRIALBOOK_OUT"])
FIRST_SEED, SEED_COUNT = int(os.environ["TRIALBOOK_FIRST_SEED"]), int(os.environ["TRIALBOOK_SEED_COUNT"])


def snake(*words: object, **options: object) -> None:
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    subprocess.run([sys.executable, "-m", "playout", "snake", *map(str, words), *flags], check=True)


def train_one(arm: str, unit: int) -> None:
    """Trains aside, so that a resumed stage finds either a whole training or none."""
    folder = OUT / arm / str(unit)
    if not folder.exists():
        with tempfile.TemporaryDirectory() as scratch:
            snake("train", seed=FIRST_SEED + unit - 1, threads=1, out=scratch, **TRAINED[arm])
            if TRAINED[arm]["generations"] == 1:
                Path(scratch, "progress.jsonl").unlink()  # one point is no learning curve
            shutil.copytree(scratch, folder)


def train() -> None:
    with ThreadPoolExecutor(SEED_COUNT) as pool:
        for arm in reversed(TRAINED):
            list(pool.map(train_one, [arm] * SEED_COUNT, range(1, SEED_COUNT + 1)))
    networks = sorted(OUT.glob("*/*/best.json"))
    write_text(OUT / "networks.sha256", "".join(f"{sha256_of(n)}  {n.relative_to(OUT).as_posix()}\n" for n in networks))


def test() -> None:
    """`scores.csv` is the rows of all units less their turns, which would take megabytes."""
    rows = []
    for unit, first_seed in enumerate(range(FIRST_SEED, FIRST_SEED + SEED_COUNT, GAMES), 1):
        policies = [f"{arm}:neat={OUT / arm / str(unit) / 'best.json'}" for arm in TRAINED]
        played, board = OUT / "games" / str(unit), PROTOCOL["parameters"]["board"]
        snake("play", *policies, "safe", first_seed=first_seed, games=GAMES, board=board, out=played)
        if unit == 1:
            snake("play", policies[0], first_seed=first_seed, games=1, board=board, out=OUT / "shown")
        seconds = {arm: read_json(OUT / arm / str(unit) / "analysis.json")["timing"]["cpuSeconds"] for arm in TRAINED}
        for row in map(json.loads, (played / "games.jsonl").read_text(encoding="utf-8").splitlines()):
            del row["columns"]
            rows.append({"training": unit, **row, "trainingCpuSeconds": round(seconds.get(row["arm"], 0), 1)})
    with (OUT / "scores.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    {"train": train, "test": test}[os.environ["TRIALBOOK_STAGE"]]()
