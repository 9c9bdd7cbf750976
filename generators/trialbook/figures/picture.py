"""A whole figure as one SVG, for print, for readers without JavaScript, for download and for papers."""

import re
from dataclasses import dataclass, field

from markupsafe import Markup

from trialbook.figures.charts.drawing import WIDTHS, Drawing, Key
from trialbook.figures.charts.look import FONT, INK, SOFT, on_paper
from trialbook.figures.charts.text import SIZE, width_of, wrap
from trialbook.figures.charts.vega import svg_of
from trialbook.figures.templating import render
from trialbook.records.record import Json

_MARGIN = 10
_SWATCH = 26
_GAP = 14
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass
class _Sheet:
    """Things stacked from the top down."""

    width: float = WIDTHS[-1]
    y: float = 0
    texts: list[Json] = field(default_factory=list)
    swatches: list[Json] = field(default_factory=list)
    charts: list[Json] = field(default_factory=list)

    def write(self, text: str, *, size: int = SIZE, colour: str = SOFT, bold: bool = False, end: float = 0) -> None:
        for line in wrap(text, WIDTHS[-1] * (0.92 if bold else 1), size) if text else ():
            self.y += size + 4
            self.texts.append(
                {
                    "text": line,
                    "x": end,
                    "y": self.y - 4,
                    "size": size,
                    "colour": colour,
                    "bold": bold,
                    "end": bool(end),
                }
            )

    def legend(self, keys: list[Key]) -> None:
        x = height = 0.0
        for key in keys:
            indent = 0 if key.glyph == "none" else _SWATCH
            lines = wrap(key.label, WIDTHS[-1] - indent)
            width = indent + max(map(width_of, lines))
            if x and x + width > WIDTHS[-1]:
                x, self.y, height = 0, self.y + height, 0
            self.swatches.append({"key": key, "x": round(x), "y": self.y + 3})
            for number, line in enumerate(lines):
                place = {"x": round(x + indent), "y": self.y + 13 + 16 * number}
                self.texts.append({"text": line, "size": SIZE, "colour": INK, "bold": False, "end": False, **place})
            x, height = x + width + _GAP, max(height, 16 * len(lines) + 2)
        self.y += height + 4

    def plot(self, plot: Json) -> None:
        svg = svg_of(plot)
        width, height = (
            float(re.findall(rf' {side}="([\d.]+)"', svg[: svg.index(">")])[0]) for side in ("width", "height")
        )
        self.write(plot["above"])
        self.charts.append({"svg": Markup(svg), "y": self.y + 2})
        self.width, self.y = max(self.width, width), self.y + height + 4
        self.write(plot["below"], end=max(width, min(WIDTHS[-1], width_of(plot["below"]))))
        self.y += 10


def picture_of(drawing: Drawing, title: str, notes: list[str]) -> str:
    sheet = _Sheet()
    sheet.write(title, size=15, colour=INK, bold=True)
    sheet.y += 4 if title else 0
    sheet.legend(drawing.keys)
    for plot in drawing.plots:
        sheet.plot(plot)
    for gate in drawing.gates:
        sheet.write(f"{gate['status'].title()}, {gate['name']}: {gate['text']}", colour=INK)
    for note in notes:
        sheet.write(note, size=10)
    return _NOT_XML.sub("", on_paper(render("picture.svg", sheet=sheet, title=title, margin=_MARGIN, font=FONT)))
