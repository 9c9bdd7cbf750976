"""The panel, its fits and its rankings as `playout drop7` commands."""

from pathlib import Path

import click

from playout.commands.options import worker_options
from playout.commands.training import EXISTING, SHOW_DEFAULTS, count_option, first_seed_option, out_option

_fit_games_option = count_option(
    "--fit-games", None, "The first games, which are fitted. The rest are held out.  [default: two thirds]", least=0
)


@click.command(context_settings=SHOW_DEFAULTS)
@out_option
@first_seed_option("0xa5200000", "The games take consecutive seeds.")
@count_option("--games", 48, "In all, over all sittings.", envvar="TRIALBOOK_SEED_COUNT")
@click.option(
    "--depth", type=click.IntRange(1, 6), default=4, help="Of the search that plays, and of the exact values."
)
@worker_options
def panel(out: Path, first_seed: int, games: int, depth: int, threads: int | None, scheduler: str | None) -> None:
    """Play the fair search, and tabulate the features and values of every legal column at every move."""
    from playout.drop7.panel.building import build_panel
    from playout.drop7.panel.table import PANEL
    from playout.learn.workers import open_workers

    with open_workers(threads, scheduler) as workers:
        found = build_panel(out, first_seed, games, depth, workers)
    click.echo(
        f"{out / PANEL} has {found['siblings']:,} columns of {found['roots']:,} roots, from {games:,} games with a "
        f"mean score of {found['meanScore']:,.3f}.\nTo put it on record: trialbook new dataset {out / PANEL} "
        "--role development"
    )


@click.command()
@click.argument("panel", type=EXISTING)
@out_option
@_fit_games_option
@click.option("--linear", type=EXISTING, metavar="WEIGHTS", help="Also try this player's best Q as a term of the leaf.")
def ridge(panel: Path, out: Path, fit_games: int | None, linear: Path | None) -> None:
    """Fit linear priors to the values in PANEL, and refit the fair leaf."""
    from tabulate import tabulate

    from playout.drop7.linear.policies import read_policy
    from playout.drop7.panel import fitting
    from playout.drop7.panel.priors import LinearPrior
    from playout.drop7.panel.table import read_panel

    six = LinearPrior(read_policy(linear).weights) if linear else None
    fits = fitting.fit_panel(*read_panel(panel).split(fit_games), out, six)["fits"]
    headers = ["fit", "penalty", "rows", "held-out rows", "R2", "held-out R2"]
    click.echo(tabulate([[name, *fit.values()] for name, fit in fits.items()], headers, floatfmt=".4g", intfmt=","))
    click.echo(f"\n{fitting.PRIOR} (centred), {fitting.FLOORED_PRIOR} and {fitting.LEAF} are in {out}")


@click.command(context_settings=SHOW_DEFAULTS)
@click.argument("panel", type=EXISTING)
@click.argument("rankers", metavar="[LABEL:]RANKER...", nargs=-1, required=True)
@out_option
@_fit_games_option
@click.option("--against", metavar="SEARCH", help="Take the exact values from this search, not from the panel.")
@count_option("--every", 1, "Take every Nth held-out root.")
@count_option("--roots", None, "Take no more roots than this.", most=10**9)
@worker_options
def rank(
    panel: Path,
    rankers: tuple[str, ...],
    out: Path,
    fit_games: int | None,
    against: str | None,
    every: int,
    roots: int | None,
    threads: int | None,
    scheduler: str | None,
) -> None:
    """Judge priors and pruned searches by their choices at the held-out roots of PANEL.

    \b
    centre, one-ply         centre order, or the fair value of one ply
    linear=FILE, ridge=FILE weights from `q-learn` or `cem`, or from `ridge`
    fair-d4s7p33            any search that `play` knows

    Searches are saved as they finish. After a kill, the same command does the rest.
    """
    from tabulate import tabulate

    from playout.drop7.panel import ranking
    from playout.drop7.panel.table import read_panel
    from playout.learn.workers import open_workers
    from playout.matches.arms import labelled

    arms = [(label, ranking.parse_ranker(text)) for label, text in labelled(rankers)]
    reference = ranking.parse_search(against) if against else None
    chosen = read_panel(panel).split(fit_games)[1][::every][:roots]
    with open_workers(threads, scheduler) as workers:
        found = ranking.rank_panel(chosen, arms, reference, out, workers)
    table = [
        [label, *(_with_bounds(arm[metric]) for metric in ranking.METRICS), f"{arm['workRatio']:.3f}"]
        for label, arm in found["arms"].items()
    ]
    headers = ["ranker", "top-1", "recall at 3", "regret", "normalised regret", "work"]
    click.echo(tabulate(table, headers, disable_numparse=True))
    click.echo(
        f"\n{found['rootsWithChoice']:,} roots with a choice, from {found['games']:,} games. Bounds are one-sided 95%, "
        f"over games.\n{ranking.ROWS} and analysis.json are in {out}"
    )


def _with_bounds(pooled: dict[str, float]) -> str:
    mean, *bounds = (f"{value:,.1f}" if pooled["mean"] > 1 else f"{value:.4f}" for value in pooled.values())
    return f"{mean} [{', '.join(bounds)}]" if bounds else mean


COMMANDS = (panel, ridge, rank)
