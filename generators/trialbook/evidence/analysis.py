"""A protocol's contrasts and gates, applied to observations."""

from trialbook.errors import UserError
from trialbook.evidence.observations import Observations
from trialbook.records.record import Json
from trialbook.stats import contrasts, gates
from trialbook.stats.summary import summarise

_LARGEST_VALUE = 1e100  # sums of squares stay finite below this


def analyse(observations: Observations, problems: list[str], attestations: dict[str, Json], seed: int) -> Json:
    """The computed part of a result. `problems` are faults of the evidence as a whole."""
    protocol = observations.protocol
    for (metric, arm), sample in observations.samples.items():
        if any(abs(value) > _LARGEST_VALUE for value in sample.values.values()):
            raise UserError(f"{arm} has a {metric} beyond the limit of {_LARGEST_VALUE:g}. Record its logarithm.")
    arms = [
        {"arm": arm, "metric": metric, **summarise(list(sample.values.values())), **_listed(problems=sample.problems)}
        for (metric, arm), sample in observations.samples.items()
    ]
    computed = [compute_contrast(observations, contrast, seed) for contrast in protocol["contrasts"]]
    judged = [_judge(gate, arms, computed, problems, attestations) for gate in protocol["gates"]]
    return {
        "arms": arms,
        "contrasts": computed,
        "gates": judged,
        **_listed(problems=problems, otherArms=sorted(observations.rows.other_arms)),
        "outcome": gates.outcome_of(judged),
    }


def compute_contrast(observations: Observations, contrast: Json, seed: int) -> Json:
    protocol = observations.protocol
    paired = protocol["design"]["paired"]
    better = next(metric["better"] for metric in protocol["metrics"] if metric["name"] == contrast["metric"])
    alpha = gates.error_rate(contrast["level"], contrast["sides"], contrast.get("family", {"size": 1})["size"])

    def statistics(case: str | None) -> Json:
        first, second = (list(values.values()) for values in observations.compared(contrast, case))
        if paired:
            return contrasts.paired(first, second, alpha=alpha, better=better, seed=seed)
        return contrasts.unpaired(first, second, alpha=alpha, seed=seed)

    sides = {side: observations.samples[contrast["metric"], contrast[side]] for side in ("candidate", "comparator")}
    problems = [problem for sample in sides.values() for problem in sample.problems]
    for side, other in (("candidate", "comparator"), ("comparator", "candidate")):
        if paired and sides[side].values and (lacking := sides[other].values.keys() - sides[side].values.keys()):
            named = observations.name_units(lacking)
            problems.append(
                f"{contrast[side]} has no pair for {contrast[other]}'s {protocol['design']['unit']}: {named}."
            )
    cases = [{"case": case, **statistics(case)} for case in sides["candidate"].by_case if contrast["byCase"]]
    return {
        **{key: contrast[key] for key in ("name", "candidate", "comparator", "metric")},
        "better": better,
        "paired": paired,
        "level": round(1 - alpha * contrast["sides"], 12),
        "sides": contrast["sides"],
        "alpha": alpha,
        **statistics(None),
        **_listed(cases=cases, problems=problems),
    }


def _judge(gate: Json, arms: list[Json], computed: list[Json], problems: list[str], attestations: Json) -> Json:
    if "attested" in gate:
        stated = {key: gate[key] for key in ("name", "text", "role", "attested") if key in gate}
        return stated | attestations.get(gate["name"], {"status": "inconclusive"})
    if "contrast" in gate:
        inputs = [contrast for contrast in computed if contrast["name"] == gate["contrast"]]
        verdict = gates.judge_contrast(gate, *inputs)
    else:
        inputs = [arm for arm in arms if arm["metric"] == gate["metric"] and gate.get("arm", arm["arm"]) == arm["arm"]]
        verdict = gates.judge_arms(gate, inputs)
    if faults := [*problems, *(problem for item in inputs for problem in item.get("problems", []))]:
        return gate | {"status": "inconclusive", "observed": verdict["observed"], "statement": faults[0]}
    return gate | verdict


def _listed(**lists: list) -> Json:
    """Empty lists are left out of a record."""
    return {name: items for name, items in lists.items() if items}
