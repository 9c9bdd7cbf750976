"""The stages as `playout drop7` commands."""

from pathlib import Path
from typing import Any

import click

from playout.commands.options import Seed, worker_options
from playout.commands.play import play_and_report
from playout.commands.training import (
    EXISTING,
    FOLDER,
    SHOW_DEFAULTS,
    Rate,
    count_option,
    first_seed_option,
    out_option,
    seed_count_option,
)
from trialbook.commands.quantities import DURATION
from trialbook.errors import UserError

_DEPTH = click.IntRange(1, 10)
_RATE = Rate(0, 10, min_open=True)


@click.command()
@click.option("--out", type=FOLDER, envvar="TRIALBOOK_OUT", help="Also write the outcome to analysis.json here.")
def verify(out: Path | None) -> None:
    """Run the correctness gates for the neural leaf, the search and resuming."""
    from playout.drop7.evolution.verify import engine_hash, run_gates
    from playout.drop7.stages import require_own, write_analysis
    from playout.learn.folders import working_in

    if out:
        require_own(out, "verify")
    gates = []
    for gate in run_gates():
        click.echo(f"{'pass' if gate['passed'] else 'FAIL'}  {gate['name']:<20} {gate['detail']}")
        gates.append(gate)
    failed = [gate["name"] for gate in gates if not gate["passed"]]
    if out:
        with working_in(out):
            write_analysis(out, verify={"engine": engine_hash(), "passed": not failed, "gates": gates})
    if failed:
        raise UserError(f"Failed: {', '.join(failed)}. Nothing that this engine trains can be trusted.")


@click.command(context_settings=SHOW_DEFAULTS)
@out_option
@first_seed_option("0xa52e0300", "The games take consecutive seeds.")
@count_option("--games", 512, "The most to play.", envvar="TRIALBOOK_SEED_COUNT")
@click.option("--depth", type=_DEPTH, default=5, help="The teacher's. Each ply costs some 30 times more.")
@count_option("--strata", 7, "The teacher's scenarios of chance.", most=1024)
@count_option("--max-moves", 500, "Stop a game here.", most=2000)
@click.option("--budget", type=DURATION, help="Start no game after this long, such as 90m, over all sittings.")
@click.option("--register", is_flag=True, help="Register the finished corpus as a dataset of the nearest notebook.")
@worker_options
def teach(out: Path, register: bool, threads: int | None, scheduler: str | None, **plan: Any) -> None:
    """Play a deep search, and save its value of every column at every move."""
    from playout.drop7.evolution import notebook, teach
    from playout.learn.workers import open_workers

    book = notebook.holding(out) if register else None
    with open_workers(threads, scheduler) as workers:
        found = teach.teach(out, teach.Teaching(**plan), workers)["teacher"]
    click.echo(
        f"{found['policy']}: {found['games']:,} games ({found['capped']:,} capped) with {found['roots']:,} roots and a "
        f"mean score of {found['meanScore']:,.2f} are in {out}"
    )
    if book:
        notebook.register_corpus(book, out)


@click.command(context_settings=SHOW_DEFAULTS)
@click.argument("corpus", type=EXISTING)
@out_option
@click.option("--seed", type=Seed(), default="0x0e701e57", help="Of the first weights and the shuffling.")
@count_option("--epochs", 16, "The one with the least validation loss is kept.")
@count_option("--batch", 64, "Roots to an update.")
@click.option("--rate", type=_RATE, default=3e-4, help="Adam's step size.")
@count_option("--probe-roots", 256, "Validation roots on which the net's choices are compared with the teacher's.")
@click.option("--probe-depth", type=_DEPTH, default=3, help="The search that the probe puts the net in.")
@worker_options
def distil(corpus: Path, out: Path, threads: int | None, scheduler: str | None, **plan: Any) -> None:
    """Fit a neural leaf, the warm start, to the values in CORPUS (the folder of `teach`)."""
    from playout.drop7 import stages
    from playout.drop7.evolution import distil
    from playout.learn.workers import open_workers

    with open_workers(threads, scheduler) as workers:
        found = distil.distil(corpus, out, distil.Distilling(**plan), workers)["training"]
    best, probe = found["best"], found["probe"]
    click.echo(f"{out / stages.WARM_START} is epoch {best['epoch']}, validation loss {best['validationLoss']:.5g}.")
    for name, judged in (("it", probe), ("the fair leaf", probe["fair"])):
        click.echo(
            f"At depth {probe['depth']} {name} plays the teacher's column at {judged['top1']:.1%} of "
            f"{probe['roots']:,} roots, with a mean regret of {judged['regret']:,.0f}."
        )


@click.command(context_settings=SHOW_DEFAULTS)
@click.argument("start", type=EXISTING)
@out_option
@first_seed_option(None, "Of the games. By default 0xa52e0500, or the next after those of the run that it continues.")
@seed_count_option
@click.option("--seed", type=Seed(), help="Of selection and mutation. By default 0x0e701e58, or the earlier run's + 1.")
@count_option("--generations", 60, "In all, over all sittings.")
@click.option("--budget", type=DURATION, help="Start no generation after this long, such as 8h, over all sittings.")
@count_option("--population", 32, "Nets in a generation. Each takes about 12 MB of memory.", least=2, most=1024)
@count_option("--games", 32, "For each net in each generation.")
@click.option("--depth", type=_DEPTH, default=3, help="The search that the nets play in.")
@count_option("--elites", 4, "The fittest, which are copied unchanged.", least=0)
@count_option("--tournament", 3, "Nets drawn to choose each parent.", most=1024)
@click.option("--sigma", type=_RATE, default=0.05, help="A mutation's size, in standard deviations of its tensor.")
@count_option("--anneal", None, "Let sigma fall by a factor of e in this many generations.")
@click.option("--sigma-floor", type=_RATE, help="With --anneal, the least sigma.  [default: 0.01]")
@count_option(
    "--plateau", None, "Stop when this many generations, such as 100, show no gain on the fair leaf.", least=3
)
@count_option("--plateau-every", None, "With --plateau, generations between checks.  [default: half of them]")
@count_option("--finalists", 8, "The fittest of the last generation, which play again to choose the candidate.")
@count_option("--final-games", 128, "For each finalist.")
@worker_options
def evolve(start: Path, out: Path, threads: int | None, scheduler: str | None, **options: Any) -> None:
    """Evolve neural leaves on whole games, and freeze the winner as the candidate.

    START is the folder of `distil`, a weights file, or the folder of a finished `evolve` to continue its population.
    A file named STOP in the --out folder ends the run after the current generation.
    """
    from playout.drop7 import stages
    from playout.drop7.evolution import evolve
    from playout.learn.workers import open_workers
    from trialbook.stats.wording import counted

    plan = evolve.plan_from(options)
    with open_workers(threads, scheduler) as workers:
        analysis = evolve.evolve(evolve.read_start(start), out, plan, workers)
    found = analysis["evolution"]
    generations = counted(found["generations"], "generation")
    click.echo(
        f"{out / stages.CANDIDATE} is frozen after {generations} ({found['stoppedBy']}).\n"
        f"SHA-256 {analysis['sha256'][stages.CANDIDATE]}\n"
        f"It won with a mean of {found['winner']['meanScore']:,.2f}, which flatters it: `screen` gives a fair one."
    )


@click.command(context_settings=SHOW_DEFAULTS)
@click.argument("evolved", type=EXISTING)
@out_option
@first_seed_option("0xa5300000", "Seeds that training read are refused.")
@count_option("--games", 512, "For each arm.", envvar="TRIALBOOK_SEED_COUNT")
@click.option("--depth", type=_DEPTH, default=3, help="The search of the candidate, its ancestors and the fair leaf.")
@click.option("--reference", multiple=True, metavar="POLICY", help="A further arm, such as fair-d4s7. May be repeated.")
@worker_options
def screen(
    evolved: Path, out: Path, first_seed: int, games: int, depth: int, reference: tuple[str, ...], **workers: Any
) -> None:
    """Play the candidate in EVOLVED (the folder of `evolve`) against the fair leaf and its ancestors, once."""
    from playout.drop7.evolution.screen import screen_match
    from playout.drop7.stages import seed_range

    play_and_report(screen_match(evolved, seed_range(first_seed, games), depth, reference), out, **workers)


@click.command(context_settings=SHOW_DEFAULTS)
@click.argument("corpus", type=EXISTING)
@out_option
@click.option("--depth", type=_DEPTH, default=3, help="Of both searches.")
@count_option("--roots", 400, "Taken at even steps through the corpus.")
@worker_options
def leaf_swing(corpus: Path, out: Path, threads: int | None, scheduler: str | None, **plan: Any) -> None:
    """Measure how much of a decision the fair leaf makes, on a frozen copy of CORPUS."""
    from tabulate import tabulate

    from playout.drop7.evolution import swing
    from playout.learn.workers import open_workers

    with open_workers(threads, scheduler) as workers:
        found = swing.leaf_swing(corpus, out, swing.Swinging(**plan), workers)["leafSwing"]
    spread, agrees = found["medianSpread"], found["agreesWithTeacher"]
    lines = {
        f"roots, at depth {found['depth']}": f"{found['roots']:,}",
        "median spread with a zero leaf": f"{spread['zeroLeaf']:,.0f}",
        "median spread of the leaf term": f"{spread['leafTerm']:,.0f}",
        "the leaf's share": "none" if found["share"] is None else f"{found['share']:.2f}",
        "choice changes": f"{found['choiceChanges']:.1%}",
        "agrees with the teacher: fair leaf": f"{agrees['fair']:.1%}",
        "agrees with the teacher: zero leaf": f"{agrees['zero']:.1%}",
    }
    click.echo(tabulate(lines.items(), tablefmt="plain", colalign=("left", "right"), disable_numparse=True))


@click.command()
@click.argument("plan", type=EXISTING, required=False)
@click.option("--out", type=FOLDER, envvar="TRIALBOOK_OUT", help="Each stage gets a folder inside it.")
@click.option("--from", "earlier", type=EXISTING, envvar="TRIALBOOK_DATASET", help="A finished `evolve` to continue.")
@click.option("--experiment", metavar="EX", help="Run it as this frozen experiment, whose parameters are the plan.")
@worker_options
def pipeline(plan: Path | None, out: Path | None, earlier: Path | None, experiment: str | None, **workers: Any) -> None:
    """Verify, teach, measure the leaf's swing, distil, evolve and screen. Kill it at any time, and run it again.

    PLAN is a JSON file of the stages' options. Without it, each stage has its defaults, which take days on two cores.

    \b
      {"teach": {"depth": 4, "games": 64}, "evolve": {"depth": 2, "budget": "1h"}}
    """
    from playout.drop7.evolution import notebook, pipeline

    if experiment and (plan or out or earlier):
        raise click.UsageError("--experiment takes its plan, folder and earlier run from the protocol.")
    if experiment:
        notebook.run_experiment(experiment, pipeline.as_words(workers))
    elif out:
        pipeline.run_pipeline(_STAGES, plan, out, earlier, workers)
    else:
        raise click.UsageError("Give --out or --experiment.")


_STAGES = {str(command.name): command for command in (verify, teach, leaf_swing, distil, evolve, screen)}
COMMANDS = (pipeline, *_STAGES.values())
