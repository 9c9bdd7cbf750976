"""Charts in a real browser: their marks, their text's boxes at every width, and their tooltips."""

import math
import random

import pytest

from tests.trialbook.figures.support import learning_files, study_with, write_spec
from tests.trialbook.support import Lab

LONG = [f"{word} curriculum with annealed mutation, variant {n}" for n, word in enumerate(["Adaptive", "Uniform"] * 7)]
HOSTILE = "</script><img src=x onerror=alert(1)> {{ 7*7 }} & 'q'"


def awkward_data():
    noise = random.Random(3)
    names = [f"a rather long name of series number {n}" for n in range(8)]
    return {
        "long": [{"x": name, "y": 1e5 * (n - 3), "lo": 1e5 * (n - 4.5), "hi": 1e5 * n} for n, name in enumerate(LONG)],
        "eight": [
            {"by": name, "x": x, "k": f"k{x}", "y": (n + 1) * math.sqrt(x) + noise.random()}
            for n, name in enumerate(names)
            for x in range(12)
        ],
        "wide": [{"x": 10.0**n, "k": f"p{n}", "y": 3 * 10.0 ** (n - 2)} for n in range(6)]
        + [{"x": 5, "k": "nil", "y": 0}],
        "one": [{"x": 3, "k": "only", "y": 1234567.891}],
        "equal": [{"x": x, "k": f"c{x}", "y": 0.25} for x in range(5)],
        "gaps": [
            {"x": x, "k": f"g{x}", "y": None if x in (2, 4, 5) else x * 1e-7, "lo": None if x == 7 else 0}
            for x in range(10)
        ],
        "grid": [{"x": x, "y": y, "v": noise.gauss(0, 1e4)} for x in LONG for y in LONG[:5]],
        "days": [{"x": f"2027-{1 + n // 28:02}-{1 + n % 28:02}", "y": 1e6 + noise.random()} for n in range(100)],
        "odd": [
            {"k": name, "y": n + 1} for n, name in enumerate([HOSTILE, "W" * 60, "日本語の長いラベル" * 4, "a.b[0]"])
        ],
        "draws": [{"by": "new" if n % 2 else "old", "x": noise.lognormvariate(n % 2 / 2, 0.6)} for n in range(600)],
    }


def awkward_specs():
    xy, ky, bounds = {"x": "x", "y": "y"}, {"x": "k", "y": "y"}, {"lo": "lo", "hi": "hi"}
    log, wordy = {"label": "seconds", "scale": "log"}, {"label": " ".join(LONG[:2]), "unit": "points"}
    marker = {"name": LONG[0], "axis": "x", "rows": "eight[2:4]", "value": "x"}
    own = {"mark": "tick", "encoding": {"x": {"field": "y", "type": "quantitative"}, "y": {"field": "k"}}}
    for kind in ("bar", "dot", "forest"):
        yield f"long-{kind}", kind, {"rows": "long", **xy, **bounds}, {"title": " ".join(LONG[:4]), "y": wordy}
    yield "eight-line", "line", {"rows": "eight", "by": "by", **xy}, {"markers": [marker], "x": wordy, "y": wordy}
    for kind in ("bar", "stacked", "dot"):
        yield f"eight-{kind}", kind, {"rows": "eight[?x < `3`]", "by": "by", **ky}, {}
    yield "wide-line", "line", {"rows": "wide", **xy}, {"x": log, "y": log}
    yield "wide-bar", "bar", {"rows": "wide", **ky}, {"y": log}
    yield "wide-linear", "bar", {"rows": "wide[:6]", **ky}, {}
    for rows in ("one", "equal", "gaps"):
        for kind in ("line", "scatter", "sparkline", "bar", "strip", "histogram"):
            paths = {"x": "y"} if kind == "histogram" else ky if kind in ("bar", "strip") else xy
            yield f"{rows}-{kind}", kind, {"rows": rows, **paths}, {}
    yield "gaps-band", "line", {"rows": "gaps", "lo": "lo", **xy}, {}
    yield "grid", "heatmap", {"rows": "grid", "value": "v", **xy}, {"value": {"scale": "diverging"}}
    yield "small-grid", "heatmap", {"rows": "eight[?x < `4`]", "x": "x", "y": "by", "value": "y"}, {}
    yield "days", "line", {"rows": "days", **xy}, {"x": {"scale": "time"}}
    yield "odd", "bar", {"rows": "odd", **ky}, {"title": HOSTILE, "caption": HOSTILE}
    yield "draws", "histogram", {"rows": "draws", "x": "x", "by": "by"}, {}
    yield "own", "vega-lite", {"rows": "eight", "fields": {"k": "k", "y": "y"}}, {"vegaLite": own}


HIDDEN = """# Hidden

??? note "Closed"

    {{ figure one-bar }}

=== "First"

    Nothing here.

=== "Second"

    {{ figure equal-bar }}
"""


def build_awkward_site(folder):
    lab = Lab.start(folder)
    gates = [{"name": name, "contrast": "gain", "statistic": name} for name in ("t-bound", "halves", "worst-quartile")]
    contrasts = [{"name": "gain", "candidate": "new", "comparator": "old"}]
    run, result = study_with(lab, {"data.json": awkward_data(), **learning_files()}, contrasts=contrasts, gates=gates)
    for name, kind, series, rest in awkward_specs():
        write_spec(lab, name, kind, {"record": run, "file": "data.json"}, series, **rest)
    lab("snapshot")
    references = "".join(f"{{{{ figure {name} }}}}\n\n" for name, *_ in awkward_specs())
    (lab.root / "docs" / "awkward.md").write_text(f"# Awkward\n\n{references}{{{{ figure {result} }}}}\n")
    (lab.root / "docs" / "hidden.md").write_text(HIDDEN)
    (lab.root / "docs" / "plain.md").write_text(f"# Plain\n\n{{{{ value {result} outcome }}}}\n")
    (lab.root / "mkdocs.yml").write_text(
        "site_name: Figures\nuse_directory_urls: false\ntheme: {name: material}\nplugins: [trialbook]\n"
        "markdown_extensions: [pymdownx.details, pymdownx.superfences, {pymdownx.tabbed: {alternate_style: true}}]\n"
    )
    lab.build()
    return lab.root / "site", result


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_awkward_site(tmp_path_factory.mktemp("figures"))


def drawn(page, path=None):
    if path:
        page.goto(path.as_uri())
    page.wait_for_function(
        "[...document.querySelectorAll('.tb-figure-plot')].every(plot => +plot.dataset.drawn === plot.clientWidth)",
        timeout=60_000,
    )
    return page


def figure(page, name):
    return page.locator(f'.tb-figure[data-name="{name}"]')


# Every line of text in each figure must lie inside its box, and clear of every other line.
TEXT_FAULTS = """() => [...document.querySelectorAll('.tb-figure')].flatMap(figure => {
  const boxes = [], faults = [], name = figure.dataset.name;
  const walker = document.createTreeWalker(figure, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, parent = node.parentElement;
    if (!node.data.trim() || parent.closest('script, table, [opacity="0"], .tb-figure-data > div')) continue;
    const range = document.createRange();
    range.selectNodeContents(node);
    const frame = (parent.closest('svg') ?? figure).getBoundingClientRect();
    for (const box of range.getClientRects()) {
      boxes.push({ box, text: node.data });
      const out = [frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom];
      if (Math.max(...out) > 1) faults.push(`${name}: clipped: ${node.data}`);
    }
    if (node.data.endsWith('…')) faults.push(`${name}: cut short: ${node.data}`);
  }
  for (const svg of figure.querySelectorAll('.tb-figure-plot svg')) {
    if (svg.viewBox.baseVal.width > svg.parentElement.clientWidth + 1) faults.push(`${name}: shrunk to fit`);
  }
  boxes.forEach((a, index) => boxes.slice(index + 1).forEach(b => {
    const across = Math.min(a.box.right, b.box.right) - Math.max(a.box.left, b.box.left);
    const down = Math.min(a.box.bottom, b.box.bottom) - Math.max(a.box.top, b.box.top);
    if (across > 1 && down > 1) faults.push(`${name}: ${a.text} overlaps ${b.text}`);
  }));
  return boxes.length < 5 ? [`${name}: no text`] : faults;
})"""


def test_no_text_overlaps_or_is_clipped_at_any_width(built, new_page):
    page = drawn(new_page(width=375), built[0] / "awkward.html")
    assert page.locator(".tb-figure").count() == len(list(awkward_specs())) + 6
    for width in (375, 540, 768, 1440):
        page.set_viewport_size({"width": width, "height": 900})
        assert drawn(page).evaluate(TEXT_FAULTS) == [], width
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    def marks(name, layer):
        return figure(page, name).locator(f".{layer}_marks > *")

    assert marks("long-forest", "top").count() == marks("long-bar", "bar").count() == 14
    assert len({line.get_attribute("stroke") for line in marks("eight-line", "line").all()}) == 8
    assert marks("gaps-line", "line").count() == 2  # the point between two gaps is a dot, and no line bridges one
    assert marks("one-line", "top").count() == 1
    assert marks("grid", "bar").count() == 70
    assert marks("grid", "text").count() >= 19
    assert figure(page, "own").locator(".role-mark > *").count() == 96
    assert marks("wide-bar", "bar").count() == 6
    assert marks("wide-bar", "top").count() == 1
    assert "no place for 1 value at or below zero" in figure(page, "wide-bar").inner_text()
    assert figure(page, "odd").locator(".tb-figure-title").inner_text() == HOSTILE

    def is_in_rows(name):
        return len({round(bar.bounding_box()["height"]) for bar in marks(name, "bar").all()}) == 1

    assert [is_in_rows(name) for name in ("gaps-bar", "odd", "wide-linear")] == [True, True, False]

    page.locator("h1").evaluate("h1 => h1.closest('article').querySelector('.tb-figure-title').style.height = '4px'")
    assert any("overlaps" in fault for fault in page.evaluate(TEXT_FAULTS))  # the measure can fail


def test_a_result_page_draws_each_unit_with_the_mean_bounds_floor_and_gates(built, page):
    site, result = built
    paired = figure(drawn(page, site / "records" / f"{result}.html"), "gain")
    units, close_up = paired.locator(".tb-figure-plot").all()
    assert units.locator(".bar_marks > *").count() == 7
    assert units.locator(".top_marks > *").count() == 1  # the tie
    assert units.locator(".band_marks > *").count() == close_up.locator(".band_marks > *").count() == 1
    assert close_up.locator(".top_marks > *").count() == 5
    assert paired.locator(".tb-figure-gate").count() == 3
    for words in ("mean +2.875", "new better (6)", "detection floor", "gate at 0"):
        assert words in paired.locator(".tb-figure-legend").inner_text()
    assert figure(page, "arms").locator(".dot_marks > *").count() == 16
    assert figure(page, "teacher").locator(".dot_marks > *").count() == 40
    assert figure(page, "candidates").locator(".dot_marks > *").count() == 240
    assert figure(page, "fitness").locator(".rule_marks > *").count() == 2


def test_an_arm_keeps_its_colour_in_every_figure_and_follows_the_theme(built, new_page):
    site, result = built
    seen = []
    for scheme in ("default", "slate"):
        page = drawn(new_page(), site / "records" / f"{result}.html")
        page.evaluate("scheme => document.body.dataset.mdColorScheme = scheme", scheme)
        old = {
            figure(page, name).locator(selector).nth(index).evaluate(f"mark => getComputedStyle(mark).{paint}")
            for name, selector, index, paint in (
                ("gain", ".bar_marks > *", 0, "fill"),
                ("arms", ".dot_marks > *", -1, "fill"),
                ("fitness", ".line_marks > *", 1, "stroke"),
            )
        }
        assert len(old) == 1
        seen += old
    assert seen[0] != seen[1]


def test_tooltips_answer_the_keyboard_and_pointer_and_stay_on_screen(built, new_page):
    site, result = built
    page = drawn(new_page(width=375, height=500), site / "records" / f"{result}.html")
    plot, tip = figure(page, "gain").locator(".tb-figure-plot").first, page.locator(".tb-figure-tip")
    plot.focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Tab")
    read = []
    for _ in range(10):
        box = tip.bounding_box()
        assert 0 <= box["x"] <= 375 - box["width"]
        assert 0 <= box["y"] <= 500 - box["height"]
        read.append(" ".join(tip.inner_text().split()))
        page.keyboard.press("ArrowRight")
    assert read[0] == "seed 2 new 9 old 10 difference -1"
    assert len(set(read)) == 10
    assert "mean difference +2.875" in read

    page.evaluate("addEventListener('trialbook:point', event => window.chosen = event.detail)")
    page.keyboard.press("Home")
    page.keyboard.press("Enter")
    assert page.evaluate("[chosen.figure, chosen.records, chosen.point.seed]") == ["gain", [result], "2"]
    page.keyboard.press("Escape")
    assert tip.is_hidden()
    plot.locator(".bar_marks > *").last.hover(position={"x": 5, "y": 3}, force=True)
    assert tip.inner_text().split()[-2:] == ["difference", "6"]


def test_a_chart_draws_when_its_section_or_tab_is_opened(built, page):
    page.goto((built[0] / "hidden.html").as_uri())
    page.get_by_text("Closed").click()
    page.get_by_text("Second").click()
    drawn(page)
    assert [figure(page, name).locator(".bar_marks > *").count() for name in ("one-bar", "equal-bar")] == [1, 5]
    assert page.evaluate(TEXT_FAULTS) == []


@pytest.mark.parametrize("mode", ["print", "no script"])
def test_a_picture_stands_in_for_print_and_without_javascript(built, new_page, mode):
    site, result = built
    page = new_page(java_script_enabled=mode == "print")
    page.goto((site / "records" / f"{result}.html").as_uri())
    if mode == "print":
        assert figure(page, "gain").locator("img").is_hidden()
        page.emulate_media(media="print")
    assert figure(page, "gain").locator("img").bounding_box()["height"] > 400
    assert figure(page, "gain").locator(".tb-figure-plot").first.is_hidden()


def test_the_table_and_downloads_hold_the_data(built, page):
    site, result = built
    paired = figure(drawn(page, site / "records" / f"{result}.html"), "gain")
    paired.get_by_text("Data table").click()
    assert paired.locator("tbody tr:visible").count() == 8
    csv, svg = (
        site / "records" / paired.get_by_role("link", name=name).get_attribute("href") for name in ("CSV", "SVG")
    )
    assert csv.read_text().splitlines()[:2] == ["seed,new,old,difference", "2,9,10,-1"]
    page.goto(svg.resolve().as_uri())
    assert page.locator(".bar_marks > *").count() == 7
    assert "var(" not in svg.read_text()


def test_a_page_without_charts_loads_no_vega(built, page):
    page.goto((built[0] / "plain.html").as_uri())
    assert page.locator("a.tb-value").count() == 1
    assert page.evaluate("window.vegaEmbed") is None
