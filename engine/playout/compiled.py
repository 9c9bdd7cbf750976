"""How kernels are compiled, and where their machine code is kept between starts."""

import contextlib
import functools
import pickle
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs
from numba import njit
from numba.core import caching
from numba.core.registry import cpu_target

from playout.source import source_hash

_FOLDERS_KEPT = 200  # one version of the engine fills about ten

# Kernels allocate nothing, so they need no reference counts. Without the GIL, plain threads scale.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

inline = njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
"""Marks a small function that only compiled code calls."""

subroutine = njit(no_cpython_wrapper=True, **_OPTIONS)
"""Marks a large function that only compiled code calls."""


def kernel(function: Callable[..., Any]) -> Any:
    """Marks a function that Python calls. It is compiled on first use, then loaded from the user's cache folder."""
    dispatcher = njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    return dispatcher


def target() -> str:
    """The processor that kernels are compiled for, and its widest vectors."""
    triple, processor, features = cpu_target.target_context.codegen().magic_tuple()
    names = {"+avx512f": "AVX-512", "+avx2": "AVX2", "+neon": "NEON"}
    widest = next((name for feature, name in names.items() if feature in features.split(",")), "128-bit vectors")
    return f"{triple.split('-')[0]} {processor} with {widest}"


class _Locator(caching.UserWideCacheLocator):
    """A folder for each version of all the source behind a kernel: numba misses a change in another file."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = _cache_root() / source_hash(file)  # now, while the files are as they were imported

    def get_cache_path(self) -> str:
        return str(self._folder)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):
    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole library of implementations, which only compiling needs.
        try:
            code = self._load_overload(signature, context)
        except OSError:
            code = None
        except (
            EOFError,
            pickle.UnpicklingError,
        ):  # numba does not sync, so a power cut can leave half a file
            with contextlib.suppress(OSError):
                self.flush()
            code = None
        if code is None:
            _say_once("Compiling the engine for this machine. Later starts reuse the result.")
        return code

    def save_overload(self, signature: Any, code: Any) -> None:
        try:
            super().save_overload(signature, code)
            _prune()
        except OSError as error:
            _say_once(f"Cannot keep compiled code in {self.cache_path} ({error.strerror}), so every start compiles.")


def _cache_root() -> Path:
    return platformdirs.user_cache_path("playout") / "kernels"


@functools.cache
def _prune() -> None:
    """Keeps the folders that were written last."""
    with contextlib.suppress(FileNotFoundError):  # another process is pruning too
        for folder in sorted(_cache_root().iterdir(), key=lambda path: -path.stat().st_mtime)[_FOLDERS_KEPT:]:
            shutil.rmtree(folder, ignore_errors=True)


@functools.cache
def _say_once(message: str) -> None:
    print(message, file=sys.stderr)
