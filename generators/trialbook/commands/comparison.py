"""The options that describe a comparison, shared by `new experiment`, `import` and `compare`."""

from typing import TYPE_CHECKING, Any

import click

from trialbook.commands.options import options
from trialbook.records.record import without_blanks

if TYPE_CHECKING:
    import pandas as pd

comparison_options = options(
    click.option("--candidate", help="The arm under test."),
    click.option("--comparator", multiple=True, help="The arm to compare it with. May be repeated."),
    click.option("--metric", multiple=True, help="The column to compare (default: score). Further ones are reported."),
    click.option("--lower-is-better", is_flag=True, help="For a first metric such as loss or time."),
    click.option("--unit", help="The column of the independent unit (default: seed)."),
    click.option("--arm", help="The column that names the arm (default: arm)."),
    click.option("--wide", is_flag=True, help="Each arm has a column of its own, under its name."),
    click.option("--unpaired", is_flag=True, help="The arms' units are unrelated: use Welch's bound."),
    click.option("--repeat", help="The column that tells repeats of a unit apart. Repeats are averaged."),
    click.option("--case", help="The column of cases, each of which is also reported alone."),
    click.option(
        "--level", type=click.FloatRange(0.5, 1, max_open=True), help="Of each one-sided bound (default: 0.95)."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file cannot tell."),
)


def protocol_from(
    candidate: str | None,
    comparator: tuple[str, ...],
    metric: tuple[str, ...],
    lower_is_better: bool,
    unit: str | None,
    arm: str | None,
    wide: bool,
    unpaired: bool,
    repeat: str | None,
    case: str | None,
    level: float | None,
    decimal: str | None,
    margin: float | None = None,
) -> dict[str, Any]:
    """A protocol with a contrast and the default gate for each comparator. It holds only what was asked for."""
    if not candidate or not comparator:
        raise click.UsageError("Name the arms with --candidate and --comparator.")
    if candidate in comparator:
        raise click.UsageError(f"{candidate!r} cannot be compared with itself.")
    if wide and (arm or len(metric) > 1):
        raise click.UsageError("With --wide there is one metric, and no --arm column.")
    primary, *secondary = metric or ["score"]
    others = list(dict.fromkeys(comparator))
    contrasts = [
        {"name": f"{candidate}-vs-{other}", "candidate": candidate, "comparator": other, "level": level}
        for other in others
    ]
    threshold = -margin if margin else 0
    gate = {"statistic": "t-bound", "operator": ">", "threshold": threshold}
    verb = "matches" if margin else "beats"
    return without_blanks(
        {
            "arms": [{"name": name} for name in (candidate, *others)],
            "metrics": [
                {"name": primary, "better": "lower" if lower_is_better else "higher"},
                *({"name": name} for name in secondary),
            ],
            "design": {"unit": unit or "seed", "paired": not unpaired, "repeat": repeat, "case": case},
            "rows": {"columns": {"arm": arm, primary: "{arm}" if wide else None}, "decimal": decimal},
            "contrasts": contrasts,
            "gates": [{"name": f"{verb}-{item['comparator']}", "contrast": item["name"], **gate} for item in contrasts],
        }
    )


def protocol_for_table(table: "pd.DataFrame", **given: Any) -> dict[str, Any]:
    """As `protocol_from`, with the defaults that a table in hand makes plain."""
    from trialbook.evidence.sources import is_mlflow
    from trialbook.tables import matching_columns

    def has(name: str | None) -> bool:
        return bool(name and matching_columns(table.columns, name))

    if not given["arm"] and not has("arm"):
        if all(map(has, [given["candidate"], *given["comparator"]])):
            given["wide"] = True
        elif holders := [
            name for name in table if {given["candidate"], *given["comparator"]} <= set(table[name].map(str))
        ]:
            given["arm"] = holders[0]
    if is_mlflow(table) and not given["unit"] and not has("seed"):
        given |= {"unit": "run_id", "unpaired": True}
    if not given["metric"] and not given["wide"] and not has("score"):
        labels = [given["arm"] or "arm", given["unit"] or "seed", given["case"] or "", given["repeat"] or ""]
        taken = {column for name in labels for column in matching_columns(table.columns, name)}
        others = [name for name in table.columns if name.startswith("metrics.") or not is_mlflow(table)]
        if len(candidates := [name.removeprefix("metrics.") for name in others if name not in taken]) == 1:
            given["metric"] = tuple(candidates)
    return protocol_from(**given)
