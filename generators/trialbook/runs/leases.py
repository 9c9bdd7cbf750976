"""Choosing seeds, and the leases that say who holds and has read them."""

import secrets
from collections.abc import Iterator

from trialbook.errors import UserError
from trialbook.records.kinds import now
from trialbook.records.notebook import Notebook
from trialbook.records.protocol import complete
from trialbook.records.record import Json, Record
from trialbook.records.seeds import SEALED_ROLES, SeedRange
from trialbook.records.writing import editing
from trialbook.runs.stage import Stage, reads

_LOWEST_FRESH = 2**20  # people try small seeds by hand, and so does --smoke
_SIGNED_LIMIT = 2**31  # what every language's generator accepts
_SMOKE_SEEDS = 2


def choose_seeds(notebook: Notebook, protocol: Json) -> list[Json]:
    """The protocol's requests, each with its `first` seed and whether that is `fresh`."""
    taken = list(_claimed(notebook))
    chosen = []
    for request in protocol["data"]["seeds"]:
        chosen.append(request | {"fresh": "first" not in request})
        if "first" not in request:
            chosen[-1]["first"] = draw_fresh(request["count"], _ranges(taken, request["space"]))
            taken.append(chosen[-1])
    return chosen


def draw_fresh(count: int, taken: list[SeedRange]) -> int:
    """A first seed below 2^31, uniform among those with room. The last is below 2^31 too wherever it can be."""
    for last_start in (_SIGNED_LIMIT - count, _SIGNED_LIMIT - 1):
        gaps = list(_free_starts(count, taken, _LOWEST_FRESH, last_start))
        if room := sum(map(len, gaps)):
            offset = secrets.randbelow(room)
            for gap in gaps:
                if offset < len(gap):
                    return gap[offset]
                offset -= len(gap)
    raise UserError(f"There is no room left for {count:,} fresh seeds. Ask for fewer, or name another seed `space`.")


def smoke_seeds(notebook: Notebook, protocol: Json) -> list[Json]:
    """A few seeds in place of each request, none of them held out anywhere in the notebook."""
    sealed = [claim for claim in _claimed(notebook) if claim["role"] in SEALED_ROLES]
    stand_ins = []
    for request in protocol["data"]["seeds"]:
        count = min(request["count"], _SMOKE_SEEDS)
        # Named seeds come first, since a script may know no others.
        lowest = SeedRange.of(request).first if "first" in request else 0
        first = next(_free_starts(count, _ranges(sealed, request["space"]), lowest, 2**65)).start
        stand_ins.append(request | {"first": first, "count": count})
    return stand_ins


def leases_of(notebook: Notebook, run: Record) -> list[Record]:
    for lease_id in run.data.get("leases", []):
        if notebook.get(lease_id, "lease") is None:
            raise UserError(f"{run.file}: its lease {lease_id} is missing or invalid. Restore it from git.")
    return [notebook.records[lease_id] for lease_id in run.data.get("leases", [])]


def seeds_of(notebook: Notebook, run: Record, protocol: Json, stage: str) -> list[Json]:
    return [lease.data for lease in leases_of(notebook, run) if reads(protocol, stage, lease.data)]


def open_leases(stage: Stage, run: Record) -> None:
    """Call it just before a command is given the stage's seeds."""
    for lease in leases_of(stage.notebook, run):
        if reads(stage.protocol, stage.launch.stage, lease.data) and "openedAt" not in lease.data:
            with editing(stage.notebook, lease) as stored:
                stored["openedAt"] = now()


def require_unshared(notebook: Notebook, others: list[Record], seeds: list[Json]) -> None:
    """Refuse seeds that one of the other runs is using now."""
    for run in others:
        if run.data["state"] not in ("running", "detached") or run.retracted:
            continue
        held = [lease.data for lease in leases_of(notebook, run)]
        for wanted in seeds:
            if any(SeedRange.of(wanted).overlaps(other) for other in _ranges(held, wanted["space"])):
                raise UserError(
                    f"{run.id} is {run.data['state']} with the seeds {SeedRange.of(wanted)}, and two runs at once "
                    f"never share a seed. Let it end, or give it up: `trialbook retract {run.short_id} --reason ...`."
                )


def _claimed(notebook: Notebook) -> Iterator[Json]:
    """Every lease, and every request of any version of any protocol, that names its seeds."""
    if broken := [finding for finding in notebook.findings if "/seeds/leases/" in finding.file and not finding.record]:
        raise UserError(f"Seeds cannot be chosen while a lease is unreadable.\n{broken[0]}")
    claims = [lease.data for lease in notebook.of_kind("lease")]
    for experiment in notebook.of_kind("experiment"):
        for holder in (experiment.data, *experiment.data.get("versions", [])):
            if holder["protocol"].get("data", {}).get("seeds"):
                claims += complete(holder["protocol"])["data"]["seeds"]
    return (claim for claim in claims if "first" in claim)


def _ranges(claims: list[Json], space: str) -> list[SeedRange]:
    return [SeedRange.of(claim) for claim in claims if claim["space"] == space]


def _free_starts(count: int, taken: list[SeedRange], lowest: int, highest: int) -> Iterator[range]:
    """The first seeds, from `lowest` to `highest`, at which `count` seeds touch none that are taken."""
    for seeds in sorted(taken, key=lambda seeds: seeds.first):
        if gap := range(lowest, min(seeds.first - count, highest) + 1):
            yield gap
        lowest = max(lowest, seeds.end)
    if lowest <= highest:
        yield range(lowest, highest + 1)
