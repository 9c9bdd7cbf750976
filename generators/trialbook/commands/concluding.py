"""`trialbook conclude` and `trialbook import`."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from trialbook.commands.comparison import comparison_options
from trialbook.commands.options import author_options, authors_from, filing_options, open_notebook, records_option
from trialbook.errors import UserError
from trialbook.files import shown
from trialbook.records.record import without_blanks


@click.command()
@click.argument("experiment", metavar="EX")
@click.option("--summary", help="The finding in your words. The verdict itself is computed.")
@click.option("--action", help="What you will do about it.")
@click.option("--limitation", multiple=True, help="Something that it does not show. May be repeated.")
@click.option(
    "--attest",
    multiple=True,
    type=(str, click.Choice(["pass", "fail", "inconclusive"]), str),
    metavar="GATE pass|fail|inconclusive TEXT",
    help="Your judgement of an attested gate, and what you saw.",
)
@click.option("--exclude", multiple=True, type=(str, str), metavar="RUN REASON", help="Leave a run out, and say why.")
@click.option("--include", multiple=True, metavar="RUN", help="Use a run that did not finish, or was left out before.")
@author_options
@records_option
def conclude(experiment: str, **given: Any) -> None:
    """Compute an experiment's result from its rows. Concluding again replaces the result, and keeps the old one."""
    from trialbook.checks.audit import audit
    from trialbook.evidence import concluding
    from trialbook.records.protocol import protocol_of
    from trialbook.runs.recovery import settle_dead_runs
    from trialbook.stats.wording import gate_text, observed_text, verdict_sentence

    notebook = open_notebook(given["records"])
    settle_dead_runs(notebook)
    prose = {"summary": given["summary"], "action": given["action"], "limitations": given["limitation"]}
    judgement = concluding.Judgement(
        include=[notebook.find(run, "run").id for run in given["include"]],
        exclude={notebook.find(run, "run").id: reason for run, reason in given["exclude"]},
        attestations={name: {"status": status, "statement": text} for name, status, text in given["attest"]},
        fields=without_blanks(prose | {"authors": authors_from(given["author"], given["author_kind"])}),
    )
    result, is_new = concluding.conclude(notebook, notebook.find(experiment, "experiment"), judgement)
    protocol = protocol_of(notebook, result)
    assert protocol is not None
    click.echo(verdict_sentence(result.data, protocol["design"]["unit"]))
    for label, part in (("", result.data), ("post hoc, ", result.data.get("postHoc", {}))):
        for gate in part.get("gates", []):
            seen = "attested" if "attested" in gate else f"observed {observed_text(gate)}"
            role = "" if gate["role"] == "deciding" else f"{gate['role']}, "
            click.echo(f"  {gate['status']:<12}  {gate_text(gate, part['contrasts'])} ({label}{role}{seen})")
    holders = [result.data, *result.data["arms"], *result.data["contrasts"]]
    for problem in dict.fromkeys(problem for holder in holders for problem in holder.get("problems", [])):
        click.secho(f"  problem: {problem}", fg="yellow")
    report = audit(notebook)
    for finding in report.about(result.id):
        click.secho(f"  {finding.severity}: {finding.message}", fg="yellow")
    click.echo(
        f"{'Created' if is_new else 'Unchanged:'} {shown(result.path)} (tier: {report.standing(result.id).tier})"
    )


@click.command("import")
@click.argument("sources", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@comparison_options
@click.option("--title", help="By default, the arms and the file's name.")
@click.option(
    "--date", type=click.DateTime(), help="When the work was done, in UTC. By default, from the data or file."
)
@click.option("--theory", multiple=True, metavar="TH", help="A theory that the work bears on.")
@filing_options
@author_options
@records_option
@click.pass_context
def import_rows(
    context: click.Context, sources: tuple[Path, ...], title: str | None, date: datetime | None, **given: Any
) -> None:
    """Turn finished work into results, marked retrospective.

    Each FILE is a CSV or JSON Lines file, an MLflow export, or a folder that `playout --out` wrote.
    """
    from trialbook.commands.comparison import protocol_for_table
    from trialbook.evidence.importing import import_source
    from trialbook.evidence.sources import open_source

    notebook = open_notebook(given.pop("records"))
    theories = [notebook.find(theory, "theory").id for theory in given.pop("theory")]
    authors = authors_from(given.pop("author"), given.pop("author_kind"))
    fields = without_blanks({"tags": given.pop("tag"), "approach": given.pop("approach"), "authors": authors})
    failures = 0
    for path in sources:
        try:
            with open_source(path) as source:
                protocol = protocol_for_table(source.table, **given) | without_blanks({"theories": theories})
                arms = f"{given['candidate']} against {' and '.join(given['comparator'])}"
                name = title if title and len(sources) == 1 else f"{title or arms}: {source.stem}"
                result, is_new = import_source(notebook, source, protocol, fields | {"title": name}, date)
            click.echo(
                f"{path}: {result.data['outcome']}, {'imported' if is_new else 'already imported'} as {result.id}"
            )
        except UserError as error:  # one bad file does not hold up the other thirty-nine
            error.show()
            failures += 1
    context.exit(1 if failures else 0)
