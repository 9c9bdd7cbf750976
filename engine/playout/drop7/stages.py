"""What a stage of Drop7's learning leaves for the next: its nets, the seeds that it read, and last its analysis."""

from collections.abc import Sequence
from pathlib import Path

from playout.learn.folders import ANALYSIS, OtherResults
from playout.learn.journal import Row
from trialbook.errors import UserError
from trialbook.files import read_json, sha256_of, write_json

FORMAT = "playout-stage-v1"
WARM_START = "warm-start.d7nn"
CANDIDATE = "candidate.d7nn"
EARLIER_WINNER = "earlier-winner.d7nn"

_SEEDS = 2**32


def write_analysis(folder: Path, **sections: object) -> Row:
    analysis = {"format": FORMAT, **sections}
    write_json(folder / ANALYSIS, analysis)
    return analysis


def read_analysis(folder: Path, *sections: str) -> Row:
    """The analysis of a finished stage, which must have one of the sections."""
    path = folder / ANALYSIS
    if not path.is_file():
        raise UserError(f"{folder}: it has no {ANALYSIS}, so no stage has finished there.")
    analysis = read_json(path)
    if not isinstance(analysis, dict) or analysis.get("format") != FORMAT or not analysis.keys() & sections:
        raise UserError(f"{path}: expected the format {FORMAT}, with a section {' or '.join(sections)}.")
    return analysis


def require_own(folder: Path, section: str) -> None:
    """For a stage that starts afresh each time: it may replace its own results, and no others."""
    if (folder / ANALYSIS).exists():
        try:
            read_analysis(folder, section)
        except UserError as error:
            raise OtherResults(folder) from error


def frozen_file(folder: Path, analysis: Row, name: str) -> Path:
    """A weights file that is still what the stage recorded."""
    path, recorded = folder / name, analysis["sha256"][name]
    if not path.is_file() or sha256_of(path) != recorded:
        raise UserError(f"{path}: it is missing or has changed since its hash was recorded as {recorded[:12]}.")
    return path


def seed_span(seeds: Sequence[int]) -> Row:
    """From the first of some rising seeds to the last."""
    return {"first": f"{seeds[0]:#010x}", "count": seeds[-1] - seeds[0] + 1}


def seeds_of(span: Row) -> range:
    return range(int(span["first"], 16), int(span["first"], 16) + span["count"])


def seed_range(first: int, count: int) -> range:
    if first + count > _SEEDS:
        raise UserError(f"{count:,} seeds from {first:#010x} run past the last seed, {_SEEDS - 1:#x}.")
    return range(first, first + count)
