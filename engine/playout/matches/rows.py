"""Finished games as lines of `games.jsonl`, and the journal that keeps them while a match is unfinished."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from json.encoder import encode_basestring_ascii
from pathlib import Path
from typing import IO, Any

import numpy as np

from playout.matches.arms import Fields
from trialbook import files
from trialbook.errors import UserError


@dataclass(frozen=True)
class Portion:
    """Games of one arm on consecutive seeds."""

    arm: int
    seeds: range
    numbers: dict[str, np.ndarray]
    cpu_seconds: float


def format_rows(label: str, seeds: range, fields: Fields) -> bytes:
    """One template for all the rows is several times faster than `json.dumps` of each."""
    template = '{"arm":' + json.dumps(label).replace("%", "%%") + ',"seed":"0x%08x"'
    template += "".join(f",{json.dumps(name)}:%s" for name in fields) + "}\n"
    columns = (
        values.tolist() if isinstance(values, np.ndarray) else map(encode_basestring_ascii, values)
        for values in fields.values()
    )
    return "".join(map(template.__mod__, zip(seeds, *columns, strict=True))).encode()


def numbers_of(fields: Fields) -> dict[str, np.ndarray]:
    return {name: values for name, values in fields.items() if isinstance(values, np.ndarray)}


class Journal:
    """A header line, then each portion as it finishes: a line that gives its length and checksum, and its rows."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[tuple[int, int], tuple[int, int]] = {}  # (arm, first seed): offset and length of the rows
        try:
            self.header: dict[str, Any] = dict(json.loads(file.readline()))
        except (ValueError, TypeError) as error:
            raise UserError(f"{path}: not a journal of games. Move it away, or use another --out.") from error

    @staticmethod
    def create(path: Path, header: dict[str, Any]) -> None:
        files.write_text(path, json.dumps(header) + "\n")

    def recover(self) -> list[Portion]:
        """Reads what was saved. Whatever a kill cut short is dropped, to be played again."""
        portions = []
        while True:
            end = self._file.tell()
            try:
                portions.append(self._read_portion())
            except (ValueError, KeyError, TypeError):
                self._file.truncate(end)
                return portions

    def add(self, portion: Portion, rows: bytes) -> None:
        entry = {
            "arm": portion.arm,
            "firstSeed": portion.seeds.start,
            "cpuSeconds": portion.cpu_seconds,
            "bytes": len(rows),
            "crc32": zlib.crc32(rows),
        }
        self._file.seek(0, 2)
        self._file.write(json.dumps(entry).encode() + b"\n")
        self._places[portion.arm, portion.seeds.start] = self._file.tell(), len(rows)
        self._file.write(rows)
        self._file.flush()

    def rows_in_order(self) -> Iterator[bytes]:
        for _, (offset, length) in sorted(self._places.items()):
            self._file.seek(offset)
            yield self._file.read(length)

    def _read_portion(self) -> Portion:
        entry = json.loads(self._file.readline())
        offset, rows = self._file.tell(), self._file.read(entry["bytes"])
        if zlib.crc32(rows) != entry["crc32"]:
            raise ValueError("cut short")
        games = json.loads(b"[" + rows.rstrip().replace(b"\n", b",") + b"]")
        numeric = [name for name, value in games[0].items() if not isinstance(value, str)]
        numbers = {name: np.array([game[name] for game in games]) for name in numeric}
        arm, first = entry["arm"], entry["firstSeed"]
        portion = Portion(arm, range(first, first + len(games)), numbers, entry["cpuSeconds"])
        self._places[arm, first] = offset, len(rows)
        return portion
