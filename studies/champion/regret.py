"""Rows for `plans.json`: what each plan of the champion's search loses against a far larger search, game by game."""

import json
import os
import time
from pathlib import Path

import numpy as np

from playout.drop7.champion.network import Network
from playout.drop7.champion.player import SHIPPED, Champion, Plan, Shortlist, quick_search
from playout.drop7.choosing import choose
from playout.drop7.games import Games
from playout.drop7.search import Cut, Search

PROTOCOL = json.loads(Path(__file__).with_name("plans.json").read_text())
OWN_SCENARIOS = 7  # a seed depth that no plan uses, so that none shares the reference's luck

network = Network.read(SHIPPED)


def search(*strata, cuts=()):
    return Search(len(strata), strata, network, cuts=cuts, every_disc=True, crossed=True, game_over=0)


def player(width, margin, replies, replyMargin, scenarios):
    shortlists = {"three_plies": Shortlist(width, margin), "replies": Shortlist(replies, replyMargin)}
    return Champion(network, Plan(**shortlists, scenarios=scenarios))


def roots_of(seed):
    game, quick = Games([seed]), quick_search(network)
    while not game.over:
        if game.moves[0] % PROTOCOL["parameters"]["every"] == 0:
            yield game.positions[0]
        game.step(quick.analyse(game.positions).columns)


def judged(root):
    """For each arm, its metrics at one position."""
    chosen, costs = {}, {}
    for arm, champion in players.items():
        began = time.process_time()
        values, work = champion.column_values(root)
        chosen[arm], costs[arm] = choose(root, values)[0], (work[0], 1000 * (time.process_time() - began))
    # The reference values the columns that the plans shortlist for two plies, which holds every choice.
    canonical = root.canonical()
    shortlist = np.maximum(players["first"].quick.column_values(canonical, seed_depth=3)[0], -1e9)
    cuts = Cut(lambda roots, depth: shortlist, margin=1e8), Cut(search(7), width=3, margin=8000)
    exact = search(49, 14, 7, cuts=cuts).column_values(canonical, OWN_SCENARIOS)[0][0]
    exact = exact[::-1] if root.mirrored[0] else exact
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
