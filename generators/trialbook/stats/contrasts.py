"""The difference between two arms, with its bounds. This is method version 1: once released, it never changes.

Every difference is candidate less comparator, whichever way the metric runs. Only wins and losses follow `better`.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from trialbook.stats.bootstrap import SEED, percentile_bounds, resample_count, resampled_means
from trialbook.stats.summary import standard_deviation

Statistics = dict[str, Any]


def paired(
    candidate: ArrayLike, comparator: ArrayLike, *, alpha: float = 0.05, better: str = "higher", seed: int = SEED
) -> Statistics:
    """Both arms hold the same units in the same order. `alpha` is the error rate of each one-sided bound."""
    first, second = np.asarray(candidate, dtype=np.float64), np.asarray(comparator, dtype=np.float64)
    if first.shape != second.shape:
        raise ValueError(f"paired arms have {len(first)} and {len(second)} values")
    deltas = first - second
    n = len(deltas)
    if n == 0:
        return {"n": 0}
    gains = deltas if better == "higher" else -deltas
    mean, sd = float(deltas.mean()), standard_deviation(deltas)
    statistics: Statistics = {"n": n, "meanDelta": mean, "pairedSd": sd}
    if n > 1:
        statistics |= _t_bounds(mean, sd / n**0.5, n - 1, alpha) | _bootstrap_bounds([deltas], alpha, seed)
    return {
        **statistics,
        "wins": int((gains > 0).sum()),
        "ties": int((gains == 0).sum()),
        "losses": int((gains < 0).sum()),
        **_robustness(first, second),
        "largestSwings": deltas[np.argsort(-np.abs(deltas), kind="stable")[:5]].tolist(),
    }


def unpaired(candidate: ArrayLike, comparator: ArrayLike, *, alpha: float = 0.05, seed: int = SEED) -> Statistics:
    """Welch's bounds, which do not assume equal variances or sizes."""
    arms = [np.asarray(candidate, dtype=np.float64), np.asarray(comparator, dtype=np.float64)]
    sizes = np.array([len(arm) for arm in arms])
    statistics: Statistics = {"n": int(sizes.min()), "nCandidate": len(arms[0]), "nComparator": len(arms[1])}
    if sizes.min() == 0:
        return statistics
    statistics["meanDelta"] = mean = float(arms[0].mean() - arms[1].mean())
    if sizes.min() > 1:
        variances = np.array([standard_deviation(arm) ** 2 for arm in arms]) / sizes
        shares = variances / variances.sum() if variances.any() else np.full(2, 0.5)
        freedom = float(1 / (shares**2 / (sizes - 1)).sum())
        statistics |= _t_bounds(mean, float(variances.sum() ** 0.5), freedom, alpha)
        statistics |= _bootstrap_bounds(arms, alpha, seed)
    return statistics | _robustness(*arms)


def _t_bounds(mean: float, error: float, freedom: float, alpha: float) -> Statistics:
    quantile = float(stdtrit(freedom, 1 - alpha))
    return {
        "standardError": error,
        "degreesOfFreedom": freedom,
        "tQuantile": quantile,
        "tLower": mean - quantile * error,
        "tUpper": mean + quantile * error,
        "detectionFloor": round(float(ndtri(1 - alpha)), 3) * error,  # 1.645 standard errors at 95%
    }


def _bootstrap_bounds(samples: list[np.ndarray], alpha: float, seed: int) -> Statistics:
    """Of one sample's mean, or of the difference of two samples' means."""
    resamples = resample_count(max(map(len, samples)))
    if not resamples:
        return {"resamples": 0}
    means, *others = resampled_means(samples, resamples, seed)
    lower, upper = percentile_bounds(means - sum(others), alpha)
    return {"resamples": resamples, "bootstrapLower": lower, "bootstrapUpper": upper}


def _robustness(candidate: np.ndarray, comparator: np.ndarray) -> Statistics:
    q25, q75 = (np.quantile(candidate, [0.25, 0.75]) - np.quantile(comparator, [0.25, 0.75])).tolist()
    statistics = {"q25Delta": q25, "q75Delta": q75}
    if min(len(candidate), len(comparator)) > 1:
        halves = (np.split(arm, [len(arm) // 2]) for arm in (candidate, comparator))
        for key, ours, theirs in zip(("firstHalfMeanDelta", "secondHalfMeanDelta"), *halves, strict=True):
            statistics[key] = float(ours.mean() - theirs.mean())
    return statistics
