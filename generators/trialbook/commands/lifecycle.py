"""`trialbook freeze`, `amend`, `explain`, `note` and `retract`."""

from pathlib import Path

import click

from trialbook.commands.options import open_notebook, records_option
from trialbook.files import shown


@click.command()
@click.argument("experiment", metavar="EX")
@records_option
def freeze(experiment: str, records: Path | None) -> None:
    """Fix an experiment's protocol, before any of its data is read."""
    from trialbook.next_steps import power_advice
    from trialbook.records import lifecycle
    from trialbook.records.protocol import complete
    from trialbook.stats.wording import gate_text

    notebook = open_notebook(records)
    record = notebook.find(experiment, "experiment")
    version = lifecycle.freeze(notebook, record)
    protocol = complete(version["protocol"])
    click.echo(f"Froze {record.id} as {version['sha256'][:12]}.")
    for gate in protocol["gates"]:
        click.echo(f"  {gate['role']} gate: {gate_text(gate, protocol['contrasts'])}")
    if advice := power_advice(protocol):
        click.echo(advice)
    click.echo(f"Commit it, then: trialbook run {record.short_id} -- COMMAND")


@click.command()
@click.argument("experiment", metavar="EX")
@click.option("--reason", required=True, help="Why the protocol changed.")
@records_option
def amend(experiment: str, reason: str, records: Path | None) -> None:
    """Freeze the edits that you made to a frozen protocol, as a new version. The old one is kept."""
    from trialbook.records import lifecycle
    from trialbook.records.protocol import amendments
    from trialbook.records.schema import brief

    notebook = open_notebook(records)
    record = notebook.find(experiment, "experiment")
    version = lifecycle.amend(notebook, record, reason)
    amendment = amendments(notebook, record)[-1]
    click.echo(f"Amended {record.id} to {version['sha256'][:12]}.")
    for change in amendment.changes:
        click.echo(f"  {change.field}: {brief(change.before)} -> {brief(change.after)}")
    if amendment.after_data:
        click.echo(
            "Data had been read. Earlier runs keep their verdict, and `conclude` shows this version as post hoc."
        )
    else:
        click.echo("No data had been read.")


@click.command()
@click.argument("record_id", metavar="ID")
@records_option
def explain(record_id: str, records: Path | None) -> None:
    """Start the Markdown page that is shown above a record."""
    from trialbook.site.starters import start_explanation

    notebook = open_notebook(records)
    click.echo(f"Write in {shown(start_explanation(notebook.docs, notebook.find(record_id)))}")


@click.command()
@click.argument("record_id", metavar="ID")
@click.argument("text")
@records_option
def note(record_id: str, text: str, records: Path | None) -> None:
    """Append a dated note to a record."""
    from trialbook.records.lifecycle import add_note

    notebook = open_notebook(records)
    record = notebook.find(record_id)
    add_note(notebook, record, text)
    click.echo(f"Added a note to {record.id}.")


@click.command()
@click.argument("record_id", metavar="ID")
@click.option("--reason", required=True, help="Why it no longer counts.")
@records_option
def retract(record_id: str, reason: str, records: Path | None) -> None:
    """Invalidate a run, withdraw a result or abandon an experiment. Its page stays."""
    from trialbook.records import lifecycle
    from trialbook.records.kinds import KINDS

    notebook = open_notebook(records)
    record = notebook.find(record_id)
    lifecycle.retract(notebook, record, reason)
    click.echo(f"{record.id} is {KINDS[record.kind].retracted}.")
    for result in notebook.referrers(record, "result", "runs"):
        click.echo(f"{result.id} rests on it, and is now shown as invalid.")
