"""Boards, networks and progress, drawn for a terminal."""

import math
from collections.abc import Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from playout.learn.journal import Row
from playout.learn.neat.learner import COLUMNS, shown
from playout.learn.neat.network import Network
from playout.snake.board import Board
from playout.snake.games import Cell, Picture
from playout.snake.sensors import SENSOR_NAMES, TURN_NAMES

_HEAD, _FRUIT, _LIT = "bright_yellow", "bright_red", "bold yellow"
_BODY = ("color(46)", "color(40)", "color(34)", "color(28)", "color(22)")  # darker towards the tail
_FRAMES = {"playing": "dim", "won": "green", "died": "red", "stalled": "yellow"}
_LINES = " ╵╶└╷│┌├╴┘─┴┐"  # by the sum of the joined sides: up 1, right 2, down 4, left 8
_SIDES = {(0, -1): 1, (1, 0): 2, (0, 1): 4, (-1, 0): 8}
_LEVELS = " ▁▂▃▄▅▆▇█"
_MOST_HIDDEN = 3


def large_board(picture: Picture, board: Board) -> Panel:
    """The snake as a line, so that its path can be followed."""
    joined = dict.fromkeys(picture.body, 0)
    for (x, y), (next_x, next_y) in zip(picture.body, picture.body[1:], strict=False):
        joined[x, y] += _SIDES[next_x - x, next_y - y]
        joined[next_x, next_y] += _SIDES[x - next_x, y - next_y]
    lines = [Text() for _ in range(board.height)]
    for y, line in enumerate(lines):
        for x in range(board.width):
            if (x, y) == picture.body[0]:
                line.append("●", _HEAD)
            elif (x, y) in joined:
                line.append(_LINES[joined[x, y]], "green")
            else:
                line.append(*(("◆", _FRUIT) if (x, y) == picture.fruit else ("·", "dim")))
            line.append("─" if joined.get((x, y), 0) & 2 else " ", "green")
    return Panel.fit(Text("\n").join(lines), border_style=_FRAMES[picture.ending], padding=(0, 0, 0, 1))


def small_board(picture: Picture, board: Board, name: str) -> Panel:
    """Two rows of cells to a line."""
    colours: dict[Cell | None, str] = {picture.fruit: _FRUIT}
    colours |= {cell: _BODY[place * len(_BODY) // len(picture.body)] for place, cell in enumerate(picture.body)}
    colours[picture.body[0]] = _HEAD
    lines = []
    for y in range(0, board.height, 2):
        line = Text()
        for x in range(board.width):
            upper, lower = colours.get((x, y)), colours.get((x, y + 1))
            if upper and lower and upper != lower:
                line.append("▀", f"{upper} on {lower}")
            else:
                line.append(" ▀▄█"[bool(upper) + 2 * bool(lower)], upper or lower)
        lines.append(line)
    width, height = small_board_size(board)
    frame = {"title": name, "subtitle": str(picture.score), "border_style": _FRAMES[picture.ending]}
    return Panel(Text("\n").join(lines), width=width, height=height, padding=0, **frame)  # type: ignore[arg-type]


def small_board_size(board: Board) -> tuple[int, int]:
    return board.width + 2, (board.height + 1) // 2 + 2


def lit_network(network: Network | None, values: Sequence[float]) -> Table:
    """A row for each source, lit by its value, and a column for each node, with the weights between them."""
    table = Table(box=None, padding=(0, 0, 0, 1), show_footer=network is not None)
    table.add_column("sensor", "output", no_wrap=True)
    table.add_column()
    sources = {-1 - slot: (name, values[slot]) for slot, name in enumerate(SENSOR_NAMES)}
    targets, weights = [], {}
    if network:
        hidden = [node for node in network.order if node >= network.outputs]
        if len(hidden) > _MOST_HIDDEN:
            table.caption = f"and {len(hidden) - _MOST_HIDDEN} more hidden nodes"
        targets = [*hidden[:_MOST_HIDDEN], *range(network.outputs)]
        now = {node: values[network.slots[node]] for node in targets}
        chosen = max(range(network.outputs), key=now.__getitem__)
        for node in targets:
            name = TURN_NAMES[node] if node < network.outputs else f"h{hidden.index(node) + 1}"
            style = "bold reverse" if node == chosen else "bold"
            table.add_column(name, f"{now[node]:+.2f}", header_style=style, footer_style=style, justify="right")
            if node >= network.outputs:
                sources[node] = name, now[node]
        weights = {(link.source, link.target): f"{link.weight:+.1f}" for link in network.links}
    for source, (name, value) in sources.items():
        level = _LEVELS[math.ceil(abs(value) * (len(_LEVELS) - 1))]
        row = [weights.get((source, target), "") for target in targets]
        table.add_row(name, level * 2, *row, style=_LIT if value else "dim")
    return table


def newest_warning(rows: Sequence[Row]) -> list[Text]:
    """One, or none."""
    warned = [(row["generation"], text) for row in rows for text in row.get("warnings", ())]
    return [Text(f"warning at generation {generation}: {text}", "yellow") for generation, text in warned[-1:]]


def progress_table(rows: Sequence[Row], height: int) -> RenderableType:
    """As many of the newest generations as fit, and the newest warning."""
    warning = newest_warning(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    for label in COLUMNS.values():
        table.add_column(label, justify="right", no_wrap=True)
    for row in rows[-max(1, height - 3 - 3 * len(warning)) :]:
        table.add_row(*shown(row).values())
    return Group(table, *warning)
