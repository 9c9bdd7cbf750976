"""How many units a study needs."""

from bisect import bisect_left

from scipy.stats import nct, t

MOST_UNITS = 10**9


def units_needed(effect: float, sd: float, *, paired: bool = True, alpha: float = 0.05, power: float = 0.8) -> int:
    """The fewest units in each arm at which a one-sided t bound finds a true gain of `effect` with that power.

    `sd` is that of a paired difference, or within each arm if unpaired. The values are assumed to be normal.
    """
    samples = 1 if paired else 2

    def is_enough(n: int) -> bool:
        freedom = samples * (n - 1)
        shift = min(effect / sd * (n / samples) ** 0.5, 1e4)  # SciPy's series gives up far beyond any doubt
        return bool(nct.sf(t.isf(alpha, freedom), freedom, shift) >= power)

    return bisect_left(range(MOST_UNITS), True, lo=2, key=is_enough)
