"""All the stages as one command. Each stage resumes by itself, so running them again only does what is left."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from playout.drop7 import stages
from playout.drop7.evolution import evolve
from playout.drop7.evolution.screen import require_unread
from playout.drop7.evolution.verify import engine_hash
from playout.drop7.policies import parse_policy
from playout.learn.display import say
from playout.learn.folders import ANALYSIS
from trialbook.errors import UserError
from trialbook.files import read_json

_INPUTS = {"leaf-swing": "teach", "distil": "teach", "evolve": "distil", "screen": "evolve"}
_CONTINUATION = ("verify", "evolve", "screen")
_NOT_IN_A_PLAN = ("out", "threads", "scheduler", "seed-count", "help")
_LEASED = {"teach": ("first-seed", "games"), "evolve": ("first-seed",), "screen": ("first-seed", "games")}


@dataclass(frozen=True)
class _Stage:
    command: click.Command
    options: dict[str, Any]  # parsed, and without its input, which may not exist yet


def run_pipeline(
    commands: Mapping[str, click.Command],
    plan_file: Path | None,
    out: Path,
    earlier: Path | None,
    workers: dict[str, Any],
) -> None:
    """Under `trialbook run`, only the stage that it names runs, on the seeds that it leased."""
    due = os.environ.get("TRIALBOOK_STAGE")
    if due and plan_file:
        raise UserError(f"{plan_file}: under `trialbook run`, the plan is the protocol's `parameters`.")
    if earlier and not evolve.read_start(earlier).earlier:
        raise UserError(f"--from {earlier}: it is not the folder of a finished `evolve`.")
    names = _CONTINUATION if earlier else tuple(commands)
    source = "The protocol's `parameters`" if due else str(plan_file or "The default plan")
    plan = json.loads(os.environ["TRIALBOOK_PARAMETERS"]) if due else read_json(plan_file) if plan_file else {}
    _require_sections(source, plan, names)
    prepared = {name: _parse(source, commands[name], plan.get(name, {}), out / name, bool(due)) for name in names}
    if due:
        _require_leased(due, names)
    try:
        evolve.plan_from(_plan_options(prepared["evolve"]) | {"seed_count": None})
        for reference in prepared["screen"].options["reference"]:
            parse_policy(reference)
        if not due:
            _require_held_out(prepared, earlier)
    except UserError as error:
        raise UserError(f"{source}: {error.message}") from error

    for name in names:
        if (name == "verify" and _is_verified(out / name)) or (due and name not in ("verify", due)):
            continue
        say(f"== {name}")
        stage = prepared[name]
        options = stage.options | {option: value for option, value in workers.items() if option in stage.options}
        if name in _INPUTS:
            options[str(stage.command.params[0].name)] = (
                earlier if earlier and name == "evolve" else out / _INPUTS[name]
            )
        click.get_current_context().invoke(stage.command, **options)


def as_words(options: Mapping[str, Any]) -> list[str]:
    """Options by name as a command line. A list repeats its option, and None and false leave it out."""
    words = []
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                words.append(f"--{name}" if value is True else f"--{name}={value}")
    return words


def _require_sections(source: str, plan: Any, names: tuple[str, ...]) -> None:
    if not isinstance(plan, dict) or not all(isinstance(section, dict) for section in plan.values()):
        raise UserError(f'{source}: expected options for each stage, as in {{"teach": {{"depth": 4}}}}.')
    if unknown := [name for name in plan if name not in names]:
        raise UserError(f"{source}: {unknown[0]!r} is not one of this pipeline's stages, {', '.join(names)}.")


def _parse(source: str, command: click.Command, section: dict[str, Any], folder: Path, leased: bool) -> _Stage:
    """By the stage's own command, so that a mistake in the last stage shows before the first one starts."""
    name = str(command.name)
    barred = (*_NOT_IN_A_PLAN, *(_LEASED.get(name, ()) if leased else ()))
    known = {option.opts[0][2:]: option for option in command.params if isinstance(option, click.Option)}
    if wrong := [option for option in section if option in barred or option not in known]:
        allowed = ", ".join(option for option in known if option not in barred) or "nothing"
        raise UserError(f"{source}: {name} takes {allowed} here, and not {wrong[0]!r}.")
    if lists := [option for option, value in section.items() if isinstance(value, list) and not known[option].multiple]:
        raise UserError(f"{source}: {name}: {lists[0]} takes one value.")
    for option, value in section.items():
        if value is None or (isinstance(value, bool) and not known[option].is_flag):
            raise UserError(f"{source}: {name}: {option} takes a value, and not {json.dumps(value)}.")
    stand_in = [os.curdir] if name in _INPUTS else []
    try:
        context = command.make_context(name, [*stand_in, f"--out={folder}", *as_words(section)])
    except click.UsageError as error:
        raise UserError(f"{source}: {name}: {error.format_message()}") from error
    return _Stage(command, context.params)


def _plan_options(stage: _Stage) -> dict[str, Any]:
    return {
        name: value for name, value in stage.options.items() if name not in ("start", "out", "threads", "scheduler")
    }


def _require_leased(due: str, names: tuple[str, ...]) -> None:
    if due not in names:
        raise UserError(f"The protocol's stage {due!r} is not one of this pipeline's, {', '.join(names)}.")
    if due in _LEASED and "TRIALBOOK_FIRST_SEED" not in os.environ:
        raise UserError(f"The protocol leases no seeds to the stage {due!r}. Add a request to its `data.seeds`.")


def _require_held_out(prepared: dict[str, _Stage], earlier: Path | None) -> None:
    """The screen checks this too, but only after all the training."""

    def seeds(name: str) -> range:
        return stages.seed_range(prepared[name].options["first_seed"], prepared[name].options["games"])

    start = evolve.read_start(earlier) if earlier else evolve.Start({}, [stages.seed_span(seeds("teach"))])
    plan = evolve.with_seeds(evolve.plan_from(_plan_options(prepared["evolve"])), start)
    evolving = stages.seed_range(plan.first_seed or 0, plan.seed_count)
    require_unread(seeds("screen"), [*map(stages.seeds_of, start.seeds_read), evolving])


def _is_verified(folder: Path) -> bool:
    if not (folder / ANALYSIS).exists():
        return False
    found = stages.read_analysis(folder, "verify")["verify"]
    return bool(found["passed"]) and found["engine"] == engine_hash()
