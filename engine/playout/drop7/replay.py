"""Finds a recorded game in a file of rows, and plays it again up to a move."""

import re
from pathlib import Path
from typing import Any

from playout.drop7.games import MAX_MOVES, Games
from playout.drop7.positions import Positions
from playout.matches.rows import recorded_games
from trialbook.errors import UserError


def recorded_move(path: Path, seed: int, arm: str | None, move: int) -> tuple[Positions, int]:
    """The position before a move, counted from 1, and the column that was played."""
    row = _find_row(path, seed, arm)
    columns = row.get("columns")
    if not isinstance(columns, str) or not re.fullmatch(f"[0-6]{{1,{MAX_MOVES}}}", columns):
        raise UserError(f"{path}: the game {seed:#010x} has no `columns` of digits from 0 to 6")
    if move > len(columns):
        raise UserError(f"{path}: the game {seed:#010x} has only {len(columns)} moves")
    game, positions = Games(seed), []
    for column in columns:
        if not game.over:
            positions.append(game.positions)
            game.step(int(column))
    if game.illegal[0] or game.moves[0] != len(columns):
        raise UserError(f"{path}: the columns of {seed:#010x} are not a legal game on that seed")
    if row.get("score", game.scores[0]) != game.scores[0]:
        raise UserError(f"{path}: {seed:#010x} has the score {row['score']!r}, but replays to {game.scores[0]}")
    return positions[move - 1], int(columns[move - 1])


def _find_row(path: Path, seed: int, arm: str | None) -> dict[str, Any]:
    name, rows = f"{seed:#010x}", list(recorded_games(path, seed))
    if not rows:
        raise UserError(f"{path}: no JSON line has the seed {name}")
    chosen = [row for row in rows if arm in (None, row.get("arm"))]
    if len(chosen) != 1:
        arms = ", ".join(str(row.get("arm")) for row in rows)
        raise UserError(f"{path}: choose one of the games of {name} with --arm: {arms}")
    return chosen[0]
