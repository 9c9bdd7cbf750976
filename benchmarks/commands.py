"""Time every `trialbook` command and every kind of page, at a usual size and at ten times that.

    python -m benchmarks.commands [--records 100] [--rows 10000] [--this-repository]

It needs the `dev` and `bench` extras, and Chromium on PATH. Caches are warm, as in daily work, except for new rows.
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from tabulate import tabulate

from benchmarks.notebook_generator import Generator
from benchmarks.site_build import BIN, measure
from trialbook.records.kinds import KINDS
from trialbook.site.overviews import NAMES

REPOSITORY = Path(__file__).parents[1]
ARMS = "--candidate new --comparator old"
UNTUNED_SEED = 20_270_102
# The frame after the page has loaded and every chart in view is drawn.
READY = """() => new Promise((done) => {
  const waiting = () => [...document.querySelectorAll(".tb-figure-plot")].some((plot) =>
    plot.getBoundingClientRect().top < innerHeight && !("drawn" in plot.dataset));
  const poll = () => requestAnimationFrame(() => (waiting() ? poll() : done(performance.now())));
  poll();
})"""


def time_commands(root, rows):
    noise, units = random.Random(UNTUNED_SEED), rows // 2
    for name in ("rows.csv", "more.csv"):
        lines = (f"{arm},{seed},{noise.gauss(100, 10):.4f}\n" for seed in range(units) for arm in ("new", "old"))
        (root / name).write_text("arm,seed,score\n" + "".join(lines))
    result = min(root.glob("records/results/*.json")).stem
    (root / "paper.json").write_text(json.dumps({"arms": f"table {result}", "plot": f"figure {result}/arms"}))
    measure(root, "mkdocs", "build")
    steps = {
        "init": "init .",
        "new": f"new experiment Timed {ARMS} --seeds 0+{units}",
        "freeze": "freeze timed",
        "amend": "amend timed --reason Timing",
        "run": "run timed -- cp rows.csv {out}",
        "conclude": "conclude timed",
        "compare": f"compare rows.csv {ARMS}",
        "import": f"import more.csv {ARMS}",
        "note": "note timed Timing",
        "retract": "retract timed --reason Timing",
        "explain": "explain timed",
        "snapshot": "snapshot",
        "status": "status",
        "check": "check",
        "power": "power --effect 1 --sd 2",
        "paper": "paper paper.json",
        "export": f"export {result} --out part.zip",
    }
    timings = {}
    for name, line in steps.items():
        if name == "amend":
            (path,) = root.glob("records/experiments/*-timed-*.json")
            path.write_text(path.read_text().replace('"protocol": {', '"protocol": {"hypothesis": "Timing",', 1))
        timings[name] = measure(root, "trialbook", *shlex.split(line))[0]
    measure(root, "mkdocs", "build")
    return timings | {"mkdocs build": measure(root, "mkdocs", "build")[0]}


def time_pages(site):
    """Seconds from opening a file to a drawn page: the largest page of each kind."""
    patterns = {name: f"records/{name}.html" for name in NAMES}
    patterns |= {f"one {kind.name}": f"records/{kind.prefix}-*.html" for kind in KINDS.values()}
    patterns |= {"home": "index.html", "an approach": "approaches/*/index.html", "the log": "log/index.html"}
    timings = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        browser.new_page().goto((site / "index.html").as_uri())  # the browser's own start is not the page's
        for name, pattern in patterns.items():
            if path := max(site.glob(pattern), key=lambda path: path.stat().st_size, default=None):
                page = browser.new_page()
                page.goto(path.as_uri())
                timings[name] = page.evaluate(READY) / 1000
                page.close()
    return timings


def elapsed(*command):
    began = time.perf_counter()
    measure(REPOSITORY, *command)
    return time.perf_counter() - began


def time_rebuild():
    """What `mkdocs serve` reports for a rebuild after a page is saved."""
    command = [BIN / "mkdocs", "serve", "--livereload", "--dev-addr", "127.0.0.1:8765"]
    with subprocess.Popen(command, cwd=REPOSITORY, stderr=subprocess.PIPE, text=True) as server:
        seconds = []
        for line in server.stderr:
            seconds += map(float, re.findall(r"built in ([\d.]+) seconds", line))
            if len(seconds) == 4:
                break
            if "Serving on" in line or (len(seconds) > 1 and "built in" in line):
                time.sleep(1.5)
                (REPOSITORY / "docs" / "index.md").touch()
        server.terminate()
    return sorted(seconds[1:])[1]


def time_this_repository():
    commands = [("trialbook", "--help"), ("playout", "--help"), ("trialbook", "check"), ("mkdocs", "build")]
    rows = [(" ".join(command), sorted(elapsed(*command) for _ in range(3))[1]) for command in commands]
    rows.append(("a rebuild under mkdocs serve", time_rebuild()))
    print(tabulate(rows, ["this repository", "seconds, the median of 3"], floatfmt=".2f"))


def show(heading, small, large):
    rows = [(name, seconds, large[name], large[name] / seconds) for name, seconds in small.items() if name in large]
    print(tabulate(rows, [heading, "usual", "ten times", "ratio"], floatfmt=".2f"), end="\n\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=100, help="the usual notebook's size")
    parser.add_argument("--rows", type=int, default=10_000, help="the usual number of rows in a new result")
    parser.add_argument("--this-repository", action="store_true", help="time only this repository's own notebook")
    options = parser.parse_args()
    if options.this_repository:
        return time_this_repository()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("TRIALBOOK_CACHE", str(Path(scratch, "cache")))
        roots = {scale: Path(scratch, f"notebook-{scale}") for scale in (1, 10)}
        for scale, root in roots.items():
            Generator(root, UNTUNED_SEED).fill(scale * options.records)
        show("CPU seconds", *(time_commands(root, scale * options.rows) for scale, root in roots.items()))
        show("seconds to a drawn page", *(time_pages(root / "site") for root in roots.values()))
    return None


if __name__ == "__main__":
    main()
