"""The gates that the engine must pass, on this machine, before any seed is spent. They read only published seeds."""

import tempfile
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from playout.drop7 import nnue
from playout.drop7.bitboard import SIZE
from playout.drop7.evolution.evolve import Evolving, Start, evolve
from playout.drop7.games import Games
from playout.drop7.policies import parse_policy, play_games
from playout.drop7.positions import Positions
from playout.drop7.roots import Roots, decide, evenly_spaced
from playout.drop7.search import Search
from playout.drop7.stages import CANDIDATE, WARM_START
from playout.learn.interrupts import Interrupted
from playout.learn.journal import Row
from playout.learn.loop import CHECKPOINT, PROGRESS
from playout.learn.streams import Stream
from playout.learn.workers import Threads
from playout.source import source_hash
from trialbook.stats.wording import counted

_PROBE_SEEDS = range(0xA5277000, 0xA5277008)
_PROBE_MOVES = 40
_PROBE_STREAM, _PROBE_NET, _RANDOM_NET = 0x0E701E56, 0x0E701E55, 0x0E701E53
_LEGALITY_SEED = 0xA5277050
_ACTIVE_FEATURES = 135
_DEPTH = 3
_CHAMPION_EVERY = 4  # of the probe positions, as its search is slow

_TINY_EVOLUTION = Evolving(
    first_seed=_PROBE_SEEDS.start,
    seed=_PROBE_STREAM,
    generations=3,
    budget=None,
    population=3,
    games=2,
    depth=1,
    elites=1,
    tournament=2,
    sigma=0.05,
    anneal=2,
    sigma_floor=0.01,
    plateau=None,
    plateau_every=1,
    finalists=2,
    final_games=2,
)


class GateFailed(Exception):
    pass


def engine_hash() -> str:
    """Changes with any code that the gates cover."""
    return source_hash(__file__)


def run_gates() -> Iterator[Row]:
    """Each gate's `name`, whether it `passed`, and the `detail` of what was tried or went wrong."""
    for name, gate in Probe().gates().items():
        try:
            yield {"name": name, "passed": True, "detail": gate()}
        except GateFailed as failure:
            yield {"name": name, "passed": False, "detail": str(failure)}


def _require(holds: Any, otherwise: str) -> None:
    if not np.all(holds):
        raise GateFailed(otherwise)


def _random_games() -> Iterator[Games]:
    """Each probe game before each of its moves."""
    dice = Stream(_PROBE_STREAM)
    for seed in _PROBE_SEEDS:
        game = Games([seed], _PROBE_MOVES)
        while not game.over:
            yield game
            legal = np.flatnonzero(game.positions.legal[0])
            game.step(legal[dice.words(1) % len(legal)])


class Probe:
    """A net and some positions. A gate says what it tried or raises what went wrong."""

    def __init__(self) -> None:
        self.weights = nnue.initial_weights(_PROBE_NET)
        self.leaf = nnue.NnueLeaf(self.weights)

    @cached_property
    def roots(self) -> Roots:
        seen = [game.positions for game in _random_games()]
        return Roots(*map(np.array, zip(*((one.cells[0], one.discs[0], one.moves_left) for one in seen), strict=True)))

    def gates(self) -> dict[str, Callable[[], str]]:
        return {
            "features": self.features,
            "information": self.information,
            "reflection": self.reflection,
            "determinism": self.determinism,
            "legality-random-net": partial(self.legality, nnue.initial_weights(_RANDOM_NET)),
            "legality-zero-net": partial(self.legality, np.zeros(nnue.WEIGHT_COUNT)),
            "legality-huge-net": partial(self.legality, np.full(nnue.WEIGHT_COUNT, 10_000)),
            "finiteness": self.finiteness,
            "teacher-depth-3": partial(self.teacher, 3, 6),
            "teacher-depth-5": partial(self.teacher, 5, 1),
            "round-trip": self.round_trip,
            "resume": self.resume,
        }

    def features(self) -> str:
        indices = self.roots.map(nnue.features)
        _require((indices >= 0) & (indices < nnue.FEATURES), "an index is out of range")
        _require([len(set(row)) == _ACTIVE_FEATURES for row in indices], "a position has the wrong number of features")
        _require(indices == self.roots.map(nnue.features), "the same position gave other indices")
        return f"{len(self.roots)} positions have {_ACTIVE_FEATURES} repeatable indices in range"

    def information(self) -> str:
        champion = parse_policy("champion")
        for move, game in enumerate(_random_games()):
            bare = Positions.parse(game.positions.board_text(), game.positions.discs, game.positions.moves_left)
            features, value = nnue.features(bare), self.leaf(bare)
            game.scores += 1_000_000
            game.moves += 500  # and with it the level, which is the number of rises
            _require(nnue.features(game.positions) == features, "features depend on more than the position")
            _require(self.leaf(game.positions) == value, "a value depends on more than the position")
            if move % _CHAMPION_EVERY == 0:
                stranger = Games(~game.seeds)  # whose discs and reveals to come are all different
                stranger.positions = bare
                here, there = champion.decide(game).columns, champion.decide(stranger).columns
                _require(np.equal(here, there), "the champion's choice depends on more than the position")
        return (
            f"{len(self.roots)} positions are valued alike alone, and in a game with another score and move number; "
            f"at every {_CHAMPION_EVERY}th, the champion also chooses alike with another seed"
        )

    def reflection(self) -> str:
        roots = self._sample(12, self.roots[(self.roots.cells != self.roots.cells[..., ::-1]).any(axis=(1, 2))])
        values, choices = decide(self._search(), roots, Threads())
        images = Roots(roots.cells[..., ::-1], roots.discs, roots.moves_left)
        image_values, image_choices = decide(self._search(), images, Threads())
        _require(values == image_values[:, ::-1], "a mirrored root has other values")
        _require(choices == SIZE - 1 - image_choices, "a mirrored root does not get the mirrored choice")
        return f"{len(roots)} asymmetric roots have mirrored values and choices"

    def determinism(self) -> str:
        roots, seeds = self._sample(12), _PROBE_SEEDS[:4]
        first, second = (decide(self._search(), roots, Threads(threads))[0] for threads in (1, 4))
        _require(first == second, "two new searches disagree")
        alone, shared = (Threads(threads).play(_signatures, [self._search()], seeds) for threads in (1, 4))
        _require(alone == shared, "games differ between 1 and 4 threads")
        return f"{len(roots)} roots and {len(seeds)} games are identical on 1 and 4 threads"

    def legality(self, weights: np.ndarray) -> str:
        search, roots = self._search(weights), self._sample(25)
        legal = roots.map(lambda positions: positions.legal)
        values, choices = decide(search, roots, Threads())
        _require(legal[np.arange(len(roots)), choices], "a full column was chosen")
        _require(np.isfinite(values) == legal, "a legal column has no value, or a full one has")
        game = play_games(search, [_LEGALITY_SEED])
        _require(game.illegal + game.incomplete == 0, "its game has an illegal or incomplete decision")
        return f"{len(roots)} roots and a game ({game.score[0]:,} in {game.moves[0]} moves) are legal and complete"

    def finiteness(self) -> str:
        cells, dice = self.roots.cells.copy(), Stream(_PROBE_NET)
        for board in cells:
            for column, disc in (dice.words(6) % SIZE).reshape(3, 2):
                if room := (board[:, column] == 0).sum():
                    board[room - 1, column] = disc + 1
        values = Roots(cells, self.roots.discs, self.roots.moves_left).map(self.leaf)
        _require(np.isfinite(values), "a value is not finite")
        return f"{len(values)} boards with three more discs have finite values"

    def teacher(self, depth: int, count: int) -> str:
        roots, fixed = self._sample(count, self.roots[len(self.roots) // 2 :]), Search(depth)
        deepening = Search(depth, work_limit=sum(map(fixed.most_work, range(1, depth + 1))))
        _require(decide(fixed, roots, Threads())[1] == decide(deepening, roots, Threads())[1], "the choices differ")
        return f"fixed-depth and deepening searches choose alike at {counted(len(roots), 'root')}"

    def round_trip(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            nnue.write_weights(Path(folder, WARM_START), self.weights)
            loaded = nnue.read_weights(Path(folder, WARM_START))
        _require(loaded == self.weights, "a weight changed")
        _require(self.roots.map(nnue.NnueLeaf(loaded)) == self.roots.map(self.leaf), "a value changed")
        return f"saving and loading changes no weight, and none of {len(self.roots)} values"

    def resume(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            start, unbroken, broken = (
                Start({WARM_START: Path(folder, WARM_START)}),
                Path(folder, "a"),
                Path(folder, "b"),
            )
            nnue.write_weights(start.controls[WARM_START], self.weights)
            evolve(start, unbroken, _TINY_EVOLUTION, Threads(), quiet=True)
            failing = _InterruptedThreads(after=2)
            try:
                evolve(start, broken, _TINY_EVOLUTION, failing, quiet=True)
            except Interrupted:
                if not failing.has_interrupted:  # then it was the user
                    raise
            _require(not (broken / CANDIDATE).exists(), "an interrupted run froze a candidate")
            evolve(start, broken, _TINY_EVOLUTION, Threads(), quiet=True)
            for name in (CANDIDATE, CHECKPOINT, PROGRESS):
                _require((broken / name).read_bytes() == (unbroken / name).read_bytes(), f"{name} differs")
        return "an interrupted and an unbroken evolution end with the same candidate, population and progress"

    def _search(self, weights: np.ndarray | None = None) -> Search:
        return Search(_DEPTH, leaf=nnue.NnueLeaf(self.weights if weights is None else weights))

    def _sample(self, count: int, among: Roots | None = None) -> Roots:
        roots = self.roots if among is None else among
        return roots[evenly_spaced(len(roots), count)]


def _signatures(search: Search, seeds: range) -> list[tuple[int, ...]]:
    games = play_games(search, seeds)
    return list(zip(games.score.tolist(), games.moves.tolist(), games.work.tolist(), strict=True))


class _InterruptedThreads(Threads):
    """Acts as if Ctrl-C came in the middle of the generation that follows the first `after`."""

    def __init__(self, after: int) -> None:
        super().__init__()
        self._left, self.has_interrupted = after, False

    def play(self, *arguments: Any, **options: Any) -> list[list[Any]]:
        if self._left == 0:
            self.has_interrupted = True
            raise Interrupted
        self._left -= 1
        return super().play(*arguments, **options)
