"""`trialbook compare` and `trialbook power`: statistics without a notebook."""

import json
from pathlib import Path
from typing import Any

import click

from trialbook.commands.comparison import comparison_options, protocol_for_table
from trialbook.errors import UserError
from trialbook.records.record import Json


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@comparison_options
@click.option("--json", "as_json", is_flag=True, help="Print the contrast as one JSON object.")
def compare(file: Path, as_json: bool, **given: Any) -> None:
    """Compare two arms in a FILE of rows, with the statistics that `conclude` uses. Nothing is written."""
    from tabulate import tabulate

    from trialbook.evidence.analysis import analyse
    from trialbook.evidence.sources import observe_source, open_source
    from trialbook.stats.bootstrap import SEED
    from trialbook.stats.wording import contrast_sentence, readable

    if as_json and len(given["comparator"]) > 1:
        raise click.UsageError("--json prints one contrast, so give one --comparator.")
    if len(given["metric"]) > 1:
        raise click.UsageError("Give one --metric.")
    with open_source(file) as source:
        observations = observe_source(source, protocol_for_table(source.table, **given))
    for limitation in source.limitations:
        click.echo(limitation, err=True)
    analysis = analyse(observations, [], {}, SEED)
    if problems := dict.fromkeys(text for contrast in analysis["contrasts"] for text in contrast.get("problems", [])):
        listed = "".join(f"\n  {problem}" for problem in problems)
        hint = "Correct the rows. If the arms' units are unrelated, use --unpaired; if rows are repeats, --repeat."
        raise UserError(f"{file}: the rows cannot be compared as they are:{listed}\n{hint}")
    if as_json:
        click.echo(json.dumps(_with_level_in_keys(*analysis["contrasts"]), indent=2))
        return
    columns = ["n", "mean", "sd", "min", "median", "max"]
    arms = [[arm["arm"], *(readable(arm[key]) for key in columns)] for arm in analysis["arms"]]
    click.echo(tabulate(arms, ["arm", *columns], disable_numparse=True, colalign=["left", *["right"] * len(columns)]))
    for contrast in analysis["contrasts"]:
        click.echo(f"\n{contrast_sentence(contrast, observations.protocol['design']['unit'])}")
        if "bootstrapLower" in contrast:
            bounds = " to ".join(readable(contrast[key]) for key in ("bootstrapLower", "bootstrapUpper"))
            click.echo(f"  bootstrap bounds {bounds}; detection floor {readable(contrast['detectionFloor'])}")
        if contrast["paired"]:
            click.echo(f"  wins, ties, losses: {contrast['wins']}, {contrast['ties']}, {contrast['losses']}")
        for case in contrast.get("cases", []):
            bounds = " to ".join(readable(case.get(key)) for key in ("tLower", "tUpper"))
            click.echo(f"  {case['case']}: {readable(case['meanDelta'], signed=True)} ({bounds})")


def _with_level_in_keys(contrast: Json) -> Json:
    """Adds the names that drop7-bench's reports use, such as bootstrapLower95."""
    level = f"{100 * contrast['level']:g}"
    names = {f"studentT{side}{level}": f"t{side}" for side in ("Lower", "Upper")}
    names |= {f"bootstrap{side}{level}": f"bootstrap{side}" for side in ("Lower", "Upper")}
    names |= {"studentTQuantile": "tQuantile"}
    names |= {key: key for key in ("detectionFloor", "firstHalfMeanDelta", "secondHalfMeanDelta")}
    return contrast | {theirs: contrast.get(ours) for theirs, ours in names.items()}


@click.command()
@click.option(
    "--effect", type=click.FloatRange(0, min_open=True), required=True, help="The smallest gain worth finding."
)
@click.option(
    "--sd",
    type=click.FloatRange(0, min_open=True),
    required=True,
    help="The standard deviation of a paired difference (pairedSd of a pilot), or within an arm if unpaired.",
)
@click.option("--unpaired", is_flag=True, help="The arms' units are unrelated.")
@click.option("--level", type=click.FloatRange(0.5, 1, max_open=True), default=0.95, show_default=True)
@click.option("--power", type=click.FloatRange(0.5, 1, max_open=True), default=0.8, show_default=True)
def power(effect: float, sd: float, unpaired: bool, level: float, power: float) -> None:
    """Say how many units the default gate needs to find an effect."""
    from trialbook.stats.power import MOST_UNITS, units_needed

    needed = units_needed(effect, sd, paired=not unpaired, alpha=1 - level, power=power)
    count = f"{'More than ' if needed >= MOST_UNITS else ''}{needed:,}"
    click.echo(
        f"{count} units in each arm find a gain of {effect:g} with {power:.0%} power, at one-sided {100 * level:g}%."
    )
