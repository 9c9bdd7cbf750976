import random

import pytest
from playwright.sync_api import expect

from tests.trialbook.site.showcase import MARKUP
from trialbook.site import layout
from trialbook.site.search import SearchIndex, terms_of


def opened(page, url):
    page.goto(url)
    page.keyboard.press("/")

    def search(query):
        """The file of each hit."""
        page.locator(".tb-search input").fill(query)
        page.wait_for_function(
            "(query) => document.querySelector('.tb-search [role=status]').textContent.endsWith(`“${query}”`)",
            arg=query,
        )
        return page.locator(".tb-search li a").evaluate_all(
            "(links) => links.map((link) => link.href.split('/').pop())"
        )

    return search


@pytest.fixture
def search(page, shown):
    return opened(page, shown.url("index.html"))


def test_an_id_or_its_last_eight_digits_is_the_first_hit(page, upstream_site):
    search = opened(page, upstream_site.url("index.html"))
    for ending, record_id in upstream_site.ids.items():
        assert search(record_id)[0] == search(ending.upper())[0] == f"{record_id}.html"


def test_prefixes_case_accents_chinese_and_japanese(search, page, shown):
    theory = f"{shown.ids['plain theory']}.html"
    marked = {
        "ANGSTROM": "Ångström",
        "ångs": "Ångs",
        "strasse": "Straße",
        "搜索": "搜索",
        "度搜索更": "度搜索更",
        "好": "好",
    }
    for query, mark in (marked | {"がな": "がな", "テスト": "テスト"}).items():
        assert search(query)[0] == theory
        expect(page.locator(".tb-search li:first-child strong mark")).to_have_text([mark])
    assert search("索深") == search("angstrom zebrafish") == []


def test_pages_explanations_and_terms_are_found_with_their_kind_and_a_snippet(search, page, shown):
    hit = page.locator(".tb-search li").first
    assert search("zebraf") == [f"{shown.ids['plain result']}.html"]
    expect(hit).to_contain_text("a zebrafish of a margin")
    expect(hit.locator(".tb-kind")).to_have_text("Result")
    assert search("jitter") == ["index.html#wobble-jitter"]
    expect(hit.locator(".tb-kind")).to_have_text("Term")
    assert search("further ahead")[0] == "index.html"
    expect(hit.locator(".tb-kind")).to_have_text("Approach")


def test_hits_filter_by_kind_and_follow_the_keyboard(search, page, shown):
    assert len(search("smoothing")) > 3
    page.get_by_role("button", name="Run 1").click()
    expect(page.locator(".tb-search li")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url(shown.url("plain run"))


def test_markup_in_a_record_or_a_query_stays_text(search, page):
    assert len(search(MARKUP)) == 10
    expect(page.locator(".tb-search strong").first).to_contain_text(MARKUP)
    expect(page.locator(".tb-search img")).to_have_count(0)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".tb-search li").nth(10)).to_be_visible()


def test_an_index_of_many_shards_finds_what_a_plain_scan_does(page, tmp_path):
    generator = random.Random(1)
    words = ["".join(generator.choices("abcdeéøж", k=generator.randint(2, 7))) for _ in range(20_000)]
    texts = [" ".join(generator.choices(words, k=60)) for _ in range(600)]
    index = SearchIndex()
    for number, text in enumerate(texts):
        index.add("Page", str(number), "Title", text)
    assets = tmp_path / layout.ASSETS
    (assets / "search").mkdir(parents=True)
    for name, script in index.files():
        (assets / "search" / name).write_text(script)
    assert len(list(assets.glob("search/terms-*"))) > 4
    (assets / "search.js").write_bytes((layout.PACKAGE / "assets" / "search.js").read_bytes())
    dialog = (layout.PACKAGE / "templates" / "search" / "dialog.html").read_text("utf-8")
    html = f'<meta charset="utf-8">{dialog}<script src="{layout.ASSETS}/search.js"></script>'
    (tmp_path / "index.html").write_text(html, "utf-8")

    search, terms = opened(page, (tmp_path / "index.html").as_uri()), list(map(terms_of, texts))
    for query in {word[: generator.randint(3, 7)] for word in generator.sample(words, 25)}:
        (folded,) = terms_of(query)
        expected = {str(number) for number, own in enumerate(terms) if any(term.startswith(folded) for term in own)}
        assert set(search(query)) <= expected
        expect(page.get_by_role("status")).to_contain_text(f"{len(expected)} result")
