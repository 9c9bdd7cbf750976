"""Rows as people save them, through `compare`."""

import json
import random

import pytest

from tests.trialbook.support import trialbook

ROWS = [(arm, seed, 1000.25 + seed * gain) for arm, gain in (("new", 2.5), ("NA", 1.0)) for seed in range(1, 12)]
CLEAN = "arm,seed,score\n" + "".join(f"{arm},{seed},{score}\n" for arm, seed, score in ROWS)


@pytest.fixture
def compare(tmp_path):
    def run(content, *options, name="rows.csv", expect=0):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        arms = ("--candidate", "new", "--comparator", "NA")
        output = trialbook(tmp_path, "compare", name, *arms, "--json", *options, expect=expect)
        return output if expect else json.loads(output)

    return run


def rows_as(template):
    return "".join(template.format(arm=arm, seed=seed, score=score) + "\n" for arm, seed, score in ROWS)


SAME = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "arm,seed,score\n" + rows_as('{arm},{seed},"{score}"').replace(".", ","),
    "thousands": "arm,seed,score\n" + rows_as('{arm},{seed},"{score:,}"'),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title rows": "Results of Tuesday,,\nlab 4, 2026\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "letter case": CLEAN.upper(),
    "spaces": CLEAN.replace(",", " , "),
    "seeds as floats": "arm,seed,score\n" + rows_as("{arm},{seed}.0,{score}"),
    "seeds in hex": "arm,seed,score\n" + rows_as("{arm},{seed:#x},{score}"),
    "an index column": ",arm,seed,score\n" + rows_as("{seed},{arm},{seed},{score}"),
    "joined shards": CLEAN.replace("NA,1,", "arm,seed,score\nNA,1,"),
    "another name for the arm": CLEAN.replace("arm,", "method,"),
    "wide": "seed,new,NA\n" + "".join(f"{seed},{1000.25 + seed * 2.5},{1000.25 + seed}\n" for seed in range(1, 12)),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_file_as_people_save_it_gives_the_clean_file_s_result(compare, variant):
    clean = compare(CLEAN)
    assert clean["meanDelta"] == 9
    assert compare(SAME[variant]) == clean


def test_json_lines_and_nested_json_give_the_same(compare):
    rows = [{"arm": arm, "seed": seed, "eval": {"score": score}} for arm, seed, score in ROWS]
    assert compare("\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)), name="rows.jsonl") == compare(CLEAN)
    assert compare(json.dumps(rows), name="rows.json") == compare(CLEAN)


def test_row_order_changes_nothing(compare):
    generator = random.Random(3)
    lines = [f"{arm},{seed},{repeat},{generator.random()}\n" for arm, seed, _ in ROWS for repeat in range(5)]
    results = []
    for _ in range(4):
        generator.shuffle(lines)
        results.append(compare("arm,seed,episode,score\n" + "".join(lines), "--repeat", "episode"))
    assert results[0]["n"] == 11
    assert all(result == results[0] for result in results)


REFUSED = {
    "missing pair": (CLEAN.replace("NA,7,1007.25\n", ""), "NA has no pair for new's seed: 7."),
    "duplicate": (CLEAN + "new,3,5\n", "new has duplicate rows for seed: 3."),
    "NaN": (CLEAN.replace("1007.25", "NaN"), "NA has no number for score at seed: 7."),
    "infinity": (CLEAN.replace("1007.25", "inf"), "NA has no number for score at seed: 7."),
    "words": (CLEAN.replace("1007.25", "crashed"), "NA has no number for score at seed: 7."),
    "no unit": (CLEAN + "new,,5\n", "rows with no seed"),
    "no arm": (CLEAN + ",12,5\n", "has no arm"),
    "arms in two cases": (CLEAN.replace("new,3", "New,3"), "differ only in letter case"),
    "ambiguous comma": ("arm;seed;score\n" + rows_as("{arm};{seed};1,234"), "--decimal"),
    "ambiguous point": ("arm;seed;score\n" + rows_as("{arm};{seed};1.234"), "--decimal"),
    "mixed marks": (CLEAN.replace(",", ";").replace("1007.25", "1007,25"), "mixes decimal marks"),
    "bare decimal commas": (CLEAN.replace(".", ","), "Expected 3 fields in line 2, saw 4"),
    "rounded seeds": (CLEAN.replace("new,3,", "new,2.77E+09,"), "rounded to a float"),
    "two columns alike": ("arm,seed,score,score\n" + rows_as("{arm},{seed},{score},1"), "2 columns are called"),
    "no such column": ("arm,seed,scores,time\n" + rows_as("{arm},{seed},{score},1"), "Did you mean 'scores'?"),
    "no such arm": (CLEAN.replace("new", "news"), "Did you mean 'news'?"),
    "UTF-16": (CLEAN.encode("utf-16"), "not UTF-8"),
    "empty": ("\n", "has no rows"),
}


@pytest.mark.parametrize("variant", REFUSED)
def test_faults_are_named_and_never_dropped(compare, variant):
    content, message = REFUSED[variant]
    output = compare(content, expect=1)
    assert "rows.csv" in output
    assert message in output


def test_an_ambiguous_mark_can_be_named(compare):
    text = "arm;seed;score\nnew;1;1,234\nnew;2;1,236\nNA;1;1,000\nNA;2;1,000\n"
    assert compare(text, "--decimal", ",")["meanDelta"] == pytest.approx(0.235)
    assert compare(text, "--decimal", ".")["meanDelta"] == 235


def test_seeds_beyond_a_float_s_precision_stay_apart(compare):
    rows = [{"arm": arm, "seed": 2**63 + seed, "score": score} for arm, seed, score in ROWS]
    assert compare("\n".join(map(json.dumps, rows)), name="rows.jsonl") == compare(CLEAN)


def test_a_key_that_stands_twice_in_a_row_is_refused(compare):
    output = compare('{"arm": "new", "seed": 1, "score": 1, "score": 2}\n', name="rows.jsonl", expect=1)
    assert "line 1" in output
    assert "'score' appears twice" in output
