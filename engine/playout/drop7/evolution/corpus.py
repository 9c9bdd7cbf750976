"""The teacher's corpus: a folder with one JSON Lines file for each game.

A file has a row for each root, then one for the game. Boards, values and choices are all in the frame as played.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from playout.drop7.bitboard import CENTRE_ORDER, SIZE
from playout.drop7.games import Games
from playout.drop7.roots import Roots
from playout.drop7.search import Analysis
from playout.learn.journal import Row, json_lines
from trialbook.errors import UserError
from trialbook.files import write_bytes

FORMAT = "playout-corpus-v1"
FOLDER = "corpus"  # inside the folder that `teach` fills


@dataclass(frozen=True)
class Corpus:
    games: list[Row]  # the closing rows, in seed order
    roots: Roots
    values: np.ndarray  # (n, 7): the teacher's value of each column, -inf if it is full
    chosen: np.ndarray

    @property
    def seeds(self) -> list[int]:
        return [int(game["seed"], 16) for game in self.games]

    def per_root(self, per_game: list[bool]) -> np.ndarray:
        return np.repeat(per_game, [game["moves"] for game in self.games])


def seed_text(seed: int) -> str:
    return f"{seed:#010x}"


def game_file(folder: Path, seed: int) -> Path:
    return folder / f"{seed_text(seed)}.jsonl"


def root_row(game: Games, analysis: Analysis) -> Row:
    values = analysis.values[0]
    return {
        "type": "root",
        "seed": seed_text(int(game.seeds[0])),
        "move": int(game.moves[0]),
        "board": game.positions.cells[0].ravel().tolist(),
        "next": int(game.positions.discs[0]),
        "movesRemaining": game.positions.moves_left,
        "columns": [[column, float(values[column])] for column in CENTRE_ORDER if np.isfinite(values[column])],
        "chosen": int(analysis.columns[0]),
    }


def closing_row(game: Games, teacher: str) -> Row:
    return {
        "type": "game",
        "format": FORMAT,
        "teacher": teacher,
        "seed": seed_text(int(game.seeds[0])),
        "score": int(game.scores[0]),
        "moves": int(game.moves[0]),
        "censored": bool(game.censored[0]),
    }


def write_game(folder: Path, seed: int, rows: list[Row]) -> None:
    write_bytes(game_file(folder, seed), json_lines(rows))


def game_files(path: Path) -> list[Path]:
    """In seed order. `path` is the corpus, or the folder that `teach` filled."""
    folder = path / FOLDER if (path / FOLDER).is_dir() else path
    if files := sorted(folder.glob("0x*.jsonl")):
        return files
    raise UserError(f"{path}: there are no teacher games here. Make some with `playout drop7 teach --out {path}`.")


def read_corpus(path: Path) -> Corpus:
    parts = [_read_game(file) for file in game_files(path)]
    games = [part.games[0] for part in parts]
    if len(teachers := sorted({game["teacher"] for game in games})) > 1:
        raise UserError(f"{path}: its games are by different teachers ({', '.join(teachers)}), whose values differ.")
    columns = [(p.roots.cells, p.roots.discs, p.roots.moves_left, p.values, p.chosen) for p in parts]
    cells, discs, moves_left, values, chosen = map(np.concatenate, zip(*columns, strict=True))
    return Corpus(games, Roots(cells, discs, moves_left), values, chosen)


def _read_game(file: Path) -> Corpus:
    try:
        *rows, game = (json.loads(line) for line in file.read_bytes().splitlines() if line.strip())
        if game.get("format") != FORMAT:
            raise ValueError(f"its last row does not close a game in the format {FORMAT}")
        if [row["move"] for row in rows] != list(range(game["moves"])) or game["seed"] != file.stem:
            raise ValueError("its rows are not the moves of the game that it is named for")
        values = np.full((len(rows), SIZE), -np.inf)
        for labels, row in zip(values, rows, strict=True):
            for column, value in row["columns"]:
                labels[column] = value
        boards, discs, moves_left, chosen = (
            np.array([row[name] for row in rows], np.uint8) for name in ("board", "next", "movesRemaining", "chosen")
        )
        roots = Roots(boards.reshape(len(rows), SIZE, SIZE), discs, moves_left)
        legal = roots.map(lambda positions: positions.legal)
        if (np.isfinite(values) != legal).any() or not legal[np.arange(len(rows)), chosen].all():
            raise ValueError("a root does not have a value for exactly its legal columns")
        closing = {name: game[name] for name in ("teacher", "seed", "score", "moves", "censored")}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError, UserError) as error:
        cause = f"a row lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(f"{file}: damaged ({cause}). Delete it, and `teach` will play that game again.") from error
    return Corpus([closing], roots, values, chosen)
