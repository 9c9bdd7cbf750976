"""Time figures: a snapshot of a million rows, a page of twenty charts, and what they add to a rebuild.

    python -m benchmarks.figures [--rows 1000000]

It needs the `dev` extra, and Chromium on PATH.
"""

import argparse
import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from tabulate import tabulate

from tests.trialbook.figures.support import learning_files, snapshot_file, study_with, write_spec
from tests.trialbook.support import Lab

FIGURES = 20
REPEATS = 3
IS_DRAWN = "count => document.querySelectorAll('.tb-figure-plot[data-drawn]').length >= count && performance.now()"


def cpu_seconds(action: Callable[[], object]) -> float:
    """Of this process and its children."""
    before = sum(os.times()[:4])
    action()
    return sum(os.times()[:4]) - before


def time_snapshot(lab: Lab, rows: int) -> list[tuple[str, str]]:
    noise = np.random.default_rng(1)
    table = pd.DataFrame({"step": range(rows), "loss": noise.normal(size=rows).cumsum()})
    run, _ = study_with(lab, {"big.csv": table.to_csv(index=False)}, rows={"file": "rows.csv"})
    write_spec(lab, "big", "line", {"record": run, "file": "big.csv"}, {"x": "step", "y": "loss"})
    seconds = cpu_seconds(lambda: lab("snapshot", "big"))
    baseline = cpu_seconds(lambda: pd.read_csv(lab.root / "runs" / run / "out" / "big.csv"))
    return [
        (f"snapshot of {rows:,} CSV rows", f"{seconds:.2f} CPU-s (pandas.read_csv alone: {baseline:.2f})"),
        ("its size", f"{snapshot_file(lab, 'big').stat().st_size / 1000:.0f} KB"),
    ]


def time_builds(lab: Lab) -> list[tuple[str, str]]:
    run, _ = study_with(lab, learning_files(generations=150, population=32))
    source = {"record": run, "file": "evolve/progress.jsonl"}
    shapes = [
        ("line", {"x": "generation", "y": "mean", "lo": "worst", "hi": "best"}),
        ("histogram", {"x": "fitness"}),
        ("bar", {"rows": "[:12]", "x": "generation", "y": "best"}),
        ("strip", {"rows": "[:6]", "x": "generation", "y": "fitness"}),
        ("scatter", {"rows": "[:30]", "x": "generation", "y": "fitness"}),
    ]
    page = lab.root / "docs" / "twenty.md"
    page.write_text("# Twenty\n")

    def warm() -> float:
        return min(cpu_seconds(lab.build) for _ in range(REPEATS))

    without = warm()
    for number in range(FIGURES):
        kind, series = shapes[number % len(shapes)]
        write_spec(lab, f"f{number}", kind, source, series)
    lab("snapshot")
    page.write_text("# Twenty\n" + "".join(f"\n{{{{ figure f{number} }}}}\n" for number in range(FIGURES)))
    first = cpu_seconds(lab.build)
    return [
        ("rebuild without them", f"{without:.2f} CPU-s"),
        (f"first build with {FIGURES} new figures", f"{first:.2f} CPU-s"),
        ("rebuild with them unchanged", f"{warm():.2f} CPU-s"),
    ]


def time_page(page_file: Path) -> list[tuple[str, str]]:
    samples = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(REPEATS):
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable", {"timeDomain": "threadTicks"})
            page.goto(page_file.as_uri(), wait_until="commit")
            sample = []
            for count in (2, FIGURES):
                elapsed = page.wait_for_function(IS_DRAWN, arg=count, timeout=120_000).json_value() / 1000
                metrics = {
                    metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]
                }
                sample += [elapsed, metrics["TaskDuration"]]
            samples.append(sample)
            page.close()
    medians = [statistics.median(column) for column in zip(*samples, strict=True)]
    return [
        (name, f"{elapsed:.2f} s ({busy:.2f} CPU-s of the page's thread)")
        for name, (elapsed, busy) in (("charts in view drawn", medians[:2]), (f"all {FIGURES} drawn", medians[2:]))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRIALBOOK_CACHE"] = f"{folder}/cache"
        results = time_snapshot(Lab.start(Path(folder, "large")), rows)
        lab = Lab.start(Path(folder, "twenty"))
        results += time_builds(lab)
        results += time_page(next((lab.root / "site").glob("twenty*/index.html"), lab.root / "site" / "twenty.html"))
    print(tabulate(results))


if __name__ == "__main__":
    main()
