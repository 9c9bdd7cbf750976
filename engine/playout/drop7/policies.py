"""Policies, their names on the command line, and playing whole games with one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from playout.drop7.games import MAX_MOVES, Games
from playout.drop7.leaves import Leaf, describe_function
from playout.drop7.positions import Positions
from playout.drop7.search import Cut, Search
from trialbook.errors import UserError


class Decisions(NamedTuple):
    """For each game that is playing. A plain number stands for the same in all."""

    columns: npt.ArrayLike
    work: np.ndarray | int = 0
    incomplete: np.ndarray | int = 0


class Policy(ABC):
    in_step = 8192  # the most games worth playing together: enough to hide Python's share, and done within seconds

    @abstractmethod
    def decide(self, games: Games) -> Decisions:
        """Chooses from `games.positions`. Several threads may call at once, each with its own games."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What identifies this policy in `analysis.json`: weights by hash, and never a path."""

    def warm_up(self) -> None:
        """Runs each kernel once, so that compiling or loading it is not timed as play."""
        play_games(self, [0], max_moves=1)


class Centre(Policy):
    """The first legal column in centre order."""

    def decide(self, games: Games) -> Decisions:
        return Decisions(games.central_columns())

    def describe(self) -> dict[str, Any]:
        return {"policy": "centre"}


class Random(Policy):
    def decide(self, games: Games) -> Decisions:
        return Decisions(games.random_columns())

    def describe(self) -> dict[str, Any]:
        return {"policy": "random"}


class SearchPolicy(Policy):
    def __init__(self, search: Search) -> None:
        self.search = search
        self.in_step = int(np.clip(2_000_000 // search.most_work(search.depth), 1, 2048))

    def decide(self, games: Games) -> Decisions:
        found = self.search.analyse(games.positions)
        return Decisions(found.columns, found.work, found.depths < self.search.depth)

    def describe(self) -> dict[str, Any]:
        return {"policy": "search", **self.search.describe()}

    def warm_up(self) -> None:
        play_games(Search(min(2, self.search.depth), leaf=self.search.leaf), [0], max_moves=1)


class FunctionPolicy(Policy):
    """A function from a batch of positions to their columns. It sees nothing else of the games."""

    in_step = 1024

    def __init__(self, function: Callable[[Positions], npt.ArrayLike]) -> None:
        self.function = function

    def decide(self, games: Games) -> Decisions:
        return Decisions(self.function(games.positions))

    def describe(self) -> dict[str, Any]:
        return {"policy": "python", **describe_function(self.function)}

    def warm_up(self) -> None:
        Centre().warm_up()


PolicyLike: TypeAlias = str | Policy | Search | Callable[[Positions], npt.ArrayLike]


def as_policy(given: PolicyLike) -> Policy:
    if isinstance(given, Policy):
        return given
    if isinstance(given, str):
        return parse_policy(given)
    return SearchPolicy(given) if isinstance(given, Search) else FunctionPolicy(given)


def _search(name: re.Match[str], leaf: Leaf | None = None, prior: Any = None) -> Policy:
    limit = int(name["limit"]) if name["limit"] else None
    depth, strata, widths = int(name["depth"]), int(name["strata"]), name["widths"] or ""
    if widths and len(widths) != depth - 2:
        raise UserError(f"{name[0]}: pruning takes a width for each ply between the first and the last of {depth}")
    cuts = [None, *(Cut(prior or Search(1, strata, leaf), int(width)) for width in widths)]
    return SearchPolicy(Search(depth, strata, leaf, limit, cuts=cuts))


def _nnue(name: re.Match[str]) -> Policy:
    from playout.drop7.nnue import NnueLeaf, read_weights

    return _search(name, NnueLeaf(read_weights(Path(name["file"]).expanduser())))


def _linear(name: re.Match[str]) -> Policy:
    from playout.drop7.linear.policies import read_policy

    return read_policy(Path(name["file"]).expanduser())


def _reweighted(name: re.Match[str]) -> Policy:
    from playout.drop7.linear.policies import read_leaf

    return _search(name, read_leaf(Path(name["file"]).expanduser()))


def _pruned(name: re.Match[str]) -> Policy:
    from playout.drop7.panel.priors import read_prior

    if not name["widths"]:
        raise UserError(f"{name[0]}: a prior needs widths to prune to, as in pruned-d4s7p33=PRIOR")
    return _search(name, prior=read_prior(Path(name["file"]).expanduser()))


def _champion(name: re.Match[str]) -> Policy:
    from playout.drop7.champion.player import named_policy

    return named_policy(name["search"], name["file"])


_SEARCH = r"-d(?P<depth>\d{1,9})s(?P<strata>\d{1,9})(?:p(?P<widths>[1-7]+))?(?:w(?P<limit>\d{1,18}))?"
_FILE = r"=(?P<file>.+)"

# How each policy is shown in messages, the pattern of its name, and what makes it.
_POLICIES: list[tuple[str, str, Callable[[re.Match[str]], Policy]]] = [
    ("random", "random", lambda _: Random()),
    ("centre", "centre", lambda _: Centre()),
    ("fair-dDsN", "fair" + _SEARCH, _search),
    ("nnue-dDsN=WEIGHTS", "nnue" + _SEARCH + _FILE, _nnue),
    ("linear=WEIGHTS", "linear" + _FILE, _linear),
    ("fair-dDsN=WEIGHTS", "fair" + _SEARCH + _FILE, _reweighted),
    ("pruned-dDsNpWIDTHS=PRIOR", "pruned" + _SEARCH + _FILE, _pruned),
    ("champion[-SEARCH][=WEIGHTS]", f"champion(?:-(?P<search>[^=]+))?(?:{_FILE})?", _champion),
]


def parse_policy(text: str) -> Policy:
    for _, pattern, make in _POLICIES:
        if name := re.fullmatch(pattern, text):
            return make(name)
    known = ", ".join(usage for usage, _, _ in _POLICIES)
    raise UserError(f"unknown policy {text!r}. The policies are {known}; for example fair-d3s7")


@dataclass(frozen=True)
class Results:
    """Finished games, in the order of their seeds. The fields are those of a row of `games.jsonl`."""

    score: np.ndarray
    moves: np.ndarray
    columns: list[str]
    work: np.ndarray
    illegal: np.ndarray
    incomplete: np.ndarray
    censored: np.ndarray


def play_games(policy: PolicyLike, seeds: npt.ArrayLike, max_moves: int = MAX_MOVES) -> Results:
    """Plays all the seeds in step, on the calling thread."""
    player, games = as_policy(policy), Games(seeds, max_moves)
    work, incomplete = np.zeros_like(games.scores), np.zeros_like(games.scores)
    while not games.over:
        decisions = player.decide(games)
        for total, part in ((work, decisions.work), (incomplete, decisions.incomplete)):
            if isinstance(part, np.ndarray) or part:
                total[games.playing] += part
        games.step(decisions.columns)
    censored = games.censored.astype(np.int64)
    return Results(games.scores, games.moves, games.columns(), work, games.illegal, incomplete, censored)
