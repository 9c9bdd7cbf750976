"""`trialbook run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trialbook.commands.options import open_notebook, records_option

if TYPE_CHECKING:
    from trialbook.records.notebook import Notebook
    from trialbook.runs.folder import Launch

_INTERRUPTED = 130
# Each option is refused beside any of the others, on which it would have no effect.
_CLASHES = {
    "collect": ("resume", "smoke", "detach", "again", "stage", "jobs", "param", "dataset"),
    "resume": ("smoke", "again"),
    "smoke": ("detach", "again"),
    "detach": ("jobs",),
}
_NEEDS = {"shards": "detach", "partial": "collect", "stopped": "resume"}


class Wrapper(click.Command):
    """All that follows `--` is the wrapped command, untouched."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[cut + 1 :]
        try:
            return super().parse_args(ctx, args[:cut])
        except click.UsageError as error:
            if cut == len(args) and (isinstance(error, click.NoSuchOption) or "extra argument" in error.message):
                raise click.UsageError(f"{error.format_message()}\nPut `--` before a command to run.", ctx) from error
            raise

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


def _parameters(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.partition("=") for text in given]
    if not all(name and equals for name, equals, _ in pairs) or len({name for name, _, _ in pairs}) < len(pairs):
        raise click.BadParameter("expected NAME=VALUE, with each name once.")
    return {name: value for name, _, value in pairs}


@click.command(cls=Wrapper)
@click.argument("experiment", required=False)
@click.option("--stage", help="The stage to run. By default, the one that is due.")
@click.option("--resume", metavar="RUN", help="Go on with a run, on the budget that is left.")
@click.option("--again", is_flag=True, help="Start a run although one is unfinished or the planned ones exist.")
@click.option("--smoke", is_flag=True, help="Try the wiring on a few harmless seeds, and record nothing.")
@click.option("--jobs", "-j", type=click.IntRange(min=1), help="Tasks at a time. By default, one for each processor.")
@click.option("--param", multiple=True, metavar="NAME=VALUE", callback=_parameters, help="A setting to record.")
@click.option(
    "--dataset",
    multiple=True,
    type=click.Path(exists=True, resolve_path=True),
    help="Where one of the protocol's datasets is. With --smoke, a stand-in for a held-out one.",
)
@click.option("--detach", is_flag=True, help="Reserve the folder and seeds for a cluster, and print the environment.")
@click.option("--shards", type=click.IntRange(1, 100_000), metavar="N", help="Expect files shard-0 to shard-(N-1).")
@click.option("--collect", metavar="RUN", help="Gather a detached run's files, and name what is missing.")
@click.option("--partial", is_flag=True, help="With --collect, close the run although shards are missing.")
@click.option("--stopped", is_flag=True, help="With --resume, state that the run has stopped on its other host.")
@records_option
@click.pass_context
def run(ctx: click.Context, experiment: str | None, records: Path | None, **options: Any) -> None:
    """Run a command for a frozen experiment, and record what happened.

    The command gets its folder and seeds in TRIALBOOK_OUT, TRIALBOOK_FIRST_SEED and TRIALBOOK_SEED_COUNT. {out} in it
    stands for the folder. With {seed} or {arm} it is run once for each, several at a time.

    \b
      trialbook run EX -- python evaluate.py
      trialbook run EX -- python train.py --seed {seed} --method {arm} --out {out}/metrics.csv
      trialbook run --resume RUN
    """
    command = ctx.meta["command"]
    _require_consistent(experiment, command, options)

    from trialbook.runs import cluster
    from trialbook.runs.folder import Launch
    from trialbook.runs.smoke import smoke

    notebook = open_notebook(records)
    launch = Launch(
        command,
        stage=options["stage"] or "",
        jobs=options["jobs"],
        detached=options["detach"],
        shards=options["shards"],
        datasets=list(options["dataset"]),
        parameters=options["param"],
    )
    if options["collect"]:
        whole = cluster.collect(notebook, notebook.find(options["collect"], "run"), partial=options["partial"])
        ctx.exit(0 if whole else 1)
    if experiment and options["smoke"]:
        smoke(notebook, notebook.find(experiment, "experiment"), launch)
    else:
        ctx.exit(_carry_out(notebook, experiment, launch, options))


def _carry_out(notebook: "Notebook", fragment: str | None, launch: "Launch", options: dict[str, Any]) -> int:
    from trialbook.runs import attempts, beginning, cluster, local, recovery

    recovery.settle_dead_runs(notebook)
    if fragment:
        experiment = notebook.find(fragment, "experiment")
        earlier = None if options["again"] else attempts.waiting_run(notebook, experiment, launch.stage)
    else:
        earlier = notebook.find(options["resume"], "run")
        if options["stopped"]:
            recovery.settle_if_dead(notebook, earlier, any_host=True)
    if earlier:
        begun = beginning.continued_run(notebook, earlier, launch)
    else:
        begun = beginning.new_run(notebook, experiment, launch, again=options["again"])
    with begun as (stage, record):
        if launch.detached:
            return 0 if cluster.detach(stage, record) else 1
        local.run_here(stage, record)
    return {"completed": 0, "waiting": 0, "interrupted": _INTERRUPTED}.get(record.data["state"], 1)


def _require_consistent(experiment: str | None, command: list[str], options: dict[str, Any]) -> None:
    for name, others in _CLASHES.items():
        if options[name] and (other := next(filter(options.get, others), None)):
            raise click.UsageError(f"--{other} cannot be used with --{name}.")
    for name, needed in _NEEDS.items():
        if options[name] and not options[needed]:
            raise click.UsageError(f"--{name} needs --{needed}.")
    if bool(experiment) == bool(options["resume"] or options["collect"]):
        raise click.UsageError(
            "Give either an experiment, or a run after --resume or --collect. A command follows `--`."
        )
    if command and options["collect"]:
        raise click.UsageError("--collect takes no command.")
    if experiment and not command and not options["detach"]:
        raise click.UsageError("Give the command to run after `--`, as in `trialbook run EX -- python script.py`.")
