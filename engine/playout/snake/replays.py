"""A game from a match's rows, as one HTML page that needs nothing else."""

import re
from pathlib import Path
from typing import Any

from playout.learn.folders import ANALYSIS
from playout.matches.match import ROWS
from playout.matches.rows import recorded_games
from playout.snake.board import Board
from playout.snake.games import Games, Picture
from playout.snake.pages import render
from playout.snake.rules import RULES_VERSION
from trialbook.errors import UserError
from trialbook.files import read_json


def replay_page(folder: Path, arm: str | None, seed: int | None) -> str:
    board = _board_of(folder / ANALYSIS)
    try:
        row = _find_row(folder / ROWS, arm, seed)
        seed = int(row["seed"], 16)
        if not (re.fullmatch("[012]+", row["columns"]) and 0 <= seed < 2**32):
            raise ValueError("its turns are not digits from 0 to 2, or its seed is out of range")
        claimed = row["score"], row["moves"]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{folder / ROWS}: a row is not as `playout snake play` writes it ({error}).") from error
    heads, fruits, last = _play_again(board, seed, row["columns"])
    if (last.score, last.moves) != claimed or last.moves != len(row["columns"]) or last.ending == "playing":
        raise UserError(
            f"{folder / ROWS}: {row['arm']} on seed {row['seed']} claims {claimed[0]} in {claimed[1]} moves, but its "
            f"{len(row['columns'])} turns give {last.score} in {last.moves} moves, with the game {last.ending}."
        )
    return render("replay.html", row=row, board=board, ending=last.ending, heads=heads, fruits=fruits)


def _play_again(board: Board, seed: int, turns: str) -> tuple[list[int], list[int], Picture]:
    """The head's cell after each move, and the fruit's at each score, numbered in reading order."""
    games = Games(board, [seed])
    heads, fruits = [], {}
    for turn in [None, *turns]:
        games.follow([] if turn is None else [int(turn)])
        picture = games.picture()
        if picture.ending != "died":
            heads.append(picture.body[0])
        if picture.fruit:
            fruits[picture.score] = picture.fruit
    return [y * board.width + x for x, y in heads], [y * board.width + x for x, y in fruits.values()], picture


def _board_of(path: Path) -> Board:
    analysis = read_json(path)
    try:
        if (analysis["game"], analysis["rulesVersion"]) == ("snake", RULES_VERSION):
            return Board.parse(analysis["config"]["board"])
    except (KeyError, TypeError, ValueError, AttributeError):
        pass
    raise UserError(f"{path}: expected what `playout snake play` writes under version {RULES_VERSION} of the rules.")


def _find_row(path: Path, arm: str | None, seed: int | None) -> dict[str, Any]:
    for row in recorded_games(path, seed):
        if arm in (None, row["arm"]):
            return row
    wanted = [f"arm {arm!r}"] * (arm is not None) + ([] if seed is None else [f"seed {seed:#010x}"])
    raise UserError(f"{path}: there is no game{' with ' * bool(wanted)}{' and '.join(wanted)}.")
