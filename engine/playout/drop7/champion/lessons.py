"""Turns games into targets for the network, by TD(λ)."""

from typing import NamedTuple

import numpy as np

from playout.drop7.champion.network import FULL_WORTH, Network
from playout.drop7.games import Games
from playout.drop7.positions import Positions
from playout.drop7.search import Search

DISCOUNT = 0.997


class Lessons(NamedTuple):
    """Boards before their disc is dealt, and the worth that the network should give each."""

    boards: np.ndarray
    moves_left: np.ndarray
    targets: np.ndarray


class _Turn(NamedTuple):
    """One move of every game that was still going."""

    games: np.ndarray
    positions: Positions
    believed: np.ndarray  # the board's value
    expected: np.ndarray  # the chosen column's, averaged over the search's scenarios
    points: np.ndarray  # what the move really scored


def play_and_learn(games: Games, network: Network, trace: float, keep_luck: bool) -> Lessons:
    """Plays the games out at one ply. `trace` is λ: the share of the next board's error that a target inherits.

    Choosing a column has already averaged over what it might reveal. That average makes a steadier target than the
    discs that the game happened to reveal, which plain TD(λ) uses, and which `keep_luck` puts back.
    """
    turns = _play(games, network)
    next_value, next_error, targets = np.zeros(len(games.seeds)), np.zeros(len(games.seeds)), []
    for turn in reversed(turns):
        # A game stopped at the move limit has no next board, but is not lost.
        is_real = keep_luck & ~(games.censored[turn.games] & (turn is turns[-1]))
        outcome = np.where(is_real, turn.points + next_value[turn.games], turn.expected)
        target = DISCOUNT * (outcome + trace * next_error[turn.games])
        next_value[turn.games], next_error[turn.games] = turn.believed, target - turn.believed
        targets.append(target)
    return Lessons(
        np.concatenate([turn.positions.boards[: len(turn.games)] for turn in turns]),
        np.concatenate([np.full(len(turn.games), turn.positions.moves_left, np.uint16) for turn in turns]),
        np.clip(np.concatenate(targets[::-1]) / FULL_WORTH, 0, 1),
    )


def _play(games: Games, network: Network) -> list[_Turn]:
    search, turns = Search(1, leaf=network, game_over=0), []
    while not games.over:
        positions, playing = games.positions, games.playing
        believed, before = network.points(positions.boards, len(positions), positions.moves_left), games.scores[playing]
        analysis = search.analyse(positions)
        games.step(analysis.columns)
        turns.append(_Turn(playing, positions, believed, analysis.values.max(axis=1), games.scores[playing] - before))
    return turns
