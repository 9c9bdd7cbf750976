"""The journal that keeps a match's finished games until the last one ends."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from playout.learn.journal import appending
from trialbook import files
from trialbook.errors import UserError


@dataclass(frozen=True)
class Portion:
    """Games of one arm on consecutive seeds."""

    arm: int
    seeds: range
    numbers: dict[str, np.ndarray]
    cpu_seconds: float


class Journal:
    """A header line, then each portion as it finishes: a line that gives its length and checksum, and its rows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._places: dict[tuple[int, int], tuple[int, int]] = {}  # (arm, first seed): offset and length of the rows
        try:
            with path.open("rb") as file:
                self.header: dict[str, Any] = dict(json.loads(file.readline()))
        except (ValueError, TypeError) as error:
            raise UserError(f"{path}: not a journal of games. Move it away, or use another --out.") from error

    @staticmethod
    def create(path: Path, header: dict[str, Any]) -> None:
        files.write_text(path, json.dumps(header) + "\n")

    @staticmethod
    def remove_if_empty(path: Path) -> None:
        if path.exists():
            with path.open("rb") as file:
                file.readline()
                is_empty = not file.read(1)
            if is_empty:
                path.unlink()

    def recover(self) -> list[Portion]:
        """Reads what was saved. Whatever a kill or a full disk cut short is dropped, to be played again."""
        portions = []
        with self._path.open("r+b") as file:
            file.readline()
            while True:
                end = file.tell()
                try:
                    portions.append(self._read_portion(file))
                except (ValueError, KeyError, TypeError):
                    file.truncate(end)
                    return portions

    def add(self, portion: Portion, rows: bytes) -> None:
        entry = {
            "arm": portion.arm,
            "firstSeed": portion.seeds.start,
            "cpuSeconds": portion.cpu_seconds,
            "bytes": len(rows),
            "crc32": zlib.crc32(rows),
        }
        with appending(self._path) as file:
            file.write(json.dumps(entry).encode() + b"\n")
            self._places[portion.arm, portion.seeds.start] = file.tell(), len(rows)
            file.write(rows)

    def rows_in_order(self) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            for _, (offset, length) in sorted(self._places.items()):
                file.seek(offset)
                yield file.read(length)

    def _read_portion(self, file: IO[bytes]) -> Portion:
        entry = json.loads(file.readline())
        offset, rows = file.tell(), file.read(entry["bytes"])
        if zlib.crc32(rows) != entry["crc32"]:
            raise ValueError("cut short")
        games = json.loads(b"[" + rows.rstrip().replace(b"\n", b",") + b"]")
        numeric = [name for name, value in games[0].items() if not isinstance(value, str)]
        numbers = {name: np.array([game[name] for game in games]) for name in numeric}
        arm, first = entry["arm"], entry["firstSeed"]
        portion = Portion(arm, range(first, first + len(games)), numbers, entry["cpuSeconds"])
        self._places[arm, first] = offset, len(rows)
        return portion
