"""A fixed workload that times the engine, and shows whether a change has altered its play."""

import hashlib
import time
from collections.abc import Iterator
from typing import NamedTuple

from playout.drop7.games import MAX_MOVES
from playout.drop7.nnue import NnueLeaf, initial_weights
from playout.drop7.policies import as_policy, play_games
from playout.drop7.search import Search

_FIRST_SEED = 0xBE7C0000
_NET_SEED = 0x0E701E53
_NNUE = "nnue-d3s7"
_WORKLOAD = (  # policy, games, most moves
    ("centre", 65_536, MAX_MOVES),
    ("random", 65_536, MAX_MOVES),
    ("fair-d1s7", 2048, MAX_MOVES),
    ("fair-d2s7", 64, MAX_MOVES),
    ("fair-d3s5", 4, 60),
    ("fair-d3s7", 4, 60),
    ("fair-d4s7", 1, 20),
    (_NNUE, 2, 30),
)


class Timing(NamedTuple):
    policy: str
    moves: int
    cpu_seconds: float
    signature: str  # of every column chosen so far, by this policy and those before it


def run_bench() -> Iterator[Timing]:
    digest = hashlib.sha256()
    for name, games, max_moves in _WORKLOAD:
        policy = as_policy(Search(3, leaf=NnueLeaf(initial_weights(_NET_SEED))) if name == _NNUE else name)
        policy.warm_up()
        seeds, start = range(_FIRST_SEED, _FIRST_SEED + games), time.thread_time()
        parts = [play_games(policy, seeds[at:][: policy.in_step], max_moves) for at in range(0, games, policy.in_step)]
        seconds = time.thread_time() - start
        columns = [game for part in parts for game in part.columns]
        digest.update(" ".join(columns).encode())
        yield Timing(name, sum(map(len, columns)), seconds, digest.hexdigest()[:12])
