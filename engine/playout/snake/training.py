"""Evolving a snake player with NEAT, and picking the network to keep."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass
from enum import IntEnum
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from tabulate import tabulate

from playout.learn.folders import ANALYSIS, Settings
from playout.learn.interrupts import Interrupted
from playout.learn.loop import CHECKPOINT, INTERRUPTED, Ending, open_training, saved_training
from playout.learn.neat.breeding import SETTINGS, Breeding
from playout.learn.neat.learner import Neat, Outcome, progress_line
from playout.learn.neat.network import Network
from playout.learn.neat.population import Shape
from playout.learn.stopping import StopRule
from playout.learn.workers import Workers
from playout.snake.board import Board
from playout.snake.games import Playing
from playout.snake.players import NetworkPlayer
from playout.snake.rules import RULES_VERSION, TURNS
from playout.snake.saved import Saved, read_network, write_network
from playout.snake.sensors import PER_TURN, SENSORS
from trialbook import files
from trialbook.errors import UserError

METHOD = "snake-neat"
BEST = "best.json"
FORMAT = "playout-snake-training-v1"  # of analysis.json
PICK_GAMES = 300

DEFAULTS = {"seed": 0, "population": 150, "games": 3, "board": str(Board()), "recurrent": False, **asdict(Breeding())}
_FROM_CHECKPOINT = ("seed", "population", "board", "recurrent", "threshold")

# Each turn's readings feed that turn's output alone, and the three turns begin with the same weights.
_FIRST_LINKS = [[(turn * PER_TURN + reading, turn) for turn in range(TURNS)] for reading in range(PER_TURN)]


class Purpose(IntEnum):
    TRAINING = 1
    PICKING = 2
    REPORTING = 3


def game_seeds(run_seed: int, purpose: Purpose, count: int, batch: int = 0) -> list[int]:
    """No two runs or purposes share a game, and `play`, whose seeds have 32 bits, meets none of them."""
    first = purpose << 60 | run_seed << 28
    return [first + number % 2**28 for number in range(batch * count, (batch + 1) * count)]


class Candidate(NamedTuple):
    name: str
    network: Network
    generation: int | None = None  # None for the network already saved


@dataclass(frozen=True)
class Schedule:
    """What does not affect any generation's results."""

    stop: Sequence[StopRule]
    checkpoint_every: int = 25
    line_every: int = 25
    viewer: Callable[[], AbstractContextManager[Any]] | None = None  # has the terminal while generations run


def train(folder: Path, given: Settings, schedule: Schedule, workers: Workers) -> dict[str, Any]:
    """Trains, picks, and returns the content of `analysis.json`. Settings not given are the checkpoint's."""
    before = saved_training(folder, METHOD)["settings"] if (folder / CHECKPOINT).exists() else {}
    asked = DEFAULTS | before | given | {"rulesVersion": RULES_VERSION}
    began = time.perf_counter()
    with open_training(folder, METHOD, asked, kept=_FROM_CHECKPOINT, changeable=["games", *SETTINGS]) as training:
        settings = training.settings
        board, learner = Board.parse(settings["board"]), learner_for(settings)
        incumbent = _incumbent(folder, board)

        def evaluate(networks: list[Network]) -> list[Outcome]:
            seeds = game_seeds(settings["seed"], Purpose.TRAINING, settings["games"], learner.generations)
            return [_outcome(games, board) for games in _play_all(workers, networks, board, seeds)]

        with schedule.viewer() if schedule.viewer else nullcontext():
            ending = training.run(
                learner,
                evaluate,
                stop=schedule.stop,
                first=1,
                checkpoint_every=schedule.checkpoint_every,
                line_every=schedule.line_every,
                line=progress_line,
                quiet=schedule.viewer is not None,
            )
        candidates = [*incumbent, *_candidates(learner)]
        try:
            pick = _keep_best(folder, candidates, settings, workers)
        except Interrupted:  # a first Ctrl-C never costs the pick
            ending, pick = Ending(INTERRUPTED, ending.rows), _keep_best(folder, candidates, settings, workers)
        analysis = {"format": FORMAT, "settings": settings, "generations": learner.generations, "ended": ending.reason}
        timing = {"wallSeconds": time.perf_counter() - began, "cpuSeconds": time.process_time()}  # of this sitting
        analysis |= pick | {"timing": timing | {"threads": workers.count()}}
        files.write_json(folder / ANALYSIS, analysis)
    return analysis


def summary(analysis: dict[str, Any], folder: Path) -> str:
    kept = analysis["kept"]
    if kept is None:
        return "No generation is finished, so there is no network to keep."
    headers = ["candidate", "generation", "nodes", "links", f"mean of {PICK_GAMES} shared games"]
    table = tabulate([entry.values() for entry in analysis["candidates"]], headers, floatfmt=".2f")
    verb = "stays as it was" if kept["generation"] is None else f"now holds the {kept['name']}"
    score, top = kept["score"], Board.parse(analysis["settings"]["board"]).top_score
    return (
        f"{table}\n\n{folder / BEST} {verb}.\n"
        f"On {score['games']} other games it averages {score['mean']:.2f} of {top} "
        f"(best {score['best']}, {score['won']} won)."
    )


def learner_for(settings: Settings) -> Neat:
    shape = Shape(SENSORS, TURNS, _FIRST_LINKS, settings["recurrent"])
    breeding = Breeding(**{name: settings[name] for name in SETTINGS})
    return Neat(shape, settings["population"], settings["seed"], breeding)


def play_network(player: tuple[Network, Board], seeds: Sequence[int]) -> list[tuple[int, int]]:
    """Each game's score and moves."""
    games = Playing(NetworkPlayer(player[0]), player[1], seeds)
    games.finish()
    return list(zip(games.records["score"].tolist(), games.records["moves"].tolist(), strict=True))


def _play_all(workers: Workers, networks: list[Network], board: Board, seeds: list[int]) -> list[list[tuple[int, int]]]:
    return workers.play(play_network, [(network, board) for network in networks], seeds)


def _outcome(games: list[tuple[int, int]], board: Board) -> Outcome:
    """Fitness is the mean score, less a charge for moves that never comes to a whole fruit."""
    scores, moves = zip(*games, strict=True)
    return Outcome(fmean(scores) - fmean(moves) / board.most_moves, fmean(scores), max(scores))


def _incumbent(folder: Path, board: Board) -> list[Candidate]:
    if not (folder / BEST).exists():
        return []
    saved = read_network(folder / BEST)
    if saved.board != board:
        raise UserError(
            f"{folder / BEST}: it was picked on a {saved.board} board, so a run on {board} may not replace it. "
            "Use a new folder."
        )
    return [Candidate("already saved", saved.network)]


def _candidates(learner: Neat) -> list[Candidate]:
    if learner.best_ever is None:
        return []
    last, *others = learner.elites
    named = [("last best", last), ("best ever", learner.best_ever)]
    named += [(f"best of species {elite.species}", elite) for elite in others]
    return [Candidate(name, scored.network, scored.generation) for name, scored in named]


def _keep_best(folder: Path, candidates: list[Candidate], settings: Settings, workers: Workers) -> dict[str, Any]:
    """The earlier candidate wins a tie, and the network already saved comes first."""
    if not candidates:
        return {"candidates": [], "kept": None}
    board = Board.parse(settings["board"])

    def scores(entrants: list[Candidate], purpose: Purpose) -> list[list[int]]:
        seeds = game_seeds(settings["seed"], purpose, PICK_GAMES)
        played = _play_all(workers, [entrant.network for entrant in entrants], board, seeds)
        return [[score for score, _ in games] for games in played]

    means = [fmean(games) for games in scores(candidates, Purpose.PICKING)]
    winner = candidates[means.index(max(means))]
    [fresh] = scores([winner], Purpose.REPORTING)
    score = {"games": PICK_GAMES, "mean": fmean(fresh), "best": max(fresh), "won": fresh.count(board.top_score)}
    if winner.generation is not None:
        origin = {"seed": settings["seed"], "generation": winner.generation, "recurrent": settings["recurrent"]}
        write_network(folder / BEST, Saved(winner.network, board), {"training": origin, "score": score})
    entries = [
        {"name": name, "generation": generation, "nodes": network.size[0], "links": network.size[1], "pickMean": mean}
        for (name, network, generation), mean in zip(candidates, means, strict=True)
    ]
    return {"candidates": entries, "kept": entries[means.index(max(means))] | {"score": score}}
