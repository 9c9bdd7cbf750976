import json
import tracemalloc

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from tests.trialbook.support import trialbook
from trialbook.stats import bootstrap, contrasts, gates
from trialbook.stats.power import units_needed
from trialbook.stats.wording import contrast_sentence, readable

DEFAULT_GATE = {
    "statistic": "t-bound",
    "operator": ">",
    "threshold": 0,
    "unsettled": "inconclusive",
    "everyCase": False,
}


def test_compare_gives_the_published_paired_statistics(shared, tmp_path):
    scores = json.loads((shared / "vectors/heldout-scores.json").read_text())
    published = json.loads((shared / "vectors/paired-stats.json").read_text())["contrasts"]
    rows = [
        {"arm": arm, "seed": hex(0xA52EA000 + game), "score": score, "moves": moves}
        for arm, games in scores.items()
        for game, (score, moves) in enumerate(zip(games["score"], games["moves"], strict=True))
    ]
    (tmp_path / "games.jsonl").write_text("".join(json.dumps(row) + "\n" for row in reversed(rows)))
    assert len(published) == 4
    for contrast in published.values():
        for metric, block in (("score", "pairedScore"), ("moves", "pairedMoves")):
            arms = ["--candidate", contrast["candidate"], "--comparator", contrast["reference"]]
            ours = json.loads(trialbook(tmp_path, "compare", "games.jsonl", *arms, "--metric", metric, "--json"))
            for key, value in contrast[block].items():
                assert ours[key] == pytest.approx(value, rel=1e-9), key


@pytest.mark.parametrize("sizes", [(64,), (7,), (5, 9), (300_001,)])
def test_resampling_equals_numpy_s_bounded_integers(sizes):
    # At 300,001 about one word in 28,000 is rejected, and each block holds an odd number of words.
    resamples = 3 if sizes[0] > 1000 else 4001
    blocks = list(bootstrap.index_blocks(sizes, resamples, 7))
    generator = np.random.default_rng(7)
    for which, n in enumerate(sizes):
        ours = np.concatenate([block for index, block in blocks if index == which])
        assert np.array_equal(ours, generator.integers(0, n, (resamples, n)))


@given(st.integers(0, 2**32), st.integers(2, 30), st.integers(2, 30), st.sampled_from([0.1, 0.05, 0.004]))
def test_t_bounds_equal_scipy_s(seed, n, m, alpha):
    generator = np.random.default_rng(seed)
    a, b, c = generator.normal(1, 2, n), generator.normal(0, 1, n), generator.normal(0, 5, m)
    for ours, test in (
        (contrasts.paired(a, b, alpha=alpha), scipy.stats.ttest_rel(a, b)),
        (contrasts.unpaired(a, c, alpha=alpha), scipy.stats.ttest_ind(a, c, equal_var=False)),
    ):
        assert (ours["tLower"], ours["tUpper"]) == pytest.approx(tuple(test.confidence_interval(1 - 2 * alpha)))


@pytest.mark.parametrize("compare", [contrasts.paired, contrasts.unpaired])
def test_the_default_gate_passes_falsely_one_time_in_twenty_and_the_bootstrap_more_often(compare, monkeypatch):
    monkeypatch.setattr(contrasts, "resample_count", lambda n: 1000)
    generator, trials = np.random.default_rng(2027), 2000
    passes = {"t-bound": 0, "bootstrap-bound": 0}
    for _ in range(trials):
        contrast = compare(*generator.normal(size=(2, 5))) | {"better": "higher"}
        for statistic in passes:
            passes[statistic] += (
                gates.judge_contrast(DEFAULT_GATE | {"statistic": statistic}, contrast)["status"] == "pass"
            )
    assert 0.035 < passes["t-bound"] / trials < 0.062
    assert passes["bootstrap-bound"] / trials > 0.075


@pytest.mark.parametrize("paired", [True, False])
def test_the_units_needed_give_that_power(paired):
    n = units_needed(0.8, 1, paired=paired)
    assert n == (12 if paired else 21)  # Cohen's tables, for d = 0.8 at a one-sided 5%
    generator = np.random.default_rng(1)
    gains, others = generator.normal(0.8, 1, (4000, n)), generator.normal(0, 1, (4000, n))
    one_sided = {"axis": 1, "alternative": "greater"}
    test = (
        scipy.stats.ttest_1samp(gains, 0, **one_sided) if paired else scipy.stats.ttest_ind(gains, others, **one_sided)
    )
    assert 0.79 < (test.pvalue < 0.05).mean() < 0.85


def test_power_command(tmp_path):
    assert trialbook(tmp_path, "power", "--effect", "4", "--sd", "5").startswith("12 units")
    assert trialbook(tmp_path, "power", "--effect", "1e9", "--sd", "1").startswith("2 units")


def test_a_contrast_of_100_000_units_takes_little_memory(tmp_path):
    scores = np.random.default_rng(0).normal(size=(2, 100_000))
    lines = (f"{arm},{seed},{score}" for arm, row in zip("ab", scores, strict=True) for seed, score in enumerate(row))
    (tmp_path / "rows.csv").write_text("arm,seed,score\n" + "\n".join(lines))
    tracemalloc.start()
    output = trialbook(tmp_path, "compare", "rows.csv", "--candidate", "a", "--comparator", "b", "--json")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    contrast = json.loads(output)
    assert contrast["n"] == 100_000
    assert contrast["bootstrapLower95"] == pytest.approx(contrast["tLower"], abs=contrast["standardError"] / 5)
    assert peak < 300e6  # the interpreter and its libraries take about 120 MB more


def test_a_difference_below_the_floor_is_not_called_no_difference():
    names = {"candidate": "a", "comparator": "b", "metric": "score", "better": "higher", "level": 0.95, "sides": 1}
    sentence = contrast_sentence(names | {"paired": True} | contrasts.paired([1, 5, 2, 7], [2, 3, 4, 5]))
    assert "below the detection floor" in sentence
    assert "cannot tell" in sentence
    assert "no difference" not in sentence


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300, allow_subnormal=False))
def test_readable_numbers_keep_three_digits_and_never_round_to_zero(value):
    assert float(readable(value).replace(",", "")) == pytest.approx(value, rel=1e-3, abs=0)
