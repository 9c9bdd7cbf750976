"""`playout bench`."""

import click


@click.command()
def bench() -> None:
    """Time one core on a fixed workload, and print a signature of the moves chosen.

    The signature is the same on every machine. It changes only if the engine plays differently.
    """
    from tabulate import tabulate

    from playout.compiled import target
    from playout.drop7.bench import run_bench

    timings = list(run_bench())
    rows = [
        (policy, f"{moves:,}", f"{1e6 * seconds / moves:,.3f}", f"{moves / seconds:,.0f}")
        for policy, moves, seconds, _ in timings
    ]
    headers = ["policy", "moves", "CPU µs a move", "moves a second"]
    click.echo(tabulate(rows, headers, disable_numparse=True, colalign=["left", "right", "right", "right"]))
    click.echo(f"\ncompiled for {target()}\nsignature {timings[-1].signature}")
