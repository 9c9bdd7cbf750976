"""The 32 features of each column of a canonical position, most of them means over the search's own scenarios."""

import numpy as np

from playout.drop7 import fair
from playout.drop7.bitboard import MOVES_PER_RISE, SIZE
from playout.drop7.leaves import FairLeaf
from playout.drop7.linear import features as six
from playout.drop7.positions import Positions
from playout.drop7.search import GAME_OVER, Search

STRATA = 7
TERMS = fair.Weights._fields
PHASES = tuple(f"moves_left_{left}" for left in range(1, MOVES_PER_RISE + 1))
SIMULATED = (*TERMS, "points", "deaths")
NAMES = (*SIMULATED, *six.NAMES, *PHASES, "constant")

ONE_PLY = np.array([*fair.Weights(), 1, GAME_OVER, *[0] * (len(NAMES) - len(SIMULATED))])
"""The weights that give a search of one ply."""

_NO_TERMS = np.zeros(len(TERMS))
_MAGNIFIED = 2.0**40  # a term is found by subtracting the points, whose rounding this makes negligible


def sibling_features(nodes: Positions, depth: int) -> np.ndarray:
    """(n, 7, 32), under the scenarios of nodes with `depth` plies to go. A full column's mean nothing."""
    points = _one_ply(nodes, depth, _NO_TERMS, 0)[0]
    terms = [(_one_ply(nodes, depth, unit, 0)[0] - points) / _MAGNIFIED for unit in np.eye(len(TERMS)) * _MAGNIFIED]
    deaths = (_one_ply(nodes, depth, _NO_TERMS, _MAGNIFIED)[0] - points) / _MAGNIFIED
    alike = np.broadcast_to(_same_for_all(nodes), (len(nodes), SIZE, len(PHASES) + 1))
    return np.dstack([*terms, points, deaths, six.features(nodes), alike])


def weighted_features(nodes: Positions, depth: int, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`sibling_features(nodes, depth) @ weights` at a tenth of the cost, and the work of one ply."""
    terms, (points, deaths), drops, alike = np.split(weights, np.cumsum([len(TERMS), 2, six.FEATURES]))
    values, work = _one_ply(nodes, depth, terms, deaths)
    values += (points - 1) * _one_ply(nodes, depth, _NO_TERMS, 0)[0]
    return values + six.q_values(nodes, drops) + _same_for_all(nodes) @ alike, work


def _one_ply(nodes: Positions, depth: int, terms: np.ndarray, game_over: float) -> tuple[np.ndarray, np.ndarray]:
    values, work = Search(1, STRATA, FairLeaf(terms), game_over=game_over).column_values(nodes, seed_depth=depth)
    return np.where(nodes.legal, values, 0), work


def _same_for_all(nodes: Positions) -> np.ndarray:
    return np.append(np.arange(1, MOVES_PER_RISE + 1) == nodes.moves_left, 1.0)
