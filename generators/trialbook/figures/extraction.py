"""One selection of evidence, made into one part of a snapshot."""

import json
import math
import re
from typing import Any

import numpy as np
import pandas as pd

from trialbook.errors import UserError
from trialbook.evidence.rows import as_text
from trialbook.figures import thinning
from trialbook.figures.reading import Cells, Reader, select
from trialbook.figures.sources import digest, locate
from trialbook.figures.spec import MAX_CATEGORIES, MAX_SERIES
from trialbook.records.kinds import now
from trialbook.records.record import Json
from trialbook.records.schema import brief
from trialbook.tables import numbers

MAX_DATA_BYTES = 170_000  # of all parts together, which leaves room for their provenance within 200 KB
MAX_POINTS = 6000
MAX_BINS = 500
MAX_MARKS = 200
# For each reduction that thins: its method, the most points worth drawing, and the columns that it keeps apart.
_THINNED = {
    "line": (thinning.peaks, 2000, ["by"]),
    "rows": (thinning.peaks, 3000, []),
    "cloud": (thinning.grid, MAX_POINTS, ["by"]),
    "ranks": (thinning.quantiles, 2000, ["x", "by"]),
    "pairs": (thinning.quantiles, 600, []),
}
_NO_VALUE = {"", "nan", "na", "n/a", "null", "none", "inf", "-inf", "infinity", "-infinity"}
_ZONE = re.compile(r"[T ][\d:.,]+ ?[Z+-]")
_BANDS = {"range": (0, 1), "quartiles": (0.25, 0.75)}


def extract(reader: Reader, selection: Json) -> Json:
    source = selection["source"]
    located = locate(reader.notebook, source, reader.working)
    part: Json = {"selection": selection, "files": located.files}
    if located.partial:
        part["partial"] = now()
    if not located.retained:
        part["retained"] = False
    if located.absent:
        return part | {"absent": located.absent}
    content, name = reader.content(source, located), source.get("file", "The record")
    if content is None or (isinstance(content, pd.DataFrame) and content.empty):
        return part | {"absent": f"{name} holds no complete row, so there is nothing to show."}
    cells = select(content, selection)
    if cells is None:
        return part | {"absent": f"{name} holds no data at {selection.get('rows')}, so there is nothing to show."}
    frame = _typed(cells, selection)
    if frame.empty and selection["reduction"] != "marker":
        if not located.partial:
            raise UserError("It selects no rows. Check `rows` and `where` against the source.")
        return part | {"absent": f"{name} has no such row yet, so there is nothing to show."}
    part |= _reduced(frame, selection)
    # A record gains notes and tags, so it is known by the values that were read and not by its bytes.
    return part if located.files else part | {"sha256": digest(_columns(frame))}


def _typed(cells: Cells, selection: Json) -> pd.DataFrame:
    frame = pd.DataFrame()
    for name, values in cells.items():
        if name in selection.get("text", ()):
            frame[name] = _texts(values)
        elif selection.get("scales", {}).get(name) == "time":
            frame[name] = _milliseconds(values)
        elif selection.get("aggregate") == "count" and name == _measure(selection):
            frame[name] = np.where(_texts(values) == "", np.nan, 1.0)
        else:
            found = numbers(values, selection["source"].get("decimal"))
            stray = _first_stray(values[np.isnan(found)])
            if selection["reduction"] == "rows" or name.startswith("note:"):
                is_text = stray is not None or (np.abs(found) >= 2**53).any() or bool in set(map(type, values))
                frame[name] = _texts(values) if is_text else found
            elif stray is not None:
                raise UserError(f"{name} must be a number, but {values.name!r} holds {brief(stray)}.")
            else:
                frame[name] = found
    if selection["reduction"] in ("line", "cloud") and "x" not in frame:
        frame["x"] = np.arange(len(frame), dtype=float)
    return frame


def _texts(values: pd.Series) -> np.ndarray:
    cells = values.to_numpy()
    return np.array([as_text(int(c) if isinstance(c, float) and c.is_integer() else c) for c in cells], dtype=object)


def _first_stray(unread: pd.Series) -> Any:
    """Of cells that gave no value, the first that was not meant as a gap."""
    return next((cell for cell in unread.to_numpy() if as_text(cell).casefold() not in _NO_VALUE), None)


def _milliseconds(values: pd.Series) -> np.ndarray:
    texts = pd.Series(_texts(values), dtype=object)
    times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    if (stray := _first_stray(values[times.isna().to_numpy()])) is not None:
        raise UserError(f"{values.name!r} holds {brief(stray)}, expected an ISO 8601 time such as 2027-01-31T09:30Z.")
    by_zoning = {_ZONE.search(text) is None: text for text in texts[times.notna()]}
    if len(by_zoning) > 1:
        examples = " and ".join(map(brief, by_zoning.values()))
        raise UserError(f"{values.name!r} has times with and without a zone, such as {examples}. Give each one.")
    return ((times - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(milliseconds=1)).to_numpy(dtype=float)


def _measure(selection: Json) -> str:
    return "value" if "value" in selection["fields"] else "x" if selection["reduction"] == "bins" else "y"


def _reduced(frame: pd.DataFrame, selection: Json) -> Json:
    reduction, measure = selection["reduction"], _measure(selection)
    facts: Json = {"rows": len(frame)}
    if reduction == "marker" and len(frame) > MAX_MARKS:
        raise UserError(f"It selects {len(frame):,} marks, and the limit is {MAX_MARKS}. Choose some with `where`.")
    if reduction not in ("marker", "rows"):
        _limit_categories(frame, selection)
        placed = frame["x"].notna() if "x" in frame else np.ones(len(frame), dtype=bool)
        facts["missing"] = int((~placed | frame[measure].isna()).sum())
        frame = frame[placed]
        if reduction in ("line", "cells"):
            frame = _one_for_each_place(frame, selection)
        if reduction == "line":
            frame = frame.sort_values("x", kind="stable", ignore_index=True)
    logs = [name for name, scale in selection.get("scales", {}).items() if scale == "log" and name in frame]
    facts["nonpositive"] = int((frame[logs] <= 0).any(axis=1).sum())
    if reduction == "bins":
        frame = _binned(frame, selection)
    if reduction == "pairs":
        frame = frame.sort_values("y", kind="stable", ignore_index=True).assign(x=np.arange(1.0, len(frame) + 1))
    return {key: count for key, count in facts.items() if count} | _fitted(frame, selection, logs)


def _limit_categories(frame: pd.DataFrame, selection: Json) -> None:
    for name in selection["text"]:
        limit = MAX_SERIES if name == "by" else MAX_CATEGORIES
        if name != "point" and (count := frame[name].nunique()) > limit:
            raise UserError(
                f"{name} has {count:,} different values, and the limit is {limit}. Choose some with `where`."
            )


def _one_for_each_place(frame: pd.DataFrame, selection: Json) -> pd.DataFrame:
    measure = _measure(selection)
    keys = [name for name in ("by", "x", "y") if name in frame and name != measure]
    if "aggregate" not in selection:
        if len(twice := frame[frame.duplicated(keys)]):
            raise UserError(
                f"Several rows have x = {brief(_plain(twice['x'].tolist()[0]))}. "
                "Tell them apart with `by`, choose with `where`, or combine them with `aggregate`."
            )
        return frame
    grouped = frame.groupby(keys, sort=False)[measure]
    combined = pd.DataFrame({measure: grouped.agg(selection["aggregate"]), "n": grouped.count()})
    if selection["aggregate"] == "sum":  # pandas sums nothing to 0
        combined[measure] = combined[measure].where(combined["n"] > 0)
    if "band" in selection:
        combined["lo"], combined["hi"] = (grouped.quantile(share) for share in _BANDS[selection["band"]])
    return combined.reset_index()


def _binned(frame: pd.DataFrame, selection: Json) -> pd.DataFrame:
    """Bins start at multiples of their width, so those of different series line up."""
    is_log = selection["scales"].get("x") == "log"
    frame = frame[frame["x"] > 0] if is_log else frame
    values = np.log10(frame["x"]) if is_log else frame["x"]
    if frame.empty:
        return frame.assign(end=0.0, y=0.0)
    span = float(values.max() - values.min())
    width = selection.get("binWidth") or _round_width(span or abs(float(values.max())) or 1, len(values))
    if not span and "binWidth" not in selection:
        width = min(width, 1)
    if not is_log and "binWidth" not in selection and (values % 1 == 0).all():
        width = math.ceil(width)
    if span / width > MAX_BINS:
        raise UserError(f"A binWidth of {width} gives more than the limit of {MAX_BINS} bins.")
    keys = ["by", "x"] if "by" in frame else ["x"]
    index = np.floor((values / width).round(9))  # 0.3 / 0.1 is a hair under 3
    counts = frame.assign(x=index).groupby(keys, sort=False).size().rename("y").reset_index()
    for name, step in (("end", 1), ("x", 0)):
        edges = (counts["x"] + step) * width
        counts[name] = [float(f"{edge:.14g}") for edge in (10**edges if is_log else edges)]
    return counts


def _round_width(span: float, count: int) -> float:
    rough = span / min(40, max(8, 3 * count ** (1 / 3)))
    power = 10.0 ** math.floor(math.log10(rough))
    return next(step * power for step in (1, 2, 2.5, 5, 10) if step * power >= rough)


def _fitted(frame: pd.DataFrame, selection: Json, logs: list[str]) -> Json:
    """The columns, thinned as far as their share of the snapshot requires."""
    method, most, apart = _THINNED.get(selection["reduction"], (None, MAX_POINTS, []))
    share = selection["percent"] / 100 if method else 1
    limit, room = min(most, int(MAX_POINTS * share)), MAX_DATA_BYTES * share
    while limit >= 1:
        if len(frame) <= limit:
            kept = frame
        elif method:
            kept = frame.loc[_thinned(frame, selection, logs, method, limit, [name for name in apart if name in frame])]
        else:
            break
        columns = _columns(kept)
        size = len(json.dumps(columns, ensure_ascii=False, separators=(",", ":")).encode())
        if size <= room:
            thinned = {"from": len(frame), "method": thinning.DESCRIPTIONS[method]} if method else None
            return {"columns": columns} | ({"thinned": thinned} if len(kept) < len(frame) else {})
        limit = int(min(limit, len(kept)) * room / size * 0.95)
    raise UserError(f"Its {len(frame):,} points are too many for a snapshot of 200 KB. Choose some with `where`.")


def _thinned(
    frame: pd.DataFrame, selection: Json, logs: list[str], method: thinning.Method, limit: int, apart: list[str]
) -> np.ndarray:
    placed = frame.select_dtypes("number").drop(columns="n", errors="ignore")
    if selection["reduction"] == "rows":  # nothing is known of its fields, so the rows' order stands for x
        placed = placed.add_prefix("field ").assign(x=np.arange(len(frame), dtype=float))
    with np.errstate(divide="ignore"):
        placed = placed.assign(
            **{name: np.log10(placed[name].clip(lower=0)) for name in logs if name == "x" or method is thinning.grid}
        )
    groups = [rows for _, rows in placed.groupby([frame[name] for name in apart])] if apart else [placed]
    each = max(2, limit // len(groups))
    return np.sort(np.concatenate([rows.index if len(rows) <= each else method(rows, each) for rows in groups]))


def _columns(frame: pd.DataFrame) -> dict[str, list]:
    return {str(name): [_plain(cell) for cell in frame[name].tolist()] for name in frame.columns}


def _plain(cell: Any) -> Any:
    if not isinstance(cell, float):
        return cell
    return None if not math.isfinite(cell) else int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
