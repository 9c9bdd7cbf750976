"""Snake's policies by name, and as the arms of a match."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from playout.matches.arms import Arm, Fields, Match
from playout.snake.board import Board
from playout.snake.games import Playing
from playout.snake.players import NetworkPlayer, Player, SafePlayer
from playout.snake.rules import DIED, RULES_VERSION, STALLED, WON
from playout.snake.saved import read_network
from playout.source import source_hash
from trialbook.errors import UserError
from trialbook.files import sha256_of

_CELLS_SQUARED_TO_A_CALL = 2_500_000  # a game's length goes with the square of its board's cells


def parse_policy(text: str) -> tuple[Player, dict[str, Any]]:
    """The player, and what identifies it in `analysis.json`."""
    name, _, file = text.partition("=")
    if text == "safe":
        return SafePlayer(), {"policy": "safe"}
    if name == "neat" and file:
        path = Path(file).expanduser()
        return NetworkPlayer(read_network(path).network), {"policy": "neat", "sha256": sha256_of(path)}
    raise UserError(f"unknown policy {text!r}. The policies are safe and neat=FILE")


def snake_match(policies: Iterable[tuple[str, str]], seeds: range, board: Board) -> Match:
    in_step = min(1024, _CELLS_SQUARED_TO_A_CALL // (board.width * board.height) ** 2)
    arms = []
    for label, text in policies:
        player, config = parse_policy(text)
        arms.append(Arm(label, config, partial(_play, player, board), in_step, partial(_warm_up, player, board)))
    settings = {"board": str(board), "stallLimit": board.stall_limit}
    return Match("snake", RULES_VERSION, source_hash(__file__), arms, seeds, settings)


def _play(player: Player, board: Board, seeds: range) -> Fields:
    games = Playing(player, board, seeds)
    turns, records = games.finish_noting_turns(), games.records
    endings = {"won": WON, "died": DIED, "censored": STALLED}
    counts = {name: (records["ending"] == ending).astype(int) for name, ending in endings.items()}
    # Copies, because a view would keep every game's whole record alive.
    return {"score": records["score"].copy(), "moves": records["moves"].copy(), "columns": turns, **counts}


def _warm_up(player: Player, board: Board) -> None:
    Playing(player, board, [0]).advance(1)
