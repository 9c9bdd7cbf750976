"""The genetic algorithm on neural leaves. Fitness is the mean score of whole games, the same ones for every net."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from playout.drop7 import nnue, stages
from playout.drop7.policies import play_games
from playout.drop7.search import Search
from playout.drop7.stages import CANDIDATE, EARLIER_WINNER, WARM_START
from playout.learn.display import say
from playout.learn.folders import ANALYSIS, Settings, settings_of
from playout.learn.genetic import Breeding, GeneticAlgorithm, Genome, Trial, ranking
from playout.learn.journal import Row
from playout.learn.loop import CHECKPOINT, Ending, open_training, saved_training
from playout.learn.stopping import Plateau, StepLimit, StopRule, TimeLimit
from playout.learn.workers import Threads, Workers
from trialbook.errors import UserError
from trialbook.files import sha256_of
from trialbook.stats.wording import counted

METHOD = "evolve"
PUBLISHED_FIRST_SEED, PUBLISHED_SEED = 0xA52E0500, 0x0E701E58

_LIMITS = ("generations", "budget", "finalists", "final-games")  # no generation's results depend on these


@dataclass(frozen=True)
class Evolving:
    first_seed: int | None  # None: the published one or, in a continuation, the next after the earlier run's
    seed: int | None  # of selection and mutation; None likewise
    generations: int
    budget: float | None
    population: int
    games: int
    depth: int
    elites: int
    tournament: int
    sigma: float
    anneal: float | None
    sigma_floor: float
    plateau: int | None  # the window, in generations
    plateau_every: int
    finalists: int
    final_games: int

    def __post_init__(self) -> None:
        if self.elites >= self.population or self.finalists > self.population:
            raise UserError(f"A --population of {self.population} needs fewer --elites, and no more --finalists.")
        if self.anneal is not None and self.sigma_floor > self.sigma:
            raise UserError(f"--sigma cannot anneal from {self.sigma} to a --sigma-floor of {self.sigma_floor}.")

    @property
    def seed_count(self) -> int:
        return self.generations * self.games + self.final_games


def plan_from(options: dict[str, Any]) -> Evolving:
    """From the options of the command."""
    given = dict(options)
    for name, needed in (("sigma_floor", "anneal"), ("plateau_every", "plateau")):
        if given[name] is not None and given[needed] is None:
            raise UserError(f"--{name.replace('_', '-')} has no effect without --{needed}.")
    given["sigma_floor"] = given["sigma_floor"] or Breeding.sigma_floor
    given["plateau_every"] = given["plateau_every"] or (given["plateau"] or 0) // 2
    allowed, plan = given.pop("seed_count"), Evolving(**given)
    if allowed is not None and plan.seed_count > allowed:
        raise UserError(f"The generations and the final games need {plan.seed_count:,} seeds, not {allowed:,}.")
    return plan


@dataclass(frozen=True)
class Start:
    """What an evolution begins from."""

    controls: dict[str, Path]  # weights files, by the name that they keep in the run's folder
    seeds_read: list[Row] = field(default_factory=list)
    earlier: Path | None = None  # the folder of the run that it continues
    earlier_settings: Settings = field(default_factory=dict)


def read_start(path: Path) -> Start:
    """`path` is a weights file, or the folder of a finished `distil` or `evolve`."""
    if not path.is_dir():
        return Start({WARM_START: path})
    analysis = stages.read_analysis(path, "training", "evolution")
    controls = {WARM_START: stages.frozen_file(path, analysis, WARM_START)}
    if "training" in analysis:
        return Start(controls, analysis["seedsRead"])
    controls[EARLIER_WINNER] = stages.frozen_file(path, analysis, CANDIDATE)
    return Start(controls, analysis["seedsRead"], path, analysis["evolution"]["settings"])


def with_seeds(plan: Evolving, start: Start) -> Evolving:
    """The plan with its defaults filled in. A continuation replays neither the games nor the mutations before it."""
    first_seed, seed = PUBLISHED_FIRST_SEED, PUBLISHED_SEED
    if start.earlier:
        first_seed, seed = stages.seeds_of(start.seeds_read[-1]).stop, start.earlier_settings["seed"] + 1
    return replace(
        plan,
        first_seed=first_seed if plan.first_seed is None else plan.first_seed,
        seed=seed if plan.seed is None else plan.seed,
    )


def evolve(start: Start, out: Path, plan: Evolving, workers: Workers, quiet: bool = False) -> Row:
    if start.earlier and start.earlier.resolve() == out.resolve():
        raise UserError(f"{out}: a run cannot continue into its own folder. Give another --out.")
    if start.earlier and (size := start.earlier_settings["population"]) != plan.population:
        raise UserError(f"{start.earlier} has a population of {size}, so continuing it needs --population {size}.")
    nets = {name: nnue.read_weights(path) for name, path in start.controls.items()}
    hashes = {name: sha256_of(path) for name, path in start.controls.items()}
    settings: Settings = settings_of(with_seeds(plan, start)) | hashes
    stages.seed_range(settings["first-seed"], plan.seed_count)
    if start.earlier:
        settings["earlier-population"] = sha256_of(start.earlier / CHECKPOINT)
    frozen = (out / ANALYSIS).exists()
    with open_training(out, METHOD, settings, changeable=() if frozen else _LIMITS) as training:
        if frozen:
            analysis = stages.read_analysis(out, "evolution")
            stages.frozen_file(out, analysis, CANDIDATE)
            return analysis
        threads = workers if isinstance(workers, Threads) else Threads()
        founders = [] if training.resumes else _founders(start, nets[WARM_START], settings, threads)
        learner = GeneticAlgorithm(_breeding(settings), founders, threads)
        arena = _Arena(plan, settings["first-seed"], nets, workers)
        ending = training.run(
            learner, lambda population: arena.trial(population, learner.generation), stop=_rules(plan), quiet=quiet
        )
        ending.require_result(out)
        if not quiet:
            say(f"Stopped by the {ending.reason}. Each finalist now plays {counted(plan.final_games, 'new game')}.")
        finalists, last_seed = arena.reselect(learner)
        winner = max(finalists, key=lambda finalist: finalist["meanScore"])
        for name, weights in (nets | {CANDIDATE: learner.population[winner["slot"]]}).items():
            nnue.write_weights(out / name, weights)
        return stages.write_analysis(
            out,
            evolution=_summary(ending) | {"finalists": finalists, "winner": winner, "settings": settings},
            sha256=hashes | {CANDIDATE: sha256_of(out / CANDIDATE)},
            seedsRead=[*start.seeds_read, stages.seed_span([settings["first-seed"], last_seed])],
        )


def _breeding(settings: Settings) -> Breeding:
    tensors = [layer.size for layer in nnue.layers(np.empty(nnue.WEIGHT_COUNT, np.float32))]
    names = ("elites", "tournament", "sigma", "anneal", "sigma-floor")
    return Breeding(settings["seed"], tensors, *(settings[name] for name in names))


def _founders(start: Start, warm_start: Genome, settings: Settings, threads: Threads) -> list[Genome]:
    if start.earlier is None:
        return _breeding(settings).founders(warm_start, settings["population"], threads)
    earlier = GeneticAlgorithm(_breeding(start.earlier_settings), [], threads)
    earlier.restore(saved_training(start.earlier, METHOD)["learner"])
    return earlier.ask()  # the generation that the earlier run would have played next


def _rules(plan: Evolving) -> list[StopRule]:
    plateau = [Plateau("margin", plan.plateau, plan.plateau_every)] if plan.plateau else []
    return [*plateau, StepLimit(plan.generations), *([TimeLimit(plan.budget)] if plan.budget else [])]


def _summary(ending: Ending) -> Row:
    checks = [{"generation": row["generation"]} | row["plateau"] for row in ending.rows if "plateau" in row]
    return {"generations": len(ending.rows), "stoppedBy": ending.reason, "plateauChecks": checks}


class _Arena:
    """Who plays which seeds. Generation g has block g of them, and the finalists have those after the last block."""

    def __init__(self, plan: Evolving, first_seed: int, controls: dict[str, Genome], workers: Workers) -> None:
        self._plan, self._first_seed, self._workers = plan, first_seed, workers
        self._controls = {"fair": Search(plan.depth)} | {
            Path(name).stem: self._in_search(controls[name]) for name in controls
        }

    def trial(self, population: list[Genome], generation: int) -> Trial:
        seeds = self._seeds(generation, self._plan.games)
        players = {str(slot): self._in_search(net) for slot, net in enumerate(population)} | self._controls
        games = self._play(players, seeds)
        means = {name: fmean(results["scores"]) for name, results in games.items()}
        controls = {name: means.pop(name) for name in self._controls}
        details = [{"player": name, "seeds": stages.seed_span(seeds), **results} for name, results in games.items()]
        return Trial(list(means.values()), controls, details)

    def reselect(self, learner: GeneticAlgorithm) -> tuple[list[Row], int]:
        """The finalists' results, fittest first, and the last seed that they played."""
        seeds = self._seeds(learner.generation, self._plan.final_games)
        slots = ranking(learner.fitness)[: self._plan.finalists]
        games = self._play({str(slot): self._in_search(learner.population[slot]) for slot in slots}, seeds)
        means = [fmean(results["scores"]) for results in games.values()]
        pairs = zip(slots, means, strict=True)
        return [{"slot": slot, "fitness": learner.fitness[slot], "meanScore": mean} for slot, mean in pairs], seeds[-1]

    def _seeds(self, block: int, count: int) -> range:
        return stages.seed_range(self._first_seed + block * self._plan.games, count)

    def _in_search(self, net: Genome) -> Search:
        return Search(self._plan.depth, leaf=nnue.NnueLeaf(net))

    def _play(self, players: dict[str, Search], seeds: range) -> dict[str, Row]:
        results = {}
        for name, games in zip(players, self._workers.play(_play, list(players.values()), seeds), strict=True):
            scores, moves, faults = zip(*games, strict=True)
            if any(faults):
                raise UserError(f"Player {name} made an illegal or incomplete decision, so its fitness means nothing.")
            results[name] = {"scores": scores, "moves": moves}
        return results


def _play(search: Search, seeds: range) -> Iterable[tuple[int, int, int]]:
    games = play_games(search, seeds)
    return list(
        zip(games.score.tolist(), games.moves.tolist(), (games.illegal + games.incomplete).tolist(), strict=True)
    )
