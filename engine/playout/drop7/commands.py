"""`playout drop7`."""

import json
import math
from pathlib import Path

import click

from playout.commands.options import Seed
from playout.commands.play import plays_match
from playout.drop7.champion.command import train_champion
from playout.drop7.evolution import commands as evolution
from playout.drop7.linear import commands as linear
from playout.drop7.panel import commands as panel
from playout.matches.arms import Match
from trialbook.errors import UserError


@click.group()
def drop7() -> None:
    """Play, analyse and learn Drop7 (Hardcore rules)."""


@drop7.command()
@plays_match
@click.option("--max-moves", type=click.IntRange(1, 2000), default=2000, show_default=True, help="Censor a game here.")
def play(policies: list[tuple[str, str]], seeds: range, max_moves: int) -> Match:
    """Play each policy on the same seeds, and compare the first with the others.

    \b
    random, centre     a random legal column, or the most central one
    fair-d3s7          expectimax of any depth and strata, with the fair leaf
    nnue-d3s7=WEIGHTS  the same search with a neural leaf
    fair-d4s7p33       either search, pruned to a width at each inner ply
    fair-d5s7w1000000  either search, as deep as a work limit for each move allows
    champion           the strongest player; champion-quick searches less
    linear=WEIGHTS     six features and no search, from `q-learn` or `cem`
    fair-d3s7=WEIGHTS  the fair leaf with other weights, from `cem` or `ridge`
    pruned-d4s7p33=F   pruned by the linear prior in the file F

    Games are saved as they finish. After a kill, the same command plays the rest.
    """
    from playout.drop7.matches import drop7_match

    return drop7_match(policies, seeds, max_moves)


@drop7.command()
@click.argument("position", metavar="[BOARD DISC MOVES_LEFT]", type=(str, int, int), required=False, default=None)
@click.option("--game", type=click.Path(exists=True, path_type=Path), help="A games.jsonl, or the folder it is in.")
@click.option("--seed", type=Seed(), help="Of the recorded game.")
@click.option("--move", type=click.IntRange(1), help="Of the recorded game, counted from 1.")
@click.option("--arm", help="Of the recorded game, if several arms played its seed.")
@click.option("--policy", default="fair-d3s7", show_default=True, help="Any policy that searches.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with null for a full column.")
def analyse(
    position: tuple[str, int, int] | None,
    game: Path | None,
    seed: int | None,
    move: int | None,
    arm: str | None,
    policy: str,
    as_json: bool,
) -> None:
    """Show the value of every column, for a typed position or a move of a recorded game.

    BOARD is 49 digits, top row first: 0 empty, 1-7 numbered, 8 solid cover, 9 cracked. A slash may end each row.

    \b
    playout drop7 analyse 0000000000000000000000000003400611990069988998888 3 5
    playout drop7 analyse --game runs/first --seed 0xa52ea000 --move 12
    """
    from playout.drop7.drawing import draw_position, draw_values
    from playout.drop7.policies import SearchPolicy, parse_policy
    from playout.drop7.positions import Positions
    from playout.drop7.replay import recorded_move
    from playout.matches.match import ROWS

    if position and (game, seed, move, arm) == (None,) * 4:
        root, played = Positions.parse(*position), None
    elif not position and game and seed is not None and move:
        root, played = recorded_move(game / ROWS if game.is_dir() else game, seed, arm, move)
    else:
        raise click.UsageError("Give either BOARD DISC MOVES_LEFT, or all of --game, --seed and --move.")
    player = parse_policy(policy)
    if not isinstance(player, SearchPolicy):
        raise UserError(f"{policy} gives columns no values. Use a policy that searches, such as fair-d3s7")
    if not root.legal.any():
        raise UserError("every column is full, so the game is over")

    found = player.search.analyse(root)
    depth, work = int(found.depths[0]), int(found.work[0])
    if as_json:
        values = [value if math.isfinite(value) else None for value in found.values[0].tolist()]
        shown = {"board": root.board_text(), "disc": int(root.discs[0]), "movesLeft": root.moves_left}
        answer = {"depth": depth, "work": work, "column": int(found.columns[0]), "played": played, "values": values}
        click.echo(json.dumps(shown | answer))
    else:
        click.echo(f"{draw_position(root)}\n\n{draw_values(root, found, played)}")
        click.echo(f"\n{policy}: depth {depth}, work {work:,}")


for command in (train_champion, *evolution.COMMANDS, *linear.COMMANDS, *panel.COMMANDS):
    drop7.add_command(command)
