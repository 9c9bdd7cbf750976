"""The Drop7 board, the replays and the leaderboard of this repository's own site."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import trialbook
from tests.trialbook.support import shell

REPOSITORY = Path(__file__).parents[2]
SEED = "0xa52ea000"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository-site")
    shell(REPOSITORY, "mkdocs", "build", "--strict", "--site-dir", folder)
    return folder.as_uri()


@pytest.fixture(scope="module")
def depth_study():
    """The result of the replication, and its rows by arm and seed."""
    book = trialbook.load(REPOSITORY / "records")
    experiment = book.record("does-depth-4-beat-depth-3")
    (result,) = (record for record in book.records("result") if record.data["experiment"] == experiment.id)
    return result, book.rows(result.id).set_index(["arm", "seed"])


def test_the_page_s_rules_give_the_published_games_their_scores(page, site, shared):
    games = list(map(json.loads, (shared / "vectors/fair-d3s7-games.jsonl").read_text().splitlines()))
    page.goto(f"{site}/play/index.html")
    replayed = page.evaluate(
        "games => games.map(({seed, columns}) => Drop7.replay(Number(seed), columns)).map(g => [g.score, g.over])",
        games,
    )
    assert len(games) == 64
    assert replayed == [[game["score"], True] for game in games]


def test_mouse_touch_and_keyboard_play_the_engine_s_game(new_page, site, tmp_path):
    shell(tmp_path, "playout", "drop7", "play", "random", "--first-seed", "5", "--games", "1", "--out", ".")
    game = json.loads((tmp_path / "games.jsonl").read_text())
    page = new_page(width=375, has_touch=True)
    page.goto(f"{site}/index.html")
    assert page.locator('a[href$="play/index.html"]').count()
    page.goto(f"{site}/play/index.html?seed=5")
    for move, column in enumerate(map(int, game["columns"])):
        button = page.locator(".d7-columns button").nth(column)
        (button.click, button.tap, lambda key=str(column + 1): page.keyboard.press(key))[move % 3]()
    expect(page.locator(".d7-over")).to_be_visible(timeout=30_000)
    expect(page.locator(".d7-score")).to_have_text(f"{game['score']:,}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_recorded_seed_lists_each_policy_and_replays_it(page, site, depth_study):
    game = depth_study[1].loc["fair-d4s7", int(SEED, 16)]
    page.goto(f"{site}/play/index.html?seed={SEED}&arm=fair-d4s7")
    expect(page.locator(".d7-recorded tr", has_text="fair-d4s7").first).to_contain_text(f"{game.score:,.0f}")
    page.locator(".d7-forward").click()
    expect(page.locator(".d7-moves")).to_have_text("1", timeout=30_000)
    page.locator(".d7-position").fill(f"{game.moves:.0f}")
    expect(page.locator(".d7-score")).to_have_text(f"{game.score:,.0f}")


def test_a_game_s_row_and_its_point_in_a_chart_lead_to_it(page, site, depth_study):
    page.goto(f"{site}/records/{depth_study[0].id}.html")
    figure = page.locator('.tb-figure[data-kind="paired"]').first
    assert "play/index.html?seed=0xa52ea0" in figure.locator("tbody a").first.get_attribute("href")
    plot = figure.locator(".tb-figure-plot").first
    plot.scroll_into_view_if_needed()
    plot.locator("svg").wait_for()
    plot.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile(r"play/index\.html\?seed=0xa52ea0"))
    expect(page.locator(".d7-recorded")).to_contain_text("fair-d3s7")


def test_the_leaderboard_ranks_the_records_means(page, site):
    page.goto(f"{site}/play/leaderboard.html")
    rows = [
        row.split("\t") for row in page.locator("table", has_text="CPU ms a move").locator("tbody tr").all_inner_texts()
    ]
    means = [int(row[1].replace(",", "")) for row in rows]
    assert means == sorted(means, reverse=True)
    assert {"fair-d4s7", "fair-d3s7", "centre"} <= {row[0].split()[0] for row in rows}
    results = trialbook.load(REPOSITORY / "records").records("result")
    assert set(means) <= {round(arm["mean"]) for result in results for arm in result.data["arms"] if "mean" in arm}
