"""Live views of a player, or of a training run. They play games of their own, and only ever read a run's files."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from playout.learn.journal import Row
from playout.learn.loop import CHECKPOINT, PROGRESS, saved_training
from playout.learn.neat.learner import progress_line
from playout.snake.board import Board
from playout.snake.games import Playing
from playout.snake.matches import parse_policy
from playout.snake.players import NetworkPlayer, Player
from playout.snake.saved import read_network
from playout.snake.terminal import (
    large_board,
    lit_network,
    newest_warning,
    progress_table,
    small_board,
    small_board_size,
)
from playout.snake.training import METHOD, learner_for
from trialbook.errors import UserError

SPEED = 40
_FRAMES_A_SECOND = 10
_LEAST_SECONDS_ON_WALL = 4  # before a newer generation takes over


@dataclass(frozen=True)
class Showing:
    seed: int = 0
    speed: int = SPEED  # moves a second
    board: Board | None = None


class _Stage:
    """Players on the same game, kept in step with the clock."""

    def __init__(self, players: list[Player], board: Board, seed: int, speed: int) -> None:
        self.games = [Playing(player, board, [seed]) for player in players]
        self.board, self._speed, self._moves = board, speed, 0
        self.advance(1)  # so that there are readings to show, and compiling is over before the clock starts
        self._began = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def over(self) -> bool:
        return all(game.over for game in self.games)

    def catch_up(self) -> None:
        self.advance(min(1 + int(self.seconds * self._speed) - self._moves, self._speed))

    def advance(self, moves: int) -> None:
        self._moves += moves
        for game in self.games:
            game.advance(moves)

    def finish(self) -> None:
        for game in self.games:
            game.finish()

    def first_network(self) -> Table:
        first = self.games[0]
        network = first.player.network if isinstance(first.player, NetworkPlayer) else None
        return lit_network(network, first.values[0].tolist())


def watch_player(target: str, showing: Showing) -> None:
    """`target` is a network's file or a policy."""
    file = Path(target.removeprefix("neat=")).expanduser()
    if target.startswith("neat=") or file.suffix or file.is_file():
        network, board = read_network(file)
        player: Player = NetworkPlayer(network)
    else:
        player, board = parse_policy(target)[0], Board()
    stage = _Stage([player], showing.board or board, showing.seed, showing.speed)

    def frame() -> RenderableType:
        picture = stage.games[0].picture()
        status = f"score {picture.score} of {stage.board.top_score}  move {picture.moves:,}  {picture.ending}"
        return Group(Text(status, "bold"), _side_by_side(large_board(picture, stage.board), stage.first_network()))

    console = Console()
    if console.is_interactive:
        with suppress(KeyboardInterrupt), Live(console=console, screen=True, auto_refresh=False) as live:
            while not stage.over:
                stage.catch_up()
                live.update(frame(), refresh=True)
                time.sleep(1 / _FRAMES_A_SECOND)
    else:
        stage.finish()
    console.print(frame())


class _RunView:
    def __init__(self, folder: Path, showing: Showing, table: bool, console: Console) -> None:
        self._folder, self._showing, self._table, self._console = folder, showing, table, console
        self._rows: list[Row] = []
        self._read_up_to = 0
        self._stage: _Stage | None = None
        self._staged_from, self._rounds, self._generation, self._leaders = 0, 0, 0, 0

    def frame(self) -> RenderableType:
        if self._table:
            return self.progress()
        self._read_progress()
        if not (self._folder / CHECKPOINT).exists():
            return Text("Waiting for the first checkpoint.")
        stage = self._current_stage()
        if self._console.is_interactive:
            stage.catch_up()
        else:
            stage.finish()
        status = progress_line(self._rows[-1]) if self._rows else "No generation is scored yet."
        staged = f"The best of each species in generation {self._generation} (#1 leads), then their children."
        network = stage.first_network()
        wall = self._wall(stage, self._console.width - self._console.measure(network).maximum - 1)
        heading = Text(status, "bold"), *newest_warning(self._rows), Text(staged if self._leaders else "The founders.")
        return Group(*heading, _side_by_side(wall, network))

    def progress(self) -> RenderableType:
        self._read_progress()
        return progress_table(self._rows, self._console.height)

    def _wall(self, stage: _Stage, room: int) -> Table:
        across, down = self._fitting(stage.board, room)
        boards = [
            small_board(game.picture(), stage.board, f"#{number}" if number <= self._leaders else "")
            for number, game in enumerate(stage.games[: across * down], 1)
        ]
        wall = Table.grid()
        for first in range(0, len(boards), across):
            wall.add_row(*boards[first : first + across])
        return wall

    def _fitting(self, board: Board, room: int) -> tuple[int, int]:
        """How many boards fit across so many columns, and down the screen."""
        width, height = small_board_size(board)
        return max(1, room // width), max(1, (self._console.height - 3) // height)

    def _current_stage(self) -> _Stage:
        written = (self._folder / CHECKPOINT).stat().st_mtime_ns
        stage = self._stage
        if stage and (stage.seconds < _LEAST_SECONDS_ON_WALL or (written == self._staged_from and not stage.over)):
            return stage
        saved = saved_training(self._folder, METHOD)
        learner = learner_for(saved["settings"])
        learner.restore(saved["learner"])
        leaders = [elite.network for elite in learner.elites]
        board = self._showing.board or Board.parse(saved["settings"]["board"])
        networks = [*leaders, *(network for network in learner.ask() if network not in leaders)]
        networks = networks[: math.prod(self._fitting(board, self._console.width))]
        seed = self._showing.seed + self._rounds
        self._stage = _Stage([NetworkPlayer(network) for network in networks], board, seed, self._showing.speed)
        self._staged_from, self._generation, self._leaders = written, learner.generations, len(leaders)
        self._rounds += 1
        return self._stage

    def _read_progress(self) -> None:
        """Takes in the whole lines that are new. A resumed run cuts the file back, and then it is read afresh."""
        path = self._folder / PROGRESS
        if not path.exists():
            return
        if path.stat().st_size < self._read_up_to:
            self._rows, self._read_up_to = [], 0
        with path.open("rb") as file:
            file.seek(self._read_up_to)
            lines = [line for line in file if line.endswith(b"\n")]
        try:
            self._rows += [json.loads(line) for line in lines]
        except ValueError as error:
            raise UserError(f"{path}: a line is not JSON ({error}).") from error
        self._read_up_to += sum(map(len, lines))


def watch_folder(folder: Path, showing: Showing, table: bool) -> None:
    saved_training(folder, METHOD)  # refuses a folder that holds anything else
    console = Console()
    view = _RunView(folder, showing, table, console)
    if not console.is_interactive:
        console.print(view.frame())
        return
    with suppress(KeyboardInterrupt), Live(console=console, screen=True, auto_refresh=False) as live:
        while True:
            live.update(view.frame(), refresh=True)
            time.sleep(1 / _FRAMES_A_SECOND)


def beside_training(folder: Path, table: bool) -> Callable[[], AbstractContextManager[None]]:
    """The same view, drawn by a thread of the training process."""

    @contextmanager
    def viewer() -> Iterator[None]:
        console = Console(stderr=True)
        view = _RunView(folder, Showing(), table, console)
        if console.is_interactive:
            with Live(console=console, screen=True, get_renderable=view.frame, refresh_per_second=_FRAMES_A_SECOND / 2):
                yield
            console.print(view.progress())
        else:
            yield
            console.print(view.frame())

    return viewer


def _side_by_side(*parts: RenderableType) -> Table:
    grid = Table.grid(padding=(0, 1, 0, 0))
    grid.add_row(*parts)
    return grid
