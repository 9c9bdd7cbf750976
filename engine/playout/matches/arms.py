"""What a game has to supply for a match. Light to import, so that `--help` stays quick."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from trialbook.errors import UserError

if TYPE_CHECKING:
    import numpy as np

Fields: TypeAlias = Mapping[str, "np.ndarray | Sequence[float] | Sequence[str]"]
"""For each field of a row, its value in each game. `score` and `moves` are required. Numbers are finite."""

MAX_GAMES = 10_000_000
_SEEDS = 2**32


@dataclass(frozen=True)
class Arm:
    """A policy in a match."""

    label: str
    config: dict[str, Any]  # all that decides its games. A key "python", at any depth, marks code of the user's
    play: Callable[[range], Fields]  # called from several threads; a game must not depend on the others in its call
    in_step: int  # the most games to a call. They are saved when it returns, so it should take a few seconds at most
    warm_up: Callable[[], object] = lambda: None  # compiles, so that no game is charged for that


@dataclass(frozen=True)
class Match:
    game: str
    rules_version: int
    engine: str  # a hash of the source
    arms: list[Arm]  # the first is the candidate against each of the others
    seeds: range
    settings: dict[str, Any] = field(default_factory=dict)  # of the game itself

    def __post_init__(self) -> None:
        labels = [arm.label for arm in self.arms]
        if not labels:
            raise UserError("name at least one policy")
        if repeated := [label for label in labels if labels.count(label) > 1]:
            raise UserError(f"two arms are called {repeated[0]!r}. Give each its own label, as in first:POLICY")
        if any(arm.in_step < 1 for arm in self.arms):
            raise UserError("an arm's in_step must be at least 1")
        if not 1 <= self.seeds.stop - self.seeds.start <= MAX_GAMES:
            raise UserError(f"the number of games must be from 1 to {MAX_GAMES:,}")
        if self.seeds.start < 0 or self.seeds.stop > _SEEDS:
            raise UserError(f"{len(self.seeds):,} seeds from {self.seeds.start:#x} do not all lie in 0 to 0xffffffff")

    def identity(self) -> dict[str, Any]:
        """Matches with the same identity have the same rows."""
        config = {
            "firstSeed": f"{self.seeds.start:#010x}",
            "games": len(self.seeds),
            **self.settings,
            "policies": [{"arm": arm.label, **arm.config} for arm in self.arms],
        }
        return {"game": self.game, "rulesVersion": self.rules_version, "engine": self.engine, "config": config}


def labelled(texts: Iterable[str]) -> list[tuple[str, str]]:
    """The label and policy of each `LABEL:POLICY`. A bare policy is its own label, less the folders of its file."""
    pairs = []
    for text in texts:
        if parts := re.fullmatch(r"([^=:]+):(.+)", text):
            pairs.append((parts[1], parts[2]))
        else:
            pairs.append((re.sub(r"=.*[/\\]", "=", text), text))
    return pairs
