"""Policies as the arms of a match in the authors' game."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from playout.drop7.linear.policies import LinearPolicy
from playout.drop7.linear.qlearning import AUTHORS_GAME, Game
from playout.drop7.policies import Random, parse_policy
from playout.matches.arms import Arm, Fields, Match
from playout.source import source_hash
from trialbook.errors import UserError

_RULES_VERSION = 1
_IN_STEP = 8192


def authors_match(policies: Iterable[tuple[str, str]], seeds: range, stale_runs: bool) -> Match:
    game, arms = replace(AUTHORS_GAME, stale_runs=stale_runs), []
    for label, text in policies:
        policy = parse_policy(text)
        if not isinstance(policy, Random | LinearPolicy):
            raise UserError(
                f"{text} cannot play the authors' game. The policies that can are random and linear=WEIGHTS"
            )
        play = partial(_play, game, policy.weights if isinstance(policy, LinearPolicy) else None)
        arms.append(Arm(label, policy.describe(), play, _IN_STEP, partial(play, range(1))))
    engine = source_hash(Game.play.__code__.co_filename)
    return Match("drop7-authors", _RULES_VERSION, engine, arms, seeds, {"staleRuns": stale_runs})


def _play(game: Game, weights: np.ndarray | None, seeds: range) -> Fields:
    return game.play(weights, np.arange(seeds.start, seeds.stop))._asdict()
