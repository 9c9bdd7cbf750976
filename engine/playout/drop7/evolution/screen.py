"""The held-out screen: the frozen candidate against the fair leaf and its ancestors, on seeds that none has seen."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from playout.drop7 import stages
from playout.drop7.matches import drop7_match
from playout.learn.folders import OtherSettings, hold_settings, working_in
from playout.learn.journal import Row
from playout.matches.arms import Match
from trialbook.errors import UserError


def screen_match(evolved: Path, seeds: range, depth: int, references: Sequence[str]) -> Match:
    """A candidate is screened once: its folder remembers the match, and refuses any other."""
    analysis = stages.read_analysis(evolved, "evolution")
    require_unread(seeds, map(stages.seeds_of, analysis["seedsRead"]))
    nets = {
        Path(name).stem: f"nnue-d{depth}s7={stages.frozen_file(evolved, analysis, name)}"
        for name in (stages.CANDIDATE, stages.WARM_START, stages.EARLIER_WINNER)
        if name in analysis["sha256"]
    }
    fair = f"fair-d{depth}s7"
    policies = [
        ("candidate", nets.pop("candidate")),
        (fair, fair),
        *nets.items(),
        *((name, name) for name in references),
    ]
    match = drop7_match(policies, seeds)
    _claim(evolved, {"seeds": stages.seed_span(seeds), "arms": [label for label, _ in policies]})
    return match


def require_unread(seeds: range, read: Iterable[range]) -> None:
    for other in read:
        if max(seeds.start, other.start) < min(seeds.stop, other.stop):
            raise UserError(
                f"The screen's seeds, {seeds[0]:#x} to {seeds[-1]:#x}, are not held out: training reads "
                f"{other[0]:#x} to {other[-1]:#x}. Give the screen another first seed."
            )


def _claim(evolved: Path, screen: Row) -> None:
    folder = evolved / ".screened"  # hidden, so that the folder's hash as a dataset stays as it was
    with working_in(folder):
        try:
            hold_settings(folder, "screen", screen)
        except OtherSettings as error:
            raise UserError(
                f"The candidate in {evolved} has had its one screen, with other seeds or arms. "
                f"For further games, use `playout drop7 play`. ({folder / 'settings.json'} names the screen.)"
            ) from error
