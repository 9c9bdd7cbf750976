"""Fewer points that still show every spike. Each method keeps real rows, and never averages."""

from collections.abc import Callable

import numpy as np
import pandas as pd

Method = Callable[[pd.DataFrame, int], pd.Index]


def peaks(rows: pd.DataFrame, limit: int) -> pd.Index:
    """Of each stretch of x, the lowest and highest row of every value, and one gap."""
    values = [name for name in rows.columns if name != "x"]
    buckets = _cells(rows["x"], max(1, limit // (2 * len(values) or 1)))
    kept = [rows.index[[0, -1]]]
    for name in values:
        present = rows[name].notna()
        grouped = rows[name][present].groupby(buckets[present])
        kept += [pd.Index(grouped.idxmin()), pd.Index(grouped.idxmax()), buckets[~present].drop_duplicates().index]
    return pd.Index(np.unique(np.concatenate(kept).astype(np.int64)))


def grid(rows: pd.DataFrame, limit: int) -> pd.Index:
    """One row from each occupied cell of a grid, so that a lone point always stays, and the extremes."""
    side = 400
    while True:
        cells = _cells(rows["x"], side) * (side + 3) + _cells(rows["y"], side)
        kept = cells.drop_duplicates().index
        if len(kept) <= limit or side == 1:
            break
        side = max(1, min(side - 1, int(side * (limit / len(kept)) ** 0.5)))
    placed = rows[["x", "y"]].dropna()
    return kept.union(pd.Index([*placed.idxmin(), *placed.idxmax()]).unique()) if len(placed) else kept


def quantiles(rows: pd.DataFrame, limit: int) -> pd.Index:
    """Evenly spaced ranks of y, and the most extreme rows at both ends."""
    ranked, ends = rows["y"].dropna().sort_values(kind="stable").index, max(1, limit // 20)
    if len(ranked) > limit:
        even = np.linspace(0, len(ranked) - 1, max(2, limit - 2 * ends)).round().astype(int)
        ranked = ranked[np.unique([*even, *range(ends), *range(len(ranked) - ends, len(ranked))])]
    return ranked.union(rows.index[rows["y"].isna()][:1])


DESCRIPTIONS: dict[Method, str] = {
    peaks: "min-max buckets: the lowest and highest point of each stretch are kept, so every spike shows",
    grid: "a grid: one point is kept in each occupied cell, so every outlier shows but density does not",
    quantiles: "quantiles: evenly spaced ranks are kept, and the most extreme values at both ends",
}


def _cells(values: pd.Series, count: int) -> pd.Series:
    """Equal stretches, numbered from 2. Gaps get 0, and what a log axis cannot place gets 1."""
    finite = values[np.isfinite(values)]
    span = (finite.max() - finite.min()) or 1
    cells = ((values - finite.min()) / span * count).clip(upper=count - 1) + 2
    return cells.mask(np.isinf(values), 1).fillna(0).astype(np.int64)
