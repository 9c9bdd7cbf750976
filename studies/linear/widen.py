"""Joins the matches in a run's folder into one table with a column for each arm, which is a tenth of their size."""

import sys
from pathlib import Path

import pandas as pd

out = Path(sys.argv[1])
games = pd.concat(pd.read_json(file, lines=True, dtype=False) for file in sorted(out.glob("*/games.jsonl")))
games.pivot_table("moves", "seed", "arm", aggfunc="first").add_suffix("_moves").to_csv(out / "moves.csv")
