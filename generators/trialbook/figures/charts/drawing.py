"""What a chart is made of, before any library sees it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from trialbook.figures.charts.look import SOFT
from trialbook.figures.charts.text import LINE
from trialbook.records.record import Json
from trialbook.stats.wording import readable

# Text is laid out for each of these widths, and a page takes the widest layout that fits.
WIDTHS = (290, 480, 680)
LAYERS = ("band", "area", "bar", "dot", "line", "rule", "top")  # from back to front

_MARGIN = 0.04
_MOST_LOG_TICKS = 7


@dataclass
class Axis:
    scale: str  # linear, log, time, or none where the panel writes its own labels
    start: float
    end: float
    title: str = ""
    whole: bool = False

    @classmethod
    def over(cls, values: Iterable[float | None], options: Json, *, from_zero: bool = False) -> "Axis":
        """An axis that reaches every value. A log axis keeps its start clear for the values that it cannot place."""
        scale = options.get("scale", "linear")
        present = [value for value in (*values, *options.get("include", ())) if value is not None]
        spots = [math.log10(value) for value in present if value > 0] if scale == "log" else present
        low, high = min(spots, default=0), max(spots, default=0)
        title = title_of(options)
        if scale == "time":
            days = dict.fromkeys(moment(value)[:10] for value in (low, high))
            title = f"{title} (UTC, {' to '.join(days)})".strip()
        if from_zero and scale == "linear":
            low, high = min(low, 0), max(high, 0)
        lone = {"log": 0.5, "time": 3_600_000}.get(scale) or abs(low) / 10 or 1
        below = above = (high - low) * _MARGIN if high - low > abs(high) * 1e-12 else lone
        if scale == "log":
            if from_zero or len(spots) < len(present):
                below = max(0.35, 3 * below)
            return cls(scale, 10 ** (low - below), 10 ** (high + above), f"{title} (log scale)".strip())
        if from_zero:
            below, above = below if low < 0 else 0, above if high > 0 or low == 0 else 0
        return cls(scale, low - below, high + above, title, all(value == int(value) for value in present))

    def place(self, value: float) -> float:
        return max(value, self.start) if self.scale == "log" else value

    def lacks(self, value: float) -> bool:
        return self.scale == "log" and value <= 0

    def signal(self) -> Json:
        size = max(abs(self.start), abs(self.end))
        is_coarse = size >= 1e4 and abs(self.end - self.start) > size / 50
        signal = {"domain": [self.start, self.end], "step": int(self.whole), "shortFrom": 1e3 if is_coarse else 1e15}
        return signal | ({"ticks": self._log_ticks(), "shortFrom": 1e4} if self.scale == "log" else {})

    def _log_ticks(self) -> list[float]:
        decades = range(math.floor(math.log10(self.start)), math.ceil(math.log10(self.end)) + 1)
        for leads in ([1], [1, 3], [1, 2, 5], range(1, 10)):
            ticks = [
                tick
                for power in decades
                for lead in leads
                if self.start <= (tick := float(f"{lead}e{power}")) <= self.end
            ]
            if len(ticks) >= 3:
                return ticks[:: math.ceil(len(ticks) / _MOST_LOG_TICKS)]
        span = self.end - self.start
        return [round(self.start + span * share, 1 - math.floor(math.log10(span))) for share in (0.1, 0.5, 0.9)]


@dataclass
class Panel:
    x: Axis
    y: Axis
    flipped: bool = False  # marks are given with x along the categories, and drawn with the categories as rows
    max_width: int | None = None
    marks: dict[str, list[Json]] = field(default_factory=dict)
    styles: list[Json] = field(default_factory=list)
    heights: dict[int, float] = field(default_factory=lambda: dict(zip(WIDTHS, (220, 260, 300), strict=True)))
    texts: dict[int, list[Json]] = field(default_factory=lambda: {width: [] for width in WIDTHS})

    def style(self, colour: str, **style: Any) -> int:
        """Marks share their opacity, size, shape, width and dash by this number."""
        entry = {"colour": colour, **style}
        if entry not in self.styles:
            self.styles.append(entry)
        return self.styles.index(entry)

    def add(self, layer: str, style: int, **mark: Any) -> None:
        """`tip` is a row of the drawing's table, or the text of a tooltip."""
        self.marks.setdefault(layer, []).append({"s": style, **self._placed(mark)})

    def write(self, width: int, lines: list[str], *, centred: bool = False, **text: Any) -> None:
        """Text at x and y, moved by dx and dy pixels. Its first line's middle is there, or that of all its lines."""
        rise = (len(lines) - 1) * LINE / 2 if centred else 0
        placed = {"dx": 0, "align": "center", "angle": 0, "colour": SOFT, **self._placed(text)}
        self.texts[width].append(placed | {"lines": lines, "dy": text.get("dy", 0) - rise})

    def _placed(self, mark: Json) -> Json:
        placed = {}
        for key, value in mark.items():
            if key in ("x", "x2", "y", "y2"):
                value = (self.x if key[0] == "x" else self.y).place(value)
                key = {"x": "y", "y": "x"}[key[0]] + key[1:] if self.flipped else key
            if value is not None:
                placed[key] = value
        return placed

    def plot(self) -> Json:
        """What the page and the picture are both drawn from."""
        across, up = (self.y, self.x) if self.flipped else (self.x, self.y)
        return {
            "template": f"{across.scale}-{up.scale}",
            "signals": {"xAxis": across.signal(), "yAxis": up.signal(), "styles": self.styles},
            "data": self.marks,
            "layouts": [{"width": width, "height": self.heights[width], "text": self.texts[width]} for width in WIDTHS],
            "above": up.title,
            "below": across.title,
            "maxWidth": self.max_width,
        }


@dataclass(frozen=True)
class Key:
    """An entry of the legend."""

    label: str
    colour: str
    glyph: str  # line, box, or one of the shapes
    opacity: float = 1
    dash: str = ""


@dataclass
class Drawing:
    columns: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    plots: list[Json] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    gates: list[Json] = field(default_factory=list)  # each with its status and text
    caption: str = ""
    remarks: list[str] = field(default_factory=list)


def title_of(options: Json, fallback: str = "") -> str:
    label = options.get("label", fallback)
    return f"{label} ({options['unit']})".strip() if "unit" in options else label


def moment(milliseconds: float) -> str:
    time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds)
    return time.isoformat().replace("+00:00", "Z")


def shown(cell: Any) -> str:
    return cell if isinstance(cell, str) else "no value" if cell is None else readable(cell)
