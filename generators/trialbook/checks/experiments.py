"""A frozen protocol stays as it was frozen."""

from collections import defaultdict
from collections.abc import Iterator

from trialbook.findings import Finding
from trialbook.records.changes import differences
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import amendments, complete, protocol_hash
from trialbook.records.record import Record
from trialbook.records.schema import brief
from trialbook.stats.wording import counted


def check_experiment(notebook: Notebook, experiment: Record) -> Iterator[Finding]:
    versions = experiment.data.get("versions")
    if not versions:
        return
    for index, version in enumerate(versions):
        found = protocol_hash(version["protocol"])
        if found != version["sha256"]:
            message = f"This frozen version hashes to {found[:12]}, expected {version['sha256'][:12]}."
            remedy = f"Restore it from git, or abandon the experiment: `trialbook retract {experiment.short_id}`."
            yield experiment.finding("error", "protocol-edited", f"versions[{index}]", message, remedy)
    for change in differences(versions[-1]["protocol"], experiment.data["protocol"], ("protocol",)):
        message = f"Found {brief(change.after)}, but it was frozen as {brief(change.before)}."
        remedy = f"Undo the edit, or record it: `trialbook amend {experiment.short_id} --reason ...`."
        yield experiment.finding("error", "protocol-edited", change.field, message, remedy)
    for index, amendment in enumerate(amendments(notebook, experiment), 1):
        if amendment.after_data:
            message = f"Amendment {index} was made after data had been read. Earlier runs keep their own version."
            yield experiment.finding("mark", "amended-after-data", f"versions[{index}]", message)
    planned = complete(versions[-1]["protocol"])["design"]["runs"]
    attempts = len(attempts_at(notebook, experiment))
    if attempts > planned:
        message = f"It has had {counted(attempts, 'run')}, and the protocol plans {planned}."
        yield experiment.finding("mark", "extra-runs", "", message)


def attempts_at(notebook: Notebook, experiment: Record) -> list[str]:
    """The ids of all its runs, including those that a later run remembers but whose record has gone."""
    runs = notebook.runs_of(experiment)
    return sorted({run.id for run in runs} | {earlier for run in runs for earlier in run.data.get("earlierRuns", [])})


def check_families(notebook: Notebook) -> Iterator[Finding]:
    """A Bonferroni correction holds only while the family has no more members than each was corrected for."""
    members: defaultdict[str, list[tuple[Record, int]]] = defaultdict(list)
    for experiment in notebook.of_kind("experiment"):
        # An experiment abandoned before any run tested nothing.
        if experiment.data.get("versions") and (notebook.runs_of(experiment) or not experiment.retracted):
            for contrast in experiment.data["versions"][-1]["protocol"].get("contrasts", []):
                if "family" in contrast:
                    members[contrast["family"]["name"]].append((experiment, contrast["family"]["size"]))
    for name, family in members.items():
        for experiment, size in dict.fromkeys(family):
            if size < len(family):
                message = f"The family {name!r} has {len(family)} contrasts, and its bounds were corrected for {size}."
                yield experiment.finding("mark", "family-overfull", "protocol.contrasts", message)
