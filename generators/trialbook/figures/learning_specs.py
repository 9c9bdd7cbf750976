"""The specs of a learning run's figures, chosen by the fields that its progress.jsonl and analysis.json hold."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from trialbook.errors import UserError
from trialbook.figures.paths import quoted
from trialbook.figures.reading import Reader
from trialbook.figures.sources import EvidenceAway, file_names, locate
from trialbook.figures.spec import FORMAT, MAX_SERIES
from trialbook.records.record import Json, Record

# A null under one of these keys of analysis.json says that the stage did not run.
_STAGE_FIGURES = {
    "teacher": ("teacher", "Every teacher game"),
    "training": ("loss", "Training and validation loss"),
    "evolution": ("fitness", "Fitness by generation"),
}
_TITLES = dict(_STAGE_FIGURES.values()) | {"candidates": "Every candidate in every generation"}
_CAPPED = "capped == `true` || capped == `1`"
_MOST_CONTROLS = MAX_SERIES - 2


def learning_specs(reader: Reader, run: Record, problems: list[str]) -> dict[str, Json]:
    """A file that cannot be read gives no figure, and adds to `problems`."""
    found: list[tuple[str, Json]] = []
    for file in file_names(reader.notebook, run, reader.working):
        specs_of = {"analysis.json": _from_analysis, "progress.jsonl": _from_progress}.get(PurePosixPath(file).name)
        if specs_of is None:
            continue
        source = {"record": run.id, "file": file}
        try:
            content = reader.content(source, locate(reader.notebook, source, reader.working))
        except EvidenceAway:  # the caller keeps the snapshot that it has
            raise
        except UserError as error:
            problems.append(error.message)
            continue
        found += [
            (name, {"format": FORMAT, "title": _TITLES[name], "source": source} | spec)
            for name, spec in specs_of(content)
        ]
    specs: dict[str, Json] = {}
    counts = Counter(name for name, _ in found)
    for name, spec in sorted(found, key=lambda entry: list(_TITLES).index(entry[0])):
        folder = PurePosixPath(spec["source"]["file"]).parent.as_posix()
        if counts[name] > 1 and folder != ".":
            spec["title"] += f" ({folder})"
        specs[f"{name}-{folder}" if name in specs else name] = spec
    return specs


def _from_analysis(analysis: object) -> Iterator[tuple[str, Json]]:
    if not isinstance(analysis, dict):
        return
    for key, (name, _) in _STAGE_FIGURES.items():
        if key in analysis and analysis[key] is None:
            yield name, {"kind": "line", "series": [{"rows": key, "y": "@"}]}
    teacher = analysis.get("teacher")
    games = teacher.get("episodes") if isinstance(teacher, dict) else None
    if games and isinstance(games, list) and all(isinstance(game, dict) for game in games):
        dots = {"rows": "teacher.episodes", "x": "length", "y": "score", "point": "seed"}
        series = [dots | {"name": "played to the end"}]
        if any(game.get("capped") for game in games):
            finished = [series[0] | {"where": f"!({_CAPPED})"}] if not all(game.get("capped") for game in games) else []
            series = [*finished, dots | {"name": "stopped at the cap", "where": _CAPPED}]
        axes = {"x": {"label": "length"}, "y": {"label": "score"}}
        yield (
            "teacher",
            {"kind": "scatter", "caption": "One dot for each game that the teacher played.", **axes, "series": series},
        )


def _from_progress(progress: object) -> Iterator[tuple[str, Json]]:
    columns = list(getattr(progress, "columns", ()))
    losses = {"trainLoss": "training", "validationLoss": "validation"}
    step = next((name for name in ("epoch", "step") if name in columns), None)
    if step and any(field in columns for field in losses):
        series = [_over(step, name, field) for field, name in losses.items() if field in columns]
        caption = "Validation data never trains the model, so a gap that widens is overfitting."
        spec = {"kind": "line", "x": {"label": step}, "y": {"label": "loss"}, "series": series}
        yield "loss", spec | ({"caption": caption} if len(series) > 1 else {})
    if "generation" in columns:
        yield from _evolution(columns)
    elif step and "mean" in columns:  # a learner with no population
        axes = {"x": {"label": step}, "y": {"label": "mean score"}}
        series = [_over(step, "mean", "mean"), *_controls(step, columns)]
        yield "fitness", {"kind": "line", "title": "Score while learning", **axes, "series": series}


def _controls(step: str, columns: list[str]) -> list[Json]:
    names = [name.removeprefix("controls.") for name in columns if name.startswith("controls.")][:_MOST_CONTROLS]
    return [_over(step, name, f"controls.{quoted(name)}") | {"role": "control"} for name in names]


def _evolution(columns: list[str]) -> Iterator[tuple[str, Json]]:
    axes = {"x": {"label": "generation"}, "y": {"label": "fitness"}}
    controls = _controls("generation", columns)
    paired = " Dashed lines are the controls, on the same tasks." if controls else ""
    if "mean" in columns:
        mean = _over("generation", "population mean", "mean")
        if {"worst", "best"} <= set(columns):
            mean |= {"lo": "worst", "hi": "best", "bandName": "worst to best"}
        elif "fitness" in columns:
            mean |= {"lo": "min(fitness || `[]`)", "hi": "max(fitness || `[]`)", "bandName": "worst to best"}
        best = [_over("generation", "best", "best")] if "best" in columns and "lo" not in mean else []
        spec = {"kind": "line", "caption": f"The population's fitness in each generation.{paired}", **axes}
        yield "fitness", spec | {"series": [mean, *best, *controls], "markers": _plateau_checks(columns)}
    if "fitness" in columns:
        spec = {"kind": "scatter", "caption": f"One dot for each candidate.{paired}", **axes}
        yield "candidates", spec | {"series": [_over("generation", "candidate", "fitness"), *controls]}


def _over(step: str, name: str, path: str) -> Json:
    """Several stages may share one file, so only the lines that have the step count."""
    return {"name": name, "where": step, "x": step, "y": path}


def _plateau_checks(columns: list[str]) -> list[Json]:
    if "plateau.stop" not in columns:
        return []
    notes = {"slope": "plateau.slope", "lower bound": "plateau.lower"}
    marker = {
        "axis": "x",
        "value": "generation",
        "fields": {key: path for key, path in notes.items() if path in columns},
    }
    return [
        marker | {"name": "plateau check that went on", "where": "plateau.stop == `false`"},
        marker | {"name": "plateau check that stopped", "where": "plateau.stop == `true`"},
    ]
