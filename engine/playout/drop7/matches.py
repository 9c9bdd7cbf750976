"""Drop7's policies as the arms of a match."""

from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from playout.drop7.games import MAX_MOVES
from playout.drop7.policies import Policy, PolicyLike, as_policy, play_games
from playout.drop7.rules import RULES_VERSION
from playout.matches.arms import Arm, Fields, Match
from playout.matches.match import play_match
from playout.source import source_hash


def drop7_match(policies: Iterable[tuple[str, PolicyLike]], seeds: range, max_moves: int = MAX_MOVES) -> Match:
    arms = []
    for label, given in policies:
        policy = as_policy(given)
        arms.append(Arm(label, policy.describe(), partial(_play, policy, max_moves), policy.in_step, policy.warm_up))
    engine = source_hash(play_games.__code__.co_filename)
    return Match("drop7", RULES_VERSION, engine, arms, seeds, {"maxMoves": max_moves})


def play(
    policies: Mapping[str, PolicyLike],
    first_seed: int,
    games: int,
    out: str | PathLike[str],
    threads: int | None = None,
) -> dict[str, Any]:
    """What `playout drop7 play` does, for policies by label. Returns the content of `analysis.json`."""
    return play_match(drop7_match(policies.items(), range(first_seed, first_seed + games)), Path(out), threads)


def _play(policy: Policy, max_moves: int, seeds: range) -> Fields:
    return vars(play_games(policy, np.arange(seeds.start, seeds.stop), max_moves))
