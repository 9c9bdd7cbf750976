"""One built notebook with every kind of record and page, in which every field of free text holds markup."""

import json
from dataclasses import dataclass, field
from functools import cache
from html.parser import HTMLParser
from itertools import count
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pytest

from tests.trialbook.support import Lab, shell
from trialbook.files import sha256_of
from trialbook.records.kinds import now
from trialbook.records.notebook import load_notebook
from trialbook.records.writing import create_record

MARKUP = '</script></title>"><img src=x onerror=alert(1)> **bold** [a](b) {{ 7*7 }} {% raw %} &amp; $x$'
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="120" height="40"><circle cx="20" cy="20" r="18"/></svg>'
ODD_FILE = "report #1 é.html"


@dataclass
class Built:
    lab: Lab
    output: str
    ids: dict = field(default_factory=dict)

    @property
    def site(self):
        return self.lab.root / "site"

    def path(self, name):
        """A page, by a record's nickname or its path in the site."""
        return self.site / (f"records/{self.ids[name]}.html" if name in self.ids else name)

    def page(self, name):
        return Page(self.path(name))

    def url(self, name):
        return self.path(name).as_uri()


class Page(HTMLParser):
    """A built page's title, links and anchors, and the text of its article without the stored JSON."""

    def __init__(self, path):
        super().__init__()
        self.html = path.read_text("utf-8")
        self.links, self.anchors, self.numbers, self.title = [], [], [], ""
        self._words, self._inside, self._skipped = [], None, None
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        self.links += [named[key] for key in ("href", "src") if named.get(key)]
        self.anchors += [named["id"]] if "id" in named else []
        self.numbers += [named["value"]] if tag == "data" else []
        if tag in ("article", "title") and self._inside is None:
            self._inside = tag
        if not self._skipped and (tag in ("script", "style", "svg") or "tb-stored" in named.get("class", "")):
            self._skipped = tag
        self._words += [] if tag in ("a", "span", "code", "data", "strong") else [" "]

    def handle_endtag(self, tag):
        self._inside = None if tag == self._inside else self._inside
        self._skipped = None if tag == self._skipped else self._skipped

    def handle_data(self, text):
        if self._inside == "title" and not self._skipped:
            self.title += text
        elif self._inside and not self._skipped:
            self._words.append(text)


def broken_links(site):
    """Each link or anchor that does not lead to a file within the folder."""
    pages = {path.as_uri(): Page(path) for path in site.rglob("*.html")}
    broken = []
    for url, page in pages.items():
        for link in set(page.links):
            parts = urlsplit(urljoin(url, link))
            if parts.scheme == "file":
                path = Path(unquote(parts.path))
                target = pages.get(path.as_uri())
                lost_anchor = parts.fragment and target and unquote(parts.fragment) not in target.anchors
                if link.startswith("/") or not path.is_relative_to(site) or not path.is_file() or lost_anchor:
                    broken.append((url, link))
    return broken


def write(lab, name, text):
    path = lab.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def add_run(lab, experiment, rows, run_id=None, files=(), **fields):
    """A completed run with these rows, without the time that a real process takes."""
    notebook = load_notebook(lab.root / "records")
    sha256 = notebook.records[experiment].data["versions"][-1]["sha256"]
    fields = {"experiment": experiment, "protocolSha256": sha256, "state": "completed", "startedAt": now(), **fields}
    run_id = run_id or create_record(notebook, "run", fields).id
    artifacts = []
    for name, text in {"rows.jsonl": "".join(f"{json.dumps(row)}\n" for row in rows), **dict(files)}.items():
        write(lab, f"records/artifacts/{run_id}/{name}", text)
        digest = sha256_of(notebook.artifact_folder(run_id) / name)
        artifacts.append({"path": name, "sha256": digest, "retained": True, "rows": name == "rows.jsonl"})
    return create_record(notebook, "run", {"id": run_id, **fields, "artifacts": artifacts}).id


def plain_study(lab, title, gain, *options):
    experiment = lab.frozen(*options, title=title)
    rows = [{"arm": "old", "seed": seed, "score": 10 + seed} for seed in range(8)]
    rows += [{"arm": "new", "seed": seed, "score": 10 + seed + gain + seed % 3 / 10} for seed in range(8)]
    return experiment, add_run(lab, experiment, rows), lab.conclude(experiment)


@pytest.fixture
def shown(tmp_path_factory):
    return _showcase(tmp_path_factory.getbasetemp())


@pytest.fixture
def upstream_site(tmp_path_factory, shared):
    return _upstream(tmp_path_factory.getbasetemp(), shared)


@cache  # rather than a session's fixture, which each conftest that imports it would build again
def _showcase(folder):
    lab = Lab.start(folder / "show case é")
    ids = _marked_up_study(lab)
    claim = "Ångström-scale smoothing helps: 深度搜索更好, ひらがなのテスト, Straße"
    ids["plain theory"] = lab.new("theory", claim, "--builds-on", ids["result"], "--tag", "calm", "--approach", "depth")
    names = ("plain experiment", "plain run", "plain result")
    ids |= zip(names, plain_study(lab, "Smoothing beats the baseline", 2, "--theory", ids["plain theory"]), strict=True)
    ids["withdrawn"] = plain_study(lab, "A shortcut that lost", -2, "--follows", ids["plain result"])[2]
    lab("retract", ids["withdrawn"], "--reason", f"The scale was broken {MARKUP}")
    ids["draft"] = lab.draft(title="A question still open")
    ids["running"] = lab.frozen(title="A study under way")
    add_run(lab, ids["running"], [], state="detached")
    _written_pages(lab, ids)
    write(lab, "mkdocs.yml", (lab.root / "mkdocs.yml").read_text() + "repo_url: https://github.com/example/notebook\n")
    return Built(lab, lab.build(), ids)


@cache
def _upstream(folder, shared):
    lab = Lab(folder / "upstream")
    records = json.dumps(str(shared / "upstream" / "research"))
    write(lab, "mkdocs.yml", f"site_name: Upstream\ntheme: material\nplugins:\n- trialbook:\n    records: {records}\n")
    (lab.root / "docs").mkdir()
    ids = {path.stem[-8:]: path.stem for path in (shared / "upstream" / "research").rglob("*.json")}
    return Built(lab, shell(lab.root, "mkdocs", "build", "--strict"), ids)


def _marked_up_study(lab):
    numbers = count()

    def text():
        return f"field{next(numbers)} {MARKUP}"

    def add(kind, **fields):
        envelope = {
            "authors": [{"name": text()}],
            "notes": [{"at": now(), "text": text()}],
            "details": {text(): text()},
        }
        return create_record(load_notebook(lab.root / "records"), kind, envelope | fields).id

    ids = {"machine": add("machine", system=text(), cpu=text(), release=text(), gpus=[text()], tools={text(): text()})}
    ids["dataset"] = add(
        "dataset", title=text(), role="training", sha256="ab" * 32, description=text(), unit=text(), fields=[text()],
        url=f"https://example.org/{text()}",
    )  # fmt: skip
    ids["theory"] = add(
        "theory", title=text(), claim=text(), mechanism=text(), falsifiedIf=[text()], evidence=[text()],
        tags=[text()], approach="depth",
    )  # fmt: skip
    candidate, comparator, metric, contrast, cases = text(), text(), text(), text(), [text(), text()]
    protocol = {
        "hypothesis": text(),
        "theories": [ids["theory"]],
        "arms": [{"name": candidate, "description": text(), "parameters": {text(): text()}}, {"name": comparator}],
        "parameters": {text(): [text()]},
        "metrics": [{"name": metric, "unit": text(), "description": text()}, {"name": "cost", "better": "lower"}],
        "design": {"units": 6, "case": "case", "cases": cases, "uncertainty": text(), "budget": {"metrics": ["cost"]}},
        "rows": {"file": "rows.jsonl", "columns": {metric: "gain"}},
        "contrasts": [{"name": contrast, "candidate": candidate, "comparator": comparator}],
        "gates": [
            {"name": text(), "text": text(), "contrast": contrast, "everyCase": True},
            {"name": "judged", "attested": text()},
            {
                "name": "cheap",
                "metric": "cost",
                "statistic": "max",
                "operator": "<=",
                "threshold": 9,
                "role": "reported",
            },
        ],
        "data": {"seeds": [{"first": 0, "count": 6}], "reuse": text(), "informationBoundary": text()},
        "limits": {"wallSeconds": 60, "memoryBytes": 2**30},
        "stopConditions": [text()],
        "onPass": text(),
        "onFail": text(),
    }
    ids["experiment"] = add("experiment", title=text(), protocol=protocol, registration=f"https://example.org/{text()}")
    lab("freeze", ids["experiment"])
    run = "RUN-20270101T000000Z-0123abcd"
    seeds = {"space": "default", "role": "development", "first": 0, "count": 6}
    ids["lease"] = add("lease", **seeds, experiment=ids["experiment"], run=run, stage=text(), openedAt=now())
    ids["outside"] = add("lease", **seeds | {"first": 4}, outside=text())
    rows = [
        {"arm": arm, "seed": seed, "case": case, "gain": gain * (1 + seed / 7) * 1e-7, "cost": 2}
        for arm, gain in ((candidate, 3), (comparator, 1))
        for seed in range(6)
        for case in cases
    ]
    used = {"wallSeconds": 3725.5, "cpuSeconds": 0.00002, "peakMemoryBytes": 3 * 2**20}
    ids["run"] = add_run(
        lab, ids["experiment"], rows, run, {ODD_FILE: "<script>alert(1)</script>"},
        stages=[{"name": "main", "command": ["python", text()], "state": "completed", "exitCode": 0, **used}],
        source={"commit": "c0" * 20, "dirty": False, "protocolCommitted": True}, machine=ids["machine"],
        leases=[ids["lease"]], packages={text(): text()}, parameters={text(): text()}, stopReason=text(),
    )  # fmt: skip
    with lab.editing(ids["experiment"]) as record:
        record["protocol"]["gates"][2]["threshold"] = 1.23456789
    lab("amend", ids["experiment"], "--reason", text())
    written = ("--summary", text(), "--action", text(), "--limitation", text(), "--attest", "judged", "pass", text())
    ids["result"] = lab.conclude(ids["experiment"], *written)
    with lab.editing(ids["result"]) as record:
        steps = [{"step": step, "loss": 1 / (step + 3), "items": text()} for step in range(3)]
        record["metrics"] = {"tiny": 1.23456789e-9, "huge": 2**70, text(): {"steps": steps, "deep": [[1, 2], [{}]]}}
    ids["contribution"] = add(
        "contribution",
        summary=text(),
        roles=[text()],
        records=[ids["result"]],
        validation=[text()],
        limitations=[text()],
    )
    return ids


def _written_pages(lab, ids):
    lab("explain", ids["plain result"][-8:])
    write(lab, "docs/explanations/pictures/dot.svg", PICTURE)
    write(
        lab,
        f"docs/explanations/{ids['plain result']}.md",
        f"""\
Smoothing wins by $\\delta = 2$ points, a zebrafish of a margin. It follows {ids["result"]}, and belongs to
[the approach](../approaches/depth.md). The detection floor is far below it, and so is the wobble.

$$
\\bar d = \\frac{{1}}{{n}} \\sum_i d_i
$$

![A dot](pictures/dot.svg) <img src="pictures/dot.svg" alt="Smaller" width="60">

## Limitations

See [the shortcut](record:{ids["withdrawn"][-8:]}) and [all that is unverified](../records/integrity.html).

```
{ids["draft"]}
```
""",
    )
    write(lab, "docs/explanations/RS-20200101T000000Z-deadbeef.md", "# Lost\n\nIt explains nothing.\n")
    write(lab, "docs/approaches/depth.md", "# Deeper search\n\nLook further ahead.\n\n## Why\n\nBecause.\n")
    write(lab, "docs/glossary.md", "# Glossary\n\n## Wobble, jitter\n\nThe spread between repeats of a unit.\n")
    body = f"    owner: Ada\n\n    About `{ids['theory']}`.\n"
    callouts = "\n".join(
        f'!!! {kind} "Finding {number}"\n    figure: {number}7% better\n{body}'
        for number, kind in enumerate(["positive", "positive", "negative", "open", "running", "closed", "dead-end"])
    )
    front = f"---\ntitle: {json.dumps(MARKUP)}\nauthors: Ada\ntags: [calm]\n---\n\n"
    write(lab, "docs/log/2027-01-02-busy-day.md", f"{front}A busy day for {ids['withdrawn']}.\n\n{callouts}")
    link = f"[the explanation](../explanations/{ids['plain result']}.md#limitations)"
    write(lab, "docs/log/2027-01-01.md", f'# The first day\n\nSee {link}.\n\n!!! positive "It runs"\n    At last.\n')
