"""Bootstrap resampling that gives the same draws in any NumPy version, in little memory."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

SEED = 0xB0071EAF
_CHUNK = 2**15  # indices drawn at a time: small enough to stay in the processor's cache
_KEPT = 2**21  # the indices of a bootstrap up to this size are kept for the next contrast


def resample_count(n: int) -> int:
    """Large samples get fewer resamples: their means are so near normal that the t bound says the same."""
    return 20_000 if n <= 10_000 else 2_000 if n <= 100_000 else 0


def resampled_means(samples: list[np.ndarray], resamples: int, seed: int) -> list[np.ndarray]:
    """For each sample in turn, the means of its resamples, all from one stream."""
    sizes = tuple(len(sample) for sample in samples)
    draw = _kept_blocks if resamples * sum(sizes) <= _KEPT else index_blocks
    means: list[list[np.ndarray]] = [[] for _ in samples]
    for which, block in draw(sizes, resamples, seed):
        means[which].append(samples[which].take(block).mean(axis=1))
    return [np.concatenate(parts) for parts in means]


def percentile_bounds(resampled: np.ndarray, alpha: float) -> tuple[float, float]:
    """The bounds of a statistic from its values in any resamples, each with the error rate `alpha`."""
    lower, upper = np.quantile(resampled, [alpha, 1 - alpha]).tolist()
    return lower, upper


def index_blocks(sizes: tuple[int, ...], resamples: int, seed: int) -> Iterator[tuple[int, np.ndarray]]:
    """Rows of indices, as `default_rng(seed).integers(0, n, (resamples, n))` gives them for each n in turn.

    NumPy promises a stable stream only for the raw generator, so this applies Lemire's method to it directly.
    """
    generator = np.random.PCG64(seed)
    spare = np.empty(0, np.uint32)
    for which, n in enumerate(sizes):
        rows = max(1, _CHUNK // n)
        for done in range(0, resamples, rows):
            wanted = min(rows, resamples - done) * n
            parts = []
            while wanted:
                words = generator.random_raw((wanted - len(spare) + 1) // 2).astype("<u8", copy=False).view("<u4")
                words = np.concatenate([spare, words]) if len(spare) else words
                words, spare = words[:wanted], words[wanted:]
                remainders = words * np.uint32(n)
                if remainders.min() < 2**32 % n:  # seldom
                    words = words[remainders >= 2**32 % n]
                indices = words.astype(np.int64)
                indices *= n
                indices >>= 32
                parts.append(indices)
                wanted -= len(indices)
            yield which, (np.concatenate(parts) if len(parts) > 1 else parts[0]).reshape(-1, n)


@lru_cache(maxsize=8)
def _kept_blocks(sizes: tuple[int, ...], resamples: int, seed: int) -> list[tuple[int, np.ndarray]]:
    return list(index_blocks(sizes, resamples, seed))
