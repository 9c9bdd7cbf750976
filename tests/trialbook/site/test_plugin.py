import os
import shutil
import socket
import subprocess
import sys
import time
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.trialbook.site.showcase import Page, broken_links, write
from tests.trialbook.support import BIN, ENVIRONMENT, Lab, shell
from trialbook.errors import UserError
from trialbook.records.kinds import KINDS
from trialbook.records.notebook import load_notebook
from trialbook.site import starters


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_second_build_elsewhere_on_another_day_is_byte_identical_and_loads_no_numba(shown, tmp_path):
    copy = shutil.copytree(shown.lab.root, tmp_path / "copy", ignore=shutil.ignore_patterns("site"))
    elsewhere = {"PYTHONHASHSEED": "7", "SOURCE_DATE_EPOCH": "86400", "TZ": "Asia/Tokyo"}
    output = shell(copy, sys.executable, "-X", "importtime", "-m", "mkdocs", "build", "--strict", **elsewhere)
    first, second = contents(shown.site), contents(copy / "site")
    assert [path for path in first.keys() | second.keys() if first.get(path) != second.get(path)] == []
    assert "trialbook.site.build" in output
    assert "numba" not in output


def test_an_invalid_record_stops_the_build_and_leaves_the_last_site(lab):
    lab.build()
    assert broken_links(lab.root / "site") == []
    assert not (lab.root / "site" / "sitemap.xml").exists()
    theory = lab.new("theory", "A claim")
    with lab.editing(theory) as record:
        record["mechanizm"] = "Misspelt"
    output = lab.build(expect=None)
    assert f"records/theories/{theory}.json: mechanizm: There is no such field. Did you mean 'mechanism'?" in output
    assert (lab.root / "site" / "index.html").is_file()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[gone](record:0badf00d)", "docs/page.md: A link leads nowhere"),
        (b"{{ value RS-0badf00d outcome }}", "docs/page.md"),
        (b"$x^$ is wrong", "docs/page.md: cannot read the formula 'x^'"),
        ("café".encode("cp1252"), "page.md: not UTF-8 at byte 3"),
    ],
)
def test_a_faulty_page_stops_the_build_with_its_name(lab, content, message):
    (lab.root / "docs" / "page.md").write_bytes(content)
    assert message in lab.build(expect=None)


def test_check_finds_what_would_stop_the_build_in_the_pages_that_it_builds(lab):
    _, _, result = lab.study()
    (lab.root / "docs").rename(lab.root / "pages")
    with (lab.root / "mkdocs.yml").open("a") as config:
        config.write("docs_dir: pages\nexclude_docs: |\n  /drafts/\n")
    good = f"{{{{ value {result} outcome }}}} [it](record:{result[-8:]})\n\n{{{{ figure {result}/arms }}}}\n\n"
    write(lab, "pages/good.md", good + "`{{ value 0badf00d outcome }}`\n\n```\n[gone](record:0badf00d)\n```\n")
    write(lab, "pages/drafts/later.md", "{{ value 0badf00d outcome }}")
    assert "pages/explanations" in lab("explain", result)
    assert lab.findings("error") == []
    lab.build()
    bad = {"field": f"{{{{ value {result} outcom }}}}", "figure": f"{{{{ figure {result}/legs }}}}"}
    for name, text in (bad | {"link": "[gone](record:0badf00d)"}).items():
        write(lab, f"pages/{name}.md", text)
    assert sorted(error["file"] for error in lab.findings("error")) == [f"pages/{name}.md" for name in (*bad, "link")]


@pytest.mark.parametrize(
    ("front", "message"),
    [
        ("title: Depth: it pays", "its front matter is not YAML"),
        ("summary: {{ value RS outcome }}", "double quotes"),
        ("tags: [[a, b]]", "`tags` in its front matter must be text"),
        ("date: 2027-04-03", "its name dates it 2027-03-04"),
    ],
)
def test_front_matter_that_would_be_misread_is_refused(lab, front, message):
    write(lab, "docs/log/2027-03-04.md", f"---\n{front}\n---\n\nWords.\n")
    output = lab.build(expect=None)
    assert "log/2027-03-04.md" in output
    assert message in output


def test_front_matter_stays_as_typed_and_a_first_line_with_a_colon_is_text(lab):
    theory = lab.new("theory", "A claim")
    write(lab, f"docs/explanations/{theory}.md", "Result: a clear gain.\n\nMore.\n")
    write(lab, "docs/log/2027-03-04.md", "\n---\nTitle: 1.10\nTags: [no]\nDate: 2027-03-04\n---\nWords.\n")
    lab.build()
    assert "Result: a clear gain." in Page(lab.root / "site" / "records" / f"{theory}.html").text
    text = Page(lab.root / "site/log/2027-03-04/index.html").text
    assert "1.10 Words." in text
    assert "no" in text.split()


def test_pages_saved_on_windows_read_the_same(lab):
    theory = lab.new("theory", "A claim")
    pages = {
        f"explanations/{theory.lower()}.md": "Plain *words*.\n",
        "log/2027-03-04.md": '---\ntitle: A day\n---\n\n!!! Dead-End "No use"\n'
        "    Figure: 3%\n    Owner: Ada\n    Alas.\n",
    }
    for name, text in pages.items():
        write(lab, f"docs/{name}", "")
        (lab.root / "docs" / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    lab.build()
    assert "Plain words" in Page(lab.root / "site" / "records" / f"{theory}.html").text
    assert "A day dead end No use Owner: Ada 3% Alas." in Page(lab.root / "site/log/2027-03-04/index.html").text


EXISTING = """\
site_name: Our product
site_url: https://example.org/docs/
theme:
  name: material
  custom_dir: overrides
  palette: {primary: teal}
  features: [navigation.footer, navigation.path]
markdown_extensions: [abbr]
extra_css: [ours.css]
plugins: [search, trialbook]
nav:
  - index.md
  - Guide: [guide/start.md, explanations/caching.md]
"""


def test_an_existing_site_keeps_its_pages_and_can_override_templates(lab):
    theory = lab.new("theory", "A claim")
    files = {
        "mkdocs.yml": EXISTING,
        "docs/index.md": "# Welcome\n\nOur own words.\n",
        "docs/guide/start.md": "# Start\n\nIt costs $5 or $6. [Home](../index.md)\n",
        "docs/explanations/caching.md": "# Caching\n",
        "docs/ours.css": "",
        "overrides/main.html": '{% extends "base.html" %}{% block announce %}Our banner{% endblock %}',
        "overrides/trialbook/records/theory.html": '{% extends "records/record.html" %}'
        "{% block record %}<p>Ours: {{ data.claim }}</p>{% endblock %}",
    }
    for name, text in files.items():
        write(lab, name, text)
    lab.build()
    site = lab.root / "site"
    home, record = Page(site / "index.html"), Page(site / "records" / f"{theory}.html")
    assert home.text == "Welcome Our own words."
    assert "It costs $5 or $6." in Page(site / "guide/start/index.html").text
    assert {"explanations/caching/index.html", "records/index.html", "ours.css"} <= set(home.links)
    assert "Ours: A claim" in record.text
    for page in (home, record):
        assert "Our banner" in page.html
        assert 'data-md-color-primary="teal"' in page.html
        assert (page.html.count("tb-search-button"), page.html.count('class="md-search"')) == (1, 0)
    assert f"https://example.org/docs/records/{theory}.html" in record.links
    sitemap = (site / "sitemap.xml").read_text()
    assert f"/docs/records/{theory}.html<" in sitemap
    assert "<loc>https://example.org/docs/guide/start/</loc>" in sitemap
    assert "TRIALBOOKSLOT" not in "".join(path.read_text("utf-8") for path in site.rglob("*.html"))


def test_options_leave_a_site_its_own_search_and_defaults(lab):
    options = "plugins: [search, {trialbook: {search: false, defaults: false}}]"
    write(lab, "mkdocs.yml", f"site_name: Ours\ntheme: material\n{options}\n")
    lab.build()
    home = Page(lab.root / "site" / "index.html")
    assert 'class="md-search"' in home.html
    assert "tb-search" not in home.html
    assert "glossary/" in home.links
    assert 'data-md-color-primary="trialbook"' not in home.html


def test_another_theme_is_refused(lab):
    write(lab, "mkdocs.yml", "site_name: Ours\nplugins: [trialbook]\n")
    assert "needs the Material theme" in lab.build(expect=None)


def test_the_reference_is_made_from_the_schemas(lab):
    write(lab, "docs/reference.md", "# Reference\n\n<!-- trialbook: reference -->\n")
    lab.build()
    page = Page(lab.root / "site" / "reference" / "index.html")
    assert set(KINDS) <= set(page.anchors)
    assert "protocol.contrasts[].level The confidence level, before any family's correction." in page.text
    assert "number · by default 0.95" in page.text


def test_serve_follows_records_and_survives_a_broken_one(tmp_path):
    lab = Lab.start(tmp_path / "lab")
    theory = lab.new("theory", "The first claim")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    browser = build_opener(ProxyHandler({}))

    def wait_for(words):
        text, deadline = "", time.monotonic() + 90
        while words not in text:
            assert time.monotonic() < deadline, text
            assert server.poll() is None
            time.sleep(0.2)
            try:
                text = browser.open(f"http://{address}/records/{theory}.html", timeout=60).read().decode()
            except URLError as error:
                text = str(error)

    command = [BIN / "mkdocs", "serve", "--quiet", "--dev-addr", address]
    server = subprocess.Popen(command, cwd=lab.root, env=os.environ | ENVIRONMENT | {"TMPDIR": str(tmp_path)})
    try:
        wait_for("The first claim")
        good = lab.path(theory).read_text()
        lab.path(theory).write_text(good[:-5])
        wait_for(f"{theory}.json: not JSON at line")
        lab.path(theory).write_text(good.replace("The first claim", "The second claim"))
        wait_for("The second claim")
    finally:
        server.kill()
        server.wait()


def test_starters_overwrite_nothing(lab):
    docs = lab.root / "docs"
    theory = lab.new("theory", "A claim")
    record = load_notebook(lab.root / "records").records[theory]
    starters.start_explanation(docs, record).write_text("Mine")
    assert starters.start_explanation(docs, record).read_text() == "Mine"
    assert starters.start_log_entry(docs, "深度") != starters.start_log_entry(docs, "深度")
    assert starters.start_approach(docs, 'Deep: "search"').name == "deep-search.md"
    with pytest.raises(UserError, match="already there"):
        starters.start_approach(docs, "Deep search")
    lab.build()
    assert 'Deep: "search"' in Page(lab.root / "site" / "approaches" / "index.html").text
    assert "2 entries" in Page(lab.root / "site" / "log" / "index.html").text
    assert "positive" not in Page(lab.root / "site" / "log" / "index.html").text  # the starter's example is a comment
