import re

from tests.trialbook.site.showcase import MARKUP

BUSY_DAY = "log/2027-01-02-busy-day/index.html"


def test_an_explanation_stands_above_its_record(shown):
    page = shown.page("plain result")
    assert page.text.index("a zebrafish of a margin") < page.text.index("The technical record")
    assert page.html.count("<math") == 2
    assert {"../explanations/pictures/dot.svg", "../approaches/depth/index.html", "#limitations"} <= set(page.links)
    assert not (shown.site / "explanations" / shown.ids["plain result"]).exists()


def test_a_record_without_an_explanation_says_how_to_add_one(shown):
    assert f"no explanation yet. To add one, run trialbook explain {shown.ids['run'][-8:]}" in shown.page("run").text


def test_a_file_that_matches_no_record_is_reported(shown):
    assert "docs/explanations/RS-20200101T000000Z-deadbeef.md: It matches no record" in shown.output
    assert "RS-20200101T000000Z-deadbeef.md" in shown.page("records/integrity.html").text


def test_ids_in_prose_become_links_and_the_record_lists_the_page(shown):
    assert f"../../records/{shown.ids['theory']}.html" in shown.page(BUSY_DAY).links
    assert f"../{BUSY_DAY}" in shown.page("theory").links
    assert "Mentioned in Result Smoothing beats the baseline" in shown.page("result").text
    assert (
        f"../../records/{shown.ids['plain result']}.html#limitations" in shown.page("log/2027-01-01/index.html").links
    )


def test_an_id_in_a_code_block_is_left_alone(shown):
    assert shown.ids["draft"] in shown.page("plain result").text
    assert "Mentioned in" not in shown.page("draft").text


def test_ids_in_a_record_become_links(upstream_site):
    summary = upstream_site.page("733076b5").html.split('id="record-summary"')[1].split("<h2")[0]
    assert f'href="../records/{upstream_site.ids["f8ce9181"]}.html"' in summary
    assert 'title="Not in this notebook">RS-20260903T025751Z-6577b33e' in summary


def test_pages_that_mention_a_retracted_record_are_flagged(shown):
    flag = f"what no longer counts. {shown.ids['withdrawn']} is withdrawn: The scale was broken"
    assert flag in shown.page(BUSY_DAY).text
    assert flag in shown.page("plain result").text
    assert "no longer counts" not in shown.page("log/2027-01-01/index.html").text
    assert "This result is withdrawn and no longer counts." in shown.page("withdrawn").text


def test_home_says_what_is_learned_running_and_open(shown):
    _, learned, running, still_open = re.split(r"Learned lately| Running | Open ", shown.page("index.html").text)
    assert "Smoothing beats the baseline" in learned
    assert "A shortcut that lost" not in learned
    assert "A study under way" in running
    assert "A question still open" in still_open


def test_an_approach_gathers_its_records(shown):
    links = " ".join(shown.page("approaches/depth/index.html").links)
    assert all(shown.ids[name] in links for name in ("theory", "experiment", "run", "result", "plain result"))
    assert shown.ids["draft"] not in links
    assert "Deeper search Look further ahead. 2 experiments 2 pass" in shown.page("approaches/index.html").text


def test_the_log_tallies_callouts_with_their_figures_and_owners(shown):
    index, entry = shown.page("log/index.html"), shown.page(BUSY_DAY)
    assert "2 entries 3 positive 1 negative 1 open 1 running 1 closed 1 dead end" in index.text
    assert "dead end Finding 6 67% better Ada" in index.text
    assert index.text.index("2 Jan 2027") < index.text.index("1 Jan 2027")
    assert "negative Finding 2 Owner: Ada 27% better About" in entry.text
    assert entry.title.startswith(MARKUP)


def test_the_glossary_has_the_notebooks_terms_and_the_standard_ones(shown):
    text = shown.page("glossary/index.html").text
    assert text.index("The spread between repeats") < text.index("Detection floor")


def test_lineage_leads_from_theory_to_result_to_successor(shown):
    page = shown.page("records/lineage.html")
    family = next(part for part in page.html.split('class="tb-family') if shown.ids["theory"] in part)
    order = [family.index(f"{shown.ids[name]}.html") for name in ("theory", "experiment", "result", "plain theory")]
    assert order == sorted(order)
    assert family.count("tb-successor") == 2
    assert f"builds on result {shown.ids['result'][-8:]}" in page.text
    assert shown.ids["draft"] not in family


def test_the_ledger_counts_reads_of_overlapping_ranges(shown):
    text = shown.page("records/seeds.html").text
    assert "0 to 5 6 development 2 reads" in text
    assert "4 to 9 6 development 2 reads Read outside by" in text


def test_integrity_lists_every_warning_and_mark(shown):
    text = shown.page("records/integrity.html").text
    findings = shown.lab.findings("warning") + shown.lab.findings("mark")
    assert len(findings) > 2
    assert [finding for finding in findings if finding["message"] not in text] == []
    assert "A shortcut that lost withdrawn" in text
