"""One arm's values in a few numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


def summarise(values: ArrayLike) -> dict[str, Any]:
    """The bounds of the mean are one-sided at 95%, and need two values."""
    sample = np.asarray(values, dtype=np.float64)
    n = len(sample)
    if n == 0:
        return {"n": 0}
    mean, sd = float(sample.mean()), standard_deviation(sample)
    q25, median, q75 = np.quantile(sample, [0.25, 0.5, 0.75]).tolist()
    reach = float(stdtrit(n - 1, 0.95) * sd / np.sqrt(n))
    return {
        "n": n,
        "mean": mean,
        "sd": sd,
        "median": median,
        "q25": q25,
        "q75": q75,
        "min": float(sample.min()),
        "max": float(sample.max()),
        "sum": float(sample.sum()),
        "tLower": mean - reach if n > 1 else None,
        "tUpper": mean + reach if n > 1 else None,
    }


def standard_deviation(sample: np.ndarray) -> float:
    return float(sample.std(ddof=1)) if len(sample) > 1 else 0.0
