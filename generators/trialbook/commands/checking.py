"""`trialbook check` and `trialbook status`."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import click

from trialbook.commands.options import open_notebook, records_option
from trialbook.errors import UserError

_COLOURS = {"warning": None, "mark": "yellow", "error": "red"}  # errors come last, where the eye lands


@click.command()
@records_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.pass_context
def check(context: click.Context, records: Path | None, as_json: bool) -> None:
    """Check every record against its schema, the others and its evidence, and what the pages quote.

    Exits with 0 if there is no error, 1 if there is one, and 2 on bad usage. Marks and warnings are not errors.
    """
    from trialbook.checks.audit import audit
    from trialbook.site.page_checks import check_pages
    from trialbook.stats.wording import counted

    try:
        notebook = open_notebook(records)
    except UserError as error:
        raise click.UsageError(error.message) from error
    report = audit(notebook)
    report.add(check_pages(notebook))
    findings = sorted(report.findings, key=lambda finding: list(_COLOURS).index(finding.severity))
    counts = Counter(finding.severity for finding in findings)
    intact = [record for record in notebook.of_kind("experiment") if record.id not in report.contradicted]
    hashes = sum(len(record.data.get("versions", [])) for record in intact)
    recomputed = sum(bool(report.standing(result.id).recomputed) for result in notebook.of_kind("result"))
    if as_json:
        totals = {"records": len(notebook.records), "protocolHashesVerified": hashes, "resultsRecomputed": recomputed}
        totals |= {f"{severity}s": counts[severity] for severity in ("error", "mark", "warning")}
        click.echo(json.dumps({**totals, "findings": [asdict(finding) for finding in findings]}, indent=2))
    else:
        for finding in findings:
            click.secho(str(finding), fg=_COLOURS[finding.severity])
        click.echo(
            f"{counted(len(notebook.records), 'record')}: {counted(hashes, 'protocol hash')} verified, "
            f"{counted(recomputed, 'result')} recomputed; "
            + ", ".join(counted(counts[severity], severity) for severity in ("error", "mark", "warning"))
        )
    context.exit(1 if counts["error"] else 0)


@click.command()
@records_option
def status(records: Path | None) -> None:
    """Say what each open experiment needs next."""
    from trialbook.checks.audit import audit
    from trialbook.next_steps import next_step
    from trialbook.runs.recovery import settle_dead_runs
    from trialbook.stats.wording import counted

    notebook = open_notebook(records)
    settle_dead_runs(notebook)
    report = audit(notebook)
    experiments = notebook.of_kind("experiment")
    steps = {experiment: step for experiment in experiments if (step := next_step(report, experiment))}
    for experiment, step in steps.items():
        click.echo(f"{experiment.id}  [{report.standing(experiment.id).status}]  {experiment.title}\n  {step}")
    click.echo(f"{len(steps)} of {counted(len(experiments), 'experiment')} open.")
    if not experiments:
        click.echo("Start one with `trialbook new experiment`, or bring in finished work with `trialbook import`.")
    if report.errors:
        click.echo(f"`trialbook check` lists {counted(len(report.errors), 'error')}.")
