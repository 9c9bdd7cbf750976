"""Families of records, from a theory through its experiments and results to whatever succeeded them."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from trialbook.site.catalogue import Catalogue, Entry

_RELATIONS = {"buildsOn": "builds on", "supersedes": "supersedes", "follows": "follows"}


@dataclass
class Branch:
    theory: Entry | None  # None for an experiment that tests no theory
    experiments: list[tuple[Entry, list[Entry]]]  # each with its results
    succeeds_previous: bool = False  # whether something in it comes from the branch above it

    @property
    def members(self) -> list[Entry]:
        theories = [self.theory] if self.theory else []
        return [*theories, *(entry for experiment, results in self.experiments for entry in (experiment, *results))]


@dataclass
class Lineage:
    families: list[list[Branch]] = field(default_factory=list)  # the latest first, and each from its oldest branch
    earlier: defaultdict[str, list[tuple[str, Entry]]] = field(default_factory=lambda: defaultdict(list))
    later: defaultdict[str, list[Entry]] = field(default_factory=lambda: defaultdict(list))


def trace(catalogue: Catalogue) -> Lineage:
    notebook, lineage = catalogue.notebook, Lineage()
    neighbours: defaultdict[str, list[str]] = defaultdict(list)
    members = [entry for kind in ("theory", "experiment", "result") for entry in catalogue.of_kind[kind]]
    for link in (link for entry in members for link in notebook.links(entry.id)):
        if link.target in catalogue.entries and link.field in (*_RELATIONS, "protocol.theories", "experiment"):
            neighbours[link.source].append(link.target)
            neighbours[link.target].append(link.source)
            if link.field in _RELATIONS:
                lineage.earlier[link.source].append((_RELATIONS[link.field], catalogue.entries[link.target]))
                lineage.later[link.target].append(catalogue.entries[link.source])
    seen: set[str] = set()
    for entry in catalogue.newest_first:
        if entry.kind in ("theory", "experiment") and entry.id not in seen:
            family = [entry.id]
            seen.add(entry.id)
            for member in family:  # it grows as it is walked
                fresh = [other for other in dict.fromkeys(neighbours[member]) if other not in seen]
                seen.update(fresh)
                family += fresh
            lineage.families.append(_branches(catalogue, [catalogue.entries[member] for member in family]))
    for previous, branch in (pair for branches in lineage.families for pair in pairwise(branches)):
        origins = {origin for entry in branch.members for _, origin in lineage.earlier[entry.id]}
        branch.succeeds_previous = not origins.isdisjoint(previous.members)
    return lineage


def _branches(catalogue: Catalogue, family: list[Entry]) -> list[Branch]:
    notebook, branches = catalogue.notebook, []
    for entry in sorted(family, key=lambda entry: (entry.record.created, entry.id)):
        if entry.kind == "theory":
            theory, experiments = entry, notebook.experiments_of(entry.record)
        elif entry.kind == "experiment" and not _has_theory(catalogue, entry):
            theory, experiments = None, [entry.record]
        else:
            continue
        results = [catalogue.all(notebook.results_of(experiment)) for experiment in experiments]
        branches.append(Branch(theory, list(zip(catalogue.all(experiments), results, strict=True))))
    return branches


def _has_theory(catalogue: Catalogue, experiment: Entry) -> bool:
    return any(catalogue.notebook.get(key, "theory") for key in experiment.record.data["protocol"].get("theories", []))
