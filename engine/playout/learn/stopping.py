"""When a run ends. Rules are asked between steps, so a stop never costs finished work."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from playout.learn.journal import Row
from trialbook.stats.trend import linear_trend

STOP_FILE = "STOP"


@dataclass
class History:
    """What a run has done so far, over all its sittings."""

    rows: list[Row] = field(default_factory=list)  # the lines of progress.jsonl
    resumed_at: int = 0  # how many of them were there when this sitting began
    seconds: float = 0.0


class StopRule:
    reason: str

    def is_met(self, history: History) -> bool:
        raise NotImplementedError

    def last_step(self, history: History) -> int | None:
        """The number of steps at which this rule stops the run, if that is known beforehand."""
        return None

    def findings(self, history: History) -> Row:
        """Fields to add to the newest progress row."""
        return {}


@dataclass(frozen=True)
class StepLimit(StopRule):
    """Stops after so many steps in all or, with `more`, so many after the checkpoint that the run resumed from."""

    steps: int
    more: bool = False
    reason = "limit"

    def last_step(self, history: History) -> int:
        return self.steps + (history.resumed_at if self.more else 0)

    def is_met(self, history: History) -> bool:
        return len(history.rows) >= self.last_step(history)


@dataclass(frozen=True)
class TimeLimit(StopRule):
    """Starts no step once the finished ones, of all sittings, have taken this long."""

    seconds: float
    reason = "time budget"

    def is_met(self, history: History) -> bool:
        return history.seconds >= self.seconds


@dataclass(frozen=True)
class StopFile(StopRule):
    folder: Path
    reason = "STOP file"

    def is_met(self, history: History) -> bool:
        return (self.folder / STOP_FILE).exists()


@dataclass(frozen=True)
class Plateau(StopRule):
    """Stops, for good, when the recent values of a progress field do not show a rise at one-sided 95%.

    It looks after `window` steps and every `every` from then on. A stop means that no gain was shown, not that
    there is none.
    """

    watched: str
    window: int = 100
    every: int = 50
    reason = "plateau"

    def findings(self, history: History) -> Row:
        past_first_check = len(history.rows) - self.window
        if past_first_check < 0 or past_first_check % self.every:
            return {}
        trend = linear_trend([row[self.watched] for row in history.rows[-self.window :]])
        return {"plateau": asdict(trend) | {"stop": trend.lower <= 0}}

    def is_met(self, history: History) -> bool:
        return bool(history.rows) and history.rows[-1].get("plateau", {}).get("stop", False)
