"""Gates and designs, through `conclude`."""

import json

import numpy as np
import pytest

from tests.trialbook.support import Lab

GAINS = [2, 3, 1, 4, 2, 3, 1, 4]  # mean 2.5, with t bounds of 1.7 and 3.3
CONTRAST = "new-vs-old"


def table(gains):
    return "arm,seed,score\n" + "".join(f"new,{seed},{10 + gain}\nold,{seed},10\n" for seed, gain in enumerate(gains))


def result_of(lab, text, *options, conclude=(), **protocol):
    experiment = lab.frozen(*options, **protocol)
    lab.run_rows(experiment, text)
    result = lab.read(lab.conclude(experiment, *conclude))
    assert lab.findings("error") == []
    return result


CASES = {
    "superiority": ({}, "pass"),
    "inside-the-bounds": ({"threshold": 2}, "inconclusive"),
    "inside-the-bounds-strictly": ({"threshold": 2, "unsettled": "fail"}, "fail"),
    "beyond-the-bounds": ({"threshold": 4}, "fail"),
    "upper-bound": ({"operator": "<", "threshold": 4}, "pass"),
    "mean-equal": ({"statistic": "mean", "operator": ">=", "threshold": 2.5}, "pass"),
    "mean-not-above": ({"statistic": "mean", "threshold": 2.5}, "fail"),
    "mean-in-band": ({"statistic": "mean", "threshold": 3, "failThreshold": 2}, "inconclusive"),
    "halves": ({"statistic": "halves", "threshold": 2}, "pass"),
    "quartile": ({"statistic": "worst-quartile", "threshold": 2}, "fail"),
    "bootstrap": ({"statistic": "bootstrap-bound", "threshold": 1.75}, "pass"),
}


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_each_kind_of_gate_reads_the_difference_as_a_gain(lab, better):
    gates = [{"name": name, "contrast": CONTRAST, **rule} for name, (rule, _) in CASES.items()]
    text = table(GAINS if better == "higher" else [-gain for gain in GAINS])
    result = result_of(lab, text, gates=gates, metrics=[{"name": "score", "better": better}])
    assert {gate["name"]: gate["status"] for gate in result["gates"]} == {name: case[1] for name, case in CASES.items()}
    assert result["contrasts"][0]["wins"] == 8
    assert (result["outcome"], result["assessment"]) == ("fail", "not-supported-as-tested")


@pytest.mark.parametrize(
    ("gains", "options", "outcome", "assessment"),
    [
        (GAINS, (), "pass", "supported-as-tested"),
        ([-gain for gain in GAINS], (), "fail", "contradicted-as-tested"),
        ([-gain for gain in GAINS], ("--margin", "4"), "pass", "supported-as-tested"),
        ([1, -1, 2, -2, 1, -1, 2, -1], (), "inconclusive", "inconclusive"),
        ([100], ("--seeds", "0-0"), "inconclusive", "inconclusive"),
        (GAINS[:7], (), "inconclusive", "inconclusive"),
    ],
    ids=["better", "worse", "non-inferior", "unresolved", "one unit", "fewer than planned"],
)
def test_the_default_gate(lab, gains, options, outcome, assessment):
    result = result_of(lab, table(gains), *options)
    assert (result["outcome"], result["assessment"]) == (outcome, assessment)


def test_reported_gates_never_decide_attested_ones_need_a_person_and_validity_gates_void(lab: Lab):
    gates = [
        {"name": "main", "contrast": CONTRAST},
        {"name": "dream", "contrast": CONTRAST, "threshold": 100, "role": "reported"},
        {"name": "sane", "attested": "The samples look sane."},
    ]
    experiment = lab.frozen(gates=gates)
    lab.run_rows(experiment, table(GAINS))
    assert "The samples look sane." in lab("conclude", experiment, expect=1)
    assert "not an attested gate" in lab("conclude", experiment, "--attest", "dream", "pass", "Honest.", expect=1)
    result = lab.read(lab.conclude(experiment, "--attest", "sane", "pass", "I read ten.", "--action", "Ship it."))
    assert [gate["status"] for gate in result["gates"]] == ["pass", "fail", "pass"]
    assert (result["outcome"], result["action"]) == ("pass", "Ship it.")
    assert lab.conclude(experiment) == result["id"]  # nothing changed, so no second result

    cap = {"name": "cap", "metric": "score", "statistic": "max", "operator": "<=", "threshold": 12, "role": "validity"}
    void = result_of(lab, table(GAINS), gates=[gates[0], cap])
    assert [part["status"] for part in void["gates"][1]["parts"]] == ["fail", "pass"]
    assert void["outcome"] == "inconclusive"


def test_the_held_out_screen_of_drop7_bench_can_be_expressed(lab, shared):
    scores = json.loads((shared / "vectors/heldout-scores.json").read_text())
    text = "arm,seed,score,illegal\n" + "".join(
        f"{arm},{seed},{score},0\n" for arm, games in scores.items() for seed, score in enumerate(games["score"])
    )
    rules = [
        {"statistic": "bootstrap-bound", "unsettled": "fail"},
        {"statistic": "t-bound", "unsettled": "fail"},
        {"statistic": "halves"},
        {"statistic": "worst-quartile", "operator": ">="},
    ]
    legal = {"name": "legal", "metric": "illegal", "statistic": "sum", "operator": "<=", "role": "validity"}
    result = result_of(
        lab,
        text,
        *("--seeds", "0-63"),
        arms=[{"name": arm} for arm in scores],
        metrics=[{"name": "score"}, {"name": "illegal"}],
        contrasts=[{"name": "main", "candidate": "candidate", "comparator": "fair-d3s7"}],
        gates=[legal, *({"name": rule["statistic"], "contrast": "main", **rule} for rule in rules)],
    )
    assert [gate["status"] for gate in result["gates"]] == ["pass", "fail", "fail", "fail", "fail"]
    assert [gate["observed"] for gate in result["gates"]] == pytest.approx(
        [0, -112089.909375, -112274.361496, -112382.5625, -17974.25]
    )


def test_the_curriculum_screen_can_be_expressed(lab):
    """Three arms, cases, repeats, a two-sided Bonferroni interval and an every-case gate."""
    differences = np.array([-11, -6, -1, -19, -7, -15, -5, 11, -3, 6, -4, -4, -3, 0, 6, -17]) / 4
    offsets = {"spines": 2, "courtyard": -2}
    text = "arm,seed,case,fight,damage\n" + "".join(
        f"{arm},{seed},{case},{fight},{20 + fight + (difference + offset if arm == 'adaptive' else shift)}\n"
        for arm, shift in (("adaptive", 0), ("uniform48", 0), ("uniform24", -2))
        for seed, difference in enumerate(differences)
        for case, offset in offsets.items()
        for fight in range(3)
    )
    against = {"candidate": "adaptive", "comparator": "uniform48", "sides": 2}
    mean = {"statistic": "mean", "operator": ">="}
    result = result_of(
        lab,
        text,
        *("--seeds", "0-15"),
        arms=[{"name": name} for name in ("adaptive", "uniform48", "uniform24")],
        metrics=[{"name": "damage", "unit": "HP"}],
        design={"case": "case", "cases": list(offsets), "repeat": "fight", "repeats": 3},
        contrasts=[
            {"name": "primary", **against, "family": {"name": "siblings", "size": 6}, "byCase": False},
            {"name": "by-case", **against},
            {"name": "probes", **against, "comparator": "uniform24"},
        ],
        gates=[
            {"name": "size", "contrast": "primary", **mean, "threshold": 3},
            {"name": "bound", "contrast": "primary", "statistic": "bootstrap-bound", "unsettled": "fail"},
            {"name": "no-collapse", "contrast": "by-case", **mean, "threshold": -6, "everyCase": True},
            {"name": "probes", "contrast": "probes", **mean},
        ],
    )
    primary, by_case, _ = result["contrasts"]
    assert primary["level"] == pytest.approx(1 - 0.05 / 6)
    assert primary["meanDelta"] == -1.125
    # The published interval came from another generator, so it agrees only to resampling error.
    assert (primary["bootstrapLower"], primary["bootstrapUpper"]) == pytest.approx((-2.42, 0.22), abs=0.08)
    assert by_case["bootstrapUpper"] < 0
    assert {case["case"]: case["meanDelta"] for case in by_case["cases"]} == {"spines": 0.875, "courtyard": -3.125}
    assert [gate["status"] for gate in result["gates"]] == ["fail", "fail", "pass", "pass"]
    assert result["gates"][2]["observed"] == -3.125
    assert result["assessment"] == "not-supported-as-tested"


def test_a_verdict_that_an_arm_s_own_values_decided_quotes_them(lab):
    experiment = lab.frozen(
        gates=[{"name": "high", "metric": "score", "arm": "new", "statistic": "mean", "threshold": 12.75}]
    )
    lab.run_rows(experiment, table(GAINS))
    assert "Not met: for new, the mean score is above 12.75 (observed 12.5)." in lab("conclude", experiment)


def test_five_unpaired_seeds_an_arm(lab):
    text = "arm,seed,score\n" + "".join(f"new,{seed},{5 + seed / 9}\nold,{seed + 9},{seed % 2}\n" for seed in range(5))
    (contrast,) = result_of(lab, text, "--unpaired", "--units", "5")["contrasts"]
    assert (contrast["nCandidate"], contrast["nComparator"], contrast["paired"]) == (5, 5, False)
    assert 4 < contrast["degreesOfFreedom"] < 8
    assert "problems" not in contrast


def test_freeze_says_how_many_units_are_needed(lab):
    experiment = lab.draft(design={"expected": {"effect": 4, "sd": 5}})
    assert "needs 12 seeds an arm; the protocol plans 8" in lab("status")
    assert "needs 12 seeds" in lab("freeze", experiment)


def test_a_verdict_quotes_the_bounds_that_decided_it(lab):
    gate = {"name": "better", "contrast": "new-vs-old", "statistic": "bootstrap-bound"}
    experiment = lab.frozen("--seeds", "0-3", gates=[gate])
    rows = "".join(f"new,{seed},{gain}\nold,{seed},0\n" for seed, gain in enumerate([1, 1, 2, 30]))
    lab.run_rows(experiment, f"arm,seed,score\n{rows}")
    assert "bootstrap bounds 1 to 22.75), so new is better" in lab("conclude", experiment)
    assert lab.read("RS-*")["contrasts"][0]["tLower"] < 0


def test_an_observed_value_is_not_rounded_onto_its_threshold(lab):
    gate = {"name": "high", "metric": "score", "arm": "new", "statistic": "mean", "operator": ">=", "threshold": 5000}
    experiment = lab.frozen("--seeds", "0-1", gates=[gate])
    lab.run_rows(experiment, "arm,seed,score\nnew,0,5000\nnew,1,4999.5\nold,0,1\nold,1,2\n")
    assert "is at least 5,000 (observed 4,999.75)" in lab("conclude", experiment)
