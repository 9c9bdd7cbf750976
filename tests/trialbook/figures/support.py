"""Runs with chosen files, and figures over them."""

import json
import math
import random
import re

from trialbook.figures.embedding import Figures
from trialbook.records.notebook import load_notebook

ROWS = "arm,seed,score\n" + "".join(
    f"new,{seed},{new}\nold,{seed},{old}\n"
    for seed, (new, old) in enumerate([(12, 10), (15, 11), (9, 10), (14, 9), (11, 11), (16, 10), (13, 12), (14, 8)])
)
MEAN_GAIN = 2.875


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def run_with(lab, experiment, files, *options, expect=0, then=""):
    """A real run whose command leaves these files."""
    for name, content in files.items():
        path = lab.root / "given" / experiment / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    copy = f"shutil.copytree('given/{experiment}', os.environ['TRIALBOOK_OUT'], dirs_exist_ok=True)"
    (lab.root / "leave.py").write_text(f"import os, shutil\n{copy}\n{then}\n")
    return lab.run(experiment, *options, script="leave.py", expect=expect)


def study_with(lab, files=None, *options, **protocol):
    """The ids of a run that retains these files beside ROWS, and of its result."""
    experiment = lab.frozen(*options, **{"rows": {"file": "rows.csv", "keep": ["*"]}} | protocol)
    run = run_with(lab, experiment, {"rows.csv": ROWS} | (files or {}))
    return run, lab.conclude(experiment)


def write_spec(lab, name, kind, source, *series, **rest):
    spec = {"format": "trialbook-figure-v1", "kind": kind, "title": name, "source": source} | rest
    path = lab.root / "records" / "figures" / f"{name}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(spec | ({"series": list(series)} if series else {})))
    return path


def snapshot_file(lab, owner):
    return lab.root / "records" / "figures" / "snapshots" / f"{owner}.json"


def part_of(lab, owner, name=None, place="series[0]"):
    return json.loads(snapshot_file(lab, owner).read_bytes())["figures"][name or owner]["parts"][place]


def open_page(lab, url="page.html"):
    figures = Figures(load_notebook(lab.root / "records"))
    return figures, figures.page(url, "docs/page.md")


def figure_html(lab, target):
    figures, page = open_page(lab)
    html = page.block(f"figure {target}")
    assert not figures.findings
    return html


def payload_of(html):
    return json.loads(re.search(r'<script type="application/json">(.*?)</script>', html)[1])


def learning_files(generations=30, population=8):
    """What a learning run leaves, by the convention in the manual."""
    noise = random.Random(7)
    progress = []
    for generation in range(generations):
        level = 240_000 - 110_000 * math.exp(-generation / 9)
        fitness = [round(noise.gauss(level, 16_000)) for _ in range(population)]
        row = {"generation": generation, "mean": sum(fitness) / population, "best": max(fitness)}
        row |= {"worst": min(fitness), "fitness": fitness}
        row["controls"] = {"old": round(noise.gauss(300_000, 14_000)), "warm start": round(noise.gauss(130_000, 7000))}
        if generation in (generations // 2, generations - 1):
            row["plateau"] = {"slope": 38.5, "lower": 20 - generation, "stop": generation > 20}
        progress.append(row)
    losses = [{"epoch": n, "trainLoss": 0.5 + 2 / (n + 1), "validationLoss": 0.7 + 1.8 / (n + 1)} for n in range(12)]
    lengths = [min(300, round(noise.lognormvariate(4.7, 0.6))) for _ in range(40)]
    games = [
        {"seed": hex(seed), "length": length, "score": 3400 * length + noise.randrange(9000), "capped": length == 300}
        for seed, length in enumerate(lengths)
    ]
    return {
        "evolve/progress.jsonl": lines(progress),
        "distil/progress.jsonl": lines(losses),
        "analysis.json": {"teacher": {"episodes": games}},
    }
