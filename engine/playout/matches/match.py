"""Plays a match on threads, into a folder. It can be killed at any moment and run again to finish."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from playout.learn.display import progress_bar, say
from playout.learn.folders import ANALYSIS, reconcile, working_in
from playout.learn.workers import Workers, open_workers
from playout.matches.analysis import analyse, arm_timings
from playout.matches.arms import Arm, Match
from playout.matches.journal import Journal, Portion
from playout.matches.rows import as_columns, format_rows, numbers_of
from trialbook import files
from trialbook.errors import UserError

FORMAT = "playout-games-v1"  # of analysis.json, the rows beside it and the journal
ROWS, JOURNAL = "games.jsonl", "unfinished.journal"


def default_folder(match: Match) -> Path:
    """The same for the same match, so that running it again goes on from where it stopped."""
    return Path("runs", f"{match.game}-{hashlib.sha256(json.dumps(match.identity()).encode()).hexdigest()[:8]}")


def play_match(match: Match, out: Path, threads: int | None = None, scheduler: str | None = None) -> dict[str, Any]:
    """Writes `games.jsonl` and `analysis.json` in `out`, and returns the analysis."""
    identity, began = {"format": FORMAT, **match.identity()}, time.monotonic()
    with open_workers(threads, scheduler) as workers, working_in(out):
        Journal.remove_if_empty(out / JOURNAL)  # or a game that failed at once would hold the folder against its fix
        is_new = not any((out / name).exists() for name in (ROWS, ANALYSIS, JOURNAL))
        if is_new:
            Journal.create(out / JOURNAL, identity | {"startedAt": _now()})
        elif '"python":' in json.dumps(identity):
            raise UserError(f"{out} already holds games, and Python code may have changed since. Use a new folder.")
        elif not (out / JOURNAL).exists():
            return _finished_before(out, identity)

        journal = Journal(out / JOURNAL)
        _require_same(out, journal.header, identity)
        portions = journal.recover()
        if portions:
            say(f"{out}: going on from {sum(len(portion.seeds) for portion in portions):,} saved games.")
        _play(match, workers, journal, portions)

        digest = hashlib.sha256()
        with files.atomic_file(out / ROWS) as rows_file:
            for rows in journal.rows_in_order():
                digest.update(rows)
                rows_file.write(rows)
        timing = {
            "startedAt": journal.header["startedAt"],
            "endedAt": _now(),
            "resumed": not is_new,
            "wallSeconds": time.monotonic() - began,  # since the last start
            "threads": workers.count(),
            "arms": arm_timings(match, portions),
        }
        analysis = identity | {"rowsSha256": digest.hexdigest()} | analyse(match, portions) | {"timing": timing}
        files.write_json(out / ANALYSIS, analysis)
        (out / JOURNAL).unlink()
    return analysis


def _play(match: Match, workers: Workers, journal: Journal, portions: list[Portion]) -> None:
    """Plays what `portions` lacks, and adds it to them and to the journal."""
    list(workers.finished(_warm_up, ((arm, None) for arm in match.arms)))
    tasks = _tasks(match, list(portions), workers.count())
    done = sum(len(portion.seeds) for portion in portions)
    with (
        progress_bar("game", done, len(match.arms) * len(match.seeds)) as bar,
        closing(workers.finished(_play_portion, tasks)) as finished,
    ):
        for _, (portion, rows) in finished:
            journal.add(portion, rows)
            portions.append(portion)
            bar.set_description(match.arms[portion.arm].label, refresh=False)
            bar.update(len(portion.seeds))


def _warm_up(arm: Arm, _: None) -> None:
    arm.warm_up()


def _play_portion(arm: Arm, task: tuple[int, range]) -> tuple[Portion, bytes]:
    (index, seeds), start = task, time.thread_time()
    fields = arm.play(seeds)
    seconds, columns = time.thread_time() - start, as_columns(arm.label, seeds, fields)
    return Portion(index, seeds, numbers_of(columns), seconds), format_rows(arm.label, seeds, columns)


def _tasks(match: Match, saved: list[Portion], threads: int) -> Iterator[tuple[Arm, tuple[int, range]]]:
    """The games that are not saved yet. An arm's last tasks are smaller, so that the threads finish together."""
    for index, arm in enumerate(match.arms):
        played = sorted((portion.seeds for portion in saved if portion.arm == index), key=lambda seeds: seeds.start)
        starts = [match.seeds.start, *(seeds.stop for seeds in played)]
        stops = [*(seeds.start for seeds in played), match.seeds.stop]
        left = len(match.seeds) - sum(map(len, played))
        for gap in map(range, starts, stops):
            while gap:
                share = left if threads == 1 else max(1, left // (2 * threads), arm.in_step // 16)
                seeds = gap[: min(arm.in_step, share)]
                yield arm, (index, seeds)
                gap, left = gap[len(seeds) :], left - len(seeds)


def _finished_before(out: Path, identity: dict[str, Any]) -> dict[str, Any]:
    if not ((out / ROWS).exists() and (out / ANALYSIS).exists()):
        raise UserError(f"{out} holds only one of {ROWS} and {ANALYSIS}. Move it away, or use a new folder.")
    analysis = files.read_json(out / ANALYSIS)
    _require_same(out, analysis, identity)
    if files.sha256_of(out / ROWS) != analysis.get("rowsSha256"):
        raise UserError(f"{out / ROWS} has changed since {ANALYSIS} was written. Use a new folder.")
    say(f"{out} already holds this match, so nothing was played.")
    return dict(analysis)


def _require_same(out: Path, saved: Any, identity: dict[str, Any]) -> None:
    if not isinstance(saved, dict) or saved.get("format") != FORMAT or not isinstance(saved.get("config"), dict):
        raise UserError(f"{out} holds results that are not in the format {FORMAT}. Use a new folder.")

    def flat(header: dict[str, Any]) -> dict[str, Any]:
        return {name: header.get(name) for name in identity if name != "config"} | header["config"]

    reconcile(out, flat(saved), flat(identity))


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
