"""Synthetic notebooks of any size, for timing. Every result is concluded from real rows by Trialbook's own code."""

import itertools
import random
from datetime import UTC, datetime, timedelta

from trialbook.evidence.concluding import Judgement, conclude
from trialbook.files import sha256_of
from trialbook.records.kinds import format_time, new_id
from trialbook.records.notebook import load_notebook
from trialbook.records.protocol import protocol_hash
from trialbook.records.writing import create_record
from trialbook.scaffold import make_notebook

SYLLABLES = [a + b for a in "bdfgklmnprstv" for b in ("a", "e", "i", "o", "u", "an", "er", "is")]
APPROACHES = [f"approach-{letter}" for letter in "abcdef"]
EXPLAINED = 0.25  # the share of results with an explanation


class Generator:
    def __init__(self, root, seed=1):
        make_notebook(root, "Synthetic notebook")
        self.root, self.notebook, self.random = root, load_notebook(root / "records"), random.Random(seed)
        self.vocabulary = ["".join(self.random.choices(SYLLABLES, k=self.random.randint(1, 4))) for _ in range(30_000)]
        self.zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))
        self.clock = datetime(2025, 1, 1, tzinfo=UTC)
        self.latest = {}

    def words(self, count):
        return " ".join(self.random.choices(self.vocabulary, cum_weights=self.zipf, k=count)).capitalize()

    def prose(self, typical):
        """About `typical` words, with a long tail."""
        count = min(700, max(5, round(typical * self.random.lognormvariate(0, 0.7))))
        return " ".join(f"{self.words(min(16, left))}." for left in range(count, 0, -16))

    def some(self, typical, most):
        return [self.prose(typical) for _ in range(self.random.randint(1, most))]

    def stamp(self, kind, title=""):
        self.clock += timedelta(minutes=self.random.randint(5, 90))
        at = format_time(self.clock)
        return {"id": f"{new_id(kind, at, title)[:-8]}{self.random.getrandbits(32):08x}", "createdAt": at}

    def record(self, kind, stamp=None, **fields):
        stamp = stamp or self.stamp(kind, fields.get("title", ""))
        self.latest[kind] = create_record(self.notebook, kind, stamp | fields)
        return self.latest[kind]

    def chance(self, share):
        return self.random.random() < share

    def fill(self, count):
        for name in APPROACHES:
            self.page(f"approaches/{name}.md", f"# {self.words(4)}\n\n{self.prose(80)}\n")
        self.record("machine", system="Linux", cpu="Synthetic processor", logicalCpus=8, memoryBytes=2**34)
        while len(self.notebook.records) + 7 <= count:
            self.study()
        while len(self.notebook.records) < count:
            self.theory()

    def theory(self):
        earlier = [self.latest["theory"].id] if "theory" in self.latest and self.chance(0.5) else None
        self.record(
            "theory",
            title=self.words(self.random.randint(5, 20)),
            claim=self.prose(40),
            mechanism=self.prose(90),
            falsifiedIf=self.some(25, 4),
            buildsOn=earlier,
            approach=self.random.choice(APPROACHES),
            tags=self.random.sample(self.vocabulary[:12], 1),
        )

    def study(self):
        if "theory" not in self.latest or self.chance(0.5):
            self.theory()
        if self.chance(0.15):
            digest = f"{self.random.getrandbits(256):064x}"
            self.record("dataset", title=self.words(5), role="training", sha256=digest, description=self.prose(50))
        experiment = self.experiment()
        if self.chance(0.9):
            self.run(experiment)
            self.result(experiment)
        if self.chance(0.4):
            self.record("contribution", summary=self.prose(60), roles=["software"], records=[experiment.id])

    def experiment(self):
        arms = ["baseline", *(f"variant-{number}" for number in range(self.random.randint(1, 3)))]
        units = self.random.choice([5, 16, 32, 64, 128])
        protocol = {
            "hypothesis": self.prose(90),
            "theories": [self.latest["theory"].id],
            "arms": [{"name": arm, "description": self.prose(12), "parameters": {"rate": 0.001}} for arm in arms],
            "metrics": [{"name": "score"}, {"name": "seconds", "better": "lower"}],
            "design": {"units": units, "budget": {"metrics": ["seconds"]}},
            "contrasts": [{"name": arm, "candidate": arm, "comparator": "baseline"} for arm in arms[1:]],
            "gates": [{"name": arm, "contrast": arm} for arm in arms[1:]],
            "data": {"role": "held-out", "seeds": [{"count": units}]},
            "limits": {"wallSeconds": 3600},
            "stopConditions": self.some(15, 3),
            "onPass": self.prose(20),
            "onFail": self.prose(20),
        }
        title = self.words(self.random.randint(5, 25))
        stamp = self.stamp("experiment", title)
        version = {"sha256": protocol_hash(protocol), "frozenAt": stamp["createdAt"], "protocol": protocol}
        return self.record("experiment", stamp, title=title, protocol=protocol, versions=[version])

    def run(self, experiment):
        protocol, stamp = experiment.data["protocol"], self.stamp("run")
        first, units = 1000 * len(self.notebook.records), protocol["design"]["units"]
        times = {"startedAt": stamp["createdAt"], "endedAt": format_time(self.clock + timedelta(minutes=3))}
        seeds = {"space": "default", "role": "held-out", "first": first, "count": units, "fresh": True}
        lease = self.record("lease", **seeds, experiment=experiment.id, run=stamp["id"], openedAt=times["startedAt"])
        rows = self.notebook.artifact_folder(stamp["id"]) / "rows.csv"
        rows.parent.mkdir(parents=True)
        gains = {arm["name"]: self.random.gauss(4, 8) for arm in protocol["arms"]} | {"baseline": 0}
        lines = [
            f"{arm},{seed},{self.random.gauss(100 + gain, 10):.4f},{self.random.random():.5f}\n"
            for arm, gain in gains.items()
            for seed in range(first, first + units)
        ]
        rows.write_text("arm,seed,score,seconds\n" + "".join(lines))
        used = {"wallSeconds": 180.5, "cpuSeconds": 700.25, "peakMemoryBytes": self.random.getrandbits(30)}
        self.record(
            "run",
            stamp,
            experiment=experiment.id,
            protocolSha256=protocol_hash(protocol),
            state="completed",
            **times,
            source={"commit": f"{self.random.getrandbits(160):040x}", "dirty": False, "protocolCommitted": True},
            machine=self.latest["machine"].id,
            leases=[lease.id],
            packages=dict.fromkeys(self.vocabulary[20:30], "1.0"),
            stages=[{"name": "main", "command": ["python", "study.py"], "state": "completed", "exitCode": 0, **used}],
            artifacts=[{"path": rows.name, "sha256": sha256_of(rows), "retained": True, "rows": True}],
        )

    def result(self, experiment):
        fields = self.stamp("result") | {"summary": self.prose(70), "limitations": self.some(30, 4)}
        if self.chance(0.1):
            steps = [{"step": step, "loss": self.random.random(), "rate": 1e-5 * step} for step in range(30)]
            fields["metrics"] = {"training": {"steps": steps, "note": self.prose(20)}}
        result, _ = conclude(self.notebook, experiment, Judgement(fields=fields))
        if self.chance(EXPLAINED):
            self.page(f"explanations/{result.id}.md", f"{self.prose(80)} {experiment.id}\n\n{self.prose(80)}\n")
        if self.chance(0.05):
            callout = f'!!! positive "{self.words(5)}"\n    figure: 12%\n    owner: Ada\n\n    {self.prose(30)}'
            self.page(
                f"log/{self.clock:%Y-%m-%d}-{result.id[-8:]}.md", f"# {self.words(5)}\n\n{result.id}\n\n{callout}\n"
            )

    def page(self, name, text):
        path = self.root / "docs" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
