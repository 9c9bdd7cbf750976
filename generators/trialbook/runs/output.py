"""Passing a command's output to the terminal and the log as it comes."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedReader, FileIO
from pathlib import Path
from typing import IO, TextIO

_CHUNK_BYTES = 2**16
_DRAIN_SECONDS = 1


class Log:
    def __init__(self, file: FileIO) -> None:
        self.fault: OSError | None = None  # the first write that failed
        self._file = file
        self._writing = threading.Lock()

    def note(self, text: str, *, echo: bool = False) -> None:
        self._write(f"{text}\n".encode(errors="replace"), sys.stderr if echo else None)

    def follow(self, pipe: IO[bytes] | None, terminal: TextIO, label: str, copy: Path | None) -> threading.Thread:
        """Pass on all that comes through a pipe. With a label, it goes line by line, so that tasks do not mingle."""
        assert isinstance(pipe, BufferedReader)
        read = partial(pipe.readline if label else pipe.read1, _CHUNK_BYTES)
        prefix = f"[{label}] ".encode() if label else b""
        kept = copy.open("wb", buffering=0) if copy else None

        def pump() -> None:
            with pipe, suppress(OSError):  # a pseudo-terminal ends with an error
                for chunk in iter(read, b""):
                    self._store(kept, chunk)
                    self._write(prefix + chunk.removesuffix(b"\n") + b"\n" if label else chunk, terminal)
            if kept:
                kept.close()

        thread = threading.Thread(target=pump, daemon=True)
        thread.start()
        return thread

    def drain(self, threads: list[threading.Thread]) -> None:
        """Wait for the pipes' last bytes, but not for a background process that merely holds one open."""
        for thread in threads:
            thread.join(_DRAIN_SECONDS)
            while thread.is_alive() and self._writing.locked():
                thread.join(_DRAIN_SECONDS)

    def _write(self, chunk: bytes, terminal: TextIO | None) -> None:
        with self._writing:
            self._store(self._file, chunk)
            if terminal:
                with suppress(OSError, ValueError):  # nobody is reading; the log still has it
                    terminal.buffer.write(chunk)
                    terminal.buffer.flush()

    def _store(self, file: FileIO | None, chunk: bytes) -> None:
        try:
            while file and chunk and not file.closed:
                chunk = chunk[file.write(chunk) :]
        except OSError as error:
            self.fault = self.fault or error


@contextmanager
def error_pipe(*, interactive: bool) -> Iterator[tuple[IO[bytes], int]]:
    """Our end of a command's standard error, and its own. At a terminal it gets one too, to draw its progress bars."""
    if interactive and sys.platform != "win32" and sys.stderr.isatty():
        import termios
        import tty

        ours, theirs = os.openpty()
        tty.setraw(theirs)
        termios.tcsetwinsize(theirs, termios.tcgetwinsize(sys.stderr))
    else:
        ours, theirs = os.pipe()
    try:
        yield os.fdopen(ours, "rb"), theirs
    finally:
        os.close(theirs)


@contextmanager
def open_log(path: Path) -> Iterator[Log]:
    with path.open("ab", buffering=0) as file:
        yield Log(file)
