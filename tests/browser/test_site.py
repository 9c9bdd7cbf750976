"""Every kind of page, in a real browser. The fixtures fail a test on any request or console error."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.conftest import REPOSITORY
from tests.trialbook.site.showcase import MARKUP, broken_links
from trialbook.records.kinds import KINDS

AXE = REPOSITORY / "node_modules" / "axe-core" / "axe.min.js"
PAGES = [
    *KINDS,
    "plain result",
    "withdrawn",
    "index.html",
    *(f"records/{name}.html" for name in ("index", "lineage", "seeds", "integrity")),
    *(
        f"{name}/index.html"
        for name in ("approaches", "approaches/depth", "log", "log/2027-01-02-busy-day", "glossary")
    ),
]
UNFOLD = "document.querySelectorAll('details').forEach((details) => { details.open = true; })"
SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def test_no_page_scrolls_sideways_on_a_phone(new_page, shown, upstream_site):
    page = new_page(width=375)
    hard = [
        "733076b5",
        "f8ce9181",
        "a76a6cf7",
        "0f47e46c",
        "3b4bf7a8",
        "4e906a6e",
        "index.html",
        "records/integrity.html",
    ]
    for url in [*map(shown.url, PAGES), *map(upstream_site.url, hard)]:
        page.goto(url)
        page.evaluate(UNFOLD)
        assert page.evaluate(SIDEWAYS) == 0, url


@pytest.mark.parametrize(("scheme", "palette"), [("light", "default"), ("dark", "slate")])
def test_axe_finds_nothing_serious(new_page, shown, scheme, palette):
    if not AXE.is_file():
        pytest.skip("axe-core is not installed: `make test` does it with npm")
    page = new_page(color_scheme=scheme, reduced_motion="reduce")
    page.add_init_script(path=AXE)

    def serious():
        violations = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
        found = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
        return [
            (page.url, item["id"], node["html"], node["failureSummary"]) for item in found for node in item["nodes"]
        ]

    findings = []
    for name in PAGES:
        page.goto(shown.url(name))
        expect(page.locator("body")).to_have_attribute("data-md-color-scheme", palette)
        findings += serious()
    page.keyboard.press("/")
    page.keyboard.type("smooth")
    expect(page.locator(".tb-search mark").first).to_be_visible()
    assert findings + serious() == []


def test_a_result_draws_its_chart_from_disk(page, shown):
    page.goto(shown.url("plain result"))
    figure = page.locator(".tb-figure[data-kind=paired]")
    figure.scroll_into_view_if_needed()
    expect(figure.locator(".bar_marks > *")).to_have_count(8)


def test_a_record_reads_without_scripts_and_in_print(new_page, shown, upstream_site):
    page = new_page(java_script_enabled=False)
    page.goto(shown.url("plain result"))
    for words in ("Supported as tested: 1 of 1", "a zebrafish of a margin", "Observed", "Referred to by"):
        expect(page.get_by_text(words).first).to_be_visible()
    expect(page.locator(".tb-search-button")).to_be_hidden()
    page.goto(shown.url("records/index.html"))
    expect(page.locator("tbody tr:visible")).to_have_count(len(list(shown.site.glob("records/json/*"))))

    page.goto(upstream_site.url("733076b5"))
    folded = page.get_by_text("stoppedOnPlateau", exact=True)
    expect(folded).to_be_hidden()
    page.set_viewport_size({"width": 720, "height": 1000})  # a sheet of A4, less its margins
    page.emulate_media(media="print")
    assert "stoppedOnPlateau" in page.locator("article").inner_text()
    expect(page.locator(".tb-sections")).to_be_hidden()
    assert page.evaluate(SIDEWAYS) == 0


def test_the_site_works_zipped_and_moved_and_from_a_servers_sub_path(new_page, shown, tmp_path):
    moved = tmp_path / "www" / "deep" / "moved é"
    shutil.unpack_archive(shutil.make_archive(tmp_path / "site", "zip", shown.site), moved)
    assert broken_links(moved) == []

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "www")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/deep/moved%20%C3%A9/"
        try:
            for root in (f"{moved.as_uri()}/", address):
                page = new_page(server=address)
                page.goto(f"{root}log/2027-01-01/index.html")
                page.keyboard.press("/")
                page.keyboard.type("zebrafish\n")
                page.wait_for_url(f"{root}records/{shown.ids['plain result']}.html")
                assert page.get_by_alt_text("A dot").evaluate("(image) => image.naturalWidth") == 120
                links = page.locator("a[href]").evaluate_all("(links) => links.map((link) => link.href)")
                assert {link for link in links if not link.startswith((root, "https://", "blob:", "data:"))} == set()
                page.get_by_role("link", name="The record’s JSON").click()
                assert shown.ids["plain result"] in page.content()
        finally:
            server.shutdown()


def test_an_index_filters_sorts_and_keeps_it_in_the_address(page, shown):
    titles = page.locator("tbody td:first-child > a")
    page.goto(shown.url("records/results.html"))
    expect(titles).to_have_count(3)
    page.select_option("[name=outcome]", "pass")
    expect(titles).to_have_text(["Smoothing beats the baseline", f"{titles.last.inner_text()}"])
    page.get_by_role("button", name="Title").click()
    assert page.url.endswith("?outcome=pass&sort=title")
    page.reload()
    expect(titles).to_contain_text([MARKUP, "Smoothing"])
    page.get_by_role("button", name="Clear").click()
    expect(titles).to_have_count(3)
    assert page.url.endswith("results.html")

    counts = {
        "tag=calm": 4,
        "approach=depth&kind=run": 2,
        "status=draft": 1,
        "tag=none": 0,
        "tier=development&kind=theory": 2,
    }
    for query, count in counts.items():
        page.goto(f"{shown.url('records/index.html')}?{query}")
        expect(titles).to_have_count(count)


def test_a_term_is_explained_by_hover_and_by_keyboard(page, shown):
    page.goto(shown.url("plain result"))
    tip, explanation = page.get_by_role("tooltip"), page.locator(".tb-explanation")
    explanation.get_by_role("link", name="detection floor").hover()
    expect(tip).to_contain_text("The smallest difference")
    page.keyboard.press("Escape")
    expect(tip).to_be_hidden()
    explanation.get_by_role("link", name="the approach").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(tip).to_have_text("The spread between repeats of a unit.")
    page.keyboard.press("Enter")
    page.wait_for_url("**/glossary/index.html#wobble-jitter")


def test_the_id_is_copied_and_exact_values_are_a_click_away(new_page, upstream_site):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(upstream_site.url("733076b5"))
    page.locator(".tb-rail").get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == upstream_site.ids["733076b5"]
    page.get_by_label("Show exact values").check()
    expect(page.get_by_role("cell", name="251667.390625")).to_be_visible()
