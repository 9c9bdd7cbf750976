"""`playout snake`."""

from pathlib import Path
from typing import Any

import click

from playout.commands.options import Seed, worker_options
from playout.commands.play import plays_match
from playout.commands.training import FOLDER, Rate, out_option
from playout.learn.neat.breeding import SETTINGS, parse_setting
from playout.matches.arms import Match
from playout.snake.board import MAX_SIDE, MIN_SIDE, Board

_FILE = click.Path(dir_okay=False, path_type=Path)
_SETTINGS_HELP = "\b\nSettings for --set, with their defaults:\n" + "\n".join(
    f"{f'{name}={setting.default}':22}{setting.metadata['meaning']}" for name, setting in SETTINGS.items()
)


def _board_option(default: str) -> Any:
    text = f"Sides from {MIN_SIDE} to {MAX_SIDE}. By default, {default}."
    return click.option("--board", type=Board.parse, metavar="WxH", help=text)


@click.group()
def snake() -> None:
    """Play snake, and evolve networks that play it."""


@snake.command()
@plays_match
@_board_option(str(Board()))
def play(policies: list[tuple[str, str]], seeds: range, board: Board | None) -> Match:
    """Play each policy on the same seeds, and compare the first with the others.

    \b
    safe       the scripted yardstick, which eats only when it can reach its tail afterwards
    neat=FILE  a network that `train` kept

    Games are saved as they finish. After a kill, the same command plays the rest.
    """
    from playout.snake.matches import snake_match

    return snake_match(policies, seeds, board or Board())


@snake.command(epilog=_SETTINGS_HELP)
@out_option
@click.option("--seed", type=Seed(), help="Decides the breeding and every board. By default, 0.")
@click.option("--population", type=click.IntRange(2, 10_000), help="Genomes. By default, 150.")
@click.option(
    "--generations",
    type=click.IntRange(0),
    default=100,
    show_default=True,
    help="On a resume, this many more. 0 only picks again.",
)
@click.option(
    "--minutes",
    type=Rate(0, 10**6, min_open=True),
    help="Stop once the run's generations, earlier ones included, have taken this long. Lifts the default of 100.",
)
@click.option("--games", type=click.IntRange(1, 1000), help="For each genome in each generation. By default, 3.")
@_board_option(str(Board()))
@click.option("--recurrent/--feed-forward", default=None, help="Whether links may form loops. By default, not.")
@click.option("--set", "changes", type=parse_setting, metavar="NAME=VALUE", multiple=True, help="See below.")
@click.option("--checkpoint-every", type=click.IntRange(1), default=25, show_default=True, help="Generations.")
@click.option("--print-every", type=click.IntRange(1), default=25, show_default=True, help="Generations.")
@click.option("--watch", type=click.Choice(["wall", "table"]), help="Show the run as `watch` does.")
@worker_options
@click.pass_context
def train(
    context: click.Context,
    out: Path,
    generations: int,
    minutes: float | None,
    changes: tuple[tuple[str, float], ...],
    checkpoint_every: int,
    print_every: int,
    watch: str | None,
    threads: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Evolve a player with NEAT, and keep the best network as best.json.

    A best.json that is already in the folder is replaced only by a network that beats it over 300 shared games.
    Ctrl-C drops the unfinished generation, saves and picks as usual. A second Ctrl-C kills.
    """
    from playout.learn.interrupts import Interrupted
    from playout.learn.loop import INTERRUPTED
    from playout.learn.stopping import StepLimit, StopRule, TimeLimit
    from playout.learn.workers import open_workers
    from playout.snake import training

    stop: list[StopRule] = [] if minutes is None else [TimeLimit(60 * minutes)]
    if not stop or context.get_parameter_source("generations") is not click.core.ParameterSource.DEFAULT:
        stop.append(StepLimit(generations, more=True))
    settings["board"] = settings["board"] and str(settings["board"])
    given = {name: value for name, value in settings.items() if value is not None} | dict(changes)
    viewer = None
    if watch:
        from playout.snake.watching import beside_training

        viewer = beside_training(out, table=watch == "table")
    with open_workers(threads, scheduler) as workers:
        analysis = training.train(out, given, training.Schedule(stop, checkpoint_every, print_every, viewer), workers)
    click.echo(training.summary(analysis, out))
    if analysis["ended"] == INTERRUPTED:
        raise Interrupted


@snake.command()
@click.argument("target", metavar="FILE|FOLDER|POLICY")
@click.option("--table", is_flag=True, help="For a folder: the progress table in place of the boards.")
@click.option("--seed", type=Seed(), help="Of the game. By default, 0.")
@click.option("--speed", type=click.IntRange(1, 100_000), help="Moves a second. By default, 40.")
@_board_option("the one that it was trained on")
def watch(target: str, table: bool, seed: int | None, speed: int | None, board: Board | None) -> None:
    """Show a saved network or a policy playing, or the training run in a folder, live.

    It only reads, so it cannot change a run. Ctrl-C ends it. Without a terminal it prints the last frame.
    """
    from playout.snake.watching import SPEED, Showing, watch_folder, watch_player

    if table and not Path(target).is_dir():
        raise click.UsageError(f"--table needs a training run's folder, and {target} is not one.")
    if table and (seed, speed, board) != (None, None, None):
        raise click.UsageError("--table shows no game, so it takes no --seed, --speed or --board.")
    showing = Showing(seed or 0, speed or SPEED, board)
    if Path(target).is_dir():
        watch_folder(Path(target), showing, table)
    else:
        watch_player(target, showing)


@snake.command()
@click.argument("network", type=_FILE)
@click.option("--out", type=_FILE, required=True, help="The SVG file to write.")
def draw(network: Path, out: Path) -> None:
    """Draw a saved network."""
    from playout.snake.drawing import network_svg
    from playout.snake.saved import read_network
    from trialbook.files import write_text

    _require_suffix(out, ".svg")
    write_text(out, network_svg(read_network(network).network))


@snake.command()
@click.argument("folder", type=FOLDER)
@click.option("--arm", help="By default, the first.")
@click.option("--seed", type=Seed(), help="By default, the first.")
@click.option("--out", type=_FILE, required=True, help="The HTML file to write.")
def replay(folder: Path, arm: str | None, seed: int | None, out: Path) -> None:
    """Turn a game from a folder that `play` wrote into a page that replays it offline.

    The game is played again from its seed and turns, and refused if it does not end as its row says.
    """
    from playout.snake.replays import replay_page
    from trialbook.files import write_text

    _require_suffix(out, ".html")
    write_text(out, replay_page(folder, arm, seed))


def _require_suffix(out: Path, suffix: str) -> None:
    """So that a slip cannot overwrite a network or rows."""
    if out.suffix.lower() != suffix:
        raise click.BadParameter(f"{out} does not end in {suffix}", param_hint="--out")
