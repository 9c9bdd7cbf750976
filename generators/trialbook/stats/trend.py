"""Whether a series is still rising."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np


@dataclass(frozen=True)
class Trend:
    slope: float  # per step
    error: float  # the slope's standard error
    lower: float
    upper: float


def linear_trend(values: Sequence[float], level: float = 0.95) -> Trend:
    """The least-squares line through three or more evenly spaced values, with one-sided bounds on its slope.

    The bounds use the normal quantile and take the residuals as independent. They are too narrow for a short series
    (by 7% at 16 values, 1% at 100) and for one that wanders.
    """
    changes = np.subtract(values, values[0])  # or rounding would find a slope in a constant series
    (slope, _), covariance = np.polyfit(np.arange(len(values)), changes, 1, cov=True)
    error = float(np.sqrt(covariance[0, 0]))
    reach = NormalDist().inv_cdf(level) * error
    return Trend(float(slope), error, float(slope) - reach, float(slope) + reach)
