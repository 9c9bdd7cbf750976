"""`rank`: how well priors and searches order the columns of a panel's roots, against their exact values."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from playout.drop7.bitboard import SIZE
from playout.drop7.choosing import TIE, rank
from playout.drop7.panel.priors import LinearPrior, read_prior
from playout.drop7.panel.siblings import NAMES, ONE_PLY, STRATA
from playout.drop7.panel.table import Panel
from playout.drop7.policies import SearchPolicy, parse_policy
from playout.drop7.positions import Positions
from playout.drop7.search import Search
from playout.drop7.stages import require_own, write_analysis
from playout.learn.checkpoint import read_checkpoint, write_checkpoint
from playout.learn.display import progress_bar
from playout.learn.folders import clear_partial_files, working_in
from playout.learn.journal import Row, json_lines
from playout.learn.workers import Workers
from playout.source import source_hash
from trialbook.errors import UserError
from trialbook.files import write_bytes
from trialbook.stats.bootstrap import SEED, percentile_bounds, resample_count, resampled_means

Ranker: TypeAlias = LinearPrior | Search

ROWS = "ranking.jsonl"
METRICS = ("top1", "recallAt3", "regret", "normalisedRegret")

_WORK_PER_TASK = 10**8  # a few seconds of search, which is the most that a kill loses


def parse_ranker(text: str) -> Ranker:
    kind, _, file = text.partition("=")
    if text in ("centre", "one-ply"):  # equal scores leave the columns in centre order
        return LinearPrior(ONE_PLY if text == "one-ply" else np.zeros(len(NAMES)))
    if kind in ("linear", "ridge") and file:
        return read_prior(Path(file).expanduser())
    return parse_search(text)


def parse_search(text: str) -> Search:
    policy = parse_policy(text)
    if not isinstance(policy, SearchPolicy):
        raise UserError(f"{text} gives the columns no values. Name a search, such as fair-d4s7p33")
    return policy.search


@dataclass(frozen=True)
class _Scored:
    values: np.ndarray  # (n, 7), -inf for a column that is full or cut
    work: np.ndarray


def rank_panel(
    roots: Panel, rankers: Sequence[tuple[str, Ranker]], against: Search | None, out: Path, workers: Workers
) -> Row:
    """Writes a row for each ranker and game, and returns the `ranking` section of the analysis."""
    if len({label for label, _ in rankers}) < len(rankers):
        raise UserError("two rankers have the same label. Give each its own, as in first:RANKER")
    has_choice = roots.legal.sum(axis=1) > 1
    if not has_choice.any():
        raise UserError("none of the chosen roots has more than one legal column")
    arms: Row = {}
    rows: list[Any] = []
    with working_in(out):
        require_own(out, "ranking")
        exact = _score(against, roots, out, workers).values if against else roots.exact
        if (np.isfinite(exact) != roots.legal).any():
            raise UserError("--against must value every legal column, but this search cuts some at the root")
        for label, ranker in rankers:
            scored = _score(ranker, roots, out, workers)
            judged = judge(scored.values, exact).assign(work=scored.work, full=roots.work[:, -1], seed=roots.seeds)
            by_game = judged[has_choice].groupby("seed")
            means = by_game.mean().assign(roots=by_game.size())
            means["workRatio"] = means.pop("work") / means.pop("full")
            rows += [{"arm": label, **row} for row in means.reset_index().to_dict("records")]
            arms[label] = {metric: _pooled(means[metric].to_numpy(), means["roots"].to_numpy()) for metric in METRICS}
            arms[label]["allRoots"] = judged[list(METRICS)].mean().to_dict()
            arms[label]["workRatio"] = scored.work.sum() / roots.work[:, -1].sum()
            arms[label]["ranker"] = ranker.describe()
        found = {
            "against": (against or Search(roots.depth, STRATA)).describe(),
            "games": len(set(roots.games)),
            "roots": len(roots),
            "rootsWithChoice": int(has_choice.sum()),
            "arms": arms,
        }
        write_bytes(out / ROWS, json_lines(rows))
        write_analysis(out, ranking=found)
    return found


def judge(scores: np.ndarray, exact: np.ndarray) -> pd.DataFrame:
    """The `METRICS` of each canonical root. A choice is right if no column is worth more."""
    order = rank(np.where(exact > -np.inf, scores, -np.inf), np.zeros(len(exact), bool), 3)
    best, worst = exact.max(axis=1), exact.min(axis=1, where=exact > -np.inf, initial=np.inf)
    losses = best[:, None] - np.where(order < 0, -np.inf, np.take_along_axis(exact, order, axis=1))
    losses[losses <= TIE] = 0
    regret = losses[:, 0]
    metrics = regret == 0, losses.min(axis=1) == 0, regret, regret / np.maximum(best - worst, TIE)
    return pd.DataFrame(dict(zip(METRICS, metrics, strict=True)), dtype=float)


def _pooled(means: np.ndarray, counts: np.ndarray) -> Row:
    """The mean over roots, with one-sided 95% bootstrap bounds from resampling whole games."""
    pooled: Row = {"mean": float(means @ counts / counts.sum())}
    if len(means) > 1 and (resamples := resample_count(len(means))):
        totals, sizes = (resampled_means([sample], resamples, SEED)[0] for sample in (means * counts, counts))
        pooled["lower"], pooled["upper"] = percentile_bounds(totals / sizes, 0.05)
    return pooled


def _score(ranker: Ranker, roots: Panel, out: Path, workers: Workers) -> _Scored:
    if isinstance(ranker, LinearPrior):
        return _Scored(ranker.on_panel(roots.features), roots.work[:, 0] * ranker.simulates)
    if ranker.depth <= roots.depth and ranker.describe() == Search(ranker.depth, STRATA).describe():
        return _Scored(roots.values[:, ranker.depth - 1], roots.work[:, ranker.depth - 1])

    # Each part is saved under a hash of all that decides it, so a second command searches only what is new.
    size = max(1, _WORK_PER_TASK // ranker.most_work(ranker.depth))
    parts = [roots[first : first + size] for first in range(0, len(roots), size)]
    files = [out / "searched" / f"{_digest(ranker, part)}.npz" for part in parts]
    clear_partial_files(out / "searched")
    new = [number for number, file in enumerate(files) if not file.exists()]
    with (
        progress_bar("root", len(roots) - sum(len(parts[number]) for number in new), len(roots)) as bar,
        closing(workers.finished(_search, ((ranker, parts[number]) for number in new))) as finished,
    ):
        for task, found in finished:
            write_checkpoint(files[new[task]], {"found": found})
            bar.update(len(found))
    found = np.concatenate([read_checkpoint(file)["found"] for file in files])
    return _Scored(found[:, :SIZE], found[:, SIZE].astype(np.int64))


def _digest(search: Search, roots: Panel) -> str:
    positions = [field.tolist() for field in (roots.cells, roots.discs, roots.moves_left)]
    return hashlib.sha256(json.dumps([source_hash(__file__), search.describe(), positions]).encode()).hexdigest()[:24]


def _search(search: Search, roots: Panel) -> np.ndarray:
    """(n, 8): the values of the columns, and the work."""

    def analyse(positions: Positions) -> np.ndarray:
        found = search.analyse(positions)
        return np.column_stack([found.values, found.work])

    return roots.of_roots(analyse)
