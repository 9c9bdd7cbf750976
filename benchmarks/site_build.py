"""Time the site's build and its search, beside plain Material and Zensical on the same content.

    python -m benchmarks.site_build [--records 200 1000 10000] [--peers-up-to 1000] [--folder DIR]

It needs the `dev` and `bench` extras, and Chromium on PATH. The peers get ready-made Markdown outside `nav`, which is
their best case: they check nothing and draw no chart.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter
from playwright.sync_api import sync_playwright
from tabulate import tabulate

from benchmarks.notebook_generator import Generator

BIN = Path(sys.executable).parent
PEER_CONFIG = """\
site_name: Synthetic notebook
use_directory_urls: false
theme: {name: material, font: false}
markdown_extensions: [def_list, tables]
plugins: [search]
nav: [index.md]
not_in_nav: "*"
"""
# From the key that opens the box to the frame that shows the hits, with no terms or texts loaded yet.
TIME_SEARCH = """(query) => new Promise((done) => {
  const [input, list] = ["input", "ol"].map((part) => document.querySelector(`.tb-search ${part}`));
  const start = performance.now();
  new MutationObserver(() => list.children.length && requestAnimationFrame(() => done(performance.now() - start)))
    .observe(list, { childList: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "/", bubbles: true }));
  input.value = query;
  input.dispatchEvent(new Event("input"));
})"""


def write_as_markdown(site, docs):
    """What a reader sees of each page, ready-made, and the files that the pages link to.

    Charts and each record's listing of its JSON are left out, which favours the peers.
    """
    shutil.copytree(site / "records", docs / "records", ignore=shutil.ignore_patterns("*.html"))
    converter = MarkdownConverter(heading_style="atx")
    for path in site.rglob("*.html"):
        article = BeautifulSoup(path.read_bytes(), "html.parser").article
        for part in article.select(
            ".tb-figure, .tb-stored, .tb-sections, .tb-rail__contents, .headerlink, form, button"
        ):
            part.decompose()
        for link in article.select("a[href]"):
            link["href"] = link["href"].partition("?")[0].partition("#")[0].replace(".html", ".md")
        page = (docs / path.relative_to(site)).with_suffix(".md")
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(converter.convert_soup(article), "utf-8")


def measure(folder, *command, **environment):
    """The processor seconds and peak megabytes of one command."""
    environment = os.environ | {"NO_MKDOCS_2_WARNING": "1"} | environment
    if "build" in command:
        shutil.rmtree(folder / "site", ignore_errors=True)
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [BIN / command[0], *command[1:]], cwd=folder, env=environment, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed in {folder}:\n{log.read().decode()}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def time_builds(root, with_peers):
    with tempfile.TemporaryDirectory() as scratch:
        cache, peer = str(Path(scratch, "cache")), Path(scratch, "peer")
        names = ("Trialbook, cold cache", "Trialbook")
        timings = {name: measure(root, "mkdocs", "build", "--strict", TRIALBOOK_CACHE=cache) for name in names}
        if with_peers:
            write_as_markdown(root / "site", peer / "docs")
            (peer / "mkdocs.yml").write_text(PEER_CONFIG)
            timings["Material"] = measure(peer, "mkdocs", "build")
            timings["Zensical"] = measure(peer, "zensical", "build")
    return timings


def time_searches(root):
    """Milliseconds to the first hits, from file://, for ids and for words from the commonest to the rarest."""
    paths = sorted((root / "records" / "theories").glob("*.json"))
    theory = json.loads(paths[len(paths) // 2].read_bytes())
    words = sorted(theory["mechanism"].replace(".", "").lower().split(), key=len)
    queries = [theory["id"], theory["id"][-8:], words[0], words[-1], words[-2][:3], "baseline", theory["title"]]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        times = []
        for query in queries:
            page = browser.new_page()
            page.goto((root / "site" / "index.html").as_uri())
            page.wait_for_timeout(500)
            times.append(page.evaluate(TIME_SEARCH, query))
            page.close()
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, nargs="+", default=[200, 1000, 10_000], help="the notebooks' sizes")
    parser.add_argument("--peers-up-to", type=int, default=1000, help="the largest size at which the peers are run")
    parser.add_argument("--folder", type=Path, help="keep the notebooks here, and use them again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TRIALBOOK_CACHE"] = str(Path(scratch, "cache"))
        for count in options.records:
            root = (options.folder or Path(scratch)).resolve() / f"notebook-{count}"
            if not root.exists():
                Generator(root).fill(count)
            timings = time_builds(root, count <= options.peers_up_to)
            ours = timings["Trialbook"][0]
            rows = [(name, cpu, 1000 * cpu / count, memory, cpu / ours) for name, (cpu, memory) in timings.items()]
            headers = [f"{count:,} records", "CPU s", "ms a record", "peak MB", "times Trialbook"]
            print(tabulate(rows, headers, floatfmt=".1f"))
            times = time_searches(root)
            print(
                f"First search hits: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms\n",
                flush=True,
            )


if __name__ == "__main__":
    main()
