"""The searches that the network plays in, and their names.

Two errors are left in a search of this network, and they are of like size: the horizon, and the luck of the few
scenarios that stand for a move's reveals. The champion pays for each separately. It searches two plies over many
scenarios. Where that leaves a close call, it adds what a third ply changes over a few.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from playout.drop7.champion.network import Network
from playout.drop7.choosing import choose
from playout.drop7.games import Games
from playout.drop7.policies import Decisions, Policy, SearchPolicy
from playout.drop7.positions import Positions
from playout.drop7.search import Cut, Search
from trialbook.errors import UserError

SHIPPED = Path(__file__).with_name("champion.d7c")

_FEW, _MANY = 7, 49  # scenarios
_DEPTH = 3


class Shortlist(NamedTuple):
    """How many columns are searched further, and how many points below the best they may be."""

    width: int
    margin: float  # a move is worth about 3,400


class Plan(NamedTuple):
    """Where the search spends its time."""

    two_plies: Shortlist = Shortlist(7, 40_000)  # by one ply's values
    three_plies: Shortlist = Shortlist(4, 7_000)  # by two plies' values
    replies: Shortlist = Shortlist(2, 4_000)  # at the second of three plies
    scenarios: int = _FEW  # at the first of three plies


_PLAN = Plan()


def _search(network: Network, *strata: int, cuts: tuple[Cut | None, ...] = (), crossed: bool = True) -> Search:
    return Search(len(strata), strata, network, cuts=cuts, every_disc=True, crossed=crossed, game_over=0)


def quick_search(network: Network, plan: Plan = _PLAN) -> Search:
    cut = Cut(_search(network, _MANY), *plan.two_plies, settles=True)
    return _search(network, _MANY, _FEW, cuts=(cut,))


class Champion(Policy):
    in_step = 16

    def __init__(self, network: Network, plan: Plan = _PLAN) -> None:
        self.network, self.plan, self.quick = network, plan, quick_search(network, plan)

    def decide(self, games: Games) -> Decisions:
        values, work = self.column_values(games.positions)
        return Decisions(choose(games.positions, values), work)

    def describe(self) -> dict[str, Any]:
        plan = self.plan
        third_ply = {"strata": plan.scenarios, "columns": plan.three_plies._asdict(), "replies": plan.replies._asdict()}
        return {"policy": "champion", **self.quick.describe(), "depth": _DEPTH, "thirdPly": third_ply}

    def column_values(self, positions: Positions) -> tuple[np.ndarray, np.ndarray]:
        """Each column's value, -inf if it is full or out of the running, and each position's work."""
        roots = positions.canonical()
        values, work = self.quick.column_values(roots, seed_depth=_DEPTH)
        values = self._contenders(values).apply(roots, _DEPTH)[0]

        close = np.flatnonzero(np.isfinite(values).sum(axis=1) > 1)
        network, scenarios, first = self.network, self.plan.scenarios, self._contenders(values[close])
        replies = Cut(_search(network, _FEW), *self.plan.replies)
        deep, deep_work = _search(network, scenarios, _FEW, _FEW, cuts=(first, replies)).column_values(roots[close])
        # With the same seed depth both meet the same scenarios, so their luck cancels.
        shallow, shallow_work = _search(network, scenarios, _FEW, cuts=(first,)).column_values(roots[close], _DEPTH)
        values[close] += np.subtract(deep, shallow, out=np.zeros_like(deep), where=np.isfinite(deep))
        work[close] += deep_work + shallow_work
        return np.where(positions.mirrored[:, None], values[:, ::-1], values), work

    def _contenders(self, values: np.ndarray) -> Cut:
        """A cut of the canonical roots that have these values."""
        scores = np.maximum(values, -1e9)  # a prior must score every legal column
        return Cut(lambda roots, depth: scores, *self.plan.three_plies)


def named_policy(search: str | None, weights: str | None) -> Policy:
    """The policy `champion[-SEARCH][=WEIGHTS]`."""
    whole = re.fullmatch(r"d([1-9])([sx])(\d{1,9})", search or "")
    if not whole and search not in (None, "quick"):
        raise UserError(
            f"champion-{search}: the searches are champion, champion-quick, champion-dDsN and champion-dDxN"
        )
    network = Network.read(Path(weights).expanduser() if weights else SHIPPED)
    if whole:
        depth, crossed, strata = int(whole[1]), whole[2] == "x", int(whole[3])
        below = [_FEW if crossed else strata] * (depth - 1)
        return SearchPolicy(_search(network, strata, *below, crossed=crossed))
    return SearchPolicy(quick_search(network)) if search else Champion(network)
