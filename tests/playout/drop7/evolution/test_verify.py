"""The gates pass on the real engine, and each fails on an engine with the fault that it looks for."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from playout.drop7 import nnue
from playout.drop7.evolution import verify
from playout.drop7.search import Search
from playout.learn.genetic import GeneticAlgorithm
from tests.playout.drop7.evolution.support import analysis_of


def test_all_twelve_pass_on_the_published_probe(finished):
    gates = {gate["name"]: gate for gate in analysis_of(finished / "verify")["verify"]["gates"]}
    assert [gate["passed"] for gate in gates.values()] == [True] * 12
    assert gates["features"]["detail"].startswith("220 positions")
    for net, game in {"random": "129,529 in 40", "zero": "181,915 in 55", "huge": "85,466 in 30"}.items():
        assert game in gates[f"legality-{net}-net"]["detail"]


_calls = count()

FAULTS = {
    "features": (nnue, "features", lambda found, *_: found + 100),
    "information": (nnue.NnueLeaf, "__call__", lambda found, *_: found + next(_calls)),
    "reflection": (Search, "analyse", lambda found, *_: replace(found, values=found.values + np.arange(7))),
    "determinism": (Search, "analyse", lambda found, *_: replace(found, work=found.work + next(_calls))),
    "legality-zero-net": (Search, "analyse", lambda found, *_: replace(found, columns=found.columns * 0)),
    "legality-huge-net": (Search, "analyse", lambda found, *_: replace(found, depths=found.depths - 1)),
    "finiteness": (nnue.NnueLeaf, "__call__", lambda found, *_: found + np.inf),
    "teacher-depth-3": (
        Search,
        "analyse",
        lambda found, search, _: replace(found, columns=6 - found.columns) if search.work_limit else found,
    ),
    "round-trip": (nnue, "read_weights", lambda found, *_: found.astype(np.float16)),
    "resume": (GeneticAlgorithm, "state", lambda found, *_: found | {"fitness": found["fitness"][::-1]}),
}


@pytest.mark.parametrize("gate", FAULTS)
def test_a_gate_catches_its_fault(gate, monkeypatch):
    owner, name, spoil = FAULTS[gate]
    sound = getattr(owner, name)
    monkeypatch.setattr(verify, "_DEPTH", 1)
    monkeypatch.setattr(owner, name, lambda *arguments: spoil(sound(*arguments), *arguments))
    with pytest.raises(verify.GateFailed):
        verify.Probe().gates()[gate]()
