"""Rows for the protocol that is given: what each plan of the champion's search loses by a far larger one."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np

from playout.drop7.champion.network import Network
from playout.drop7.champion.player import SHIPPED, Champion, Plan, Shortlist, quick_search
from playout.drop7.choosing import choose
from playout.drop7.games import Games
from playout.drop7.search import Cut, Search

PROTOCOL = json.loads(Path(sys.argv[1]).read_text())
OWN_SCENARIOS = 7  # a seed depth that no plan uses, so that none shares the reference's luck

network = Network.read(SHIPPED)


def search(*strata, cuts=()):
    return Search(len(strata), strata, network, cuts=cuts, every_disc=True, crossed=True, game_over=0)


def player(width, margin, replies, replyMargin, scenarios=7, firstWidth=4, firstMargin=12_000):
    shortlists = Shortlist(firstWidth, firstMargin), Shortlist(width, margin), Shortlist(replies, replyMargin)
    return Champion(network, Plan(*shortlists, scenarios))


def roots_of(seed):
    game, quick = Games([seed]), quick_search(network, Plan(two_plies=Shortlist(4, 12_000)))
    while not game.over:
        if game.moves[0] % PROTOCOL["parameters"]["every"] == 0:
            yield game.positions[0]
        game.step(quick.analyse(game.positions).columns)


def values_of(root, columns, strata, replies):
    """The judge's values of some columns of a canonical root."""
    cuts = Cut(lambda roots, depth: 1.0 * columns[None], margin=0), *[replies] * (len(strata) - 2)
    return search(*strata, cuts=cuts).column_values(root, OWN_SCENARIOS)[0][0]


def by_three_plies(root, chosen):
    shortlist = np.isfinite(players["first"].quick.column_values(root, seed_depth=3)[0][0])
    return values_of(root, shortlist, (49, 14, 7), Cut(search(7), width=3, margin=8000))


def by_four_plies(root, chosen):
    if chosen.sum() == 1:
        return np.where(chosen, 0, -np.inf)
    return values_of(root, chosen, (49, 7, 7, 7), Cut(search(7), width=2, margin=4000))


def judged(root):
    """For each arm, its metrics at one position."""
    chosen, costs = {}, {}
    for arm, champion in players.items():
        began = time.process_time()
        values, work = champion.column_values(root)
        chosen[arm], costs[arm] = choose(root, values)[0], (work[0], 1000 * (time.process_time() - began))
    judge = by_four_plies if PROTOCOL["parameters"].get("judge") == "four-plies" else by_three_plies
    turn = slice(None, None, -1 if root.mirrored[0] else 1)
    exact = judge(root.canonical(), np.isin(range(7), list(chosen.values()))[turn])[turn]
    regrets = {arm: exact.max() - exact[column] for arm, column in chosen.items()}
    return [(regret, regret < 1e-6, *costs[arm]) for arm, regret in regrets.items()]


players = {arm["name"]: player(**arm["parameters"]) for arm in PROTOCOL["arms"]}
judged(next(roots_of(0)))  # so that loading the kernels is not timed
first, count = (int(os.environ[f"TRIALBOOK_{name}"]) for name in ("FIRST_SEED", "SEED_COUNT"))
with Path(os.environ["TRIALBOOK_OUT"], "regret.jsonl").open("w") as rows:
    for seed in range(first, first + count):
        positions = [judged(root) for root in roots_of(seed)]
        for arm, means in zip(players, np.mean(positions, axis=0).tolist(), strict=True):
            metrics = {metric["name"]: mean for metric, mean in zip(PROTOCOL["metrics"], means, strict=True)}
            print(json.dumps({"arm": arm, "seed": seed, "positions": len(positions)} | metrics), file=rows, flush=True)
