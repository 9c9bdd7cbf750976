"""The curriculum screen on linear Q. An encounter is one Hardcore game, and a case is a family of starting boards."""

import csv
import io
from itertools import pairwise
from pathlib import Path

import numpy as np

from playout.drop7.bitboard import MOVES_PER_RISE, SIZE, SOLID
from playout.drop7.linear.qlearning import Game, Learning, QLearner
from playout.drop7.positions import Positions
from playout.drop7.stages import seed_range, seed_span, write_analysis
from playout.learn import curriculum
from playout.learn.curriculum import Encounter
from playout.learn.display import progress_bar
from playout.learn.folders import hold_settings, working_in
from playout.learn.interrupts import check_interrupt
from playout.learn.journal import Row
from playout.learn.streams import Stream, mix32
from trialbook.errors import UserError
from trialbook.files import write_text

ROWS = "tests.csv"

# The heights of the columns. Every shape has 14 discs, and may come mirrored.
_SHAPES = {
    "flat": (2, 2, 2, 2, 2, 2, 2),
    "valley": (3, 2, 2, 0, 2, 2, 3),
    "peak": (1, 1, 3, 4, 3, 1, 1),
    "slope": (0, 1, 1, 2, 3, 3, 4),
    "comb": (3, 1, 3, 0, 3, 1, 3),
}
_RESERVED_SHAPES = ("slope", "comb")
_FILLS = ("covered", "numbered")  # above a floor of solid covers: more of them, or random numbers
_OPENING_DOMAIN = 0x4F50454E

CASES = [f"{shape}/{fill}" for shape in _SHAPES if shape not in _RESERVED_SHAPES for fill in _FILLS]
RESERVED = [f"{shape}/{fill}" for shape in _RESERVED_SHAPES for fill in _FILLS]


def opening(case: str, seed: int) -> np.ndarray:
    """(7, 7) cell codes, in which nothing is about to pop."""
    shape, fill = case.split("/")
    mirror, *words = Stream(mix32(seed ^ _OPENING_DOMAIN)).words(1 + SIZE * SIZE).tolist()
    heights = _SHAPES[shape][:: -1 if mirror & 1 else 1]
    cells = np.zeros((SIZE, SIZE), np.uint8)
    for level in range(max(heights)):
        gaps = [-1, *(column for column in range(SIZE) if heights[column] <= level), SIZE]
        for left, right in pairwise(gaps):
            for column in range(left + 1, right):
                calm = [number for number in range(1, SIZE + 1) if number not in (heights[column], right - left - 1)]
                is_numbered = fill == "numbered" and level > 0
                cells[-1 - level, column] = calm[len(calm) * words.pop() >> 32] if is_numbered else SOLID
    return cells


class _Pupil:
    def __init__(self, seed: int) -> None:
        self._learner = QLearner(Game(), Learning(seed=seed))

    def meet(self, case: str, seed: int, learn: bool) -> Encounter:
        learner, boards = self._learner, Positions.of(opening(case, seed), 1, MOVES_PER_RISE).boards[:1]
        played = learner.train(seed, boards) if learn else learner.game.play(learner.weights, seed, boards)
        if learner.diverged:
            raise UserError(f"Learning diverged in the game with the seed {seed:#010x}.")
        return Encounter(int(played.moves[0]), int(played.moves[0]))


def run_screen(out: Path, first_seed: int, replicates: int, tests: int) -> list[Row]:
    """Each replicate is a new learner for each arm, on a block of seeds of its own, and is named by the first."""
    block = curriculum.seeds_needed(RESERVED, tests)
    seeds = seed_range(first_seed, replicates * block)
    settings = {"first-seed": f"{first_seed:#010x}", "replicates": replicates, "tests": tests}
    rows = []
    with working_in(out), progress_bar("replicate", 0, replicates) as bar:
        hold_settings(out, "curriculum", settings)
        for seed in seeds[::block]:
            check_interrupt()
            for arm in curriculum.ARMS:
                tested = curriculum.screen(arm, _Pupil(seed), CASES, RESERVED, seed, tests)
                rows += [{"arm": arm, "seed": f"{seed:#010x}", **row} for row in tested]
            bar.update()
        text = io.StringIO()
        table = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
        write_text(out / ROWS, text.getvalue())
        design = {"settings": settings, "cases": CASES, "reserved": RESERVED}
        write_analysis(out, curriculum=design, seedsRead=[seed_span(seeds)])
    return rows
