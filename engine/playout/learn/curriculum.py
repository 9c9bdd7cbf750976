"""Does training on the weakest cases beat uniform training, at the same total budget?

Every arm spends 48 *encounters*, and is then frozen and tested on cases that it has never met:

    uniform48   trains 48 times, on each case in turn
    uniform24   trains 24 times, on each case in turn, and ignores its 24 probes
    adaptive24  in each of 8 cycles probes 3 cases, then trains 3 times on the one that went worst

A probe never learns, but it is charged to the budget.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple, Protocol

from playout.learn.journal import Row
from playout.learn.streams import Stream, mix32

ARMS = ("uniform48", "uniform24", "adaptive24")
CYCLES, PROBES, LESSONS = 8, 3, 3
BUDGET = CYCLES * (PROBES + LESSONS)


class Encounter(NamedTuple):
    score: float  # higher is better
    steps: int  # of simulation, which are recorded but not held equal


class Pupil(Protocol):
    def meet(self, case: str, seed: int, learn: bool) -> Encounter:
        """Plays one encounter. Without `learn`, it must leave the pupil as it was."""


def seeds_needed(reserved: Sequence[str], tests: int) -> int:
    return BUDGET + len(reserved) * tests


def screen(
    arm: str, pupil: Pupil, cases: Sequence[str], reserved: Sequence[str], first_seed: int, tests: int
) -> Iterator[Row]:
    """Trains a new pupil, and gives a row for each of its `tests` on each reserved case, with what training cost.

    The nth encounter has the seed `first_seed + n` in every arm.
    """
    seeds = iter(range(first_seed, first_seed + seeds_needed(reserved, tests)))
    order = [cases[place] for place in Stream(mix32(first_seed)).permutation(len(cases))]
    to_probe, to_teach = cycle(order), cycle(order)
    spent = Counter(training=0, probes=0, encounters=0, steps=0)

    def meet(case: str, learn: bool) -> float:
        encounter = pupil.meet(case, next(seeds), learn)
        spent.update(training=int(learn), probes=int(not learn), encounters=1, steps=encounter.steps)
        return encounter.score

    for _ in range(CYCLES):
        probed = [] if arm == "uniform48" else [(meet(case, False), case) for case in islice(to_probe, PROBES)]
        lessons = PROBES + LESSONS - len(probed)
        for case in [min(probed)[1]] * lessons if arm == "adaptive24" else islice(to_teach, lessons):
            meet(case, True)

    for case in reserved:
        for test in range(tests):
            yield {"case": case, "test": test, "score": pupil.meet(case, next(seeds), False).score, **spent}
