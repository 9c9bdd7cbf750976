import html
import json
import re

import pytest

from tests.trialbook.site.showcase import MARKUP, ODD_FILE, Page, broken_links
from trialbook.records.kinds import KINDS


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def stored(built, name):
    return json.loads((built.site / "records" / "json" / f"{built.ids[name]}.json").read_bytes())


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_of_text_is_on_the_page_as_text(shown, kind):
    page, record = shown.page(kind), stored(shown, kind)
    expected = set(re.findall(r"field\d+", json.dumps(record)))
    assert len(expected) > 3
    assert [name for name in expected if f"{name} {MARKUP}" not in page.text] == []
    assert record == shown.lab.read(shown.ids[kind])


def test_no_page_lets_a_record_add_markup(shown):
    for path in shown.site.rglob("*.html"):
        assert "<img src=x" not in path.read_text("utf-8"), path
    assert shown.page("theory").title == f"{stored(shown, 'theory')['title']} - show case é"


def test_upstream_pages_hold_all_their_prose_and_every_field(upstream_site):
    assert len(upstream_site.ids) == 19
    for name in upstream_site.ids:
        page, record = upstream_site.page(name), stored(upstream_site, name)
        prose = [" ".join(leaf.split()) for leaf in leaves(record) if isinstance(leaf, str) and " " in leaf]
        assert [text for text in prose if text not in page.text] == []
        listing = re.search(r'tb-stored">.*?<pre>(.*?)</pre>', page.html, re.DOTALL)[1]
        assert json.loads(html.unescape(listing)) == record


def test_a_wall_of_text_becomes_paragraphs_under_a_short_lead(upstream_site):
    page = upstream_site.page("f8ce9181")
    hypothesis = page.html.split('id="record-hypothesis"')[1].split("<h2")[0]
    assert hypothesis.count("<p ") >= 6
    assert len(re.sub("<.*?>", "", re.search(r'class="tb-lead">(.*?)</p>', page.html)[1])) < 270


def test_nested_metrics_become_tables_with_exact_values_at_hand(upstream_site, shown):
    page = upstream_site.page("733076b5")
    assert "mean 251,667 215,389 143,674 320,108 391,907" in page.text
    floats = {repr(leaf) for leaf in leaves(stored(upstream_site, "733076b5")["metrics"]) if isinstance(leaf, float)}
    assert {exact for exact in floats if len(exact) > 8} <= set(page.numbers)
    assert "tiny 1.235e-09 huge 1,180,591,620,717,411,303,424" in shown.page("result").text


def test_a_result_opens_with_its_verdict_badges_and_marks(shown):
    opening = shown.page("result").text.split("The technical record")[0]
    assert "Supported as tested: 2 of 2 deciding gates passed (1 attested, not computed)" in opening
    assert "Status current Validity valid Outcome pass Evidence tier development Data role development" in opening
    assert "Preregistered by outside registration Recomputed yes" in opening
    assert "Amended after data." in opening
    assert "Budget overrun." in opening


def test_a_result_shows_gates_against_thresholds_and_budgets(shown):
    text = shown.page("result").text
    assert "reported only, never deciding Observed 2 Needed ≤ 9" in text
    assert "Observed 2 Needed ≤ 1.23456789" in text.split("Post hoc reading")[1]
    assert text.split("Budget by arm")[1].split("Post hoc")[0].count(f"{MARKUP} 12") == 2


def test_preregistered_says_what_backs_it(shown, upstream_site):
    assert "By the author’s clock alone" in shown.page("plain result").text
    assert "By an outside registration" in shown.page("run").text
    assert "Preregistered no" in shown.page("draft").text
    assert "Preregistered no" in upstream_site.page("48e4df54").text  # it began before its experiment existed


def test_an_experiment_shows_its_hash_amendments_and_results(shown):
    text = shown.page("experiment").text
    assert stored(shown, "experiment")["versions"][1]["sha256"] in text
    assert "after data was read" in text
    assert "gates[2].threshold Was 9 Now 1.23456789" in text
    assert "Supported as tested" in text.split("Protocol hash and amendments")[1]


def test_a_theory_lists_its_experiments_with_their_outcomes(shown):
    text = shown.page("plain theory").text.split("Assessment and evidence")[1]
    assert "Experiment Smoothing beats the baseline concluded pass" in text


def test_a_run_shows_its_commit_and_each_stage(shown):
    text = shown.page("run").text
    assert "main completed 1 h 2 min 2e-05 s 3.0 MiB" in text
    assert "c0" * 20 in text
    assert "Commit Unknown" in shown.page("plain run").text


def test_the_rail_links_both_ways(shown):
    rail = shown.page("experiment").html.split('class="tb-rail')[1:]
    outgoing, incoming = "".join(rail).split("Referred to by")
    assert f"{shown.ids['theory']}.html" in outgoing
    assert all(f"{shown.ids[name]}.html" in incoming for name in ("run", "result", "lease"))
    assert "../approaches/depth/index.html" in shown.page("run").links  # inherited from the theory


def test_artifacts_are_published_and_none_can_run_as_a_page(shown):
    folder = shown.site / "records" / "artifacts" / shown.ids["run"]
    assert {path.name for path in folder.iterdir()} == {"rows.jsonl", f"{ODD_FILE}.txt"}
    assert f"../records/artifacts/{shown.ids['run']}/rows.jsonl" in shown.page("result").links


def test_no_link_or_anchor_is_broken_and_no_anchor_stands_twice(shown, upstream_site):
    assert broken_links(shown.site) == broken_links(upstream_site.site) == []
    for path in shown.site.rglob("*.html"):
        anchors = [anchor for anchor in Page(path).anchors if not anchor.startswith("__")]
        assert len(anchors) == len(set(anchors)), path


def test_the_crawler_can_fail(tmp_path):
    (tmp_path / "a.html").write_text('<a href="b.html"></a><a href="#nowhere"></a><a id="top" href="a.html#top"></a>')
    assert sorted(link for _, link in broken_links(tmp_path)) == ["#nowhere", "b.html"]
