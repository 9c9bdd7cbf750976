"""A paper's figures, tables and values, from the same references as the site's."""

import re
from pathlib import Path

from trialbook.errors import UserError
from trialbook.figures.charts.kinds import draw
from trialbook.figures.colours import arm_slots
from trialbook.figures.notes import remarks_on
from trialbook.figures.picture import picture_of
from trialbook.figures.references import Reference, chosen, figure_named, parse, quote
from trialbook.figures.rendering import alerts_of
from trialbook.figures.result_tables import Cell, table_for
from trialbook.figures.sources import set_aside
from trialbook.figures.store import load_figures
from trialbook.files import read_json
from trialbook.records.notebook import Notebook

_HEADER = "% Written by `trialbook paper`. Change the evidence or the manifest, not this file."
_ESCAPES = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "\n": " ", "\r": " "},
}
_LONG_TEXT = 40  # a column of longer text wraps


def paper_files(notebook: Notebook, manifest: Path) -> dict[str, bytes]:
    """By name. If any reference fails, the error names them all and there are no files."""
    entries = read_json(manifest)
    if not isinstance(entries, dict) or not entries or not all(isinstance(text, str) for text in entries.values()):
        raise UserError(f'{manifest}: expected names and references, as in {{"ladder": "figure ladder"}}.')
    files, macros, failures = {}, [], []
    for name, text in entries.items():
        try:
            reference = parse(text.strip().removeprefix("{{").removesuffix("}}"))
            if reference.verb == "value":
                macros.append(_macro(notebook, name, reference))
            elif not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII) or name.casefold() == "values":
                raise UserError("A file's name has only letters, digits and hyphens, and is not `values`.")
            elif reference.verb == "table":
                files[f"{name}.tex"] = _tabular(notebook, reference).encode()
            else:
                files[f"{name}.pdf"] = _pdf(notebook, reference)
        except UserError as error:
            failures.append(f"{manifest}: {name}: {error.message}")
    if failures:
        raise UserError("\n".join(failures))
    return files | {"values.tex": "\n".join([_HEADER, *macros, ""]).encode()}


def _require_standing(notebook: Notebook, record_ids: list[str]) -> None:
    for record_id in record_ids:
        if word := set_aside(notebook, notebook.records[record_id]):
            raise UserError(f"{record_id} is {word}, so a paper may not quote it.")


def _latex(text: str, *, is_number: bool = False) -> str:
    if not is_number:
        return "".join(_ESCAPES.get(letter, letter) for letter in text)
    maths = re.sub(r"[eE]\+?(-?)0*(\d+)", r"\\times10^{\1\2}", _latex(text).replace(",", "{,}"))
    return f"\\ensuremath{{{maths}}}"


def _macro(notebook: Notebook, name: str, reference: Reference) -> str:
    if not re.fullmatch("[A-Za-z]+", name):
        raise UserError("A LaTeX macro's name has only the letters A to Z.")
    found = quote(notebook, reference)
    _require_standing(notebook, [found.record.id])
    body = _latex(found.text, is_number=found.is_number)
    return f"% {' '.join(found.origin.split())}\n\\newcommand{{\\{name}}}{{{body}}}"


def _tabular(notebook: Notebook, reference: Reference) -> str:
    table = table_for(notebook, reference)
    _require_standing(notebook, table.records)

    def line(cells: list[Cell]) -> str:
        return " & ".join(_latex(cell.text, is_number=bool(cell.exact)) for cell in cells) + r" \\"

    is_long = [any(len(cell.text) > _LONG_TEXT for cell in column) for column in zip(*table.rows, strict=True)]
    layout = "".join(
        "r" if number else r"p{0.3\linewidth}" if long else "l"
        for number, long in zip(table.numeric, is_long, strict=True)
    )
    alerts = [
        rf"\multicolumn{{{len(table.columns)}}}{{p{{0.9\linewidth}}}}{{{_latex(alert)}}} \\" for alert in table.alerts
    ]
    lines = [
        _HEADER,
        f"% {table.note} Source: {', '.join(table.records)}",
        f"\\begin{{tabular}}{{{layout}}}",
        r"\toprule",
    ]
    lines += [line([Cell(column) for column in table.columns]), r"\midrule", *map(line, table.rows), r"\bottomrule"]
    return "\n".join([*lines, *alerts, r"\end{tabular}", ""])


def _pdf(notebook: Notebook, reference: Reference) -> bytes:
    import vl_convert

    owners, name = figure_named(notebook, reference.target)
    figures = [figure for owner in owners for figure in load_figures(notebook, owner)]
    figures = chosen(figures, [figure.name for figure in figures], name, reference.target)
    if len(figures) > 1:
        raise UserError(f"Name one of its figures, after a slash: {', '.join(figure.name for figure in figures)}.")
    (figure,) = figures
    _require_standing(notebook, [record.id for record in figure.records(notebook)])
    parts, drawing = list(figure.parts.values()), draw(notebook, figure, arm_slots(notebook))
    if any("partial" in part for part in parts) or not drawing.plots:
        raise UserError(" ".join([*alerts_of(notebook, figure), "A paper takes only finished figures."]))
    # LaTeX gives it a caption, so it has no title.
    return vl_convert.svg_to_pdf(picture_of(drawing, "", [*alerts_of(notebook, figure), *remarks_on(parts)]))
