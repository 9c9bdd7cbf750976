"""JSON Lines files that grow step by step, and are cut back to the checkpoint when a run resumes."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from trialbook.errors import UserError

Row: TypeAlias = dict[str, Any]
Mark: TypeAlias = tuple[int, int]  # the length and checksum of what is written

EMPTY: Mark = (0, 0)


def json_lines(rows: Iterable[Row]) -> bytes:
    """NumPy numbers and arrays are written as plain ones. NaN is refused."""
    lines = (
        json.dumps(row, separators=(",", ":"), allow_nan=False, default=lambda item: item.tolist()) for row in rows
    )
    return "".join(f"{line}\n" for line in lines).encode()


@contextmanager
def appending(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("ab") as file:
            yield file
    except OSError as error:
        raise UserError(f"{path}: cannot write: {error.strerror}") from error


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.mark = EMPTY

    def rewind(self, mark: Mark) -> list[bytes]:
        """Drops what was written after `mark`, and returns the lines before it."""
        kept = self._content()[: mark[0]]
        if (len(kept), zlib.crc32(kept)) != tuple(mark):
            raise UserError(
                f"{self.path}: it is not as the checkpoint left it, so the run cannot resume. "
                "Restore it from a copy, or train into a new folder."
            )
        return self._keep(kept)

    def rewind_lines(self, count: int | None = None) -> list[bytes]:
        """For a file that no checkpoint describes: keeps its whole lines, or the first `count` of them."""
        lines = self._content().splitlines(keepends=True)[:count]
        return self._keep(b"".join(line for line in lines if line.endswith(b"\n")))

    def append(self, rows: Iterable[Row]) -> None:
        if content := json_lines(rows):
            with appending(self.path) as file:
                file.write(content)
            self.mark = (self.mark[0] + len(content), zlib.crc32(content, self.mark[1]))

    def sync(self) -> None:
        """Puts the lines on disk, before a checkpoint that counts on them."""
        if self.mark != EMPTY:
            with appending(self.path) as file:
                os.fsync(file.fileno())

    def _content(self) -> bytes:
        return self.path.read_bytes() if self.path.is_file() else b""

    def _keep(self, content: bytes) -> list[bytes]:
        if self.path.is_file():
            with appending(self.path) as file:
                file.truncate(len(content))
        self.mark = (len(content), zlib.crc32(content))
        return content.splitlines()
